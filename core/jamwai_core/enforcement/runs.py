"""Which required commands a call has run, and how each of them ended."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..actions.action import is_edit
from ..guards.guard import Guard
from ..guards.invocations import Invocation
from ..guards.kinds import KINDS
from ..guards.situation import Run, RunOutcome, Situation

_ONLY_ASKING = set("--help --version -V --dry-run --collect-only --co --list --listTests".split())


def runs_in(
    situation: Situation,
    guards: Iterable[Guard],
    outcome: RunOutcome,
    time: int,
    *,
    shows_failure: bool | None,
) -> Iterator[tuple[str, Run]]:
    """Yield each required pattern that a call has run, with how that ended.

    `outcome` and `time` are the whole call's. `shows_failure` is about its output, and None if
    that was not kept. A run that an edit follows in the same line is dated just before the edit.
    """
    steps = situation.action.steps if situation.action else []
    edits = (step.place for step in steps if step.command.words and any(map(is_edit, step.written)))
    last_edit = max(edits, default=-1)
    # What runs between `git stash` and `git stash pop` tries the files without their changes.
    stashes = [own for own in situation.commands if own.words.command == "git stash"]
    stashed = {
        place
        for first, second in pairwise(stashes)
        if second.words.arguments[:1] in (["pop"], ["apply"])
        for place in range(first.step.place, second.step.place)
    }
    required = (guard for guard in guards if KINDS[guard.rule].orders_a_command)
    for pattern in dict.fromkeys(pattern for guard in required for pattern in guard.patterns):
        found = [
            command
            for command in situation.matching(pattern)
            if command.words.flags & _ONLY_ASKING <= set(pattern.split())
            and command.step.place not in stashed
        ]
        for command in found[-1:]:
            ended = time if command.step.place >= last_edit else time - 1
            yield pattern, Run(_outcome(command, outcome, shows_failure=shows_failure), ended)


def _outcome(
    invocation: Invocation, whole: RunOutcome, *, shows_failure: bool | None
) -> RunOutcome:
    command = invocation.step.command
    if whole is not RunOutcome.PASSED:  # which may be the fault of a later command
        return whole if command.decisive else RunOutcome.UNKNOWN
    if not command.piped or command.unwatched:
        return RunOutcome.PASSED if command.decisive else RunOutcome.UNKNOWN
    if shows_failure is None:
        return RunOutcome.UNKNOWN
    return RunOutcome.FAILED if shows_failure else RunOutcome.PASSED
