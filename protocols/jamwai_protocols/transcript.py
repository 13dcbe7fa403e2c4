"""A host's history in neutral terms, as its reader yields it to `jamwai import`."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from jamwai_core.decoding import open_json
from jamwai_core.errors import InvalidInput
from jamwai_core.history.capture import Interaction, of_tool
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories.memory import Draft

from .wire import Json, ToolCall

_SQLITE_MARK = b"SQLite format 3\0"


@dataclass
class Entry:
    host: str
    session: str
    directory: str | None  # where the session was launched
    item: Interaction
    attended: bool = True


@dataclass
class Note:
    """Something from a host's built-in memory."""

    draft: Draft
    directory: str | None  # of its project
    personal: bool  # it is about the user rather than the project


@dataclass
class Unreadable:
    """A row that is torn or unknown, or with a cause, a whole file."""

    cause: str | None = None


Found = Entry | Note | Unreadable


def interaction_of(call: ToolCall, time: str | None = None) -> Interaction:
    target = call["command"] or "\n".join(call["paths"]) or call["subject"]
    return of_tool(call["ref"], call["name"], call["kind"], target, call["error"], time)


def words_in(call: ToolCall, time: str | None = None) -> Interaction | None:
    """Return what the user said in the course of a call, which counts as a prompt."""
    said = call.get("said")
    return Interaction(InteractionKind.PROMPT, said, call["ref"], time) if said else None


def json_rows(path: Path) -> Iterator[Json | Unreadable]:
    with open_json(path) as file:
        for line in filter(str.strip, file):
            try:
                row = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError):
                row = None
            yield row if isinstance(row, dict) else Unreadable()


def first_row(path: Path) -> Json:
    """Return the row by which a file of JSON lines is recognised."""
    first = next(json_rows(path), None) if path.suffix == ".jsonl" and path.is_file() else None
    return first if isinstance(first, dict) else {}


def read_rows(
    rows: Iterable[Json | Unreadable], read: Callable[[Json], Iterable[Entry]]
) -> Iterator[Found]:
    """Give each row to a reader. One that is not as expected spoils no other."""
    for row in rows:
        try:
            yield from [row] if isinstance(row, Unreadable) else list(read(row))
        except (ValueError, LookupError, TypeError, AttributeError):
            yield Unreadable()


def is_database(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK


def rows_of(db: sqlite3.Connection, table: str) -> Iterator[Json]:
    """Yield no rows for a table that is absent."""
    return map(dict, db.execute(f"SELECT * FROM {table}") if table in tables_of(db) else ())


def tables_of(db: sqlite3.Connection) -> set[str]:
    return {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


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
        raise InvalidInput(f"Cannot read the database {path}: {error}.") from error
