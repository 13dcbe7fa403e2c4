"""The marks of memories that name something which has left a checkout."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..messages import Message, message, render
from ..storage import meta
from ..storage.store import Store
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules
from . import lookup

RULES = TableRules(
    tables=("stale", "confirmed_names"),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)
_MOST_REASONS = 3


class Loss(NamedTuple):
    """A path, script or make target that has left a checkout."""

    name: str
    moved_to: str | None


class StaleMark(NamedTuple):
    """What a memory names that is gone, and its text with the new names if anything has moved."""

    losses: list[Loss]
    mended: str | None


def put(
    store: Store, tree: str, marks: Mapping[int, StaleMark], digests: Mapping[int, str]
) -> None:
    """Replace a checkout's marks. A memory that was reworded meanwhile gets none."""
    store.run("DELETE FROM stale WHERE tree = ?", tree)
    current = lookup.digests(store, marks)
    store.db.executemany(
        "INSERT INTO stale VALUES (?, ?, ?, ?, ?)",
        (
            (memory, tree, _reason(losses), mended, json.dumps(losses))
            for memory, (losses, mended) in marks.items()
            if current.get(memory) == digests[memory]
        ),
    )


def _messages(losses: Sequence[Loss]) -> list[Message]:
    return [
        message("memories.name_moved", name=name, moved_to=moved_to)
        if moved_to
        else message("memories.name_gone", name=name)
        for name, moved_to in losses[:_MOST_REASONS]
    ]


def _reason(losses: Sequence[Loss]) -> str:
    return "; ".join(map(render, _messages(losses)))


def reasons(store: Store, memory: int, reason: str | None) -> list[Message]:
    """Return the reason that a stale memory shows as messages, to be joined by "; ".

    A reason that was stored without its losses comes back as it is, in English.
    """
    if not reason:
        return []
    if reason == render(outdated := message("memories.marked_outdated")):
        return [outdated]
    return _messages(losses(store, memory, reason)) or [message(reason)]


def losses(store: Store, memory: int, reason: str | None) -> list[Loss]:
    """Return what lies behind the mark that a memory shows, which has this reason."""
    listed = store.text("SELECT losses FROM stale WHERE memory = ? AND reason = ?", memory, reason)
    return [Loss(*loss) for loss in json.loads(listed or "[]")]


def clear(store: Store, memory: int) -> None:
    """Drop a memory's marks until the next check."""
    store.run("DELETE FROM stale WHERE memory = ?", memory)


def confirm(store: Store, memory: int) -> None:
    """Drop a memory's marks, and never mark it again for the same names."""
    for listed in store.texts("SELECT losses FROM stale WHERE memory = ?", memory):
        for name, _ in json.loads(listed):
            row = memory, meta.salted(store, name)
            store.run("INSERT OR IGNORE INTO confirmed_names VALUES (?, ?)", *row)
    clear(store, memory)


def is_confirmed(store: Store, memory: int, name: str) -> bool:
    """Return whether someone has said that a memory is true although this name is gone."""
    known = "SELECT 1 FROM confirmed_names WHERE memory = ? AND hash = ?"
    return store.exists(known, memory, meta.salted(store, name))


def followed(patterns: Iterable[str], moves: Sequence[Loss]) -> list[str]:
    """Return triggers' or guards' patterns with each moved path at its new place."""

    def follow(pattern: str) -> str:
        for name, moved_to in moves:
            if moved_to:
                whole = rf"(^!?/?|\s|\./){re.escape(name)}(?=$|[/\s])"
                pattern = re.sub(whole, r"\g<1>" + moved_to.replace("\\", r"\\"), pattern)
        return pattern

    return list(dict.fromkeys(map(follow, patterns)))
