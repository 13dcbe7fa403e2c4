"""Operations that show a person what happened: activity, injections, sessions and the graph."""

from typing import Literal, TypedDict

from jamwai_core.history import injections as injection_log
from jamwai_core.history import reading
from jamwai_core.history import sessions as session_table
from jamwai_core.history.injections import Injection, Item
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.history.reading import InteractionJson
from jamwai_core.history.sessions import SessionJson
from jamwai_core.memories import links, lookup
from jamwai_core.memories.memory import MemoryJson

from ..call import Call

_DAYS = 30


class Daily(TypedDict):
    days: list[str]
    series: dict[str, list[int]]  # for each kind of interaction, and for characters injected


class GivenJson(Item):
    memory: MemoryJson | None  # None once it is erased


class InjectionJson(Injection):
    kind: Literal["injection"]
    given: list[GivenJson]
    cause: InteractionJson | None


class Injections(TypedDict):
    results: list[InjectionJson]


class SessionRow(SessionJson):
    counts: dict[str, int]
    injections: int
    opening: str | None  # its first prompt


class Sessions(TypedDict):
    results: list[SessionRow]
    hosts: list[str]


class Timeline(SessionJson):
    results: list[InteractionJson | InjectionJson]
    more: bool


class Graph(TypedDict):
    nodes: list[MemoryJson]
    edges: list[links.Edge]


def daily(call: Call) -> Daily:
    """Count each of the last 30 days, in UTC."""
    store = call.store
    days = [store.ago(back)[:10] for back in reversed(range(_DAYS))]
    said = reading.counts_by_day(store, call.history, days[0])
    injected = injection_log.characters_by_day(store, call.history, days[0])
    series = {str(kind): [said.get((kind, day), 0) for day in days] for kind in InteractionKind}
    return {
        "days": days,
        "series": {**series, "characters": [injected.get(day, 0) for day in days]},
    }


def _described(call: Call, injection: Injection) -> InjectionJson:
    found = lookup.by_ids(call.store, (item["id"] for item in injection["items"]))
    memories = {memory.id: memory.json() for memory in found}
    cause = reading.shown(call.store, None, [injection["interaction"] or 0])
    return {
        **injection,
        "kind": "injection",
        "given": [{**item, "memory": memories.get(item["id"])} for item in injection["items"]],
        "cause": cause[0] if cause else None,
    }


def injections(call: Call, *, limit: int, offset: int = 0) -> Injections:
    page = injection_log.page(call.store, call.history, limit, offset)
    return {"results": [_described(call, injection) for injection in page]}


def sessions(call: Call, *, limit: int, offset: int = 0, host: str | None = None) -> Sessions:
    store = call.store

    def described(session: SessionJson) -> SessionRow:
        first = reading.first_prompt(store, session["id"])
        return {
            **session,
            "counts": reading.counts_in_session(store, session["id"]),
            "injections": injection_log.count_in_session(store, session["id"]),
            "opening": first["content"] if first else None,
        }

    page = session_table.page(store, call.history, host, limit, offset)
    return {"results": [described(one) for one in page], "hosts": session_table.hosts(store)}


def timeline(call: Call, *, id: int, limit: int, offset: int = 0) -> Timeline:
    store, session = call.store, session_table.get(call.store, id)
    said, injected = reading.timeline(store, id, limit, offset)
    results: list[InteractionJson | InjectionJson] = [
        *reading.shown(store, None, said),
        *(_described(call, injection) for injection in injection_log.by_ids(store, injected)),
    ]
    results.sort(key=lambda item: item["time"])
    return {**session, "results": results, "more": len(said) + len(injected) == limit}


def graph(call: Call, *, limit: int) -> Graph:
    """Return the newest links between memories in view."""
    edges = links.newest(call.store, call.view, limit)
    ends = {end for edge in edges for end in (edge["from"], edge["to"])}
    return {"nodes": [memory.json() for memory in lookup.by_ids(call.store, ends)], "edges": edges}
