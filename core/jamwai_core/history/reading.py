"""History as a model or a person is shown it, and its counts."""

from collections.abc import Callable
from typing import NotRequired, TypedDict

from ..memories import withdrawn
from ..memories.memory import State
from ..projects import projects as project_table
from ..projects.projects import within
from ..storage.store import EACH, Store, each
from ..text.normal import fold
from .interactions import InteractionKind
from .turns import Limits

_SPARE = 50  # rows read beyond a limit, since some may be hidden


class InteractionJson(TypedDict):
    """An interaction as it is shown to a model or a person."""

    id: int
    session: str
    host: str
    project: str | None
    kind: str
    content: str
    time: str
    tool: str | None
    target: str | None
    outcome: str | None
    outdated: bool
    branch: str | None
    reply: NotRequired[str | None]  # to a prompt: the part that matches, or its start
    reply_outdated: NotRequired[bool]
    score: NotRequired[float]


def shown(store: Store, projects: list[int] | None, ids: list[int]) -> list[InteractionJson]:
    """Return interactions in the order given. This is the one read path of history.

    What stated a binned memory is hidden with it, and what stated a superseded or retired one is
    marked as outdated.
    """
    rows = store.rows(
        "SELECT i.*, s.name, s.host, nullif(p.name, 'global') AS project_name,"
        " ifnull(i.branch, s.branch) AS on_branch,"
        f" {withdrawn.STATES_STATED} AS stated FROM interactions i"
        " JOIN sessions s ON s.id = i.session JOIN projects p ON p.id = i.project"
        f" WHERE i.id IN {EACH} AND {within(projects, '+i.project')} AND binned_at IS NULL",
        each(ids),
    )
    outdated = withdrawn.texts(store, projects) if rows else []
    found: dict[int, InteractionJson] = {}
    for row in rows:
        text = fold(row["content"]) if outdated else ""
        states = set((row["stated"] or "").split(","))
        states.update(state for state, said in outdated if said in text)
        if State.BINNED not in states:
            found[row["id"]] = {
                "id": row["id"],
                "session": row["name"],
                "host": row["host"],
                "project": row["project_name"],
                "kind": row["kind"],
                "content": row["content"],
                "time": row["time"],
                "tool": row["tool"],
                "target": row["target"],
                "outcome": row["outcome"],
                "outdated": bool(states & {State.SUPERSEDED, State.RETIRED}),
                "branch": row["on_branch"],
            }
    return [found[interaction] for interaction in ids if interaction in found]


def forgotten_in(store: Store, projects: list[int] | None) -> Callable[[int, str], bool]:
    """Return a test of whether an interaction (an id and a text) is hidden with the bin."""
    stating = withdrawn.stating_binned(store)
    binned = [said for state, said in withdrawn.texts(store, projects) if state == State.BINNED]

    def is_forgotten(interaction: int, content: str) -> bool:
        text = fold(content) if binned else ""
        return interaction in stating or any(said in text for said in binned)

    return is_forgotten


def latest(
    store: Store,
    projects: list[int] | None,
    kind: InteractionKind | None,
    limit: int,
    limits: Limits | None = None,
) -> list[InteractionJson]:
    """Return the latest visible interactions of some projects, newest first."""
    ids = latest_ids(store, projects, kind, limit + _SPARE, limits or Limits())
    return shown(store, projects, ids)[:limit]


def latest_ids(
    store: Store,
    projects: list[int] | None,
    kind: InteractionKind | None,
    limit: int,
    limits: Limits,
    *,
    said_only: bool = False,
) -> list[int]:
    """Return the ids of the latest interactions, newest first. `said_only` leaves out calls."""
    said = "AND kind IN ('prompt', 'reply', 'summary')" if said_only else ""
    newest = (
        "SELECT time, id FROM interactions i WHERE project = ? AND kind = ifnull(?, kind)"
        f" {said} AND {limits.sql()} ORDER BY time DESC LIMIT ?"
    )
    everywhere = project_table.all_ids(store) if projects is None else projects
    rows = [tuple(row) for own in everywhere for row in store.rows(newest, own, kind, limit)]
    return [row for _, row in sorted(rows, reverse=True)[:limit]]


def first_prompt(store: Store, session: int) -> InteractionJson | None:
    """Return the first visible prompt among a session's first three."""
    first = "SELECT id FROM interactions WHERE session = ? AND kind = 'prompt' LIMIT 3"
    return next(iter(shown(store, None, store.numbers(first, session))), None)


def timeline(store: Store, session: int, limit: int, offset: int) -> tuple[list[int], list[int]]:
    """Return the ids of the interactions and of the injections on one page of a session."""
    page = store.rows(
        "SELECT time, 0 AS injected, id FROM interactions WHERE session = ?1 UNION ALL"
        " SELECT time, 1, id FROM injections WHERE session = ?1"
        " ORDER BY 1, 2, 3 LIMIT ?2 OFFSET ?3",
        *(session, limit, offset),
    )
    said = [row["id"] for row in page if not row["injected"]]
    return said, [row["id"] for row in page if row["injected"]]


def counts(store: Store, projects: list[int] | None) -> dict[str, int]:
    """Return how many interactions of each kind some projects have."""
    where = within(projects, "project")
    return store.counts(f"SELECT kind, count(*) FROM interactions WHERE {where} GROUP BY 1")


def counts_in_session(store: Store, session: int) -> dict[str, int]:
    """Return how many interactions of each kind a session has."""
    counted = "SELECT kind, count(*) FROM interactions WHERE session = ? GROUP BY 1"
    return store.counts(counted, session)


def counts_by_day(
    store: Store, projects: list[int] | None, since: str
) -> dict[tuple[str, str], int]:
    """Return how many interactions there were of each kind on each local day."""
    rows = store.rows(
        "SELECT kind, date(time, 'localtime'), count(*) FROM interactions"
        f" WHERE {within(projects, 'project')} AND time >= ? GROUP BY 2, 1",
        since,
    )
    return {(kind, day): count for kind, day, count in rows}


def span(store: Store, projects: list[int] | None) -> tuple[str | None, str | None]:
    """Return the times of the oldest and the newest interaction."""
    where = within(projects, "project")
    oldest, newest = store.rows(f"SELECT min(time), max(time) FROM interactions WHERE {where}")[0]
    return oldest, newest
