"""`protect`: these files may not be changed, created or removed."""

from collections.abc import Iterator

from ...messages import Message, message
from ..guard import EXISTING, Guard
from ..rule_kind import Finding, RuleKind, listed
from ..situation import Situation


class Protect(RuleKind):
    """It is broken when a matching file changes. `only` narrows that to committed or new files."""

    name = "protect"
    example = '{"rule":"protect","patterns":["db/migrations/**"],"only":"existing"}'
    pattern_type = "glob"
    takes = ("only",)

    def watches_files(self, guard: Guard) -> bool:
        """Return True: a script can change a file that no call names."""
        return True

    def describe(self, guard: Guard) -> Message:
        """Name the files, and whether only committed or only new ones count."""
        key = f"guards.stops_protect_{guard.only}" if guard.only else "guards.stops_protect"
        return message(key, patterns=listed(guard.patterns))

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each matching file that changes."""
        for changes in situation.changed_files(guard):
            for change in changes.within(guard.patterns):
                was_committed = change.was_committed() if guard.only else None
                is_unknown = bool(guard.only) and was_committed is None
                is_new = was_committed is False and not change.is_removed
                is_broken = was_committed if guard.only == EXISTING else is_new or not guard.only
                advice = message(
                    "guards.broke_protect",
                    what=self.describe(guard),
                    path=listed([change.path]),
                    remedy=message(f"guards.{change.remedy}"),
                )
                yield Finding(
                    change.path,
                    advice if is_broken else None,
                    path=change.path,
                    changed_at=change.time,
                    is_unknown=is_unknown,
                )
