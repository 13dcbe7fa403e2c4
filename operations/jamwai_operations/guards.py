"""Listing guards, trying new ones on the past, and holding back those that would nag."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import TypedDict, final

from jamwai_core.actions import spellings
from jamwai_core.distilling import runs
from jamwai_core.enforcement import ledger, past, stops
from jamwai_core.enforcement.past import Example, Tally
from jamwai_core.enforcement.stops import StopJson
from jamwai_core.guards import comparing, reading
from jamwai_core.guards.guard import Guard
from jamwai_core.history import interactions
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory, MemoryJson
from jamwai_core.projects import projects, workspaces

from .request_context import RequestContext

_CALLS_TRIED, _COMMITS_TRIED, _GIT_SECONDS = 1000, 20, 0.4
_ENOUGH_CALLS, _NAGGING_SHARE = 200, 0.1
_STOPS_LISTED, _EXAMPLES = 10, 3


class PastTrial(TypedDict):
    """What some guards would have stopped in the stored history and the last commits."""

    broken: int
    examples: list[Example]
    calls: int  # how many were tried
    commits: int
    too_wide: bool  # one of them would have stopped over a tenth of the calls


@final
class GuardedMemory(MemoryJson):
    """A memory with what its guards stop, and what they have stopped."""

    stops: str
    denials: int
    last_denied_at: str | None
    recent_stops: list[StopJson]


class Guards(TypedDict):
    """The memories that have guards, and whether guards are on here."""

    results: list[GuardedMemory]
    enforced: bool


@final
class ProposedGuards(MemoryJson):
    """A memory whose proposed guards wait for the user, with what they would have stopped."""

    would_stop: str
    past: PastTrial


def listing(request: RequestContext) -> Guards:
    """Return the guards in view, each with its latest stops."""
    store = request.store
    results: list[GuardedMemory] = []
    for memory in record.guards(store, request.view):
        count, last = stops.count(store, memory.id)
        results.append(
            {
                **memory.json(),
                "stops": comparing.stopped_by(comparing.in_force(memory.guards)),
                "denials": count,
                "last_denied_at": last,
                "recent_stops": stops.latest(store, memory.id, _STOPS_LISTED),
            }
        )
    enforced = request.is_on("guards") and projects.is_enabled(store, request.here)
    return {"results": results, "enforced": enforced}


def awaiting_approval(request: RequestContext) -> list[Memory]:
    """Return the memories in view that have a proposed guard.

    A person in a parent folder also gets its repositories', since what is saved there goes to them.
    """
    store, views = request.store, [request.view]
    if request.place and request.in_parent_folder and not request.by_agent:
        views += projects.checkouts_below(store, str(request.place.tree)).values()
    memories = {memory.id: memory for view in views for memory in record.guards(store, view)}
    return [own for own in memories.values() if any(guard.proposed for guard in own.guards)]


def proposed(request: RequestContext, only: Container[int] | None = None) -> list[ProposedGuards]:
    """Return the proposed guards in view, or those of some memories, each tried on the past."""
    memories = [own for own in awaiting_approval(request) if only is None or own.id in only]
    by_scope: dict[int, list[Memory]] = {}
    for memory in memories:
        # Only for someone who looks at all projects can it be another's.
        is_here = memory.project in projects.scopes(request.store, request.here)
        by_scope.setdefault(request.here if is_here else memory.project, []).append(memory)
    return [
        proposal
        for scope, own in by_scope.items()
        for proposal in _with_trials(_seen_from(request, scope), own)
    ]


def _seen_from(request: RequestContext, scope: int) -> RequestContext:
    """Return a request as if it came from a project, or from a member of a workspace."""
    if scope == request.here:
        return request
    project = next(iter(workspaces.members(request.store, scope)), scope)
    named = projects.uuids(request.store)[project]
    return replace(request, caller={**request.caller, "project": named})


def _with_trials(request: RequestContext, memories: Sequence[Memory]) -> list[ProposedGuards]:
    groups = [
        [Tally(own, memory.content) for own in memory.guards if own.proposed] for memory in memories
    ]
    counts = _try(request, [tally for group in groups for tally in group], with_commits=True)
    return [
        {
            **memory.json(),
            "would_stop": comparing.stopped_by(tally.guard for tally in group),
            "past": _summary(group, *counts),
        }
        for memory, group in zip(memories, groups, strict=True)
    ]


def preview(request: RequestContext, *, guards: Sequence[object], content: str = "") -> PastTrial:
    """Try guards that are not saved yet."""
    return tried(request, reading.read_all(guards), content)


def tried(request: RequestContext, guards: Sequence[Guard], text: str) -> PastTrial:
    """Return what guards would have stopped in this project. `text` is their memory's."""
    tallies = [Tally(guard, text) for guard in guards]
    return _summary(tallies, *_try(request, tallies, with_commits=True))


def _try(
    request: RequestContext, tallies: Sequence[Tally], *, with_commits: bool
) -> tuple[int, int]:
    """Fill in the tallies, and return how many calls and commits were tried."""
    if not tallies:
        return 0, 0
    table = spellings.with_own(request.store.settings.home)
    root = str(request.place.tree) if request.place else request.folder
    calls = interactions.past_calls(request.store, request.here, "", _CALLS_TRIED)
    past.try_on_calls(tallies, calls, root, table)
    latest, place = [f"-{_COMMITS_TRIED}"], request.place if with_commits else None
    commits = past.try_on_log(tallies, place, latest, _GIT_SECONDS, table)
    return sum(call.target is not None for call in calls), commits or 0


def _is_too_wide(tally: Tally, calls: int) -> bool:
    return calls >= _ENOUGH_CALLS and tally.stops > calls * _NAGGING_SHARE


def _summary(tallies: Sequence[Tally], calls: int, commits: int) -> PastTrial:
    examples = (example for tally in tallies for example in tally.examples)
    return {
        "broken": sum(tally.broken for tally in tallies),
        "examples": sorted(examples, key=lambda own: own["time"], reverse=True)[:_EXAMPLES],
        "calls": calls,
        "commits": commits,
        "too_wide": any(_is_too_wide(tally, calls) for tally in tallies),
    }


def added(before: Sequence[Guard], after: Sequence[Guard]) -> list[Guard]:
    """Return the guards that are new, and not merely approved."""
    known = {guard.digest for guard in before}
    return [guard for guard in after if guard.digest not in known]


def admitted(
    request: RequestContext, before: Sequence[Guard], after: Sequence[Guard], text: str
) -> list[Guard]:
    """Return the guards as their caller may set them.

    An agent cannot put a proposed guard in force, and its new guard is only proposed if it comes
    from a run of "distill memory", or would have stopped over a tenth of the stored calls.
    That holds for a command in its shell too.
    """
    for guard in added(before, after):
        reading.check_new(guard, request.place.tree.as_posix() if request.place else "")
    if not (request.by_agent or ledger.is_agents_command(request.store)):
        return list(after)
    tallies = [Tally(guard, text) for guard in comparing.in_force(added(before, after))]
    waiting = {guard.digest for guard in before if guard.proposed}
    if not runs.is_saving(request.store):
        calls, _ = _try(request, tallies, with_commits=False)
        tallies = [tally for tally in tallies if _is_too_wide(tally, calls)]
    waiting.update(tally.guard.digest for tally in tallies)
    held = (replace(own, proposed=True) if own.digest in waiting else own for own in after)
    return list(dict.fromkeys(held))
