"""Acting on many memories as one batch, and undoing a batch."""

from collections.abc import Callable, Sequence
from typing import Concatenate, NotRequired, ParamSpec, TypedDict, TypeVar

from jamwai_core.choices import choice
from jamwai_core.errors import InvalidInput
from jamwai_core.lifecycle import erasure, undoing
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import Memory, State
from jamwai_core.storage.store import Batch

from . import handoffs, sharing, writing
from .request_context import RequestContext

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_EACH = {"forget": writing.forget, "restore": writing.restore, "pin": writing.pin}
ACTIONS = (*_EACH, "move", "share", "erase")


class Acted(TypedDict):
    """Says how many memories an action changed, and which batch undoes it."""

    count: int
    batch: int | None
    files: NotRequired[list[str]]  # shared files that still hold what was forgotten or erased


class Batches(TypedDict):
    """Holds the batches that can be listed and undone."""

    results: list[batches.BatchJson]


def act(
    request: RequestContext, *, action: str, ids: Sequence[int], scope: str = "project"
) -> Acted:
    """Act on all of some memories, or on none. Sharing and erasing make no batch to undo."""
    store = request.store
    if not ids:
        raise InvalidInput("operations.none_selected")
    if choice("action", action, ACTIONS) == "share":
        return {"count": len(sharing.share(request, ids=ids)["paths"]), "batch": None}
    if action == "erase":
        files = sharing.files_holding(request, lookup.by_ids(store, ids))
        with request.writing():
            erasure.erase_memories(store, [request.memory(id) for id in ids])
        handoffs.scrub(request)
        return {"count": len(ids), "batch": None, "files": files}
    request = request.in_batch(batch := Batch(action))
    with request.writing():
        # Oldest first, so that of two that cannot both be active, the newer one is.
        chosen = sorted(
            map(request.memory, set(ids)), key=lambda memory: (memory.created_at, memory.id)
        )
        ids = [memory.id for memory in chosen if _applies(action, memory)]
        for id in ids:
            if action == "move":
                writing.edit(request, id=id, scope=scope)
            else:
                _EACH[action](request, id=id)
    shared = (request.memory(memory.id) for memory in chosen if memory.shared)
    files = [path for memory in shared for path in sharing.files_left_behind(request, memory)]
    return {"count": len(ids), "batch": batch.id, "files": files}


def _applies(action: str, memory: Memory) -> bool:
    """Return whether an action fits a memory. Those that it does not fit are skipped."""
    if action == "forget":
        return memory.state is not State.BINNED
    if action == "restore":
        return memory.state not in (State.ACTIVE, State.CANDIDATE)
    return not memory.is_repositorys and (
        action == "move" or (memory.is_active and not memory.pinned)
    )


def as_step(
    function: Callable[Concatenate[RequestContext, Arguments], Result],
) -> Callable[Concatenate[RequestContext, Arguments], tuple[Result, int | None]]:
    """Have an operation's changes go into a batch of their own, which is not listed.

    Its result then comes with that batch's id, or with None if it changed no memory.
    """

    def run(
        request: RequestContext, /, *_: Arguments.args, **arguments: Arguments.kwargs
    ) -> tuple[Result, int | None]:
        batches.drop_old_steps(request.store)
        step = Batch(batches.STEP)
        return function(request.in_batch(step), *_, **arguments), step.id

    return run


def listing(request: RequestContext) -> Batches:
    """List the batches, such as imports and bulk actions."""
    return {"results": batches.listing(request.store)}


def undo(request: RequestContext, *, batch: int | None = None) -> undoing.Undone:
    """Undo a batch, or the latest one. Memories that have changed since are left as they are.

    A shared memory's file follows its text and guards back.
    """
    store = request.store
    touched = batches.changes(store, batch or batches.newest(store))
    before = {own.id: own for own in lookup.by_ids(store, (change.memory for change in touched))}
    undone = undoing.undo(store, batch)
    for memory in before.values():
        successor = before.get(memory.superseded_by or 0)
        if not (memory.shared or (successor and successor.shared)):
            continue
        restored = request.memory(memory.id)
        if successor and restored.is_active:
            sharing.follow_replacement(request, successor, restored)
        elif restored.is_active:
            sharing.follow_edit(request, memory, restored)
    return undone
