"""Standing rules become candidates. One typed in two attended sessions becomes a memory."""

from jamwai_core import interactions, notices
from jamwai_core.memories import gate, record, states, tombstones
from jamwai_core.memories.record import Memory
from jamwai_core.store import Store

from . import statements

_QUOTED = 300


def witness(
    store: Store, rule: str, prompt: str, interaction: int, session: int, project: int
) -> Memory | None:
    """Safe to repeat for one prompt. Returns the memory that the rule now is, in whatever state."""
    key = f"rule:{statements.essence(rule, store.analyser)}"
    known = record.select(store, "m.source_key = ? AND +m.project IN (0, ?)", key, project)
    draft = gate.checked(
        Memory(
            rule,
            "preference",
            origin="distilled",
            source=prompt[:_QUOTED],
            source_key=key,
            state="candidate",
        )
    )
    draft.project = draft.saved_from = project
    if not known:
        cited = store.value("SELECT 1 FROM sources WHERE interaction = ?", interaction)
        if cited or tombstones.is_known(store, draft):
            return None
        known = [record.insert(store, draft)]
    memory = known[0]
    interactions.cite(store, memory.id, interaction)
    store.run(
        "INSERT OR IGNORE INTO witnesses SELECT ?, id FROM sessions WHERE id = ? AND attended",
        memory.id,
        session,
    )
    if (
        memory.state == "candidate"
        and store.value("SELECT count(*) FROM witnesses WHERE memory = ?", memory.id) >= 2
    ):
        approve(store, memory)
        notices.post(store, project, None, "learned", memory.id)
    return record.get(store, memory.id)


def approve(store: Store, candidate: Memory) -> list[Memory]:
    """Returns the memories that it displaces."""
    if statements.applies_to_every_reply(candidate.content):
        candidate = record.update(store, candidate, pinned=True)
    return states.activate(store, candidate)
