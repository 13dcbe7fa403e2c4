"""Keeping one person's machines in step through a folder that something else carries.

Each machine writes only its own file, which is an export without history, and merges the others'.
A file that cannot be used changes nothing, and is tried again when it changes.
"""

import glob
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from ..decoding import open_json
from ..errors import InvalidInput, StoreBusy
from ..files import signature_of, write_private
from ..history import received_handoffs
from ..lifecycle import erasure
from ..memories import former_uuids, links, lookup, stamps, tombstones
from ..memories.erased_text import ErasedText
from ..memories.memory import Origin, with_key
from ..projects import projects
from ..storage import meta
from ..storage.store import Store
from ..storage.sync_machines import LONGEST_MACHINE, SyncMachine
from ..text.normal import digest
from . import handoff_files
from .export import FORMAT, VERSION, version_for
from .handoff_files import Summariser
from .merge import Merge, checked_uuids
from .portable import (
    PortableLink,
    PortableMemory,
    PortableProject,
    PortableTombstone,
    PortableWorkspace,
    holding_workspaces,
    memberships,
    portable,
)

_PAGE = 500
_SILENT_DAYS = 7  # after which a machine may have been retired
Row = dict[str, object]


class Synced(TypedDict):
    """What a sync changed here, and how the other machines stand."""

    folder: str | None
    added: int
    updated: int
    erased: int
    peers: list[SyncMachine]
    handoffs: bool  # this machine's are carried
    unread_handoffs: NotRequired[list[str]]  # other machines' files that could not be read
    handoffs_left_in: NotRequired[str]  # an earlier folder from which they could not be deleted
    namesakes: NotRequired[list[tuple[str, str]]]  # see `projects.namesakes`


class _File(BaseModel):
    format: str
    version: int
    machine: str = ""
    workspaces: list[PortableWorkspace] = []
    projects: list[PortableProject]
    tombstones: list[PortableTombstone]
    memories: list[Row]  # most have not changed, and are never looked into
    links: list[PortableLink]


class _State(NamedTuple):
    """A memory's id here, and what tells whether a row of a file differs from it."""

    id: int
    version: str
    stamps: object


def folder_of(store: Store) -> Path | None:
    """Return the sync folder, or None if none is named."""
    return Path(named) if (named := meta.text(store, "sync_folder")) else None


def name_folder(store: Store, folder: Path | None) -> Path | None:
    """Set or clear the sync folder. A change drops what is known of the other machines.

    It also takes this machine's hand-offs out of the earlier folder, and sends none to the new one
    until asked. Returns the earlier folder if they could not be taken out.
    """
    if folder and not folder.is_dir():
        raise InvalidInput("sync_folder.not_a_folder", folder=str(folder))
    if folder == (earlier := folder_of(store)):
        return None
    with _locked(store):
        may_have_sent = handoff_files.may_have_sent(store)
        with store.write():
            meta.put(store, "sync_folder", str(folder or ""))
            store.run("DELETE FROM peers")
            handoff_files.reset(store)
            received_handoffs.replace_all(store, [])
        is_clear = not earlier or handoff_files.take_back(earlier, _machine_id(_own_name(store)))
    return earlier if may_have_sent and not is_clear else None


def _machine_id(name: str) -> str:
    return name.removeprefix("jamwai-").removesuffix(".json")


def renew_handoffs(store: Store, summarise: Summariser) -> None:
    """Bring this machine's hand-offs in the folder up to date at once, as after an erasure.

    If the folder cannot be written now, the next sync does it.
    """
    if handoff_files.may_have_sent(store) and (folder := folder_of(store)) and folder.is_dir():
        with suppress(OSError):
            handoff_files.send(store, folder, _machine_id(_own_name(store)), summarise)


def peers(store: Store) -> list[SyncMachine]:
    """Return the other machines whose files are in the sync folder."""
    rows = store.rows("SELECT * FROM peers WHERE name != ? ORDER BY name", _own_name(store))
    return [
        SyncMachine(name=row[0], machine=row[2], heard_at=row[3], problem=row[4]) for row in rows
    ]


