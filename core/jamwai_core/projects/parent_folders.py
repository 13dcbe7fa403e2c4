"""Folders that lie above several repositories.

This runs at every event in a plain folder, so it never runs git, and looks at few entries.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from ..storage.store import Store
from . import projects, workspaces
from .repository import Place, locate

_SEVERAL = 2
_DEPTH = 2  # levels of folders that are searched; a repository that is known may lie deeper
_MOST_ENTRIES = 400


def _found_in(folder: Path) -> Iterator[str]:
    """Yield the working trees in a folder, the nearest first."""
    level, left = [str(folder)], _MOST_ENTRIES
    for _ in range(_DEPTH):
        deeper = []
        for entry in islice(chain.from_iterable(map(_entries, level)), left):
            left -= 1
            if entry.name.startswith(".") or not entry.is_dir(follow_symlinks=False):
                continue
            if _is_tree(entry.path):
                yield entry.path
            else:
                deeper.append(entry.path)
        level = deeper


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return list(islice(entries, _MOST_ENTRIES))
    return []


def _is_tree(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def trees_in(store: Store, folder: Path) -> Iterator[str]:
    """Yield each working tree below a folder once, those that the store knows first."""
    known, seen = projects.checkouts_below(store, str(folder)), set()
    for tree in chain(filter(_is_tree, known), _found_in(folder)):
        if tree not in seen:
            seen.add(tree)
            yield tree


def is_parent(store: Store, place: Place | None) -> bool:
    """Return whether a place is a plain folder above several working trees."""
    if place is None or place.git:
        return False
    return len(list(islice(trees_in(store, place.tree), _SEVERAL))) == _SEVERAL


def workspaces_in(store: Store, folder: Path) -> set[int]:
    """Return the workspaces that the repositories below a folder are in."""
    if not (members := workspaces.memberships(store)):
        return set()
    known, found = projects.checkouts_below(store, str(folder)), {workspaces.NONE}
    for tree, project in known.items():
        if project in members and members[project].workspace not in found and _is_tree(tree):
            found.add(members[project].workspace)
    if workspaces.has_unplaced_member(store):  # it may be cloned here, and not yet opened
        for place in (locate(tree) for tree in _found_in(folder) if tree not in known):
            if place and (clone := projects.by_alias(store, f"remote:{place.remote}")):
                found.add(workspaces.of(store, clone))
    return found - {workspaces.NONE}


def workspace_of(store: Store, folder: Path) -> int:
    """Return the workspace of the repositories below a folder, if there is exactly one."""
    found = workspaces_in(store, folder)
    return found.pop() if len(found) == 1 else workspaces.NONE
