"""One connection to the database, with what every operation needs beside it."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import times
from .settings import Settings
from .storage.database import connect
from .text.analyser import Analyser, analyser_for

if TYPE_CHECKING:
    from .semantic.engine import Engine

Clock = Callable[[], float]
EACH = "(SELECT value FROM json_each(?))"  # for `IN {EACH}`, with `each(values)` as the argument


def each(values: Iterable[object]) -> str:
    return json.dumps(list(values))


class Store:
    """Used by one thread at a time. Without an engine, search is by keywords."""

    def __init__(
        self, settings: Settings, *, clock: Clock = time.time, timeout: float = 30
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.engine: Engine | None = None
        self.db = connect(settings.database, settings.home, timeout)
        self._analyser: Analyser | None = None

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @property
    def analyser(self) -> Analyser:
        if self._analyser is None:
            self._analyser = analyser_for(self.settings.home)
        return self._analyser

    def now(self) -> str:
        return times.iso(self.clock())

    def ago(self, days: float) -> str:
        return times.iso(self.clock() - days * times.DAY)

    def run(self, sql: str, *arguments: object) -> sqlite3.Cursor:
        return self.db.execute(sql, arguments)

    def rows(self, sql: str, *arguments: object) -> list[sqlite3.Row]:
        return self.db.execute(sql, arguments).fetchall()

    def column(self, sql: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, arguments)]

    def pairs(self, sql: str, *arguments: object) -> dict[Any, Any]:
        return {row[0]: row[1] for row in self.db.execute(sql, arguments)}

    def value(self, sql: str, *arguments: object) -> Any:
        rows = self.rows(sql, *arguments)
        return rows[0][0] if rows else None

    def insert(self, table: str, **values: object) -> int:
        marks = ", ".join("?" * len(values))
        return (
            self.run(
                f"INSERT INTO {table}({', '.join(values)}) VALUES ({marks})", *values.values()
            ).lastrowid
            or 0
        )

    def meta(self, key: str, default: Any = None) -> Any:
        found = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if found is None else found

    def set_meta(self, key: str, value: object) -> None:
        self.run("REPLACE INTO meta VALUES (?, ?)", key, value)

    @contextmanager
    def write(self, *, keep: bool = True) -> Iterator[None]:
        """All or nothing. Blocks nest, and `keep=False` is a dry run."""
        outer = not self.db.in_transaction
        self.db.execute("BEGIN IMMEDIATE" if outer else "SAVEPOINT block")
        done = False
        try:
            yield
            if keep:
                self.db.execute("COMMIT" if outer else "RELEASE block")
                done = True
        finally:
            if not done and self.db.in_transaction:
                for statement in ("ROLLBACK",) if outer else ("ROLLBACK TO block", "RELEASE block"):
                    self.db.execute(statement)

    def give_way(self) -> None:
        """Between batches of long work: SQLite's lock is not fair, and a waiting hook polls for it."""
        if not self.db.in_transaction:
            time.sleep(0.025)
