"""A host's history in neutral terms, as its reader yields it to `jamwai import`."""

import io
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from jamwai_core.decoding import open_json
from jamwai_core.errors import InvalidInput
from jamwai_core.history.capture import Interaction
from jamwai_core.memories.memory import Draft
from jamwai_operations.wire import Json

_SQLITE_MARK = b"SQLite format 3\0"
_LONGEST_TYPE = 60


@dataclass
class Entry:
    """Holds one interaction of a host's history, with the session that it belongs to."""

    host: str
    session: str
    directory: str | None  # where the session was launched
    item: Interaction
    attended: bool = True


@dataclass
class Note:
    """Holds a note from a host's built-in memory."""

    draft: Draft
    directory: str | None  # of its project
    personal: bool  # it is about the user rather than the project


@dataclass
class Unreadable:
    """Stands for a torn or unknown row. The user is told how many there were, why, and where."""

    cause: str = "not laid out as expected"
    file: Path | None = None


@dataclass
class FileRead:
    """Marks the end of one file of a history, and says how reading it went."""

    file: Path
    is_empty: bool = False  # it gave nothing to import
    error: InvalidInput | None = None  # names the file, if it could not be read to its end


Found = Entry | Note | Unreadable | FileRead


class UnknownRow(ValueError):
    """A reader raises this for a row of a type that it neither reads nor knows to be of no use."""

    def __init__(self, kind: object) -> None:
        """Name the row's type in the message, cut short if it is long."""
        super().__init__(f"unknown type {str(kind)[:_LONGEST_TYPE]!r}")


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    if path.suffix != ".zst":
        with open_json(path) as file:
            yield file
        return
    import zstandard  # the hook loads this module, and never reads such a file

    try:
        with path.open("rb") as packed:
            stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            yield io.TextIOWrapper(stream, encoding="utf-8", errors="replace")
    except (zstandard.ZstdError, OSError) as error:
        raise InvalidInput(
            "importing.cannot_decompress", path=str(path), cause=str(error)
        ) from error


def json_rows(path: Path) -> Iterator[Json | Unreadable]:
    """Yield the rows of a file of JSON lines, which may be compressed with Zstandard."""
    with _opened(path) as file:
        for line in filter(str.strip, file):
            try:
                row = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError):
                row = None
            yield row if isinstance(row, dict) else Unreadable("torn, or not a JSON object")


def first_row(path: Path) -> Json:
    """Return the first whole row, by which a file of JSON lines is recognised."""
    if not (path.name.lower().endswith((".jsonl", ".jsonl.zst")) and path.is_file()):
        return {}
    try:
        return next((row for row in json_rows(path) if isinstance(row, dict)), {})
    except InvalidInput:
        return {}  # whoever reads the file gives the cause


def files_in(path: Path, *patterns: str) -> list[Path]:
    """Return the files under a folder that match a pattern, or the path itself if it is a file."""
    if not path.is_dir():
        return [path]
    return sorted({file for pattern in patterns for file in path.rglob(pattern) if file.is_file()})


def read_files(files: Iterable[Path], read: Callable[[Path], Iterable[Found]]) -> Iterator[Found]:
    """Give each file to a reader, and report how it went. One that fails spoils no other."""
    for file in files:
        end = FileRead(file, is_empty=True)
        try:
            for found in read(file):
                if isinstance(found, Unreadable):
                    yield replace(found, file=file)
                else:
                    end.is_empty = False
                    yield found
        except InvalidInput as error:
            end.error = error
        yield end


def read_rows(
    rows: Iterable[Json | Unreadable], read: Callable[[Json], Iterable[Entry]]
) -> Iterator[Found]:
    """Give each row to a reader. One that is not as expected spoils no other."""
    for row in rows:
        try:
            yield from [row] if isinstance(row, Unreadable) else list(read(row))
        except UnknownRow as error:
            yield Unreadable(str(error))
        except KeyError as error:
            yield Unreadable(f"no field {error}")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            yield Unreadable()


def is_database(path: Path) -> bool:
    """Return whether a path is a file that begins as an SQLite database does."""
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK


def rows_of(db: sqlite3.Connection, table: str) -> Iterator[Json]:
    """Yield a table's rows as dictionaries, or none if the table is absent."""
    return map(dict, db.execute(f"SELECT * FROM {table}") if table in tables_of(db) else ())


def tables_of(db: sqlite3.Connection) -> set[str]:
    """Return the names of a database's tables."""
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def filled_tables(db: sqlite3.Connection) -> dict[str, int]:
    """Return how many rows each table holds, less empty tables and search indexes."""
    listed = db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall()
    indexes = tuple(name for name, sql in listed if sql.upper().startswith("CREATE VIRTUAL"))
    counts = {}
    for name, _ in listed:
        if not name.startswith(("sqlite_", *indexes)):
            quoted = name.replace('"', '""')
            counts[name] = db.execute(f'SELECT count(*) FROM "{quoted}"').fetchone()[0]
    return {name: count for name, count in counts.items() if count}


@contextmanager
def foreign_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open another program's database read-only, and leave no files beside it.

    Rows that are still in its write-ahead log are seen.
    """
    live = Path(f"{path.resolve()}-wal").exists()
    try:
        with closing(
            sqlite3.connect(
                f"{path.resolve().as_uri()}?{'mode=ro' if live else 'immutable=1'}", uri=True
            )
        ) as db:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode(errors="replace")
            if (pages := db.execute("PRAGMA page_count").fetchone()[0]) and not live:
                page = db.execute("PRAGMA page_size").fetchone()[0]
                if pages * page > path.stat().st_size:
                    raise sqlite3.DatabaseError("the file is cut short")
            yield db
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(
            ("SQLITE_FULL", "SQLITE_BUSY", "SQLITE_IOERR_WRITE")
        ):
            raise  # it is our own database that cannot be written
        raise InvalidInput(
            "importing.unreadable_database", path=str(path), cause=str(error)
        ) from error
