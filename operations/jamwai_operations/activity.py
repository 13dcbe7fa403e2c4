"""Operations that show a person what happened: activity, injections, sessions and the graph."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal, TypedDict

from jamwai_core.history import injections as injection_log
from jamwai_core.history import reading, sent_texts
from jamwai_core.history import sessions as session_table
from jamwai_core.history.injections import Injection, Item
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.history.reading import InteractionJson
from jamwai_core.history.sessions import SessionJson
from jamwai_core.memories import links, lookup, stamps, versions
from jamwai_core.memories.memory import Memory, MemoryJson, State

from .request_context import RequestContext

_DAYS = 30


class Daily(TypedDict):
    """Holds a count for each of the last days, in one series for each thing that is counted."""

    days: list[str]
    series: dict[str, list[int]]  # for each kind of interaction, and for characters injected


class GivenJson(Item):
    """Describes one memory of an injection, with the reason why it was given."""

    memory: MemoryJson | None  # as it was worded then, and None once it is erased
    reworded: bool


class InjectionJson(Injection):
    """Describes one text that was sent to a model, with its memories and its cause."""

    kind: Literal["injection"]
    text: str | None  # as it was sent, unless that is not kept
    given: list[GivenJson]
    cause: InteractionJson | None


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
    """Holds some links and the memories at their ends. `total` counts all links in view."""

    nodes: list[MemoryJson]
    edges: list[links.Edge]
    total: int


def daily(request: RequestContext) -> Daily:
    """Count the interactions and the injected characters of each of the last 30 local days."""
    store, since = request.store, request.store.ago(_DAYS + 1)
    today = date.fromtimestamp(store.clock())
    days = [str(today - timedelta(back)) for back in reversed(range(_DAYS))]
    said = reading.counts_by_day(store, request.history, since)
    injected = injection_log.characters_by_day(store, request.history, since)
    series = {str(kind): [said.get((kind, day), 0) for day in days] for kind in InteractionKind}
    return {
        "days": days,
        "series": {**series, "characters": [injected.get(day, 0) for day in days]},
    }


def _as_of(request: RequestContext, memory: Memory, time: str) -> MemoryJson | None:
    every = versions.of(request.store, memory.id)
    if stamps.of(memory, "text")[0] <= time or not (every or "text" in memory.stamps):
        return memory.json()
    earlier = [version for version in every if version["time"] <= time]
    return {**memory.json(), "content": earlier[-1]["content"]} if earlier else None


def _described(request: RequestContext, injection: Injection) -> InjectionJson:
    found = lookup.by_ids(request.store, (item["id"] for item in injection["items"]))
    memories = {memory.id: _as_of(request, memory, injection["time"]) for memory in found}
    reworded = {
        memory.id
        for memory in found
        if (then := memories[memory.id]) and then["content"] != memory.content
    }
    cause = reading.shown(request.store, None, [injection["interaction"] or 0])
    return {
        **injection,
        "kind": "injection",
        "text": sent_texts.of(request.store, injection["id"]),
        "given": [
            {**item, "memory": memories.get(item["id"]), "reworded": item["id"] in reworded}
            for item in injection["items"]
        ],
        "cause": cause[0] if cause else None,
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


def graph(request: RequestContext, *, limit: int, around: Sequence[int] | None = None) -> Graph:
    """Return the newest links between memories in view, or those within two steps of some."""
    store = request.store
    if around is None:
        edges = links.newest(store, request.view, limit)
    else:
        near = links.of(store, list(around))[:limit]
        further = links.of(store, [end for edge in near for end in (edge["from"], edge["to"])])
        edges = [*near, *(edge for edge in further if edge not in near)][:limit]
    ends = {*(around or ()), *(end for edge in edges for end in (edge["from"], edge["to"]))}
    shown = (State.ACTIVE, State.SUPERSEDED)
    nodes = {
        memory.id: memory.json() for memory in lookup.by_ids(store, ends) if memory.state in shown
    }
    edges = [edge for edge in edges if edge["from"] in nodes and edge["to"] in nodes]
    return {
        "nodes": list(nodes.values()),
        "edges": edges,
        "total": links.count(store, request.view),
    }
