"""Which interactions stated which memories."""

from ..memories import record
from ..memories.memory import Memory
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql

RULES = TableRules(
    tables=("sources",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE OR IGNORE sources SET memory = :kept WHERE memory = :old"),
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


def cite(store: Store, memory_id: int, interaction: int | None) -> None:
    """Record that an interaction stated a memory, unless the interaction is not stored."""
    new = "INSERT OR IGNORE INTO sources SELECT ?, id FROM interactions WHERE id = ?"
    store.run(new, memory_id, interaction)


def of(store: Store, memory_id: int) -> list[int]:
    """Return the ids of the interactions that stated a memory, newest first."""
    return store.numbers(
        "SELECT interaction FROM sources WHERE memory = ? ORDER BY 1 DESC", memory_id
    )


def stated_in(store: Store, interactions: list[int]) -> list[Memory]:
    """Return the memories, in any state, that these interactions stated."""
    where = f"m.id IN (SELECT memory FROM sources WHERE interaction IN {EACH})"
    return record.select(store, where, each(interactions))
