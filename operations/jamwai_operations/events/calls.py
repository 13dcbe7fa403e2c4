"""The agent's tool calls, once they have run."""

from jamwai_core.actions.action import Action
from jamwai_core.errors import Unavailable
from jamwai_core.guarding import verdicts
from jamwai_core.history.injections import Moment
from jamwai_core.log import log
from jamwai_core.memories import record
from jamwai_core.memories.memory import Kind
from jamwai_core.search import ranking
from jamwai_distill import lessons

from ..context.choices import SelectionRequest
from ..context.selection import STEP
from ..tool_calls import interaction_of, is_denied, words_in
from ..wire import AfterTools, Reply, ToolCall
from . import reminders
from .event_context import EventContext


def after_tools(context: EventContext, event: AfterTools) -> Reply:
    """Store the calls, note which checks passed, and give the lessons and triggers that fit.

    A denied call is dropped. One that was rejected or has not ended passes no check.
    """
    request, searches, cause = context.request, [], None
    keeps = context.captures and not context.session.muted
    calls = [made for made in event["calls"] if not is_denied(made)]
    for place, made in enumerate(calls):
        item = interaction_of({**made, "ref": made["ref"] or f"{request.id}:{place}"})
        row = context.capture(item) if keeps else None
        if item.outcome == "failed" and (row or not keeps):  # a host may report a failure twice
            query = lessons.query(item.target or made["name"], item.content.partition("\n")[2])
            searches.append(
                ranking.search(request.searcher, request.project, query, kind=Kind.LESSON, limit=2)
            )
            cause = row
        cause = cause or row
        if keeps and (words := words_in(made)):
            context.capture(words)
    steps = [(made, _action(context, made)) for made in calls]
    guards = record.requirements(request.store, request.project)
    for made, action in steps:
        if not made.get("rejected"):
            failed = made["error"] is not None or made.get("unfinished", False)
            verdicts.note_call(request.store, guards, action, context.session.id, failed=failed)
    occasion = SelectionRequest(
        Moment.ERROR if searches else Moment.TRIGGER,
        request.project,
        searches,
        notes=reminders.after_calls(context, steps),
        actions=[action for _, action in steps],
    )
    selection = context.select(occasion, context.seen(event.get("loads")), STEP)
    return {"context": context.give(selection, cause)}


def _action(context: EventContext, call: ToolCall) -> Action:
    try:
        return context.action(call)
    except Unavailable as error:  # capture and lessons need no parser
        log(context.request.store.settings.home, "triggers", error)
        return Action()
