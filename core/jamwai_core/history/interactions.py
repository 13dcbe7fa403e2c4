"""The interactions table: what was asked, answered, run and summarised."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from ..errors import NotFound
from ..indexes import Indexed, keywords, vectors
from ..projects.projects import within
from ..storage import clock
from ..storage.snapshots import reserve_id
from ..storage.store import EACH, LIKE, Store, Value, anywhere, each
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from . import sent_texts, sessions

_LARGEST_ID = 2**62
_PAGE = 500


class InteractionKind(StrEnum):
    """What an interaction is."""

    PROMPT = "prompt"
    REPLY = "reply"
    SUMMARY = "summary"
    TOOL_CALL = "tool_call"
    ERROR = "error"


_EMBEDDED = (InteractionKind.PROMPT, InteractionKind.SUMMARY)


class StoredInteraction(NamedTuple):
    """A row. Its `kind` equals an `InteractionKind`, and its `tool_kind` a `ToolKind`."""

    id: int
    session: int
    project: int
    kind: str
    time: str
    content: str
    tool: str | None
    tool_kind: str | None
    target: str | None
    outcome: str | None
    binned_at: str | None


def select(store: Store, where: str, *arguments: Value) -> list[StoredInteraction]:
    """Return the interactions that a condition selects. Only core writes such conditions."""
    query = f"SELECT {', '.join(StoredInteraction._fields)} FROM interactions i WHERE {where}"
    return [StoredInteraction(*row) for row in store.rows(query, *arguments)]


def is_known(store: Store, key: str) -> bool:
    """Return whether an interaction with this key is stored, or once was."""
    known = "SELECT 1 FROM interactions WHERE key = ?1 UNION ALL SELECT 1 FROM seen WHERE key = ?1"
    return store.exists(known, key)


def insert(
    store: Store,
    key: str,
    row: StoredInteraction,
    *,
    branch: str | None = None,
    shows_failure: bool | None = None,
) -> int:
    """Store a row under a new id, and return that."""
    terms = store.analyser.terms(row.content)
    values = row._asdict() | {"id": None, "key": key, "length": len(terms)}
    values.update(branch=branch, shows_failure=shows_failure)
    new = store.insert("interactions", **values, stored_at=store.now())
    reserve_id(store.settings.home, "interactions", new)
    _index(store, row._replace(id=new), terms)
    return new


def _index(store: Store, row: StoredInteraction, terms: list[str]) -> None:
    keywords.put(store, Indexed.INTERACTION, row.id, row.project, terms)
    if row.kind in _EMBEDDED:
        vectors.queue(store, Indexed.INTERACTION, row.id)


def rewrite(store: Store, row: StoredInteraction, content: str, target: str | None) -> None:
    """Replace an interaction's text, and index it anew."""
    terms = store.analyser.terms(content)
    changed = (content, target, len(terms), row.id)
    store.run("UPDATE interactions SET content = ?, target = ?, length = ? WHERE id = ?", *changed)
    vectors.drop(store, Indexed.INTERACTION, [row.id])
    sent_texts.drop_quoting(store, [row.id])
    _index(store, row, terms)


def delete(store: Store, ids: list[int]) -> None:
    """Delete interactions. Their keys stay, so importing them again brings nothing back."""
    sent_texts.drop_quoting(store, ids)
    chosen = f"FROM interactions WHERE id IN {EACH}"
    store.run(f"INSERT OR IGNORE INTO seen SELECT key {chosen}", each(ids))
    store.run(f"DELETE {chosen}", each(ids))
    keywords.drop(store, Indexed.INTERACTION, ids)
    vectors.drop(store, Indexed.INTERACTION, ids)


def _delete_project(store: Store, project: int) -> None:
    delete(store, store.numbers("SELECT id FROM interactions WHERE project = ?", project))


RULES = TableRules(
    tables=("interactions", "seen"),
    erase_memory=UNAFFECTED,  # `erasure` finds those that stated it, and blanks its text in others
    merge_memories=UNAFFECTED,
    erase_project=_delete_project,
    merge_projects=sql(
        sessions.moving_to_twins("interactions"),
        "UPDATE interactions SET project = :kept WHERE project = :old",
    ),
)


def move_to_bin(store: Store, interaction: int, projects: list[int] | None) -> None:
    """Hide an interaction until the bin is emptied."""
    hidden = store.run(
        "UPDATE interactions SET binned_at = ifnull(binned_at, ?)"
        f" WHERE id = ? AND {within(projects, 'project')}",
        clock.steady(store),
        min(interaction, _LARGEST_ID),
    )
    if not hidden.rowcount:
        raise NotFound("memory_fields.no_interaction", id=interaction)
    sent_texts.drop_quoting(store, [interaction])


def by_ids(store: Store, ids: list[int]) -> list[StoredInteraction]:
    """Return the interactions with these ids."""
    return select(store, f"id IN {EACH}", each(ids))


def after(store: Store, last: int, limit: int) -> list[StoredInteraction]:
    """Return the interactions that follow an id, oldest first."""
    return select(store, "id > ? ORDER BY id LIMIT ?", last, limit)


def every(store: Store) -> Iterator[StoredInteraction]:
    """Yield all interactions, oldest first, without holding them all at once."""
    last = 0
    while page := after(store, last, _PAGE):
        yield from page
        last = page[-1].id


