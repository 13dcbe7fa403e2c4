"""Which scope a memory goes to, when it is saved in a folder above several repositories.

Such a folder keeps its sessions' history, but what is saved there is meant for the repositories.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from jamwai_core.errors import InvalidInput
from jamwai_core.guards.guard import Guard
from jamwai_core.guards.kinds import KINDS
from jamwai_core.history import interactions, sources, visits
from jamwai_core.lifecycle import project_identity, regrouping
from jamwai_core.memories import lookup, record, states
from jamwai_core.memories.memory import Draft, Memory, Scope
from jamwai_core.projects import parent_folders, projects, workspaces
from jamwai_core.projects.projects import GLOBAL
from jamwai_core.projects.repository import locate
from jamwai_core.storage.store import Store

from .request_context import RequestContext
from .workspaces import projects_in

_MOST_GROUPED = 12  # a folder with more repositories is hardly one product
_ROOM_FOR_A_NUMBER = 4  # characters at the end of a workspace's name


def working_in(request: RequestContext) -> int:
    """Return what "this project" means to the caller.

    In a parent folder it is the repository that they work in, or else the workspace, if any.
    """
    if not request.in_parent_folder:
        return request.project
    return next(iter(request.visited), 0) or request.workspace or request.project


def project_for(request: RequestContext, scope: Scope, here: int) -> int:
    """Return the id of a scope, as seen from a project. The result still has to be `settled`."""
    if scope is Scope.GLOBAL:
        return GLOBAL
    if scope is Scope.PROJECT:
        return here
    if workspace := workspaces.of(request.store, here) or request.workspace:
        return workspace
    if not request.in_parent_folder:
        raise InvalidInput("workspaces.in_none")
    return request.project


def project_to_move_to(request: RequestContext, memory: Memory) -> int:
    """Return the project that the caller works in, else the one that a memory came from, or 0."""
    folder = request.project if request.in_parent_folder else None
    places = (place for place in (working_in(request), memory.saved_from) if place != folder)
    return next((place for place in places if projects.is_project(request.store, place)), 0)


def home(request: RequestContext) -> int:
    """Return the scope in which the caller's memories go when nothing else decides."""
    return settled(request, None, working_in(request))


def settled(request: RequestContext, draft: Draft | None, project: int) -> int:
    """Return a scope to save in. For a parent folder, its repositories become a workspace.

    A draft that says again what the folder itself has stays with that.
    """
    if not (request.place and request.in_parent_folder and project == request.project):
        return project
    store, folder = request.store, request.place.tree
    if draft and states.rivals(store, draft, project):
        return project
    if grouped := parent_folders.workspaces_in(store, folder):
        names = sorted(workspaces.names(store)[workspace] for workspace in grouped)
        raise InvalidInput("workspaces.several", names=names)
    if len(list(parent_folders.trees_in(store, folder))) > _MOST_GROUPED:
        raise InvalidInput("workspaces.too_many")
    if len(members := projects_in(store, folder)) == 1:  # they are worktrees of one repository
        return _entered(request, members[0])
    workspace = workspaces.enter(store, _free_name(store, folder))
    regrouping.join(store, workspace, members)
    request.look_again()
    return workspace


def _entered(request: RequestContext, project: int) -> int:
    """Count saving in a project as touching it, so that the agent can see what it has saved."""
    if not projects.is_enabled(request.store, project):
        raise InvalidInput("workspaces.is_off", project=projects.name_of(request.store, project))
    if request.by_agent and project not in request.visited and request.visiting_session:
        context = request.context._replace(session=request.visiting_session)
        visits.note(request.store, context, project, 0, changed=False)
        request.look_again()
    return project


def _free_name(store: Store, folder: Path) -> str:
    stem = folder.name[: workspaces.LONGEST_NAME - _ROOM_FOR_A_NUMBER]

    def is_free(name: str) -> bool:
        taken = workspaces.find(store, name)
        return not (
            taken and (workspaces.members(store, taken) or lookup.count_active_of(store, taken))
        )

    return next(
        filter(is_free, (f"{stem}-{number}" if number > 1 else stem for number in count(1)))
    )


