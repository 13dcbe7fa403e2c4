"""Operations on projects."""

from pathlib import Path
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.history import reading
from jamwai_core.lifecycle import erasure, merging, project_identity
from jamwai_core.memories import batches, lookup
from jamwai_core.memories.memory import MemoryJson
from jamwai_core.projects import projects
from jamwai_core.storage import peers
from jamwai_core.storage.store import Batch

from .call import Call


class ProjectRow(projects.ProjectJson):
    current: bool
    left_behind: list[str]  # what its folder was before the remote changed


class Projects(TypedDict):
    results: list[ProjectRow]


class Switched(TypedDict):
    project: str | None
    enabled: bool


class Merged(Switched):
    """What a merge did, and the batch by which it is undone."""

    merged: str | None
    displaced: list[MemoryJson]
    batch: int | None


class ProjectErased(TypedDict):
    project: str | None
    memories: int
    interactions: int
    erased: bool
    remains: str


def listing(call: Call, *, with_this_folder: bool = False) -> Projects:
    if with_this_folder:
        _ = call.project
    rows = projects.listing(call.store)
    return {
        "results": [
            {
                **row,
                "current": row["id"] == call.here,
                "left_behind": projects.left_behind(call.store, row["id"]),
            }
            for row in rows
        ]
    }


def _chosen(call: Call, name: str | None) -> int:
    """Return the project with this name or folder, or the current one."""
    store, folder = call.store, Path(call.directory, name or "")
    if name and (name in projects.names(store) or not folder.is_dir()):
        project = projects.named(store, name)
    else:
        project = project_identity.resolve(store, folder)
    if project == projects.GLOBAL:
        raise InvalidInput(
            "This folder is no project. Run this in one, or name one from `jamwai project list`."
        )
    return project


def switch(call: Call, *, enabled: bool, name: str | None = None) -> Switched:
    project = _chosen(call, name)
    project_identity.note_commits(call.store, project, call.place)
    projects.switch(call.store, project, enabled=enabled)
    if enabled:
        peers.read_again(call.store)
    return {"project": projects.name_of(call.store, project), "enabled": enabled}


def merge(call: Call, *, source: str, target: str | None = None) -> Merged:
    """Move all of one project into another, as a batch that `undo` takes back."""
    store, old, kept = call.store, _chosen(call, source), _chosen(call, target)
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


def erase(call: Call, *, name: str | None = None, dry_run: bool = False) -> ProjectErased:
    store, project = call.store, _chosen(call, name)
    found: ProjectErased = {
        "project": projects.name_of(store, project),
        "memories": lookup.count_of_project(store, project),
        "interactions": sum(reading.counts(store, [project]).values()),
        "erased": not dry_run,
        "remains": erasure.REMAINS,
    }
    if not dry_run:
        erasure.erase_project(store, project)
        erasure.scrub(store)
    return found
