"""Which project a folder is."""

import os
from pathlib import Path

from . import merging, projects
from .projects import GLOBAL, UNKNOWN
from .repository import Place, locate, root_commit
from .store import Store


def _aliases(place: Place) -> list[str]:
    remotes = [f"remote:{place.remote}"] if place.remote else []
    return [*remotes, f"path:{place.root}"]


def resolve(store: Store, folder: str | Path, *, create: bool = True) -> int:
    place = locate(folder)
    if place is None:
        return GLOBAL
    known = {projects.by_alias(store, alias) for alias in _aliases(place)}
    if len(known) == 1 and (project := next(iter(known))) is not None:
        return project
    commit = root_commit(place)
    if not create:
        return next(iter(_matches(store, place, commit)), UNKNOWN)
    with store.write():
        name = place.remote or place.root.name
        project, *others = _matches(store, place, commit) or [projects.add(store, name)]
        for other in others:  # it has been given its first remote, which another clone already has
            merging.merge_projects(store, other, project)
        projects.settle_at(store, project, str(place.root), _aliases(place))
        if commit:
            projects.set_root_commit(store, project, commit)
    return project


def _matches(store: Store, place: Place, commit: str | None) -> list[int]:
    """Return the projects that this place is, best first. One with another remote never is."""
    by_remote, by_path = _by_remote(store, place), projects.by_alias(store, f"path:{place.root}")
    if by_path is not None:
        local = [by_path]
    elif by_remote is None:
        local = _moved(store, commit) or projects.never_opened(store, place.root.name)
    else:
        local = []
    fitting = [one for one in local if not (place.remote and projects.has_remote(store, one))]
    if by_remote is None:
        return fitting[:1]
    if commit:  # another repository may once have stood at this path
        fitting = [one for one in fitting if projects.root_commit(store, one) in (None, commit)]
    return list(dict.fromkeys([by_remote, *fitting[:1]]))


def _by_remote(store: Store, place: Place) -> int | None:
    if not place.remote:
        return None
    project = projects.by_alias(store, f"remote:{place.remote}")
    if project is None and os.path.isabs(place.remote):  # a clone of a local folder
        return projects.by_lower_case_path(store, place.remote)
    return project


def _moved(store: Store, commit: str | None) -> list[int]:
    """Return the projects with this history whose folder is gone."""
    found = projects.by_root_commit(store, commit)
    return [project for project, path in found.items() if not (path and os.path.exists(path))]


def note_root_commit(store: Store, project: int, folder: str | Path) -> None:
    """A repository may have had no commit when it was first seen."""
    unknown = project > GLOBAL and projects.root_commit(store, project) is None
    if unknown and (place := locate(folder)) and (commit := root_commit(place)):
        projects.set_root_commit(store, project, commit)
