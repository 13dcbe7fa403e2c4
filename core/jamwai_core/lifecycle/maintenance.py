"""The database as a file: its size, its soundness, and compacting it."""

from ..indexes import keywords
from ..memories import lookup
from ..storage import meta, snapshots
from ..storage.clock import LEAP_DAYS
from ..storage.database import damaged
from ..storage.store import Store

_SMALL_PAGES = 20_000
_SETTLED_DAYS = 2
_WORTHWHILE_SHARE = 0.2  # of the pages, free


def size(store: Store) -> int:
    """Return the size of the database in bytes, without its write-ahead log."""
    return store.number("PRAGMA page_count") * store.number("PRAGMA page_size")


def check(store: Store) -> None:
    """Raise unless the database is sound and can be written."""
    verdict = store.text("PRAGMA integrity_check(1)") or ""
    if verdict != "ok":
        raise damaged(store.settings.database, " ".join(verdict.split()))
    with store.write(keep=False):
        store.run("CREATE TABLE probe(value)")


def is_worth_compacting(store: Store) -> bool:
    """Return whether the database is small, or has enough free pages to compact.

    Compacting blocks writers, so a large store waits until there is something to gain.
    """
    pages = store.number("PRAGMA page_count")
    return pages < _SMALL_PAGES or store.number("PRAGMA freelist_count") > pages * _WORTHWHILE_SHARE


def compact(store: Store) -> None:
    """Rewrite the database without its free pages. Writers are blocked meanwhile."""
    keywords.optimise(store)
    store.run("VACUUM")


def snapshot(store: Store, reason: str, keep: int = snapshots.KEPT) -> None:
    """Copy the database to the snapshots folder, and keep only the newest copies."""
    snapshots.take(store.db, store.settings.home, reason, keep)


def empty_log(store: Store) -> bool:
    """Return whether the write-ahead log could be emptied. A reader can hold it."""
    return not store.number("PRAGMA wal_checkpoint(TRUNCATE)")


def is_clock_doubtful(store: Store) -> bool:
    """Return whether the clock has just leapt months ahead of all that the store has seen.

    Then nothing is destroyed for its age until the new date has held for two days.
    """
    settled = store.ago(_SETTLED_DAYS)
    last = store.text(
        "SELECT max(time) FROM (SELECT max(stored_at) AS time FROM"
        " interactions WHERE stored_at < ?1 UNION ALL SELECT ?2"
        " UNION ALL SELECT value FROM meta WHERE key IN"
        " ('maintained_at', 'leapt_at') AND value < ?1)",
        settled,
        lookup.last_change_of_state(store, before=settled),
    )
    return bool(last and last < store.ago(LEAP_DAYS))


def note_leap(store: Store) -> None:
    """Record when a leap of the clock was first seen, which starts the two days' wait."""
    if not store.ago(_SETTLED_DAYS) <= meta.text(store, "leapt_at") <= store.now():
        meta.put(store, "leapt_at", store.now())
