"""Forgetting, restoring, pinning and promoting."""

from jamwai_core.history import interactions
from jamwai_core.memories import (
    record,
    states,
    uses,
)
from jamwai_core.memories.memory import (
    Memory,
    State,
)

from ..request_context import RequestContext
from .steps import Changed, change_once, in_state, users_own

_APPROVED = (State.ACTIVE, State.SUPERSEDED, State.RETIRED, State.BINNED)


def forget(request: RequestContext, *, id: int) -> Changed:
    """Move a memory to the bin. The agent can only forget approved memories."""

    def action(memory: Memory) -> None:
        if request.by_agent:  # or it could bin what the user rejected, and then restore it
            in_state(memory, "forget", *_APPROVED)
        states.leave(request.store, memory, State.BINNED)

    return change_once(request, id, "forget", action, "forgotten")


def forget_interaction(request: RequestContext, *, id: int) -> None:
    """Move an interaction of the history to the bin."""

    def write() -> None:
        interactions.move_to_bin(request.store, id, request.history)
        request.announce("forgotten_interaction", None, id)

    request.once("forget", write)


def restore(request: RequestContext, *, id: int) -> Changed:
    """Make a memory active again. Only the user can restore a rejected one."""
    allowed = _APPROVED if request.by_agent else (*_APPROVED, State.REJECTED)

    def action(memory: Memory) -> list[Memory]:
        return states.activate(request.store, in_state(memory, "restore", *allowed))

    return change_once(request, id, "restore", action, "restored")


def promote(request: RequestContext, *, id: int) -> Changed:
    """Put an active memory in the hot cache."""

    def action(memory: Memory) -> None:
        uses.promote(request.store, in_state(memory, "promote", State.ACTIVE))

    return change_once(request, id, "promote", action)


def demote(request: RequestContext, *, id: int) -> Changed:
    """Take a memory out of the hot cache."""
    return change_once(request, id, "demote", lambda memory: uses.demote(request.store, memory))


def pin(request: RequestContext, *, id: int) -> Changed:
    """Have an active memory given at the start of every session."""

    def action(memory: Memory) -> None:
        record.update(
            request.store, in_state(users_own(memory, "pin"), "pin", State.ACTIVE), pinned=True
        )

    return change_once(request, id, "pin", action, "pinned")


def unpin(request: RequestContext, *, id: int) -> Changed:
    """Stop giving a memory at the start of every session."""

    def action(memory: Memory) -> None:
        record.update(request.store, memory, pinned=False)

    return change_once(request, id, "unpin", action, "unpinned")
