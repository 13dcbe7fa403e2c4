"""Carrying each project's latest hand-off through the sync folder.

A machine's hand-offs have a small file of their own. So a turn does not rewrite all the memories,
versions that know no hand-offs never read them, and deleting one file takes them all back.
"""

import glob
import json
import platform
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from .. import times
from ..decoding import open_json
from ..errors import InvalidInput
from ..files import signature_of, write_private
from ..history import interactions, received_handoffs, sessions
from ..history.capture import clean
from ..history.received_handoffs import CarriedHandoff, Received
from ..lifecycle import maintenance
from ..memories.erased_text import ErasedText
from ..privacy.redact import redact
from ..projects import parent_folders, projects, repository
from ..storage import meta
from ..storage.store import Store
from ..storage.sync_machines import LONGEST_MACHINE
from ..text.normal import digest

Summariser = Callable[[Store, int], CarriedHandoff | None]  # makes a project's latest hand-off
_PREFIX = "handoffs-"
_LONGEST_TEXT = 2000


class _Entry(BaseModel):
    projects: list[str]  # uuids: the project's, and for a parent folder also its workspace's
    made_from: str  # a hash of how the history stood
    handoff: CarriedHandoff


class _File(BaseModel):
    format: Literal["jamwai-handoffs"] = "jamwai-handoffs"
    version: Literal[1] = 1
    machine: str
    handoffs: list[_Entry]


def is_on(store: Store) -> bool:
    """Return whether the user has asked for this machine's hand-offs to be carried."""
    return bool(meta.number(store, "sync_handoffs"))


def switch(store: Store, *, on: bool) -> None:
    """Remember whether this machine's hand-offs are carried."""
    meta.put(store, "sync_handoffs", int(on))


def may_have_sent(store: Store) -> bool:
    """Return whether the folder may hold hand-offs of this machine's."""
    return is_on(store) or bool(meta.number(store, "handoffs_sent"))


def reset(store: Store) -> None:
    """Forget all that concerns the hand-offs in one folder, including the wish to carry them."""
    switch(store, on=False)
    meta.put(store, "handoffs_sent", 0)
    meta.put(store, "handoffs_synced", "")


def _path(folder: Path, machine_id: str) -> Path:
    return folder / f"{_PREFIX}{machine_id}.json"


def _every_copy(folder: Path, machine_id: str) -> list[Path]:
    """Return a machine's file, with any half-written or conflicted copies of it."""
    return list(folder.glob(f"{_PREFIX}{glob.escape(machine_id)}*"))


def _shown_state(store: Store) -> str:
    """Return what changes whenever history may have been hidden, blanked or pruned."""
    changes = meta.number(store, "changes"), meta.text(store, "index")  # a scrub renews the index
    return f"{changes} {interactions.extent(store)}"


def _enabled(store: Store) -> list[int]:
    return [project for project in projects.all_ids(store) if projects.is_enabled(store, project)]


def _state(store: Store, folder: Path) -> str:
    files = [(path.name, signature_of(path)) for path in sorted(folder.glob(f"{_PREFIX}*"))]
    if not (files or is_on(store)):
        return ""
    own = interactions.last_said(store) if _sends(store) else None
    cleared = meta.text(store, "cleared")  # it changes when a machine falls silent
    return digest(repr([files, own, _shown_state(store), _enabled(store), cleared]))


def _sends(store: Store) -> bool:
    return is_on(store) and store.settings.capture and not store.settings.disable


def is_due(store: Store, folder: Path) -> bool:
    """Return whether there may be hand-offs to send, take back or receive."""
    return _state(store, folder) != meta.text(store, "handoffs_synced")


