"""Telling the user's prompts from stop hooks' reasons, in hosts that send both as prompts.

Such a host marks a reason only at the next end of the turn. So a prompt that follows the end of a
turn faster than a person could type is held until then. A slower hook's reason is taken back then.
"""

from jamwai_core import times
from jamwai_core.enforcement.ledger import Marks
from jamwai_core.history import held_prompts, interactions, sessions, sources
from jamwai_core.history.held_prompts import HeldPrompt
from jamwai_core.lifecycle import erasure
from jamwai_core.memories import states
from jamwai_core.memories.memory import Origin, State

from .event_context import EventContext

_TYPING_SECONDS = 2


def is_doubtful(context: EventContext) -> bool:
    """Return whether a prompt that arrives now may be a stop hook's reason."""
    stopped = context.session.stopped_at
    return bool(
        stopped and 0 <= context.request.store.clock() - times.seconds(stopped) < _TYPING_SECONDS
    )


def settle(context: EventContext, *, continued: bool) -> HeldPrompt | None:
    """At the end of a turn, return the held prompt if it has turned out to be the user's."""
    store, session, traits = context.request.store, context.session, context.request.capabilities
    if not (traits and traits.get("relays_stop_hooks")) or context.request.context.agent:
        return None
    with store.write():
        held = held_prompts.take(store, session.id)
        if continued and session.stopped_at and not held:
            _take_back(context, session.stopped_at)
        sessions.note_stop(store, session)
    return None if continued else held


def _take_back(context: EventContext, since: str) -> None:
    """Undo what was done for a prompt that has turned out to be a stop hook's reason."""
    request, store = context.request, context.request.store
    Marks(store, context.session.id).drop_lifts(since)
    prompt = interactions.last_prompt(store, context.session.id)
    if prompt is None or prompt.time < since:
        return
    for memory in sources.stated_in(store, [prompt.id]):
        if memory.is_active and memory.origin is Origin.USER and memory.created_at >= since:
            replaced = states.predecessors(store, memory)
            states.leave(store, memory, State.BINNED)
            for earlier in replaced[-1:]:
                states.activate(store, earlier)
            request.announce("forgotten", memory.id)
    erasure.erase_interactions(store, [prompt.id])
