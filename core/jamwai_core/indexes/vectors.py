"""The stored vectors, of which Chroma holds a copy, and the queue of what awaits its vector."""

from typing import NamedTuple

from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql
from . import Indexed

_DROP_MEMORY = sql(
    "DELETE FROM vectors WHERE kind = 'memory' AND item = :old",
    "DELETE FROM pending WHERE kind = 'memory' AND item = :old",
)
RULES = TableRules(
    tables=("vectors", "pending"),
    erase_memory=_DROP_MEMORY,
    merge_memories=_DROP_MEMORY,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Vector(NamedTuple):
    """The packed vectors of one memory or interaction. The id is the one that Chroma uses."""

    id: int
    kind: str
    data: bytes


def queue(store: Store, kind: Indexed, item: int) -> None:
    """Queue an item to be embedded, unless it is queued already."""
    store.run("INSERT OR IGNORE INTO pending VALUES (?, ?)", kind, item)


def queued(store: Store, kind: Indexed, limit: int) -> list[int]:
    """Return the items of a kind that wait to be embedded, newest first."""
    newest = "SELECT item FROM pending WHERE kind = ? ORDER BY item DESC LIMIT ?"
    return store.numbers(newest, kind, limit)


def queue_length(store: Store) -> int:
    """Return how many items wait to be embedded."""
    return store.number("SELECT count(*) FROM pending")


def queue_other_models(store: Store, model: str) -> None:
    """Delete the vectors that another model made, and queue their items again."""
    other = "FROM vectors WHERE model < ?1 OR model > ?1"
    if store.exists(f"SELECT 1 {other} LIMIT 1", model):
        with store.write():
            store.run(f"INSERT OR IGNORE INTO pending SELECT kind, item {other}", model)
            store.run(f"DELETE {other}", model)


def fulfil(store: Store, kind: Indexed, item: int, model: str, data: bytes) -> None:
    """Take an item off the queue, and keep its vector if it has one and was still queued."""
    taken = store.run("DELETE FROM pending WHERE kind = ? AND item = ?", kind, item).rowcount
    if taken and data:
        row = (kind, item, model, data)
        store.run("REPLACE INTO vectors(kind, item, model, data) VALUES (?, ?, ?, ?)", *row)


def drop(store: Store, kind: Indexed, items: list[int]) -> None:
    """Delete the vectors of these items, and take the items off the queue."""
    for table in RULES.tables:
        store.run(f"DELETE FROM {table} WHERE kind = ? AND item IN {EACH}", kind, each(items))


def keep_newest_interactions(store: Store, count: int) -> None:
    """Delete the vectors of all but the newest `count` interactions."""
    _keep_newest(store, "vectors", count)


def shorten_queue(store: Store, count: int) -> None:
    """Take all but the newest `count` interactions off the queue."""
    _keep_newest(store, "pending", count)


def _keep_newest(store: Store, table: str, count: int) -> None:
    own = f"FROM {table} WHERE kind = 'interaction'"
    if last := store.number(f"SELECT item {own} ORDER BY item DESC LIMIT 1 OFFSET ?", count):
        store.run(f"DELETE {own} AND item <= ?", last)


def of_items(store: Store, kind: Indexed, items: list[int], model: str) -> dict[int, bytes]:
    """Return the packed vectors that this model made for these items, by item."""
    own = f"SELECT item, data FROM vectors WHERE kind = ? AND item IN {EACH} AND +model = ?"
    return {row["item"]: row["data"] for row in store.rows(own, kind, each(items), model)}


def by_id(store: Store, ids: list[int]) -> list[Vector]:
    """Return the vectors with these ids, in no set order."""
    rows = store.rows(f"SELECT id, kind, data FROM vectors WHERE id IN {EACH}", each(ids))
    return [Vector(*row) for row in rows]


def items_of(store: Store, kind: Indexed, ids: list[int]) -> list[int]:
    """Return the items that these vectors belong to, in the order given."""
    return store.numbers(
        "SELECT item FROM json_each(?) j CROSS JOIN vectors v ON v.id = j.value"
        " WHERE +kind = ? ORDER BY j.key",
        each(ids),
        kind,
    )


def last_id(store: Store) -> int:
    """Return the highest id of a vector, or 0 if there is none."""
    return store.number("SELECT max(id) FROM vectors")


def ids_up_to(store: Store, kind: Indexed, last: int) -> set[int]:
    """Return the ids of the vectors of a kind, up to and including `last`."""
    return set(store.numbers("SELECT id FROM vectors WHERE kind = ? AND id <= ?", kind, last))


def ids_after(store: Store, last: int, limit: int) -> list[int]:
    """Return the next ids of vectors after `last`, in ascending order."""
    return store.numbers("SELECT id FROM vectors WHERE id > ? ORDER BY id LIMIT ?", last, limit)


def count_after(store: Store, last: int) -> int:
    """Return how many vectors have an id above `last`."""
    return store.number("SELECT count(*) FROM vectors WHERE id > ?", last)


def newest_items_after(store: Store, kind: Indexed, last: int, limit: int) -> list[int]:
    """Return the items whose vectors have an id above `last`, newest first."""
    newest = "SELECT item FROM vectors WHERE id > ? AND +kind = ? ORDER BY id DESC LIMIT ?"
    return store.numbers(newest, last, kind, limit)
