"""The record of what guards have stopped, each with its command or file."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import NamedTuple, TypedDict

from ..actions.heredocs import without_contents
from ..history import sessions
from ..history.capture import clean
from ..projects.projects import within
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, TableRules, sql

_LONGEST_SUBJECT = 300

RULES = TableRules(
    tables=("denials",),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE denials SET memory = :kept WHERE memory = :old"),
    erase_project=sql(  # a global guard keeps its count
        "UPDATE denials SET subject = NULL"
        " WHERE session IN (SELECT id FROM sessions WHERE project = :old)"
    ),
    merge_projects=sql(sessions.moving_to_twins("denials")),
)


class StopKind(StrEnum):
    """What a guard did."""

    DENIED = "denied"
    ASKED = "asked"
    SENT_BACK = "sent_back"  # at the end of a turn
    WENT_AHEAD = "went_ahead"  # it did not stop the agent again, and the rule stayed broken


class StopJson(TypedDict):
    """A stop as programs are shown it."""

    id: int
    memory: int
    session: int | None
    injection: int | None
    time: str
    kind: str
    rule: str | None
    guard: str | None  # its digest
    subject: str | None  # the command or the file, for as long as history is kept


class NewStop(NamedTuple):
    """What is recorded of one broken guard."""

    memory: int
    rule: str
    guard: str
    subject: str | None


def add(store: Store, session: int, kind: StopKind, stop: NewStop, injection: int | None) -> None:
    """Record a stop. Its command is redacted like all history, and loses any file's text."""
    subject = stop.subject and clean(without_contents(stop.subject), _LONGEST_SUBJECT)
    row = stop._replace(subject=subject)._asdict()
    store.insert(
        "denials", **row, session=session, injection=injection, kind=kind, time=store.now()
    )


def _select(store: Store, where: str, *arguments: str | int | None) -> list[StopJson]:
    rows = store.rows(f"SELECT * FROM denials WHERE {where}", *arguments)
    return [
        StopJson(
            id=row["id"],
            memory=row["memory"],
            session=row["session"],
            injection=row["injection"],
            time=row["time"],
            kind=row["kind"],
            rule=row["rule"],
            guard=row["guard"],
            subject=row["subject"],
        )
        for row in rows
    ]


def latest(store: Store, memory: int, limit: int, since: str = "") -> list[StopJson]:
    """Return a memory's latest stops, newest first."""
    return _select(store, "memory = ? AND time >= ? ORDER BY id DESC LIMIT ?", memory, since, limit)


def _of_projects(projects: list[int] | None) -> str:
    if projects is None:
        return "1"
    return f"session IN (SELECT id FROM sessions WHERE {within(projects, 'project')})"


def page(
    store: Store, projects: list[int] | None, memory: int | None, limit: int, offset: int
) -> list[StopJson]:
    """Return a page of the stops in some projects, of one memory or of all, newest first."""
    where = f"{_of_projects(projects)} AND memory = ifnull(?, memory)"
    return _select(store, f"{where} ORDER BY id DESC LIMIT ? OFFSET ?", memory, limit, offset)


def get(store: Store, stop: int) -> StopJson | None:
    """Return the stop with an id, if there is one."""
    return next(iter(_select(store, "id = ?", stop)), None)


def of_injection(store: Store, injection: int, memories: Iterable[int]) -> list[StopJson]:
    """Return the stops whose reason an injection gave. `memories` are the ones that it names."""
    return _select(store, f"memory IN {EACH} AND injection = ?", each(memories), injection)


def counts_by_day(store: Store, projects: list[int] | None, since: str) -> dict[str, int]:
    """Return how often the agent was stopped on each local day since a time."""
    return store.counts(
        f"SELECT date(time, 'localtime'), count(*) FROM denials WHERE {_of_projects(projects)}"
        " AND kind != 'went_ahead' AND time >= ? GROUP BY 1",
        since,
    )


def count(store: Store, memory: int) -> tuple[int, str | None]:
    """Return how often a memory's guards have stopped the agent, and when they last did."""
    counted = "SELECT count(*), max(time) FROM denials WHERE memory = ? AND kind != 'went_ahead'"
    row = store.rows(counted, memory)[0]
    return row[0], row[1]


def memories_in(store: Store, session: int) -> list[int]:
    """Return the memories whose guards have stopped something in a session."""
    return store.numbers("SELECT DISTINCT memory FROM denials WHERE session = ?", session)


def blank(store: Store, cleared: Callable[[str], str]) -> None:
    """Take erased text out of the commands and files."""
    for stop, subject in store.rows("SELECT id, subject FROM denials WHERE subject IS NOT NULL"):
        if (left := cleared(subject)) != subject:
            store.run("UPDATE denials SET subject = ? WHERE id = ?", left, stop)


def prune(store: Store, before: str) -> None:
    """Drop the commands and files of old stops. Their counts stay."""
    store.run("UPDATE denials SET subject = NULL WHERE time < ? AND subject IS NOT NULL", before)
