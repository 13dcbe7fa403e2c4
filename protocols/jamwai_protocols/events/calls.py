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
from ..transcript import interaction_of, words_in
from ..wire import AfterTools, Reply, ToolCall
from . import guarding, reminders
from .turn import Turn


def after_tools(turn: Turn, event: AfterTools) -> Reply:
    call, searches, cause = turn.call, [], None
    keeps = turn.captures and not turn.session.muted
    calls = [one for one in event["calls"] if not guarding.is_denial(one["error"])]
    for place, one in enumerate(calls):
        item = interaction_of({**one, "ref": one["ref"] or f"{call.id}:{place}"})
        row = turn.capture(item) if keeps else None
        if one["error"] is not None and (row or not keeps):  # a host may report a failure twice
            query = lessons.query(item.target or one["name"], item.content.partition("\n")[2])
            searches.append(
                ranking.search(call.searcher, call.project, query, kind=Kind.LESSON, limit=2)
            )
            cause = row
        cause = cause or row
        if keeps and (words := words_in(one)):
            turn.capture(words)
    steps = [(one, _action(turn, one)) for one in calls]
    guards = record.requirements(call.store, call.project)
    for one, action in steps:
        if not one.get("rejected"):
            failed = one["error"] is not None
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
