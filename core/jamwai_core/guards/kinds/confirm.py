"""`confirm`: a rule that takes judgement. The agent is stopped once, to read it."""

from collections.abc import Iterator

from ...actions import globs
from ...messages import message
from ..guard import EDIT, MOMENTS, SHELL, Guard
from ..rule_kind import Finding, Firmness, RuleKind
from ..situation import Occurrence, Situation


class Confirm(RuleKind):
    """Nothing is checked. It stops the agent at `at`, if one of `files` is involved."""

    name = "confirm"
    example = '{"rule":"confirm","files":["src/**"],"at":["edit"]}'
    pattern_type = "none"
    takes = ("files", "at")
    moments = MOMENTS
    default_at = (EDIT,)
    firmness = Firmness.ONCE

    def needs_session(self, guard: Guard) -> bool:
        """Return True: only a session has an agent to stop."""
        return True

    def watches_files(self, guard: Guard) -> bool:
        """Return whether it depends on what has changed before a command or the end of a turn."""
        return any(at not in (EDIT, SHELL) for at in guard.at) and bool(
            guard.files or "done" in guard.at
        )

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each command or moment that `at` names, if it involves one of the files."""
        for occurrence in situation.occurrences(guard):
            paths = _involved(guard, situation, occurrence)
            if paths or not (guard.files or occurrence.at == EDIT):
                subject = paths[0] if occurrence.at == EDIT else occurrence.shown
                yield Finding(subject, message("guards.broke_confirm"), "read", is_unknown=True)


def _involved(guard: Guard, situation: Situation, occurrence: Occurrence) -> list[str]:
    """Return the files that a call changes or names, or that the session has changed."""
    if occurrence.at == EDIT:
        return [change.path for change in situation.edits.within(guard.files)]
    if not guard.files:
        return []
    named = globs.PathIndex(situation.action.paths if situation.action else ())
    if (paths := named.covered_by(guard.files)) or occurrence.at == SHELL:
        return paths
    return [change.path for change in situation.changes(occurrence).within(guard.files)]
