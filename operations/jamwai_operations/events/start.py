"""The start of a context, and the hook for hosts that only print the hot cache."""

from dataclasses import replace

from jamwai_core import messages
from jamwai_core.history import given, injections, sessions
from jamwai_core.history.injections import Moment
from jamwai_core.memories import uses
from jamwai_core.storage import requests

from .. import handoffs
from ..context.choices import Seen, SelectionRequest
from ..context.selection import HEAD, Selection, opening_characters, pins_left_out, start_of
from ..wire import Event, HotCacheWanted, Reply, Start
from .event_context import EventContext


def on_start(context: EventContext, event: Start) -> Reply:
    """Return the opening of a session that starts, resumes or was compacted."""
    request, store, source = context.request, context.request.store, event.get("source", "new")
    if event.get("deferred"):
        sessions.owe_opening(store, context.session, owes=True)
        return {}
    with store.write():
        if context.session.owes_opening and request.awaited:
            sessions.owe_opening(store, context.session, owes=False)
        uses.demote_unused(store)
        if source == "continue":
            given.clear_opening(store, request.context)
        elif source != "resume":
            given.clear(store, request.context)
    selection = _opening(context, context.seen(event.get("loads")))
    reply: Reply = {"context": context.give(selection)}
    if source == "new" and not request.context.agent and (count := pins_left_out(selection)):
        reply["notice"] = messages.text("notice.pins", request.language, count=count)
    return reply


def owed(context: EventContext, event: Event) -> str:
    """Return the opening, if the context has lost it at a moment when none could be given."""
    if context.request.context.agent or (event["kind"] != "prompt" and event["kind"] != "tools"):
        return ""
    count = event.get("compactions", 0) if event["kind"] == "prompt" else 0
    compacted = count and requests.is_first(
        context.request.store, f"compacted:{context.session.id}:{count}"
    )
    if not (compacted or context.session.owes_opening):
        return ""
    again: Start = {"kind": "start", "source": "compact", "loads": event.get("loads", [])}
    return on_start(context, again).get("context", "")


def _opening(context: EventContext, seen: Seen) -> Selection:
    """Return the opening for a context that may hold memories already.

    A host that kept the first opening drops an identical one, but would add a changed one whole.
    So when it has changed, the host gets only what is new.
    """
    request = context.request
    opened_with = seen.opening
    later = {memory: digest for memory, digest in seen.held.items() if memory not in opened_with}
    pointer = handoffs.pointer(request) if context.hands_off and not request.context.agent else []
    occasion = replace(start_of(request.store, request.project, request.directory), notes=pointer)
    characters = opening_characters(request.store, for_sub_agent=bool(request.context.agent))
    whole = context.select(occasion, replace(seen, held=later), characters)
    if not opened_with or injections.was_sent(
        request.store, context.session.id, Moment.START, whole.text
    ):
        return whole
    lacking = [
        choice for choice in whole.given if choice.memory and choice.memory.id not in seen.held
    ]
    return Selection(replace(occasion, moment=Moment.RESUME), lacking, [])


def on_hot_cache(context: EventContext, event: HotCacheWanted) -> Reply:
    """Return the hot cache. With `force`, what was given before is given again."""
    request = context.request
    if event.get("force"):
        given.clear(request.store, request.context)
    selection = context.select(
        SelectionRequest(Moment.HOT_CACHE, request.project), context.seen(), HEAD
    )
    return {"context": context.give(selection)}
