"""`require_change`: when some files change, one of these has to change with them."""

from collections.abc import Iterator

from ...messages import message
from ..changes import fingerprint
from ..guard import COMMIT, DONE, Guard
from ..rule_kind import Finding, Firmness, RuleKind, listed
from ..situation import Situation

_NAMED = 3  # files in the advice


class RequireChange(RuleKind):
    """It is broken at `at` if one of `files` has changed and no file that matches a pattern has."""

    name = "require_change"
    example = '{"rule":"require_change","patterns":["docs/**"],"files":["src/cli/**"]}'
    pattern_type = "glob"
    takes = ("files", "at")
    moments = (DONE,)
    default_at = (COMMIT,)
    firmness = Firmness.SOFT
    demands = looks_along_branch = True

    def watches_files(self, guard: Guard) -> bool:
        """Return True, as the rule is about nothing else."""
        return True

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each command or moment that `at` names, if one of `files` has changed."""
        for occurrence in situation.occurrences(guard):
            own, every = situation.change_set(occurrence)
            if changed := own.within(guard.files):
                advice = message(
                    "guards.broke_require_change",
                    patterns=listed(guard.patterns),
                    paths=listed([change.path for change in changed[:_NAMED]]),
                )
                is_kept = bool(every.within(guard.patterns))
                key = fingerprint(changed)
                yield Finding(occurrence.shown, None if is_kept else advice, key, changed[0].path)
