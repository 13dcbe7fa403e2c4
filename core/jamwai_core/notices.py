"""Changes to memory that the user has not been shown yet. The next hook of that session or project shows them."""

from dataclasses import dataclass

from .memories import record
from .memories.record import Memory
from .store import Store


@dataclass
class Notice:
    event: str
    memory: Memory
    other: int | None  # the memory that it replaced


def post(
    store: Store,
    project: int,
    session: int | None,
    event: str,
    memory: int,
    other: int | None = None,
) -> None:
    store.insert(
        "notices", project=project, session=session, event=event, memory=memory, other=other
    )


def drain(store: Store, project: int, session: int) -> list[Notice]:
    """What is beyond a screenful waits for the next hook."""
    due = "FROM notices WHERE project = ? AND ifnull(session, ?2) = ?2"
    rows = store.rows(
        f"SELECT id, event, memory, other {due} ORDER BY id LIMIT 20", project, session
    )
    if rows:
        store.run(f"DELETE {due} AND id <= ?3", project, session, rows[-1]["id"])
    return [Notice(event, record.get(store, memory), other) for _, event, memory, other in rows]
