"""Prompts that may be a stop hook's, held until the end of the turn shows whose they are."""

from typing import NamedTuple

from ..storage.store import Store
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules, sql

RULES = TableRules(
    tables=("held_prompts",),
    erase_memory=sql("DELETE FROM held_prompts"),  # any of them may hold the erased text
    merge_memories=UNAFFECTED,
    erase_project=CASCADES,
    merge_projects=CASCADES,
)


class HeldPrompt(NamedTuple):
    """A redacted prompt, and the host's id for it."""

    text: str
    ref: str


def hold(store: Store, session: int, prompt: HeldPrompt) -> None:
    """Keep a prompt in place of any that the session holds already."""
    store.run("REPLACE INTO held_prompts VALUES (?, ?, ?)", session, *prompt)


def take(store: Store, session: int) -> HeldPrompt | None:
    """Return the prompt that a session holds, and drop it."""
    rows = store.rows("DELETE FROM held_prompts WHERE session = ? RETURNING text, ref", session)
    return HeldPrompt(*rows[0]) if rows else None
