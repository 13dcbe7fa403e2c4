"""What the hosts hold of a project's past, and how far the offer to import it has come."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from ..storage import meta
from ..storage.store import Store

_LONGEST_IMPORT_DAYS = 1 / 96  # a quarter of an hour, after which nothing waits for it


class Stage(StrEnum):
    """How far the import of a project's history has come."""

    UNASKED = ""
    ASKED = "asked"
    AGREED = "agreed"
    RUNNING = "running"
    OVER = "over"


def _key(store: Store, root: Path) -> str:
    return f"host_history:{meta.salted(store, str(root))}"


def is_stored(store: Store, host: str, session: str) -> bool:
    """Return whether a host's session has been captured or imported."""
    return store.exists("SELECT 1 FROM sessions WHERE host = ? AND name = ?", host, session)


def note_survey(store: Store, found: Mapping[Path, Sequence[tuple[str, str]]]) -> None:
    """Keep each folder's count of sessions and one session's name, but no folder's name."""
    store.run("DELETE FROM meta WHERE key GLOB 'host_history:*'")
    for root, sessions in found.items():
        meta.put(store, _key(store, root), json.dumps([len(sessions), *sessions[0]]))


def waiting(store: Store, root: Path) -> int:
    """Return how many sessions the last survey found for a folder, or 0 once they are imported."""
    if not (noted := meta.text(store, _key(store, root))):
        return 0
    count, host, session = json.loads(noted)
    return 0 if is_stored(store, host, session) else int(count)


def stage(store: Store, project: int) -> tuple[Stage, str]:
    """Return a project's stage, and what was noted with it."""
    name, _, detail = meta.text(store, f"import:{project}").partition(" ")
    return Stage(name), detail


def set_stage(store: Store, project: int, new: Stage, detail: str | None = None) -> None:
    """Note a project's stage, with a detail or else the time."""
    meta.put(store, f"import:{project}", f"{new} {detail or store.now()}")


def is_importing(store: Store, project: int) -> bool:
    """Return whether a project's history is being imported in the background."""
    current, since = stage(store, project)
    return current is Stage.RUNNING and since >= store.ago(_LONGEST_IMPORT_DAYS)


def forget_survey(store: Store, root: Path) -> None:
    """Drop what the last survey found for a folder."""
    store.run("DELETE FROM meta WHERE key = ?", _key(store, root))
