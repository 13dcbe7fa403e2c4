"""`require_text`: the text of certain commands has to match."""

from collections.abc import Iterator

from ...messages import Message, message
from .. import expressions
from ..guard import SHELL, Guard
from ..rule_kind import Finding, RuleKind, listed
from ..situation import Situation

_WORDED_BY_GIT = (
    *("fixup! ", "squash! ", "amend! ", 'Revert "', 'Reapply "'),
    *("Merge branch '", "Merge remote-tracking branch '", "Merge pull request #"),
)


class RequireText(RuleKind):
    """It is broken when the text of a command in `at` matches none of the patterns."""

    name = "require_text"
    example = '{"rule":"require_text","patterns":["^(feat|fix|chore)"],"at":["git commit"]}'
    pattern_type = "expression"
    takes = ("at",)
    moments = (SHELL,)
    demands = True

    def fault(self, guard: Guard) -> Message | None:
        """Refuse a guard that does not say whose text it is about."""
        return None if guard.at else message("guards.needs_at")

    def needs_session(self, guard: Guard) -> bool:
        """Return whether it is only about the text of other commands than `git commit`."""
        return bool(guard.at) and not any("commit" in at for at in guard.at)

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each command that `at` names, if it takes new text that the call shows."""
        for occurrence in situation.occurrences(guard):
            if occurrence.invocation and not occurrence.invocation.has_known_text:
                continue
            texts = situation.texts_of(occurrence)
            if occurrence.is_commit and any(text.startswith(_WORDED_BY_GIT) for text in texts):
                continue
            is_kept = any(
                expressions.first_match(guard.patterns, own, situation.has_time) for own in texts
            )
            advice = message("guards.broke_require_text", patterns=listed(guard.patterns))
            is_broken = not is_kept and situation.has_time()
            yield Finding(occurrence.shown, advice if is_broken else None, key="\0".join(texts))
