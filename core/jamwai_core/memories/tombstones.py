"""What is left of an erased memory, so that no import brings it back.

That is its uuid, the time and a salted hash.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .. import meta
from ..ownership import UNAFFECTED, Owner, sql
from ..projects import in_scope
from ..store import Store
from ..text.normal import digest, fold
from . import former_uuids
from .memory import Draft, Memory, Origin, is_telling, text_digest, with_key

OWNER = Owner(
    tables=("tombstones",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,
    merge_projects=sql("UPDATE tombstones SET project = :kept WHERE project = :old"),
)


class Tombstone(NamedTuple):
    uuid: str
    hash: str
    salt: str
    time: str
    project: int


def _hash(salt: str, content: str) -> str:
    return digest(salt, fold(content))


def forms(key: str | None, wordings: list[str]) -> list[str]:
    """Return the texts that say what a memory with this key and these wordings said."""
    if not key:
        return wordings
    return [*(with_key(key, text) for text in wordings), *filter(is_telling, wordings)]


def put(store: Store, stone: Tombstone) -> bool:
    """Return whether it is news."""
    stored = store.run(
        "INSERT INTO tombstones VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET time = excluded.time WHERE excluded.time > time",
        *stone,
    )
    if stored.rowcount:
        meta.count_change(store)
    return bool(stored.rowcount)


def raise_for(store: Store, memory: Memory, wordings: list[str], *, expired: bool) -> None:
    """One that has `expired` in the bin dates from when it was forgotten, the person's last act."""
    salt, time = meta.text(store, "salt"), max("" if expired else store.now(), memory.updated_at)
    held = (
        "SELECT 1 FROM memories WHERE digest = ? AND +project = ? AND +state = 'active' AND id != ?"
    )
    # A wording that a living memory shares gets no tombstone, or a merge would erase that one too.
    free = [
        text
        for text in wordings
        if not store.exists(held, text_digest(text), memory.project, memory.id)
    ]
    texts = [*forms(memory.key, free), *filter(None, [memory.source_key])] or [""]
    for uuid in (memory.uuid, *former_uuids.of(store, memory.id)):
        for text in texts:
            put(store, Tombstone(uuid, _hash(salt, text), salt, time, memory.project))


def every(store: Store, project: int | None) -> Iterator[Tombstone]:
    rows = store.run(f"SELECT * FROM tombstones WHERE {in_scope(project, 'project')}")
    return (Tombstone(*row) for row in rows)


def projects_with_any(store: Store) -> list[int]:
    return store.numbers("SELECT DISTINCT project FROM tombstones")


def salts(store: Store) -> list[str]:
    """Return one for each store that has erased something, without reading every tombstone."""
    found = [""]
    while salt := store.text("SELECT min(salt) FROM tombstones WHERE salt > ?", found[-1]):
        found.append(salt)
    return found[1:]


def erased_at(store: Store, content: str, project: int | None, uuid: str = "") -> str | None:
    """Return when this memory, or this text in this scope, was last erased.

    No project means any scope.
    """
    found = store.texts("SELECT time FROM tombstones WHERE uuid = ?", uuid)
    by_text = (
        "SELECT time FROM tombstones WHERE salt = ? AND hash = ? AND project = ifnull(?, project)"
    )
    for salt in salts(store):
        found += store.texts(by_text, salt, _hash(salt, content), project)
    return max(found, default=None)


def is_known(store: Store, draft: Draft) -> bool:
    """Return whether the store has this text, once had it, or was told to drop it."""
    same = (
        f"{in_scope(draft.project, '+m.project')} AND (?2 IS NULL OR m.key IS NULL OR m.key = ?2)"
    )
    held = store.exists(
        f"SELECT 1 FROM memories m WHERE digest = ?1 AND {same} UNION ALL SELECT 1"
        f" FROM versions v JOIN memories m ON m.id = v.memory WHERE v.digest = ?1 AND {same}",
        text_digest(draft.content),
        draft.key,
    )
    return held or is_erased(store, draft)


def is_erased(store: Store, draft: Draft) -> bool:
    """Return whether this text was erased.

    For a document that means in its own project, as two repositories may hold the same words.
    Anything else could be an old copy that is filed in a new place, so every scope counts.
    """
    scope = draft.project if draft.origin is Origin.FILE else None
    texts = forms(draft.key, [draft.content])
    if draft.origin is Origin.DISTILLED and draft.source_key:
        texts.append(draft.source_key)
    return any(erased_at(store, text, scope) for text in texts)
