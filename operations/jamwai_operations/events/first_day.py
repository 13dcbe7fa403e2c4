"""The way in: one line at a project's first session, then "distill memory" and the import."""

from collections.abc import Iterator

from jamwai_core import messages
from jamwai_core.distilling import host_history, runs, unread
from jamwai_core.distilling.host_history import Stage
from jamwai_core.history.notices import Notice
from jamwai_core.memories import batches, lookup
from jamwai_core.storage import meta
from jamwai_core.text.normal import one_line

from .. import guard_wording
from ..distilling import saving
from ..request_context import RequestContext
from ..wire import Event, Reply

NOTICES = (
    *("distill_size", "distilled", "guard_tried", "guard_ended", "guard_reworded"),
    *("history_imported", "kept_longer"),
)
START = "Call the distill tool now, and follow each page's instruction until the run is done."
_BETWEEN_TURNS = ("reply", "prompt", "command", "end")
_MOST_NAMED, _MOST_FILES = 5, 2


def greeting(request: RequestContext) -> Iterator[str]:
    """Say once what there is to learn in a project, unless a run has been made there."""
    store, key = request.store, f"greeted:{request.project}"
    if not request.place or meta.text(store, key) or runs.of(store, request.project):
        return
    from jamwai_distill import documents  # a cold hook is in a hurry, and seldom gets here

    names = [one_line(name, 60) for name in documents.rule_files_at_top(request.place.tree)]
    sources: list[object] = [*names[:_MOST_FILES]]
    if more := len(names[_MOST_FILES:]):
        sources.append(messages.message("first_day.more_files", count=more))
    sessions = host_history.waiting(store, request.place.root)
    if count := sessions or unread.imported_sessions(store, request.project):
        sources.append(messages.message("first_day.sessions", count=count))
    if sources:
        meta.put(store, key, store.now())
        yield messages.text("first_day.greeting", request.language, sources=sources)


def offer_import(request: RequestContext) -> int:
    """Return how many sessions to ask the user about. They are asked once in a project.

    A prompt that is applied late asks nothing, or an unrelated "yes" would count as the answer.
    """
    store, session = request.store, request.session
    if not (request.place and session and session.attended and request.awaited):
        return 0
    count = host_history.waiting(store, request.place.root)
    if not count or host_history.stage(store, request.project)[0] is not Stage.UNASKED:
        return 0
    host_history.set_stage(store, request.project, Stage.ASKED, f"{session.id}:{session.turns}")
    return count


def has_just_asked(request: RequestContext) -> bool:
    """Return whether this session's last turn put the question about importing."""
    session = request.session
    asked = session and (Stage.ASKED, f"{session.id}:{session.turns}")
    return host_history.stage(request.store, request.project) == asked


def after_event(request: RequestContext, event: Event, reply: Reply) -> None:
    """End a run with its turn, and have the hook start an import that the user has agreed to."""
    if event["kind"] in _BETWEEN_TURNS and not (request.context.agent or "decision" in reply):
        saving.end_with_turn(request)
    if event["kind"] != "prompt" or not request.awaited:
        return
    if host_history.stage(request.store, request.project)[0] is Stage.AGREED:
        host_history.set_stage(request.store, request.project, Stage.RUNNING)
        reply["imports"] = True


def lines(request: RequestContext, notice: Notice) -> Iterator[str]:
    """Yield the lines of one of `NOTICES`."""
    key, tongue, memory = f"first_day.{notice.event}", request.language, notice.memory
    if notice.event == "distill_size":
        from ..distilling import pages

        size = pages.size(request.store, request.project)
        yield messages.text(key, tongue, **size._asdict(), tokens=size.tokens)
    elif notice.event == "distilled":
        yield from _run_lines(request, notice.other or 0)
    elif memory is None:
        yield messages.text(key, tongue, count=notice.other)
    else:
        what = guard_wording.stopped_by(memory.json(), tongue, proposed=True)
        if what or notice.event == "guard_ended":
            named = {"id": memory.id, "text": one_line(memory.readable, 70), "what": what}
            file = one_line(memory.source or "", 60)
            yield messages.text(key, tongue, **named, file=file, count=notice.other)


def _run_lines(request: RequestContext, batch: int) -> Iterator[str]:
    store, tongue = request.store, request.language
    changes = batches.changes(store, batch)
    added = lookup.by_ids(store, [change.memory for change in changes if change.before is None])
    counts = {"added": len(added), "changed": len(changes) - len(added), "batch": batch}
    yield messages.text("first_day.distilled", tongue, **counts)
    for memory in added[:_MOST_NAMED]:
        yield f"  #{memory.id} {one_line(memory.readable, 70)}"
    changed = lookup.by_ids(store, [change.memory for change in changes])
    if count := sum(any(guard.proposed for guard in memory.guards) for memory in changed):
        yield messages.text("first_day.guards_wait", tongue, count=count)
    if (run := runs.of(store, request.project)) and run.token:
        yield messages.text("first_day.unfinished", tongue)
