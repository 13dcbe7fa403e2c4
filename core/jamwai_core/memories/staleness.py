"""The marks of memories that name something which has left a checkout."""

from collections.abc import Mapping
from typing import NamedTuple

from ..ownership import CASCADES, UNAFFECTED, Owner
from ..store import Store

OWNER = Owner(
    tables=("stale",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Mark(NamedTuple):
    reason: str
    mended: str | None


def put(store: Store, tree: str, marks: Mapping[int, Mark], digests: Mapping[int, str]) -> None:
    """Replace a checkout's marks. A memory that was reworded meanwhile gets none."""
    store.run("DELETE FROM stale WHERE tree = ?", tree)
    store.db.executemany(
        "INSERT INTO stale SELECT id, ?, ?, ? FROM memories WHERE id = ? AND digest = ?",
        ((tree, *mark, memory, digests[memory]) for memory, mark in marks.items()),
    )
