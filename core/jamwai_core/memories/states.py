"""Moving a memory between states and scopes.

Each scope keeps one active memory for a text, and one for a key.
"""

from collections.abc import Sequence

from .. import times
from ..errors import InvalidInput
from ..messages import message
from ..storage.store import Store
from . import batches, lookup, record, stamps, tombstones
from .memory import Draft, Memory, State, Updates, is_expired, text_digest
from .record import Provenance

BIN_DAYS = 7
_REPLACEABLE = (State.ACTIVE, State.CANDIDATE, State.RETIRED)


def holder(store: Store, said: Draft | Memory, project: int) -> Memory | None:
    """Return the other active memory that has this one's key in a scope."""
    if not said.key:
        return None
    where = (
        "m.state = 'active' AND m.key IS NOT NULL AND m.project = ? AND m.key = ?"
        " AND m.category IS ?"
    )
    found = record.select(store, where, project, said.key, said.category)
    return next(iter(_others(found, said)), None)


def twins(store: Store, said: Draft | Memory, project: int) -> list[Memory]:
    """Return the other memories with this text in a scope, active first.

    One value under two keys is two memories.
    """
    where = "m.digest = ? AND +m.project = ? ORDER BY m.state != 'active', m.id DESC"
    return [
        other
        for other in _others(record.select(store, where, text_digest(said.content), project), said)
        if not (other.key and said.key) or (other.key, other.category) == (said.key, said.category)
    ]


def _others(found: list[Memory], said: Draft | Memory) -> list[Memory]:
    return [other for other in found if isinstance(said, Draft) or other.id != said.id]


def distinct(*memories: Memory | None) -> list[Memory]:
    """Return the memories in order, without None or repeats."""
    return list({memory.id: memory for memory in memories if memory}.values())


def rivals(store: Store, said: Draft | Memory, project: int) -> list[Memory]:
    """Return the memories that cannot be active beside this one."""
    found = distinct(holder(store, said, project), *twins(store, said, project))
    return [other for other in found if other.is_active]


def claim(memory: stamps.Stamped) -> tuple[str, str]:
    """Return a sort key for two memories with the same key. The one said last is greater."""
    return max(stamps.asserted_at(memory), memory.created_at), stamps.of(memory, "text")[1]


def successors(store: Store, memory: Memory) -> list[Memory]:
    """Return the memory that replaced this one, the one that replaced that, and so on."""
    chain = {memory.id: memory}
    while memory.superseded_by and memory.superseded_by not in chain:
        memory = record.get(store, memory.superseded_by)
        chain[memory.id] = memory
    return list(chain.values())[1:]


def predecessors(store: Store, memory: Memory) -> list[Memory]:
    """Return the memories that this one replaced, directly or not, oldest first."""
    return lookup.replaced_by(store, memory.id)


def _step_aside(store: Store, old: Memory, successor: int | None) -> None:
    if old.state not in _REPLACEABLE:
        raise InvalidInput(
            "memories.not_replaceable", id=old.id, state=message(f"memories.state_{old.state}")
        )
    record.update(store, old, state=State.SUPERSEDED, superseded_by=successor, promoted_at=None)


def supersede(store: Store, old: Memory, new: Memory) -> None:
    """Mark one memory as replaced by another. It must be active, a candidate or retired."""
    if old.id == new.id:
        raise InvalidInput("memories.replaces_itself", id=old.id)
    _step_aside(store, old, new.id)


def displace(store: Store, loser: Memory, winner: int | None) -> None:
    """Supersede a memory because of what another store did."""
    lapse(store, loser, {"state": State.SUPERSEDED, "superseded_by": winner})


def lapse(store: Store, memory: Memory, changes: Updates) -> Memory:
    """Change a memory's state although no person has asked for it.

    It is stamped just after its last change of state, so that any real change beats it.
    """
    dated: Updates = {
        "state_at": store.now(),
        "updated_at": times.after(memory.updated_at),
        "stamps": stamps.with_state(memory, stamps.just_after(stamps.of(memory, "state"))),
    }
    return record.update(store, memory, **(changes | dated))


def admit(
    store: Store, draft: Draft, replacing: Sequence[Memory] = (), past: Provenance | None = None
) -> Memory:
    """Store a new memory in place of others. They leave first, which frees their key."""
    for old in replacing:
        if past:
            displace(store, old, None)
        else:
            _step_aside(store, old, None)
    memory = record.insert(store, draft, past)
    for old in replacing:
        record.set_successor(store, old.id, memory.id)
    return memory


def activate(store: Store, memory: Memory) -> list[Memory]:
    """Restore or approve a memory, and return those that had taken its place, now superseded.

    One that is in the bin returns to the state that it had, which need not be active.
    """
    if memory.state is State.BINNED and not stamps.is_undone(memory):
        unstamped = State.SUPERSEDED if memory.superseded_by else State.ACTIVE
        if (earlier := State(stamps.binned_from(memory) or unstamped)) is not State.ACTIVE:
            record.update(store, memory, state=earlier)
            return []
    return put_in_force(store, memory)


def put_in_force(store: Store, memory: Memory) -> list[Memory]:
    """Make a memory active, and return those that had taken its place, now superseded."""
    if memory.is_active:
        return []
    later = [other for other in successors(store, memory) if other.is_active]
    displaced = distinct(*later, *rivals(store, memory, memory.project))
    for other in displaced:
        supersede(store, other, memory)
    if stamps.is_undone(memory) and store.batch and store.batch.name in batches.COPYING:
        _copy_again(store, memory)
    else:
        changes: Updates = {"state": State.ACTIVE, "superseded_by": None}
        if is_expired(memory, store.today()):
            changes["until"] = None  # or it would end again at once
        active = record.update(store, memory, **changes)
        tombstones.outdo(store, active)
    return displaced


def _copy_again(store: Store, memory: Memory) -> None:
    """Restore a memory that an undo binned, as an addition of the current batch.

    It is stamped just after the undo, so that it does not count as a person's restore.
    """
    again = [times.after(stamps.of(memory, "state")[0]), memory.version]
    marked = stamps.with_state(memory, again)
    active = record.update(store, memory, state=State.ACTIVE, superseded_by=None, stamps=marked)
    batches.note(store, active.id, active.version, None)


def leave(store: Store, memory: Memory, state: State) -> Memory:
    """Move a memory to the bin, or to `retired` or `rejected`."""
    if memory.state is state:
        return memory
    return record.update(store, memory, state=state, promoted_at=None)


def move(store: Store, memory: Memory, project: int, *, newer_wins: bool = False) -> Memory:
    """Move a memory to another scope, where it supersedes its rivals unless the newer is to win."""
    memory = record.get(store, memory.id)
    for other in rivals(store, memory, project) if memory.is_active else []:
        if newer_wins and claim(other) > claim(memory):
            return record.update(
                store, memory, project=project, state=State.SUPERSEDED, superseded_by=other.id
            )
        supersede(store, other, memory)
    return tombstones.outdo(store, record.update(store, memory, project=project))
