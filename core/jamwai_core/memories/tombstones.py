"""What is left of an erased memory, so that no import brings it back.

That is its uuid, the time, a salted hash, and a hint by which an import finds the text quickly.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import times
from ..projects.projects import in_scope
from ..storage import clock, meta
from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from ..text.normal import digest, fold
from . import former_uuids, lookup, record, stamps
from .memory import Draft, Memory, Origin, is_telling, with_key

WORD = re.compile(r"(?:(?<=ว่า)|(?<!\S))(?:(?!ว่า)\S)+(?:ว่า)?|\S+")
EDGES = "\"'`“”‘’()[]*,;:?"

RULES = TableRules(
    tables=("tombstones",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,
    merge_projects=sql("UPDATE tombstones SET project = :kept WHERE project = :old"),
)


class Tombstone(NamedTuple):
    """One uuid and one wording of an erased memory."""

    uuid: str
    hash: str
    salt: str
    time: str
    project: int
    hint: str | None = None  # the `initial` of the text and its length in words, as `3f:7`


def _hash(salt: str, content: str) -> str:
    return digest(salt, fold(content))


def initial(salt: str, word: str) -> str:
    """Return one byte of a word's salted hash.

    That is enough to rule most words out, and too little to reveal the word.
    """
    return digest(salt, fold(word).strip(EDGES + ".!。"))[:2]


def _stone(salt: str, uuid: str, text: str, time: str, project: int) -> Tombstone:
    words = WORD.findall(fold(text))
    hint = f"{initial(salt, words[0] if words else '')}:{len(words)}"
    return Tombstone(uuid, _hash(salt, text), salt, time, project, hint)


def forms(key: str | None, wordings: list[str]) -> list[str]:
    """Return the texts that say what a memory with this key and these wordings said."""
    if not key:
        return wordings
    return [*(with_key(key, text) for text in wordings), *filter(is_telling, wordings)]


def put(store: Store, stone: Tombstone) -> bool:
    """Store a tombstone, and return whether that changed anything."""
    stored = store.run(
        "INSERT INTO tombstones VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET time = max(time, excluded.time), hint = ifnull(hint, excluded.hint)"
        " WHERE excluded.time > time OR hint IS NULL AND excluded.hint IS NOT NULL",
        *stone,
    )
    if stored.rowcount:
        meta.count_change(store)
    return bool(stored.rowcount)


def raise_for(store: Store, memory: Memory, wordings: list[str], *, expired: bool) -> None:
    """Leave the tombstones of a memory that is being erased.

    Those of one that has `expired` in the bin date from the person's last act, such as the forget.
    """
    if expired:
        time = max(stamps.of(memory, "state")[0], stamps.asserted_at(memory))
    else:
        time = max(clock.steady(store), stamps.latest_time(memory))
    # A wording that another memory shares gets no tombstone, or a merge would erase that one too.
    free = [text for text in wordings if not lookup.has_other(store, memory, text)]
    raise_at(store, memory, time, [*forms(memory.key, free), *filter(None, [memory.source_key])])


def raise_at(store: Store, memory: Memory, time: str, texts: list[str]) -> None:
    """Leave tombstones for each of a memory's uuids. With no texts, they name only the uuids."""
    salt = meta.text(store, "salt")
    for uuid in (memory.uuid, *former_uuids.of(store, memory.id)):
        for text in texts or [""]:
            put(store, _stone(salt, uuid, text, time, memory.project))


def names_all(store: Store, memory: Memory) -> bool:
    """Return whether each of a memory's uuids has a tombstone as late as its last assertion."""
    named = "SELECT 1 FROM tombstones WHERE uuid = ? AND time >= ?"
    uuids = [memory.uuid, *former_uuids.of(store, memory.id)]
    return all(store.exists(named, uuid, stamps.asserted_at(memory)) for uuid in uuids)


def covering(store: Store, said: Draft | Memory, uuids: list[str]) -> str:
    """Return the time of the last erasure of this text or of any of these uuids, or nothing."""
    return max(erased_at(store, said.text, said.project, uuid) or "" for uuid in uuids)


def outdo(store: Store, memory: Memory) -> Memory:
    """Date a memory after any erasure of it, so that a merge does not erase it again.

    This holds even if the erasure was dated by a clock that runs fast.
    """
    erased = covering(store, memory, [memory.uuid, *former_uuids.of(store, memory.id)])
    if erased < stamps.asserted_at(memory):
        return memory
    time = times.after(max(erased, stamps.latest_time(memory)))
    return record.update(store, memory, restated=["content"], updated_at=time)


def every(store: Store, project: int | None) -> Iterator[Tombstone]:
    """Yield the tombstones of a project and of the global scope, or of all projects."""
    rows = store.run(f"SELECT * FROM tombstones WHERE {in_scope(project, 'project')}")
    return (Tombstone(*row) for row in rows)


def projects_with_any(store: Store) -> list[int]:
    """Return the ids of the projects that have any tombstones."""
    return store.numbers("SELECT DISTINCT project FROM tombstones")


def salts(store: Store) -> list[str]:
    """Return the salt of each store that has erased something, without a full scan."""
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
    return lookup.has_had(store, draft) or is_erased(store, draft)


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
