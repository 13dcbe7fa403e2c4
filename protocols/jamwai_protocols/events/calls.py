"""The agent's tool calls."""

from jamwai_core.history.injections import Moment
from jamwai_core.memories.memory import Kind
from jamwai_core.search import ranking
from jamwai_distill import lessons

from ..context.occasion import Occasion
from ..context.selection import FAILURE
from ..transcript import interaction_of
from ..wire import AfterTools, Reply
from .turn import Turn


def after_tools(turn: Turn, event: AfterTools) -> Reply:
    call, searches, cause = turn.call, [], None
    keeps = turn.captures and not turn.session.muted
    for place, one in enumerate(event["calls"]):
        item = interaction_of({**one, "ref": one["ref"] or f"{call.id}:{place}"})
        row = turn.capture(item) if keeps else None
        if one["error"] is not None and (row or not keeps):  # a host may report a failure twice
            query = lessons.query(item.target or one["name"], item.content.partition("\n")[2])
            searches.append(
                ranking.search(call.searcher, call.project, query, kind=Kind.LESSON, limit=2)
            )
            cause = row
    if not searches:
        return {}
    selection = turn.select(Occasion(Moment.ERROR, call.project, searches), turn.seen(), FAILURE)
    return {"context": turn.give(selection, cause)}
