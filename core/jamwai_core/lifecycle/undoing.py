"""Taking a batch back."""

import json
from dataclasses import replace
from typing import NotRequired, TypedDict

from ..distilling import runs, unread
from ..errors import NotFound
from ..guards import shorthand
from ..guards.guard import Guard
from ..memories import batches, lookup, record, stamps, states, tombstones
from ..memories.memory import Memory, State, Updates
from ..projects import projects
from ..storage.store import Store
from . import merging, regrouping

_EVERY = 1_000_000


class Undone(TypedDict):
    """What an undo did."""

    batch: int
    binned: int
    restored: int
    left: list[int]  # the memories that have been changed since
    rejoined: NotRequired[list[str]]  # the projects that are back in their workspace
    already: bool


def undo(store: Store, batch: int | None) -> Undone:
    """Take a batch back. With none named it is the newest, so undoing twice changes nothing."""
    known = batches.listing(store, _EVERY, with_steps=batch is not None)
    if (chosen := next((own for own in known if batch in (None, own["id"])), None)) is None:
        raise NotFound("memory_fields.no_batch" if known else "memory_fields.no_batches")
    result = Undone(batch=chosen["id"], binned=0, restored=0, left=[], already=chosen["undone"])
    if chosen["undone"]:
        return result
    with store.write():
        if merge := merging.of_batch(store, chosen["id"]):
            with merging.parting(store, merge):
                _take_back(store, result)
            result["left"] = []  # what was changed since has gone home with its project
        else:
            if rejoined := regrouping.take_back(store, chosen["id"]):
                result["rejoined"] = rejoined
            _take_back(store, result)
        if chosen["name"] == runs.BATCH:
            unread.take_back(store, chosen["id"])
        batches.mark_undone(store, chosen["id"])
    return result


def _take_back(store: Store, result: Undone) -> None:
    for number, version, before, is_copy in batches.changes(store, result["batch"]):
        memory = record.get(store, number)
        if memory.version != version or (
            before and not _put_back(store, memory, _earlier(memory, before))
        ):
            result["left"].append(number)
        elif before:
            batches.follow(store, result["batch"], number, record.get(store, number).version)
            result["restored"] += 1
        else:
            undone = stamps.of_undo(memory, is_copy=is_copy)
            record.update(store, memory, state=State.BINNED, promoted_at=None, stamps=undone)
            result["binned"] += 1


def _earlier(memory: Memory, stored: str) -> Updates:
    """Read what a memory was before a batch. Version 0.2 noted guards as short lists."""
    values = json.loads(stored)
    lists = {name: values.pop(name) for name in shorthand.SHORT_LISTS if name in values}
    before: Updates = values
    if "guards" in values:
        before["guards"] = [Guard.of(guard) for guard in values["guards"]]
    elif lists or "commands" in values:
        commands = values.get("commands")
        before["guards"] = shorthand.with_lists(memory.guards, memory.commands, lists, commands)
    return before


def _put_back(store: Store, memory: Memory, before: Updates) -> bool:
    before.pop("version", None)
    project = before.get("project", memory.project)
    if project not in projects.all_ids(store):
        return False
    said = replace(
        memory, content=before.get("content", memory.content), key=before.get("key", memory.key)
    )
    if before.get("state", memory.state) == State.ACTIVE and states.rivals(store, said, project):
        return False
    if not lookup.by_ids(store, [before.get("superseded_by") or 0]):
        before.pop("superseded_by", None)
    if before.get("state") == State.ACTIVE:
        before["superseded_by"] = None
    restored = record.update(store, memory, **before)
    if "stamps" not in before and restored.is_active:
        tombstones.outdo(store, restored)
    return True
