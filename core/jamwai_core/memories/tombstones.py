"""What is left of an erased memory: its uuid, the time and a salted hash, so that no import brings it back."""

from dataclasses import replace

from ..store import Store
from ..text.normal import digest, fold
from . import record
from .record import Memory


def _hash(salt: str, content: str) -> str:
    return digest(salt, fold(content))


def forms(memory: Memory, wordings: list[str]) -> list[str]:
    """The texts that say what this memory said."""
    bare = [text for text in wordings if not memory.key or record.is_telling(text)]
    return [*(replace(memory, content=text).text for text in wordings if memory.key), *bare]


def raise_for(store: Store, memory: Memory, wordings: list[str]) -> None:
    salt, time = store.meta("salt"), max(store.now(), memory.updated_at)
    held = (
        "SELECT 1 FROM memories WHERE digest = ? AND +project = ? AND +state = 'active' AND id != ?"
    )
    # A wording that a living memory shares gets no tombstone, or a merge would erase that memory too.
    free = [
        text
        for text in wordings
        if not store.value(held, record.text_digest(text), memory.project, memory.id)
    ]
    texts = [*forms(memory, free), *filter(None, [memory.source_key])] or [""]
    for uuid in (
        memory.uuid,
        *store.column("SELECT uuid FROM former_uuids WHERE memory = ?", memory.id),
    ):
        for text in texts:
            store.run(
                "REPLACE INTO tombstones VALUES (?, ?, ?, ?, ?)",
                uuid,
                _hash(salt, text),
                salt,
                time,
                memory.project,
            )


def salts(store: Store) -> list[str]:
    """One for each store that has erased something. Stepping through the index avoids reading every tombstone."""
    found = [""]
    while salt := store.value("SELECT min(salt) FROM tombstones WHERE salt > ?", found[-1]):
        found.append(salt)
    return found[1:]


def erased_at(store: Store, content: str, project: int | None, uuid: str = "") -> str | None:
    """When this memory, or this text in this scope, was last erased. No project means any scope."""
    found = store.column("SELECT time FROM tombstones WHERE uuid = ?", uuid)
    for salt in salts(store):
        by_text = "SELECT time FROM tombstones WHERE salt = ? AND hash = ? AND project = ifnull(?, project)"
        found += store.column(by_text, salt, _hash(salt, content), project)
    return max(found, default=None)


def is_known(store: Store, draft: Memory) -> bool:
    """Whether a text found by a rule or an import is one that the store has, once had, or was told to drop."""
    text = record.text_digest(draft.content)
    scope = record.in_scope(draft.project, "+m.project")
    keyed = "(?2 IS NULL OR m.key IS NULL OR m.key = ?2)"
    return bool(
        store.value(
            f"SELECT 1 FROM memories m WHERE digest = ?1 AND {scope} AND {keyed}", text, draft.key
        )
        or store.value(
            f"SELECT 1 FROM versions v JOIN memories m ON m.id = v.memory WHERE v.digest = ?1 AND {scope} AND {keyed}",
            *(text, draft.key),
        )
        or is_erased(store, draft)
    )


def is_erased(store: Store, draft: Memory) -> bool:
    """A repository may hold the same words as another. Anything else could be an old copy, filed in a new place."""
    scope = draft.project if draft.origin == "file" else None
    texts = [
        *forms(draft, [draft.content]),
        *([draft.source_key] if draft.origin == "distilled" else []),
    ]
    return any(text and erased_at(store, text, scope) for text in texts)
