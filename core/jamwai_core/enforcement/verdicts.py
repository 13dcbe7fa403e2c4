"""Which broken guards stop the agent now, given what the session has been told and allowed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..guards.rule_kind import Firmness
from ..guards.violations import Violation
from ..memories.memory import Memory
from .ledger import Mark, Marks

Broken = Violation[Memory]


@dataclass
class Verdict:
    """What to do about the guards that a call or a turn has broken."""

    stopping: list[Broken] = field(default_factory=list)
    to_tell: list[Broken] = field(default_factory=list)  # they stay broken, and the user is told
    let_through: list[Broken] = field(default_factory=list)  # by "allow once"

    @property
    def only_asks(self) -> bool:
        """Whether the user's yes is all that the call needs."""
        return all(broken.guard.ask for broken in self.stopping)


def unexcused(marks: Marks, violations: Iterable[Broken]) -> Iterable[Broken]:
    """Yield each violation once, unless the user has allowed it."""
    for broken in {(broken.memory.id, broken.key): broken for broken in violations}.values():
        memory, key = broken.memory.id, broken.key
        is_excused = broken.finding.changed_at and marks.has(memory, Mark.EXCUSED, key)
        is_read = broken.firmness is Firmness.ONCE and marks.has(memory, Mark.WARNED, key)
        is_allowed = marks.has(memory, Mark.LIFTED) or marks.has(memory, Mark.APPROVED, key)
        if not (is_allowed or is_excused or is_read):
            yield broken


def _version(broken: Broken) -> str:
    """Return what tells a violation from the same one after a further change.

    A line stays the same line, whatever else changes in its file.
    """
    return f"{broken.key}\0{0 if broken.finding.line else broken.finding.changed_at}"


def at_call(marks: Marks, violations: Iterable[Broken]) -> Verdict:
    """Decide about a call. This changes nothing."""
    verdict = Verdict()
    for broken in unexcused(marks, violations):
        memory = broken.memory.id
        if broken.firmness is Firmness.SOFT and marks.has(memory, Mark.WARNED, broken.key):
            if not marks.has(memory, Mark.TOLD, _version(broken)):
                verdict.to_tell.append(broken)
        elif marks.has(memory, Mark.LIFTED_ONCE):
            verdict.let_through.append(broken)
        else:
            verdict.stopping.append(broken)
    return Verdict(verdict.stopping) if verdict.stopping else verdict


def at_end_of_turn(marks: Marks, violations: Iterable[Broken], *, may_stop: bool) -> Verdict:
    """Decide about the end of a turn. Nothing sends the agent back twice for the same changes."""
    verdict = Verdict()
    for broken in unexcused(marks, violations):
        memory, version = broken.memory.id, _version(broken)
        was_raised = marks.has(memory, Mark.RAISED, version) or marks.has(
            memory, Mark.WARNED, broken.key
        )
        if marks.has(memory, Mark.LIFTED_ONCE):
            verdict.let_through.append(broken)
        elif may_stop and not was_raised and not marks.has(memory, Mark.TOLD, version):
            verdict.stopping.append(broken)
        elif broken.firmness is not Firmness.ONCE and not marks.has(memory, Mark.TOLD, version):
            verdict.to_tell.append(broken)
    if verdict.stopping:  # one refusal names all, and the user hears of what is left afterwards
        return Verdict([*verdict.stopping, *verdict.to_tell], let_through=verdict.let_through)
    return verdict


def note(marks: Marks, verdict: Verdict, *, asked_call: str = "", is_end: bool = False) -> None:
    """Record that a verdict has been given. `asked_call` names a call that is put to the user."""
    for broken in verdict.stopping:
        memory = broken.memory.id
        if broken.firmness is not Firmness.FIRM:
            marks.add(memory, Mark.WARNED, broken.key)
        if asked_call:
            marks.add(memory, Mark.ASKED, broken.key, asked_call)
        if is_end:
            marks.add(memory, Mark.RAISED, _version(broken))
    for broken in verdict.to_tell:
        marks.add(broken.memory.id, Mark.TOLD, _version(broken))
    for broken in verdict.let_through:
        marks.remove(broken.memory.id, Mark.LIFTED_ONCE)
        if broken.firmness is Firmness.FIRM:
            marks.add(broken.memory.id, Mark.EXCUSED, broken.key)
        else:
            marks.add(broken.memory.id, Mark.WARNED, broken.key)
            marks.add(broken.memory.id, Mark.TOLD, _version(broken))
