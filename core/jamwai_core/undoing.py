"""Taking a batch back."""

import json
from typing import TypedDict

from . import batches, projects, times
from .errors import NotFound
from .memories import lookup, record, stamps, states
from .memories.memory import Memory, State
from .memories.record import Changes
from .store import Store

_EVERY = 1_000_000


class Undone(TypedDict):
    batch: int
    binned: int
    restored: int
    left: list[int]  # the memories that have been changed since
    already: bool


def undo(store: Store, batch: int | None) -> Undone:
    """With no batch named, it is the newest, so that undoing twice changes nothing."""
    known = batches.listing(store, _EVERY)
    if (chosen := next((one for one in known if batch in (None, one["id"])), None)) is None:
        raise NotFound("There is no such batch. `jamwai undo --list` shows them.")
    result = Undone(batch=chosen["id"], binned=0, restored=0, left=[], already=chosen["undone"])
    with store.write():
        for number, version, before, is_copy in (
            [] if chosen["undone"] else batches.changes(store, chosen["id"])
        ):
            memory = record.get(store, number)
            if memory.version != version or (
                before and not _put_back(store, memory, json.loads(before))
            ):
                result["left"].append(number)
            elif before:
                batches.follow(store, chosen["id"], number, record.get(store, number).version)
                result["restored"] += 1
            else:
                _bin(store, memory, is_copy=is_copy)
                result["binned"] += 1
        batches.mark_undone(store, chosen["id"])
    return result


def _bin(store: Store, memory: Memory, *, is_copy: bool) -> None:
    """A copy's undo is dated before everything, so that it never bins the original by sync."""
    binned = states.leave(store, memory, State.BINNED)
    time = times.iso(0) if is_copy else binned.updated_at
    marked = stamps.of_undo(binned, time, binned.version)
    record.update(store, binned, stamps=marked, updated_at=binned.updated_at)


def _put_back(store: Store, memory: Memory, before: Changes) -> bool:
    before.pop("version", None)
    project = before.get("project", memory.project)
    if project not in projects.all_ids(store):
        return False
    if before.get("state", memory.state) == State.ACTIVE and states.rivals(store, memory, project):
        return False
    if not lookup.by_ids(store, [before.get("superseded_by") or 0]):
        before.pop("superseded_by", None)
    if before.get("state") == State.ACTIVE:
        before["superseded_by"] = None
    record.update(store, memory, **before)
    return True
