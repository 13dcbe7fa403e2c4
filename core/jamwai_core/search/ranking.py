"""Finding memories. Keywords and Chroma propose; the read path filters; scores come exactly from SQLite."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..memories import record
from ..memories.record import Memory
from ..store import Store, each
from . import keywords
from .gist import LONGEST, gist

if TYPE_CHECKING:
    from ..semantic.embedder import Vectors

# One scale, with and without the model. docs/benchmarks.md shows what these give.
_SPEAK = 0.28  # a short prompt brings a memory that scores this much
_PER_LENGTH, _USUAL_LENGTH = 0.12, 70
_PER_SIZE, _USUAL_SIZE = 0.02, 120
_STRONG = 0.07  # this much more makes it a use
_UNCUED = 0.03  # a memory without cues is further from every request, the right ones included
_RECALLED = 0.08  # someone who asks would rather see a weak match than none
_KEYWORD_WEIGHT, _KEYWORDS_ALONE = 0.3, 1.1
_FULL_MATCH_WEIGHT = 0.4  # of the keyword score squared: one shared word proves little, and most of them a lot
_CONFIDENCE_WEIGHT = 0.08
_OF_THE_BEST, _TIE = 0.6, 0.03
_NEIGHBOUR = 0.3
_PROPOSED, _POSTINGS, _COUNTED = 32, 200, 2000


@dataclass
class Hit:
    memory: Memory
    score: float
    meaning: float | None = None
    words: list[str] = field(default_factory=list)

    @property
    def reason(self) -> str:
        parts = [f"meaning {self.meaning:.2f}"] if self.meaning is not None else []
        return ", ".join(
            [*parts, *([f"{len(self.words)} shared word{'s' * (len(self.words) > 1)}"] if self.words else [])]
        )

    def json(self) -> dict[str, Any]:
        return {**self.memory.json(), "score": round(self.score, 3), "reason": self.reason}


@dataclass
class Ranking:
    hits: list[Hit]
    semantic: bool
    threshold: float

    def worth_saying(self, hits: list[Hit]) -> list[Hit]:
        """Of these, the ones to give unasked. Beside a clear best match, much weaker ones are noise."""
        least = max([self.threshold, *(hit.score * _OF_THE_BEST for hit in hits)])
        return [hit for hit in hits if hit.score >= least]

    def is_strong(self, hit: Hit) -> bool:
        return hit.score >= self.threshold + _STRONG


@dataclass
class _Proposal:
    memories: list[Memory]
    words: dict[int, float]
    shared: dict[int, list[str]]
    vector: Vectors | None
    blobs: dict[int, bytes]
    among: int  # about how many memories were searched


def _propose(
    store: Store,
    project: int | None,
    text: str,
    where: str,
    arguments: tuple[str, ...],
    breadth: int,
    like: int = 0,
    semantic: bool = True,
) -> _Proposal:
    allowed = f"state = 'active' AND {record.in_scope(project)} AND {where}"
    count = store.value(f"SELECT count(*) FROM (SELECT 1 FROM memories m WHERE {allowed} LIMIT {_COUNTED})", *arguments)
    if not count:
        return _Proposal([], {}, {}, None, {}, 0)
    stored = store.value("SELECT max(id) FROM memories")
    size = count if count < _COUNTED and where == "1" else stored
    scope = None if project is None else [0, project]
    query = keywords.look_up(store, "memory", keywords.query_terms(store, text), scope, size, max(_POSTINGS, breadth))
    widened = min(breadth * max(1, stored // count if count < _COUNTED else 1), _COUNTED)

    def allowed_among(ids: list[int], most: int) -> list[int]:
        among = (
            f"SELECT m.id FROM json_each(?) j CROSS JOIN memories m ON m.id = j.value WHERE {allowed} ORDER BY j.key"
        )
        return store.column(among, each(ids), *arguments)[:most]

    ids = allowed_among(query.likeliest(widened), breadth)
    vector, blobs, engine = None, {}, store.engine
    if semantic and engine and engine.ready:
        engine.catch_up(store, "memory")
        stored_like = engine.blobs(store, "memory", [like])
        vector = engine.space.own_rows(list(stored_like.values()))[0] if stored_like else engine.query(text)
        near = engine.nearest(store, "memory", vector, breadth if count <= 2 * breadth else widened)
        if near is None:
            vector = None
        elif count <= 2 * breadth:  # a small scope would be lost among the other projects' vectors
            ids = store.column(f"SELECT id FROM memories m WHERE {allowed}", *arguments)
        else:
            found = allowed_among(near, breadth + 50)
            if len(found) < breadth // 4:
                found = allowed_among(engine.nearest(store, "memory", vector, _COUNTED) or [], breadth)
            ids += found
        blobs = engine.blobs(store, "memory", ids) if vector is not None else {}
    terms = keywords.terms_of(store, "memory", list(set(ids)))
    usual = max(8.0, sum(map(len, terms.values())) / max(1, len(terms)))
    shared = {row: [term for term in query.weights if term in held] for row, held in terms.items()}
    memories = record.served_among(store, project, terms)
    return _Proposal(memories, query.scores(terms, usual), shared, vector, blobs, count if count < _COUNTED else stored)


def _is_semantic(store: Store, found: _Proposal) -> bool:
    return found.vector is not None or (not found.memories and bool(store.engine and store.engine.ready))


def search(
    store: Store, project: int | None, text: str, *, kind: str | None = None, tag: str | None = None, limit: int = 10
) -> Ranking:
    """Best first."""
    filters = {"m.kind = ?": kind, "EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ?)": tag}
    where = " AND ".join(test for test, value in filters.items() if value) or "1"
    text = gist(text)
    found = _propose(store, project, text, where, tuple(filter(None, filters.values())), max(_PROPOSED, limit))
    meaning: dict[int, float] = {}
    if store.engine and found.vector is not None and found.blobs:
        meaning = dict(
            zip(found.blobs, store.engine.space.relevance(found.vector, list(found.blobs.values())), strict=True)
        )
    hits = []
    for memory in found.memories:
        words, sense = found.words[memory.id], meaning.get(memory.id)
        score = words * _KEYWORDS_ALONE
        if sense is not None:
            score = sense + words * (_KEYWORD_WEIGHT + words * _FULL_MATCH_WEIGHT) + _UNCUED * (not memory.cues)
        if score >= _RECALLED or words:
            hits.append(
                Hit(memory, score + _CONFIDENCE_WEIGHT * (memory.confidence - 0.5), sense, found.shared[memory.id])
            )
    hits.sort(key=lambda hit: (hit.score, hit.memory.id), reverse=True)
    threshold = _threshold(text, found.among) if meaning else _SPEAK  # keyword scores allow for both already
    return Ranking(_project_key_first(hits)[:limit], _is_semantic(store, found), threshold)


def _threshold(query: str, among: int) -> float:
    """The closest meaning by mere chance is closer for a longer prompt, and among more memories."""
    length, size = min(max(len(query), _USUAL_LENGTH), 400), min(max(among, 30), 5000)
    return _SPEAK + _PER_LENGTH * math.log(length / _USUAL_LENGTH) + _PER_SIZE * math.log(size / _USUAL_SIZE)


def _project_key_first(hits: list[Hit]) -> list[Hit]:
    """A project's value for a key outranks the global one."""
    own: dict[object, Hit] = {
        (hit.memory.category, hit.memory.key): hit for hit in hits if hit.memory.key and hit.memory.project
    }
    ordered = [one for hit in hits for one in (own.get((hit.memory.category, hit.memory.key), hit), hit)]
    return list({hit.memory.id: hit for hit in ordered}.values())


