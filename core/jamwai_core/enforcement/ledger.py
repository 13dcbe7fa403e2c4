"""What guards have done and seen in each session. It holds ids and salted hashes, and no text."""

from enum import StrEnum

from ..guards.situation import Run, RunOutcome
from ..storage import meta
from ..storage.store import Store
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules

_AGENTS_COMMAND = "agents_command"
_COMMAND_DAYS = 1 / 144  # ten minutes, after which a call that never reported its end is over

RULES = TableRules(
    tables=("guard_marks", "required_runs"),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Mark(StrEnum):
    """What has happened to a memory's guards, or to one violation of them."""

    LIFTED = "lifted"  # by the user, for the session
    LIFTED_ONCE = "lifted_once"  # for the next call that it would stop
    ASKED = "asked"  # the call has been put to the user
    APPROVED = "approved"  # and then it ran
    EXCUSED = "excused"  # a change that was let through once, and is now on disk
    WARNED = "warned"  # a soft guard has stopped the agent
    RAISED = "raised"  # the agent has been sent back for it at the end of a turn
    TOLD = "told"  # the user has been told that it stayed broken


class Marks:
    """One session's marks."""

    def __init__(self, store: Store, session: int) -> None:
        """Read nothing yet. Session 0 is one that has done and lifted nothing."""
        self._store, self._session = store, session

    def has(self, memory: int, mark: Mark, about: str = "") -> bool:
        """Return whether a mark is set."""
        return self._store.exists(
            "SELECT 1 FROM guard_marks WHERE session = ? AND memory = ? AND mark = ? AND about = ?",
            *(self._session, memory, mark, meta.salted(self._store, about)),
        )

    def add(self, memory: int, mark: Mark, about: str = "", call: str = "") -> None:
        """Set a mark. `call` names the call that an `ASKED` mark waits for."""
        store = self._store
        row = self._session, memory, mark, meta.salted(store, about), store.now(), call
        store.run("REPLACE INTO guard_marks VALUES (?, ?, ?, ?, ?, ?)", *row)

    def remove(self, memory: int, mark: Mark) -> None:
        """Take away a memory's marks of one sort."""
        own = "DELETE FROM guard_marks WHERE session = ? AND memory = ? AND mark = ?"
        self._store.run(own, self._session, memory, mark)

    def approve(self, call: str) -> None:
        """Note that a call has run, so that whatever was asked about it has been approved."""
        asked = "session = ? AND mark = 'asked' AND call = ?"
        if self._store.exists(f"SELECT 1 FROM guard_marks WHERE {asked}", self._session, call):
            approved = f"UPDATE OR REPLACE guard_marks SET mark = 'approved' WHERE {asked}"
            self._store.run(approved, self._session, call)

    def drop_lifts(self, since: str) -> None:
        """Put back in force the guards that were lifted after a time."""
        lifts = "DELETE FROM guard_marks WHERE session = ? AND mark LIKE 'lifted%' AND time >= ?"
        self._store.run(lifts, self._session, since)


def allowing_sessions(store: Store, memory: int) -> set[int]:
    """Return the sessions in which the user lifted a memory's guards, or said yes to one."""
    allowed = "memory = ? AND mark IN ('lifted', 'approved', 'excused')"
    return set(store.numbers(f"SELECT session FROM guard_marks WHERE {allowed}", memory))


def note_agents_command(store: Store, *, is_running: bool) -> None:
    """Note that an agent's shell begins or ends one of our commands that can add a guard."""
    meta.put(store, _AGENTS_COMMAND, store.now() if is_running else "")


def is_agents_command(store: Store) -> bool:
    """Return whether such a command is under way, so that a new guard is taken for the agent's."""
    return meta.text(store, _AGENTS_COMMAND) >= store.ago(_COMMAND_DAYS)


def note_run(store: Store, session: int, tree: str, pattern: str, run: Run) -> None:
    """Keep the latest run of a required command in a working tree."""
    row = session, meta.salted(store, f"{tree}\0{pattern}"), *run
    store.run("REPLACE INTO required_runs VALUES (?, ?, ?, ?)", *row)


def last_run(store: Store, session: int, tree: str, pattern: str) -> Run | None:
    """Return the latest run of a required command in a working tree."""
    own = "SELECT outcome, time FROM required_runs WHERE session = ? AND about = ?"
    rows = store.rows(own, session, meta.salted(store, f"{tree}\0{pattern}"))
    return Run(RunOutcome(rows[0][0]), rows[0][1]) if rows else None
