"""Scoring the memories that are proposed for a text, and deciding which are worth saying."""

import math
from dataclasses import dataclass, field
from typing import final

from ..indexes import Indexed, keywords
from ..memories import pool, record
from ..memories.memory import Kind, Memory, MemoryJson
from ..projects import projects
from ..storage.store import Store
from .proposal import Proposal, Way, propose
from .query_extraction import LONGEST, extract_query
from .searcher import Searcher

# docs/benchmarks.md shows what these give.
_SPEAK, _SPEAK_BY_KEYWORDS = 0.265, 0.28  # a short prompt brings a memory that scores this much
_PER_LENGTH, _USUAL_LENGTH = 0.12, 70
_PER_SIZE, _USUAL_SIZE = 0.02, 120
_ASKED_BY_KEYWORDS = 0.8
_STRONG = 0.07  # a hit this far above the threshold counts as a use
_UNCUED = 0.02  # a memory without cues is further from every request, the right ones included
_RECALLED = 0.08  # someone who asks would rather see a weak match than none
_KEYWORD_WEIGHT, _KEYWORDS_ALONE = 0.2, 1.1
# Of the keyword score squared: one shared word proves little, and most of them a lot.
_FULL_MATCH_WEIGHT = 0.4
_CONFIDENCE_WEIGHT = 0.08
_OF_THE_BEST, _TIE = 0.6, 0.03
ALIKE = 0.4  # the share of their terms that two memories on one subject have in common
_NEIGHBOUR, _NEIGHBOUR_BY_KEYWORDS = 0.42, 0.3
_NEIGHBOUR_KEYWORD_WEIGHT = 0.3
_ERROR = 0.2  # all errors sound alike, so a lesson has to score this much more


@final
class HitJson(MemoryJson):
    """A memory in search results, with its score and the reason for it."""

    score: float
    reason: str


@dataclass
class Hit:
    """A memory that matches a text, and how well."""

    memory: Memory
    score: float
    meaning: float | None = None
    words: list[str] = field(default_factory=list)
    settles: bool = False  # the text calls it into question, so it counts whatever it scores

    @property
    def reason(self) -> str:
        """Say why the memory matched, as in "meaning 0.41, 2 shared words"."""
        parts = [] if self.meaning is None else [f"meaning {self.meaning:.2f}"]
        if self.words:
            parts.append(f"{len(self.words)} shared {'words' if self.words[1:] else 'word'}")
        return ", ".join(parts)

    def json(self) -> HitJson:
        """Return the memory as JSON, with its score and the reason for it."""
        return {**self.memory.json(), "score": round(self.score, 3), "reason": self.reason}


@dataclass
class Ranking:
    """The hits of a search, best first, and the score needed to give one unasked."""

    hits: list[Hit]
    semantic: bool
    threshold: float
    usual_threshold: float = _SPEAK  # what a short text would need

    def worth_saying(self, hits: list[Hit]) -> list[Hit]:
        """Return those to give unasked."""
        return [hit for hit in near_the_best(hits) if hit.score >= self.threshold]

    def for_an_error(self) -> list[Hit]:
        """Return the hits to give after a command fails.

        All errors are close in meaning, so a search by meaning needs a higher score here.
        """
        least = self.threshold + _ERROR if self.semantic else self.threshold
        return [hit for hit in self.worth_saying(self.hits) if hit.score >= least]

    def answers(self, hit: Hit) -> bool:
        """Return whether a hit is what someone who asked was looking for."""
        return hit.score >= self.threshold * (1 if hit.meaning is not None else _ASKED_BY_KEYWORDS)

    def is_strong(self, hit: Hit) -> bool:
        """Return whether a hit scores well enough to count as a use of its memory."""
        return hit.score >= self.threshold + _STRONG


def near_the_best(hits: list[Hit]) -> list[Hit]:
    """Return the hits that are not much weaker than the best, beside which they would be noise."""
    least = max((hit.score * _OF_THE_BEST for hit in hits), default=0)
    return [hit for hit in hits if hit.score >= least]


