"""The stored state of a session's working trees: when its calls ran, and which files it changed.

It holds paths, times and hashes, and nothing of a file's text.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql

RULES = TableRules(
    tables=("session_trees", "call_spans", "session_files"),
    erase_memory=UNAFFECTED,  # `erasure` calls `drop_paths`
    merge_memories=UNAFFECTED,
    erase_project=sql("DELETE FROM session_trees WHERE project = :old"),
    merge_projects=sql("UPDATE session_trees SET project = :kept WHERE project = :old"),
)


class FileState(StrEnum):
    """Where the session's change to a file stands."""

    UNSEEN = "unseen"  # a call named the file, and git has not shown it as changed
    UNCOMMITTED = "uncommitted"
    COMMITTED = "committed"
    UNDONE = "undone"  # or put aside, as by a stash


class Source(IntEnum):
    """Where the changes that are made during a call come from."""

    OWN = 0
    MIXED = 1  # it also pulls, merges or switches branches
    GIT = 2  # it brings other work into the tree, as `git stash pop` does


@dataclass
class TrackedFile:
    """A file as it was last seen. Its `changed_at` is 0 unless the session has changed it."""

    signature: str = ""  # of its size and times
    digest: str = ""  # of its contents
    lines: list[int] | None = field(default_factory=list)  # hashes of those that a guard forbids
    changed_at: int = 0
    state: str = FileState.UNSEEN
    is_named: bool = False
    is_mixed: bool = False  # it holds someone else's uncommitted work too
    was_committed: bool | None = None
    original: str = ""  # its digest before the session changed it
    original_lines: list[int] | None = None  # its `lines` then, if they were seen
    own_digest: str = ""  # its digest as the session left it
    own_lines: list[int] = field(default_factory=list)


@dataclass
class TrackedTree:
    """A working tree that a session has touched."""

    id: int
    path: str
    project: int
    turn: int = -1  # in which the session last began a call that could change it
    turn_began: int = 0  # nanoseconds
    baseline: str = ""  # names the turn and the guards for which others' changes were noted
    head: str | None = None  # the commit at the last look


class Span(NamedTuple):
    """The time during which a call ran, in nanoseconds."""

    began: int
    ended: int
    source: int


def trees(store: Store, session: int) -> list[TrackedTree]:
    """Return the working trees that a session has touched."""
    columns = "id, path, project, turn, turn_began, baseline, head"
    rows = store.rows(f"SELECT {columns} FROM session_trees WHERE session = ?", session)
    return [TrackedTree(*row) for row in rows]


def enter(store: Store, session: int, path: str, project: int) -> TrackedTree:
    """Return a session's record of a working tree, which is made if it is new."""
    while not (known := [tree for tree in trees(store, session) if tree.path == path]):
        new = "INSERT OR IGNORE INTO session_trees(session, path, project) VALUES (?, ?, ?)"
        store.run(new, session, path, project)
    return known[0]


def save(store: Store, tree: TrackedTree, files: Iterable[tuple[str, TrackedFile]]) -> None:
    """Store a working tree's record, with those of its files that have changed."""
    store.run(
        "UPDATE session_trees SET turn = ?, turn_began = ?, baseline = ?, head = ? WHERE id = ?",
        *(tree.turn, tree.turn_began, tree.baseline, tree.head, tree.id),
    )
    rows = ((tree.id, path, json.dumps(asdict(file))) for path, file in files)
    store.db.executemany("REPLACE INTO session_files VALUES (?, ?, ?)", rows)


def renumber_turn(store: Store, session: int, old: int, new: int) -> None:
    """Count the work of a turn under a new number, once its prompt has proved to be the user's."""
    store.run("UPDATE session_trees SET turn = ? WHERE session = ? AND turn = ?", new, session, old)


def files(store: Store, tree: TrackedTree, paths: str | None = None) -> dict[str, TrackedFile]:
    """Return the records of a tree's files: all, or those in a list that `each` has made."""
    rows = store.rows(
        "SELECT path, record FROM session_files WHERE tree = ?1"
        + (" AND path IN (SELECT value FROM json_each(?2))" if paths else ""),
        tree.id,
        *filter(None, [paths]),
    )
    return {path: TrackedFile(**json.loads(record)) for path, record in rows}


def is_claimed(store: Store, tree: TrackedTree, path: str, signature: str) -> bool:
    """Return whether a call of another session named this file, and left it as it is now."""
    return store.exists(
        "SELECT 1 FROM session_trees t JOIN session_files f ON f.tree = t.id AND f.path = ?"
        " WHERE t.path = ? AND t.id != ? AND record ->> 'signature' = ?"
        " AND record ->> 'is_named' AND record ->> 'digest' = record ->> 'own_digest'",
        *(path, tree.path, tree.id, signature),
    )


def begin_call(store: Store, tree: TrackedTree, call: str, time: int, source: Source) -> None:
    """Note that a call is about to run. One that never reports its end counts for nothing."""
    store.run("DELETE FROM call_spans WHERE tree = ? AND call = ? AND ended IS NULL", tree.id, call)
    store.insert("call_spans", tree=tree.id, call=call, began=time, source=source)


def end_call(store: Store, tree: TrackedTree, call: str, time: int) -> int | None:
    """Note that a call has ended. Returns when the next one began, if one has."""
    began = store.numbers(
        "UPDATE call_spans SET ended = ? WHERE tree = ? AND call = ? AND ended IS NULL"
        " RETURNING began",
        *(time, tree.id, call),
    )
    later = "SELECT min(began) FROM call_spans WHERE tree = ? AND began > ? AND ended IS NULL"
    return (store.number(later, tree.id, began[0]) or None) if began else None


def spans(store: Store, tree: TrackedTree) -> list[Span]:
    """Return when the calls that have ended ran, the latest first."""
    ended = "SELECT began, ended, source FROM call_spans WHERE tree = ? AND ended ORDER BY 1 DESC"
    return [Span(*row) for row in store.rows(ended, tree.id)]


def drop_spans(store: Store, tree: TrackedTree) -> None:
    """Forget the calls so far, once their changes have been looked at."""
    store.run("DELETE FROM call_spans WHERE tree = ?", tree.id)


def drop_paths(store: Store, is_erased: Callable[[str], bool]) -> None:
    """Drop the records of files whose names hold erased text."""
    for path in filter(is_erased, store.texts("SELECT DISTINCT path FROM session_files")):
        store.run("DELETE FROM session_files WHERE path = ?", path)


def prune(store: Store, before: str) -> None:
    """Drop the records of sessions that have been idle since a time."""
    idle = "SELECT id FROM sessions WHERE last_at < ?"
    store.run(f"DELETE FROM session_trees WHERE session IN ({idle})", before)
