"""When each part of a memory last changed, so that two stores can merge it part by part.

The rule: of each part, the copy with the later stamp wins. A stamp is a time and a version, and
the version settles a tie. A part that has never changed by itself has the stamp under `""`.
"""

from collections.abc import Iterable
from typing import Protocol

Stamps = dict[str, list[str]]
_UNDONE = "undone:"
PARTS = {
    "text": ("content", "lesson", "key", "category"),
    "state": ("state", "state_at", "superseded_by"),
    "source": ("origin", "source", "source_key", "source_files"),
    **{
        name: (name,)
        for name in "kind cues tags pinned project confidence commands files forbids protects"
        " requires outdated".split()
    },
}


class Stamped(Protocol):
    @property
    def stamps(self) -> Stamps: ...
    @property
    def updated_at(self) -> str: ...
    @property
    def version(self) -> str: ...


def of(memory: Stamped, part: str) -> list[str]:
    return memory.stamps.get(part) or memory.stamps.get("") or [memory.updated_at, memory.version]


def after(memory: Stamped, fields: Iterable[str], time: str, version: str) -> Stamps:
    """Return a memory's stamps once these fields have changed."""
    changed = set(fields)
    touched = {part: [time, version] for part, own in PARTS.items() if changed.intersection(own)}
    return {"": of(memory, ""), **memory.stamps, **touched}


def asserted_at(memory: Stamped) -> str:
    """Return when someone last wrote or restored it. Only that outdoes an erasure."""
    return max(of(memory, "text")[0], of(memory, "state")[0])


def of_undo(memory: Stamped, time: str, version: str) -> Stamps:
    """Return the stamps of a memory that an undo bins. They tell other stores so."""
    return after(memory, ["state"], time, _UNDONE + version)


def is_undone(memory: Stamped) -> bool:
    """Return whether it was an undo that binned a memory. That is no wish never to see it again."""
    return of(memory, "state")[1].startswith(_UNDONE)
