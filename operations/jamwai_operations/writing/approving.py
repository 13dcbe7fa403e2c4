"""Approving and rejecting candidates and proposed guards."""

from collections.abc import Sequence
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.guards.comparing import in_force
from jamwai_core.guards.guard import Guard
from jamwai_core.memories import (
    batches,
    record,
    states,
    versions,
)
from jamwai_core.memories.memory import (
    Memory,
    State,
)
from jamwai_distill import rules

from .. import placing, sharing
from ..request_context import RequestContext
from .editing import edit
from .steps import Changed, change_once, in_state


class Judged(TypedDict):
    """The candidates that were approved and rejected."""

    approved: list[Changed]
    rejected: list[Changed]


def approve(request: RequestContext, *, id: int) -> Changed:
    """Make a candidate an active memory, or put an active memory's proposed guards in force."""
    if _has_proposal(request.memory(id)):
        if request.by_agent:
            raise InvalidInput("guards.user_approves", id=id)
        return approve_guards(request, id)

    def action(memory: Memory) -> list[Memory]:
        candidate = in_state(memory, "approve", State.CANDIDATE)
        return rules.approve(request.store, placing.of_candidate(request.store, candidate))

    return change_once(request, id, "approve", action, "approved")


def reject(request: RequestContext, *, id: int) -> Changed:
    """Turn a candidate down, or drop an active memory's proposed guards."""
    if _has_proposal(request.memory(id)):
        if request.by_agent:
            raise InvalidInput("guards.user_approves", id=id)
        return _set_guards(request, id, in_force(request.memory(id).guards), None)

    def action(memory: Memory) -> None:
        states.leave(request.store, in_state(memory, "reject", State.CANDIDATE), State.REJECTED)

    return change_once(request, id, "reject", action)


def _has_proposal(memory: Memory) -> bool:
    return memory.is_active and any(guard.proposed for guard in memory.guards)


def approve_guards(request: RequestContext, id: int) -> Changed:
    """Put a memory's proposed guards in force. Call it only for what the user has asked."""
    approved = dict.fromkeys(guard.approved for guard in request.memory(id).guards)
    return _set_guards(request, id, [*approved], "guards_approved")


def _set_guards(request: RequestContext, id: int, new: list[Guard], event: str | None) -> Changed:
    def action(before: Memory) -> None:
        after = record.update(request.store, before, guards=new)
        if not request.store.batch:  # `undo` still takes back the run that proposed them
            batches.carry_over(request.store, id, before.version, after.version)
        if not before.is_repositorys:  # a teammate's file does not follow this user's choice
            sharing.follow_edit(request, before, after)

    return change_once(request, id, "guards", action, event)


def judge_candidates(
    request: RequestContext,
    *,
    approved: Sequence[int] = (),
    rejected: Sequence[int] = (),
    content: str | None = None,
    version: str | None = None,
) -> Judged:
    """Approve and reject candidates.

    `content` rewords what is approved, and `version` is the one that the caller saw. If the
    candidate has been edited since, an earlier wording is ignored and a new one is refused.
    """
    for candidate in map(request.memory, approved if content is not None else ()):
        in_state(candidate, "approve", State.CANDIDATE)
        earlier = [wording["content"] for wording in versions.of(request.store, candidate.id)]
        if version == candidate.version or (content or "").strip() not in earlier:
            edit(request, id=candidate.id, content=content, version=version)
    return {
        "approved": [approve(request, id=memory_id) for memory_id in approved],
        "rejected": [reject(request, id=memory_id) for memory_id in rejected],
    }
