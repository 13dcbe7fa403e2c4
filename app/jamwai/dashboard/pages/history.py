"""Past sessions: their list, one session's timeline, and a search of what was said."""

from jamwai_core.errors import NotFound
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories.memory import Scope
from jamwai_operations import catalogue

from ..routing import Values, page
from ..view import PAGE, View, paged

_TIMELINE = 150  # rows on a page


@page("/history")
def history(view: View) -> Values:
    """Gather a page of prompts with their replies: the latest, or those that are searched for."""
    query, since, until, file, around = (
        view.parameter(name) or None for name in ("q", "since", "until", "file", "around")
    )
    found = view.runner().run(
        catalogue.HISTORY,
        query=query,
        kind=InteractionKind.PROMPT,
        limit=view.offset + PAGE + 1,
        since=since,
        until=until,
        file=file,
        around=around,
    )
    filtered = any((query, since, until, file))
    return {"found": paged(found["results"][view.offset :]), "filtered": filtered}


@page("/sessions")
def sessions(view: View) -> Values:
    """Gather a page of sessions."""
    host = view.parameter("host") or None
    found = view.runner().run(catalogue.SESSIONS, host=host, limit=PAGE + 1, offset=view.offset)
    return {"found": paged(found["results"]), "hosts": found["hosts"]}


@page("/sessions/{id:int}", "sessions")
def session(view: View) -> Values:
    """Gather one session's timeline and its hand-off."""
    offset = (view.page - 1) * _TIMELINE
    found = view.runner().run(catalogue.TIMELINE, id=view.id(), limit=_TIMELINE, offset=offset)
    try:
        there = view.runner(found["project"] or Scope.GLOBAL)
        handoff = there.run(catalogue.HANDOFF, session=str(found["id"]))["text"]
    except NotFound:  # nothing of it was captured
        handoff = ""
    return {"found": found, "handoff": handoff}
