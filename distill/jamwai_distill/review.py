"""What is waiting for a judgement: candidates, and memories that may repeat or contradict each other."""

from typing import Any

from jamwai_core.memories import links, record
from jamwai_core.memories.record import Memory
from jamwai_core.search import ranking
from jamwai_core.store import Store

from . import statements

_COMPARED = 20  # the newest memories
_SAME_SUBJECT, _SHARED_WORDS = 0.62, 0.4


def candidates(store: Store, project: int | None, limit: int) -> list[Memory]:
    return record.select(
        store,
        f"m.state = 'candidate' AND {record.in_scope(project)} ORDER BY m.id DESC LIMIT ?",
        limit,
    )


def without_cues(store: Store, project: int, limit: int) -> list[Memory]:
    """A batch at a time: the next call goes on after this one, so those that the agent leaves block no others."""
    where = "m.cues = '[]' AND NOT m.pinned ORDER BY m.id <= ?, m.id LIMIT ?"
    found = record.served(store, project, where, store.meta(f"cued_to:{project}", 0), limit)
    if found:
        store.set_meta(f"cued_to:{project}", found[-1].id)
    return found


def conflicts(store: Store, project: int | None) -> list[dict[str, Any]]:
    """Pairs that someone has linked in any other way have been judged already."""
    pairs: dict[frozenset[int], dict[str, Any]] = {}
    for source, target in store.rows(
        "SELECT source, target FROM links WHERE relation = 'contradicts' AND NOT removed"
    ):
        if len(both := record.served_among(store, project, (source, target))) == 2:
            pairs[frozenset((source, target))] = _pair("conflict", *both)
    newest = (
        "SELECT id FROM memories m WHERE +state = 'active' AND origin != 'file' AND"
        f" {record.in_scope(project, '+project')}"
    )
    for memory in record.served_among(
        store, project, store.column(f"{newest} ORDER BY id DESC LIMIT ?", _COMPARED)
    ):
        judged = {edge[end] for edge in links.of(store, [memory.id]) for end in ("from", "to")}
        ours = set(store.analyser.terms(memory.text))
        for hit in ranking.neighbours(
            store, memory.project or project, memory.text, but=memory.id, limit=2, by="meaning"
        ):
            theirs = set(store.analyser.terms(hit.memory.text))
            shared = len(ours & theirs) / max(1, len(ours | theirs))
            if hit.memory.id not in judged and (
                shared >= _SHARED_WORDS or (hit.meaning or 0) >= _SAME_SUBJECT
            ):
                same = (
                    len(
                        {
                            statements.essence(one.text, store.analyser)
                            for one in (memory, hit.memory)
                        }
                    )
                    == 1
                )
                pair = _pair(
                    "duplicate" if same or shared > 0.8 else "conflict", memory, hit.memory
                )
                pairs.setdefault(frozenset((memory.id, hit.memory.id)), pair)
    return list(pairs.values())


def _pair(kind: str, first: Memory, second: Memory) -> dict[str, Any]:
    older, newer = sorted((first, second), key=lambda memory: (memory.created_at, memory.id))
    return {"kind": kind, "newer": newer.json(), "older": older.json()}
