"""The lines that the user is shown: what has changed in memory, and what needs their attention."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core import messages
from jamwai_core.guards.comparing import in_force
from jamwai_core.history import notices
from jamwai_core.history.notices import Notice
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import Memory, State
from jamwai_core.sharing import loading
from jamwai_core.sharing.folder import FOLDER
from jamwai_core.storage import meta, requests
from jamwai_core.text.normal import one_line

from .. import guard_wording
from ..context import selection
from ..rendering import last_day
from ..request_context import RequestContext
from ..wire import Event
from . import first_day
from .event_context import EventContext

_REVIEW_DAYS = 7
_BREAKS = ("went_ahead", "still_broken")


def due(context: EventContext, event: Event) -> Iterator[str]:
    """Yield the lines that the user should see at this event. Each is yielded once."""
    request = context.request
    waiting = notices.drain(request.store, request.project, context.session.id)
    for notice in waiting:
        yield from () if notice.event in _BREAKS else _lines(request, notice)
    yield from _breaks(request, waiting)
    if event["kind"] in ("start", "prompt") and request.place:
        yield from _shared_files(request, request.place.tree)
    if event["kind"] == "prompt" and request.problem:
        if requests.is_first(request.store, f"warned:{context.session.id}"):
            yield messages.text("notice.keywords", request.language, cause=request.problem)
    elif event["kind"] == "start" and context.session.attended and not request.context.agent:
        yield from first_day.greeting(request)
        yield from _waiting_candidates(request)
        for old in project_identity.left_behind(request.store, request.project):
            if requests.is_first(request.store, f"renamed:{request.project}"):
                yield messages.text("notice.renamed", request.language, old=one_line(old))


def _breaks(request: RequestContext, waiting: list[Notice]) -> Iterator[str]:
    """Yield one line for all the rules that the agent has left broken."""
    for event in _BREAKS:
        memories = (notice.memory for notice in waiting if notice.event == event)
        if rules := {f"#{own.id} {one_line(own.readable, 70)}": None for own in memories if own}:
            yield messages.text(f"notice.{event}", request.language, rules=" · ".join(rules))


def _lines(request: RequestContext, notice: Notice) -> Iterator[str]:
    memory, tongue = notice.memory, request.language
    if notice.event in first_day.NOTICES:
        yield from first_day.lines(request, notice)
        return
    if notice.event == "bootstrapped":
        yield messages.text(
            f"notice.{notice.event}", tongue, **_batch_counts(request, notice.other)
        )
        return
    if memory is None:
        yield messages.text(f"notice.{notice.event}", tongue, other=notice.other)
        return
    scope = _standing(notice, memory, tongue)
    text = one_line(memory.readable, 70)
    replaced = lookup.by_ids(request.store, [notice.other or 0])
    old = "".join(one_line(other.readable, 70) for other in replaced)
    yield messages.text(
        f"notice.{notice.event}",
        tongue,
        id=memory.id,
        other=notice.other,
        scope=scope,
        text=text,
        old=old,
    )
    yield from _with_an_expiry(notice, memory, tongue)
    if notice.event in ("allowed", "allowed_once"):
        return
    yield from _files_left_behind(request, [memory, *replaced])
    if memory.is_active and memory.is_redacted:
        yield messages.text("notice.redacted", tongue, id=memory.id)
    for key, proposed in (("guarding", False), ("proposed", True)) if memory.is_active else ():
        if what := guard_wording.stopped_by(memory.json(), tongue, proposed=proposed):
            yield messages.text(f"notice.{key}", tongue, id=memory.id, what=what)
    if memory.pinned and (
        count := selection.pins_left_out(selection.opening(request.store, request.project))
    ):
        yield messages.text("notice.pins", tongue, count=count)


def _files_left_behind(request: RequestContext, changed: list[Memory]) -> Iterator[str]:
    for memory in (memory for memory in changed if memory.shared):
        from .. import sharing  # it loads slowly, and a hook is in a hurry

        if paths := sharing.files_left_behind(request, memory):
            said = messages.message("operations.still_shared", id=memory.id, paths=paths)
            yield f"Jamwai: {one_line(messages.render(said, request.language))}"


def _standing(notice: Notice, memory: Memory, tongue: str) -> str:
    """Say where a memory holds, whether it is pinned, and until when."""
    scope = messages.text(f"notice.{memory.scope}", tongue, name=one_line(memory.project_name, 40))
    if memory.pinned and notice.event != "pinned":
        scope += messages.text("notice.pin", tongue)
    return f"{scope}, {last_day(memory.json(), tongue)}" if memory.until else scope


def _with_an_expiry(notice: Notice, memory: Memory, tongue: str) -> Iterator[str]:
    if notice.event == notices.EXPIRED and in_force(memory.guards):
        yield messages.text("notice.expired_guard", tongue, id=memory.id)
    if notice.event == notices.EXPIRED and notice.other:
        yield messages.text("notice.expired_successor", tongue, id=memory.id, other=notice.other)


def _batch_counts(request: RequestContext, batch: int | None) -> dict[str, int]:
    changes = batches.changes(request.store, batch or 0)
    added = sum(change.before is None for change in changes)
    return {"added": added, "changed": len(changes) - added}


def _waiting_candidates(request: RequestContext) -> Iterator[str]:
    store = request.store
    if meta.text(store, "reminded_at") >= store.ago(_REVIEW_DAYS):
        return
    if count := lookup.count(store, request.project, State.CANDIDATE):
        meta.put(store, "reminded_at", store.now())
        yield messages.text("notice.candidates", request.language, count=count)


def _shared_files(request: RequestContext, tree: Path) -> Iterator[str]:
    for name, memory, notice in loading.drain_notices(request.store, tree):
        file = one_line(f"{FOLDER}/{name}", 160)
        if memory and notice == loading.GUARDING:
            shown, tongue = request.memory(memory).json(), request.language
            for key, proposed in (("shared_guard", False), ("shared_proposal", True)):
                if what := guard_wording.stopped_by(shown, tongue, proposed=proposed):
                    yield messages.text(f"notice.{key}", tongue, id=memory, file=file, what=what)
        else:
            trouble = "slip" if memory else "skipped"
            yield messages.text(
                f"notice.{trouble}", request.language, file=file, cause=one_line(notice, 160)
            )
    if loading.unfinished(request.store) == tree:
        yield messages.text("notice.loading", request.language)
