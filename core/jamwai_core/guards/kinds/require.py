"""`require`: one of these commands has to have passed since the files last changed."""

from collections.abc import Iterator, Sequence

from ...actions.action import is_edit
from ...messages import Message, message
from ..changes import ChangedFile, fingerprint
from ..guard import COMMIT, DONE, MOMENTS, Guard
from ..rule_kind import Finding, Firmness, RuleKind, listed
from ..situation import Occurrence, RunOutcome, Situation


class Require(RuleKind):
    """It is broken at `at` if no matching command has passed since `files` last changed."""

    name = "require"
    example = (
        '{"rule":"require","patterns":["make test"],"files":["src/**"],"at":["git commit","done"]}'
    )
    pattern_type = "command"
    takes = ("files", "at")
    moments = MOMENTS
    default_at = (COMMIT,)
    firmness = Firmness.SOFT
    demands = orders_a_command = True

    def needs_session(self, guard: Guard) -> bool:
        """Return True: a commit does not show what was run."""
        return True

    def watches_files(self, guard: Guard) -> bool:
        """Return True: any change makes an earlier pass void."""
        return True

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each command or moment that `at` names.

        With `files`, and at the end of a turn, the guard applies only once the session has changed
        such a file. Otherwise the command has to have passed in this session in any case.
        """
        for occurrence in situation.occurrences(guard):
            runs_it = any(situation.matching(pattern) for pattern in guard.patterns)
            if occurrence.invocation is None and runs_it:
                continue  # this is the very call that the guard asks for
            on_disk = _relevant(situation.changes(occurrence).within(guard.files), guard)
            coming = _relevant(situation.edits_before(occurrence).within(guard.files), guard)
            if not (on_disk or coming) and (guard.files or occurrence.at == DONE):
                continue
            lack = _lack_in_line(guard, situation, occurrence, coming)
            if lack and not coming:
                lack = _lack_so_far(guard, situation, on_disk, lack)
            advice = lack and message(
                "guards.broke_require", patterns=listed(guard.patterns), lack=lack
            )
            is_unknown = lack == _UNKNOWN
            key = fingerprint([*on_disk, *coming])
            yield Finding(occurrence.shown, advice, key, is_unknown=is_unknown)


_NOT_RUN, _UNKNOWN = message("guards.not_run"), message("guards.outcome_unknown")


def _relevant(changes: Sequence[ChangedFile], guard: Guard) -> list[ChangedFile]:
    return [change for change in changes if guard.files or is_edit(change.path)]


def _lack_in_line(
    guard: Guard, situation: Situation, occurrence: Occurrence, coming: Sequence[ChangedFile]
) -> Message | None:
    """Return None if the line runs the command first, after its edits, and needs it to pass."""
    if occurrence.invocation is None:
        return _NOT_RUN
    step, paths = occurrence.invocation.step, {change.path for change in coming}
    edits = [
        own.place
        for own in occurrence.invocation.action.steps[: step.place]
        if own.command.words and paths.intersection(own.written)
    ]
    runs = [
        own.step
        for pattern in guard.patterns
        for own in situation.matching(pattern)
        if max(edits, default=-1) <= own.step.place < step.place
    ]
    if any(own.place in step.command.needs and not own.command.piped for own in runs):
        return None
    return message("guards.status_hidden") if runs else _NOT_RUN


def _lack_so_far(
    guard: Guard, situation: Situation, changes: Sequence[ChangedFile], otherwise: Message
) -> Message | None:
    """Return None if the command has passed since the last of these changes."""
    changed_at = max((change.time for change in changes), default=0)
    runs = filter(None, map(situation.last_run, guard.patterns))
    outcomes = {run.outcome for run in runs if run.time >= changed_at}
    if RunOutcome.PASSED in outcomes:
        return None
    if RunOutcome.FAILED in outcomes:
        return message("guards.last_failed")
    return _UNKNOWN if outcomes else otherwise
