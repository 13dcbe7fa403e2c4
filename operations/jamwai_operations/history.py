"""Reading the history: by words, by date, by a changed file, or around one interaction."""

from dataclasses import replace
from typing import NotRequired, TypedDict

from jamwai_core import times
from jamwai_core.choices import optional_choice
from jamwai_core.errors import InvalidInput, NotFound
from jamwai_core.history import reading as past
from jamwai_core.history import turns
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.history.reading import InteractionJson
from jamwai_core.history.turns import Limits
from jamwai_core.indexes import keywords
from jamwai_core.search import exchanges, period
from jamwai_core.search import history as history_search
from jamwai_core.text.normal import one_line

from .reading import MOST_RESULTS, checked_query, searched
from .request_context import RequestContext, bounded

_NEIGHBOURS = 2  # exchanges on each side


class History(TypedDict):
    """Holds interactions: the latest, or those that match a query."""

    results: list[InteractionJson]
    semantic: NotRequired[bool]  # with a query
    why_keywords: NotRequired[str]


def history(
    request: RequestContext,
    *,
    query: str | None = None,
    kind: str | None = None,
    limit: int = 20,
    since: str | None = None,
    until: str | None = None,
    file: str | None = None,
    around: int | str | None = None,
) -> History:
    """Search the interactions in view, or without a query return the latest.

    Each prompt comes with its reply. With the kind `prompt`, it is found by that reply too.
    `since` and `until` both include the time that they name.
    """
    store, wanted = request.store, optional_choice("kind", kind, InteractionKind)
    if around is not None:
        return _around(request, around)
    query, limit = query and checked_query(query), bounded(limit)
    if query and not (since or until) and _names_only_a_time(request, query):
        since, until, query, wanted = query, query, None, wanted or InteractionKind.PROMPT
    limits, calls = _limits(request, since, until), None
    if file:
        calls = exchanges.changing(store, request.history, request.folder, file, limits)
        limits = replace(limits, sessions=frozenset(calls.values()))
    found: History
    if query:
        results, semantic = history_search.search(
            request.searcher, request.history, query, wanted, min(limit, MOST_RESULTS), limits
        )
        found = {**searched(request, semantic=semantic), "results": results}
    elif calls is not None and wanted in (None, InteractionKind.PROMPT):
        prompts = turns.prompts_of(store, list(calls))
        ids = dict.fromkeys(prompts.get(call, call) for call in calls)
        found = {"results": past.shown(store, request.history, list(ids))[:limit]}
    else:
        found = {"results": past.latest(store, request.history, wanted, limit, limits)}
    exchanges.add_replies(store, found["results"], query or file or "")
    return found


def _names_only_a_time(request: RequestContext, query: str) -> bool:
    if period.period(query, request.store.clock()) is None:
        return False
    return not keywords.query_terms(request.store, period.without_times(query))


def _limits(request: RequestContext, since: str | None, until: str | None) -> Limits:
    limits, now = Limits(), request.store.clock()
    if since:
        limits = replace(limits, since=times.iso(period.bounds(since, now)[0]))
    if until:
        limits = replace(limits, before=times.iso(period.bounds(until, now)[1]))
    if limits.since >= limits.before:
        raise InvalidInput("history.backwards", since=since, until=until)
    return limits


def _around(request: RequestContext, named: int | str) -> History:
    store, digits = request.store, str(named).strip().removeprefix("i")
    if not (digits.isascii() and digits.isdigit()):
        raise InvalidInput("history.bad_id", given=one_line(str(named), 40))
    centre = int(digits)
    if not (itself := past.shown(store, request.history, [centre])):
        raise NotFound("memory_fields.no_interaction", id=centre)
    results = past.shown(store, request.history, turns.around(store, centre, _NEIGHBOURS))
    if itself[0]["kind"] not in (InteractionKind.PROMPT, InteractionKind.REPLY) or not results:
        results = sorted([*results, *itself], key=lambda item: item["id"])
    exchanges.add_replies(store, results, whole=turns.prompts_of(store, [centre]).get(centre))
    return {"results": results}
