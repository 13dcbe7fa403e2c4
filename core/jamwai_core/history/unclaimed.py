"""What a tool has told a model whose session is not known yet.

Some hosts cannot tell a tool which session calls it. Their hook reports the call a moment later,
and that session then claims what the tool has said.
"""

from collections.abc import Iterable

from ..storage.store import Store
from ..storage.table_rules import CASCADES, TableRules, sql

_CLAIMED_WITHIN = 1 / (24 * 60)  # days, so one minute
_FORGET_PROJECT = sql("DELETE FROM unclaimed WHERE project = :old")

RULES = TableRules(
    tables=("unclaimed",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=_FORGET_PROJECT,
    merge_projects=_FORGET_PROJECT,
)


def add(store: Store, project: int, memories: Iterable[int]) -> None:
    """Record that a model in a project has just been told where these memories stand."""
    store.run("DELETE FROM unclaimed WHERE time < ?", store.ago(_CLAIMED_WITHIN))
    rows = ((project, memory, store.now()) for memory in memories)
    store.db.executemany("REPLACE INTO unclaimed VALUES (?, ?, ?)", rows)


def claim(store: Store, project: int) -> list[int]:
    """Return and remove the ids that were recorded for a project in the last minute."""
    recent = "SELECT memory FROM unclaimed WHERE project = ? AND time >= ?"
    if found := store.numbers(recent, project, store.ago(_CLAIMED_WITHIN)):
        store.run("DELETE FROM unclaimed WHERE project = ?", project)
    return found
