"""What guards have done and seen in each session. It holds ids and salted hashes, and no text."""

from enum import StrEnum

from ..history import sessions
from ..storage import meta
from ..storage.store import Store
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql

_ONE = "FROM guard_marks WHERE session = ? AND memory = ? AND mark = ? AND about = ?"
RULES = TableRules(
    tables=("guard_marks", "denials"),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE denials SET memory = :kept WHERE memory = :old"),
    erase_project=UNAFFECTED,  # marks go with their sessions, and a denial then names none
    merge_projects=sql(sessions.moving_to_twins("denials")),
)


class Mark(StrEnum):
    LIFTED = "lifted"  # by the user
    PASSED = "passed"  # a required command has succeeded since the last edit
    WARNED = "warned"  # a call has been stopped once for the lack of one


def mark(store: Store, session: int, memory: int, what: Mark, about: str = "") -> None:
    row = session, memory, what, meta.salted(store, about), store.now()
    store.run("INSERT OR IGNORE INTO guard_marks VALUES (?, ?, ?, ?, ?)", *row)


def drop_lifts(store: Store, session: int, since: str) -> None:
    """Put back in force the guards that were lifted in a session after a time."""
    recent = "DELETE FROM guard_marks WHERE session = ? AND mark = 'lifted' AND time >= ?"
    store.run(recent, session, since)


def unmark(store: Store, session: int, memory: int, what: Mark, about: str) -> None:
    store.run(f"DELETE {_ONE}", session, memory, what, meta.salted(store, about))


def has(store: Store, session: int, memory: int, what: Mark, about: str = "") -> bool:
    return store.exists(f"SELECT 1 {_ONE}", session, memory, what, meta.salted(store, about))


def note_edit(store: Store, session: int) -> None:
    store.run("DELETE FROM guard_marks WHERE session = ? AND mark != 'lifted'", session)


def note_denial(store: Store, session: int, memory: int) -> None:
    store.insert("denials", memory=memory, session=session, time=store.now())


def denials(store: Store, memory: int) -> tuple[int, str | None]:
    """Return how often a guard has stopped a call, and when it last did."""
    row = store.rows("SELECT count(*), max(time) FROM denials WHERE memory = ?", memory)[0]
    return row[0], row[1]
