"""What awaits a judgement: candidates, and memories that may repeat or contradict each other."""

import time
from typing import Literal, TypedDict

from jamwai_core.memories import links, lookup, record
from jamwai_core.memories.memory import Memory, MemoryJson, State
from jamwai_core.search import ranking
from jamwai_core.search.searcher import Searcher
from jamwai_core.storage.store import Store

from . import statements

_COMPARED = 2000  # the newest memories, each against all
_SAME_SUBJECT, _SOME_WORDS, _SHARED_WORDS, _NEARLY_ALL_WORDS = 0.62, 0.2, 0.45, 0.8
_DIFFERING = 2
_A_SECOND = 500  # comparisons at best, so that no more are read than there is time for
Trouble = Literal["duplicate", "conflict"]


class Pair(TypedDict):
    """Two memories that may repeat or contradict each other."""

    kind: Trouble
    newer: MemoryJson
    older: MemoryJson


def candidates(store: Store, project: int | None, limit: int) -> list[Memory]:
    """Return the newest candidates that await approval."""
    return lookup.page(store, lookup.Filter(project, State.CANDIDATE), limit)[0]


def conflicts(searcher: Searcher, project: int | None, seconds: float = 10) -> list[Pair]:
    """Return the pairs of memories that may repeat or contradict each other.

    A pair that is linked in any way but `contradicts` has been judged already, and is left out. The
    search stops after `seconds`.
    """
    store = searcher.store
    pairs: dict[frozenset[int], Pair] = {}
    for edge in links.contradictions(store):
        match record.served_among(store, project, (edge["from"], edge["to"])):
            case [first, second]:
                pairs[frozenset((first.id, second.id))] = _pair("conflict", first, second)
    deadline = time.monotonic() + seconds
    for memory in lookup.newest_said(store, project, min(_COMPARED, int(seconds * _A_SECOND))):
        if time.monotonic() > deadline:
            break
        judged = {
            end for edge in links.of(store, [memory.id]) for end in (edge["from"], edge["to"])
        }
        scope = memory.project or project
        for hit in ranking.neighbours(
            searcher, scope, memory.text, but=memory.id, limit=2, by="meaning"
        ):
            if hit.memory.id not in judged and (trouble := _trouble(store, memory, hit)):
                pair = _pair(trouble, memory, hit.memory)
                pairs.setdefault(frozenset((memory.id, hit.memory.id)), pair)
    return list(pairs.values())


def _trouble(store: Store, memory: Memory, hit: ranking.Hit) -> Trouble | None:
    ours, theirs = (set(store.analyser.terms(compared.text)) for compared in (memory, hit.memory))
    shared = len(ours & theirs) / max(1, len(ours | theirs))
    alike = shared >= _SHARED_WORDS or (
        shared >= _SOME_WORDS and (hit.meaning or 0) >= _SAME_SUBJECT
    )
    # Two values for one subject differ in a word or two. More than that is another subject.
    if not alike or min(len(ours - theirs), len(theirs - ours)) > _DIFFERING:
        return None
    essences = {
        statements.essence(compared.text, store.analyser) for compared in (memory, hit.memory)
    }
    return "duplicate" if len(essences) == 1 or shared > _NEARLY_ALL_WORDS else "conflict"


def _pair(kind: Trouble, first: Memory, second: Memory) -> Pair:
    older, newer = sorted((first, second), key=lambda memory: (memory.created_at, memory.id))
    return {"kind": kind, "newer": newer.json(), "older": older.json()}
