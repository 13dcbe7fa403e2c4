"""Searching interactions. A turn is scored by its own words and meaning, and by those of its whole session."""

from collections import Counter, defaultdict
from typing import Any

from .. import interactions, times
from ..store import EACH, Store, each
from . import keywords
from .period import period

_POSTINGS, _PROPOSED = 1000, 60
_SESSION_MEANING_WEIGHT, _REPLY_WEIGHT, _PERIOD_WEIGHT = 1.2, 0.7, 0.5
_UNPROPOSED = 0.7
_CLOSE = 0.3  # a turn that shares no word must be this close in meaning
_REPEAT = 0.8  # each further turn of a session counts for this much of the one before
_SCANNED = 5000


def search(
    store: Store, projects: list[int] | None, text: str, kind: str | None, limit: int
) -> tuple[list[dict[str, Any]], bool]:
    """Best first, and whether meaning played a part."""
    size = store.value("SELECT ifnull(max(id), 0) FROM interactions")
    query = keywords.look_up(
        store, "interaction", keywords.query_terms(store, text), projects, size, _POSTINGS
    )
    allowed = f"{interactions.within(projects, '+i.project')} AND +i.kind = ifnull(?, i.kind)"

    def sessions_of(ids: list[int]) -> dict[int, int]:
        return store.pairs(
            f"SELECT id, session FROM interactions i WHERE id IN {EACH} AND {allowed}",
            each(ids),
            kind,
        )

    session_of = sessions_of(list({row for rows in query.rows.values() for row in rows}))
    breadth = max(_PROPOSED, limit * 2)
    ids = [row for row in query.likeliest(None) if row in session_of][:breadth]
    meaning: dict[int, float] = {}
    engine, near = store.engine, None
    if engine and engine.ready and size:
        engine.catch_up(store, "interaction")
        vector = engine.query(store, text)
        for count in (breadth, breadth * 12):
            near = engine.nearest(store, "interaction", vector, count)
            found = sessions_of(near or [])
            if len(found) >= breadth // 2 or len(near or []) < count // 2:
                break
        session_of.update(found)
        ids = list(
            dict.fromkeys([*ids, *[row for row in near or [] if row in found][: breadth * 2]])
        )
        if near is not None and (blobs := engine.blobs(store, "interaction", ids)):
            meaning = dict(
                zip(blobs, engine.space.closeness(vector, list(blobs.values())), strict=True)
            )
    terms = keywords.terms_of(store, "interaction", ids)
    words = query.scores(terms)
    ids = [row for row in terms if words[row] or meaning.get(row, 0) >= _CLOSE]
    whole = _session_words(
        store, projects, query, session_of, list({session_of[row] for row in ids})
    )
    scores = _with_sessions(store, text, whole, {row: words[row] for row in ids}, meaning)
    order = sorted(scores, key=lambda row: (scores[row], row), reverse=True)
    if not any(query.rows.values()) and text.strip():  # part of a word, or stop words only
        newest = f"SELECT * FROM interactions i WHERE {allowed} ORDER BY id DESC LIMIT {_SCANNED}"
        holding = f"SELECT id FROM ({newest}) WHERE instr(lower(content), lower(?)) LIMIT ?"
        order = list(dict.fromkeys([*store.column(holding, kind, text.strip(), limit), *order]))
    shown = interactions.shown(store, projects, order[: limit + 20])[:limit]
    semantic = near is not None or bool(not size and engine and engine.ready)
    return [{**item, "score": round(scores.get(item["id"], 0), 3)} for item in shown], semantic


def _with_sessions(
    store: Store,
    text: str,
    whole: dict[int, float],
    words: dict[int, float],
    meaning: dict[int, float],
) -> dict[int, float]:
    """`whole` is each session's keyword score."""
    named = period(text, store.clock())
    start, end = map(times.iso, named) if named else ("", "")
    turns = defaultdict(list)
    for row in store.rows(
        f"SELECT id, session, kind, time FROM interactions WHERE id IN {EACH}", each(words)
    ):
        turns[row["session"]].append(row)
    scores = {}
    for session, rows in turns.items():
        closest = sorted(
            (meaning[row["id"]] for row in rows if row["id"] in meaning), reverse=True
        )[:3] or [0.0]
        # A turn that was not proposed is further away than those that were.
        sense = (sum(closest) + (3 - len(closest)) * closest[-1] * _UNPROPOSED) / 3
        shared = whole[session] + _SESSION_MEANING_WEIGHT * sense
        own = {
            # A reply has no vector of its own, and borrows the meaning of its session's closest prompt.
            row["id"]: meaning.get(row["id"], closest[0] * _REPEAT)
            + words[row["id"]] * (_REPLY_WEIGHT if row["kind"] == "reply" else 1)
            for row in rows
        }
        for (
            row
        ) in rows:  # in proportion, so that the right day cannot make up for the wrong subject
            if start <= row["time"] < end:
                own[row["id"]] += _PERIOD_WEIGHT * (own[row["id"]] + shared)
        for place, turn in enumerate(sorted(own, key=lambda turn: (own[turn], turn), reverse=True)):
            scores[turn] = (own[turn] + shared) * _REPEAT**place
    return scores


def _session_words(
    store: Store,
    projects: list[int] | None,
    query: keywords.Query,
    session_of: dict[int, int],
    sessions: list[int],
) -> dict[int, float]:
    """BM25 with each session as one text, in which a term counts once for every turn that holds it."""
    sample = "SELECT sum(length) FROM (SELECT length FROM interactions WHERE session = j.value LIMIT 100)"
    lengths = store.pairs(f"SELECT j.value, ({sample}) FROM json_each(?) j", each(sessions))
    usual = max(1.0, sum(lengths.values()) / max(1, len(lengths)))
    total = store.value(
        f"SELECT count(*) FROM sessions WHERE {interactions.within(projects, 'project')}"
    )
    scores, whole = dict.fromkeys(sessions, 0.0), 2.0
    for term, rows in query.rows.items():
        counts = Counter(session_of[row] for row in rows if row in session_of)
        weight = (
            keywords.rarity(len(counts), total) if len(rows) < _POSTINGS else query.weights[term]
        )
        whole += weight
        for session in scores.keys() & counts.keys():
            scores[session] += weight * keywords.presence(counts[session], lengths[session] / usual)
    return {session: score / whole for session, score in scores.items()}
