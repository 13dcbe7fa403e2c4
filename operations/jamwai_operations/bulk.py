"""Acting on many memories as one batch, and undoing a batch."""

from collections.abc import Sequence
from typing import TypedDict

from jamwai_core.choices import choice
from jamwai_core.errors import InvalidInput
from jamwai_core.lifecycle import erasure, undoing
from jamwai_core.memories import batches
from jamwai_core.memories.memory import Memory, State
from jamwai_core.storage.store import Batch

from . import sharing, writing
from .call import Call

_EACH = {"forget": writing.forget, "restore": writing.restore, "pin": writing.pin}
ACTIONS = (*_EACH, "move", "share", "erase")


class Acted(TypedDict):
    count: int
    batch: int | None


class Batches(TypedDict):
    results: list[batches.BatchJson]


def act(call: Call, *, action: str, ids: Sequence[int], scope: str = "project") -> Acted:
    """Act on all of some memories, or on none. Sharing and erasing make no batch to undo."""
    store = call.store
    if not ids:
        raise InvalidInput("No memory is selected.")
    if choice("action", action, ACTIONS) == "share":
        return {"count": len(sharing.share(call, ids=ids)["paths"]), "batch": None}
    if action == "erase":
        with call.writing():
            erasure.erase_memories(store, [call.memory(one) for one in ids])
        erasure.scrub(store)
        return {"count": len(ids), "batch": None}
    call = call.in_batch(batch := Batch(action))
    with call.writing():
        # Oldest first, so that of two that cannot both be active, the newer one is.
        chosen = sorted(
            map(call.memory, set(ids)), key=lambda memory: (memory.created_at, memory.id)
        )
        ids = [memory.id for memory in chosen if _applies(action, memory)]
        for one in ids:
            if action == "move":
                writing.edit(call, id=one, scope=scope)
            else:
                _EACH[action](call, id=one)
    return {"count": len(ids), "batch": batch.id}


def _applies(action: str, memory: Memory) -> bool:
    """A selection may be mixed, and what the action does not fit is passed by."""
    if action == "forget":
        return memory.state is not State.BINNED
    if action == "restore":
        return memory.state not in (State.ACTIVE, State.CANDIDATE)
    return not memory.is_repositorys and (
        action == "move" or (memory.is_active and not memory.pinned)
    )


def listing(call: Call) -> Batches:
    return {"results": batches.listing(call.store)}


def undo(call: Call, *, batch: int | None = None) -> undoing.Undone:
    return undoing.undo(call.store, batch)
