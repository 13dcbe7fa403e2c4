"""The few memories that a project is likely to need next, whatever the prompt."""

from .. import times
from ..store import Store
from . import record
from .record import Memory
from .uses import WARM_SINCE

_RECENT, _RECENT_DAYS = 4, 3
_PREDICTED, _SEEN_AT_LEAST, _SHARE = 3, 2, 0.3


def pinned(store: Store, project: int | None) -> list[Memory]:
    ids = store.column(
        f"SELECT id FROM memories m WHERE pinned AND {record.in_scope(project)} ORDER BY project = 0, id"
    )
    return record.served_among(store, project, ids)


def items(store: Store, project: int | None) -> list[tuple[Memory, str]]:
    """Each with its reason: pinned, recent, predicted or promoted."""
    settings = store.settings
    if not settings.hot_cache_size:
        return []
    here = "1" if project is None else f"project = {int(project)}"
    used = store.column(
        f"SELECT memory FROM (SELECT * FROM uses WHERE {here} ORDER BY id DESC LIMIT 20) WHERE time >= ?",
        store.ago(min(_RECENT_DAYS, settings.demote_after_days)),
    )
    recent = record.served_among(store, project, used)[:_RECENT]
    likely = [later for memory in recent[:2] for later in _following(store, here, memory.id)]
    promoted = store.column(
        f"SELECT id FROM memories m WHERE promoted_at IS NOT NULL AND {record.in_scope(project)} AND {WARM_SINCE} >= ?"
        f" ORDER BY confidence * (1 + min(streak, 10)) DESC, {WARM_SINCE} DESC",
        store.ago(settings.demote_after_days),
    )
    found = {memory.id: (memory, "pinned") for memory in pinned(store, project)}
    for reason, memories in (
        ("recent", recent),
        ("predicted", record.served_among(store, project, likely)[:_PREDICTED]),
        ("promoted", record.served_among(store, project, promoted)),
    ):
        for memory in memories:
            if len(found) < settings.hot_cache_size:
                found.setdefault(memory.id, (memory, reason))
    return list(found.values())


def _following(store: Store, here: str, memory_id: int) -> list[int]:
    sql = f"SELECT later, sum(count) FROM transitions WHERE earlier = ? AND {here} GROUP BY 1 ORDER BY 2 DESC"
    rows = store.rows(sql, memory_id)
    least = max(_SEEN_AT_LEAST, _SHARE * sum(count for _, count in rows))
    return [later for later, count in rows if count >= least]


def demotion_time(store: Store, memory: Memory) -> str | None:
    if memory.pinned or not memory.promoted_at:
        return None
    warm = times.seconds(max(memory.promoted_at, memory.last_used_at or ""))
    return times.iso(warm + min(store.settings.demote_after_days, 36_500) * times.DAY)
