"""The prompts and memories that no run of "distill memory" has read yet."""

import sqlite3
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ..memories import lookup, pool, record
from ..memories.memory import Memory
from ..memories.reference import FROM_A_DOCUMENT, FROM_PROSE
from ..projects.projects import in_scope
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules

_AGAIN_DAYS = 7  # after which what was shown for a judgement, and got none, is shown again
_SAMPLE = 200  # prompts, whose lengths stand for all
_PROMPTS = (
    "FROM interactions INDEXED BY interactions_unread"
    " WHERE kind = 'prompt' AND read_in IS NULL AND project = ?"
)
_IMPORTED = "attended AND NOT turns AND language = ''"  # no hook has seen a prompt of the session

RULES = TableRules(
    tables=("read_memories",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,
)


class Topic(StrEnum):
    """Why a memory is put to the agent."""

    RULE = "rule"
    CANDIDATE = "candidate"
    STALE = "stale"
    UNCUED = "uncued"


class Amount(NamedTuple):
    """How many texts there are, and about how many bytes they hold."""

    number: int
    size: int


_SERVED = f"m.state = 'active' AND {record.PRESENT}"
_WANTED = {
    Topic.RULE: f"{_SERVED} AND {FROM_A_DOCUMENT} AND NOT {FROM_PROSE} AND m.guards = '[]'",
    Topic.CANDIDATE: "m.state = 'candidate'",
    Topic.STALE: f"m.id IN ({lookup.STALE}) AND {_SERVED} AND NOT {FROM_A_DOCUMENT}",
    Topic.UNCUED: f"m.cues = '[]' AND NOT m.pinned AND m.origin != 'file' AND {_SERVED}",
}
_READ = "SELECT 1 FROM read_memories r WHERE r.memory = m.id AND r.digest = m.digest"


def _unread(store: Store, project: int, topic: Topic) -> str:
    since = store.ago(_AGAIN_DAYS) if topic in (Topic.CANDIDATE, Topic.STALE) else ""
    read = f"{_READ} AND r.topic = '{topic}' AND r.time >= '{since}'"
    return f"{in_scope(project)} AND {_WANTED[topic]} AND NOT EXISTS ({read})"


def memories(store: Store, project: int, topic: Topic, limit: int) -> list[Memory]:
    """Return a topic's unread memories: rules in their files' order, and others newest first."""
    order = "m.id" if topic is Topic.RULE else "m.id DESC"
    ids = pool.first(store, _unread(store, project, topic), order, limit)
    return record.select(store, f"m.id IN {EACH} ORDER BY {order}", each(ids))


def amount_of_memories(store: Store, project: int, topic: Topic, longest: int) -> Amount:
    """Measure a topic's unread memories, each cut to a length."""
    return Amount(*pool.measure(store, _unread(store, project, topic), longest))


def is_read(store: Store, memory: int, topic: str) -> bool:
    """Return whether a memory, as it is worded now, has lately been put to the agent on a topic."""
    lately = f"m.id = ? AND EXISTS ({_READ} AND topic = ? AND time >= ?)"
    return bool(record.select(store, lately, memory, topic, store.ago(_AGAIN_DAYS)))


def prompts(store: Store, project: int, limit: int) -> list[tuple[int, bool]]:
    """Return unread prompts, each with whether a person typed it.

    The session with the newest comes first, and each session's prompts are in order.
    """
    newest = f"SELECT session {_PROMPTS} ORDER BY time DESC, id DESC LIMIT ?"
    found: list[sqlite3.Row] = []
    for session in dict.fromkeys(store.numbers(newest, project, limit)):
        found += store.rows(
            "SELECT i.id, attended FROM sessions s CROSS JOIN interactions i ON i.session = s.id"
            " WHERE s.id = ? AND kind = 'prompt' AND read_in IS NULL ORDER BY i.id LIMIT ?",
            *(session, limit - len(found)),
        )
    return [(prompt, bool(attended)) for prompt, attended in found]


def amount_of_prompts(store: Store, project: int, longest: int) -> Amount:
    """Count the unread prompts, and estimate their size from the newest, each cut to a length."""
    number = store.number(f"SELECT count(*) {_PROMPTS}", project)
    sample = f"SELECT substr(content, 1, ?) AS text {_PROMPTS} ORDER BY time DESC LIMIT {_SAMPLE}"
    mean = store.number(f"SELECT avg(length(CAST(text AS BLOB))) FROM ({sample})", longest, project)
    return Amount(number, int(number * mean))


def mark_read(
    store: Store, batch: int, prompt_ids: list[int], shown: Iterable[tuple[int, str, str]]
) -> None:
    """Record that a run has read prompts, and memories (each an id, a topic and a digest)."""
    store.run(f"UPDATE interactions SET read_in = ? WHERE id IN {EACH}", batch, each(prompt_ids))
    for memory, topic, digest in shown:
        if lookup.digests(store, [memory]):  # it may have been erased meanwhile
            row = memory, topic, digest, store.now(), batch
            store.run("REPLACE INTO read_memories VALUES (?, ?, ?, ?, ?)", *row)


def take_back(store: Store, batch: int) -> None:
    """Make what a run has read unread again."""
    store.run("UPDATE interactions SET read_in = NULL WHERE read_in = ?", batch)
    store.run("DELETE FROM read_memories WHERE batch = ?", batch)


def imported_among(store: Store, ids: list[int]) -> dict[int, int]:
    """Return the sessions of these interactions that may be kept longer, with their projects.

    Those are a person's imported sessions that have unread prompts, and were not kept longer yet.
    """
    rows = store.rows(
        f"SELECT id, project FROM sessions WHERE {_IMPORTED} AND NOT kept_longer"
        " AND id IN (SELECT session FROM interactions"
        f" WHERE id IN {EACH} AND kind = 'prompt' AND read_in IS NULL AND binned_at IS NULL)",
        each(ids),
    )
    return {row["id"]: row["project"] for row in rows}


def keep_longer(store: Store, sessions: Iterable[int]) -> None:
    """Have the retention of these sessions count from now."""
    chosen = each(sessions)
    store.run(f"UPDATE sessions SET kept_longer = 1 WHERE id IN {EACH}", chosen)
    store.run(f"UPDATE interactions SET stored_at = ? WHERE session IN {EACH}", store.now(), chosen)


def imported_sessions(store: Store, project: int) -> int:
    """Count the sessions of a person that came into a project by an import."""
    said = "SELECT 1 FROM interactions WHERE session = sessions.id AND kind = 'prompt'"
    own = f"SELECT count(*) FROM sessions WHERE project = ? AND {_IMPORTED} AND EXISTS ({said})"
    return store.number(own, project)
