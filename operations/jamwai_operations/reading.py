"""Operations that read."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict, final

from jamwai_core.choices import choice, optional_choice
from jamwai_core.errors import InvalidInput, StoreError
from jamwai_core.history import reading as past
from jamwai_core.history import sources
from jamwai_core.history.reading import InteractionJson
from jamwai_core.lifecycle import maintenance
from jamwai_core.log import log
from jamwai_core.memories import hot_cache as hot
from jamwai_core.memories import links, lookup, record, staleness, states, uses, versions
from jamwai_core.memories import profile as profiles
from jamwai_core.memories.links import Edge
from jamwai_core.memories.memory import Kind, Memory, MemoryJson, Scope, State
from jamwai_core.messages import Message
from jamwai_core.privacy.redact import redact
from jamwai_core.projects import projects
from jamwai_core.search import ranking
from jamwai_core.search.ranking import HitJson
from jamwai_core.storage import requests
from jamwai_core.storage.database import explained
from jamwai_distill import retention
from jamwai_distill.stale import check as check_for_stale

from . import sharing
from .context import selection
from .request_context import RequestContext, bounded

_LONGEST_QUERY, MOST_RESULTS = 20_000, 1000
_CHECKED_AT_ONCE = 5000  # memories


class Searched(TypedDict):
    """Says whether a search went by meaning, and if not, why."""

    semantic: bool
    why_keywords: NotRequired[str]


@final
class RelatedJson(MemoryJson):
    """Describes a memory that was reached by a link from a result."""

    score: float
    reason: str
    via: Edge  # the link that led to it


class Recalled(Searched):
    """Holds the results of a search, best first."""

    weak: bool  # nothing matches well, so the results are only the nearest
    results: list[HitJson | RelatedJson]


class Listed(TypedDict):
    """Holds a page of memories, and the count of all that match."""

    results: list[MemoryJson]
    total: int


class Shown(MemoryJson):
    """Describes a memory in full, with its history, links and uses."""

    chain: list[MemoryJson]
    versions: list[versions.Wording]
    links: list[Edge]
    recent_uses: list[uses.Use]
    said_in: list[InteractionJson]
    redacted: bool
    stale_reasons: list[Message]  # `stale`, for any language
    files_left_behind: list[str]  # shared files that say something else


class Profile(TypedDict):
    """Holds what is known about the user: pins, preferences, lessons and habits."""

    pinned: list[MemoryJson]
    preferences: list[MemoryJson]
    lessons: list[MemoryJson]
    sections: profiles.Sections


class HotJson(MemoryJson):
    """Describes a memory in the hot cache, why it is there, and when it would leave."""

    reason: str
    demotes_at: str | None


class HotCache(TypedDict):
    """Holds the hot cache, and the opening that a new session would get."""

    results: list[HotJson]
    promoted: list[HotJson]
    session_start: str


class Stats(Searched):
    """Counts the memories and interactions in view, and describes the database."""

    project: str | None
    memories: int
    kinds: dict[str, int]
    states: dict[str, int]
    pinned: int
    promoted: int
    interactions: int
    interaction_kinds: dict[str, int]
    oldest: str | None
    newest: str | None
    distilled_at: str | None
    database: str
    bytes: int


def checked_query(text: str) -> str:
    """Return a query as it is searched for: cut and redacted. An empty one is an error."""
    if not text.strip():
        raise InvalidInput("operations.empty_query")
    return redact(text[:_LONGEST_QUERY])


def searched(request: RequestContext, *, semantic: bool) -> Searched:
    """Say whether a search went by meaning, and if not, why."""
    if semantic:
        return {"semantic": True}
    if request.store.settings.keywords_only:
        return {"semantic": False, "why_keywords": "JAMWAI_MODEL is none."}
    return {"semantic": False, "why_keywords": request.problem or "The model is not loaded yet."}


def recall(
    request: RequestContext,
    *,
    query: str,
    limit: int = 8,
    kind: str | None = None,
    tag: str | None = None,
    related: bool = False,
    use: bool = True,
) -> Recalled:
    """Search the memories in view. With `use`, a good first result counts as used."""
    store, limit = request.store, min(bounded(limit), MOST_RESULTS)
    wanted = optional_choice("kind", kind, Kind)
    found = ranking.search(
        request.searcher, request.view, checked_query(query), kind=wanted, tag=tag, limit=limit
    )
    hits = ranking.precedence(store, found.hits, asked=True)
    results: list[HitJson | RelatedJson] = [hit.json() for hit in hits]
    if related:
        ids = [hit.memory.id for hit in hits]
        for memory, edge in links.related(store, request.view, ids, max(limit, 8)):
            reached: RelatedJson = {**memory.json(), "score": 0.0, "reason": "linked", "via": edge}
            results.append(reached)
    weak = bool(hits) and not any(map(found.answers, hits))
    if use and hits and found.answers(hits[0]):
        _count_use(request, hits[0].memory)
    return {**searched(request, semantic=found.semantic), "results": results, "weak": weak}


def _count_use(request: RequestContext, memory: Memory) -> None:
    store = request.store
    try:
        with explained(store.settings.database), store.write():
            if requests.is_first(store, request.id):
                still = record.served_among(store, None, [memory.id])
                uses.count(store, still, request.project, request.session_id, "recall")
    except StoreError as error:
        log(store.settings.home, "recall", error)  # the answer matters more than the count


def _notice_commits(request: RequestContext) -> None:
    """Mark what new commits have made stale, as the service may not be running to do it.

    In a large store that takes too long, and is left to the service and the daily job.
    """
    if not request.by_agent and lookup.last_id(request.store) <= _CHECKED_AT_ONCE:
        check_for_stale(request.store, only_moved=True)


def listing(
    request: RequestContext,
    *,
    state: str = State.ACTIVE,
    kind: str | None = None,
    limit: int = 50,
    offset: int = 0,
    tag: str | None = None,
    holding: str | None = None,
    stale: bool = False,
    shared: bool = False,
    guard: bool = False,
    origin: str | None = None,
    source: str | None = None,
    batch: int | None = None,
    scope: str | None = None,
    among: Sequence[int] | None = None,
    but: Sequence[int] = (),
) -> Listed:
    """Return a page of the memories that pass every filter. `state` may also be "all"."""
    _notice_commits(request)
    wanted = lookup.Filter(
        project=request.view,
        state=None if choice("state", state, (*State, "all")) == "all" else State(state),
        kind=optional_choice("kind", kind, Kind),
        tag=tag,
        holding=holding and redact(holding),
        stale=stale,
        shared=shared,
        guard=guard,
        origin=origin,
        source=source,
        batch=batch,
        scope=optional_choice("scope", scope, Scope),
        among=among,
        but=but,
    )
    found, total = lookup.page(request.store, wanted, bounded(limit), offset)
    return {"results": [memory.json() for memory in found], "total": total}


def show(request: RequestContext, *, id: int) -> Shown:
    """Return a memory in any state, with its earlier wordings, links, uses and sources."""
    _notice_commits(request)
    store, memory = request.store, request.memory(id)
    chain = [*states.predecessors(store, memory), memory, *states.successors(store, memory)]
    return {
        **memory.json(),
        "chain": [version.json() for version in chain] if len(chain) > 1 else [],
        "versions": versions.of(store, id),
        "stale_reasons": staleness.reasons(store, id, memory.stale),
        "redacted": memory.is_redacted,
        "files_left_behind": [
            path for own in chain for path in sharing.files_left_behind(request, own)
        ],
        "links": links.of(store, [id]),
        "recent_uses": uses.of(store, id),
        "said_in": past.shown(store, None, sources.of(store, id)[:10]),
    }


def profile(request: RequestContext) -> Profile:
    """Return the user's profile for the project in view."""
    found = profiles.of(request.store, request.view)
    return {
        "pinned": [memory.json() for memory in found.pinned],
        "preferences": [memory.json() for memory in found.preferences],
        "lessons": [memory.json() for memory in found.lessons],
        "sections": found.sections,
    }


