"""Searching interactions. A turn is scored by its own words and meaning, and by its session's."""

from collections import Counter, defaultdict

from .. import times
from ..history import interactions, reading, sessions, turns
from ..history.interactions import InteractionKind
from ..history.reading import InteractionJson
from ..history.turns import Limits
from ..indexes import Indexed, keywords
from ..projects.projects import within
from ..storage.store import EACH, Store, each
from .period import Period, period
from .searcher import Searcher

_POSTINGS, _PROPOSED = 1000, 60
_SESSION_MEANING_WEIGHT, _REPLY_WEIGHT = 1.2, 0.7
_PERIOD_WEIGHT, _NEAR_PERIOD_WEIGHT = 0.5, 0.35
_TOLD_WITHIN = 4 * times.DAY  # what happened on a day is often spoken of a little later
_UNPROPOSED = 0.7
_CLOSE = 0.3  # a turn that shares no word must be this close in meaning
_REPEAT = 0.8  # each further turn of a session counts for this much of the one before
_SCANNED = 5000
_WITHIN_LIMITS = 1000  # the latest turns of a named time or file, which are all scored


def search(
    searcher: Searcher,
    projects: list[int] | None,
    text: str,
    kind: InteractionKind | None,
    limit: int,
    limits: Limits,
) -> tuple[list[InteractionJson], bool]:
    """Return the best turns first, and whether meaning played a part.

    Where only prompts are wanted, a reply that matches stands for its prompt.
    """
    store, engine, index = searcher.store, searcher.ready_engine, Indexed.INTERACTION
    size, wanted = interactions.last_id(store), keywords.query_terms(store, text)
    query = keywords.look_up(store, index, wanted, projects, size, _POSTINGS)
    as_prompts = kind is InteractionKind.PROMPT
    of_kind = "+i.kind IN (?, 'reply')" if as_prompts else "+i.kind = ifnull(?, i.kind)"
    allowed = f"{within(projects, '+i.project')} AND {of_kind} AND {limits.sql('+i')}"

    def sessions_of(ids: list[int]) -> dict[int, int]:
        chosen = f"SELECT id, session FROM interactions i WHERE id IN {EACH} AND {allowed}"
        return {row["id"]: row["session"] for row in store.rows(chosen, each(ids), kind)}

    session_of = sessions_of(list({row for rows in query.rows.values() for row in rows}))
    breadth = max(_PROPOSED, limit * 2)
    matching = [row for row in query.likeliest(None) if row in session_of]
    named = period(text, store.clock())
    ids = list(dict.fromkeys([*_during(store, named, matching)[:breadth], *matching[:breadth]]))
    if limits != Limits():  # the indexes propose from all of the history, and may miss a small part
        inside = reading.latest_ids(store, projects, None, _WITHIN_LIMITS, limits, said_only=True)
        session_of.update(narrowed := sessions_of(inside))
        ids = list(dict.fromkeys([*ids, *narrowed]))
    meaning: dict[int, float] = {}
    near = None
    if engine and size:
        engine.catch_up(store, index)
        vector = engine.query(store, text)
        for count in (breadth, breadth * 12):
            near = engine.nearest(store, index, vector, count)
            found = sessions_of(near or [])
            if len(found) >= breadth // 2 or len(near or []) < count // 2:
                break
        session_of.update(found)
        close = [row for row in near or [] if row in found][: breadth * 2]
        ids = list(dict.fromkeys([*ids, *close]))
        if near is not None and (blobs := engine.blobs(store, index, ids)):
            cosines = engine.space.closeness(vector, list(blobs.values()))
            meaning = dict(zip(blobs, cosines, strict=True))
    terms = keywords.terms_of(store, index, ids)
    words = query.scores(terms)
    ids = [row for row in terms if words[row] or meaning.get(row, 0) >= _CLOSE]
    proposed = list({session_of[row] for row in ids})
    whole = _session_words(store, projects, query, session_of, proposed)
    scores = _with_sessions(store, named, whole, {row: words[row] for row in ids}, meaning)
    order = sorted(scores, key=lambda row: (scores[row], row), reverse=True)
    if not any(query.rows.values()) and text.strip():  # part of a word, or stop words only
        newest = f"SELECT * FROM interactions i WHERE {allowed} ORDER BY id DESC LIMIT {_SCANNED}"
        holding = f"SELECT id FROM ({newest}) WHERE instr(lower(content), lower(?)) LIMIT ?"
        order = list(dict.fromkeys([*store.numbers(holding, kind, text.strip(), limit), *order]))
    if as_prompts:
        order = _as_prompts(store, order, scores)
    shown = reading.shown(store, projects, order[: limit + 20])[:limit]
    for item in shown:
        item["score"] = round(scores.get(item["id"], 0), 3)
    return shown, near is not None or bool(engine and not size)


