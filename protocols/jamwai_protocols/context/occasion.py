"""What a selection is made for, and what it is made of."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, StrEnum

from jamwai_core.history.injections import Moment
from jamwai_core.memories import states
from jamwai_core.memories.memory import Memory, Origin
from jamwai_core.search.ranking import Ranking
from jamwai_core.store import Store

from ..rendering import memory_line


@dataclass(frozen=True)
class Occasion:
    moment: Moment
    project: int | None
    searches: Sequence[Ranking] = ()  # for the prompt, or for each failed call
    notes: Sequence[str] = ()  # what a phrase or a command did
    known: Sequence[Memory] = ()  # the memories that those notes show
    forgetting: bool = False  # so nothing is volunteered


class Why(StrEnum):
    """Why a memory was left out."""

    HELD = "already given"
    LOADED = "the host loads its file"
    OVERRIDDEN = "the project has its own value"
    WEAK = "too weak a match"
    NO_ROOM = "no room"


@dataclass(frozen=True)
class Seen:
    """What the model has already."""

    held: Mapping[int, str] = field(default_factory=dict)  # memories, with their wording's digest
    loaded: Set[str] = frozenset()  # the instruction files that the host has loaded

    def objection(self, store: Store, memory: Memory, project: int | None) -> Why | None:
        """Return why the model has no use for a memory, whether or not it was given it."""
        if memory.origin is Origin.FILE and memory.source in self.loaded:
            return Why.LOADED
        if project and not memory.project and states.holder(store, memory, project):
            return Why.OVERRIDDEN
        return None


class Section(Enum):
    """In the order in which they read, each with its title."""

    NOTES = ""
    REWORDED = "Reworded:"
    PINNED = "Pinned, always apply:"
    PREFERENCES = "Preferences:"
    LESSONS = "Lessons:"
    RELEVANT = "From the user's long-term memory; apply if relevant:"
    FOR_AN_ERROR = "A lesson from the user's long-term memory may apply:"
    HOT = "Often needed:"
    TOPICS = "Seen in this project:"


@dataclass(frozen=True)
class Choice:
    """A memory, or a note that is none."""

    section: Section
    line: str  # empty for a memory that a note shows
    memory: Memory | None = None
    reason: str = ""
    score: float | None = None
    is_use: bool = False  # it matches so well that it counts towards the hot cache
    retracts: Sequence[int] = ()


@dataclass(frozen=True)
class Omission:
    choice: Choice
    why: Why


def offer(
    section: Section,
    memory: Memory,
    reason: str,
    width: int,
    score: float | None = None,
    *,
    is_use: bool = False,
) -> Choice:
    return Choice(section, memory_line(memory.json(), width), memory, reason, score, is_use)
