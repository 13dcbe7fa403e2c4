"""The log of what a model was given, and why.

It holds ids and reasons. The exact words are in `sent_texts`.
"""

import json
from enum import StrEnum
from typing import NotRequired, TypedDict

from ..projects.projects import within
from ..storage import meta
from ..storage.store import EACH, Store, Value, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql
from . import sessions

RULES = TableRules(
    tables=("injections",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=CASCADES,
    merge_projects=sql(sessions.moving_to_twins("injections")),
)


class Moment(StrEnum):
    """The point in a session at which text was given to the model."""

    START = "start"
    RESUME = "resume"  # what a context that kept its opening still lacks
    PROMPT = "prompt"
    ERROR = "error"
    TRIGGER = "trigger"  # after calls that all worked
    GUARD = "guard"
    HOT_CACHE = "hot_cache"


class Item(TypedDict):
    """One memory in an injection, with the reason for which it was chosen."""

    id: int
    reason: str
    score: float | None
    interaction: NotRequired[int]  # the call that triggered it, if another caused the injection


class Injection(TypedDict):
    """A record of one piece of text that was added to a model's context."""

    id: int
    session: int
    host: str
    project: str | None
    moment: str
    interaction: int | None  # the prompt or the failure that brought it
    time: str
    characters: int
    items: list[Item]


def add(
    store: Store, session: int, moment: Moment, cause: int | None, text: str, items: list[Item]
) -> int:
    """Log an injection and return its id. Only the text's length and hash are kept here."""
    return store.insert(
        "injections",
        session=session,
        moment=moment,
        interaction=cause,
        time=store.now(),
        characters=len(text),
        digest=meta.salted(store, text),
        items=json.dumps(items),
    )


def was_sent(store: Store, session: int, moment: Moment, text: str) -> bool:
    """Return whether a session has already been given this exact text at this moment."""
    sent = "SELECT 1 FROM injections WHERE session = ? AND moment = ? AND digest = ?"
    return store.exists(sent, session, moment, meta.salted(store, text))


def _select(store: Store, where: str, *arguments: Value) -> list[Injection]:
    rows = store.rows(
        "SELECT j.*, s.host, nullif(p.name, 'global') AS project FROM injections j"
        " CROSS JOIN sessions s ON s.id = j.session JOIN projects p ON p.id = s.project"
        f" WHERE {where}",
        *arguments,
    )
    return [
        {
            "id": row["id"],
            "session": row["session"],
            "host": row["host"],
            "project": row["project"],
            "moment": row["moment"],
            "interaction": row["interaction"],
            "time": row["time"],
            "characters": row["characters"],
            "items": json.loads(row["items"]),
        }
        for row in rows
    ]


def page(
    store: Store, projects: list[int] | None, limit: int, offset: int, moment: str | None = None
) -> list[Injection]:
    """Return one page of the injections of some projects, newest first."""
    where = f"{within(projects, 's.project')} AND moment = ifnull(?, moment)"
    return _select(store, f"{where} ORDER BY j.id DESC LIMIT ? OFFSET ?", moment, limit, offset)


def by_ids(store: Store, ids: list[int]) -> list[Injection]:
    """Return the injections with these ids, in no set order."""
    return _select(store, f"j.id IN {EACH}", each(ids))


def of_memory(store: Store, memory: int, limit: int) -> list[Injection]:
    """Return the injections that held a memory, newest first.

    Only the latest 5,000 injections are searched.
    """
    recent = "j.id > (SELECT max(id) - 5000 FROM injections)"
    return _select(
        store, f"{recent} AND instr(items, ?) ORDER BY j.id DESC LIMIT ?", f'"id": {memory},', limit
    )


def count_in_session(store: Store, session: int) -> int:
    """Return how many injections a session has had."""
    return store.number("SELECT count(*) FROM injections WHERE session = ?", session)


def characters_by_day(store: Store, projects: list[int] | None, since: str) -> dict[str, int]:
    """Return how many characters were injected on each local day since a time."""
    return store.counts(
        "SELECT date(time, 'localtime'), sum(characters) FROM injections"
        f" JOIN sessions s ON s.id = session WHERE {within(projects, 's.project')}"
        " AND time >= ? GROUP BY 1",
        since,
    )


def prune(store: Store, before: str) -> None:
    """Delete the injections that are older than a time."""
    store.run("DELETE FROM injections WHERE time < ?", before)
