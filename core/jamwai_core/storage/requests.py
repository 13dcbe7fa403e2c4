"""Requests that have been carried out, so that none takes effect twice. They hold no text."""

from .. import times
from .store import Store
from .table_rules import UNAFFECTED, TableRules, sql

_KEPT_DAYS = 7
_TWICE_DAYS = 10 / times.DAY
_FORGET_EVENTS = sql("DELETE FROM requests WHERE id GLOB 'event:*'")  # keyed by a prompt's hash

RULES = TableRules(
    tables=("requests",),
    erase_memory=_FORGET_EVENTS,
    merge_memories=UNAFFECTED,
    erase_project=_FORGET_EVENTS,
    merge_projects=UNAFFECTED,
)


def reply_to(store: Store, key: str) -> str | None:
    """Return the stored reply to a request, or None if it has not been carried out."""
    return store.text("SELECT reply FROM requests WHERE id = ?", key)


def keep(store: Store, key: str, reply: str) -> None:
    """Record that a request has been carried out, with its reply."""
    store.run("REPLACE INTO requests VALUES (?, ?, ?)", key, store.now(), reply)


def is_first(store: Store, key: str) -> bool:
    """Return whether this key is new, and note it."""
    noted = store.run("INSERT OR IGNORE INTO requests VALUES (?, ?, '')", key, store.now())
    return bool(noted.rowcount)


def first_sender(store: Store, event: str, sender: str) -> str:
    """Return who sent this event first in the last few seconds."""
    key, recent = f"event:{event}", "SELECT reply FROM requests WHERE id = ? AND time > ?"
    with store.write():
        first = store.text(recent, key, store.ago(_TWICE_DAYS))
        if first is None:
            keep(store, key, sender)
    return first or sender


def prune(store: Store) -> None:
    """Delete the records of requests that are over a week old."""
    store.run("DELETE FROM requests WHERE time < ?", store.ago(_KEPT_DAYS))
