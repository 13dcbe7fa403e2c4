"""The start of a context, and the hook for hosts that only print the hot cache."""

from dataclasses import replace

from jamwai_core.history import given, injections, sessions
from jamwai_core.history.injections import Moment
from jamwai_core.memories import uses
from jamwai_core.storage import requests

from .. import handoffs, messages
from ..context.occasion import Occasion, Seen
from ..context.selection import HEAD, Selection, opening_characters, pins_left_out, start_of
from ..wire import Event, HotCache, Reply, Start
from .turn import Turn


def on_start(turn: Turn, event: Start) -> Reply:
    call, store, source = turn.call, turn.call.store, event.get("source", "new")
    if event.get("deferred"):
        sessions.owe_opening(store, turn.session, owes=True)
        return {}
    with store.write():
        if turn.session.owes_opening and call.awaited:
            sessions.owe_opening(store, turn.session, owes=False)
        uses.demote_unused(store)
        if source == "continue":
            given.clear_opening(store, call.context)
        elif source != "resume":
            given.clear(store, call.context)
    selection = _opening(turn, turn.seen(event.get("loads")))
    reply: Reply = {"context": turn.give(selection)}
    if source == "new" and not call.context.agent and (count := pins_left_out(selection)):
        reply["notice"] = messages.text("pins", call.language, count=count)
    return reply


def owed(turn: Turn, event: Event) -> str:
    """Return the opening, if the context has lost it at a moment when none could be given."""
    if turn.call.context.agent or (event["kind"] != "prompt" and event["kind"] != "tools"):
        return ""
    count = event.get("compactions", 0) if event["kind"] == "prompt" else 0
    compacted = count and requests.is_first(turn.call.store, f"compacted:{turn.session.id}:{count}")
    if not (compacted or turn.session.owes_opening):
        return ""
    again: Start = {"kind": "start", "source": "compact", "loads": event.get("loads", [])}
    return on_start(turn, again).get("context", "")


def _opening(turn: Turn, seen: Seen) -> Selection:
    """Return the opening for a context that may hold memories already.

    A host that kept the first opening drops an identical one, but would add a changed one whole.
    So when it has changed, the host gets only what is new.
    """
    call = turn.call
    opened_with = given.in_opening(call.store, call.context)
    later = {memory: digest for memory, digest in seen.held.items() if memory not in opened_with}
    pointer = handoffs.pointer(call) if turn.hands_off and not call.context.agent else []
    occasion = replace(start_of(call.store, call.project, call.directory), notes=pointer)
    characters = opening_characters(call.store, for_sub_agent=bool(call.context.agent))
    whole = turn.select(occasion, replace(seen, held=later), characters)
    if not opened_with or injections.was_sent(
        call.store, turn.session.id, Moment.START, whole.text
    ):
        return whole
    lacking = [one for one in whole.given if one.memory and one.memory.id not in seen.held]
    return Selection(replace(occasion, moment=Moment.RESUME), lacking, [])


def on_hot_cache(turn: Turn, event: HotCache) -> Reply:
    call = turn.call
    if event.get("force"):
        given.clear(call.store, call.context)
    selection = turn.select(Occasion(Moment.HOT_CACHE, call.project), turn.seen(), HEAD)
    return {"context": turn.give(selection)}
