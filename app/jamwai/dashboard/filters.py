"""Which memories the list's filters select, for the page and for an action on all of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from jamwai_core.memories.memory import MemoryJson, State
from jamwai_operations import catalogue
from jamwai_protocols.transport.runner import Runner

from .view import number_in

NAMES = "q kind state scope tag origin source batch stale shared guard".split()
_MOST_CLOSE = 25
_OF_THE_BEST = 0.5  # a memory that scores less than this share of the best is no match


class _Narrowing(TypedDict):
    state: str
    kind: str | None
    scope: str | None
    tag: str | None
    origin: str | None
    source: str | None
    batch: int | None
    stale: bool
    shared: bool
    guard: bool


class Matching(NamedTuple):
    """A page of the memories that match, and how many do in all."""

    results: list[MemoryJson]
    total: int
    reasons: Mapping[int, str]  # for those that are close, but do not hold the text


def matching(runner: Runner, chosen: Mapping[str, str], limit: int, offset: int = 0) -> Matching:
    """Return the memories that pass the filters.

    A search finds those that hold its text, which may end in half a word, and then those that are
    close to it. The other filters only ever narrow that.
    """
    narrowing = _Narrowing(
        state=chosen.get("state") or State.ACTIVE,
        kind=chosen.get("kind") or None,
        scope=chosen.get("scope") or None,
        tag=chosen.get("tag", "").strip() or None,
        origin=chosen.get("origin") or None,
        source=chosen.get("source", "").strip() or None,
        batch=number_in(chosen.get("batch", "")),
        stale="stale" in chosen,
        shared="shared" in chosen,
        guard="guard" in chosen,
    )
    query = chosen.get("q", "").strip()
    reasons = _close_to(runner, query) if query else {}
    close = _passing(runner, list(reasons), narrowing)
    best = [memory for memory in close if query.lower() in memory["content"].lower()]
    only_close = [memory for memory in close if memory not in best]
    after_best = max(0, offset - len(best))
    holding = runner.run(
        catalogue.LISTING,
        holding=query or None,
        but=list(reasons),
        limit=limit,
        offset=after_best,
        **narrowing,
    )
    after_holding = max(0, after_best - holding["total"])
    return Matching(
        [*best[offset:], *holding["results"], *only_close[after_holding:]][:limit],
        len(close) + holding["total"],
        {memory["id"]: reasons[memory["id"]] for memory in only_close},
    )


def _close_to(runner: Runner, query: str) -> dict[int, str]:
    """Return the best matches by words and meaning, best first, each with its reason."""
    hits = runner.run(catalogue.RECALL, query=query, limit=_MOST_CLOSE, use=False)["results"]
    least = max((hit["score"] for hit in hits), default=0) * _OF_THE_BEST
    return {hit["id"]: hit["reason"] for hit in hits if hit["score"] >= least}


def _passing(runner: Runner, ids: Sequence[int], narrowing: _Narrowing) -> list[MemoryJson]:
    if not ids:
        return []
    found = runner.run(catalogue.LISTING, among=ids, limit=len(ids), **narrowing)["results"]
    return sorted(found, key=lambda memory: ids.index(memory["id"]))
