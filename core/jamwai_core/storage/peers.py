"""The other machines' files in the sync folder, and when each was last heard from."""

from typing import TypedDict

from .ownership import UNAFFECTED, Owner
from .store import Store

OWNER = Owner(
    tables=("peers",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,
    merge_projects=UNAFFECTED,
)


class Peer(TypedDict):
    name: str  # of its file
    machine: str | None
    heard_at: str | None  # by our clock
    problem: str | None


def read_again(store: Store) -> None:
    """Have the next sync merge every file, as after a project that it passed by is turned on."""
    store.run("UPDATE peers SET signature = ''")
