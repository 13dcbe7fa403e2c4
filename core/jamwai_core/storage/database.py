"""Opening the database, migrating it, and SQLite's failures in plain words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import StoreBusy, StoreError
from ..files import private_folder, private_opener
from . import schema, snapshots


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn SQLite's failures in a block into errors that name the cause and the remedy.

    Integrity and programming errors pass through, as they are faults in our own code.
    """
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # faults of ours, not of the file
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "") or ""
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise StoreBusy("store.locked", path=str(path)) from error
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise damaged(path, str(error)) from error
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise StoreError("store.disk_full", path=str(path), error=str(error)) from error
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            raise StoreError("store.not_writable", path=str(path), error=str(error)) from error
        raise StoreError("store.failed", path=str(path), error=str(error)) from error


def is_ours(path: Path) -> bool:
    """Return whether a file's header is a Jamwai database's, without connecting to it."""
    with path.open("rb") as file:
        return int.from_bytes(file.read(72)[68:]) == schema.APPLICATION_ID


def damaged(path: Path, cause: str) -> StoreError:
    """Return the error to raise for a damaged database."""
    return StoreError("store.damaged", path=str(path), cause=cause)


def connect(path: Path, home: Path, timeout: float) -> sqlite3.Connection:
    """Open a database, creating or migrating it if need be.

    An empty file counts as damaged if there are snapshots, so that they are not replaced.
    """
    try:
        private_folder(home)
        private_folder(path.parent)
        if not path.exists():
            os.close(
                private_opener(path, os.O_CREAT | os.O_WRONLY)
            )  # SQLite copies this mode to its side files
        elif path.stat().st_size == 0 and snapshots.existing(home):
            raise damaged(path, "the file is empty")
        with explained(path):
            db = sqlite3.connect(
                path,
                timeout=timeout,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=400,
            )
            try:
                _prepare(db, path, home, timeout)
            except BaseException:
                db.close()
                raise
    except Timeout as error:
        raise StoreBusy("store.upgrading", path=str(path)) from error
    except OSError as error:
        raise StoreError(
            "store.cannot_use", path=str(error.filename or path), cause=error.strerror
        ) from error
    return db


def _prepare(db: sqlite3.Connection, path: Path, home: Path, timeout: float) -> None:
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA secure_delete = ON")  # before a migration, which may delete too
    if _version(db, path) < len(schema.MIGRATIONS):
        with FileLock(home / "migration.lock", timeout=timeout, mode=0o600):
            _migrate(db, home, _version(db, path))
    db.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL;PRAGMA journal_size_limit = 8000000"
    )


def _version(db: sqlite3.Connection, path: Path) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != schema.APPLICATION_ID:
        raise StoreError("store.foreign", path=str(path))
    if version > len(schema.MIGRATIONS):
        raise StoreError("store.newer", path=str(path), version=version)
    return int(version)


def _migrate(db: sqlite3.Connection, home: Path, version: int) -> None:
    if 0 < version < len(schema.MIGRATIONS):
        snapshots.take(db, home, f"format-{version}")
    db.execute("PRAGMA journal_mode = WAL")
    for number, script in enumerate(schema.MIGRATIONS[version:], version + 1):
        db.executescript(
            f"BEGIN IMMEDIATE; {script};"
            f"PRAGMA application_id = {schema.APPLICATION_ID};"
            f" PRAGMA user_version = {number}; COMMIT"
        )
