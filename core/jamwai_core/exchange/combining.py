"""The merge rule: one memory out of two copies, whichever of them is ours.

Of each part the later change wins, and a part that was never set is no change. A list keeps what
either side has added since anything was last taken out of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .. import times
from ..guards.reading import MAX_GUARDS, MAX_PATTERNS
from ..memories import stamps, validation
from ..memories.memory import State, text_digest
from ..memories.stamps import ASSERTED, NEVER, Stamp
from ..text.normal import digest
from .portable import PortableMemory

_MOST_ITEMS = {
    "cues": validation.MAX_CUES,
    "tags": validation.MAX_TAGS,
    "other_guards": MAX_GUARDS - MAX_PATTERNS - 2,
}


class _Part(NamedTuple):
    values: dict[str, object]
    stamp: Stamp


def combined(ours: PortableMemory, theirs: PortableMemory) -> PortableMemory:
    """Return the memory that holds the changes of both copies."""
    parts = {}
    for part, names in stamps.PARTS.items():
        if names[0] not in theirs.model_fields_set:  # an export from before the field existed
            parts[part] = _part(ours, part)
        elif _are_unstamped_versions(ours, theirs):
            later = max(ours, theirs, key=age)
            parts[part] = _part(later, part)._replace(stamp=stamps.of(later, part))
        elif part in stamps.LISTS:
            parts[part] = _list(ours, theirs, part)
        else:
            parts[part] = _later(ours, theirs, part)
    parts["text"] = _with_labels(parts["text"], ours, theirs)
    parts["state"] = _state(parts["state"], ours, theirs)
    asserted = max(stamps.asserted_at(ours), stamps.asserted_at(theirs))
    values: dict[str, object] = {
        "uuid": theirs.uuid,
        "created_at": min(ours.created_at, theirs.created_at),
        "stamps": {
            "": NEVER,
            ASSERTED: [asserted, ""],
            **{name: part.stamp for name, part in parts.items() if part.stamp != NEVER},
        },
    }
    for chosen in parts.values():
        values.update(chosen.values)
    earlier, later = sorted((theirs, ours), key=age)
    values["guards"] = later.guards or earlier.guards  # for their order; the parts decide the rest
    return later.model_copy(update=values)


def age(row: stamps.Stamped) -> tuple[str, str]:
    """Return what orders two versions of a memory as wholes."""
    return row.updated_at, row.version


def is_news(both: PortableMemory, ours: PortableMemory) -> bool:
    """Return whether a combined memory holds anything that our copy does not."""

    def told(row: PortableMemory) -> list[object]:
        ranks = [stamps.rank(row, part) for part in stamps.PARTS]
        return [age(row), row.created_at, stamps.asserted_at(row), ranks]

    return told(both) != told(ours)


def _are_unstamped_versions(ours: PortableMemory, theirs: PortableMemory) -> bool:
    """Version 0.1 kept no stamps, so its later version of a memory may have changed any part."""
    return ours.uuid == theirs.uuid and not ours.stamps and not theirs.stamps


def _are_strangers(ours: PortableMemory, theirs: PortableMemory) -> bool:
    """Return whether the two were saved apart, so that neither has seen the other's parts."""
    return set(ours.uuids).isdisjoint(theirs.uuids)


def _part(row: PortableMemory, part: str) -> _Part:
    return _Part({name: getattr(row, name) for name in stamps.PARTS[part]}, stamps.rank(row, part))


def _by_rank(ours: PortableMemory, theirs: PortableMemory, part: str) -> list[PortableMemory]:
    """Return the loser and then the winner. In a tie, ours wins."""
    return sorted((theirs, ours), key=lambda row: stamps.rank(row, part))


def _later(ours: PortableMemory, theirs: PortableMemory, part: str) -> _Part:
    loser, winner = _by_rank(ours, theirs, part)
    won = _part(winner, part)
    if NEVER < won.stamp < stamps.of(loser, part):
        # Version 0.2 dates a part that was never set, and gives it up only for a later one.
        return won._replace(stamp=stamps.just_after(stamps.of(loser, part)))
    return won


def _list(ours: PortableMemory, theirs: PortableMemory, part: str) -> _Part:
    loser, winner = _by_rank(ours, theirs, part)
    lost, won = stamps.rank(loser, part), stamps.rank(winner, part)
    later: list[object] = getattr(winner, part)
    is_replaced = not stamps.is_joined(won) or lost[0] < stamps.replaced_at(won)
    if won == NEVER or (is_replaced and not _are_strangers(ours, theirs) and lost != NEVER):
        return _part(winner, part)
    items = _union(getattr(loser, part), later, _MOST_ITEMS.get(part, MAX_PATTERNS))
    since = max(stamps.replaced_at(lost), stamps.replaced_at(won))
    time = max(won[0], stamps.of(loser, part)[0])  # as in `_later`
    if (items, since, time) == (later, stamps.replaced_at(won), won[0]):
        return _part(winner, part)
    version = f"{won[1].rpartition('/')[2]}+{digest(repr(items))[:6]}"
    return _Part({part: items}, stamps.joined(time, since, version))


def _union(earlier: Sequence[object], later: Sequence[object], most: int) -> list[object]:
    return [*(item for item in earlier if item not in later), *later][-most:]


def _with_labels(text: _Part, ours: PortableMemory, theirs: PortableMemory) -> _Part:
    """Keep a key or a lesson that only the earlier of two equal texts has."""
    loser, winner = _by_rank(ours, theirs, "text")
    missing = {
        name: getattr(loser, name)
        for name in stamps.PARTS["text"]
        if getattr(loser, name) and not getattr(winner, name)
    }
    if not missing or text_digest(loser.content) != text_digest(winner.content):
        return text
    return _Part({**text.values, **missing}, stamps.just_after(text.stamp))


def _state(state: _Part, ours: PortableMemory, theirs: PortableMemory) -> _Part:
    loser, winner = _by_rank(ours, theirs, "state")
    if _are_strangers(ours, theirs):
        # An undo takes back what its batch added, and so never what another store did.
        kept = loser if stamps.is_undone(winner) else winner
        if not stamps.is_undone(kept) and (kept is loser or stamps.is_copied(state.stamp)):
            stamp = [times.after(state.stamp[0]), stamps.of(kept, "state")[1]]
            return _part(kept, "state")._replace(stamp=stamp)
    reworded = _by_rank(ours, theirs, "text")[1]
    stamp = stamps.of(reworded, "text")
    # Version 0.2 left the state's stamp alone when it reworded a memory, and then let it be binned.
    was_active = reworded.state is State.ACTIVE or ASSERTED not in reworded.stamps
    is_binned_before = winner.state is State.BINNED and state.stamp[0] < stamp[0]
    if was_active and is_binned_before and ours.content != theirs.content:
        return _Part({"state": State.ACTIVE, "state_at": stamp[0], "superseded_by": None}, stamp)
    return state
