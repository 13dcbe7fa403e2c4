"""Sharing memories with a team through the repository, and syncing one person's machines."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import sync as syncing
from jamwai_core.memories import record
from jamwai_core.memories.memory import ACTION_LISTS, Memory, Origin
from jamwai_core.redact import MARK, redact
from jamwai_core.sharing import form, loading

from ..call import Call


class Shared(TypedDict):
    paths: list[str]


def _tree(call: Call) -> Path:
    if call.place is None:
        raise InvalidInput("This folder is no project. Run this in the repository.")
    return call.place.tree


def _check(call: Call, memory: Memory, *, also_global: bool) -> None:
    if not memory.is_active:
        raise InvalidInput(f"Memory #{memory.id} is {memory.state}, so it cannot be shared.")
    if memory.project not in (0, call.project):
        raise InvalidInput(f"Memory #{memory.id} belongs to {memory.project_name}. Share it there.")
    if not (memory.project or also_global):
        raise InvalidInput(
            f"Memory #{memory.id} is global, and may be personal. Pass --yes to share it."
        )
    lists = (one for name in ("cues", "tags", *ACTION_LISTS) for one in getattr(memory, name))
    if any(MARK in text or redact(text) != text for text in (memory.text, *lists)):
        raise InvalidInput(f"Memory #{memory.id} holds a secret, or held one. Reword it first.")


def _write(call: Call, memory: Memory, path: Path) -> None:
    earlier = form.read(path) if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.unlink(missing_ok=True)
    partial.write_text(form.text_of(memory, earlier), encoding="utf-8", newline="\n")
    partial.replace(path)
    loading.read_again(call.store, _tree(call), path.name)


def share(call: Call, *, ids: Sequence[int], also_global: bool = False) -> Shared:
    tree, memories, paths = _tree(call), [call.memory(one) for one in ids], []
    for memory in memories:
        _check(call, memory, also_global=also_global)
    for memory in memories:
        path = loading.file_of(call.store, tree, memory)
        if path is None:
            path = loading.folder_in(tree) / form.name_for(memory)
            _write(call, memory, path)
        paths.append(str(path))
    call.read_shared_files()
    return {"paths": paths}


def unshare(call: Call, *, ids: Sequence[int]) -> Shared:
    """The file goes, and the memory stays as the user's own."""
    files = [
        (memory, loading.file_of(call.store, _tree(call), memory))
        for memory in map(call.memory, ids)
    ]
    for memory in (memory for memory, path in files if path is None):
        raise InvalidInput(f"Memory #{memory.id} is not shared in this checkout.")
    paths = [path for _, path in files if path]
    for memory in (memory for memory, _ in files if memory.is_repositorys):
        with call.writing():
            record.update(call.store, memory, origin=Origin.USER, source=None, source_key=None)
    for path in paths:
        path.unlink(missing_ok=True)
    call.read_shared_files()
    return {"paths": [str(path) for path in paths]}


def follow_edit(call: Call, before: Memory, after: Memory) -> None:
    """Write an edit of a shared memory into its file, which is the truth."""
    path = loading.file_of(call.store, _tree(call), after) if call.place else None
    changed = form.text_of(before, None) != form.text_of(after, None)
    if after.is_repositorys and changed and (call.by_agent or path is None):
        raise InvalidInput(
            f"Memory #{after.id} is the repository's. Its text is in {after.source}."
        )
    if path is None or not changed:
        return
    file = form.read(path)
    # Once someone else has changed the file, it is no longer the author's copy that it follows.
    if after.is_repositorys or (file.uuid == after.uuid and form.says_the_same(file.draft, before)):
        _check(call, after, also_global=True)
        _write(call, after, path)
    if after.is_repositorys:
        record.update(
            call.store, after, source_key=loading.key_of(path.name, form.read(path).draft)
        )
    loading.read_again(call.store, _tree(call), path.name)


def sync(call: Call, *, path: str | None = None, off: bool = False) -> syncing.Synced:
    if off:
        syncing.name_folder(call.store, None)
        return {"folder": None, "added": 0, "updated": 0, "erased": 0, "peers": []}
    if path:
        syncing.name_folder(call.store, Path(path))
    return syncing.run(call.store)
