"""Finding the memories that a new one may repeat or replace."""

import math
from functools import cache
from typing import NamedTuple

from ..indexes import Indexed, keywords
from ..memories import lookup
from ..memories.memory import Memory
from ..storage.store import Store
from . import ranking
from .query_extraction import LONGEST
from .ranking import Hit
from .searcher import Searcher

_CONSIDERED, _NAMED = 10, 5
_ALIKE = 0.3  # with this much of their words in common, two memories have one subject
_DOUBTFUL = 0.3  # if the shorter has this much in the other, the model is asked even in a hurry
# The closeness in meaning, plus that weighted share of the shorter, of two memories on one subject.
_SAME_SUBJECT, _TERMS_WEIGHT = 0.8, 0.5
_ANY_KEYWORDS = 0.15  # the keyword score from which a memory is looked at
_HARDLY_ANY = 0.2  # of the shorter's terms; so few are not worth weighing
_POSTINGS = 40  # memories that are read to judge how common a term is


class _Overlap(NamedTuple):
    """How much of their terms two memories share, from 0 to 1."""

    of_both: float = 0
    of_shorter: float = 0


class _Wording:
    """One memory's terms. Each weighs by its rarity: in some stores half of all say "test"."""

    def __init__(self, store: Store, memory: Memory) -> None:
        self._store, self._stored = store, lookup.last_id(store)
        self._own, self._rarity = self._terms(memory), cache(self._look_up)

    def _terms(self, memory: Memory) -> set[str]:
        return set(self._store.analyser.terms(memory.text[:LONGEST]))

    def _look_up(self, term: str) -> float:
        found = keywords.look_up(self._store, Indexed.MEMORY, [term], None, self._stored, _POSTINGS)
        return found.weights[term]

    def overlap(self, memory: Memory) -> _Overlap:
        others = self._terms(memory)
        shared = self._own & others
        if len(shared) <= _HARDLY_ANY * min(len(self._own), len(others)):
            return _Overlap()
        common, own, other = (sum(map(self._rarity, part)) for part in (shared, self._own, others))
        if not common:
            return _Overlap()
        return _Overlap(common / math.sqrt(own * other), common / min(own, other))


def on_same_subject(
    searcher: Searcher, project: int, memory: Memory, *, hurried: bool
) -> list[Hit]:
    """Return the memories that may well have the same subject as this one, closest first.

    Cues do not count: two rules can bear on one request and still say different things. When
    `hurried`, keywords find the memories, and the model only settles doubtful cases.
    """
    hits = ranking.neighbours(
        searcher,
        project,
        memory.text,
        but=memory.id,
        limit=_CONSIDERED,
        by="keywords" if hurried else "both",
        least_by_keywords=_ANY_KEYWORDS,
    )
    wording = _Wording(searcher.store, memory)

    def is_same(hit: Hit) -> bool:
        overlap = wording.overlap(hit.memory)
        if overlap.of_both >= _ALIKE:
            return True
        meaning = hit.meaning
        if meaning is None and overlap.of_shorter >= _DOUBTFUL:
            meaning = _closeness(searcher, memory, hit.memory)
        return (meaning or 0) + overlap.of_shorter * _TERMS_WEIGHT >= _SAME_SUBJECT

    return list(filter(is_same, hits))[:_NAMED]


def _closeness(searcher: Searcher, new: Memory, old: Memory) -> float | None:
    """Return how close two memories are in meaning, or None if the model cannot say now."""
    store, engine = searcher.store, searcher.ready_engine
    if engine is None or not (known := engine.blobs(store, Indexed.MEMORY, [old.id])):
        return None
    return engine.space.closeness(engine.query(store, new.text[:LONGEST]), [known[old.id]])[0]
