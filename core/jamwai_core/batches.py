"""A bootstrap, an import or a bulk action as one thing that can be undone.

A batch keeps what each memory was before it, and the version that it left.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

from .ownership import CASCADES, UNAFFECTED, Owner
from .store import Store

OWNER = Owner(
    tables=("batches", "batch_changes"),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=UNAFFECTED,  # a batch is named by a word, and its changes go with their memories
    merge_projects=UNAFFECTED,
)


class BatchJson(TypedDict):
    id: int
    name: str
    time: str
    added: int
    changed: int
    undone: bool


@contextmanager
def opened(store: Store, name: str) -> Iterator[None]:
    """Note every change to a memory. Afterwards `store.batch` is its id, if it made any."""
    store.batch, store.batch_name = None, name
    try:
        yield
    finally:
        store.batch_name = None


def note(
    store: Store,
    memory: int,
    version: str,
    before: Mapping[str, object] | None,
    *,
    is_copy: bool = False,
) -> None:
    """`before` has the fields that have changed, and is None for a new memory."""
    if store.batch_name is None:
        return
    if not store.exists("SELECT 1 FROM batches WHERE id = ?", store.batch):
        store.batch = store.insert("batches", name=store.batch_name, time=store.now())
    own = "SELECT before FROM batch_changes WHERE batch = ? AND memory = ?"
    for earlier in store.texts(own, store.batch, memory):
        before = {**(before or {}), **json.loads(earlier)} if earlier else None
    kept = None if before is None else json.dumps(before, ensure_ascii=False)
    store.run(
        "INSERT INTO batch_changes VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET version = excluded.version, before = excluded.before",
        *(store.batch, memory, version, kept, is_copy),
    )


def listing(store: Store, limit: int = 50) -> list[BatchJson]:
    rows = store.rows(
        "SELECT id, name, time, count(*) - count(before), count(before), undone FROM batches"
        " JOIN batch_changes ON batch = id GROUP BY id ORDER BY id DESC LIMIT ?",
        limit,
    )
    return [
        BatchJson(id=a, name=b, time=c, added=d, changed=e, undone=bool(f))
        for a, b, c, d, e, f in rows
    ]


class Change(NamedTuple):
    memory: int
    version: str  # that the batch left
    before: str | None  # JSON, and None if the batch added it
    is_copy: bool  # it was added from another store, which still has it


def changes(store: Store, batch: int) -> list[Change]:
    rows = store.rows(
        "SELECT memory, version, before, is_copy FROM batch_changes WHERE batch = ?"
        " ORDER BY before IS NOT NULL, memory",
        batch,
    )
    return [Change(*row) for row in rows]


def mark_undone(store: Store, batch: int) -> None:
    store.run("UPDATE batches SET undone = 1 WHERE id = ?", batch)


def follow(store: Store, batch: int, memory: int, version: str) -> None:
    """After an undo, the batch before it finds the memory as it left it."""
    store.run(
        "UPDATE batch_changes SET version = ?1 WHERE memory = ?2 AND version ="
        " (SELECT before ->> 'version' FROM batch_changes WHERE batch = ?3 AND memory = ?2)",
        *(version, memory, batch),
    )


def drop_text(store: Store, content: str) -> None:
    store.run("DELETE FROM batch_changes WHERE lower(before ->> 'content') = lower(?)", content)
