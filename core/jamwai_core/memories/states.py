"""Moving a memory between states and scopes. Each scope keeps one active memory per text and per key."""

from ..errors import InvalidInput
from ..store import Store
from . import record
from .record import Memory

BIN_DAYS = 7


def holder(store: Store, memory: Memory, project: int) -> Memory | None:
    """The active memory that has this one's key in a scope."""
    where = "m.state = 'active' AND m.key IS NOT NULL AND m.project = ? AND m.key = ? AND m.category IS ? AND m.id != ?"
    found = (
        record.select(store, where, project, memory.key, memory.category, memory.id)
        if memory.key
        else []
    )
    return found[0] if found else None


def twins(store: Store, memory: Memory, project: int) -> list[Memory]:
    """Other memories with the same text in a scope, active first. One value under two keys is two memories."""
    where = "m.digest = ? AND +m.project = ? AND m.id != ? ORDER BY m.state != 'active', m.id DESC"
    return [
        other
        for other in record.select(
            store, where, record.text_digest(memory.content), project, memory.id
        )
        if not (other.key and memory.key)
        or (other.key, other.category) == (memory.key, memory.category)
    ]


def rivals(store: Store, memory: Memory, project: int) -> list[Memory]:
    found = [holder(store, memory, project), *twins(store, memory, project)]
    return list({other.id: other for other in found if other and other.state == "active"}.values())


def successors(store: Store, memory: Memory) -> list[Memory]:
    chain = {memory.id: memory}
    while memory.superseded_by and memory.superseded_by not in chain:
        memory = chain[memory.superseded_by] = record.get(store, memory.superseded_by)
    return list(chain.values())[1:]


def predecessors(store: Store, memory: Memory) -> list[Memory]:
    """Oldest first."""
    earlier = (
        "WITH RECURSIVE chain(id) AS (SELECT ? UNION SELECT memories.id FROM memories, chain"
        " WHERE superseded_by = chain.id) SELECT id FROM chain"
    )
    return record.select(
        store, f"m.id IN ({earlier}) AND m.id != ? ORDER BY m.state_at, m.id", memory.id, memory.id
    )


def supersede(store: Store, old: Memory, new: Memory) -> None:
    if old.id == new.id:
        raise InvalidInput(f"Memory #{old.id} cannot replace itself.")
    if old.state not in ("active", "candidate", "retired"):
        raise InvalidInput(f"Memory #{old.id} is already {old.state}, so nothing can replace it.")
    record.update(store, old, state="superseded", superseded_by=new.id, promoted_at=None)


def activate(store: Store, memory: Memory) -> list[Memory]:
    """Restore or approve. Returns the memories that had taken its place, which are now superseded."""
    if memory.state == "active":
        return []
    later = [other for other in successors(store, memory) if other.state == "active"]
    displaced = list(
        {other.id: other for other in (*later, *rivals(store, memory, memory.project))}.values()
    )
    for other in displaced:
        supersede(store, other, memory)
    record.update(store, memory, state="active", superseded_by=None)
    return displaced


def leave(store: Store, memory: Memory, state: str) -> Memory:
    """To the bin, or to `retired` or `rejected`."""
    return (
        memory
        if memory.state == state
        else record.update(store, memory, state=state, promoted_at=None)
    )


def move(store: Store, memory: Memory, project: int, *, newer_wins: bool = False) -> Memory:
    memory = record.get(store, memory.id)
    for other in rivals(store, memory, project) if memory.state == "active" else []:
        if newer_wins and other.updated_at > memory.updated_at:
            return record.update(
                store, memory, project=project, state="superseded", superseded_by=other.id
            )
        supersede(store, other, memory)
    return record.update(store, memory, project=project)
