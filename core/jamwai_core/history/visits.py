"""The repositories that a session has touched beside its own project."""

from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from . import sessions
from .given import Context

RULES = TableRules(
    tables=("visits",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=sql("DELETE FROM visits WHERE project = :old"),
    merge_projects=sql(
        sessions.moving_to_twins("visits"),
        "UPDATE OR REPLACE visits SET project = :kept WHERE project = :old",
    ),
)


def note(store: Store, context: Context, project: int, turn: int, *, changed: bool) -> None:
    """Record that a call has touched a project below the session's parent folder."""
    store.run(
        "INSERT INTO visits(session, agent, project, turn, changed, time, is_below)"
        " VALUES (?, ?, ?, ?, ?, ?, 1)"
        " ON CONFLICT DO UPDATE SET turn = excluded.turn, time = excluded.time, is_below = 1,"
        " changed = excluded.changed OR (changed AND turn = excluded.turn)",
        *(context.session, context.agent, project, turn, changed, store.now()),
    )


def note_elsewhere(store: Store, context: Context, project: int) -> None:
    """Record that a context has been given memories of a project that its session does not see."""
    store.run(
        "INSERT OR IGNORE INTO visits(session, agent, project, turn, changed, time, is_below)"
        " VALUES (?, ?, ?, 0, 0, ?, 0)",
        *(context.session, context.agent, project, store.now()),
    )


def elsewhere(store: Store, context: Context) -> list[int]:
    """Return the projects of `note_elsewhere`."""
    own = "SELECT project FROM visits WHERE session = ? AND agent = ? AND NOT is_below"
    return store.numbers(own, context.session, context.agent)


def of(store: Store, session: int) -> list[int]:
    """Return the touched projects below a session's folder, first the one that it works in.

    That is one of its latest turn, and there one that it changed comes before one that it read.
    """
    own = (
        "SELECT project FROM visits WHERE session = ? AND is_below"
        " ORDER BY turn DESC, changed DESC, time DESC"
    )
    return list(dict.fromkeys(store.numbers(own, session)))


def not_introduced(store: Store, context: Context) -> list[int]:
    """Return the touched projects whose memories a context has not been offered, latest first."""
    return store.numbers(
        "SELECT project FROM visits WHERE session = ? AND agent = ? AND NOT introduced"
        " ORDER BY time DESC, project",
        *(context.session, context.agent),
    )


def note_introduced(store: Store, context: Context, project: int) -> None:
    """Record that a context has been offered a project's memories."""
    store.run(
        "UPDATE visits SET introduced = 1 WHERE session = ? AND agent = ? AND project = ?",
        *(context.session, context.agent, project),
    )
