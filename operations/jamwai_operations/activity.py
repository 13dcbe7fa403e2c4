"""Operations that show a person what happened: activity, injections, sessions and links."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal, TypedDict

from jamwai_core.enforcement import stops as stop_log
from jamwai_core.enforcement.stops import StopJson
from jamwai_core.history import injections as injection_log
from jamwai_core.history import reading, sent_texts
from jamwai_core.history import sessions as session_table
from jamwai_core.history.injections import Injection, Item, Moment
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.history.reading import InteractionJson
from jamwai_core.history.sessions import SessionJson
from jamwai_core.memories import links, lookup, stamps, versions
from jamwai_core.memories.memory import Memory, MemoryJson

from .request_context import RequestContext

_DAYS = 30


class Daily(TypedDict):
    """Holds a count for each of the last days, in one series for each thing that is counted."""

    days: list[str]
    series: dict[str, list[int]]  # for each kind of interaction, characters injected, and stops


class GivenJson(Item):
    """Describes one memory of an injection, with the reason why it was given."""

    memory: MemoryJson | None  # as it was worded then, and None once it is erased
    reworded: bool
    call: InteractionJson | None  # that triggered it, if that is not the injection's cause


class InjectionJson(Injection):
    """Describes one text that was sent to a model, with its memories and its cause."""

    kind: Literal["injection"]
    text: str | None  # as it was sent, unless that is not kept
    given: list[GivenJson]
    cause: InteractionJson | None
    stops: list[StopJson]  # whose reason it gave


class Injections(TypedDict):
    """Holds a page of injections, newest first."""

    results: list[InjectionJson]


class SessionRow(SessionJson):
    """Describes a session in a list, with counts of what happened in it."""

    counts: dict[str, int]
    injections: int
    opening: str | None  # its first prompt


class Sessions(TypedDict):
    """Holds a page of sessions, and the hosts by which they can be filtered."""

    results: list[SessionRow]
    hosts: list[str]


class Timeline(SessionJson):
    """Holds a page of one session's interactions and injections, oldest first."""

    results: list[InteractionJson | InjectionJson]
    more: bool


class Graph(TypedDict):
    """Holds a page of links and the memories at their ends. `total` counts those of all pages."""

    nodes: list[MemoryJson]
    edges: list[links.Edge]
    total: int


def daily(request: RequestContext) -> Daily:
    """Count the interactions, injected characters and stops of each of the last 30 local days."""
    store, since = request.store, request.store.ago(_DAYS + 1)
    today = date.fromtimestamp(store.clock())
    days = [str(today - timedelta(back)) for back in reversed(range(_DAYS))]
    said = reading.counts_by_day(store, request.history, since)
    injected = injection_log.characters_by_day(store, request.history, since)
    series = {str(kind): [said.get((kind, day), 0) for day in days] for kind in InteractionKind}
    stopped = stop_log.counts_by_day(store, request.history, since)
    for name, counts in (("characters", injected), ("stops", stopped)):
        series[name] = [counts.get(day, 0) for day in days]
    return {"days": days, "series": series}


def _as_of(request: RequestContext, memory: Memory, time: str) -> MemoryJson | None:
    every = versions.of(request.store, memory.id)
    if stamps.of(memory, "text")[0] <= time or not (every or "text" in memory.stamps):
        return memory.json()
    earlier = [version for version in every if version["time"] <= time]
    return {**memory.json(), "content": earlier[-1]["content"]} if earlier else None


def _described(request: RequestContext, injection: Injection) -> InjectionJson:
    items = injection["items"]
    found = lookup.by_ids(request.store, (item["id"] for item in items))
    memories = {memory.id: _as_of(request, memory, injection["time"]) for memory in found}
    reworded = {
        memory.id
        for memory in found
        if (then := memories[memory.id]) and then["content"] != memory.content
    }
    own_calls = {item["id"]: item["interaction"] for item in items if "interaction" in item}
    wanted = [injection["interaction"] or 0, *own_calls.values()]
    causes = {shown["id"]: shown for shown in reading.shown(request.store, None, wanted)}
    is_stop = injection["moment"] == Moment.GUARD
    return {
        **injection,
        "kind": "injection",
        "text": sent_texts.of(request.store, injection["id"]),
        "given": [
            {
                **item,
                "memory": memories.get(item["id"]),
                "reworded": item["id"] in reworded,
                "call": causes.get(own_calls.get(item["id"], 0)),
            }
            for item in items
        ],
        "cause": causes.get(injection["interaction"] or 0),
        "stops": stop_log.of_injection(request.store, injection["id"], memories) if is_stop else [],
    }


def injections(
    request: RequestContext,
    *,
    limit: int,
    offset: int = 0,
    memory: int | None = None,
    moment: str | None = None,
) -> Injections:
    """Return a page of injections. With `memory`, return only its latest, with no paging."""
    if memory is None:
        page = injection_log.page(request.store, request.history, limit, offset, moment)
    else:
        page = injection_log.of_memory(request.store, memory, limit)
    return {"results": [_described(request, injection) for injection in page]}


def sessions(
    request: RequestContext, *, limit: int, offset: int = 0, host: str | None = None
) -> Sessions:
    """Return a page of the sessions in view, of one host or of all."""
    store = request.store

    def described(session: SessionJson) -> SessionRow:
        first = reading.first_prompt(store, session["id"])
        return {
            **session,
            "counts": reading.counts_in_session(store, session["id"]),
            "injections": injection_log.count_in_session(store, session["id"]),
            "opening": first["content"] if first else None,
        }

    page = session_table.page(store, request.history, host, limit, offset)
    return {
        "results": [described(session) for session in page],
        "hosts": session_table.hosts(store),
    }


def timeline(request: RequestContext, *, id: int, limit: int, offset: int = 0) -> Timeline:
    """Return a page of what was said and injected in a session, in order of time."""
    store, session = request.store, session_table.get(request.store, id)
    said, injected = reading.timeline(store, id, limit, offset)
    results: list[InteractionJson | InjectionJson] = [
        *reading.shown(store, None, said),
        *(_described(request, injection) for injection in injection_log.by_ids(store, injected)),
    ]
    results.sort(key=lambda item: item["time"])
    return {**session, "results": results, "more": len(said) + len(injected) == limit}


def graph(
    request: RequestContext, *, limit: int, offset: int = 0, around: Sequence[int] | None = None
) -> Graph:
    """Return a page of the links between memories in view, or of those that some memories have."""
    store = request.store
    if around is None:
        edges = links.newest(store, request.view, limit, offset)
        total = links.count(store, request.view)
    else:
        every = links.of(store, list(around))
        edges, total = every[offset : offset + limit], len(every)
    ends = {*(around or ()), *(end for edge in edges for end in (edge["from"], edge["to"]))}
    nodes = [memory.json() for memory in lookup.by_ids(store, ends)]
    return {"nodes": nodes, "edges": edges, "total": total}
