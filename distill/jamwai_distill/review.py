"""What awaits a judgement: candidates, and memories that may repeat or contradict each other."""

from typing import Literal, TypedDict

from jamwai_core import meta
from jamwai_core.memories import links, lookup, record
from jamwai_core.memories.memory import Memory, MemoryJson, State
from jamwai_core.search import ranking
from jamwai_core.search.searcher import Searcher
from jamwai_core.store import Store

from . import statements

_COMPARED = 20  # the newest memories
_SAME_SUBJECT, _SHARED_WORDS, _NEARLY_ALL_WORDS = 0.62, 0.4, 0.8
Trouble = Literal["duplicate", "conflict"]


class Pair(TypedDict):
    kind: Trouble
    newer: MemoryJson
    older: MemoryJson


def candidates(store: Store, project: int | None, limit: int) -> list[Memory]:
    return lookup.page(store, lookup.Filter(project, State.CANDIDATE), limit)[0]


def without_cues(store: Store, project: int, limit: int) -> list[Memory]:
    """Return the next batch, so that those which the agent leaves alone hold up no others."""
    found = lookup.without_cues(store, project, meta.number(store, f"cued_to:{project}"), limit)
    if found:
        meta.put(store, f"cued_to:{project}", found[-1].id)
    return found


def conflicts(searcher: Searcher, project: int | None) -> list[Pair]:
    """Pairs that someone has linked in any other way have been judged already."""
    store = searcher.store
    pairs: dict[frozenset[int], Pair] = {}
    for edge in links.contradictions(store):
        match record.served_among(store, project, (edge["from"], edge["to"])):
            case [first, second]:
                pairs[frozenset((first.id, second.id))] = _pair("conflict", first, second)
    for memory in lookup.newest_said(store, project, _COMPARED):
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
    ours, theirs = (set(store.analyser.terms(one.text)) for one in (memory, hit.memory))
    shared = len(ours & theirs) / max(1, len(ours | theirs))
    if shared < _SHARED_WORDS and (hit.meaning or 0) < _SAME_SUBJECT:
        return None
    essences = {statements.essence(one.text, store.analyser) for one in (memory, hit.memory)}
    return "duplicate" if len(essences) == 1 or shared > _NEARLY_ALL_WORDS else "conflict"


def _pair(kind: Trouble, first: Memory, second: Memory) -> Pair:
    older, newer = sorted((first, second), key=lambda memory: (memory.created_at, memory.id))
    return {"kind": kind, "newer": newer.json(), "older": older.json()}
