"""The other machines' files in the sync folder, and when each was last heard from."""

from typing import TypedDict

from .store import Store
from .table_rules import UNAFFECTED, TableRules

LONGEST_MACHINE = 100  # characters of another machine's name

RULES = TableRules(
    tables=("peers",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,
    merge_projects=UNAFFECTED,
)


class SyncMachine(TypedDict):
    """Another machine's file in the sync folder, and any problem with reading it."""

    name: str  # of its file
    machine: str | None
    heard_at: str | None  # by our clock
    problem: str | None


def read_again(store: Store) -> None:
    """Make the next sync merge every file, as is needed when a project is turned back on."""
    store.run("UPDATE peers SET signature = ''")