def _as_prompts(store: Store, order: list[int], scores: dict[int, float]) -> list[int]:
    """Put each turn's prompt in the place of its best hit, and give it that hit's score."""
    prompts = turns.prompts_of(store, order)
    for row, prompt in prompts.items():
        scores[prompt] = max(scores.get(prompt, 0), scores.get(row, 0))
    return list(dict.fromkeys(prompts[row] for row in order if row in prompts))


def _during(store: Store, named: Period | None, ids: list[int]) -> list[int]:
    """Return those of the turns that lie in the named time, in the order given."""
    if named is None:
        return []
    return store.numbers(
        "SELECT i.id FROM json_each(?) j CROSS JOIN interactions i ON i.id = j.value"
        " WHERE +time >= ? AND +time < ? ORDER BY j.key",
        *(each(ids), times.iso(named.start), times.iso(named.end)),
    )


def _lift(named: Period, time: float) -> float:
    """Return by what share a turn's score rises for lying in the named time, or near it."""
    if named.start <= time < named.end:
        return _PERIOD_WEIGHT
    is_near = named.start - times.DAY <= time < named.end + _TOLD_WITHIN
    return _NEAR_PERIOD_WEIGHT if is_near else 0


def _with_sessions(
    store: Store,
    named: Period | None,
    whole: dict[int, float],
    words: dict[int, float],
    meaning: dict[int, float],
) -> dict[int, float]:
    """Score each turn together with its session. `whole` has the sessions' keyword scores."""
    by_session = defaultdict(list)
    for row in store.rows(
        f"SELECT id, session, kind, time FROM interactions WHERE id IN {EACH}", each(words)
    ):
        by_session[row["session"]].append(row)
    scores = {}
    for session, rows in by_session.items():
        closest = sorted(
            (meaning[row["id"]] for row in rows if row["id"] in meaning), reverse=True
        )[:3] or [0.0]
        # A turn that was not proposed is further away than those that were.
        sense = (sum(closest) + (3 - len(closest)) * closest[-1] * _UNPROPOSED) / 3
        shared = whole[session] + _SESSION_MEANING_WEIGHT * sense
        own = {
            # A reply has no vector, and borrows the meaning of its session's closest prompt.
            row["id"]: meaning.get(row["id"], closest[0] * _REPEAT)
            + words[row["id"]] * (_REPLY_WEIGHT if row["kind"] == "reply" else 1)
            for row in rows
        }
        # In proportion, so that the right day cannot make up for the wrong subject.
        for row in rows:
            lift = _lift(named, times.seconds(row["time"])) if named else 0
            own[row["id"]] += lift * (own[row["id"]] + shared)
        for place, turn in enumerate(sorted(own, key=lambda turn: (own[turn], turn), reverse=True)):
            scores[turn] = (own[turn] + shared) * _REPEAT**place
    return scores


def _session_words(
    store: Store,
    projects: list[int] | None,
    query: keywords.Query,
    session_of: dict[int, int],
    proposed: list[int],
) -> dict[int, float]:
    """Score by BM25 with each session as one text, where a term counts once for each turn."""
    rows = store.rows(
        "SELECT j.value, (SELECT sum(length) FROM"
        " (SELECT length FROM interactions WHERE session = j.value LIMIT 100))"
        " FROM json_each(?) j",
        each(proposed),
    )
    lengths: dict[int, int] = {row[0]: row[1] for row in rows}
    usual = max(1.0, sum(lengths.values()) / max(1, len(lengths)))
    total = sessions.count(store, projects)
    scores, whole = dict.fromkeys(proposed, 0.0), 2.0
    for term, holders in query.rows.items():
        counts = Counter(session_of[turn] for turn in holders if turn in session_of)
        complete = len(holders) < _POSTINGS
        weight = keywords.rarity(len(counts), total) if complete else query.weights[term]
        whole += weight
        for session in scores.keys() & counts.keys():
            scores[session] += weight * keywords.presence(counts[session], lengths[session] / usual)
    return {session: score / whole for session, score in scores.items()}
