"""The memories that may match a text. Keywords and Chroma propose them; their terms and vectors come from SQLite."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ..memories import record
from ..store import Store, each
from . import keywords

if TYPE_CHECKING:
    from ..semantic.embedder import Vectors

Way = Literal["keywords", "meaning", "both"]
_PROPOSED, _POSTINGS, _COUNTED = 32, 200, 2000


@dataclass
class Proposal:
    among: int = 0  # about how many memories were searched
    words: dict[int, float] = field(default_factory=dict)  # the keyword score of each
    shared: dict[int, list[str]] = field(default_factory=dict)
    vector: Vectors | None = None
    blobs: dict[int, bytes] = field(default_factory=dict)

    def meaning(self, measure: Callable[[Vectors, list[bytes]], list[float]]) -> dict[int, float]:
        if self.vector is None or not self.blobs:
            return {}
        return dict(zip(self.blobs, measure(self.vector, list(self.blobs.values())), strict=True))


def propose(
    store: Store,
    project: int | None,
    text: str,
    *,
    kind: str | None = None,
    tag: str | None = None,
    breadth: int = 0,
    like: int = 0,
    by: Way = "both",
) -> Proposal:
    """`like` is a memory with this text, whose vector spares the model a run. Without the model, keywords are used."""
    filters = {"m.kind = ?": kind, "EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ?)": tag}
    allowed = " AND ".join(
        ["state = 'active'", record.in_scope(project), *(test for test in filters if filters[test])]
    )
    arguments, breadth = list(filter(None, filters.values())), max(_PROPOSED, breadth)
    count = store.value(
        f"SELECT count(*) FROM (SELECT 1 FROM memories m WHERE {allowed} LIMIT {_COUNTED})",
        *arguments,
    )
    if not count:
        return Proposal()
    stored = store.value("SELECT max(id) FROM memories")
    found = Proposal(count if count < _COUNTED else stored)
    scope, size = None if project is None else [0, project], stored if arguments else found.among
    postings = (
        _POSTINGS // 5 if like else max(_POSTINGS, breadth)
    )  # a statement has many words, and its rare ones tell
    engine = store.engine if by != "keywords" and store.engine and store.engine.ready else None
    wanted = [] if engine and by == "meaning" else keywords.query_terms(store, text)
    query = keywords.look_up(store, "memory", wanted, scope, size, postings)
    widened = min(
        breadth * max(1, stored // found.among), _COUNTED
    )  # the indexes hold what is not allowed too

    def allowed_among(ids: list[int], most: int) -> list[int]:
        among = f"SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.id = j.value WHERE {allowed}"
        return store.column(f"{among} ORDER BY j.key", each(ids), *arguments)[:most]

    ids = allowed_among(query.likeliest(widened), breadth)
    if engine:
        engine.catch_up(store, "memory")
        known = engine.blobs(store, "memory", [like])
        vector = (
            engine.space.own_rows(list(known.values()))[0] if known else engine.query(store, text)
        )
        few = count <= 2 * breadth  # a small scope would be lost among the other projects' vectors
        if (
            near := engine.nearest(store, "memory", vector, breadth if few else widened)
        ) is not None:
            if few:
                ids = store.column(f"SELECT id FROM memories m WHERE {allowed}", *arguments)
            elif len(near := allowed_among(near, breadth + 50)) >= breadth // 4:
                ids += near
            else:
                ids += allowed_among(
                    engine.nearest(store, "memory", vector, _COUNTED) or [], breadth
                )
            found.vector, found.blobs = vector, engine.blobs(store, "memory", ids)
    terms = keywords.terms_of(store, "memory", list(set(ids)))
    found.words = query.scores(terms)
    found.shared = {
        row: [term for term in query.weights if term in held] for row, held in terms.items()
    }
    return found
