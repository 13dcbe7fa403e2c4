"""The queries that choose memories for a search, an opening or a profile. They return ids."""

from collections.abc import Iterable

from ..indexes import worth
from ..projects import projects
from ..projects.projects import in_scope
from ..storage.store import EACH, Store, each
from .memory import Kind
from .reference import REFERENCE

COUNTED = 2000  # a pool is counted no further than this
_WEIGHED = f"{worth.WEIGHED} JOIN memories m ON m.id = w.memory"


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


def worthiest(store: Store, project: int | None, limit: int) -> list[int]:
    """Return the memories that are worth most in an opening, best first."""
    return store.numbers(
        f"SELECT m.id FROM {_WEIGHED} WHERE {worth.contenders(store, project)}"
        # A repository's memories never take the room of the user's own, and stale ones come last.
        " ORDER BY m.origin = 'file', m.outdated OR EXISTS (SELECT 1 FROM stale"
        f" WHERE memory = m.id AND tree = :checkout), {worth.WORTH} DESC, m.id LIMIT ?",
        *(project, limit),
    )


def worth_of(store: Store, project: int | None, ids: Iterable[int]) -> dict[int, float]:
    """Return what each memory is worth in a project. One without a weight is left out."""
    weighed = f"SELECT m.id, {worth.WORTH} FROM {_WEIGHED} WHERE w.memory IN {EACH}"
    return {row[0]: row[1] for row in store.rows(weighed, project, each(ids))}


def other_than(store: Store, project: int | None, ids: Iterable[int], limit: int) -> list[int]:
    """Return some of the active memories that a project may be given unasked, except these."""
    where = f"state = 'active' AND {in_scope(project)} AND id NOT IN {EACH} AND NOT {REFERENCE}"
    return store.numbers(f"SELECT id FROM memories m WHERE {where} LIMIT ?", each(ids), limit)


def first(store: Store, where: str, order: str, limit: int) -> list[int]:
    """Return the first memories that a condition on `m` selects. Only core writes conditions."""
    return store.numbers(f"SELECT id FROM memories m WHERE {where} ORDER BY {order} LIMIT ?", limit)


def measure(store: Store, where: str, longest: int) -> tuple[int, int]:
    """Return how many memories a condition on `m` selects, and their bytes when cut to a length."""
    measured = "count(*), total(length(CAST(substr(content, 1, ?) AS BLOB)))"
    number, size = store.rows(f"SELECT {measured} FROM memories m WHERE {where}", longest)[0]
    return number, int(size)
