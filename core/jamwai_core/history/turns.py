"""Turns: a prompt, with the calls and replies that follow it in its session."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..projects.projects import within
from ..storage.store import EACH, LIKE, Store, anywhere, each
from . import interactions
from .interactions import StoredInteraction

_END = 2**62  # beyond every id
_MOST_CALLS = 200  # of one turn, that are read
_MOST_WRITES = 2000  # calls that name a file, that are read
_PROMPTS = "FROM interactions WHERE session = i.session AND kind = 'prompt'"
_REPLIES = "FROM interactions WHERE session = i.session AND kind = 'reply'"


class Turn(NamedTuple):
    """The ids that bound a turn, and those of the replies on either side of its prompt."""

    prompt: int
    session: int
    end: int  # the session's next prompt
    reply: int | None  # the last one of the turn
    answers: int | None  # the reply that ended the turn before


@dataclass(frozen=True)
class Limits:
    """Which part of the history is wanted. A field that is left alone does not narrow it."""

    since: str = ""
    before: str = "~"  # which sorts after every time
    sessions: frozenset[int] | None = None

    def sql(self, row: str = "i") -> str:
        """Return the limits as a condition on an interaction."""
        during = f"{row}.time >= '{self.since}' AND {row}.time < '{self.before}'"
        if self.sessions is None:
            return during
        return f"{during} AND {row}.session IN ({', '.join(map(str, self.sessions))})"


def of_prompts(store: Store, prompts: list[int]) -> dict[int, Turn]:
    """Return the turn that each of these prompts began."""
    rows = store.rows(
        f"SELECT id, session, next, (SELECT max(id) {_REPLIES} AND id > i.id AND id < next),"
        f" (SELECT max(id) {_REPLIES} AND id < i.id AND id > previous)"
        f" FROM (SELECT id, session, ifnull((SELECT min(id) {_PROMPTS} AND id > i.id), {_END})"
        f" AS next, ifnull((SELECT max(id) {_PROMPTS} AND id < i.id), 0) AS previous"
        f" FROM interactions i WHERE id IN {EACH}) i",
        each(prompts),
    )
    return {row[0]: Turn(*row) for row in rows}


def prompts_of(store: Store, ids: list[int]) -> dict[int, int]:
    """Return the prompt that began each interaction's turn, if that is stored."""
    rows = store.rows(
        f"SELECT id, (SELECT max(id) {_PROMPTS} AND id <= i.id)"
        f" FROM interactions i WHERE id IN {EACH}",
        each(ids),
    )
    return {own: prompt for own, prompt in rows if prompt}


def around(store: Store, interaction: int, reach: int) -> list[int]:
    """Return the prompt of an interaction's turn among those before and after it, in order."""
    near = (
        "SELECT p.id FROM interactions i JOIN interactions p ON p.session = i.session"
        " WHERE i.id = ? AND p.kind = 'prompt' AND p.id {} i.id ORDER BY p.id {} LIMIT ?"
    )
    own = min(interaction, _END)
    earlier = store.numbers(near.format("<=", "DESC"), own, reach + 1)
    return [*reversed(earlier), *store.numbers(near.format(">", "ASC"), own, reach)]


def commands_from_first_failure(store: Store, turn: Turn) -> list[StoredInteraction]:
    """Return a turn's shell commands from the first that failed, or none if none did."""
    own = "session = ? AND id >= ? AND id < ? AND tool_kind = 'shell'"
    failed = f"SELECT min(id) FROM interactions WHERE kind = 'error' AND {own}"
    if not (first := store.number(failed, turn.session, turn.prompt, turn.end)):
        return []
    where = f"kind IN ('tool_call', 'error') AND {own} ORDER BY +id LIMIT {_MOST_CALLS}"
    return interactions.select(store, where, turn.session, first, turn.end)


def calls_naming(
    store: Store, projects: list[int] | None, name: str, limits: Limits
) -> Iterator[tuple[StoredInteraction, str | None]]:
    """Yield the edits and commands that hold a name, newest first, with their session's folder."""
    where = (
        f"{within(projects, 'project')} AND {limits.sql()} AND kind = 'tool_call'"
        f" AND tool_kind IN ('edit', 'shell') AND outcome = 'ok' AND binned_at IS NULL"
        f" AND target {LIKE} ORDER BY time DESC, id DESC LIMIT {_MOST_WRITES}"
    )
    for call in interactions.select(store, where, anywhere(name)):
        yield call, store.text("SELECT folder FROM sessions WHERE id = ?", call.session)
