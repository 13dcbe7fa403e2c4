"""The log of what a model was given, and why. It holds ids and reasons; `sent_texts` the words."""

import json
from enum import StrEnum
from typing import TypedDict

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
    START = "start"
    RESUME = "resume"  # what a context that kept its opening still lacks
    PROMPT = "prompt"
    ERROR = "error"
    TRIGGER = "trigger"  # after calls that all worked
    GUARD = "guard"
    HOT_CACHE = "hot_cache"


class Item(TypedDict):
    id: int
    reason: str
    score: float | None


class Injection(TypedDict):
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
    where = f"{within(projects, 's.project')} AND moment = ifnull(?, moment)"
    return _select(store, f"{where} ORDER BY j.id DESC LIMIT ? OFFSET ?", moment, limit, offset)


def by_ids(store: Store, ids: list[int]) -> list[Injection]:
    return _select(store, f"j.id IN {EACH}", each(ids))


def of_memory(store: Store, memory: int, limit: int) -> list[Injection]:
    """Among the latest few thousand."""
    recent = "j.id > (SELECT max(id) - 5000 FROM injections)"
    return _select(
        store, f"{recent} AND instr(items, ?) ORDER BY j.id DESC LIMIT ?", f'"id": {memory},', limit
    )


def count_in_session(store: Store, session: int) -> int:
    return store.number("SELECT count(*) FROM injections WHERE session = ?", session)


def characters_by_day(store: Store, projects: list[int] | None, since: str) -> dict[str, int]:
    return store.counts(
        "SELECT date(time, 'localtime'), sum(characters) FROM injections"
        f" JOIN sessions s ON s.id = session WHERE {within(projects, 's.project')}"
        " AND time >= ? GROUP BY 1",
        since,
    )


def prune(store: Store, before: str) -> None:
    store.run("DELETE FROM injections WHERE time < ?", before)
