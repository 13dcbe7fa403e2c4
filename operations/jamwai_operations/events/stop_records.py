"""Recording what guards have done in a session, and telling the user what they could not do."""

from collections.abc import Iterable, Sequence

from jamwai_core import messages
from jamwai_core.enforcement import stops
from jamwai_core.enforcement.stops import NewStop, StopKind
from jamwai_core.enforcement.verdicts import Broken
from jamwai_core.guards.situation import Situation
from jamwai_core.history import given, injections, sent_texts
from jamwai_core.history.injections import Item, Moment
from jamwai_core.memories import record
from jamwai_core.storage import requests
from jamwai_core.text.normal import digest, one_line

from ..request_context import RequestContext
from ..wire import ToolCall
from . import refusals
from .event_context import EventContext

_LONGEST_UNCHECKED = 300  # characters


def add(
    context: EventContext,
    kind: StopKind,
    found: Sequence[Broken],
    reason: str | None,
    call: ToolCall | None = None,
) -> None:
    """Store a stop for each broken guard, with the reason that was sent, if one was."""
    store, session, injection = context.request.store, context.session.id, None
    if reason:
        rules = {broken.memory.id: broken.guard.rule for broken in found}
        items = [Item(id=memory, reason=rule, score=None) for memory, rule in rules.items()]
        injection = injections.add(store, session, Moment.GUARD, None, reason, items)
        sent_texts.put(store, injection, reason)
        # Another project's memory would be taken for one that has ended.
        shown = record.served_among(store, context.request.here, refusals.shown_in(reason, found))
        given.keep(store, context.request.context, shown)
    keeps = context.captures and not context.session.muted
    for broken in {(own.memory.id, own.guard.digest): own for own in reversed(found)}.values():
        subject = _subject(broken, call) if keeps else None
        stop = NewStop(broken.memory.id, broken.guard.rule, broken.guard.digest, subject)
        stops.add(store, session, kind, stop, injection)


def _subject(broken: Broken, call: ToolCall | None) -> str:
    """Return a stop's command or file. Text typed into a running program may be a password."""
    if call and call["command"] and not call.get("is_typed"):
        return call["command"]
    return broken.finding.path or broken.finding.subject


def tell(
    context: EventContext, event: str, found: Sequence[Broken], call: ToolCall | None = None
) -> None:
    """Record guards that stay broken, and have the user told of them."""
    add(context, StopKind.WENT_AHEAD, found, None, call)
    for memory in refusals.memories_of(found):
        context.request.announce(event, memory.id)


def unchecked(request: RequestContext, situations: Iterable[Situation]) -> list[str]:
    """Return a line about what could not be checked. Each thing is said once in a session."""
    every = (
        messages.render(what, request.language) for own in situations for what in own.unchecked
    )
    mark = f"unchecked:{request.session_id}"
    new = [what for what in every if requests.is_first(request.store, f"{mark}:{digest(what)}")]
    what = one_line("; ".join(new), _LONGEST_UNCHECKED)
    return [messages.text("notice.unchecked", request.language, what=what)] if new else []
