"""The queries that choose memories for a search or a profile. They return ids, not memories."""

from collections.abc import Iterable

from ..projects import projects
from ..projects.projects import in_scope
from ..storage.store import EACH, Store, each
from .memory import Kind
from .reference import REFERENCE

COUNTED = 2000  # a pool is counted no further than this


class Pool:
    """The memories that a search may return."""

    def __init__(
        self,
        store: Store,
        project: int | None,
        kind: Kind | None,
        tag: str | None,
        *,
        unasked: bool = False,
    ) -> None:
        """Count the active memories that a project sees with this kind and tag, up to `COUNTED`.

        A pool for what is given `unasked` leaves out reference.
        """
        self.store = store
        self.where = f"state = 'active' AND {in_scope(project)}"
        self.arguments: list[str] = []
        if unasked:
            self.where += f" AND NOT {REFERENCE}"
        if kind:
            self.where += " AND m.kind = ?"
            self.arguments.append(kind)
        if tag:
            self.where += " AND EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ?)"
            self.arguments.append(tag)
        some = f"SELECT 1 FROM memories m WHERE {self.where} LIMIT {COUNTED}"
        self.count = store.number(f"SELECT count(*) FROM ({some})", *self.arguments)

    def everything(self) -> list[int]:
        """Return the id of every memory in the pool."""
        return self.store.numbers(f"SELECT id FROM memories m WHERE {self.where}", *self.arguments)

    def among(self, ids: list[int], most: int) -> list[int]:
        """Return the first of these ids that are in the pool, in the order given."""
        return self.store.numbers(
            "SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.id = j.value"
            f" WHERE {self.where} ORDER BY j.key",
            each(ids),
            *self.arguments,
        )[:most]


def traits(store: Store, ids: Iterable[int]) -> list[tuple[int, float, bool]]:
    """Return the id and the confidence of each memory, and whether it lacks cues."""
    chosen = f"SELECT id, confidence, cues = '[]' FROM memories WHERE id IN {EACH}"
    return [(row[0], row[1], bool(row[2])) for row in store.rows(chosen, each(ids))]


def pinned(store: Store, project: int | None) -> list[int]:
    """Return the pinned memories that a project sees, narrower scopes first."""
    where = f"pinned AND {in_scope(project)} ORDER BY project = 0, project IS NOT ?, id"
    return store.numbers(f"SELECT id FROM memories m WHERE {where}", project)


def leading(store: Store, project: int | None, kind: Kind, order: str, count: int) -> list[int]:
    """Return the first memories of a kind in an SQL order, except pinned ones and documents'.

    Only the latest and the most trusted are compared, so a large store is no slower.
    """
    latest = (
        "SELECT id FROM memories WHERE state = 'active' AND project = ? AND kind = ?"
        " ORDER BY updated_at DESC LIMIT 300"
    )
    scopes = projects.all_ids(store) if project is None else projects.scopes(store, project)
    ids = [memory_id for scope in scopes for memory_id in store.numbers(latest, scope, kind)]
    ids += store.numbers(
        "SELECT id FROM memories m WHERE confidence > 0.5 AND kind = ? AND state = 'active'"
        f" AND {in_scope(project)} ORDER BY confidence DESC LIMIT 50",
        kind,
    )
    return store.numbers(
        f"SELECT id FROM memories WHERE id IN {EACH} AND origin != 'file' AND NOT pinned"
        f" ORDER BY {order}, id DESC LIMIT {count}",
        each(ids),
    )
