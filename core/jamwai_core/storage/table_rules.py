"""What happens to a table's rows when a memory or a project is erased or merged.

Each module declares the rules of its own tables, and `table_registry` lists them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from .store import Store


class Rule(Protocol):
    """A step that updates a table for an erasure or a merge."""

    def __call__(self, store: Store, /, *ids: int) -> None:
        """Apply the step to the id that goes and, in a merge, the id that stays."""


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
    """How some tables follow each kind of erasure and merge.

    No rule has a default, so that a new table cannot be left out of one by accident.
    """

    tables: tuple[str, ...]
    erase_memory: Callable[[Store, int], None]
    merge_memories: Callable[[Store, int, int], None]
    erase_project: Callable[[Store, int], None]
    merge_projects: Callable[[Store, int, int], None]
