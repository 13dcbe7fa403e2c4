"""Rebuilding the keyword index, which is needed when the glossary or the analyser changes."""

from ..history import interactions
from ..indexes import Indexed, keywords
from ..memories import lookup, record
from ..memories.memory import Memory
from ..storage import meta
from ..storage.store import Store

_BATCH = 500


def is_outdated(store: Store) -> bool:
    """Return whether the keyword index was built with another analyser or glossary."""
    return meta.text(store, "analyser") != store.analyser.version


def derive(store: Store) -> None:
    """Give the memories of a store that has just been migrated their triggers and weights."""
    if not meta.number(store, "underived"):
        return
    for page in lookup.pages(store):
        with store.write():
            for memory in record.served_among(store, None, (stored.id for stored in page)):
                record.index_actions(store, memory)
        store.give_way()
    meta.put(store, "underived", 0)


def refresh_terms(store: Store, *, force: bool = False) -> None:
    """Index memories and interactions again if the index is outdated, or if forced."""
    if not (force or is_outdated(store)):
        return
    for page in lookup.pages(store):
        with store.write():
            for memory in record.served_among(store, None, (stored.id for stored in page)):
                if force or _has_other_terms(store, memory):
                    record.index(store, memory)
        store.give_way()
    last = 0
    while True:
        with store.write():
            rows = interactions.after(store, last, _BATCH)
            for row in rows:
                terms = store.analyser.terms(row.content)
                keywords.put(store, Indexed.INTERACTION, row.id, row.project, terms)
        if len(rows) < _BATCH:
            break
        last = rows[-1].id
        store.give_way()
    meta.put(store, "analyser", store.analyser.version)


def _has_other_terms(store: Store, memory: Memory) -> bool:
    stored = keywords.terms_of(store, Indexed.MEMORY, [memory.id]).get(memory.id)
    return stored != record.search_terms(store, memory)
