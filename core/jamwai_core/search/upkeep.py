"""Rebuilding the keyword index, which is needed when the glossary or the analyser changes."""

from ..memories import record
from ..store import Store
from . import keywords

_BATCH = 500


def refresh_terms(store: Store, *, force: bool = False) -> None:
    if not force and store.meta("analyser") == store.analyser.version:
        return
    last = 0
    while True:
        with store.write():
            memories = record.served(store, None, "m.id > ? ORDER BY m.id LIMIT ?", last, _BATCH)
            for memory in memories:
                if force or _is_stale(store, memory):
                    record.index(store, memory)
        if len(memories) < _BATCH:
            break
        last = memories[-1].id
        store.give_way()
    last = 0
    while True:
        with store.write():
            rows = store.rows(
                "SELECT * FROM interactions WHERE id > ? ORDER BY id LIMIT ?", last, _BATCH
            )
            for row in rows:
                store.run("DELETE FROM interaction_terms WHERE rowid = ?", row["id"])
                terms = store.analyser.terms(row["content"])
                keywords.add(store, "interaction", row["id"], row["project"], terms, embed=False)
        if len(rows) < _BATCH:
            break
        last = rows[-1]["id"]
        store.give_way()
    store.set_meta("analyser", store.analyser.version)


def _is_stale(store: Store, memory: record.Memory) -> bool:
    return keywords.terms_of(store, "memory", [memory.id]).get(memory.id) != record.search_terms(
        store, memory
    )
