"""`jamwai import`: recognising what a path holds, and reading it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TypedDict

from pydantic import ValidationError

from jamwai_core.decoding import check_size as check_size
from jamwai_core.decoding import open_json, read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import export
from jamwai_core.lifecycle import erasure
from jamwai_core.memories import batches as batches
from jamwai_core.memories.memory import Draft, Scope
from jamwai_core.messages import Message, message
from jamwai_core.projects import projects
from jamwai_core.search import learning
from jamwai_core.search.searcher import Searcher
from jamwai_core.storage.database import is_ours
from jamwai_core.storage.store import Batch
from jamwai_distill import markdown, statements
from jamwai_distill.distiller import distil
from jamwai_operations import dispatch, placing
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit.host import Host
from jamwai_protocols.host_kit.transcript import (
    files_in,
    filled_tables,
    foreign_database,
    is_database,
    rows_of,
    tables_of,
)
from jamwai_protocols.transport import client, launch
from jamwai_protocols.transport.runner import Runner

from .. import hosts
from . import hot_memory, json_file, own_export, th_memory
from .intake import Imported, Intake

_LARGEST_NOTES = 20_000_000
_PACKED = (".zst", ".gz", ".bz2", ".xz", ".zip")
_TH_EXPORT = {"interactions": "interactions.rows", "memory_links": "memoryLinks"}


class Discovered(TypedDict):
    """Names a program whose data was found on this machine, and the path to it."""

    source: str
    path: str


def discover() -> list[Discovered]:
    """Return what there is to import on this machine."""
    found = {host.title: host.history.default_paths() for host in hosts.declared().values()}
    hot = os.environ.get("MEMORY_MCP_DB_PATH") or "~/.memory-mcp/memory.db"
    found[hot_memory.NAME] = [Path(hot).expanduser()]
    return [
        {"source": name, "path": str(path)}
        for name, paths in found.items()
        for path in paths
        if path.exists()
    ]


def import_path(
    runner: Runner, path: Path, progress: Callable[[str], None] | None, *, dry_run: bool
) -> Imported:
    """Import a file or a folder as one batch. The result's notes name all that was left out."""
    asked, batch = client.request("import", {}, runner.caller), Batch("import")
    with (
        dispatch.opened(runner.home) as store,
        dispatch.entered(Searcher(store), asked) as request,
    ):
        intake = Intake(request.in_batch(batch), progress, dry_run=dry_run)
        result = intake.result
        with store.write(keep=False) if dry_run else nullcontext():
            result["source"] = _explained(intake, path)
        if not dry_run:
            result["batch"] = batch.id
            erasure.scrub(store)  # an export may have brought tombstones
            result["candidates"] = distil(store)["candidates"]
            learning.catch_up(store)
        days = store.settings.retention_days
    if result["interactions"] and not isinstance(days, str):
        intake.note(
            f"Imported history is kept for {days:g} days, counted from today"
            " (JAMWAI_RETENTION_DAYS)."
        )
    result["notes"] += intake.omissions.lines()
    found = result["added"] + result["updated"] + result["erased"] + result["skipped"]
    if found == result["unreadable"]:
        result["notes"].append(f"Nothing to import was found in {path}.")
    if not dry_run:
        launch.hand_over(runner.home, start=runner.starts_service)
    return result


def _explained(intake: Intake, path: Path) -> str:
    try:
        return _read(intake, path)
    except OSError as error:
        raise InvalidInput(
            "importing.cannot_read", path=str(error.filename or path), cause=error.strerror
        ) from error
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause: Message | str = message("importing.wrong_type")
        if isinstance(error, KeyError):
            cause = message("importing.missing_field", name=str(error))
        elif isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc'])) or 'a row'}: {first['msg']}"
        raise InvalidInput("importing.bad_layout", path=str(path), cause=cause) from error