def neighbours(
    store: Store, project: int | None, text: str, *, but: int = 0, limit: int = 5, semantic: bool = True
) -> list[Hit]:
    """Memories that say something like this text, closest first. Cues play little part: this compares statements."""
    found = _propose(store, project, text[:LONGEST], "1", (), _PROPOSED, like=but, semantic=semantic)
    meaning: dict[int, float] = {}
    if store.engine and found.vector is not None and found.blobs:
        meaning = dict(
            zip(found.blobs, store.engine.space.closeness(found.vector, list(found.blobs.values())), strict=True)
        )
    hits = []
    for memory in found.memories:
        words, sense = found.words[memory.id], meaning.get(memory.id)
        score = words * 2 if sense is None else sense + words * _KEYWORD_WEIGHT
        if memory.id != but and score >= _NEIGHBOUR:
            hits.append(Hit(memory, score, sense, found.shared[memory.id]))
    return sorted(hits, key=lambda hit: (hit.score, hit.memory.id), reverse=True)[:limit]


def precedence(store: Store, hits: list[Hit], *, asked: bool = False) -> list[Hit]:
    """Of two memories on one subject, the project's goes before the global one, then the newer.

    Someone who has `asked` wants the best answer first, so then only near ties move, and confidence counts before age.
    """
    terms = {hit.memory.id: set(store.analyser.terms(hit.memory.text[:LONGEST])) for hit in hits}

    def close(first: Hit, second: Hit) -> bool:
        one, other = terms[first.memory.id], terms[second.memory.id]
        tied, alike = (
            abs(first.score - second.score) < _TIE,
            len(one & other) >= 0.4 * max(1, min(len(one), len(other))),
        )
        return (tied and alike) if asked else (tied or alike)

    def rank(hit: Hit) -> tuple[bool, float, str, int]:
        return bool(hit.memory.project), asked * hit.memory.confidence, hit.memory.created_at, hit.memory.id

    groups: list[list[Hit]] = []
    for hit in hits:
        group = next((group for group in groups if close(group[0], hit)), None)
        group.append(hit) if group else groups.append([hit])
    return [hit for group in groups for hit in sorted(group, key=rank, reverse=True)]


def holding_all(store: Store, project: int, text: str) -> list[Memory]:
    """Memories whose own text holds every term of this one."""
    wanted = keywords.query_terms(store, text)
    if not wanted:
        return []
    query = " AND ".join(keywords.match(term, [0, project]) for term in wanted)
    ids = store.column("SELECT rowid FROM memory_terms WHERE memory_terms MATCH ? ORDER BY rowid DESC LIMIT 200", query)
    memories = record.served_among(store, project, ids)
    return [memory for memory in memories if set(wanted) <= set(store.analyser.terms(memory.text))]
