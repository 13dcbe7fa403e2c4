"""Sharing memories with a team through the repository, and syncing one person's machines."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import handoff_files
from jamwai_core.exchange import sync as syncing
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory, Origin
from jamwai_core.messages import message
from jamwai_core.privacy.redact import redact
from jamwai_core.projects import projects
from jamwai_core.sharing import form, loading
from jamwai_core.sharing.folder import folder_in
from jamwai_distill import handoff

from .request_context import RequestContext


class Shared(TypedDict):
    """The files that were written or removed."""

    paths: list[str]


def _tree(request: RequestContext) -> Path:
    if request.place is None and request.named_project and request.here:
        raise InvalidInput("sharing.no_folder", project=request.named_project)
    if request.place is None:
        raise InvalidInput("sharing.no_project")
    return request.place.tree


def _check(request: RequestContext, memory: Memory, *, also_global: bool) -> None:
    if not memory.is_active:
        state = message(f"memories.state_{memory.state}")
        raise InvalidInput("sharing.inactive", id=memory.id, state=state)
    if memory.project not in projects.scopes(request.store, request.project):
        raise InvalidInput("sharing.elsewhere", id=memory.id, project=memory.project_name)
    if not (memory.project or also_global):
        raise InvalidInput("sharing.personal", id=memory.id)
    _check_secrets(memory)


def _holds_a_secret(memory: Memory) -> bool:
    lists = (*memory.cues, *memory.tags, *memory.commands, *memory.files)
    return memory.is_redacted or any(redact(text) != text for text in (memory.text, *lists))


def _check_secrets(memory: Memory) -> None:
    if _holds_a_secret(memory):
        raise InvalidInput("sharing.secret", id=memory.id)


def _write(request: RequestContext, memory: Memory, path: Path) -> None:
    earlier = form.read(path) if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.write_text(form.text_of(memory, earlier), encoding="utf-8", newline="\n")
    partial.replace(path)
    loading.read_again(request.store, loading.tree_of(path), path.name)


def share(request: RequestContext, *, ids: Sequence[int], also_global: bool = False) -> Shared:
    """Write memories as files in the repository. If any cannot be shared, none is."""
    tree, memories, paths = _tree(request), [request.memory(memory_id) for memory_id in ids], []
    if request.in_parent_folder:
        raise InvalidInput("sharing.parent_folder")
    for memory in memories:
        _check(request, memory, also_global=also_global)
    for memory in memories:
        path = loading.file_of(request.store, tree, memory)
        if path is None:
            path = folder_in(tree) / form.name_for(memory)
            _write(request, memory, path)
        paths.append(str(path))
    request.read_shared_files()
    return {"paths": paths}


def unshare(request: RequestContext, *, ids: Sequence[int]) -> Shared:
    """The file goes, and the memory stays as the user's own."""
    files = [
        (memory, loading.file_of(request.store, _tree(request), memory))
        for memory in map(request.memory, ids)
    ]
    for memory in (memory for memory, path in files if path is None):
        raise InvalidInput("sharing.not_shared", id=memory.id)
    paths = [path for _, path in files if path]
    for memory in (memory for memory, _ in files if memory.is_repositorys):
        with request.writing():
            record.update(request.store, memory, origin=Origin.USER, source=None, source_key=None)
    for path in paths:
        path.unlink(missing_ok=True)
    request.read_shared_files()
    return {"paths": [str(path) for path in paths]}


def _files_of(request: RequestContext, memory: Memory) -> list[Path]:
    return loading.files_of(request.store, memory, request.place.tree if request.place else None)


def _is_copy_of(path: Path, memory: Memory) -> bool:
    """Return whether a file still says what its author's own memory does."""
    try:
        file = form.read(path)
    except InvalidInput:
        return False
    return file.uuid in ("", memory.uuid) and form.says_the_same(file.draft, memory)


def follow_edit(request: RequestContext, before: Memory, after: Memory) -> None:
    """Write an edit of a shared memory into its files, in whichever repository they are.

    A file that someone else has changed since is no longer the author's copy, and is left alone.
    """
    if form.text_of(before, None) == form.text_of(after, None):
        return
    paths = _files_of(request, after)
    if after.is_repositorys and (request.by_agent or not paths):
        raise InvalidInput("sharing.repositorys", id=after.id, file=after.source)
    for path in paths if request.rehearsed is None else ():
        if after.is_repositorys or _is_copy_of(path, before):
            _check_secrets(after)
            _write(request, after, path)
        if after.is_repositorys:
            key = loading.key_of(path.name, form.read(path).draft)
            record.update(request.store, after, source_key=key)
        loading.read_again(request.store, loading.tree_of(path), path.name)


def follow_replacement(request: RequestContext, old: Memory, new: Memory) -> None:
    """Share a memory in the place of one that it replaces, where the file is the author's copy."""
    if _holds_a_secret(new) or new.project not in projects.scopes(request.store, old.project):
        return
    for path in _files_of(request, old) if request.rehearsed is None else ():
        if _is_copy_of(path, old):
            successor = path.with_name(form.name_for(new))
            _write(request, new, path)
            path.replace(successor)
            tree = loading.tree_of(path)
            project = projects.checkout_at(request.store, str(tree))[0] or request.project
            loading.load(
                request.store, project, tree, loading.changes(request.store, tree), float("inf")
            )


def files_holding(request: RequestContext, memories: Sequence[Memory]) -> list[str]:
    """Return the shared files that hold any of these memories."""
    return [str(path) for memory in memories for path in _files_of(request, memory)]


def files_left_behind(request: RequestContext, memory: Memory) -> list[str]:
    """Return the shared files that have not followed a change of the user's own memory."""
    paths = [] if memory.is_repositorys else _files_of(request, memory)
    return [str(path) for path in paths if not (memory.is_active and _is_copy_of(path, memory))]


def sync(
    request: RequestContext,
    *,
    path: str | None = None,
    off: bool = False,
    handoffs: bool | None = None,
) -> syncing.Synced:
    """Sync with the folder. A `path` names the folder first, and `off` stops syncing.

    `handoffs` says whether this machine's hand-offs are carried, and holds from then on.
    """
    store, left_in = request.store, None
    if off and handoffs:
        raise InvalidInput("sync_folder.handoffs_while_off")
    if off or path:
        left_in = syncing.name_folder(store, Path(path) if path and not off else None)
    if handoffs is not None and syncing.folder_of(store):
        handoff_files.switch(store, on=handoffs)
    result = syncing.Synced(folder=None, added=0, updated=0, erased=0, peers=[], handoffs=False)
    if not off:
        result = syncing.run(store, handoff.to_carry)
    if left_in:
        result["handoffs_left_in"] = str(left_in)
    return result
