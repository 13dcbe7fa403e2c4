"""Making one of two projects, or of two memories."""

from .errors import InvalidInput
from .memories import lookup, states
from .memories.memory import Memory
from .owners import OWNERS
from .projects import GLOBAL
from .store import Store


def merge_projects(store: Store, old: int, kept: int) -> list[Memory]:
    """Returns the memories that gave way to another with their key or their text."""
    if old == kept or GLOBAL in (old, kept):
        raise InvalidInput("A merge needs two different projects.")
    with store.write():
        active = [
            one.id
            for side in (old, kept)
            for one in lookup.of_project(store, side)
            if one.is_active
        ]
        for memory in lookup.of_project(store, old):
            states.move(store, memory, kept, newer_wins=True)
        for owner in OWNERS:
            owner.merge_projects(store, old, kept)
    return [memory for memory in lookup.by_ids(store, active) if not memory.is_active]


def merge_memories(store: Store, old: Memory, kept: Memory) -> None:
    with store.write():
        for owner in OWNERS:
            owner.merge_memories(store, old.id, kept.id)
