"""Changes that the user has not been shown yet.

The next hook of the same session or project shows them.
"""

from dataclasses import dataclass

from ..memories import record
from ..memories.memory import Memory
from ..projects.projects import in_scope
from ..storage.store import Store
from ..storage.table_rules import CASCADES, TableRules, sql
from . import sessions

EXPIRED = "expired"  # the event that any project which sees the memory may show
_SCREENFUL = 20

RULES = TableRules(
    tables=("notices",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE notices SET memory = :kept WHERE memory = :old"),
    erase_project=sql("DELETE FROM notices WHERE project = :old"),
    merge_projects=sql(
        sessions.moving_to_twins("notices"),
        "UPDATE notices SET project = :kept WHERE project = :old",
    ),
)


@dataclass
class Notice:
    """A change to a memory that the user should be told of."""

    event: str
    memory: Memory | None
    other: int | None  # the memory that it replaced; or with no memory, an interaction


def post(
    store: Store,
    project: int,
    session: int | None,
    event: str,
    memory: int | None,
    other: int | None = None,
) -> None:
    """Queue a notice. Without a session, any session of the project may show it."""
    store.insert(
        "notices", project=project, session=session, event=event, memory=memory, other=other
    )


def drain(store: Store, project: int, session: int) -> list[Notice]:
    """Return and remove a session's waiting notices. Any beyond 20 wait for the next hook."""
    seen = f"event = '{EXPIRED}' AND {in_scope(project, 'project')}"
    due = f"FROM notices WHERE (project = ?1 OR {seen}) AND ifnull(session, ?2) = ?2"
    oldest = f"SELECT id, event, memory, other {due} ORDER BY id LIMIT {_SCREENFUL}"
    rows = store.rows(oldest, project, session)
    if rows:
        store.run(f"DELETE {due} AND id <= ?3", project, session, rows[-1]["id"])
    return [
        Notice(event, record.get(store, memory) if memory else None, other)
        for _, event, memory, other in rows
    ]
