"""Operations on projects."""

from pathlib import Path
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.history import reading, sessions
from jamwai_core.lifecycle import erasure, merging, project_identity
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import MemoryJson, State
from jamwai_core.projects import projects, workspaces
from jamwai_core.storage import sync_machines
from jamwai_core.storage.store import Batch, Store

from . import handoffs
from .request_context import RequestContext


class ProjectRow(projects.ProjectJson):
    """Describes a project in a list, and says whether the caller is in it."""

    memories: int  # its own active ones
    current: bool
    left_behind: list[str]  # what its folder was before the remote changed


class Projects(TypedDict):
    """Holds every project that the store knows."""

    results: list[ProjectRow]


class Switched(TypedDict):
    """Says whether memory is on for a project."""

    project: str | None
    enabled: bool


class Merged(Switched):
    """Says what a merge did, and which batch undoes it."""

    merged: str | None
    displaced: list[MemoryJson]
    batch: int | None


class ProjectErased(TypedDict):
    """Counts what was erased with a project, or on a dry run what would be."""

    project: str | None
    memories: int
    interactions: int
    erased: bool
    remains: str


def listing(request: RequestContext, *, with_this_folder: bool = False) -> Projects:
    """List the projects. `with_this_folder` first registers the caller's folder as one."""
    if with_this_folder:
        _ = request.project
    rows = projects.listing(request.store)
    return {
        "results": [
            {
                **row,
                "memories": lookup.count_active_of(request.store, row["id"]),
                "current": row["id"] == request.here,
                "left_behind": project_identity.left_behind(request.store, row["id"]),
            }
            for row in rows
            if not _is_left_over(request.store, row)
        ]
    }


def _is_left_over(store: Store, project: projects.ProjectJson) -> bool:
    """Return whether a project is only a name from an import that was undone.

    It is kept, since its memories can still be restored from the bin.
    """
    if project["path"] or not project["enabled"] or lookup.count_active_of(store, project["id"]):
        return False
    states = {memory.state for memory in lookup.of_project(store, project["id"])}
    return states <= {State.BINNED} and not sessions.count(store, [project["id"]])


def _chosen(request: RequestContext, name: str | None) -> int:
    """Return the project with this name or folder, or the current one."""
    store, folder = request.store, Path(request.directory, name or "")
    if name and (name in projects.names(store) or not folder.is_dir()):
        project = projects.named(store, name)
    else:
        project = project_identity.resolve(store, folder)
    if project in workspaces.names(store):
        raise InvalidInput("workspaces.is_no_project", name=projects.name_of(store, project))
    if not projects.is_project(store, project):
        raise InvalidInput("operations.not_a_project")
    return project


def switch(request: RequestContext, *, enabled: bool, name: str | None = None) -> Switched:
    """Turn memory on or off for a project. Nothing that is stored is removed."""
    project = _chosen(request, name)
    project_identity.note_commits(request.store, project, request.place)
    projects.switch(request.store, project, enabled=enabled)
    if enabled:
        sync_machines.read_again(request.store)
    handoffs.renew_in_sync_folder(request)
    return {"project": projects.name_of(request.store, project), "enabled": enabled}


def merge(request: RequestContext, *, source: str, target: str | None = None) -> Merged:
    """Move all of one project into another, as a batch that `undo` takes back."""
    store, old, kept = request.store, _chosen(request, source), _chosen(request, target)
    name = projects.name_of(store, old)
    batch = Batch(batches.PROJECT_MERGE)
    displaced = merging.merge_projects(store.in_batch(batch), old, kept)
    return {
        "batch": batch.id,
        "displaced": [memory.json() for memory in displaced],
        "merged": name,
        "project": projects.name_of(store, kept),
        "enabled": projects.is_enabled(store, kept),
    }


def erase(
    request: RequestContext, *, name: str | None = None, dry_run: bool = False
) -> ProjectErased:
    """Erase a project's memories and history for good. A dry run only counts them."""
    store, project = request.store, _chosen(request, name)
    found: ProjectErased = {
        "project": projects.name_of(store, project),
        "memories": lookup.count_of_project(store, project),
        "interactions": sum(reading.counts(store, [project]).values()),
        "erased": not dry_run,
        "remains": erasure.REMAINS,
    }
    if not dry_run:
        erasure.erase_project(store, project)
        handoffs.scrub(request)
    return found