def holding(store: Store, words: list[str]) -> list[StoredInteraction]:
    """Return the interactions that hold all of some words."""
    where = " AND ".join([f"content {LIKE}"] * len(words))
    return select(store, where, *map(anywhere, words))


def last_prompt(store: Store, session: int) -> StoredInteraction | None:
    """Return a session's latest prompt."""
    found = select(store, "session = ? AND kind = 'prompt' ORDER BY id DESC LIMIT 1", session)
    return found[0] if found else None


def commands_before(store: Store, row: StoredInteraction, limit: int) -> list[StoredInteraction]:
    """Return the shell commands that came just before this one in its session, oldest first."""
    where = (
        "session = ? AND kind IN ('tool_call', 'error') AND +id < ? AND tool_kind = 'shell'"
        " AND target IS NOT NULL ORDER BY +id DESC LIMIT ?"
    )
    return select(store, where, row.session, row.id, limit)[::-1]


def stored_before(store: Store, time: str, up_to: int | None) -> list[int]:
    """Return the ids, up to a given one, of what was stored before a time."""
    old = "SELECT id FROM interactions WHERE stored_at < ? AND id <= ifnull(?, id)"
    return store.numbers(old, time, up_to)


def binned_before(store: Store, time: str) -> list[int]:
    """Return the ids of what was forgotten before a time."""
    return store.numbers("SELECT id FROM interactions WHERE binned_at < ?", time)


def last_id(store: Store) -> int:
    """Return the latest id, or 0."""
    return store.number("SELECT max(id) FROM interactions")


def last_finished(store: Store, project: int) -> int:
    """Return the latest interaction that ends a turn, or belongs to a session before the last."""
    latest = store.numbers(
        "SELECT id FROM sessions WHERE project = ? ORDER BY last_at DESC, id DESC LIMIT 2", project
    )
    ended = "SELECT max(id) FROM interactions WHERE session = ? AND (? OR kind = 'reply')"
    return max(
        (store.number(ended, session, place) for place, session in enumerate(latest)), default=0
    )


def projects_since(store: Store, time: str) -> list[int]:
    """Return the projects that have had a session since a time."""
    used = "SELECT 1 FROM sessions WHERE project = p.id AND last_at >= ?"
    return store.numbers(f"SELECT id FROM projects p WHERE EXISTS ({used})", time)


def recent_sessions(
    store: Store, project: int, up_to: int, limit: int
) -> list[tuple[int, int, int]]:
    """Return each session with its last interaction and their number, the latest first."""
    rows = store.rows(
        "SELECT s.id, max(i.id), count(*) FROM (SELECT id, last_at FROM sessions WHERE project = ?"
        " AND EXISTS (SELECT 1 FROM interactions WHERE session = sessions.id)"
        " ORDER BY last_at DESC, id DESC LIMIT ?) s JOIN interactions i ON i.session = s.id"
        " WHERE +i.id <= ? OR s.last_at < (SELECT time FROM interactions WHERE id = ?)"
        " GROUP BY s.id ORDER BY s.last_at DESC, s.id DESC",
        *(project, limit, up_to, up_to),
    )
    return [(row[0], row[1], row[2]) for row in rows]


def of_session(store: Store, session: int, up_to: int, limit: int) -> list[StoredInteraction]:
    """Return its latest interactions that are not forgotten, oldest first."""
    where = "session = ? AND +id <= ? AND binned_at IS NULL ORDER BY +id DESC LIMIT ?"
    return select(store, where, session, up_to, limit)[::-1]


def first_prompts(store: Store, session: int) -> list[int]:
    """Return the ids of a session's first few prompts."""
    own = "SELECT id FROM interactions WHERE session = ? AND kind = 'prompt' ORDER BY id LIMIT 6"
    return store.numbers(own, session)


class PastCall(NamedTuple):
    """A stored call that ran, as guards see it. With no target, it is the end of a turn."""

    id: int
    session: int
    time: str
    tool_kind: str | None
    target: str | None
    outcome: str | None
    folder: str | None
    branch: str | None
    shows_failure: bool | None


def past_calls(store: Store, project: int, since: str, limit: int) -> list[PastCall]:
    """Return a project's latest calls and ends of turns, in order within each session."""
    rows = store.rows(
        "SELECT i.id, session, time, tool_kind, iif(kind = 'reply', NULL, target), outcome, folder,"
        " i.branch, shows_failure FROM interactions i JOIN sessions s ON s.id = session"
        " WHERE i.project = ? AND time >= ? AND binned_at IS NULL"
        " AND (kind = 'reply' OR (target IS NOT NULL AND outcome != 'rejected'))"
        " ORDER BY time DESC LIMIT ?",
        *(project, since, limit),
    )
    return sorted((PastCall(*row) for row in rows), key=lambda call: (call.session, call.id))


def last_of_session(store: Store, session: int) -> int:
    """Return the id of a session's latest interaction."""
    return store.number("SELECT max(id) FROM interactions WHERE session = ?", session)


def last_said(store: Store) -> int:
    """Return the id of the latest interaction that is neither a call nor its error."""
    return store.number("SELECT id FROM interactions WHERE tool IS NULL ORDER BY id DESC LIMIT 1")


def extent(store: Store) -> tuple[int, int]:
    """Return the oldest interaction's id and how many are in the bin, which pruning changes."""
    binned = "SELECT count(*) FROM interactions WHERE binned_at IS NOT NULL"
    return store.number("SELECT min(id) FROM interactions"), store.number(binned)