def _own_name(store: Store) -> str:
    """Return the name of this store's file in the sync folder.

    A data folder that is copied to another machine or path gets a different name.
    """
    machine = ""
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text(encoding="ascii", errors="replace")
    place = os.path.realpath(store.settings.database)
    return (
        f"jamwai-{digest(meta.text(store, 'store'), machine or platform.node(), place)[:16]}.json"
    )


def _signatures(folder: Path) -> dict[str, str]:
    return {
        path.name: signature
        for path in sorted(folder.glob("jamwai-*.json*"))
        if path.suffix not in (".partial", ".tmp") and (signature := signature_of(path))
    }


def _known(store: Store) -> dict[str, str]:
    return {row[0]: row[1] for row in store.rows("SELECT name, signature FROM peers")}


def _local_state(store: Store) -> str:
    others = store.rows(
        "SELECT count(*), max(time), total(removed), (SELECT count(*)"
        " FROM project_aliases) FROM links"
    )
    return f"{meta.number(store, 'changes')} {tuple(others[0])}"


def is_due(store: Store) -> bool:
    """Return whether a sync has anything to do."""
    folder = folder_of(store)
    if folder is None or not folder.is_dir():
        return False
    return (
        _signatures(folder) != _known(store)
        or meta.text(store, "synced") != _local_state(store)
        or meta.text(store, "cleared") != _silent_state(store)
        or handoff_files.is_due(store, folder)
    )


def _silent(store: Store) -> list[str]:
    """Name the other machines' files that were merged, and have not changed for a long time."""
    cutoff = store.ago(_SILENT_DAYS)
    merged = (peer for peer in peers(store) if not peer["problem"])
    return [peer["name"] for peer in merged if peer["heard_at"] and peer["heard_at"] < cutoff]


def _silent_state(store: Store) -> str:
    silent = _silent(store)
    return f"{silent} {store.number('SELECT count(*) FROM tombstones')}" if silent else ""


def _clear_silent(store: Store, folder: Path) -> None:
    """Remove erased text from the files of machines that have not synced for a long time."""
    if (state := _silent_state(store)) == meta.text(store, "cleared"):
        return
    erased = ErasedText(store)
    for name in _silent(store):
        with suppress(InvalidInput, ValidationError):  # it is being replaced at this moment
            file = _read(folder / name)
            rows = [PortableMemory.model_validate(row) for row in file.memories]
            left = [_cleared(row, erased) for row in rows if not _is_gone(store, row, erased)]
            if left != rows:
                document = file.model_dump() | {"memories": [row.model_dump() for row in left]}
                _dump(folder / name, document)
                signature = _signatures(folder)[name]
                store.run("UPDATE peers SET signature = ? WHERE name = ?", signature, name)
        _drop_partial(folder, name)
    meta.put(store, "cleared", state)


def _is_gone(store: Store, row: PortableMemory, erased: ErasedText) -> bool:
    """Return whether a row was erased, and not asserted again."""
    text = with_key(row.key, row.content)
    if not any(former_uuids.find(store, uuid) for uuid in row.uuids):
        erasures = (tombstones.erased_at(store, text, None, uuid) or "" for uuid in row.uuids)
        return max(erasures) >= stamps.asserted_at(row)
    ours = filter(None, (former_uuids.find(store, uuid) for uuid in row.uuids))
    return all(memory.content != row.content for memory in ours) and erased.is_in(text)


def _cleared(row: PortableMemory, erased: ErasedText) -> PortableMemory:
    kept = [
        wording for wording in row.versions if not erased.is_in(with_key(row.key, wording.content))
    ]
    return row.model_copy(
        update={"versions": kept, "source": row.source and erased.blank(row.source)}
    )


