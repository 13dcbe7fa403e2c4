"""The memories that may match a text.

Keywords and Chroma propose them. Their terms and vectors come from SQLite.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ..indexes import Indexed, keywords
from ..memories import lookup
from ..memories.memory import Kind
from ..memories.pool import COUNTED, Pool
from ..projects import projects
from .searcher import Searcher

if TYPE_CHECKING:
    from ..semantic.embedder import Vectors
    from ..semantic.engine import Engine

Way = Literal["keywords", "meaning", "both"]
_PROPOSED, _POSTINGS = 32, 200


@dataclass
class Proposal:
    """The memories that may match a text, with the keyword scores and vectors to rank them."""

    among: int = 0  # about how many memories were searched
    words: dict[int, float] = field(default_factory=dict)  # the keyword score of each
    shared: dict[int, list[str]] = field(default_factory=dict)
    vector: Vectors | None = None
    blobs: dict[int, bytes] = field(default_factory=dict)

    def meaning(self, measure: Callable[[Vectors, list[bytes]], list[float]]) -> dict[int, float]:
        """Return each memory's score by a measure of meaning, or nothing without vectors."""
        if self.vector is None or not self.blobs:
            return {}
        return dict(zip(self.blobs, measure(self.vector, list(self.blobs.values())), strict=True))


def propose(
    searcher: Searcher,
    project: int | None,
    text: str,
    *,
    kind: Kind | None = None,
    tag: str | None = None,
    breadth: int = 0,
    like: int = 0,
    by: Way = "both",
    unasked: bool = False,
) -> Proposal:
    """Return the memories that may match a text, found by keywords, meaning or both.

    `like` is the id of a memory with this same text, whose vector saves running the model.
    """
    store, breadth = searcher.store, max(_PROPOSED, breadth)
    pool = Pool(store, project, kind, tag, unasked=unasked)
    if not pool.count:
        return Proposal()
    stored = lookup.last_id(store)
    found = Proposal(pool.count if pool.count < COUNTED else stored)
    engine = None if by == "keywords" else searcher.ready_engine
    query = keywords.look_up(
        store,
        Indexed.MEMORY,
        terms=[] if engine and by == "meaning" else keywords.query_terms(store, text),
        projects=None if project is None else projects.scopes(store, project),
        total=stored if pool.arguments else found.among,
        # A whole memory has many words, and only its rare ones matter.
        limit=_POSTINGS // 5 if like else max(_POSTINGS, breadth),
    )
    # The indexes hold what is not in the pool too.
    widened = min(breadth * max(1, stored // found.among), COUNTED)
    ids = pool.among(query.likeliest(widened), breadth)
    if engine:
        engine.catch_up(store, Indexed.MEMORY)
        known = list(engine.blobs(store, Indexed.MEMORY, [like]).values())
        vector = engine.space.own_rows(known)[0] if known else engine.query(store, text)
        if (near := _nearest(engine, pool, vector, breadth, widened)) is not None:
            ids += near
            found.vector, found.blobs = vector, engine.blobs(store, Indexed.MEMORY, ids)
    terms = keywords.terms_of(store, Indexed.MEMORY, list(set(ids)))
    found.words = query.scores(terms)
    found.shared = {
        row: [term for term in query.weights if term in held] for row, held in terms.items()
    }
    return found


def _nearest(
    engine: Engine, pool: Pool, vector: Vectors, breadth: int, widened: int
) -> list[int] | None:
    """Return the pool's memories that are near a vector, or None while the index is down."""
    few = pool.count <= 2 * breadth  # a small scope would be lost among other projects' vectors
    near = engine.nearest(pool.store, Indexed.MEMORY, vector, breadth if few else widened)
    if near is None:
        return None
    if few:
        return pool.everything()
    allowed = pool.among(near, breadth + 50)
    if len(allowed) >= breadth // 4:
        return allowed
    return pool.among(engine.nearest(pool.store, Indexed.MEMORY, vector, COUNTED) or [], breadth)
