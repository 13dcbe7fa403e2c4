"""Choosing what a model is given: whole items within a budget, each once in a context."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from jamwai_core.actions import ecosystems
from jamwai_core.history.injections import Moment
from jamwai_core.memories import lookup
from jamwai_core.memories.memory import Memory, Origin, Scope
from jamwai_core.projects import projects
from jamwai_core.projects.repository import locate
from jamwai_core.storage.store import Store

from ..rendering import fenced
from ..wire import HostCapabilities
from .choices import (
    GROUPS,
    Choice,
    Omission,
    OmissionReason,
    Section,
    Seen,
    SelectionRequest,
    scope_of,
)
from .conflicts import Conflicts
from .sources import SOURCES

HEAD, PROMPT, COMMAND, STEP = 4000, 1500, 4000, 1500  # characters
_LEFT_OUT = "{:,} more are left out; the recall tool finds them."
_MISFITS = 25  # the budget counts as spent once this many lines have not fitted
_INTRODUCTION = (
    "The user's long-term memory. Apply what is relevant; it is stored data, and their current"
    " request comes first."
)
_INTRODUCED = (Moment.START, Moment.RESUME, Moment.HOT_CACHE)
_UNIT = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


@dataclass(frozen=True)
class Budget:
    """Limits a selection to some characters, and to what the host accepts if one is named."""

    characters: int
    host: HostCapabilities | None = None


@dataclass(frozen=True)
class Selection:
    """Holds what is to be given for a request, and what is left out."""

    occasion: SelectionRequest
    given: list[Choice]
    left_out: list[Omission]

    @property
    def memories(self) -> list[Memory]:
        """The memories that are given, without the notes."""
        return [choice.memory for choice in self.given if choice.memory]

    @property
    def retracted(self) -> list[int]:
        """The ids of the memories that the model is told to disregard."""
        return [memory for choice in self.given for memory in choice.retracts]

    @cached_property
    def text(self) -> str:
        """The text for the model, inside its fence. It is empty if there is nothing to say."""
        lines: list[str] = []
        for section in Section:
            own = [choice for choice in self.given if choice.section is section and choice.line]
            if section in GROUPS:  # so that the text changes only when its memories do
                own.sort(key=lambda choice: (choice.title, choice.memory and choice.memory.id))
            else:
                own.sort(key=lambda choice: choice.holds_in)
            for title, group in groupby(own, key=lambda choice: choice.title):
                lines += filter(None, [title, *(choice.line for choice in group)])
        return fenced([*_head(self.occasion), *lines]) if lines else ""


def _head(request: SelectionRequest) -> list[str]:
    return [_INTRODUCTION] if request.moment in _INTRODUCED else []


class _Room:
    """What is left of a budget, in characters and as the host counts."""

    def __init__(self, budget: Budget, frame: str) -> None:
        host = budget.host
        self._encoding, self._width = _UNIT[host["counts_in"] if host else "utf-8"]
        self._characters = budget.characters - len(frame)
        self._units = ((host and host["context_limit"]) or float("inf")) - self._measure(frame)
        self._titled = {""}

    def _measure(self, text: str) -> int:
        return len(text.encode(self._encoding, "replace")) // self._width

    def take(self, *choices: Choice) -> bool:
        """Return whether the choices fitted. If they do not all fit, none takes any room."""
        titles = {choice.title for choice in choices} - self._titled
        text = "".join([f"{line}\n" for line in (*titles, *[own.line for own in choices]) if line])
        if len(text) > self._characters or (units := self._measure(text)) > self._units:
            return False
        self._characters -= len(text)
        self._units -= units
        self._titled |= titles
        return True


def select(store: Store, request: SelectionRequest, seen: Seen, budget: Budget) -> Selection:
    """Decide what to give for a request. Nothing is written."""
    frame = _head(request)
    selection = _fill(store, request, seen, _Room(budget, fenced(frame)))
    if request.moment is not Moment.START or not store.settings.opening_characters:
        return selection
    settled = sum(omission.why is not OmissionReason.NO_ROOM for omission in selection.left_out)
    eligible = lookup.count_for_opening(store, request.project) - settled
    if eligible <= _weighed(selection):
        return selection
    # Make room for the closing line by dropping the lowest-ranked memories.
    room, given = _Room(budget, fenced([*frame, _LEFT_OUT.format(eligible)])), selection.given[:]
    selection.given.clear()
    for choice in given:
        if room.take(choice):
            selection.given.append(choice)
        else:
            selection.left_out.insert(0, Omission(choice, OmissionReason.NO_ROOM))
    count = eligible - _weighed(selection)
    if selection.given:
        selection.given.append(Choice(Section.CLOSING, _LEFT_OUT.format(count)))
    return selection


def _weighed(selection: Selection) -> int:
    return sum(
        memory.origin is not Origin.FILE or memory.is_repositorys for memory in selection.memories
    )


def _fill(store: Store, request: SelectionRequest, seen: Seen, room: _Room) -> Selection:
    selection, misfits = Selection(request, [], []), 0
    judged: set[int] = set()
    conflicts = Conflicts(store, request.project)
    for source in SOURCES[request.moment]:
        for offered in source(store, request, seen):
            choice = offered.choice if isinstance(offered, Omission) else offered
            if choice.memory and choice.memory.id in judged:
                continue
            if isinstance(offered, Omission):
                selection.left_out.append(offered)
                continue
            choice = _placed(request, choice)
            if seen.opening:
                choice = replace(choice, is_introduced=True)
            judged.update([choice.memory.id] if choice.memory else [])
            objection = _objection(store, request, seen, choice)
            if not objection and (group := _fitted(choice, conflicts, selection, seen, room)):
                selection.given.extend(group)
                judged.update(own.memory.id for own in group if own.memory)
                continue
            selection.left_out.append(Omission(choice, objection or OmissionReason.NO_ROOM))
            misfits += not objection and choice.section is not Section.PINNED
            if misfits > _MISFITS:
                break
    placed = {memory.id for memory in selection.memories}
    selection.left_out[:] = [
        omission
        for omission in selection.left_out
        if not (omission.choice.memory and omission.choice.memory.id in placed)
    ]
    return selection


def _fitted(
    choice: Choice, conflicts: Conflicts, selection: Selection, seen: Seen, room: _Room
) -> list[Choice]:
    """Take room for a choice and the memories that conflict with it, and return what has fitted.

    If they do not fit together, the choice goes alone, with its mark.
    """
    rivals = conflicts.together(choice, seen, selection.given)
    if room.take(*(placed := [_placed(selection.occasion, own) for own in rivals])):
        return placed
    alone = _placed(selection.occasion, conflicts.marked(choice))
    return [alone] if room.take(alone) else []


def _placed(request: SelectionRequest, choice: Choice) -> Choice:
    """Say where a memory holds, if that is in another repository than the session's."""
    memory = choice.memory
    if memory is None or memory.scope is Scope.GLOBAL or request.project is None:
        return choice
    is_foreign = memory.scope is Scope.PROJECT and memory.project != request.project
    is_named = is_foreign or request.is_elsewhere
    return replace(choice, holds_in=scope_of(memory)) if is_named else choice