def hot_cache(request: RequestContext) -> HotCache:
    """Return the hot cache of the project in view. Looking at it counts as no use."""
    store = request.store

    def described(memory: Memory, reason: str) -> HotJson:
        return {**memory.json(), "reason": reason, "demotes_at": hot.demotion_time(store, memory)}

    return {
        "results": [described(memory, reason) for memory, reason in hot.items(store, request.view)],
        "promoted": [described(memory, "promoted") for memory in hot.promoted(store, request.view)],
        "session_start": selection.opening(store, request.view).text,
    }


def stats(request: RequestContext) -> Stats:
    """Count the memories and interactions in view. `memories` counts only the active ones."""
    store = request.store
    census, said = lookup.census(store, request.view), past.counts(store, request.history)
    oldest, newest = past.span(store, request.history)
    kinds = {str(kind): census.get((State.ACTIVE, kind), 0) for kind in Kind}
    return {
        **searched(request, semantic=bool(request.searcher.ready_engine)),
        "project": projects.name_of(store, request.view or projects.GLOBAL),
        "memories": sum(kinds.values()),
        "kinds": kinds,
        "states": {state: sum(census.get((state, kind), 0) for kind in Kind) for state in State},
        "pinned": len(hot.pinned(store, request.view)),
        "promoted": len(hot.promoted(store, request.view)),
        "interactions": sum(said.values()),
        "interaction_kinds": said,
        "oldest": oldest,
        "newest": newest,
        "distilled_at": retention.last_run(store),
        "database": str(store.settings.database),
        "bytes": maintenance.size(store),
    }
