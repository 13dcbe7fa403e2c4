"""What waits for a person's judgement, for a page that has little time."""

from typing import TypedDict

from jamwai_core.memories import lookup
from jamwai_core.memories.memory import State
from jamwai_distill import review

from . import guards, reading
from .request_context import RequestContext

_CONFLICT_SECONDS = 0.04


class Waiting(TypedDict):
    """Counts what a review would show. Conflicts are looked for among the newest memories."""

    guards: int
    candidates: int
    stale: int
    conflicts: int


class Proposals(TypedDict):
    """Holds the memories whose guards are proposed."""

    results: list[guards.ProposedGuards]


def counts(request: RequestContext) -> Waiting:
    """Count the proposed guards, candidates, stale memories and likely conflicts in view."""
    return {
        "guards": len(guards.awaiting_approval(request)),
        "candidates": lookup.count(request.store, request.view, State.CANDIDATE),
        "stale": reading.listing(request, stale=True, limit=1)["total"],
        "conflicts": len(review.conflicts(request.searcher, request.view, _CONFLICT_SECONDS)),
    }


def proposed_guards(request: RequestContext) -> Proposals:
    """Return the proposed guards in view, each tried on the past."""
    return {"results": guards.proposed(request)}
