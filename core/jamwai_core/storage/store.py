"""One connection to the database, with what every operation needs beside it."""

import json
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self, TypeVar

from .. import times
from ..settings import Settings
from ..text.analyser import Analyser, analyser_for
from .database import connect

Clock = Callable[[], float]
Value = str | int | float | bytes | None
Item = TypeVar("Item")
_LONGEST_TURN = 0.1  # seconds for which long work holds the write lock
EACH = "(SELECT value FROM json_each(?))"  # for `IN {EACH}`, with `each(values)` as the argument
CHECKOUT = ":checkout"  # in a query, the path of the checkout that the store is seen from
ALSO = ":also"  # in a query, the ids of the further scopes that are seen from there
LIKE = "LIKE ? ESCAPE '\\'"


def each(values: Iterable[int | str]) -> str:
    """Return the argument for `IN {EACH}`, which takes any number of values."""
    return json.dumps(list(values))


def anywhere(text: str) -> str:
    """Return the argument with which `{LIKE}` finds a text inside another."""
    return "%" + re.sub(r"([%_\\])", r"\\\1", text[:1000]) + "%"


@dataclass
class Batch:
    """Changes to memories that are undone together. It has an id once it holds one."""

    name: str
    id: int | None = None


class Store:
    """A connection to the database, with its settings and clock.

    Only one thread may use it at a time, and only core gives it SQL.
    """

    def __init__(
        self, settings: Settings, *, clock: Clock = time.time, timeout: float = 30
    ) -> None:
        """Open the database, creating or migrating it if need be."""
        self.settings = settings
        self.clock = clock
        self.db = connect(settings.database, settings.home, timeout)
        self.batch: Batch | None = None
        self._checkout, self._also = "NULL", "0"

    def seen_from(self, tree: str | None, also: Iterable[int] = ()) -> Self:
        """Return this store as seen from a checkout, on the same connection.

        The checkout decides which memories are stale, and whose shared files count. A folder above
        several repositories `also` sees some of their scopes.
        """
        view = copy(self)
        view._checkout = f"CAST(x'{os.fsencode(tree).hex()}' AS TEXT)" if tree else "NULL"
        view._also = ", ".join(f"{scope:d}" for scope in also) or "0"
        return view

    def in_batch(self, batch: Batch) -> Self:
        """Return this store on the same connection, with its changes going into a batch."""
        view = copy(self)
        view.batch = batch
        return view

    def __enter__(self) -> Self:
        """Return the store, which is closed when the block ends."""
        return self

    def __exit__(self, *_: object) -> None:
        """Close the store."""
        self.close()

    def close(self) -> None:
        """Close the connection, which views from `seen_from` and `in_batch` share."""
        self.db.close()

    @cached_property
    def analyser(self) -> Analyser:
        """Return the text analyser, with the user's glossary as it was at first use."""
        return analyser_for(self.settings.home)

    def now(self) -> str:
        """Return the clock's time in the form in which times are stored."""
        return times.iso(self.clock())

    def today(self) -> date:
        """Return the clock's day in the local calendar."""
        return date.fromtimestamp(self.clock())

    def ago(self, days: float) -> str:
        """Return the time some days ago in the form in which times are stored."""
        return times.iso(self.clock() - days * times.DAY)

    def run(self, sql: str, *arguments: Value) -> sqlite3.Cursor:
        """Execute a statement. `:checkout` and `:also` in it stand for those of this view."""
        spelt = sql.replace(CHECKOUT, self._checkout).replace(ALSO, self._also)
        return self.db.execute(spelt, arguments)

    def rows(self, sql: str, *arguments: Value) -> list[sqlite3.Row]:
        """Return all the rows of a query."""
        return self.run(sql, *arguments).fetchall()

    def numbers(self, sql: str, *arguments: Value) -> list[int]:
        """Return the first column of a query, which holds integers."""
        return [row[0] for row in self.rows(sql, *arguments)]

    def texts(self, sql: str, *arguments: Value) -> list[str]:
        """Return the first column of a query, which holds text."""
        return [row[0] for row in self.rows(sql, *arguments)]

    def number(self, sql: str, *arguments: Value) -> int:
        """Return the first value, or 0 if there is none."""
        return next(iter(self.numbers(sql, *arguments)), 0) or 0

    def text(self, sql: str, *arguments: Value) -> str | None:
        """Return the first value of a query, or None if there is none."""
        return next(iter(self.texts(sql, *arguments)), None)

    def exists(self, sql: str, *arguments: Value) -> bool:
        """Return whether a query has any row. All are fetched, so limit a large one."""
        return bool(self.rows(sql, *arguments))

    def counts(self, sql: str, *arguments: Value) -> dict[str, int]:
        """Return a query's second column, keyed by its first."""
        return {row[0]: row[1] for row in self.rows(sql, *arguments)}

    def insert(self, table: str, **values: Value) -> int:
        """Insert one row and return its id. Table and column names are not escaped."""
        marks = ", ".join("?" * len(values))
        sql = f"INSERT INTO {table}({', '.join(values)}) VALUES ({marks})"
        return self.run(sql, *values.values()).lastrowid or 0

    @contextmanager
    def write(self, *, keep: bool = True) -> Iterator[None]:
        """Run a block as one transaction. Blocks nest, and `keep=False` rolls it back."""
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
                undo = ("ROLLBACK",) if outer else ("ROLLBACK TO block", "RELEASE block")
                for statement in undo:
                    self.db.execute(statement)

    @contextmanager
    def write_durably(self) -> Iterator[None]:
        """Run a block as a transaction that outlasts a power cut.

        Inside another block, the outermost one decides how durable it is.
        """
        outer = not self.db.in_transaction
        if outer:
            self.db.execute("PRAGMA synchronous = FULL")
        try:
            with self.write():
                yield
        finally:
            if outer:
                self.db.execute("PRAGMA synchronous = NORMAL")

    def write_each(self, items: Iterable[Item], action: Callable[[Item], object]) -> None:
        """Act on many items in short transactions, between which other writers get their turn."""
        waiting = iter(items)
        while True:
            with self.write():
                deadline = time.monotonic() + _LONGEST_TURN
                for item in waiting:
                    action(item)
                    if time.monotonic() > deadline:
                        break
                else:
                    return
            self.give_way()

    @contextmanager
    def read(self) -> Iterator[None]:
        """Give one consistent view, whoever writes meanwhile. It holds no writer up."""
        self.db.execute("SAVEPOINT view")
        try:
            yield
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE view")

    def wait_for_writers(self, seconds: float) -> None:
        """Set how long a write waits for the lock before it fails as busy."""
        self.db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def give_way(self) -> None:
        """Pause between batches of long work: SQLite's lock is not fair, and a hook polls."""
        if not self.db.in_transaction:
            time.sleep(0.025)
