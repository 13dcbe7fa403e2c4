"""The bounds of a run. From its first page to the end of that turn, all saves are one batch."""

from collections.abc import Iterator
from contextlib import contextmanager

from jamwai_core.distilling import runs
from jamwai_core.distilling.runs import DistillRun
from jamwai_core.history import notices
from jamwai_core.memories import batches, lookup
from jamwai_core.storage.store import Batch, Store

from .. import guard_wording, guards
from ..rendering import StoredText, safe
from ..request_context import RequestContext


def begun(request: RequestContext) -> DistillRun:
    """Return the run that is under way, or begin one. The caller stores it."""
    store = request.store
    run = runs.of(store, request.project) or DistillRun()
    if not run.is_open(store) or batches.is_undone(store, run.batch):
        _report(request, run, None)
        run.batch, run.pages_read = batches.begin(store, Batch(runs.BATCH)), 0
        run.session, run.has_compared = None, False
    run.session = request.session_id or run.session or runs.latest_session(store, request.project)
    run.active_at = store.now()
    return run


def end_with_turn(request: RequestContext) -> None:
    """End the run of a session whose turn is over, and have the user told what it saved."""
    store = request.store
    run = runs.of(store, request.project)
    if run and run.active_at and (run.is_of(request.session_id) or not run.is_open(store)):
        with store.write():
            _report(request, run, request.session_id)
            run.active_at = ""
            runs.put(store, request.project, run)


def _report(request: RequestContext, run: DistillRun, session: int | None) -> None:
    store = request.store
    if run.active_at and any(counts(store, run.batch)) and not batches.is_undone(store, run.batch):
        notices.post(store, request.project, session, "distilled", None, run.batch)


def counts(store: Store, batch: int) -> tuple[int, int]:
    """Return how many memories a batch has added, and how many it has changed."""
    changes = batches.changes(store, batch)
    added = sum(change.before is None for change in changes)
    return added, len(changes) - added


@contextmanager
def joined(request: RequestContext, lines: list[str], *, is_list: bool) -> Iterator[RequestContext]:
    """Yield the request for a tool that changes memories, in the run's batch if one is under way.

    A list that comes while a page is unread holds that page's findings, so it takes the run up
    again. What the new guards would have stopped is added to `lines`.
    """
    store = request.store
    run = runs.of(store, request.here)
    is_ours = run and run.is_of(request.session_id)
    if not (run and is_ours and (run.is_open(store) or (is_list and run.token))):
        yield request
        return
    with request.writing():
        runs.put(store, request.project, run := begun(request))
    newest, waiting = lookup.last_id(store), _proposals(request)
    yield request.in_batch(Batch(runs.BATCH, run.batch))
    proposed = guards.proposed(request, {memory for memory, _ in _proposals(request) - waiting})
    with request.writing():
        run = runs.of(store, request.project) or run
        changes = batches.changes(store, run.batch)
        run.saved += [change.memory for change in changes if change.memory > newest]
        runs.put(store, request.project, run)
        for memory in proposed:
            told = "guard_tried", memory["id"], memory["past"]["broken"]
            notices.post(store, request.project, run.session, *told)
    for memory in (own for own in proposed if own["past"]["broken"]):
        lines.append(StoredText(f"#{memory['id']}: {safe(guard_wording.of_past(memory['past']))}"))


def _proposals(request: RequestContext) -> set[tuple[int, str]]:
    memories = guards.awaiting_approval(request)
    return {(own.id, guard.digest) for own in memories for guard in own.guards if guard.proposed}
