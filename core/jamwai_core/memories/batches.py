"""A bootstrap, an import or a bulk action as one thing that can be undone.

A batch keeps what each memory was before it, and the version that it left.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from ..storage.store import Batch, Store
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules
from ..text.normal import fold

STEP = "step"  # a single action, which is not listed, and is undone only by its id
_STEP_DAYS = 1
COPYING = ("import", "bootstrap")  # the batches in which a program adds what a file says
PROJECT_MERGE, WORKSPACE_REMOVAL = "project merge", "workspace remove"

RULES = TableRules(
    tables=("batches", "batch_changes"),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=UNAFFECTED,  # a batch is named by a word, and its changes go with their memories
    merge_projects=UNAFFECTED,
)


class BatchJson(TypedDict):
    """A batch as it is listed, with how many memories it added and changed."""

    id: int
    name: str
    time: str
    added: int
    changed: int
    undone: bool


def begin(store: Store, batch: Batch) -> int:
    """Return a batch's id, storing the batch first if it is not stored yet."""
    if batch.id is None or not store.exists("SELECT 1 FROM batches WHERE id = ?", batch.id):
        batch.id = store.insert("batches", name=batch.name, time=store.now())
    return batch.id


def note(
    store: Store,
    memory: int,
    version: str,
    before: Mapping[str, object] | None,
    *,
    is_copy: bool = False,
) -> None:
    """Record a change to a memory in the store's batch, if there is one.

    `before` has the old values of the fields that changed, and is None for a new memory.
    """
    if store.batch is None:
        return
    batch = begin(store, store.batch)
    own = "SELECT before FROM batch_changes WHERE batch = ? AND memory = ?"
    for earlier in store.texts(own, batch, memory):
        before = {**before, **json.loads(earlier)} if earlier and before is not None else None
    kept = None if before is None else json.dumps(before, ensure_ascii=False)
    store.run(
        "INSERT INTO batch_changes VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET version = excluded.version, before = excluded.before",
        *(batch, memory, version, kept, is_copy),
    )


def disown(store: Store, memory: int) -> None:
    """Stop earlier batches from undoing a memory, as it now holds another store's work."""
    current = store.batch.id if store.batch else None
    store.run(
        "UPDATE batch_changes SET version = '' WHERE memory = ? AND batch IS NOT ?", memory, current
    )


def listing(store: Store, limit: int = 50, *, with_steps: bool = False) -> list[BatchJson]:
    """Return the batches of which anything is left, newest first."""
    rows = store.rows(
        "SELECT id, name, time, count(memory) - count(before), count(before), undone FROM batches"
        " LEFT JOIN batch_changes ON batch = id WHERE name IS NOT ?"
        " GROUP BY id HAVING count(memory)"
        " OR name IN (?, ?) ORDER BY id DESC LIMIT ?",
        *(None if with_steps else STEP, PROJECT_MERGE, WORKSPACE_REMOVAL, limit),
    )
    return [
        BatchJson(id=a, name=b, time=c, added=d, changed=e, undone=bool(f))
        for a, b, c, d, e, f in rows
    ]


def newest(store: Store) -> int:
    """Return the id of the newest batch that is listed, or 0."""
    return next((batch["id"] for batch in listing(store, 1)), 0)


def drop_old_steps(store: Store) -> None:
    """Forget how to undo the single actions of earlier days."""
    old, before = "FROM batches WHERE name = ? AND time < ?", store.ago(_STEP_DAYS)
    store.run(f"DELETE FROM batch_changes WHERE batch IN (SELECT id {old})", STEP, before)
    store.run(f"DELETE {old}", STEP, before)


class BatchChange(NamedTuple):
    """What a batch did to one memory."""

    memory: int
    version: str  # that the batch left
    before: str | None  # JSON, and None if the batch added it
    is_copy: bool  # it was added from another store, which still has it


def changes(store: Store, batch: int) -> list[BatchChange]:
    """Return a batch's changes in the order for undoing them.

    Additions come first and memories that were active last, so that their keys are free again.
    """
    rows = store.rows(
        "SELECT memory, version, before, is_copy FROM batch_changes WHERE batch = ?"
        " ORDER BY before IS NOT NULL, before ->> 'state' IS 'active', memory",
        batch,
    )
    return [BatchChange(*row) for row in rows]


def is_undone(store: Store, batch: int) -> bool:
    """Return whether a batch has been undone."""
    return store.exists("SELECT 1 FROM batches WHERE id = ? AND undone", batch)


def carry_over(store: Store, memory: int, old: str, new: str) -> None:
    """Let the batch that left a memory at one version still undo it at the next."""
    moved = "UPDATE batch_changes SET version = ? WHERE memory = ? AND version = ?"
    store.run(moved, new, memory, old)


def mark_undone(store: Store, batch: int) -> None:
    """Record that a batch has been undone."""
    store.run("UPDATE batches SET undone = 1 WHERE id = ?", batch)


def follow(store: Store, batch: int, memory: int, version: str) -> None:
    """Update the previous batch's record of a memory's version, so it can be undone too."""
    store.run(
        "UPDATE batch_changes SET version = ?1 WHERE memory = ?2 AND version ="
        " (SELECT before ->> 'version' FROM batch_changes WHERE batch = ?3 AND memory = ?2)",
        *(version, memory, batch),
    )


def drop_texts(store: Store, texts: list[str]) -> None:
    """Drop the changes whose undoing would bring back one of these wordings."""
    gone = set(map(fold, texts))
    rows = store.rows(
        "SELECT batch, memory, before ->> 'content' AS content FROM batch_changes"
        " WHERE content IS NOT NULL"
    )
    for batch, memory, content in rows:
        if fold(content) in gone:
            store.run("DELETE FROM batch_changes WHERE batch = ? AND memory = ?", batch, memory)
