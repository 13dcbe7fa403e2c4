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

from ..context.occasion import Occasion
from ..context.selection import STEP
from ..tool_calls import interaction_of, is_denied, words_in
from ..wire import AfterTools, Reply, ToolCall
from . import reminders
from .turn import Turn


def after_tools(turn: Turn, event: AfterTools) -> Reply:
    """Store the calls, note which checks passed, and give the lessons and triggers that fit.

    A denied call is dropped. One that was rejected or has not ended passes no check.
    """
    call, searches, cause = turn.call, [], None
    keeps = turn.captures and not turn.session.muted
    calls = [made for made in event["calls"] if not is_denied(made)]
    for place, made in enumerate(calls):
        item = interaction_of({**made, "ref": made["ref"] or f"{call.id}:{place}"})
        row = turn.capture(item) if keeps else None
        if item.outcome == "failed" and (row or not keeps):  # a host may report a failure twice
            query = lessons.query(item.target or made["name"], item.content.partition("\n")[2])
            searches.append(
                ranking.search(call.searcher, call.project, query, kind=Kind.LESSON, limit=2)
            )
            cause = row
        cause = cause or row
        if keeps and (words := words_in(made)):
            turn.capture(words)
    steps = [(made, _action(turn, made)) for made in calls]
    guards = record.requirements(call.store, call.project)
    for made, action in steps:
        if not made.get("rejected"):
            failed = made["error"] is not None or made.get("unfinished", False)
            verdicts.note_call(call.store, guards, action, turn.session.id, failed=failed)
    occasion = Occasion(
        Moment.ERROR if searches else Moment.TRIGGER,
        call.project,
        searches,
        notes=reminders.after_calls(turn, steps),
        actions=[action for _, action in steps],
    )
    selection = turn.select(occasion, turn.seen(event.get("loads")), STEP)
    return {"context": turn.give(selection, cause)}


def _action(turn: Turn, call: ToolCall) -> Action:
    try:
        return turn.action(call)
    except Unavailable as error:  # capture and lessons need no parser
        log(turn.call.store.settings.home, "triggers", error)
        return Action()
