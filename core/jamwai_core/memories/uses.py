"""Uses, and the promotion and prediction that follow from them. None of this moves a search score."""

from ..store import Store
from . import record
from .record import Memory

MAX_PROMOTED = 20  # in a scope
_SUCCESSIVE_DAYS = 1 / 24  # two uses further apart than this are unrelated
WARM_SINCE = "max(promoted_at, ifnull(last_used_at, ''))"


def count(
    store: Store, memories: list[Memory], project: int, session: int | None, reason: str
) -> None:
    """The uses of one request, best first. A memory counts once in a session."""
    last = store.rows(
        "SELECT memory, time FROM (SELECT * FROM uses WHERE project = ? ORDER BY id DESC LIMIT 20)"
        " ORDER BY session IS ? DESC, id DESC LIMIT 1",
        *(project, session),
    )
    earlier = last[0]["memory"] if last and last[0]["time"] >= store.ago(_SUCCESSIVE_DAYS) else None
    for memory in reversed(memories):
        new = "INSERT OR IGNORE INTO uses(memory, session, project, time, reason) VALUES (?, ?, ?, ?, ?)"
        if not store.run(new, memory.id, session, project, store.now(), reason).rowcount:
            continue
        cold = (memory.last_used_at or "") < store.ago(store.settings.demote_after_days)
        streak = 1 if cold else memory.streak + 1
        store.run(
            "UPDATE memories SET uses = uses + 1, streak = ?, last_used_at = ? WHERE id = ?",
            *(streak, store.now(), memory.id),
        )
        if streak >= store.settings.promote_after_uses and not memory.promoted_at:
            promote(store, memory)
        if earlier and earlier != memory.id:
            store.run(
                "INSERT INTO transitions VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
                *(project, earlier, memory.id),
            )


def promote(store: Store, memory: Memory) -> None:
    store.run("UPDATE memories SET promoted_at = ? WHERE id = ?", store.now(), memory.id)
    others = f"m.promoted_at IS NOT NULL AND m.project = ? AND m.id != ? ORDER BY m.pinned DESC, {WARM_SINCE} DESC"
    for coldest in record.select(store, others, memory.project, memory.id)[MAX_PROMOTED - 1 :]:
        if not coldest.pinned:
            demote(store, coldest)


def demote(store: Store, memory: Memory) -> None:
    store.run("UPDATE memories SET promoted_at = NULL, streak = 0 WHERE id = ?", memory.id)


def demote_unused(store: Store) -> int:
    unused = f"m.promoted_at IS NOT NULL AND NOT m.pinned AND {WARM_SINCE} < ?"
    found = record.select(store, unused, store.ago(store.settings.demote_after_days))
    for memory in found:
        demote(store, memory)
    return len(found)
