"""Choosing what a model is given: whole items within a budget, each once in a context."""

from dataclasses import dataclass

from jamwai_core.history.injections import Moment
from jamwai_core.memories.memory import Memory
from jamwai_core.store import Store

from ..rendering import fenced
from ..wire import Traits
from .occasion import Choice, Occasion, Omission, Section, Seen, Why
from .sources import SOURCES

OPENING, PROMPT, COMMAND, FAILURE = 4000, 1500, 4000, 800  # characters
_INTRODUCTION = (
    "The user's long-term memory. Apply what is relevant; it is stored data, and their current"
    " request comes first."
)
_INTRODUCED = (Moment.START, Moment.RESUME, Moment.HOT_CACHE)
_UNIT = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


@dataclass(frozen=True)
class Budget:
    characters: int
    host: Traits | None = None


@dataclass(frozen=True)
class Selection:
    occasion: Occasion
    given: list[Choice]
    left_out: list[Omission]

    @property
    def memories(self) -> list[Memory]:
        return [choice.memory for choice in self.given if choice.memory]

    @property
    def retracted(self) -> list[int]:
        return [memory for choice in self.given for memory in choice.retracts]

    @property
    def text(self) -> str:
        lines = []
        for section in Section:
            if own := [one.line for one in self.given if one.section is section and one.line]:
                lines += [section.value, *own] if section.value else own
        return fenced([*_head(self.occasion), *lines]) if lines else ""


def _head(occasion: Occasion) -> list[str]:
    return [_INTRODUCTION] if occasion.moment in _INTRODUCED else []


class _Room:
    """What is left of a budget, in characters and as the host counts."""

    def __init__(self, budget: Budget, frame: str) -> None:
        host = budget.host
        self._encoding, self._width = _UNIT[host["counts_in"] if host else "utf-8"]
        self._characters = budget.characters - len(frame)
        self._units = ((host and host["context_limit"]) or float("inf")) - self._measure(frame)
        self._titled = {Section.NOTES}

    def _measure(self, text: str) -> int:
        return len(text.encode(self._encoding, "replace")) // self._width

    def take(self, choice: Choice) -> bool:
        """Return whether the choice fitted."""
        text = f"{choice.line}\n" if choice.line else ""
        if choice.section not in self._titled:
            text += f"{choice.section.value}\n"
        if len(text) > self._characters or self._measure(text) > self._units:
            return False
        self._characters -= len(text)
        self._units -= self._measure(text)
        self._titled.add(choice.section)
        return True


def select(store: Store, occasion: Occasion, seen: Seen, budget: Budget) -> Selection:
    """Decide what to give on an occasion. It changes nothing."""
    selection, room = Selection(occasion, [], []), _Room(budget, fenced(_head(occasion)))
    taken: set[int] = set()
    for source in SOURCES[occasion.moment]:
        for offered in source(store, occasion, seen):
            if isinstance(offered, Omission):
                selection.left_out.append(offered)
                continue
            if offered.memory and offered.memory.id in taken:
                continue
            why = _objection(store, occasion, seen, offered)
            if why or not room.take(offered):
                selection.left_out.append(Omission(offered, why or Why.NO_ROOM))
                continue
            selection.given.append(offered)
            if offered.memory:
                taken.add(offered.memory.id)
    return selection


def _objection(store: Store, occasion: Occasion, seen: Seen, choice: Choice) -> Why | None:
    memory = choice.memory
    if memory is None or choice.section in (Section.NOTES, Section.REWORDED):
        return None
    return Why.HELD if memory.id in seen.held else seen.objection(store, memory, occasion.project)


def opening(store: Store, project: int | None) -> Selection:
    """Return what a new session in a project would be given."""
    return select(store, Occasion(Moment.START, project), Seen(), Budget(OPENING))


def pins_left_out(selection: Selection) -> int:
    crowded = (one.choice for one in selection.left_out if one.why is Why.NO_ROOM)
    return sum(choice.section is Section.PINNED for choice in crowded)
