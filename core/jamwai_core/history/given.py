"""Which memories a model's context holds, so that none is given twice."""

from collections.abc import Iterable
from typing import NamedTuple

from ..memories.memory import Memory
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, TableRules, sql
from . import sessions

_IN_CONTEXT = "FROM given WHERE session = ? AND agent = ?"

RULES = TableRules(
    tables=("given",),
    # The row stays, so that the model is told to disregard the memory.
    erase_memory=sql("UPDATE given SET digest = '' WHERE memory = :old"),
    merge_memories=sql(
        "UPDATE OR IGNORE given SET memory = :kept WHERE memory = :old",
        "DELETE FROM given WHERE memory = :old",
    ),
    erase_project=CASCADES,
    merge_projects=sql(sessions.moving_to_twins("given")),
)


class Context(NamedTuple):
    """One model's context window: a session's own, or that of a sub-agent in it."""

    session: int
    agent: str = ""  # a sub-agent has a context of its own


def held(store: Store, context: Context) -> dict[int, str]:
    """Return the memories in a context, with the digest of the wording that each had."""
    return {row[0]: row[1] for row in store.rows(f"SELECT memory, digest {_IN_CONTEXT}", *context)}


def in_opening(store: Store, context: Context) -> set[int]:
    """Return the ids of the memories that a context was given at its start."""
    return set(store.numbers(f"SELECT memory {_IN_CONTEXT} AND at_start", *context))


def open_with(store: Store, context: Context, memories: Iterable[Memory]) -> None:
    """Record that a context was given these memories at its start, in their current wording."""
    store.db.executemany(
        "REPLACE INTO given VALUES (?, ?, ?, ?, 1)",
        ((*context, memory.id, memory.digest) for memory in memories),
    )


def keep(store: Store, context: Context, memories: Iterable[Memory]) -> None:
    """Record that a context knows these memories' wording. Those of its opening stay so."""
    store.db.executemany(
        "INSERT INTO given VALUES (?, ?, ?, ?, 0)"
        " ON CONFLICT DO UPDATE SET digest = excluded.digest",
        ((*context, memory.id, memory.digest) for memory in memories),
    )


def retract(store: Store, context: Context, memories: list[int]) -> None:
    """Record that a context no longer holds these memories."""
    store.run(f"DELETE {_IN_CONTEXT} AND memory IN {EACH}", *context, each(memories))


def clear(store: Store, context: Context) -> None:
    """Record that a context holds no memories, so that all can be given again."""
    store.run(f"DELETE {_IN_CONTEXT}", *context)


def clear_opening(store: Store, context: Context) -> None:
    """Record that a context has lost the memories that it was given at its start."""
    store.run(f"DELETE {_IN_CONTEXT} AND at_start", *context)
