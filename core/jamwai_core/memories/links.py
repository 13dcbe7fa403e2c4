"""The knowledge graph. A `supersedes` link is a memory's state, and has no row here."""

from typing import Any

from ..errors import InvalidInput
from ..store import EACH, Store, each
from . import gate, record, states
from .record import Memory

RELATIONS = (
    "relates_to",
    "depends_on",
    "supersedes",
    "refines",
    "contradicts",
    "elaborates",
    "mentions",
)
HOPS = 2
EDGES = (
    "(SELECT source, target, relation FROM links WHERE NOT removed"
    " UNION ALL SELECT superseded_by, id, 'supersedes' FROM memories WHERE superseded_by IS NOT NULL)"
)


def link(store: Store, source: Memory, target: Memory, relation: str) -> None:
    gate.choice("relation", relation, RELATIONS)
    if source.id == target.id:
        raise InvalidInput(f"Memory #{source.id} cannot be linked to itself.")
    if relation != "supersedes":
        store.run(
            "REPLACE INTO links VALUES (?, ?, ?, ?, 0)", source.id, target.id, relation, store.now()
        )
    elif source.state != "active":
        raise InvalidInput(
            f"Memory #{source.id} is {source.state}. Restore or approve it before it replaces another."
        )
    elif target.superseded_by != source.id:
        states.supersede(store, target, source)


def restate(store: Store, source: Memory, target: Memory, relation: str) -> None:
    """A link that another program made, whose memories may be in any state."""
    if source.id == target.id:
        return
    if relation != "supersedes":
        link(store, source, target, relation)
    elif target.id not in {later.id for later in states.successors(store, source)}:
        record.update(store, target, state="superseded", superseded_by=source.id, promoted_at=None)


def unlink(store: Store, first: Memory, second: Memory, relation: str | None = None) -> int:
    """The row stays, marked, so that an older export cannot bring the link back."""
    removed = store.run(
        "UPDATE links SET removed = 1, time = max(time, ?1) WHERE NOT removed AND relation = ifnull(?4, relation)"
        " AND (source = ?2 AND target = ?3 OR source = ?3 AND target = ?2)",
        *(store.now(), first.id, second.id, relation),
    ).rowcount
    for old, new in ((first, second), (second, first)):
        if not removed and old.superseded_by == new.id:
            raise InvalidInput(f"#{new.id} replaced #{old.id}. To undo that, restore #{old.id}.")
    return removed


def of(store: Store, ids: list[int]) -> list[dict[str, Any]]:
    where = f"source IN {EACH} UNION SELECT * FROM {EDGES} WHERE target IN {EACH}"
    rows = store.rows(f"SELECT * FROM {EDGES} WHERE {where}", each(ids), each(ids))
    return [
        {"from": source, "to": target, "relation": relation} for source, target, relation in rows
    ]


def related(
    store: Store, project: int | None, ids: list[int], limit: int
) -> list[tuple[Memory, dict[str, Any]]]:
    """Linked memories, nearest first, each with the link that led to it. A path stays among served memories."""
    found: list[tuple[Memory, dict[str, Any]]] = []
    seen = set(ids)
    for _ in range(HOPS):
        ways = {
            edge[end]: edge
            for edge in of(store, ids)
            for end in ("from", "to")
            if edge[end] not in seen
        }
        reached = record.served_among(store, project, ways)
        found += [(memory, ways[memory.id]) for memory in reached]
        ids = [memory.id for memory in reached]
        seen.update(ids)
    return found[:limit]
