"""A host's conversation."""

from dataclasses import dataclass

from .redact import redact
from .store import Store


@dataclass
class Session:
    id: int
    host: str
    name: str
    project: int
    attended: bool  # a person was typing, rather than a script
    language: str  # of the latest prompt
    muted: bool  # the turn is about something to forget, so its reply is not captured


def find(store: Store, host: str, name: str, project: int) -> Session | None:
    rows = store.rows(
        "SELECT id, host, name, project, attended, language, muted FROM sessions"
        " WHERE host = ? AND name = ? AND project = ?",
        *(host, redact(name[:200]), project),
    )
    return Session(*rows[0]) if rows else None


def enter(
    store: Store, host: str, name: str, project: int, attended: bool = True, time: str | None = None
) -> Session:
    store.run(
        "INSERT OR IGNORE INTO sessions(host, name, project, attended, last_at) SELECT ?1, ?2, ?3, ?4, ?5"
        " WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE host = ?1 AND name = ?2 AND project = ?3)",
        *(host, redact(name[:200]), project, attended, time or store.now()),
    )
    session = find(store, host, name, project)
    assert session
    return session


def begin_turn(store: Store, session: Session, language: str, muted: bool) -> None:
    session.language, session.muted = language, muted
    store.run(
        "UPDATE sessions SET language = ?, muted = ? WHERE id = ?", language, muted, session.id
    )
