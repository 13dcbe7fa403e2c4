"""Scoring the memories that are proposed for a text, and deciding which are worth saying."""

import math
from dataclasses import dataclass, field
from typing import Any

from ..memories import record
from ..memories.record import Memory
from ..store import EACH, Store, each
from . import keywords
from .gist import LONGEST, gist
from .proposal import Proposal, Way, propose

# docs/benchmarks.md shows what these give.
_SPEAK, _SPEAK_BY_KEYWORDS = 0.265, 0.28  # a short prompt brings a memory that scores this much
_PER_LENGTH, _USUAL_LENGTH = 0.12, 70
_PER_SIZE, _USUAL_SIZE = 0.02, 120
_STRONG = 0.07  # this much more makes it a use
_UNCUED = 0.02  # a memory without cues is further from every request, the right ones included
_RECALLED = 0.08  # someone who asks would rather see a weak match than none
_KEYWORD_WEIGHT, _KEYWORDS_ALONE = 0.2, 1.1
_FULL_MATCH_WEIGHT = (
    0.4  # of the keyword score squared: one shared word proves little, and most of them a lot
)
_CONFIDENCE_WEIGHT = 0.08
_OF_THE_BEST, _TIE = 0.6, 0.03
_NEIGHBOUR, _NEIGHBOUR_BY_KEYWORDS = 0.42, 0.3
_NEIGHBOUR_KEYWORD_WEIGHT = 0.3
_ERROR = 0.2  # all errors sound alike, so a lesson has to score this much more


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
            [
                *parts,
                *(
                    [f"{len(self.words)} shared word{'s' * (len(self.words) > 1)}"]
                    if self.words
                    else []
                ),
            ]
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

    def for_an_error(self) -> list[Hit]:
        return [
            hit
            for hit in self.worth_saying(self.hits)
            if hit.score >= self.threshold + _ERROR * self.semantic
        ]

    def is_strong(self, hit: Hit) -> bool:
        return hit.score >= self.threshold + _STRONG


def search(
    store: Store,
    project: int | None,
    text: str,
    *,
    kind: str | None = None,
    tag: str | None = None,
    limit: int = 10,
) -> Ranking:
    """Best first."""
    text = gist(text)
    found = propose(store, project, text, kind=kind, tag=tag, breadth=limit)
    meaning = found.meaning(store.engine.space.relevance) if store.engine else {}
    traits = f"SELECT id, confidence, cues = '[]' FROM memories WHERE id IN {EACH}"
    scores = {}
    for memory, confidence, uncued in store.rows(traits, each(found.words)):
        words = found.words[memory]
        score = words * _KEYWORDS_ALONE
        if memory in meaning:
            score = (
                meaning[memory]
                + words * (_KEYWORD_WEIGHT + words * _FULL_MATCH_WEIGHT)
                + _UNCUED * uncued
            )
        if score >= _RECALLED or words:
            scores[memory] = score + _CONFIDENCE_WEIGHT * (confidence - 0.5)
    hits = _project_key_first(_best(store, project, found, scores, meaning, limit * 2))[:limit]
    # Keyword scores allow for the prompt's length and the store's size already.
    threshold = _threshold(text, found.among) if meaning else _SPEAK_BY_KEYWORDS
    semantic = found.vector is not None or (
        not found.among and bool(store.engine and store.engine.ready)
    )
    return Ranking(hits, semantic, threshold)


def _best(
    store: Store,
    project: int | None,
    found: Proposal,
    scores: dict[int, float],
    meaning: dict[int, float],
    limit: int,
) -> list[Hit]:
    order = sorted(scores, key=lambda memory: (scores[memory], memory), reverse=True)[:limit]
    memories = record.served_among(store, project, order)
    return [
        Hit(memory, scores[memory.id], meaning.get(memory.id), found.shared[memory.id])
        for memory in memories
    ]


def _threshold(query: str, among: int) -> float:
    """The closest meaning by mere chance is closer for a longer prompt, and among more memories."""
    length, size = min(max(len(query), _USUAL_LENGTH), 400), min(max(among, 30), 5000)
    return (
        _SPEAK
        + _PER_LENGTH * math.log(length / _USUAL_LENGTH)
        + _PER_SIZE * math.log(size / _USUAL_SIZE)
    )


def _project_key_first(hits: list[Hit]) -> list[Hit]:
    """A project's value for a key outranks the global one."""
    own: dict[object, Hit] = {
        (hit.memory.category, hit.memory.key): hit
        for hit in hits
        if hit.memory.key and hit.memory.project
    }
    ordered = [
        one for hit in hits for one in (own.get((hit.memory.category, hit.memory.key), hit), hit)
    ]
    return list({hit.memory.id: hit for hit in ordered}.values())


def neighbours(
    store: Store, project: int | None, text: str, *, but: int = 0, limit: int = 5, by: Way = "both"
) -> list[Hit]:
    """Memories that say something like this text, closest first. Cues play little part: this compares statements."""
    found = propose(store, project, text[:LONGEST], like=but, by=by)
    meaning = found.meaning(store.engine.space.closeness) if store.engine else {}
    scores = {
        memory: meaning[memory] + words * _NEIGHBOUR_KEYWORD_WEIGHT
        if memory in meaning
        else words * 2
        for memory, words in found.words.items()
    }
    least = _NEIGHBOUR if meaning else _NEIGHBOUR_BY_KEYWORDS
    close = {memory: score for memory, score in scores.items() if memory != but and score >= least}
    return _best(store, project, found, close, meaning, limit)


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
        return (
            bool(hit.memory.project),
            asked * hit.memory.confidence,
            hit.memory.created_at,
            hit.memory.id,
        )

    groups: list[list[Hit]] = []
    for hit in hits:
        group = next((group for group in groups if close(group[0], hit)), None)
        group.append(hit) if group else groups.append([hit])
    return [hit for group in groups for hit in sorted(group, key=rank, reverse=True)]


def holding_all(store: Store, project: int, text: str) -> list[Memory]:
    """Memories whose own text holds every term of this one."""
    wanted = keywords.query_terms(
        store, text.lower()
    )  # or MongoDB would ask for "mongo" and "db" as well
    if not wanted:
        return []
    query = " AND ".join(keywords.match(term, [0, project]) for term in wanted)
    ids = store.column(
        "SELECT rowid FROM memory_terms WHERE memory_terms MATCH ? ORDER BY rowid DESC LIMIT 200",
        query,
    )
    memories = record.served_among(store, project, ids)
    return [memory for memory in memories if set(wanted) <= set(store.analyser.terms(memory.text))]
