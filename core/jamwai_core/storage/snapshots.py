"""Copies of the database, and going back to one."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from ..errors import InvalidInput
from ..files import private_folder, private_opener, write_private
from .schema import APPLICATION_ID

KEPT = 3
_ID_BLOCKS = {"memories": 100, "interactions": 10_000}


def existing(home: Path) -> list[Path]:
    """Return the paths of the snapshots, newest first."""
    return sorted((home / "snapshots").glob("memory-*.db"), reverse=True)


def _stamp() -> str:
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")


def take(db: sqlite3.Connection, home: Path, reason: str, keep: int = KEPT) -> Path:
    """Write a snapshot and return its path. Older ones go only once the new one is whole."""
    private_folder(home / "snapshots")
    path = home / "snapshots" / f"memory-{_stamp()}-{reason}.db"
    partial = path.with_suffix(".partial")
    os.close(private_opener(partial, os.O_CREAT | os.O_WRONLY))
    try:
        db.execute("VACUUM INTO ?", (str(partial),))
        _drop_others_handoffs(partial)
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    older = [other for other in existing(home) if other != path]
    for stale in (*older[keep - 1 :], *path.parent.glob("*.partial*")):
        stale.unlink(missing_ok=True)
    return path


def _drop_others_handoffs(path: Path) -> None:
    """Keep other machines' hand-offs out of a copy, where they could not be taken back.

    After a restore, the next sync brings those that are still in the folder.
    """
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'received_handoffs'").fetchone():
            db.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA secure_delete = ON;"
                " DELETE FROM received_handoffs; DELETE FROM meta WHERE key = 'handoffs_synced'"
            )


def reserve_id(home: Path, table: str, row: int) -> None:
    """Note beside the database how far ids may have got, so a restored snapshot reuses none."""
    block = _ID_BLOCKS[table]
    if row % block == 1:
        write_private(home / "snapshots" / f"{table}.last-id", str(row + block - 1))


def restore(home: Path, database: Path, name: str) -> Path | None:
    """Put a snapshot in the database's place, and return where the database was moved."""
    snapshot = next(
        (path for path in (home / "snapshots" / name, Path(name)) if path.is_file()), None
    )
    if snapshot is None:
        raise InvalidInput("store.no_snapshot", name=name)
    fresh = database.with_name(database.name + ".restoring")
    with snapshot.open("rb") as source, open(fresh, "wb", opener=private_opener) as target:
        shutil.copyfileobj(source, target)
    try:
        _make_current(fresh, home)
    except sqlite3.DatabaseError as error:
        fresh.unlink()
        raise InvalidInput("store.bad_snapshot", path=str(snapshot), error=str(error)) from error
    kept = database.with_name(f"{database.name}.damaged-{_stamp()}") if database.exists() else None
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(f"{database}{suffix}", f"{kept}{suffix}") if kept else os.unlink(
                f"{database}{suffix}"
            )
    fresh.replace(database)
    return kept


def _make_current(path: Path, home: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise sqlite3.DatabaseError("it is not a Jamwai database")
        if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        for table, block in _ID_BLOCKS.items():
            last = db.execute(
                "SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = ?", (table,)
            ).fetchone()[0]
            with suppress(OSError, ValueError):
                last = max(last, int((home / "snapshots" / f"{table}.last-id").read_bytes()))
            db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
            db.execute(
                "INSERT INTO sqlite_sequence VALUES (?, ?)", (table, -(-last // block) * block)
            )
        db.execute("REPLACE INTO meta VALUES ('index', lower(hex(randomblob(8))))")
        db.execute("PRAGMA journal_mode = WAL")
