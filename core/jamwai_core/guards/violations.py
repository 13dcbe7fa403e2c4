"""Holding memories' guards against a situation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from ..errors import Unavailable
from .guard import Guard
from .kinds import KINDS
from .rule_kind import Finding, Firmness
from .situation import Situation


class Guarded(Protocol):
    """Something that has guards: a stored memory, or a shared file's draft."""

    @property
    def content(self) -> str:
        """The rule in words."""

    @property
    def guards(self) -> Sequence[Guard]:
        """Its guards, proposed ones too."""


Holder = TypeVar("Holder", bound=Guarded)


@dataclass(frozen=True)
class Violation(Generic[Holder]):
    """A guard that is broken, and where."""

    memory: Holder
    guard: Guard
    finding: Finding

    @property
    def key(self) -> str:
        """A text that is the same whenever this guard is broken in this way."""
        return f"{self.guard.digest}\0{self.finding.key or self.finding.subject}"

    @property
    def firmness(self) -> Firmness:
        """How long it stops the agent. A guard that asks goes on asking until the user agrees."""
        return Firmness.FIRM if self.guard.ask else KINDS[self.guard.rule].firmness


def violations(memories: Iterable[Holder], situation: Situation) -> Iterator[Violation[Holder]]:
    """Yield each way in which a situation breaks a guard that is in force."""
    for memory in memories:
        for guard in memory.guards:
            try:
                kind = KINDS[guard.rule]
                findings = [] if guard.proposed else [*kind.check(guard, situation, memory.content)]
            except Unavailable as error:  # the other guards still hold
                situation.note_unchecked(error.message)
                continue
            broken = (Violation(memory, guard, finding) for finding in findings if finding.advice)
            yield from {violation.key: violation for violation in broken}.values()
