"""The lines that the user is shown: what has changed in memory, and what needs their attention."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core.history import notices
from jamwai_core.history.notices import Notice
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import State
from jamwai_core.projects import projects
from jamwai_core.sharing import loading
from jamwai_core.storage import meta, requests
from jamwai_core.text.normal import one_line

from .. import messages
from ..call import Call
from ..context import selection
from ..wire import Event
from .turn import Turn

_REVIEW_DAYS = 7


def due(turn: Turn, event: Event) -> Iterator[str]:
    call = turn.call
    for notice in notices.drain(call.store, call.project, turn.session.id):
        yield from _lines(call, notice)
    if event["kind"] in ("start", "prompt") and call.place:
        yield from _shared_files(call, call.place.tree)
    if event["kind"] == "prompt" and call.problem:
        if requests.is_first(call.store, f"warned:{turn.session.id}"):
            yield messages.text("keywords", call.language, cause=call.problem)
    elif event["kind"] == "start" and turn.session.attended and not call.context.agent:
        yield from _waiting_candidates(call)
        for old in projects.left_behind(call.store, call.project):
            if requests.is_first(call.store, f"renamed:{call.project}"):
                yield messages.text("renamed", call.language, old=one_line(old))


def _lines(call: Call, notice: Notice) -> Iterator[str]:
    memory, tongue = notice.memory, call.language
    if notice.event == "bootstrapped":
        yield messages.text(notice.event, tongue, **_batch_counts(call, notice.other))
        return
    if memory is None:
        yield messages.text(notice.event, tongue, other=notice.other)
        return
    scope = messages.text(memory.scope, tongue, name=one_line(memory.project_name, 40))
    if memory.pinned and notice.event != "pinned":
        scope += messages.text("pin", tongue)
    text = one_line(memory.text, 70)
    old = "".join(one_line(one.text, 70) for one in lookup.by_ids(call.store, [notice.other or 0]))
    yield messages.text(
        notice.event, tongue, id=memory.id, other=notice.other, scope=scope, text=text, old=old
    )
    if notice.event == "allowed":
        return
    if memory.is_active and memory.is_redacted:
        yield messages.text("redacted", tongue, id=memory.id)
    if memory.is_active and (what := messages.stopped_by(memory.json(), tongue)):
        yield messages.text("guarding", tongue, id=memory.id, what=what)
    if memory.pinned and (
        count := selection.pins_left_out(selection.opening(call.store, call.project))
    ):
        yield messages.text("pins", tongue, count=count)


def _batch_counts(call: Call, batch: int | None) -> dict[str, int]:
    changes = batches.changes(call.store, batch or 0)
    added = sum(change.before is None for change in changes)
    return {"added": added, "changed": len(changes) - added}


def _waiting_candidates(call: Call) -> Iterator[str]:
    store = call.store
    if meta.text(store, "reminded_at") >= store.ago(_REVIEW_DAYS):
        return
    if count := lookup.count(store, call.project, State.CANDIDATE):
        meta.put(store, "reminded_at", store.now())
        yield messages.text("candidates", call.language, count=count)


def _shared_files(call: Call, tree: Path) -> Iterator[str]:
    for name, memory, notice in loading.drain_notices(call.store, tree):
        file = one_line(f"{loading.FOLDER}/{name}", 160)
        if memory and notice == loading.GUARDING:
            what = messages.stopped_by(call.memory(memory).json(), call.language)
            yield messages.text("shared_guard", call.language, id=memory, file=file, what=what)
        else:
            trouble = "slip" if memory else "skipped"
            yield messages.text(trouble, call.language, file=file, cause=one_line(notice, 160))
    if loading.unfinished(call.store) == tree:
        yield messages.text("loading", call.language)
