"""Reminding the agent to save what the user taught in passing. It can judge, but forgets to."""

from collections.abc import Sequence

from jamwai_core.actions import patterns
from jamwai_core.actions.action import Action
from jamwai_core.history import sessions

from ..wire import ToolCall
from .event_context import EventContext

REMINDER = (
    "If the user corrected you, or you decided or learned something lasting, save it now in Jamwai,"
    " with cues, triggers and any guard. Otherwise say nothing."
)
_APART, _USUALLY_APART = 3, 4  # turns


def _due(context: EventContext, *, prompted: bool) -> list[str]:
    session = context.session
    if (
        not (context.reminds and session.attended and context.request.awaited)
        or context.request.context.agent
    ):
        return []
    since = session.turns - session.reminded_turn
    is_first = not session.reminded_turn and session.turns > 0
    if session.muted or not (
        since >= _USUALLY_APART or (prompted and (is_first or since >= _APART))
    ):
        return []
    sessions.note_reminder(context.request.store, session)
    return [REMINDER]


def at_prompt(context: EventContext, *, corrects: bool) -> list[str]:
    """Return the reminder to save, if it is due at this prompt."""
    return _due(context, prompted=corrects)


def after_calls(context: EventContext, steps: Sequence[tuple[ToolCall, Action]]) -> list[str]:
    """Return the reminder to save, if it is due and a call was a commit or was rejected."""
    natural = any(
        call.get("rejected")
        or (not call["error"] and patterns.matching("git commit", action.words))
        for call, action in steps
    )
    return _due(context, prompted=True) if natural else []
