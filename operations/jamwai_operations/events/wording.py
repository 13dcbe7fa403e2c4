"""What an ordinary prompt may mean for memory. In doubt nothing changes, and the agent is asked."""

from dataclasses import replace

from jamwai_core.memories import uses
from jamwai_core.memories.memory import Memory, Origin, State
from jamwai_core.search import ranking
from jamwai_core.storage import requests
from jamwai_distill import changes, last_day, rules, statements
from jamwai_distill.phrases import Intent
from jamwai_distill.utterance import Utterance

from ..rendering import short_line
from ..request_context import RequestContext
from . import commands
from .commands import CommandResult, UserCommand
from .event_context import EventContext

_NUDGE = (
    "That sounds like a standing rule. If the user means it to last, save it with Jamwai's"
    " remember tool, with cues, triggers and a guard where one fits."
)
_POINTED = {
    "remember": "The user wants something from this conversation remembered. Work out what, and"
    " save it with Jamwai's remember tool as a whole statement, with cues and triggers.",
    "forget": "The user may want a memory forgotten, and Jamwai has changed nothing. If they mean"
    " one that was just saved or given, call the forget tool with its id; if unsure, ask.",
}
_DOUBT = "If the user is changing {} for good, and only then, call update_memory."
_MOST_DOUBTED, _CLOSE = 2, 0.5


def notice(context: EventContext, said: Utterance, said_in: int | None) -> CommandResult:
    """Act on a rule or a correction in a prompt that holds no phrase."""
    request = context.request
    if pointed := statements.pointed_at(said):
        return CommandResult([_POINTED[pointed]])
    if not context.session.attended:
        return _rule(context, said, said_in)
    if replaced(request, said):
        return commands.remember(
            request, UserCommand(Intent.REMEMBER, said.source, said_in=said_in)
        )
    outcome = _rule(context, said, said_in)
    if outcome.known:
        return outcome
    doubt = doubt_about(request, said)
    if doubt.close and not requests.is_first(
        request.store, f"doubted:{context.session.id}:{doubt.close[0].id}"
    ):
        return outcome
    return replace(doubt, lines=[*outcome.lines, *doubt.lines])


def doubt_about(request: RequestContext, said: Utterance) -> CommandResult:
    """Ask the agent about the memories that a prompt may have made untrue."""
    if change := _change(request, said):
        line = _DOUBT.format(f"#{change.old.id}")
        return CommandResult([line, short_line(change.old.json(), 300)], [change.old.id])
    close = _close(request, said)
    ids = " or ".join(f"#{similar.id}" for similar in close)
    return CommandResult([_DOUBT.format(ids)] if close else [], close=close)


def _change(request: RequestContext, said: Utterance) -> changes.Replacing | None:
    if not (statement := changes.statement_in(said)):
        return None
    return changes.replaced_by(
        request.store, statement, request.here, also_global_from=request.here
    )


def replaced(request: RequestContext, said: Utterance) -> Memory | None:
    """Return the memory that a prompt replaces by itself, as "from now on…" can."""
    change = _change(request, said) if changes.is_explicit(said) else None
    return change.old if change and change.certain else None


def _close(request: RequestContext, said: Utterance) -> list[Memory]:
    if not (changes.is_declaration(said) or changes.statement_in(said)):
        return []
    close = ranking.neighbours(request.searcher, request.here, said.source, limit=_MOST_DOUBTED)
    return [
        hit.memory
        for hit in close
        if hit.memory.origin is not Origin.FILE
        and hit.score >= max(close[0].score * 0.85, _CLOSE)
        and statements.essence(hit.memory.content, request.store.analyser)
        != statements.essence(said.source, request.store.analyser)
    ]


def _rule(context: EventContext, said: Utterance, said_in: int | None) -> CommandResult:
    request, store, project = context.request, context.request.store, context.request.project
    if (rule := statements.standing_rule(said)) is None:
        return CommandResult([])
    nudge = [_NUDGE] if context.reminds and context.session.attended else []
    if last_day.named_in(rule, store.today()):  # it is no evidence of a lasting rule
        return CommandResult(nudge)
    essence = statements.essence(rule, store.analyser)
    with request.writing():
        for known in ranking.holding_all(store, project, rule):
            if statements.essence(known.content, store.analyser) == essence:
                uses.count(store, [known], project, request.session_id, "restated")
                return CommandResult([])
        if said_in is None:
            return CommandResult(nudge)
        memory = rules.witness(store, rule, said.source, said_in, request.context.session, project)
    if memory and memory.is_active:
        line = f"The user has now said this in two sessions, so Jamwai saved it as #{memory.id}."
        return CommandResult([line], [memory.id])
    return CommandResult(nudge if memory is None or memory.state is State.CANDIDATE else [])