def search(
    searcher: Searcher,
    project: int | None,
    text: str,
    *,
    kind: Kind | None = None,
    tag: str | None = None,
    limit: int = 10,
    unasked: bool = False,
    by: Way = "both",
) -> Ranking:
    """Return the memories that match a text, best first, including weak matches.

    What is to be given `unasked` is never reference.
    """
    store, engine, text = searcher.store, searcher.engine, extract_query(text)
    found = propose(
        searcher, project, text, kind=kind, tag=tag, breadth=limit, by=by, unasked=unasked
    )
    meaning = found.meaning(engine.space.relevance) if engine else {}
    scores = {}
    for memory, confidence, uncued in pool.traits(store, found.words):
        words = found.words[memory]
        if memory in meaning:
            score = meaning[memory] + words * (_KEYWORD_WEIGHT + words * _FULL_MATCH_WEIGHT)
            score += _UNCUED if uncued else 0
        else:
            score = words * _KEYWORDS_ALONE
        if score >= _RECALLED or words:
            scores[memory] = score + _CONFIDENCE_WEIGHT * (confidence - 0.5)
    hits = _project_key_first(_best(store, project, found, scores, meaning, limit * 2))[:limit]
    # Keyword scores allow for the prompt's length and the store's size already.
    threshold = _threshold(text, found.among) if meaning else _SPEAK_BY_KEYWORDS
    semantic = found.vector is not None or (not found.among and bool(searcher.ready_engine))
    return Ranking(hits, semantic, threshold, _threshold("", found.among) if meaning else threshold)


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
    """Return the score that a memory needs to be given unasked.

    It rises with the prompt's length and the number of memories, as chance matches do.
    """
    length, size = min(max(len(query), _USUAL_LENGTH), 400), min(max(among, 30), 5000)
    return (
        _SPEAK
        + _PER_LENGTH * math.log(length / _USUAL_LENGTH)
        + _PER_SIZE * math.log(size / _USUAL_SIZE)
    )


def _project_key_first(hits: list[Hit]) -> list[Hit]:
    """Put a project's value for a key before the global value for that key."""
    own: dict[tuple[str | None, str | None], Hit] = {
        (hit.memory.category, hit.memory.key): hit
        for hit in hits
        if hit.memory.key and hit.memory.project
    }
    ordered = [
        ranked
        for hit in hits
        for ranked in (own.get((hit.memory.category, hit.memory.key), hit), hit)
    ]
    return list({hit.memory.id: hit for hit in ordered}.values())


def neighbours(
    searcher: Searcher,
    project: int | None,
    text: str,
    *,
    but: int = 0,
    limit: int = 5,
    by: Way = "both",
    least_by_keywords: float = _NEIGHBOUR_BY_KEYWORDS,
) -> list[Hit]:
    """Return memories that say something like this text, closest first. Cues play little part."""
    store, engine = searcher.store, searcher.engine
    found = propose(searcher, project, text[:LONGEST], like=but, by=by)
    meaning = found.meaning(engine.space.closeness) if engine else {}
    scores = {
        memory: meaning[memory] + words * _NEIGHBOUR_KEYWORD_WEIGHT
        if memory in meaning
        else words * 2
        for memory, words in found.words.items()
    }
    least = _NEIGHBOUR if meaning else least_by_keywords
    close = {memory: score for memory, score in scores.items() if memory != but and score >= least}
    return _best(store, project, found, close, meaning, limit)


def shared_terms(store: Store, *pair: Memory) -> float:
    """Return the share of the shorter of two memories' terms that the other has too."""
    own, other = (set(store.analyser.terms(memory.text[:LONGEST])) for memory in pair)
    return len(own & other) / max(1, min(len(own), len(other)))


def precedence(store: Store, hits: list[Hit], *, asked: bool = False) -> list[Hit]:
    """Reorder hits on one subject: the narrower scope first, then the newer.

    Someone who has `asked` wants the best answer first. Then only near ties move, and confidence
    counts before age.
    """

    def alike(first: Hit, second: Hit) -> bool:
        return shared_terms(store, first.memory, second.memory) >= ALIKE

    def close(first: Hit, second: Hit) -> bool:
        tied = abs(first.score - second.score) < _TIE
        return (tied and alike(first, second)) if asked else (tied or alike(first, second))

    def rank(hit: Hit) -> tuple[int, float, str, int]:
        memory = hit.memory
        return memory.scope.rank, memory.confidence if asked else 0, memory.created_at, memory.id

    groups: list[list[Hit]] = []
    for hit in hits:
        if group := next((group for group in groups if close(group[0], hit)), None):
            group.append(hit)
        else:
            groups.append([hit])
    return [hit for group in groups for hit in sorted(group, key=rank, reverse=True)]


def holding_all(store: Store, project: int, text: str) -> list[Memory]:
    """Return the memories whose own text holds every term of this one."""
    # In lower case, or MongoDB would ask for "mongo" and "db" as well.
    wanted = keywords.query_terms(store, text.lower())
    if not wanted:
        return []
    ids = keywords.holders(store, Indexed.MEMORY, wanted, projects.scopes(store, project), 200)
    memories = record.served_among(store, project, ids)
    return [memory for memory in memories if set(wanted) <= set(store.analyser.terms(memory.text))]