def exchange(
    store: Store, folder: Path, machine_id: str, summarise: Summariser, silent: Collection[str]
) -> list[str]:
    """Send and receive hand-offs, and return the names of the files that could not be read.

    The files of the `silent` machines are cleared of erased text.
    """
    before = interactions.last_said(store), _shown_state(store)
    send(store, folder, machine_id, summarise)
    erased, received, unread = None, list[Received](), []
    for path in sorted(folder.glob(f"{_PREFIX}*.json")):
        if not (sender := path.stem.removeprefix(_PREFIX)).isalnum() or sender == machine_id:
            continue  # a conflicted copy is older than its file
        if (file := _read(path)) is None:
            unread.append(path.name)
            continue
        erased = erased or ErasedText(store)
        cleared = file.model_copy(deep=True)
        for entry in cleared.handoffs:
            entry.handoff = entry.handoff.rewritten(erased.blank)
        if sender in silent and cleared != file:
            _write(path, cleared)
        received += _placed(store, cleared)
    if received_handoffs.replace_all(store, received):
        maintenance.empty_log(store)  # it still holds the one that was taken back
    if before == (interactions.last_said(store), _shown_state(store)):  # or it is due again
        meta.put(store, "handoffs_synced", _state(store, folder))
    return unread


def _placed(store: Store, file: _File) -> Iterator[Received]:
    """Yield a file's hand-offs for the projects that are known and on, redacted once more."""
    machine = clean(file.machine, LONGEST_MACHINE)
    for entry in file.handoffs:
        handoff = entry.handoff.rewritten(lambda text: clean(text, _LONGEST_TEXT))
        for uuid in entry.projects if times.parse(handoff.time) == handoff.time else ():
            project = projects.by_uuid(store, uuid) or projects.by_alias(store, f"uuid:{uuid}")
            if project and projects.is_enabled(store, project):
                yield Received(project, machine, handoff)


def send(store: Store, folder: Path, machine_id: str, summarise: Summariser) -> None:
    """Bring this machine's file up to date, or delete it if there is nothing to carry."""
    path = _path(folder, machine_id)
    earlier = _read(path)
    entries = list(_entries(store, earlier, summarise)) if _sends(store) else []
    file = _File(machine=platform.node(), handoffs=entries)
    if entries and file != earlier:
        _write(path, file)
    for copy in _every_copy(folder, machine_id):
        if copy != path or not entries:
            copy.unlink(missing_ok=True)
    if bool(entries) != bool(meta.number(store, "handoffs_sent")):
        meta.put(store, "handoffs_sent", int(bool(entries)))


def take_back(folder: Path, machine_id: str) -> bool:
    """Delete this machine's hand-offs from a folder, and return whether that could be done."""
    try:
        for copy in _every_copy(folder, machine_id):
            copy.unlink(missing_ok=True)
    except OSError:
        return False
    return folder.is_dir()


def _entries(store: Store, earlier: _File | None, summarise: Summariser) -> Iterator[_Entry]:
    """Yield each project's hand-off. One whose history has not changed is not made again."""
    made = {entry.made_from: entry.handoff for entry in earlier.handoffs} if earlier else {}
    uuids, shown, erased = projects.uuids(store), _shown_state(store), ErasedText(store)
    for project in filter(None, _enabled(store)):
        if not (recent := sessions.latest(store, project, 1)):
            continue
        last = interactions.last_of_session(store, recent[0].id)
        made_from = digest(shown, repr([project, recent[0], last]))[:16]
        if handoff := made.get(made_from) or summarise(store, project):
            named = [uuids[scope] for scope in (project, _workspace_below(store, project)) if scope]
            # What another machine erased may never have been a memory here.
            cleared = handoff.rewritten(lambda text: erased.blank(redact(text)))
            yield _Entry(projects=named, made_from=made_from, handoff=cleared)


def _workspace_below(store: Store, project: int) -> int:
    """Return a parent folder's workspace, by which another machine can tell its own such folder."""
    path = projects.path_of(store, project)
    place = repository.locate(path) if path else None
    is_parent = parent_folders.is_parent(store, place)
    return parent_folders.workspace_of(store, place.tree) if place and is_parent else 0


def _read(path: Path) -> _File | None:
    with (
        suppress(OSError, InvalidInput, ValueError, ValidationError, RecursionError),
        open_json(path) as file,
    ):
        return _File.model_validate(json.load(file))
    return None


def _write(path: Path, file: _File) -> None:
    write_private(path, file.model_dump_json(indent=1) + "\n")
