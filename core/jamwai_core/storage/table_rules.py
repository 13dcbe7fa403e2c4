"""What the module that owns a table has to say about it. `owners.py` lists them all."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .store import Store


class Rule(Protocol):
    def __call__(self, store: Store, /, *ids: int) -> None: ...


def sql(*statements: str) -> Rule:
    """Make a rule of statements. `:old` is the id that goes, and `:kept` the one that stays."""

    def run(store: Store, /, *ids: int) -> None:
        for statement in statements:
            store.db.execute(statement, dict(zip(("old", "kept"), ids, strict=False)))

    return run


UNAFFECTED = sql()
CASCADES = sql()  # the rows go with the memories, interactions or sessions that they belong to


@dataclass(frozen=True, kw_only=True)
class TableRules:
    """No rule has a default, so that a new table cannot be left out of one by accident."""

    tables: tuple[str, ...]
    erase_memory: Callable[[Store, int], None]
    merge_memories: Callable[[Store, int, int], None]
    erase_project: Callable[[Store, int], None]
    merge_projects: Callable[[Store, int, int], None]
