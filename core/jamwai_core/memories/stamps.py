"""When each part of a memory last changed, so that two stores can merge it part by part.

A stamp is a time and a version, and the version settles a tie. A part without a stamp of its own
has the one under `""`, which is `NEVER`. In rows of version 0.2 it is the time of saving.

What else a stamp has to say is in a prefix of its version, which every release passes on unread.
"""

from collections.abc import Mapping
from typing import Protocol

from .. import times
from ..guards.shorthand import SHORT_LISTS

Stamp = list[str]
Stamps = dict[str, Stamp]

NEVER = [times.iso(0), ""]
# What a program copies from a file ranks below all that a person does. Its stamps start here.
_COPIED_AT, _FIRST_REAL_TIME = times.iso(1), times.iso(times.DAY)
ASSERTED = "asserted"  # the stamp of no part: see `asserted_at`
_UNDONE, _JOINED, BINNED_FROM = "undone:", "joined:", "was-"
# Guards merge as four lists, since version 0.2 knows the first three and passes over the last.
GUARD_LISTS = (*SHORT_LISTS, "other_guards")
LISTS = ("cues", "tags", "commands", "files", *GUARD_LISTS)
_DEFAULTS = {"kind": "fact", "pinned": False, "confidence": 0.5, "outdated": False, "until": None}
PARTS = {
    "text": ("content", "lesson", "key", "category"),
    "state": ("state", "state_at", "superseded_by"),
    "source": ("origin", "source", "source_key", "source_files"),
    **{name: (name,) for name in ("project", *_DEFAULTS, *LISTS)},
}


class Stamped(Protocol):
    """A memory, in the store or in an export."""

    @property
    def stamps(self) -> Stamps:
        """The stamps of its parts."""

    @property
    def state(self) -> str:
        """Its state."""

    @property
    def created_at(self) -> str:
        """When it was saved."""

    @property
    def updated_at(self) -> str:
        """When any part last changed."""

    @property
    def version(self) -> str:
        """The name of that change."""


def of(memory: Stamped, part: str) -> Stamp:
    """Return the stamp of a part, as it is stored."""
    return memory.stamps.get(part) or memory.stamps.get("") or [memory.updated_at, memory.version]


def rank(memory: Stamped, part: str) -> Stamp:
    """Return the stamp by which a part competes, which is `NEVER` if nobody has set it."""
    if part in memory.stamps:
        return memory.stamps[part]
    if _is_unset(memory, part):
        return NEVER
    time, version = of(memory, part)
    return joined(time, NEVER[0], version) if part in LISTS else [time, version]


def _is_unset(memory: object, part: str) -> bool:
    if part in LISTS:
        return not getattr(memory, part)
    return part in _DEFAULTS and getattr(memory, part) == _DEFAULTS[part]


def at_birth(draft: object, time: str, version: str, *, is_copied: bool) -> Stamps:
    """Return the stamps of a new memory. One that `is_copied` from a file asserts nothing."""
    time = _COPIED_AT if is_copied else time
    stamps = {"": NEVER, ASSERTED: [time, ""]}
    for part in PARTS:
        if not _is_unset(draft, part):
            stamps[part] = joined(time, NEVER[0], version) if part in LISTS else [time, version]
    return stamps


def after(memory: Stamped, changed: Mapping[str, object], time: str, version: str) -> Stamps:
    """Return a memory's stamps once these fields have been given these values.

    To reword an active memory also says that it should be active.
    """
    stamps = {"": of(memory, ""), **memory.stamps}
    for part, names in PARTS.items():
        if not changed.keys().isdisjoint(names):
            stamps[part] = [time, version]
    for part in changed.keys() & LISTS:
        items = changed[part]
        kept = items if isinstance(items, list | tuple) else ()
        if kept and all(old in kept for old in getattr(memory, part)):
            stamps[part] = joined(time, replaced_at(rank(memory, part)), version)
    state = changed.get("state", memory.state)
    if state == "active" and "content" in changed:
        stamps["state"] = [time, version]
    if state == "binned" and "state" in changed:
        stamps["state"] = [time, f"{BINNED_FROM}{memory.state}:{version}"]
    asserts = "content" in changed or changed.get("state") == "active"
    return {**stamps, ASSERTED: [time if asserts else asserted_at(memory), ""]}


def with_state(memory: Stamped, stamp: Stamp) -> Stamps:
    """Return a memory's stamps with another for its state, for a change that no person made."""
    asserted = [asserted_at(memory), ""]
    return {"": of(memory, ""), **memory.stamps, "state": stamp, ASSERTED: asserted}


def just_after(stamp: Stamp) -> Stamp:
    """Return a stamp that beats this one, and loses to any change that follows it."""
    return [stamp[0], stamp[1] + "+"]


def latest_time(memory: Stamped) -> str:
    """Return the time after which the next change has to be dated."""
    return max([memory.updated_at, *(time for time, _ in memory.stamps.values())])


def joined(time: str, since: str, version: str) -> Stamp:
    """Return the stamp of a list that has only grown `since` it was last replaced."""
    return [time, f"{_JOINED}{since}/{version}"]


def is_joined(stamp: Stamp) -> bool:
    """Return whether the last change to a list took nothing out of it."""
    return stamp == NEVER or stamp[1].startswith(_JOINED)


def replaced_at(stamp: Stamp) -> str:
    """Return when something was last taken out of the list that has this stamp."""
    time, version = stamp
    return version.removeprefix(_JOINED).split("/")[0] if version.startswith(_JOINED) else time


def is_copied(stamp: Stamp) -> bool:
    """Return whether a stamp is of a bootstrap's or an import's doing, and so has no real time."""
    return stamp[0] < _FIRST_REAL_TIME


def of_wording(memory: Stamped) -> Stamp:
    """Return the time and the version under which a memory's text is kept as history."""
    stamp = of(memory, "text")
    return [memory.created_at, stamp[1]] if is_copied(stamp) else stamp


def asserted_at(memory: Stamped) -> str:
    """Return when a memory was last written, restated or restored. Only that beats an erasure."""
    parts = ["text", "state"] if memory.state == "active" else ["text"]
    return max(memory.stamps.get(ASSERTED, NEVER)[0], *(of(memory, part)[0] for part in parts))


def of_undo(memory: Stamped, *, is_copy: bool) -> Stamps:
    """Return the stamps with which an undo bins what its batch added.

    They beat that addition and nothing later. Those of another store's memory beat nothing at all.
    """
    time, version = NEVER if is_copy else of(memory, "state")
    return with_state(memory, [time, _UNDONE + version])


def is_undone(memory: Stamped) -> bool:
    """Return whether it was an undo that binned a memory. That is no wish never to see it again."""
    return memory.state == "binned" and of(memory, "state")[1].startswith(_UNDONE)


def binned_from(memory: Stamped) -> str | None:
    """Return the state that a binned memory had, if its stamp says."""
    mark = of(memory, "state")[1].partition(":")[0]
    return mark.removeprefix(BINNED_FROM) if mark.startswith(BINNED_FROM) else None