def _drop_partial(folder: Path, name: str) -> None:
    """Delete what a killed sync left of a file, which would keep text that is erased later."""
    for path in folder.glob(f"{glob.escape(name.removesuffix('.json'))}*.partial"):
        path.unlink(missing_ok=True)


def run(store: Store, summarise: Summariser) -> Synced:
    """Merge the other machines' files, and then write this machine's.

    A file that cannot be read is reported in the result, and does not stop the others.
    `summarise` makes a project's hand-off, if hand-offs are carried.
    """
    if (folder := folder_of(store)) is None:
        raise InvalidInput("sync_folder.unnamed")
    if not folder.is_dir():
        raise InvalidInput("sync_folder.missing", folder=str(folder))
    with _locked(store):
        return _run(store, folder, summarise)


@contextmanager
def _locked(store: Store) -> Iterator[None]:
    try:
        with FileLock(store.settings.home / "sync.lock", timeout=60, mode=0o600):
            yield
    except Timeout as error:
        raise StoreBusy("sync_folder.busy") from error


def _run(store: Store, folder: Path, summarise: Summariser) -> Synced:
    result = Synced(
        folder=str(folder),
        added=0,
        updated=0,
        erased=0,
        peers=[],
        handoffs=handoff_files.is_on(store),
    )
    own, known, now = _own_name(store), _known(store), _signatures(folder)
    for name in known.keys() - now.keys():
        store.run("DELETE FROM peers WHERE name = ?", name)
    for name in (name for name in now if known.get(name) != now[name]):
        try:
            machine, problem = _take(store, folder / name, result), None
        except InvalidInput as error:
            machine, problem = None, str(error)
        store.run(
            "INSERT INTO peers VALUES (?1, ?2, ?3, iif(?5 IS NULL, ?4,"
            " NULL), ?5) ON CONFLICT DO UPDATE"
            " SET signature = ?2, machine = ifnull(?3, machine), problem = ?5,"
            " heard_at = iif(?5 IS NULL, ?4, heard_at)",
            *(name, now[name], machine, store.now(), problem),
        )
    erasure.scrub(store)
    state, is_intact = _local_state(store), own in now and known.get(own) == now[own]
    copies = [name for name in now if name != own and name.startswith(own.removesuffix(".json"))]
    try:
        _drop_partial(folder, own)
        if not is_intact or meta.text(store, "synced") != state:
            _write(store, folder / own, is_intact=is_intact)
            store.run(
                "REPLACE INTO peers(name, signature) VALUES (?, ?)", own, _signatures(folder)[own]
            )
            meta.put(store, "synced", state)
        # A conflicted copy of our file is merged now, and would keep erased text.
        for name in copies:
            (folder / name).unlink(missing_ok=True)
            store.run("DELETE FROM peers WHERE name = ?", name)
        _clear_silent(store, folder)
        silent = [_machine_id(name) for name in _silent(store)]
        result["unread_handoffs"] = handoff_files.exchange(
            store, folder, _machine_id(own), summarise, silent
        )
    except OSError as error:
        raise InvalidInput(
            "sync_folder.cannot_write", folder=str(folder), cause=error.strerror
        ) from error
    result["peers"] = peers(store)
    result["namesakes"] = projects.namesakes(store)
    return result


def _read(path: Path) -> _File:
    try:
        with open_json(path, errors="strict") as file:
            document = json.load(file)
        if document["format"] == FORMAT and document["version"] > VERSION:
            raise InvalidInput("sync_folder.newer_file")
        return _File.model_validate(document)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InvalidInput("sync_folder.partial_file") from None


def _states(store: Store) -> dict[str, _State]:
    """Return the state of each synced memory, by uuid."""
    return {
        uuid: _State(number, version, json.loads(stamped))
        for uuid, number, version, stamped in lookup.synced(store)
    }


def _is_ours(row: Row, ours: dict[str, _State]) -> bool:
    state = ours.get(str(row.get("uuid")))
    if state is None or row.get("former_uuids"):
        return False
    return (row.get("version"), row.get("stamps")) == (state.version, state.stamps)


