"""The knowledge graph. A `supersedes` link is a memory's state, and has no row here."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple, TypedDict

from .. import times
from ..errors import InvalidInput
from ..messages import message
from ..projects.projects import in_scope
from ..storage import clock, meta
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql
from . import record, states
from .memory import Memory, State

_HOPS = 2
_EDGES = (
    "(SELECT source, target, relation FROM links WHERE NOT removed UNION ALL"
    " SELECT superseded_by, id, 'supersedes' FROM memories WHERE superseded_by IS NOT NULL)"
)

RULES = TableRules(
    tables=("links",),
    erase_memory=CASCADES,
    merge_memories=sql(
        "UPDATE OR IGNORE links SET source = :kept WHERE source = :old AND target != :kept",
        "UPDATE OR IGNORE links SET target = :kept WHERE target = :old AND source != :kept",
    ),
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Relation(StrEnum):
    """The ways in which one memory can be linked to another."""

    RELATES_TO = "relates_to"
    DEPENDS_ON = "depends_on"
    SUPERSEDES = "supersedes"
    REFINES = "refines"
    CONTRADICTS = "contradicts"
    ELABORATES = "elaborates"
    MENTIONS = "mentions"


Edge = TypedDict("Edge", {"from": int, "to": int, "relation": str})


class Link(NamedTuple):
    """A row, with its ends named by uuid."""

    source: str
    target: str
    relation: Relation
    time: str
    removed: int


def link(store: Store, source: Memory, target: Memory, relation: Relation) -> None:
    """Link two memories. It is dated after any unlinking, whatever the clock says."""
    if source.id == target.id:
        raise InvalidInput("memories.linked_to_itself", id=source.id)
    if relation is not Relation.SUPERSEDES:
        ends = (source.id, target.id, relation)
        earlier = store.texts(
            "SELECT time FROM links WHERE source = ? AND target = ? AND relation = ?", *ends
        )
        time = max([clock.steady(store), *map(times.after, earlier)])
        store.run("REPLACE INTO links VALUES (?, ?, ?, ?, 0)", *ends, time)
        meta.count_change(store)
    elif not source.is_active:
        raise InvalidInput(
            "memories.inactive_replacement",
            id=source.id,
            state=message(f"memories.state_{source.state}"),
        )
    elif target.superseded_by != source.id:
        states.supersede(store, target, source)


def restate(store: Store, source_id: int, target_id: int, relation: Relation) -> None:
    """Make a link that another program made, whose memories may be in any state."""
    if source_id == target_id:
        return
    source, target = record.get(store, source_id), record.get(store, target_id)
    if relation is not Relation.SUPERSEDES:
        link(store, source, target, relation)
    elif target.id not in {later.id for later in states.successors(store, source)}:
        record.update(
            store, target, state=State.SUPERSEDED, superseded_by=source.id, promoted_at=None
        )


def take_if_later(store: Store, source: Memory, target: Memory, theirs: Link) -> None:
    """Store another store's link, or its removal, unless ours is more recent."""
    store.run(
        "INSERT INTO links VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET time = excluded.time, removed = excluded.removed"
        " WHERE (excluded.time, excluded.removed) > (time, removed)",
        *(source.id, target.id, theirs.relation, theirs.time, bool(theirs.removed)),
    )


def unlink(store: Store, first: Memory, second: Memory, relation: Relation | None = None) -> int:
    """Remove the links between two memories, and return how many there were.

    Each row stays, marked as removed, so that an older export cannot bring the link back.
    """
    removed = store.run(
        "UPDATE links SET removed = 1, time = max(time, ?1)"
        " WHERE NOT removed AND relation = ifnull(?4, relation)"
        " AND (source = ?2 AND target = ?3 OR source = ?3 AND target = ?2)",
        *(clock.steady(store), first.id, second.id, relation),
    ).rowcount
    for old, new in ((first, second), (second, first)):
        if not removed and old.superseded_by == new.id:
            raise InvalidInput("memories.cannot_unlink_replacement", new=new.id, old=old.id)
    return removed


def _edges(store: Store, query: str, *arguments: str | int) -> list[Edge]:
    return [
        {"from": source, "to": target, "relation": relation}
        for source, target, relation in store.rows(query, *arguments)
    ]


def of(store: Store, ids: list[int]) -> list[Edge]:
    """Return the links from and to these memories, including `supersedes`."""
    ends = (f"SELECT * FROM {_EDGES} WHERE {end} IN {EACH}" for end in ("source", "target"))
    return _edges(store, " UNION ".join(ends), each(ids), each(ids))


def contradictions(store: Store) -> list[Edge]:
    """Return every `contradicts` link, in all projects."""
    where = "relation = 'contradicts' AND NOT removed"
    return _edges(store, f"SELECT source, target, relation FROM links WHERE {where}")


def newest(store: Store, project: int | None, limit: int, offset: int) -> list[Edge]:
    """Return links between the active and superseded memories that are seen from a project."""
    shown = "{0}.state IN ('active', 'superseded') AND " + in_scope(project, "{0}.project")
    return _edges(
        store,
        f"SELECT e.source, e.target, e.relation FROM {_EDGES} e"
        " CROSS JOIN memories a ON a.id = e.source CROSS JOIN memories b ON b.id = e.target"
        f" WHERE {shown.format('a')} AND {shown.format('b')}"
        " ORDER BY max(e.source, e.target) DESC, e.source, e.target, e.relation LIMIT ? OFFSET ?",
        *(limit, offset),
    )


def count(store: Store, project: int | None) -> int:
    """Return how many links join the active and superseded memories that a project sees."""
    seen = f"{in_scope(project, 'a.project')} AND {in_scope(project, 'b.project')}"
    shown = "a.state IN ('active', 'superseded') AND b.state IN ('active', 'superseded')"
    return store.number(
        f"SELECT count(*) FROM {_EDGES} e CROSS JOIN memories a ON a.id = e.source"
        f" CROSS JOIN memories b ON b.id = e.target WHERE {seen} AND {shown}"
    )


def every(store: Store, project: int | None) -> Iterator[Link]:
    """Yield the stored links that a project sees, including removed ones."""
    rows = store.run(
        "SELECT a.uuid, b.uuid, relation, time, removed FROM links"
        " JOIN memories a ON a.id = links.source JOIN memories b ON b.id = links.target"
        f" WHERE {in_scope(project, 'a.project')} AND {in_scope(project, 'b.project')}"
    )
    return (Link(*row) for row in rows)


def related(
    store: Store, project: int | None, ids: list[int], limit: int
) -> list[tuple[Memory, Edge]]:
    """Return linked memories, nearest first, each with the link that led to it.

    A path stays among served memories.
    """
    found: list[tuple[Memory, Edge]] = []
    seen = set(ids)
    for _ in range(_HOPS):
        ways = {
            end: edge
            for edge in of(store, ids)
            for end in (edge["from"], edge["to"])
            if end not in seen
        }
        reached = record.served_among(store, project, ways)
        found += [(memory, ways[memory.id]) for memory in reached]
        ids = [memory.id for memory in reached]
        seen.update(ids)
    return found[:limit]
