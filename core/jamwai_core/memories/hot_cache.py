"""The few memories that a project is likely to need next, whatever the prompt."""

from .. import times
from ..storage.store import Store
from . import pool, record, uses
from .memory import Memory
from .reference import is_reference

_RECENT, _RECENT_DAYS = 4, 3
_PREDICTED, _SEEN_AT_LEAST, _SHARE = 3, 2, 0.3
_LONGEST_DAYS = 36_500  # beyond this a date cannot be written


def pinned(store: Store, project: int | None) -> list[Memory]:
    """Return the pinned memories that are served in a project, its own before global ones."""
    return record.served_among(store, project, pool.pinned(store, project))


def promoted(store: Store, project: int | None, warm_since: str = "") -> list[Memory]:
    """Return the promoted memories that are served in a project, the most used first."""
    return record.served_among(store, project, uses.promoted(store, project, warm_since))


def items(store: Store, project: int | None) -> list[tuple[Memory, str]]:
    """Return the hot cache, each memory with why: pinned, recent, predicted or promoted.

    Pinned memories are all included, even beyond the cache's size.
    """
    settings = store.settings
    if not settings.hot_cache_size:
        return []
    used = uses.used_since(store, project, store.ago(min(_RECENT_DAYS, settings.demote_after_days)))
    recent = record.served_among(store, project, used)[:_RECENT]
    likely = [later for memory in recent[:2] for later in _following(store, project, memory)]
    found = {memory.id: (memory, "pinned") for memory in pinned(store, project)}
    for reason, memories in (
        ("recent", recent),
        ("predicted", record.served_among(store, project, likely)[:_PREDICTED]),
        ("promoted", promoted(store, project, store.ago(settings.demote_after_days))),
    ):
        for memory in memories:
            if len(found) < settings.hot_cache_size and not is_reference(memory):
                found.setdefault(memory.id, (memory, reason))
    return list(found.values())


def _following(store: Store, project: int | None, memory: Memory) -> list[int]:
    counts = uses.followers(store, project, memory.id)
    least = max(_SEEN_AT_LEAST, _SHARE * sum(counts.values()))
    return [later for later, count in counts.items() if count >= least]


def demotion_time(store: Store, memory: Memory) -> str | None:
    """Return when a memory will be demoted if unused, or None if it will not be."""
    if memory.pinned or not memory.promoted_at:
        return None
    warm = times.seconds(max(memory.promoted_at, memory.last_used_at or ""))
    return times.iso(warm + min(store.settings.demote_after_days, _LONGEST_DAYS) * times.DAY)
