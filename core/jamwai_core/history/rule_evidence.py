"""The attended sessions in which a candidate rule was typed."""

from ..storage.store import Store
from ..storage.table_rules import CASCADES, TableRules, sql
from . import sessions

RULES = TableRules(
    tables=("witnesses",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE OR IGNORE witnesses SET memory = :kept WHERE memory = :old"),
    erase_project=sql(
        "DELETE FROM witnesses WHERE session IN (SELECT id FROM sessions WHERE project = :old)"
    ),
    merge_projects=sql(sessions.moving_to_twins("witnesses")),
)


def add(store: Store, memory_id: int, session: int) -> int:
    """Record that a rule was typed in a session, and return in how many it has been.

    An unattended session does not count.
    """
    new = "INSERT OR IGNORE INTO witnesses SELECT ?, id FROM sessions WHERE id = ? AND attended"
    store.run(new, memory_id, session)
    return store.number("SELECT count(*) FROM witnesses WHERE memory = ?", memory_id)
