"""Operations on workspaces."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from jamwai_core.errors import InvalidInput, NotFound
from jamwai_core.lifecycle import project_identity, regrouping
from jamwai_core.memories import batches, lookup
from jamwai_core.projects import parent_folders, projects, workspaces
from jamwai_core.projects.repository import locate
from jamwai_core.storage.store import Batch, Store

from .request_context import RequestContext


class Member(TypedDict):
    """A project in a workspace. It has no path if it was never opened on this machine."""

    name: str
    path: str | None


class WorkspaceRow(TypedDict):
    """A workspace in a list. A caller may name its `uuid` in place of a project."""

    name: str
    uuid: str
    members: list[Member]
    memories: int  # that are active
    current: bool


class Workspaces(TypedDict):
    """Holds every workspace that has a member or an active memory."""

    results: list[WorkspaceRow]


class Joined(Workspaces):
    """Says which projects were put in a workspace."""

    workspace: str
    added: list[str]


class Removed(Workspaces, regrouping.HandedDown):
    """Says which projects left a workspace, what became of its memories, and how to undo it."""

    workspace: str
    removed: list[str]
    ended: bool  # the workspace itself was removed
    kept: int  # active memories that stay the workspace's
    batch: int | None


def listing(request: RequestContext) -> Workspaces:
    """List the workspaces by name, each with its members."""
    store, uuids = request.store, projects.uuids(request.store)
    rows = [
        WorkspaceRow(
            name=name,
            uuid=uuids[workspace],
            members=[
                Member(name=_name(store, member), path=_path(request, member))
                for member in workspaces.members(store, workspace)
            ],
            memories=lookup.count_active_of(store, workspace),
            current=workspace == request.workspace,
        )
        for workspace, name in workspaces.names(store).items()
    ]
    in_use = (row for row in rows if row["members"] or row["memories"])
    return {"results": sorted(in_use, key=lambda row: row["uuid"])}


def _path(request: RequestContext, project: int) -> str | None:
    """Return a project's folder. A clone that no session has opened yet counts if we are in it."""
    here = str(request.place.tree) if request.place and project == request.here else None
    return projects.path_of(request.store, project) or here


def _name(store: Store, project: int) -> str:
    return projects.name_of(store, project) or ""


def _meant(request: RequestContext, folders: Sequence[str]) -> list[int]:
    """Return the projects in these folders, or of these names.

    A folder above several repositories stands for all of them.
    """
    store, found = request.store, list[int]()
    for given in folders:
        folder = Path(request.directory, os.path.expanduser(given))
        if not folder.is_dir():
            try:
                found.append(projects.named(store, given))
            except NotFound:
                raise NotFound("workspaces.no_folder", folder=given) from None
        elif (place := locate(folder)) and parent_folders.is_parent(store, place):
            found += projects_in(store, place.tree)
        else:
            found.append(project_identity.of_place(store, place))
        if not projects.is_project(store, found[-1]):
            raise InvalidInput("workspaces.not_a_project", folder=given)
    return list(dict.fromkeys(found))


def projects_in(store: Store, folder: Path) -> list[int]:
    """Return the projects of the repositories below a folder, adding those that are new."""
    trees = sorted(parent_folders.trees_in(store, folder))
    return list(dict.fromkeys(project_identity.resolve(store, tree) for tree in trees))


def add(request: RequestContext, *, name: str, folders: Sequence[str] = ()) -> Joined:
    """Put projects in a workspace, by default the caller's. The workspace is made if it is new."""
    store, name = request.store, workspaces.checked_name(name)
    joining = _meant(request, folders or [request.directory])
    with request.writing():
        workspace = workspaces.enter(store, name)
        added = [project for project in joining if workspaces.of(store, project) != workspace]
        regrouping.join(store, workspace, added)
    return {
        **listing(request),
        "workspace": _name(store, workspace),
        "added": [_name(store, project) for project in added],
    }


def remove(request: RequestContext, *, name: str, folders: Sequence[str] = ()) -> Removed:
    """Take projects out of a workspace, or with none named end it. `undo` takes either back."""
    batch = Batch(batches.WORKSPACE_REMOVAL)
    store, workspace = request.store.in_batch(batch), workspaces.find(request.store, name)
    members = workspaces.members(store, workspace)
    if not (workspace and (members or lookup.count_active_of(store, workspace))):
        raise NotFound("workspaces.not_found", name=repr(name))
    leaving = _among(request, members, folders, name) if folders else members
    handed_down = regrouping.HandedDown(moved=[], copies=[], outranked=[])
    with request.writing():
        if folders:
            regrouping.leave(store, workspace, leaving)
        else:
            handed_down = regrouping.end(store, workspace)
    return {
        **listing(request),
        **handed_down,
        "workspace": _name(store, workspace),
        "removed": [_name(store, project) for project in leaving],
        "ended": not folders,
        "kept": lookup.count_active_of(store, workspace),
        "batch": batch.id,
    }


def _among(
    request: RequestContext, members: list[int], folders: Sequence[str], name: str
) -> list[int]:
    """Return the members that some folders mean. A folder that means none is an error."""
    found = set[int]()
    for folder in folders:
        if not (own := set(_meant(request, [folder])).intersection(members)):
            raise InvalidInput("workspaces.not_a_member", folder=folder, workspace=name)
        found |= own
    return [member for member in members if member in found]
