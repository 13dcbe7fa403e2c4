"""The daily job: distil, then erase what is due, demote, compact and take a snapshot."""

from collections import Counter
from typing import NotRequired

from filelock import FileLock, Timeout

from jamwai_core.distilling import unread
from jamwai_core.enforcement import stops, tracking
from jamwai_core.errors import StoreBusy
from jamwai_core.history import injections, interactions, notices, sessions
from jamwai_core.lifecycle import erasure, maintenance
from jamwai_core.memories import lookup, profile, states, uses
from jamwai_core.search import learning, upkeep
from jamwai_core.storage import clock, meta, requests
from jamwai_core.storage.store import Store

from . import stale
from .distiller import Distilled, distil, read_to

_BATCH = 500
_LEAP = (
    "The clock is months ahead of anything in the store, so nothing was pruned or erased."
    " If the date is right, that resumes in two days."
)
_TRACKED_DAYS = 14  # for which an idle session's changes on disk are still known to be its own
_LOG_DAYS = 90  # injections and uses, when interactions are kept for ever


class Maintained(Distilled):
    """What the daily job did, or would do in a dry run."""

    pruned: int
    erased: int
    demoted: int
    warning: NotRequired[str]
    dry_run: bool


def last_run(store: Store) -> str | None:
    """Return when the daily job last finished, or None if it never has."""
    return meta.text(store, "maintained_at") or None


def is_due(store: Store) -> bool:
    """Return whether a day has passed, or an erasure or the keyword index needs the job."""
    overdue = not store.ago(1) <= (last_run(store) or "") <= store.now()
    return overdue or erasure.is_scrub_due(store) or upkeep.is_outdated(store)


def maintain(store: Store, days: float | str, *, dry_run: bool = False) -> Maintained:
    """Run the daily job, waiting up to two minutes for another run to finish.

    `days` is how long interactions are kept, or "never" for no pruning.
    """
    try:
        with FileLock(store.settings.home / "distill.lock", timeout=120, mode=0o600):
            return _maintain(store, days, dry_run=dry_run)
    except Timeout as error:
        raise StoreBusy("store.distill_busy") from error


def _maintain(store: Store, days: float | str, *, dry_run: bool) -> Maintained:
    distilled = distil(store, dry_run=dry_run)
    if maintenance.is_clock_doubtful(store):
        if not dry_run:
            maintenance.note_leap(store)
            erasure.scrub(store)
        return {
            **distilled,
            "pruned": 0,
            "erased": 0,
            "demoted": 0,
            "dry_run": dry_run,
            "warning": _LEAP,
        }
    cutoff = "" if isinstance(days, str) else store.ago(days)
    old = interactions.stored_before(store, cutoff, None if dry_run else read_to(store))
    with store.write(keep=not dry_run):
        if days == store.settings.retention_days and _keep_unread_longer(store, old):
            old = interactions.stored_before(store, cutoff, None if dry_run else read_to(store))
        due = lookup.binned_before(store, store.ago(states.BIN_DAYS))
        if due and not dry_run:
            erasure.erase_memories(store, due, expired=True)
        forgotten = interactions.binned_before(store, store.ago(states.BIN_DAYS))
        if forgotten and not dry_run:
            erasure.erase_interactions(store, forgotten)
        clock.steady(store)
        demoted = uses.demote_unused(store)
    if not dry_run:
        _prune(store, old, cutoff or store.ago(_LOG_DAYS))
        upkeep.refresh_terms(store)
        learning.catch_up(store)
        stale.check(store)
        meta.put(store, "maintained_at", store.now())
        if erasure.is_scrub_due(store):
            erasure.scrub(store)
        else:
            if old and maintenance.is_worth_compacting(store):
                maintenance.compact(store)
            maintenance.snapshot(store, "daily")
    return {
        **distilled,
        "pruned": len(old),
        "erased": len(due),
        "demoted": demoted,
        "dry_run": dry_run,
    }


def _keep_unread_longer(store: Store, due: list[int]) -> bool:
    """Give unread imported sessions one more period, and return whether there were any."""
    found = unread.imported_among(store, due) if store.settings.retention_days else {}
    unread.keep_longer(store, found)
    for project, count in Counter(found.values()).items():
        notices.post(store, project, None, "kept_longer", None, count)
    return bool(found)


def _prune(store: Store, old: list[int], cutoff: str) -> None:
    for start in range(0, len(old), _BATCH):
        with store.write():
            interactions.delete(store, old[start : start + _BATCH])
        store.give_way()
    long_ago = min(cutoff, store.ago(_LOG_DAYS))
    with store.write():
        injections.prune(store, cutoff)
        stops.prune(store, cutoff)
        tracking.prune(store, store.ago(_TRACKED_DAYS))
        uses.prune(store, long_ago)
        requests.prune(store)
        sessions.prune(store, long_ago)
        profile.prune(store)
