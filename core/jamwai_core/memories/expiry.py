"""A memory's last day: setting it, and retiring the memory once it has passed."""

from ..storage.store import EACH, Store, each
from . import record, states
from .memory import Memory, State, Updates, is_expired


def set_last_day(store: Store, memory: Memory, day: str | None) -> Memory:
    """Give a memory another last day, or none. One that had expired holds again."""
    if memory.state is State.RETIRED and is_expired(memory, store.today()):
        states.put_in_force(store, memory)
        memory = record.get(store, memory.id)
    # That it still holds has to beat its expiry on a machine that has only the earlier date.
    restated = ["until", "state"] if memory.is_active else ["until"]
    return record.update(store, memory, restated=restated, until=day)


def ending_among(store: Store, ids: list[int]) -> list[Memory]:
    """Return those of the memories that are active and have a last day."""
    where = f"m.until IS NOT NULL AND +m.state = 'active' AND +m.id IN {EACH}"
    return record.select(store, where, each(ids))


def due(store: Store) -> list[Memory]:
    """Return the memories that are still active although their last day has passed."""
    return record.select(store, "m.until < ? AND +m.state = 'active'", store.today().isoformat())


def retire_due(store: Store) -> list[Memory]:
    """Retire the active memories that have expired, and return them.

    Each machine does this for itself, and a later date that was set on another one beats it.
    """
    ended: Updates = {"state": State.RETIRED, "promoted_at": None}
    return [states.lapse(store, memory, ended) for memory in due(store)]
