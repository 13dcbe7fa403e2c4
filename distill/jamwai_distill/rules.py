"""Standing rules become candidates. One typed in two attended sessions becomes a memory."""

from jamwai_core.history import notices, rule_evidence, sources
from jamwai_core.memories import lookup, record, states, tombstones, validation
from jamwai_core.memories.memory import Draft, Kind, Memory, Origin, State
from jamwai_core.storage.store import Store

from . import statements

_QUOTED = 300
_SESSIONS_TO_STAND = 2


def witness(
    store: Store, rule: str, prompt: str, interaction: int, session: int, project: int
) -> Memory | None:
    """Record that a rule was typed, and return its memory in whatever state it now is.

    The result is None if the rule was already saved in another way, or was erased. It is safe to
    repeat for one prompt.
    """
    key = f"rule:{statements.essence(rule, store.analyser)}"
    memory = lookup.by_source_key(store, key, project)
    if memory is None:
        draft = Draft(
            rule,
            Kind.PREFERENCE,
            origin=Origin.DISTILLED,
            source=prompt[:_QUOTED],
            source_key=key,
            state=State.CANDIDATE,
            project=project,
            saved_from=project,
        )
        draft = validation.checked(draft)
        if sources.stated_in(store, [interaction]) or tombstones.is_known(store, draft):
            return None
        memory = record.insert(store, draft)
    sources.cite(store, memory.id, interaction)
    sessions = rule_evidence.add(store, memory.id, session)
    if memory.state is State.CANDIDATE and sessions >= _SESSIONS_TO_STAND:
        approve(store, memory)
        notices.post(store, project, None, "learned", memory.id)
    return record.get(store, memory.id)


def approve(store: Store, candidate: Memory) -> list[Memory]:
    """Make a candidate active, and return the memories that it supersedes.

    A rule that applies to every reply is pinned too.
    """
    if statements.applies_to_every_reply(candidate.content):
        candidate = record.update(store, candidate, pinned=True)
    return states.activate(store, candidate)