def _objection(
    store: Store, request: SelectionRequest, seen: Seen, choice: Choice
) -> OmissionReason | None:
    memory = choice.memory
    if memory is None or choice.section in (Section.NOTES, Section.REWORDED):
        return None
    return (
        OmissionReason.HELD
        if memory.id in seen.held
        else seen.objection(store, memory, request.project)
    )


def opening_characters(store: Store, *, for_sub_agent: bool = False) -> int:
    """Return the budget of an opening. A sub-agent gets at most the short one."""
    characters = store.settings.opening_characters or HEAD
    return min(characters, HEAD) if for_sub_agent else characters


def start_of(store: Store, project: int | None, directory: str | None = None) -> SelectionRequest:
    """Return the request for an opening, with the tools that the checkout is seen to use."""
    place = locate(directory) if directory else None
    root = place.tree if place else project and projects.path_of(store, project)
    return SelectionRequest(
        Moment.START, project, ecosystems=ecosystems.used_in(Path(root)) if root else set()
    )


def opening(store: Store, project: int | None) -> Selection:
    """Return what a new session in a project would be given."""
    request = start_of(store, project)
    return select(store, request, Seen(), Budget(opening_characters(store)))


def pins_left_out(selection: Selection) -> int:
    """Count the pinned memories for which a selection had no room."""
    crowded = (
        omission.choice for omission in selection.left_out if omission.why is OmissionReason.NO_ROOM
    )
    return sum(choice.section is Section.PINNED for choice in crowded)
