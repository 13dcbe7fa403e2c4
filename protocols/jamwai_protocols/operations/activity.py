"""Operations that show a person what happened: activity, injections, sessions and the graph."""

import json
import sqlite3

from jamwai_core import interactions
from jamwai_core.errors import NotFound
from jamwai_core.memories import links, record
from jamwai_core.store import EACH, each

from .call import Call, Json

_DAYS = 30
_SESSIONS = (
    "SELECT s.id, s.host, s.name, s.last_at, nullif(p.name, 'global') AS project"
    " FROM sessions s JOIN projects p ON p.id = s.project"
)


def daily(call: Call) -> Json:
    """Counts for each of the last 30 days, in UTC."""
    store = call.store
    days = [store.ago(back)[:10] for back in reversed(range(_DAYS))]
    series = {name: dict.fromkeys(days, 0) for name in (*interactions.KINDS, "characters")}
    counted = (
        "SELECT kind, substr(time, 1, 10), count(*) FROM interactions i"
        f" WHERE {interactions.within(call.history)} AND time >= ?1 GROUP BY 2, 1"
        " UNION ALL SELECT 'characters', substr(time, 1, 10), sum(characters) FROM injections"
        f" JOIN sessions s ON s.id = session WHERE {interactions.within(call.history, 's.project')}"
        " AND time >= ?1 GROUP BY 2"
    )
    for name, day, count in store.rows(counted, days[0]):
        if day in series[name]:
            series[name][day] = count
    return {"days": days, **{name: list(counts.values()) for name, counts in series.items()}}


def _injection(call: Call, row: sqlite3.Row) -> Json:
    items = json.loads(row["items"])
    found = record.select(call.store, f"m.id IN {EACH}", each(item["id"] for item in items))
    memories = {memory.id: memory.json() for memory in found}
    cause = interactions.shown(call.store, None, [row["interaction"]] if row["interaction"] else [])
    given = [{**item, "memory": memories.get(item["id"])} for item in items]
    return {**row, "given": given, "cause": cause[0] if cause else None}


def injections(call: Call, limit: int, offset: int = 0) -> Json:
    rows = call.store.rows(
        "SELECT j.*, s.host, nullif(p.name, 'global') AS project FROM injections j"
        " CROSS JOIN sessions s ON s.id = j.session JOIN projects p ON p.id = s.project"
        f" WHERE {interactions.within(call.history, 's.project')} ORDER BY j.id DESC LIMIT ? OFFSET ?",
        *(limit, offset),
    )
    return {"results": [_injection(call, row) for row in rows]}


def sessions(call: Call, limit: int, offset: int = 0, host: str | None = None) -> Json:
    store, within = call.store, interactions.within(call.history, "s.project")
    page = f"{_SESSIONS} WHERE {within} AND s.host = ifnull(?, s.host) ORDER BY s.last_at DESC LIMIT ? OFFSET ?"
    results = []
    for row in store.rows(page, host, limit, offset):
        counts = store.pairs(
            "SELECT kind, count(*) FROM interactions WHERE session = ? GROUP BY 1", row["id"]
        )
        first = store.column(
            "SELECT id FROM interactions WHERE session = ? AND kind = 'prompt' LIMIT 3", row["id"]
        )
        opening = next(iter(interactions.shown(store, None, first)), {}).get("content")
        given = store.value("SELECT count(*) FROM injections WHERE session = ?", row["id"])
        results.append({**row, "counts": counts, "injections": given, "opening": opening})
    return {
        "results": results,
        "hosts": store.column("SELECT DISTINCT host FROM sessions ORDER BY 1"),
    }


def timeline(call: Call, id: int, limit: int, offset: int = 0) -> Json:
    store = call.store
    if not (session := store.rows(f"{_SESSIONS} WHERE s.id = ?", id)):
        raise NotFound(f"There is no session {id}.")
    page = store.rows(
        "SELECT time, 0 AS injected, id FROM interactions WHERE session = ?1"
        " UNION ALL SELECT time, 1, id FROM injections WHERE session = ?1 ORDER BY 1, 2, 3 LIMIT ?2 OFFSET ?3",
        *(id, limit, offset),
    )
    said = interactions.shown(store, None, [row["id"] for row in page if not row["injected"]])
    given = store.rows(
        f"SELECT * FROM injections WHERE id IN {EACH}",
        each(row["id"] for row in page if row["injected"]),
    )
    results = [*said, *({**_injection(call, row), "kind": "injection"} for row in given)]
    return {
        **session[0],
        "results": sorted(results, key=lambda item: item["time"]),
        "more": len(page) == limit,
    }


def graph(call: Call, limit: int) -> Json:
    """The newest links between memories in view."""
    shown = "{0}.state IN ('active', 'superseded') AND " + record.in_scope(call.view, "{0}.project")
    rows = call.store.rows(
        f"SELECT e.source, e.target, e.relation FROM {links.EDGES} e CROSS JOIN memories a ON a.id = e.source"
        f" CROSS JOIN memories b ON b.id = e.target WHERE {shown.format('a')} AND {shown.format('b')}"
        " ORDER BY max(e.source, e.target) DESC LIMIT ?",
        limit,
    )
    nodes = record.select(
        call.store,
        f"m.id IN {EACH}",
        each({row[end] for row in rows for end in ("source", "target")}),
    )
    return {"nodes": [memory.json() for memory in nodes], "edges": [dict(row) for row in rows]}
