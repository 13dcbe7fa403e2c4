"""The other uuids of a memory that two stores each saved for themselves."""

from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql
from . import record
from .memory import Memory

RULES = TableRules(
    tables=("former_uuids",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE former_uuids SET memory = :kept WHERE memory = :old"),
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


def of(store: Store, memory_id: int) -> list[str]:
    """Return the uuids that a memory had before its present one."""
    return store.texts("SELECT uuid FROM former_uuids WHERE memory = ?", memory_id)


def find(store: Store, uuid: str) -> Memory | None:
    """Return the memory that has, or once had, a uuid."""
    where = "m.uuid = ?1 OR m.id = (SELECT memory FROM former_uuids WHERE uuid = ?1)"
    return next(iter(record.select(store, where, uuid)), None)


def add(store: Store, memory_id: int, uuids: list[str]) -> None:
    """Give a memory more uuids, except any that another memory has.

    The least of them all becomes its own, so that every store agrees on it.
    """
    free = [uuid for uuid in dict.fromkeys(uuids) if find(store, uuid) is None]
    least, *others = sorted([record.get(store, memory_id).uuid, *of(store, memory_id), *free])
    store.run("DELETE FROM former_uuids WHERE memory = ?", memory_id)
    for uuid in others:
        store.run("INSERT INTO former_uuids VALUES (?, ?)", uuid, memory_id)
    record.set_uuid(store, memory_id, least)


def drop(store: Store, uuids: list[str]) -> None:
    """Delete these former uuids, so that they no longer find a memory."""
    store.run(f"DELETE FROM former_uuids WHERE uuid IN {EACH}", each(uuids))
