"""What each kind of rule has to provide."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import ClassVar, Literal, NamedTuple

from ..actions import globs
from ..messages import Message, message
from .guard import MOMENTS, Guard
from .situation import Situation


class Firmness(StrEnum):
    """How long a broken guard goes on stopping the agent."""

    FIRM = "firm"  # until the user lifts it
    SOFT = "soft"  # once, until the finding's key changes
    ONCE = "once"  # once in a session


class Finding(NamedTuple):
    """A place at which a guard applied."""

    subject: str  # the command, moment or file
    advice: Message | None = None  # what is wrong and what to do, or None if the rule was kept
    key: str = ""  # the same for two findings that are the same to the user; by default the subject
    path: str | None = None
    line: int | None = None
    changed_at: int = 0  # when the change was made, if it is on disk already
    is_unknown: bool = False  # it cannot be told whether the rule was kept


class RuleKind(ABC):
    """A kind of rule. One instance serves every guard of its kind."""

    name: ClassVar[str]
    example: ClassVar[str]  # a guard in the right form, for an error to show
    pattern_type: ClassVar[Literal["command", "glob", "expression", "none"]]
    takes: ClassVar[tuple[str, ...]] = ()  # of `files`, `at` and `only`
    moments: ClassVar[tuple[str, ...]] = ()  # that `at` may name
    default_at: ClassVar[tuple[str, ...]] = ()
    firmness: ClassVar[Firmness] = Firmness.FIRM
    demands: ClassVar[bool] = False  # its patterns are ways to keep it, so more of them weaken it
    looks_along_branch: ClassVar[bool] = False  # earlier commits of the branch can keep it
    orders_a_command: ClassVar[bool] = False  # so a repository may not set it unasked

    @abstractmethod
    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each place at which the guard applies, kept or broken. `text` is its memory's."""

    def fault(self, guard: Guard) -> Message | None:
        """Return what is wrong with a guard whose fields are each well formed."""
        return None

    def needs_session(self, guard: Guard) -> bool:
        """Return whether a commit by itself cannot show that the guard is broken."""
        return False

    def watches_files(self, guard: Guard) -> bool:
        """Return whether the guard needs to know what the session has changed on disk."""
        return False

    def describe(self, guard: Guard) -> Message:
        """Say what the guard stops, in words that follow "It will stop"."""
        return message(
            f"guards.stops_{self.name}",
            patterns=listed(guard.patterns),
            at=_moments(guard.at),
            files=listed(guard.files) or message("guards.any_file"),
        )

    def is_kept_by(self, old: Guard, new: Sequence[Guard]) -> bool:
        """Return whether some guards of this kind still stop all that an old one did."""
        wide = [guard for guard in new if _is_as_wide(guard, old)]
        if self.demands or not old.patterns:
            return any(_is_stricter_demand(guard, old) for guard in wide)
        left_out = {pattern for pattern in old.patterns if pattern.startswith("!")}
        return all(
            any(_covers(guard.patterns, (pattern, *left_out)) for guard in wide)
            for pattern in globs.positive(old.patterns)
        )


def listed(patterns: Sequence[str]) -> str:
    """Return patterns in back quotes, between commas."""
    return ", ".join(re.sub(r"\s+", " ", f"`{pattern}`") for pattern in patterns)


def _moments(at: Sequence[str]) -> list[Message | str]:
    return [message(f"guards.at_{own}") if own in MOMENTS else listed([own]) for own in at]


def _covers(new: Sequence[str], old: Sequence[str]) -> bool:
    """Return whether a list of patterns takes in all that another does. An empty one takes all."""
    takes_in = (
        set(globs.positive(new)) >= set(globs.positive(old)) if globs.positive(old) else False
    )
    leaves_out = {pattern for pattern in new if pattern.startswith("!")}
    return (takes_in or not globs.positive(new)) and leaves_out <= set(old)


def _is_as_wide(new: Guard, old: Guard) -> bool:
    return (
        _covers(new.files, old.files)
        and _covers(new.branches, old.branches)
        and set(new.at) >= set(old.at)
        and bool(new.at) == bool(old.at)
        and new.only in (None, old.only)
        and new.ask <= old.ask
    )


def _is_stricter_demand(new: Guard, old: Guard) -> bool:
    return _covers(old.patterns, new.patterns)
