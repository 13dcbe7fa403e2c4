"""Uses, and the promotion and prediction that follow from them. None of it moves a search score."""

from typing import TypedDict

from ..projects.projects import in_scope, within
from ..storage.store import Store
from ..storage.table_rules import CASCADES, TableRules, sql
from . import record
from .memory import Memory
from .reference import is_reference

_MOST_PROMOTED = 20  # in a scope
_SUCCESSIVE_DAYS = 1 / 24  # two uses further apart than this are unrelated
_LATEST = 20  # uses that are looked back on
_WARM_SINCE = "max(promoted_at, ifnull(last_used_at, ''))"

RULES = TableRules(
    tables=("uses", "transitions"),
    erase_memory=CASCADES,
    merge_memories=sql("UPDATE OR IGNORE uses SET memory = :kept WHERE memory = :old"),
    erase_project=sql(
        "DELETE FROM uses WHERE project = :old", "DELETE FROM transitions WHERE project = :old"
    ),
    merge_projects=sql(
        "UPDATE uses SET project = :kept WHERE project = :old",
        "UPDATE OR REPLACE transitions SET project = :kept WHERE project = :old",
    ),
)


class Use(TypedDict):
    """One occasion on which a memory was used."""

    time: str
    reason: str


def _here(project: int | None) -> str:
    return within(None if project is None else [project], "project")


def count(
    store: Store, memories: list[Memory], project: int, session: int | None, reason: str
) -> None:
    """Count the uses of one request, best first. A memory counts once in a session."""
    earlier = _last_used(store, project, session)
    new = (
        "INSERT OR IGNORE INTO uses(memory, session, project, time, reason) VALUES (?, ?, ?, ?, ?)"
    )
    for memory in reversed(memories):
        if not store.run(new, memory.id, session, project, store.now(), reason).rowcount:
            continue
        cold = (memory.last_used_at or "") < store.ago(store.settings.demote_after_days)
        streak = 1 if cold else memory.streak + 1
        store.run(
            "UPDATE memories SET uses = uses + 1, streak = ?, last_used_at = ? WHERE id = ?",
            *(streak, store.now(), memory.id),
        )
        if streak >= store.settings.promote_after_uses and not (
            memory.promoted_at or is_reference(memory)
        ):
            promote(store, memory)
        if earlier and earlier != memory.id:
            store.run(
                "INSERT INTO transitions VALUES (?, ?, ?, 1)"
                " ON CONFLICT DO UPDATE SET count = count + 1",
                *(project, earlier, memory.id),
            )


def _last_used(store: Store, project: int, session: int | None) -> int | None:
    """Return the memory that was used just now, in this session if one was."""
    rows = store.rows(
        "SELECT memory, time FROM (SELECT * FROM uses WHERE project = ? ORDER BY id DESC LIMIT ?)"
        " ORDER BY session IS ? DESC, id DESC LIMIT 1",
        *(project, _LATEST, session),
    )
    return rows[0]["memory"] if rows and rows[0]["time"] >= store.ago(_SUCCESSIVE_DAYS) else None


def of(store: Store, memory_id: int) -> list[Use]:
    """Return a memory's latest 20 uses, newest first."""
    own = "SELECT time, reason FROM uses WHERE memory = ? ORDER BY id DESC LIMIT ?"
    return [{"time": time, "reason": why} for time, why in store.rows(own, memory_id, _LATEST)]


def used_since(store: Store, project: int | None, time: str) -> list[int]:
    """Return the memories of a project's latest 20 uses that were used since a time."""
    latest = f"SELECT * FROM uses WHERE {_here(project)} ORDER BY id DESC LIMIT {_LATEST}"
    return store.numbers(f"SELECT memory FROM ({latest}) WHERE time >= ?", time)


def followers(store: Store, project: int | None, memory_id: int) -> dict[int, int]:
    """Return how often each memory was used just after this one, the commonest first."""
    rows = store.rows(
        f"SELECT later, sum(count) FROM transitions WHERE earlier = ? AND {_here(project)}"
        " GROUP BY 1 ORDER BY 2 DESC",
        memory_id,
    )
    return {row[0]: row[1] for row in rows}


def prune(store: Store, before: str) -> None:
    """Delete the uses that are older than a time. Each memory keeps its total."""
    store.run("DELETE FROM uses WHERE time < ?", before)


def promote(store: Store, memory: Memory) -> None:
    """Put a memory in the hot cache. If its scope is full, the least recently used leaves."""
    store.run("UPDATE memories SET promoted_at = ? WHERE id = ?", store.now(), memory.id)
    others = (
        "m.promoted_at IS NOT NULL AND m.project = ? AND m.id != ?"
        f" ORDER BY m.pinned DESC, {_WARM_SINCE} DESC"
    )
    for coldest in record.select(store, others, memory.project, memory.id)[_MOST_PROMOTED - 1 :]:
        if not coldest.pinned:
            demote(store, coldest)


def demote(store: Store, memory: Memory) -> None:
    """Take a memory out of the hot cache, and reset its streak of uses."""
    store.run("UPDATE memories SET promoted_at = NULL, streak = 0 WHERE id = ?", memory.id)


def demote_unused(store: Store) -> int:
    """Demote the unpinned memories that have long gone unused, and return how many."""
    unused = f"m.promoted_at IS NOT NULL AND NOT m.pinned AND {_WARM_SINCE} < ?"
    found = record.select(store, unused, store.ago(store.settings.demote_after_days))
    for memory in found:
        demote(store, memory)
    return len(found)


def promoted(store: Store, project: int | None, warm_since: str) -> list[int]:
    """Return the promoted memories that were promoted or used since a time, most used first."""
    return store.numbers(
        f"SELECT id FROM memories m WHERE promoted_at IS NOT NULL AND {in_scope(project)}"
        f" AND {_WARM_SINCE} >= ?"
        f" ORDER BY confidence * (1 + min(streak, 10)) DESC, {_WARM_SINCE} DESC",
        warm_since,
    )
