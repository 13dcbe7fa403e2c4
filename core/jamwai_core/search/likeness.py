"""Finding the memories that a new one may repeat or replace."""

from ..indexes import Indexed
from ..memories.memory import Memory
from . import ranking
from .query_extraction import LONGEST
from .ranking import Hit
from .searcher import Searcher

_CONSIDERED, _NAMED = 10, 5
_DOUBTFUL = 0.25  # with this share of terms in common, the model is asked even in a hurry
# The closeness in meaning, plus the weighted share of terms, of two memories on one subject.
_SAME_SUBJECT, _TERMS_WEIGHT = 0.8, 0.5
_ANY_KEYWORDS = 0.15  # the keyword score from which a memory is looked at


def on_same_subject(
    searcher: Searcher, project: int, memory: Memory, *, hurried: bool
) -> list[Hit]:
    """Return the memories that may well have the same subject as this one, closest first.

    Cues do not count: two rules can bear on one request and still say different things. When
    `hurried`, keywords find the memories, and the model only settles doubtful cases.
    """
    store = searcher.store
    hits = ranking.neighbours(
        searcher,
        project,
        memory.text,
        but=memory.id,
        limit=_CONSIDERED,
        by="keywords" if hurried else "both",
        least_by_keywords=_ANY_KEYWORDS,
    )

    def is_same(hit: Hit) -> bool:
        shared = ranking.shared_terms(store, memory, hit.memory)
        if shared >= ranking.ALIKE:
            return True
        meaning = hit.meaning
        if meaning is None and shared >= _DOUBTFUL:
            meaning = _closeness(searcher, memory, hit.memory)
        return (meaning or 0) + shared * _TERMS_WEIGHT >= _SAME_SUBJECT

    return list(filter(is_same, hits))[:_NAMED]


def _closeness(searcher: Searcher, new: Memory, old: Memory) -> float | None:
    """Return how close two memories are in meaning, or None if the model cannot say now."""
    store, engine = searcher.store, searcher.ready_engine
    if engine is None or not (known := engine.blobs(store, Indexed.MEMORY, [old.id])):
        return None
    return engine.space.closeness(engine.query(store, new.text[:LONGEST]), [known[old.id]])[0]