def _read(intake: Intake, path: Path) -> str:
    """Import a path, and return the name of what it turned out to be."""
    # Claude Code's reader, the first, would take any file of JSON lines.
    for name, host in reversed(hosts.declared().items()):
        if host.history.recognises(path):
            _history(intake, host, path)
            return name
    if path.is_dir():
        raise InvalidInput("importing.nothing_in_folder", path=str(path))
    if is_database(path):
        return _database(intake, path)
    if path.suffix in (".db", ".sqlite", ".sqlite3"):
        raise InvalidInput("importing.not_sqlite", path=str(path))
    if path.suffix in _PACKED:
        raise InvalidInput("importing.compressed", path=str(path))
    with open_json(path) as file:
        head = file.read(2**20).lstrip()
    if not head:
        raise InvalidInput("importing.empty", path=str(path))
    if path.suffix == ".jsonl":
        raise InvalidInput("importing.no_rows", path=str(path))
    if re.match(r'\{\s*["}]', head) or path.suffix == ".json":
        return _export(intake, path)
    return _notes(intake, path)


def _history(intake: Intake, host: Host, path: Path) -> None:
    known = [intake.request.directory, *projects.paths(intake.store)]
    intake.take(host.history.read(path, known))
    if not path.is_dir():
        if error := intake.files_read.get(path):
            raise error
        return
    for file in files_in(path, *(f"*.jsonl{suffix}" for suffix in ("", *_PACKED))):
        if file not in intake.files_read:
            intake.unreadable(f"not part of {host.title}'s history", file, "file")


def _notes(intake: Intake, path: Path) -> str:
    if path.stat().st_size > _LARGEST_NOTES:
        raise InvalidInput("importing.notes_too_large", path=str(path))
    with intake.store.write():
        for note in filter(None, markdown.notes(read_text(path))):
            personal = statements.scope_of(note) is Scope.GLOBAL
            project = projects.GLOBAL if personal else placing.home(intake.request)
            intake.memory(Draft(note, statements.kind_of(note), source=path.name, project=project))
    return "notes"


def _database(intake: Intake, path: Path) -> str:
    if is_ours(path):
        raise InvalidInput("importing.own_database", path=str(path))
    with foreign_database(path) as db:
        names = tables_of(db)
        unread = filled_tables(db)

        def rows(table: str) -> Iterator[Json]:
            unread.pop(table, None)
            return rows_of(db, table)

        if names >= {"memories", "memory_tags"}:
            source = hot_memory.NAME
            hot_memory.read(intake, rows)
        elif names & {"preferences", "lessons", "interactions", "schema_meta"}:
            source = th_memory.NAME
            th_memory.read(intake, rows)
        else:
            raise InvalidInput("importing.unknown_database", path=str(path))
    _note_unread(intake, unread)
    return source


def _note_unread(intake: Intake, tables: dict[str, int]) -> None:
    if listed := ", ".join(f"{name!r} ({count:,})" for name, count in tables.items() if count):
        intake.omissions.remark(f"The rows of these tables are not imported: {listed}.")


def _export(intake: Intake, path: Path) -> str:
    top = json_file.outline(path)
    if top.get("format") == export.FORMAT:
        if top["version"] > export.VERSION:
            raise InvalidInput("importing.newer_export", path=str(path))
        own_export.read(intake, path)
        return "jamwai"
    named = str(top.get("format")).startswith(th_memory.NAME)
    if not (named or {"preferences", "lessons"} & top.keys()):
        raise InvalidInput("importing.unknown_export", path=str(path))
    unread = dict.fromkeys(name for name, value in top.items() if value is None)

    def rows(table: str) -> Iterator[Json]:
        place = _TH_EXPORT.get(table, table)
        unread.pop(place.partition(".")[0], None)
        return json_file.rows(path, place)

    th_memory.read(intake, rows)
    _note_unread(intake, {name: sum(1 for _ in json_file.rows(path, name)) for name in unread})
    return th_memory.NAME
