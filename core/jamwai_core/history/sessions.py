"""A host's conversation."""

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from ..errors import NotFound
from ..privacy.redact import redact
from ..projects.projects import within
from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql

_LONGEST_NAME = 200
# The sessions of project :old that project :kept has too, each with its twin there.
_TWINS = (
    "(SELECT one.id, twin.id AS twin FROM sessions one JOIN sessions twin USING (host, name)"
    " WHERE one.project = :old AND twin.project = :kept)"
)

RULES = TableRules(
    tables=("sessions",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=sql("DELETE FROM sessions WHERE project = :old"),
    merge_projects=sql(
        f"DELETE FROM sessions WHERE id IN (SELECT id FROM {_TWINS})",
        "UPDATE sessions SET project = :kept WHERE project = :old",
    ),
)


def moving_to_twins(table: str) -> str:
    """Return the statement that a table with a `session` column needs when projects merge."""
    return (
        f"UPDATE OR IGNORE {table} SET session = pair.twin FROM {_TWINS} pair"
        f" WHERE pair.id = {table}.session"
    )


@dataclass
class Session:
    """A conversation, as a request finds it."""

    id: int
    host: str
    name: str
    project: int
    attended: bool  # a person was typing, rather than a script
    language: str  # of the latest prompt
    muted: bool  # the turn is about something to forget, so its reply is not captured
    turns: int
    reminded_turn: int  # in which the agent last saved, or was reminded to
    owes_opening: bool
    ended_at: str | None
    stopped_at: str | None  # when its last turn ended, in a host that relays stop hooks
    branch: str | None  # at its last event
    owes_refusal: bool  # a turn ended with a broken guard, and the host could not refuse that


class PastSession(NamedTuple):
    """A conversation that can be handed off."""

    id: int
    host: str
    name: str
    last_at: str
    folder: str | None  # the checkout
    branch: str | None
    attended: bool
    ended_at: str | None


class SessionJson(TypedDict):
    """A session as programs are shown it."""

    id: int
    host: str
    name: str
    last_at: str
    project: str | None


def enter(
    store: Store,
    host: str,
    name: str,
    project: int,
    *,
    attended: bool = True,
    time: str | None = None,
) -> Session:
    """Return the session, which is created if it is new."""
    place = (host, redact(name[:_LONGEST_NAME]), project)
    known = (
        "SELECT id, host, name, project, attended, language, muted,"
        " turns, reminded_turn, owes_opening, ended_at, stopped_at, branch, owes_refusal"
        " FROM sessions WHERE host = ? AND name = ? AND project = ?"
    )
    while not (rows := store.rows(known, *place)):
        store.run(
            "INSERT OR IGNORE INTO sessions(host, name, project, attended, last_at)"
            " VALUES (?, ?, ?, ?, ?)",
            *(*place, attended, time or store.now()),
        )
    return Session(*rows[0])


def begin_turn(store: Store, session: Session, language: str, *, muted: bool) -> None:
    """Count a new turn, and note the language of its prompt."""
    session.language, session.muted, session.turns = language, muted, session.turns + 1
    store.run(
        "UPDATE sessions SET language = ?, muted = ?, turns = turns + 1 WHERE id = ?",
        *(language, muted, session.id),
    )


def note_reminder(store: Store, session: Session) -> None:
    """Note that the agent has saved in this turn, or has been reminded to."""
    session.reminded_turn = session.turns
    store.run("UPDATE sessions SET reminded_turn = turns WHERE id = ?", session.id)


def touch(store: Store, session: Session, time: str) -> None:
    """Note that a session was active at a time."""
    store.run("UPDATE sessions SET last_at = ?1 WHERE id = ?2 AND last_at < ?1", time, session.id)


def language_of(store: Store, session: Session) -> str:
    """Return a session's language, or before its first prompt, that of the latest session."""
    return session.language or latest_language(store)


def latest_language(store: Store) -> str:
    """Return the language of the user's latest session."""
    latest = "SELECT language FROM sessions WHERE language != '' ORDER BY id DESC LIMIT 1"
    return store.text(latest) or "en"


def ids_of(store: Store, project: int) -> list[int]:
    """Return the ids of a project's sessions."""
    return store.numbers("SELECT id FROM sessions WHERE project = ?", project)


def _shown(store: Store, where: str, *arguments: str | int | None) -> list[SessionJson]:
    rows = store.rows(
        "SELECT s.id, s.host, s.name, s.last_at, nullif(p.name, 'global')"
        f" FROM sessions s JOIN projects p ON p.id = s.project WHERE {where}",
        *arguments,
    )
    return [
        {"id": number, "host": host, "name": name, "last_at": last_at, "project": project}
        for number, host, name, last_at, project in rows
    ]


def get(store: Store, session: int) -> SessionJson:
    """Return a session by its id."""
    if not (found := _shown(store, "s.id = ?", session)):
        raise NotFound("memory_fields.no_session", id=session)
    return found[0]


def page(
    store: Store, projects: list[int] | None, host: str | None, limit: int, offset: int
) -> list[SessionJson]:
    """Return a page of sessions, the latest first."""
    where = f"{within(projects, 's.project')} AND s.host = ifnull(?, s.host)"
    return _shown(store, f"{where} ORDER BY s.last_at DESC LIMIT ? OFFSET ?", host, limit, offset)


def count(store: Store, projects: list[int] | None) -> int:
    """Count the sessions of some projects, or of all."""
    return store.number(f"SELECT count(*) FROM sessions WHERE {within(projects, 'project')}")


def hosts(store: Store) -> list[str]:
    """Return the hosts that have had a session."""
    return store.texts("SELECT DISTINCT host FROM sessions ORDER BY 1")


def prune(store: Store, before: str) -> None:
    """Drop the old sessions that nothing points to any more."""
    store.run(
        "DELETE FROM sessions WHERE last_at < ?"
        " AND NOT EXISTS (SELECT 1 FROM interactions WHERE session = sessions.id)"
        " AND NOT EXISTS (SELECT 1 FROM injections WHERE session = sessions.id)"
        " AND id NOT IN (SELECT session FROM witnesses)",
        before,
    )


def note_place(store: Store, session: Session, folder: str, branch: str | None) -> None:
    """Note the working tree and the branch that a session is on."""
    moved = "id = ?3 AND (folder IS NOT ?1 OR branch IS NOT ?2)"
    values = folder, branch and redact(branch), session.id
    session.branch = values[1]
    if store.exists(f"SELECT 1 FROM sessions WHERE {moved}", *values):
        store.run(f"UPDATE sessions SET folder = ?1, branch = ?2 WHERE {moved}", *values)


def latest(store: Store, project: int, limit: int, name: str | None = None) -> list[PastSession]:
    """Return the sessions that hold any history, a person's first, or the one of this name."""
    rows = store.rows(
        f"SELECT {', '.join(PastSession._fields)} FROM sessions WHERE project = ?1"
        " AND (?2 IS NULL OR ?2 IN (name, CAST(id AS TEXT)))"
        " AND EXISTS (SELECT 1 FROM interactions WHERE session = sessions.id)"
        " ORDER BY name IS NOT ?2, attended DESC, last_at DESC, id DESC LIMIT ?3",
        *(project, name, limit),
    )
    return [PastSession(*row) for row in rows]


def owe_opening(store: Store, session: Session, *, owes: bool) -> None:
    """Note whether the next event has to carry the opening."""
    session.owes_opening = owes
    store.run("UPDATE sessions SET owes_opening = ? WHERE id = ?", owes, session.id)


def note_end(store: Store, session: Session, *, ended: bool) -> None:
    """Note that a session is over, or that it has been taken up again."""
    session.ended_at, session.stopped_at = store.now() if ended else None, None
    changed = "UPDATE sessions SET ended_at = ?, stopped_at = NULL WHERE id = ?"
    store.run(changed, session.ended_at, session.id)


def note_stop(store: Store, session: Session) -> None:
    """Note that a turn has just ended."""
    session.stopped_at = store.now()
    store.run("UPDATE sessions SET stopped_at = ? WHERE id = ?", session.stopped_at, session.id)


def owe_refusal(store: Store, session: Session, *, owes: bool) -> None:
    """Note whether the agent has yet to hear of the guards that its last turn broke."""
    session.owes_refusal = owes
    store.run("UPDATE sessions SET owes_refusal = ? WHERE id = ?", owes, session.id)


def find(store: Store, project: int, host: str | None, name: str | None) -> int:
    """Return a project's session of this name, or 0. With no name, it is the latest open one."""
    return store.number(
        "SELECT id FROM sessions WHERE project = ?1"
        " AND iif(?3 IS NULL, ended_at IS NULL, host = ?2 AND name = ?3)"
        " ORDER BY last_at DESC, id DESC LIMIT 1",
        *(project, host, name and redact(name[:_LONGEST_NAME])),
    )
