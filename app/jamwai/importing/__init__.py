"""`jamwai import`: recognising what a path holds, and reading it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

from jamwai_claude_code import history as claude_code
from jamwai_core import erasure
from jamwai_core.decoding import check_size, open_text, read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange import export
from jamwai_core.exchange.merge import Merge
from jamwai_core.memories.record import Memory
from jamwai_core.projects import GLOBAL
from jamwai_core.storage.schema import APPLICATION_ID
from jamwai_distill import markdown, statements
from jamwai_distill.distiller import distil
from jamwai_opencode import history as opencode
from jamwai_protocols.operations.call import Call, Json
from jamwai_protocols.transcript import foreign_database

from . import hot_memory, json_file, th_memory
from .intake import Intake

_LARGEST_NOTES = 20_000_000
_TH_EXPORT = {"interactions": "interactions.rows", "memory_links": "memoryLinks"}


def discover() -> list[dict[str, str]]:
    """What there is to import on this machine."""
    hot = os.environ.get("MEMORY_MCP_DB_PATH") or "~/.memory-mcp/memory.db"
    found = {
        "Claude Code": claude_code.default_paths(),
        "OpenCode": opencode.default_paths(),
        hot_memory.NAME: [Path(hot).expanduser()],
    }
    return [
        {"source": name, "path": str(path)}
        for name, paths in found.items()
        for path in paths
        if path.exists()
    ]


def import_path(
    call: Call, path: Path, dry_run: bool, progress: Callable[[str], None] | None
) -> Json:
    store, intake = call.store, Intake(call, progress)
    try:
        with store.write(keep=False) if dry_run else nullcontext():
            source = _folder(intake, path) if path.is_dir() else _file(intake, path)
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        field = (
            f"the field {error} is missing"
            if isinstance(error, KeyError)
            else "a field has the wrong type"
        )
        raise InvalidInput(
            f"{path} is not laid out as expected ({field}). Export it again."
        ) from error
    candidates = 0
    if not dry_run:
        erasure.scrub(store)  # an export may have brought tombstones
        candidates = distil(store).candidates
    days = store.settings.retention_days
    if intake.counts["interactions"] and not isinstance(days, str):
        intake.note(
            f"Imported history is kept for {days:g} days, counted from today (JAMWAI_RETENTION_DAYS)."
        )
    return {
        "source": source,
        **intake.counts,
        "candidates": candidates,
        "notes": intake.notes,
        "dry_run": dry_run,
    }


def _folder(intake: Intake, folder: Path) -> str:
    transcripts = sorted(folder.rglob("*.jsonl"))
    memories = [
        one
        for one in (folder, *folder.rglob("memory"))
        if one.is_dir() and claude_code.is_memory_folder(one)
    ]
    if not transcripts and not memories:
        raise InvalidInput(
            f"{folder} holds no Claude Code transcripts or memory. Name a file instead."
        )
    for path in transcripts:
        try:
            intake.history(claude_code.read_transcript(path))
        except InvalidInput as error:
            intake.note(str(error))
            intake.unreadable()
    for one in memories:
        known = [
            intake.call.directory,
            *intake.store.column("SELECT path FROM projects WHERE path IS NOT NULL"),
        ]
        project = intake.project(claude_code.project_directory(one, known))
        with intake.store.write():
            for draft, personal in claude_code.read_memory(one):
                draft.project = GLOBAL if personal else project
                intake.memory(draft)
    return "claude-code"


def _file(intake: Intake, path: Path) -> str:
    with path.open("rb") as raw:
        if raw.read(16) == b"SQLite format 3\0":
            return _database(intake, path)
    if path.suffix in (".db", ".sqlite", ".sqlite3"):
        raise InvalidInput(
            f"{path} is not an SQLite database. If it is encrypted, import an export of it instead."
        )
    with open_text(path) as file:
        head = file.read(2**20).lstrip()
    if not head:
        raise InvalidInput(f"{path} is empty.")
    if path.suffix == ".jsonl" or _is_transcript(head):
        if not any(_is_transcript(line) for line in head.splitlines()) and not any(
            claude_code.read_transcript(path)
        ):
            raise InvalidInput(f"{path} holds no rows of a Claude Code transcript.")
        intake.history(claude_code.read_transcript(path))
        return "claude-code"
    if re.match(r'\{\s*["}]', head) or path.suffix == ".json":
        return _export(intake, path)
    if path.stat().st_size > _LARGEST_NOTES:
        raise InvalidInput(f"{path} is over 20 MB, too large for a list of notes. Split it first.")
    with intake.store.write():
        for note in filter(None, markdown.notes(read_text(path))):
            project = GLOBAL if statements.scope_of(note) == "global" else intake.call.project
            intake.memory(Memory(note, statements.kind_of(note), source=path.name, project=project))
    return "notes"


def _is_transcript(head: str) -> bool:
    try:
        row = json.loads(head.partition("\n")[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(row, dict) and "type" in row and "format" not in row


def _database(intake: Intake, path: Path) -> str:
    with foreign_database(path) as db:
        names = {
            row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }

        def table(name: str) -> Iterator[dict[str, Any]]:
            return map(dict, db.execute(f"SELECT * FROM {name}") if name in names else ())

        if db.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            raise InvalidInput(
                f"{path} is a Jamwai database. Run `jamwai export` on it, and import that file."
            )
        check_size(path)
        if names >= opencode.TABLES:
            intake.history(opencode.read(db))
            return "opencode"
        if names >= {"memories", "memory_tags"}:
            hot_memory.read(intake, table)
            return hot_memory.NAME
        if names & {"preferences", "lessons", "interactions", "schema_meta"}:
            th_memory.read(intake, table)
            return th_memory.NAME
    raise InvalidInput(f"{path} is not a database of OpenCode, th-memory-mcp or hot-memory-mcp.")


def _export(intake: Intake, path: Path) -> str:
    top = json_file.outline(path)
    if top.get("format") == export.FORMAT:
        if top["version"] > export.VERSION:
            raise InvalidInput(
                f"{path} was written by a newer version of Jamwai. Upgrade, then import it."
            )
        _merge(intake, path)
        return "jamwai"
    if not (
        {"preferences", "lessons"} & top.keys() or str(top.get("format")).startswith(th_memory.NAME)
    ):
        raise InvalidInput(f"{path} is JSON, but not an export of Jamwai or th-memory-mcp.")
    th_memory.read(intake, lambda name: json_file.rows(path, _TH_EXPORT.get(name, name)))
    return th_memory.NAME


def _merge(intake: Intake, path: Path) -> None:
    store, merge = intake.store, Merge(intake.store, json_file.rows(path, "memories"))
    with store.write():
        for table in ("projects", "tombstones", "memories", "links", "profile"):
            merge.run(table, json_file.rows(path, table))
    memories = merge.added
    history = json_file.rows(path, "interactions")
    while batch := list(islice(history, 200)):
        with store.write():
            merge.run("interactions", batch)
        intake.counts.update(added=merge.added, skipped=merge.skipped)
        intake.report()
        store.give_way()
    intake.counts.update(
        added=merge.added, skipped=merge.skipped, updated=merge.updated, unreadable=merge.unreadable
    )
    intake.counts.update(memories=memories, interactions=merge.added - memories)
