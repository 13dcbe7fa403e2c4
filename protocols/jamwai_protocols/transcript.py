"""A host's history in neutral terms, as its reader yields it to `jamwai import`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from jamwai_core.errors import InvalidInput
from jamwai_core.interactions import Interaction


@dataclass
class Entry:
    """A reader yields None in place of a row that is torn or unknown."""

    host: str
    session: str
    directory: str | None  # where the session was launched
    item: Interaction
    attended: bool = True


@contextmanager
def foreign_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Read-only, and without leaving files beside it. Rows that are still in its write-ahead log are seen."""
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