def _take(store: Store, path: Path, result: Synced) -> str:
    file, ours = _read(path), _states(store)
    try:
        rows = [
            PortableMemory.model_validate(row) for row in file.memories if not _is_ours(row, ours)
        ]
        uuids = checked_uuids([*file.projects, *file.workspaces], rows, file.tombstones)
        merge = Merge(store, uuids | {str(row["uuid"]) for row in file.memories}, is_live=True)
        merge.workspaces(file.workspaces)
        merge.projects(map(_without_places, file.projects))
        merge.tombstones(file.tombstones)
        merge.memories(rows)
        merge.links(file.links)
    except (ValueError, KeyError):
        raise InvalidInput("sync_folder.malformed_file") from None
    result["added"] += merge.added
    result["updated"] += merge.updated
    result["erased"] += merge.erased
    return file.machine[:LONGEST_MACHINE]


def _without_places(project: PortableProject) -> PortableProject:
    return project.model_copy(update={"aliases": _identities(project.aliases)})


def _identities(aliases: list[str]) -> list[str]:
    """Leave out paths and folders' names: two machines may keep different projects under one."""
    return [alias for alias in aliases if not alias.startswith(("path:", "name:"))]


def _write(store: Store, path: Path, *, is_intact: bool) -> None:
    earlier = _read(path).memories if is_intact else []
    with store.read():
        uuids, ours = projects.uuids(store), _states(store)
        grouped, members = holding_workspaces(store, None), memberships(store)
        tables = {
            "workspaces": [workspace.model_dump() for workspace in grouped],
            "projects": [
                _project(store, project) | members.get(project["id"], {})
                for project in projects.listing(store)
            ],
            "tombstones": [
                stone._asdict() | {"project": uuids[stone.project]}
                for stone in tombstones.every(store, None)
            ],
            "memories": _memories(store, earlier, ours, uuids),
            "links": [link._asdict() for link in links.every(store, None)],
        }
    head = {"format": FORMAT, "version": version_for(grouped), "machine": platform.node()}
    _dump(path, {**head, **tables})


def _dump(path: Path, document: Row) -> None:
    text = json.dumps(document, ensure_ascii=False)
    row_per_line = text.replace('[{"uuid"', '[\n{"uuid"').replace(' {"uuid"', ' \n{"uuid"')
    write_private(path, row_per_line + "\n")


def _project(store: Store, project: projects.ProjectJson) -> Row:
    aliases = _identities(project["aliases"])
    commit = projects.root_commit(store, project["id"])
    if not (commit or projects.has_remote(store, project["id"])):
        # Version 0.2 takes a project without a path for any of its own that has the same name.
        aliases.append(f"path:{project['uuid']}")
    own = {"uuid": project["uuid"], "name": project["name"], "enabled": project["enabled"]}
    return {**own, "aliases": aliases, "root_commit": commit}


def _memories(
    store: Store, earlier: list[Row], ours: dict[str, _State], uuids: dict[int, str]
) -> list[Row]:
    linked = set(store.numbers("SELECT memory FROM versions UNION SELECT memory FROM former_uuids"))
    is_plain = (
        row for row in earlier if not (row["versions"] or row["source"] or row["superseded_by"])
    )
    kept = {
        str(row["uuid"]): row
        for row in is_plain
        if _is_ours(row, ours) and row["project"] in uuids.values()
    }
    fresh = [own.id for uuid, own in ours.items() if uuid not in kept or own.id in linked]
    for start in range(0, len(fresh), _PAGE):
        for memory in lookup.by_ids(store, fresh[start : start + _PAGE]):
            kept[memory.uuid] = portable(store, memory, uuids).model_dump()
            if memory.origin is Origin.DISTILLED:
                kept[memory.uuid]["source"] = None  # it is a prompt
    return [kept[uuid] for uuid in ours]
