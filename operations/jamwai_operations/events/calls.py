"""The agent's tool calls, once they have run."""

from jamwai_core.actions.action import Action, Checkout
from jamwai_core.errors import Unavailable
from jamwai_core.history import sessions
from jamwai_core.history.injections import Moment
from jamwai_core.log import log
from jamwai_core.memories.memory import Kind
from jamwai_core.projects import repository
from jamwai_core.search import ranking
from jamwai_distill import lessons

from ..context.choices import SelectionRequest
from ..context.recording import StoredCall
from ..context.selection import STEP
from ..request_context import RequestContext
from ..tool_calls import interaction_of, is_denied, words_in
from ..wire import AfterTools, Reply, ToolCall
from . import guard_situations, guarding, other_projects, reminders
from .event_context import EventContext
from .guard_situations import Touch


def after_tools(context: EventContext, event: AfterTools) -> Reply:
    """Store the calls, note which checks passed, and give the lessons and triggers that fit.

    A denied call is dropped. One that was rejected or has not ended passes no check.
    """
    request, searches, cause = context.request, [], None
    keeps = context.captures and not context.session.muted
    calls = [made for made in event["calls"] if not is_denied(made)]
    rows: list[int | None] = []
    for place, made in enumerate(calls):
        item = interaction_of({**made, "ref": made["ref"] or f"{request.id}:{place}"})
        item.branch = context.session.branch
        row = context.capture(item) if keeps else None
        if item.outcome == "failed" and (row or not keeps):  # a host may report a failure twice
            query = lessons.query(item.target or made["name"], item.content.partition("\n")[2])
            searches.append(
                ranking.search(request.searcher, request.project, query, kind=Kind.LESSON, limit=2)
            )
            cause = row
        rows.append(row)
        if keeps and (words := words_in(made)):
            context.capture(words)
    touched = [(made, _touches(request, made)) for made in calls]
    for made, touches in touched:
        guarding.after_call(context, made, touches)
    if request.place and any(made["kind"] == "shell" for made in calls):
        branch = repository.head(request.place)[0]
        sessions.note_place(request.store, context.session, str(request.place.tree), branch)
    every = [touch for _, touches in touched for touch in touches]
    occasion = SelectionRequest(
        Moment.ERROR if searches else Moment.TRIGGER,
        request.project,
        searches,
        notes=reminders.after_calls(context, [(made, own[0].action) for made, own in touched]),
        actions=[touch.action for touch in every if touch.request.here == request.project],
    )
    selection = context.select(occasion, context.seen(event.get("loads")), STEP)
    stored = [
        StoredCall(touch.action, row)
        for (_, touches), row in zip(touched, rows, strict=True)
        for touch in touches
        if row
    ]
    own = context.give(selection, cause, stored)
    blocks = [own, *other_projects.blocks(context, every, stored, own)]
    return {"context": "\n".join(filter(None, blocks))}


def _touches(request: RequestContext, call: ToolCall) -> list[Touch]:
    try:
        return guard_situations.touched_by(request, call)
    except Unavailable as error:  # capture and lessons need no parser
        log(request.store.settings.home, "triggers", error)
        return [Touch(request, Action(Checkout(request.directory)))]
