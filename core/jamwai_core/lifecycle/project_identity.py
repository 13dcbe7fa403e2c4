"""Which project a folder is."""

import os
import re
from pathlib import Path

from ..memories import lookup
from ..projects import projects, repository
from ..projects.projects import GLOBAL, UNKNOWN
from ..projects.repository import Place, locate
from ..storage.store import Store
from . import merging

_WORKTREES = re.compile(r"(.+?)(?:[._-]worktrees?|/\.?worktrees)/[^/]+")


def resolve(store: Store, folder: str | Path, *, create: bool = True) -> int:
    """Return the id of the project that a folder belongs to. See `of_place`."""
    return of_place(store, locate(folder), create=create)


def of_place(store: Store, place: Place | None, *, create: bool = True) -> int:
    """Return the id of the project at a place, or the global scope if there is no place.

    This may add a project, or merge two that turn out to be one. Without `create` nothing is
    written, and a new place gives `UNKNOWN`.
    """
    if place is None:
        return GLOBAL
    aliases = [f"path:{place.root}", *([f"remote:{place.remote}"] if place.remote else [])]
    birth = repository.birth(place)
    seen, born = projects.checkout_at(store, str(place.tree))
    if seen and born == birth and all(projects.by_alias(store, alias) == seen for alias in aliases):
        return seen
    commit, remote = repository.root_commit(place), repository.real_remote(place)
    _, earlier = projects.checkout_at(store, str(place.root))
    is_reborn = earlier not in (None, "", birth)
    remotes = list(dict.fromkeys(filter(None, [remote, place.remote])))
    matches = _matches(store, place, remotes, commit, is_reborn=is_reborn)
    if not create:
        return next(iter(matches), UNKNOWN)
    with store.write():
        # Another process may have got here first.
        matches = _matches(
            store,
            place,
            remotes,
            commit,
            is_reborn=is_reborn and projects.checkout_at(store, str(place.root))[1] != birth,
        )
        project, *others = matches or [_add(store, place, remote)]
        for other in others:  # it has been given its first remote, which another clone already has
            merging.merge_projects(store, other, project)
        aliases += [f"remote:{remote_name}" for remote_name in remotes]
        projects.settle_at(store, project, str(place.root), aliases)
        for tree in {place.root, place.tree}:
            projects.note_checkout(store, project, str(tree), birth)
        if commit:
            projects.set_root_commit(store, project, commit)
    return project


def _add(store: Store, place: Place, remote: str | None) -> int:
    project = projects.add(store, remote or place.root.name)
    before = projects.by_alias(store, f"path:{place.root}")
    if before and not projects.is_enabled(store, before):
        projects.switch(store, project, enabled=False)
    return project


def _matches(
    store: Store, place: Place, remotes: list[str], commit: str | None, *, is_reborn: bool
) -> list[int]:
    """Return the projects that this place is, best first. One with another remote never is."""
    by_path = projects.by_alias(store, f"path:{place.root}")
    by_remote = _by_remote(store, remotes, by_path)
    if by_path is not None and is_reborn and not _has_history_of(store, place, by_path, commit):
        by_path = None  # another repository once stood here
    if by_path is not None:
        local = [by_path]
    elif by_remote is None:
        local = _moved(store, place, commit) or projects.never_opened(store, place.root.name)
    else:
        local = []
    fitting = [
        candidate for candidate in local if not (remotes and projects.has_remote(store, candidate))
    ]
    if by_remote is None:
        return fitting[:1]
    if commit:
        fitting = [
            candidate
            for candidate in fitting
            if projects.root_commit(store, candidate) in (None, commit)
        ]
    return list(dict.fromkeys([by_remote, *fitting[:1]]))


def _by_remote(store: Store, remotes: list[str], by_path: int | None) -> int | None:
    for remote in remotes:
        if project := projects.by_alias(store, f"remote:{remote}"):
            return project
        if os.path.isabs(remote):  # a clone of a local folder
            return projects.by_lower_case_path(store, remote)
        # Version 0.1 took an owner that is a number for a port, and left it out.
        shortened = re.sub(r"^([^/]+)/\d+/", r"\1/", remote)
        if by_path and by_path == projects.by_alias(store, f"remote:{shortened}"):
            return by_path
    return None


def _has_history_of(store: Store, place: Place, project: int, commit: str | None) -> bool:
    """Return whether a repository may hold a project's commits.

    Two copies of a template share a root commit, so the last commit is checked too.
    """
    root, last = projects.root_commit(store, project), projects.last_commit(store, project)
    if root is None or commit is None:
        return True
    return root == commit and not (last and repository.git(place, "cat-file", "-t", last) == "")


def _moved(store: Store, place: Place, commit: str | None) -> list[int]:
    """Return the projects with this history whose folder is gone."""
    return [
        project
        for project, path in projects.by_root_commit(store, commit).items()
        if not (path and os.path.exists(path)) and _has_history_of(store, place, project, commit)
    ]


def note_commits(store: Store, project: int, place: Place | None) -> None:
    """Record a project's root and latest commits, which identify it after a move."""
    if (
        project <= GLOBAL
        or place is None
        or projects.checkout_at(store, str(place.tree))[0] != project
    ):
        return
    last = repository.head(place)[1]
    if last and last != projects.last_commit(store, project):
        projects.set_last_commit(store, project, last)
        if not projects.root_commit(store, project) and (root := repository.root_commit(place)):
            projects.set_root_commit(store, project, root)


def of_history(store: Store, folder: str) -> int:
    """Return the project of a folder that imported history names. It may be gone by now."""
    path = Path(os.path.realpath(folder))
    for gone in (
        folder_above for folder_above in (path, *path.parents) if not folder_above.exists()
    ):
        known = projects.checkout_at(store, str(gone))[0] or projects.by_alias(
            store, f"path:{gone}"
        )
        if known:
            return known
        if main := _main_checkout(gone):
            return resolve(store, main)
    return resolve(store, folder)


def _main_checkout(gone: Path) -> Path | None:
    """Return the repository of which a removed folder was a worktree, as far as its name shows."""
    if (found := _WORKTREES.fullmatch(gone.as_posix())) and Path(found[1], ".git").exists():
        return Path(found[1])
    for cut in re.finditer(r"[-_.]", gone.name[1:]):
        main, suffix = gone.with_name(gone.name[: cut.end()]), gone.name[cut.end() + 1 :]
        if (main / ".git").is_dir() and (place := locate(main)):
            branches = repository.git(place, "branch", "--all", "--format=%(refname)") or ""
            is_branch = any(
                branch.replace("/", "-").endswith(f"-{suffix}") for branch in branches.split()
            )
            if is_branch or (main / ".git/worktrees" / gone.name).exists():
                return main
    return None


def left_behind(store: Store, project: int) -> list[str]:
    """Name the projects that this folder was before its remote changed.

    Only those that still have active memories are named.
    """
    earlier = projects.before_remote_changed(store, project)
    return [name for old, name in earlier.items() if lookup.count_active_of(store, old)]
