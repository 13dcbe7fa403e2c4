"""The time by which changes are dated. It does not follow a clock that is set back."""

from . import meta
from .store import Store

LEAP_DAYS = 150  # a reading this far from the others is a wrong clock, and not time that passed


def steady(store: Store) -> str:
    """Return the time, or the latest one that this machine's clock has shown, and note it.

    A reading that is months ahead of the clock is dropped, so that one wrong date does not last.
    """
    now, latest = store.now(), meta.text(store, "latest_time")
    if now <= latest <= store.ago(-LEAP_DAYS):
        return latest
    meta.put(store, "latest_time", now)
    return now
