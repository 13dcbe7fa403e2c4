"""Saying what guards stop, and whether a change weakens them."""

from collections.abc import Iterable, Sequence

from ..messages import Message, message, render
from .guard import Guard
from .kinds import KINDS
from .rule_kind import listed


def in_force(guards: Iterable[Guard]) -> list[Guard]:
    """Return the guards that are not only proposed."""
    return [guard for guard in guards if not guard.proposed]


def description(guard: Guard) -> Message:
    """Say exactly what a guard stops."""
    what = KINDS[guard.rule].describe(guard)
    if guard.branches:
        what = message("guards.on_branches", what=what, branches=listed(guard.branches))
    return message("guards.asks", what=what) if guard.ask else what


def stopped_by(guards: Iterable[Guard], language: str = "en") -> str:
    """Say in one line what some guards stop."""
    return "; ".join(render(description(guard), language) for guard in guards)


def is_weakened(before: Sequence[Guard], after: Sequence[Guard]) -> bool:
    """Return whether the guards in force no longer stop all that they did."""
    return not all(
        KINDS[old.rule].is_kept_by(old, [new for new in in_force(after) if new.rule == old.rule])
        for old in in_force(before)
    )
