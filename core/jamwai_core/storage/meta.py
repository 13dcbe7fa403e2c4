"""Single values about the store, such as its salt and how far the distiller has read."""

from uuid import uuid4

from ..text.normal import digest
from .store import Store
from .table_rules import UNAFFECTED, TableRules, sql

_VALUE = "SELECT value FROM meta WHERE key = ?"
_FORGET_PROJECT = sql("DELETE FROM meta WHERE key IN ('greeted:' || :old, 'import:' || :old)")

RULES = TableRules(
    tables=("meta",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=_FORGET_PROJECT,
    merge_projects=_FORGET_PROJECT,
)


def text(store: Store, key: str) -> str:
    """Return the text that is stored under a key, or an empty string."""
    return store.text(_VALUE, key) or ""


def number(store: Store, key: str) -> int:
    """Return the number that is stored under a key, or 0."""
    return store.number(_VALUE, key)


def put(store: Store, key: str, value: str | int) -> None:
    """Store a value under a key, replacing any that it had."""
    store.run("REPLACE INTO meta VALUES (?, ?)", key, value)


def salted(store: Store, content: str) -> str:
    """Return a hash that tells whether two texts are equal, and only within this store."""
    return digest(text(store, "salt"), content)


def renew_index(store: Store) -> None:
    """Have the service build the Chroma index again."""
    put(store, "index", uuid4().hex[:16])


def count_change(store: Store) -> None:
    """Note that something has changed which other machines should hear of."""
    store.run("INSERT INTO meta VALUES ('changes', 1) ON CONFLICT DO UPDATE SET value = value + 1")
