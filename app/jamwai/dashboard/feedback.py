"""What an action answers: a line on what happened and how to undo it, or a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from jamwai_core.memories.memory import MemoryJson


@dataclass(frozen=True)
class UndoForm:
    """The form that takes an action back."""

    path: str
    fields: Mapping[str, object]


@dataclass(frozen=True)
class Done:
    """What an action did. The next page shows it."""

    text: str
    memories: Sequence[MemoryJson] = ()  # that the text is about
    undo: UndoForm | None = None
    goto: str | None = None  # by default, the page that the form was on


class Unconfirmed(Exception):
    """An action has done nothing, as the user has yet to agree to this question."""


def undoing(batch: int | None) -> UndoForm | None:
    """Return the form that undoes a batch. An action that changed nothing has none."""
    return UndoForm(f"/batches/{batch}/undo", {}) if batch else None