def of_draft(
    request: RequestContext, draft: Draft, scope: Scope | None
) -> tuple[Draft, Scope | None]:
    """Return a draft with the project that it is saved from, and the scope that it has to get.

    Paths that lead from a parent folder into a repository make it that repository's.
    """
    if tree := _tree_named(request, draft, scope):
        files, guards = _from_root(request, draft, tree)
        project = _entered(request, project_identity.resolve(request.store, tree))
        return replace(draft, saved_from=project, files=files, guards=guards), Scope.PROJECT
    is_restated = request.in_parent_folder and states.rivals(request.store, draft, request.project)
    return replace(draft, saved_from=request.project if is_restated else working_in(request)), scope


def follow_paths(request: RequestContext, memory: Memory) -> Memory:
    """Spell a project's memory's paths from its own root, if they lead from a parent folder."""
    if memory.project == request.project or not (
        tree := _tree_named(request, memory, memory.scope)
    ):
        return memory
    if project_identity.resolve(request.store, tree) != memory.project:
        raise InvalidInput("workspaces.paths_from_root")
    files, guards = _from_root(request, memory, tree)
    return record.update(request.store, memory, files=files, guards=guards)


def _globs(said: Draft | Memory) -> Iterator[str]:
    yield from said.files
    for guard in said.guards:
        yield from (*guard.files, *(guard.patterns if _has_globs(guard) else ()))


def _has_globs(guard: Guard) -> bool:
    return KINDS[guard.rule].pattern_type == "glob"


def _prefix(request: RequestContext, tree: str) -> str:
    folder = request.place.tree if request.place else Path(tree)
    return f"{Path(tree).relative_to(folder).as_posix()}/"


def _bare(glob: str) -> str:
    return glob.removeprefix("!").removeprefix("./").removeprefix("/")


def _tree_named(request: RequestContext, said: Draft | Memory, scope: Scope | None) -> str | None:
    """Return the working tree into which a memory's paths lead from a parent folder, if any."""
    if not (request.place and request.in_parent_folder and (globs := list(_globs(said)))):
        return None
    named = [
        tree
        for tree in parent_folders.trees_in(request.store, request.place.tree)
        if any(_bare(glob).startswith(_prefix(request, tree)) for glob in globs)
    ]
    if len(named) > 1 or (named and scope not in (None, Scope.PROJECT)):
        raise InvalidInput("workspaces.paths_from_root")
    return next(iter(named), None)


def _from_root(
    request: RequestContext, said: Draft | Memory, tree: str
) -> tuple[list[str], list[Guard]]:
    """Return a memory's files and guards, with their paths spelt from a working tree's root."""
    prefix = _prefix(request, tree)

    def spelt(glob: str) -> str:
        if not _bare(glob).startswith(prefix):
            return glob
        rest = _bare(glob).removeprefix(prefix) or "**"
        anchor = "" if "/" in rest.rstrip("/") or rest == "**" else "/"
        return f"{'!' if glob.startswith('!') else ''}{anchor}{rest}"

    def all_spelt(globs: Sequence[str]) -> tuple[str, ...]:
        return tuple(map(spelt, globs))

    guards = [
        replace(
            guard,
            files=all_spelt(guard.files),
            patterns=all_spelt(guard.patterns) if _has_globs(guard) else guard.patterns,
        )
        for guard in said.guards
    ]
    return list(all_spelt(said.files)), guards


def of_candidate(store: Store, candidate: Memory) -> Memory:
    """Move a candidate that was mined in a parent folder to where it would have been saved."""
    path = projects.path_of(store, candidate.project)
    if not (path and parent_folders.is_parent(store, locate(path))):
        return candidate
    said_in = interactions.by_ids(store, sources.of(store, candidate.id))
    touched = [project for row in said_in[-1:] for project in visits.of(store, row.session)]
    home = next(iter(touched), 0) or parent_folders.workspace_of(store, Path(path))
    return states.move(store, candidate, home) if home else candidate
