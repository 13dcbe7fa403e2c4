"""Operations that show a person what guards have stopped."""

from typing import TypedDict

from jamwai_core.actions import spellings
from jamwai_core.enforcement import past, stops
from jamwai_core.enforcement.stops import StopJson
from jamwai_core.errors import NotFound
from jamwai_core.guards import reading
from jamwai_core.guards.guard import Guard
from jamwai_core.guards.kinds.forbid import Forbid
from jamwai_core.history import injections, sent_texts, sessions
from jamwai_core.history.interactions import PastCall
from jamwai_core.history.sessions import SessionJson
from jamwai_core.memories.memory import MemoryJson

from .request_context import RequestContext


class StopRow(StopJson):
    """Describes a stop, with the memory whose guard made it and the session in which it did."""

    guarded_by: MemoryJson
    made_in: SessionJson | None


class Stops(TypedDict):
    """Holds a page of stops, newest first."""

    results: list[StopRow]


class ShownStop(StopRow):
    """Describes a stop, with the words that the agent was given if they are kept."""

    reason: str | None
    would_stop: bool | None  # a guard that was tried on it; None if the record cannot tell


def _stop_row(request: RequestContext, found: StopJson) -> StopRow:
    session = sessions.get(request.store, found["session"]) if found["session"] else None
    return {**found, "guarded_by": request.memory(found["memory"]).json(), "made_in": session}


def listing(
    request: RequestContext, *, limit: int, offset: int = 0, memory: int | None = None
) -> Stops:
    """Return a page of what guards have stopped in the projects in view, or one memory's have."""
    page = stops.page(request.store, None if memory else request.history, memory, limit, offset)
    return {"results": [_stop_row(request, found) for found in page]}


def show(request: RequestContext, *, id: int, trying: object = None) -> ShownStop:
    """Return one stop. `trying` is a guard to hold against its command."""
    if (found := stops.get(request.store, id)) is None:
        raise NotFound("dashboard.no_such_stop", id=id)
    # Once an injection is pruned, another may get its id.
    sent = injections.by_ids(request.store, [found["injection"] or 0])
    own = (injection["id"] for injection in sent if injection["session"] == found["session"])
    reason = sent_texts.of(request.store, next(own, 0))
    would_stop = _would_stop(request, found, reading.read(trying)) if trying else None
    return {**_stop_row(request, found), "reason": reason, "would_stop": would_stop}


def _would_stop(request: RequestContext, stop: StopJson, guard: Guard) -> bool | None:
    """A stop keeps no branch, disk or text, so only a forbidden command can be tried again."""
    is_known = stop["rule"] == guard.rule == Forbid.name and not guard.branches
    if not (is_known and stop["subject"]):
        return None
    call = PastCall(0, 0, stop["time"], "shell", stop["subject"], None, None, None, None)
    tally, table = past.Tally(guard, ""), spellings.with_own(request.store.settings.home)
    past.try_on_calls([tally], [call], request.folder, table)
    return bool(tally.broken)
