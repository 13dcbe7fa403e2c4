"""Which memories the list's filters select, for the page and for an action on all of them."""

from collections.abc import Mapping
from typing import TypedDict

from jamwai_core.memories.memory import MemoryJson, State
from jamwai_operations import catalogue
from jamwai_protocols.transport.runner import Runner

_LONGEST_NUMBER = 15  # digits


class _Narrowing(TypedDict):
    kind: str | None
    tag: str | None
    origin: str | None
    source: str | None
    batch: int | None
    stale: bool
    shared: bool
    guard: bool


def matching(
    runner: Runner, chosen: Mapping[str, str], limit: int, offset: int = 0, *, ranked: bool = True
) -> tuple[list[MemoryJson], int | None]:
    """Return some of the memories and, if it is known, how many there are.

    Only a `ranked` search adds those that are close in meaning.
    """
    query, state = chosen.get("q", "").strip(), chosen.get("state") or State.ACTIVE
    batch = chosen.get("batch", "")
    narrowing = _Narrowing(
        kind=chosen.get("kind") or None,
        tag=chosen.get("tag", "").strip() or None,
        origin=chosen.get("origin") or None,
        source=chosen.get("source", "").strip() or None,
        batch=int(batch) if batch.isdecimal() and len(batch) <= _LONGEST_NUMBER else None,
        stale="stale" in chosen,
        shared="shared" in chosen,
        guard="guard" in chosen,
    )
    narrow = any(value for name, value in narrowing.items() if name not in ("kind", "tag"))
    if not (ranked and query and state == State.ACTIVE) or narrow:
        found = runner.run(
            catalogue.LISTING,
            state=state,
            holding=query or None,
            limit=limit,
            offset=offset,
            **narrowing,
        )
        return found["results"], found["total"]
    # What is typed so far may end in half a word, which only a plain comparison finds.
    kind, tag, wanted = narrowing["kind"], narrowing["tag"], offset + limit
    close = runner.run(catalogue.RECALL, query=query, limit=wanted, use=False, kind=kind, tag=tag)
    holding = runner.run(catalogue.LISTING, holding=query, limit=wanted, **narrowing)["results"]
    exact = {memory["id"] for memory in holding}
    both = [memory for memory in close["results"] if memory["id"] in exact]
    every = {memory["id"]: memory for memory in (*both, *holding, *close["results"])}
    return list(every.values())[offset:wanted], None
