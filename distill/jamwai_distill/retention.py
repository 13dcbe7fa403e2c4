"""The daily job: distil, then erase what is due, demote, compact and take a snapshot."""

from dataclasses import asdict
from typing import Any

from filelock import FileLock, Timeout

from jamwai_core import erasure, interactions
from jamwai_core.errors import StoreBusy
from jamwai_core.memories import record, states, uses
from jamwai_core.search.upkeep import refresh_terms
from jamwai_core.storage import snapshots
from jamwai_core.store import Store

from .distiller import distil

_BATCH = 500
_LOG_DAYS = 90  # injections and uses, when interactions are kept for ever
_TOPICS = 50_000


def is_due(store: Store) -> bool:
    return bool(store.meta("maintained_at", "") < store.ago(1))


def maintain(store: Store, days: float | str, *, dry_run: bool = False) -> dict[str, Any]:
    try:
        with FileLock(store.settings.home / "distill.lock", timeout=120, mode=0o600):
            return _maintain(store, days, dry_run)
    except Timeout as error:
        raise StoreBusy(
            "Another distill is still running. Try again when it has finished."
        ) from error


def _maintain(store: Store, days: float | str, dry_run: bool) -> dict[str, Any]:
    distilled = distil(store, dry_run=dry_run)
    cutoff = "" if isinstance(days, str) else store.ago(days)
    read = 2**62 if dry_run else store.meta("distilled_to", 0)
    old = store.column("SELECT id FROM interactions WHERE stored_at < ? AND id <= ?", cutoff, read)
    binned = "m.state = 'binned' AND m.state_at < ?"
    with store.write(keep=not dry_run):
        due = record.select(store, binned, store.ago(states.BIN_DAYS))
        if due and not dry_run:
            erasure.erase_memories(store, due)
        forgotten = store.column(
            "SELECT id FROM interactions WHERE binned_at < ?", store.ago(states.BIN_DAYS)
        )
        if forgotten and not dry_run:
            erasure.erase_interactions(store, forgotten)
        demoted = uses.demote_unused(store)
    if not dry_run:
        for start in range(0, len(old), _BATCH):
            with store.write():
                interactions.delete(store, old[start : start + _BATCH])
            store.give_way()
        _tidy(store, cutoff or store.ago(_LOG_DAYS))
        refresh_terms(store)
        store.set_meta("maintained_at", store.now())
        if store.meta("scrub_due"):
            erasure.scrub(store)
        else:
            # Compacting blocks writers, so a large store waits until there is something to gain.
            free, pages = store.value("PRAGMA freelist_count"), store.value("PRAGMA page_count")
            if old and (pages < 20_000 or free > pages / 5):
                erasure.compact(store)
            snapshots.take(store.db, store.settings.home, "daily")
    return {
        **asdict(distilled),
        "pruned": len(old),
        "erased": len(due),
        "demoted": demoted,
        "dry_run": dry_run,
    }


def _tidy(store: Store, cutoff: str) -> None:
    with store.write():
        store.run("DELETE FROM injections WHERE time < ?", cutoff)
        store.run("DELETE FROM uses WHERE time < ?", min(cutoff, store.ago(_LOG_DAYS)))
        store.run("DELETE FROM requests WHERE time < ?", store.ago(7))
        store.run(
            "DELETE FROM sessions WHERE last_at < ? AND NOT EXISTS (SELECT 1 FROM interactions WHERE session ="
            " sessions.id)"
            " AND NOT EXISTS (SELECT 1 FROM injections WHERE session = sessions.id)"
            " AND id NOT IN (SELECT session FROM witnesses)",
            min(cutoff, store.ago(_LOG_DAYS)),
        )
        if store.value("SELECT count(*) FROM profile") > _TOPICS:
            store.run("DELETE FROM profile WHERE section = 'topics' AND count = 1")
