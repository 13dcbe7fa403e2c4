"""A memory's earlier wordings."""

from typing import TypedDict

from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql
from .memory import text_digest

RULES = TableRules(
    tables=("versions",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE versions SET memory = :kept WHERE memory = :old"),
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Wording(TypedDict):
    """An earlier text of a memory, with the uuid and the time of its version."""

    uuid: str
    time: str
    content: str


def keep(store: Store, memory_id: int, version: str, time: str, content: str) -> None:
    """Store an earlier wording of a memory, unless that version is stored already."""
    row = (version, memory_id, time, content, text_digest(content))
    store.run("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?)", *row)


def of(store: Store, memory_id: int) -> list[Wording]:
    """Return a memory's earlier wordings, oldest first."""
    own = "SELECT uuid, time, content FROM versions WHERE memory = ? ORDER BY time, uuid"
    return [
        {"uuid": uuid, "time": time, "content": content}
        for uuid, time, content in store.rows(own, memory_id)
    ]


def every(store: Store) -> list[tuple[int, str, str]]:
    """Return each earlier wording's memory, time and text."""
    return [
        (row[0], row[1], row[2]) for row in store.rows("SELECT memory, time, content FROM versions")
    ]


def drop_texts(store: Store, texts: list[str]) -> None:
    """Drop these wordings from the history of every memory."""
    store.run(f"DELETE FROM versions WHERE digest IN {EACH}", each(map(text_digest, texts)))
