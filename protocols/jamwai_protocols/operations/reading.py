"""Operations that read."""

from jamwai_core import interactions, projects
from jamwai_core import profile as profiles
from jamwai_core.errors import InvalidInput, StoreError
from jamwai_core.log import log
from jamwai_core.memories import gate, links, record, states, uses
from jamwai_core.memories import hot_cache as hot
from jamwai_core.redact import redact
from jamwai_core.search import history as past
from jamwai_core.search import ranking
from jamwai_core.storage.database import explained

from ..events import context
from .call import Call, Json, bounded

_LONGEST_QUERY = 20_000
_A_USE = 0.1  # a top hit that scores less was not what the caller was looking for


def _query(text: str) -> str:
    if not text.strip():
        raise InvalidInput("The query is empty. Say what to look for.")
    return redact(text[:_LONGEST_QUERY])


def _semantic(call: Call, semantic: bool) -> Json:
    if semantic:
        return {"semantic": True}
    chosen = "JAMWAI_MODEL is none." if call.store.settings.keywords_only else None
    return {
        "semantic": False,
        "why_keywords": chosen or call.message.get("problem") or "The model is not loaded yet.",
    }


def recall(
    call: Call,
    query: str,
    limit: int = 8,
    kind: str | None = None,
    tag: str | None = None,
    related: bool = False,
    use: bool = True,
) -> Json:
    store, limit = call.store, min(bounded(limit), 1000)
    found = ranking.search(
        store,
        call.view,
        _query(query),
        kind=kind and gate.choice("kind", kind, record.KINDS),
        tag=tag,
        limit=limit,
    )
    hits = ranking.precedence(store, found.hits, asked=True)
    results = [hit.json() for hit in hits]
    if related:
        reached = links.related(store, call.view, [hit.memory.id for hit in hits], max(limit, 8))
        results += [{**memory.json(), "score": 0.0, "via": edge} for memory, edge in reached]
    if use and hits and hits[0].score >= _A_USE:
        try:
            with explained(store.settings.database), store.write():
                again = not store.run(
                    "INSERT OR IGNORE INTO requests VALUES (?, ?, '{}')",
                    call.message["id"],
                    store.now(),
                ).rowcount
                if not again:
                    top = record.served_among(store, None, [hits[0].memory.id])
                    uses.count(store, top, call.project, call.session_id, "recall")
        except StoreError as error:
            log(store.settings.home, "recall", error)  # the answer matters more than the count
    return {"results": results, **_semantic(call, found.semantic)}


def listing(
    call: Call,
    state: str = "active",
    kind: str | None = None,
    limit: int = 50,
    offset: int = 0,
    tag: str | None = None,
    holding: str | None = None,
) -> Json:
    gate.choice("state", state, (*record.STATES, "all"))
    where = (
        f"{'1' if state == 'all' else 'm.state = ?1'} AND {record.in_scope(call.view)} AND m.kind = ifnull(?2, m.kind)"
        " AND (?3 IS NULL OR EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ?3))"
        " AND (?4 IS NULL OR instr(lower(m.content), lower(?4)))"
    )
    filters = (
        state,
        kind and gate.choice("kind", kind, record.KINDS),
        tag,
        holding and redact(holding),
    )
    page = f"SELECT id FROM memories m WHERE {where} ORDER BY id DESC LIMIT ?5 OFFSET ?6"
    found = record.select(
        call.store, f"m.id IN ({page}) ORDER BY m.id DESC", *filters, bounded(limit), offset
    )
    total = call.store.value(f"SELECT count(*) FROM memories m WHERE {where}", *filters)
    return {"results": [memory.json() for memory in found], "total": total}


def show(call: Call, id: int) -> Json:
    store, memory = call.store, call.memory(id)
    chain = [*states.predecessors(store, memory), memory, *states.successors(store, memory)]
    used = store.rows(
        "SELECT time, reason FROM uses WHERE memory = ? ORDER BY id DESC LIMIT 20", id
    )
    said = store.column(
        "SELECT interaction FROM sources WHERE memory = ? ORDER BY 1 DESC LIMIT 10", id
    )
    return {
        **memory.json(),
        "chain": [one.json() for one in chain] if len(chain) > 1 else [],
        "versions": record.wordings(store, id),
        "links": links.of(store, [id]),
        "recent_uses": [dict(row) for row in used],
        "said_in": interactions.shown(store, None, said),
    }


def profile(call: Call) -> Json:
    found = profiles.of(call.store, call.view)
    groups = {
        name: [memory.json() for memory in getattr(found, name)]
        for name in ("pinned", "preferences", "lessons")
    }
    return {**groups, "sections": found.sections}


def hot_cache(call: Call) -> Json:
    store = call.store
    items = hot.items(store, call.view)
    ids = store.column("SELECT id FROM memories WHERE promoted_at IS NOT NULL")
    promoted = record.served_among(store, call.view, ids)
    opening = context.opening(store, call.view, set())
    return {
        "results": [
            {**memory.json(), "reason": why, "demotes_at": hot.demotion_time(store, memory)}
            for memory, why in items
        ],
        "promoted": [
            {**memory.json(), "demotes_at": hot.demotion_time(store, memory)} for memory in promoted
        ],
        "session_start": opening.text(),
    }


def stats(call: Call) -> Json:
    store, scope, within = call.store, record.in_scope(call.view), interactions.within(call.history)
    held = store.rows(f"SELECT state, kind, count(*) FROM memories m WHERE {scope} GROUP BY 1, 2")
    kinds = store.pairs(f"SELECT kind, count(*) FROM interactions i WHERE {within} GROUP BY 1")
    oldest, newest = store.rows(f"SELECT min(time), max(time) FROM interactions i WHERE {within}")[
        0
    ]
    by_state = {state: sum(row[2] for row in held if row[0] == state) for state in record.STATES}
    active = f"SELECT count(*) FROM memories m WHERE +state = 'active' AND {record.in_scope(call.view, '+project')}"
    return {
        "project": projects.name_of(store, call.view or 0),
        "memories": by_state["active"],
        "kinds": {
            kind: sum(row[2] for row in held if row[:2] == ("active", kind))
            for kind in record.KINDS
        },
        "states": by_state,
        "pinned": store.value(f"{active} AND id IN (SELECT id FROM memories WHERE pinned)"),
        "promoted": store.value(
            f"{active} AND id IN (SELECT id FROM memories WHERE promoted_at IS NOT NULL)"
        ),
        "interactions": sum(kinds.values()),
        "interaction_kinds": kinds,
        "oldest": oldest,
        "newest": newest,
        "distilled_at": store.meta("maintained_at"),
        "database": str(store.settings.database),
        "bytes": store.value("PRAGMA page_count") * store.value("PRAGMA page_size"),
        **_semantic(call, bool(store.engine and store.engine.ready)),
    }


def history(call: Call, query: str | None = None, kind: str | None = None, limit: int = 20) -> Json:
    kind = kind and gate.choice("kind", kind, interactions.KINDS)
    if not query:
        return {"results": interactions.latest(call.store, call.history, kind, bounded(limit))}
    results, semantic = past.search(
        call.store, call.history, _query(query), kind, min(bounded(limit), 1000)
    )
    return {"results": results, **_semantic(call, semantic)}
