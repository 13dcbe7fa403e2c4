"""Putting projects in a workspace, taking them out, and ending a workspace."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TypedDict

from ..errors import InvalidInput
from ..memories import batches, lookup, record, states, tombstones
from ..memories.memory import Draft, Memory, State
from ..projects import projects, workspaces
from ..projects.workspaces import NONE
from ..storage import meta
from ..storage.store import Store

_RECEIPT = "left_workspace:"  # and the batch's id


class HandedDown(TypedDict):
    """What became of the active memories of a workspace that was ended."""

    moved: list[int]
    copies: list[int]
    outranked: list[int]  # every member had its own with that text or key


def join(store: Store, workspace: int, joining: Sequence[int]) -> None:
    """Put projects in a workspace. If any is in another, none is."""
    with store.write():
        for project in joining:
            if (current := workspaces.of(store, project)) == NONE:
                workspaces.put(store, project, workspace)
            elif current != workspace:
                raise InvalidInput(
                    "workspaces.in_another",
                    project=projects.name_of(store, project),
                    workspace=projects.name_of(store, current),
                )


def leave(store: Store, workspace: int, leaving: Sequence[int]) -> None:
    """Take projects out of a workspace, as part of the store's batch."""
    with store.write():
        for project in leaving:
            workspaces.put(store, project, NONE)
        if store.batch:
            key = f"{_RECEIPT}{batches.begin(store, store.batch)}"
            meta.put(store, key, json.dumps([workspace, leaving]))


def take_back(store: Store, batch: int) -> list[str]:
    """Put back the projects that a batch took out of a workspace, and return their names.

    One that has joined another workspace since stays there.
    """
    workspace, left = json.loads(meta.text(store, f"{_RECEIPT}{batch}") or "[0, []]")
    back = [
        project
        for project in left
        if projects.is_project(store, project) and workspaces.of(store, project) == NONE
    ]
    for project in back:
        workspaces.put(store, project, workspace)
    return [projects.name_of(store, project) or "" for project in back]


def end(store: Store, workspace: int) -> HandedDown:
    """End a workspace. Each member gets its active memories, so they hold where they held.

    If it has no members, a memory goes to the project from which it was saved.
    """
    result = HandedDown(moved=[], copies=[], outranked=[])
    with store.write():
        members = workspaces.members(store, workspace)
        for memory in lookup.of_project(store, workspace):
            heirs = _heirs(store, memory, members)
            if memory.is_active:
                _hand_down(store, memory, heirs, result)
            elif heirs:
                record.update(store, memory, project=heirs[0])
        leave(store, workspace, members)
    return result


def _heirs(store: Store, memory: Memory, members: list[int]) -> list[int]:
    """Return the projects that get a memory, first the one from which it was saved."""
    if members:
        return sorted(members, key=lambda member: member != memory.saved_from)
    known = (project["id"] for project in projects.listing(store))
    return [project for project in known if project == memory.saved_from]


def _hand_down(store: Store, memory: Memory, heirs: list[int], result: HandedDown) -> None:
    if not heirs:
        raise InvalidInput("workspaces.no_heir", id=memory.id, workspace=memory.project_name)
    rivals = {
        heir: [own for own in states.rivals(store, memory, heir) if not own.is_repositorys]
        for heir in heirs
    }
    for rival in (rival for own in rivals.values() for rival in own):
        # A workspace's guards held beside the project's own memory, and so they go on.
        if lacking := [guard for guard in memory.guards if guard not in rival.guards]:
            record.update(store, rival, guards=[*rival.guards, *lacking])
    if not (free := [heir for heir in heirs if not rivals[heir]]):
        successor = rivals[heirs[0]][0].id
        record.update(
            store, memory, project=heirs[0], state=State.SUPERSEDED, superseded_by=successor
        )
        result["outranked"].append(memory.id)
        return
    moved = record.update(store, memory, project=free[0])
    result["moved"].append(tombstones.outdo(store, moved).id)
    said = Draft(**{field.name: getattr(memory, field.name) for field in fields(Draft)})
    for heir in free[1:]:
        copy = states.admit(store, replace(said, project=heir))
        result["copies"].append(tombstones.outdo(store, copy).id)
