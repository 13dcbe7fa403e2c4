"""Saving and editing.

The same text reinforces, a new value supersedes, and similarity alone does nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..errors import InvalidInput
from ..guards import shorthand
from ..guards.guard import Guard
from ..guards.kinds import KINDS
from ..guards.reading import MAX_GUARDS, MAX_PATTERNS
from ..projects import workspaces
from ..projects.projects import GLOBAL
from ..storage.store import Store
from . import record, staleness, stamps, states, tombstones, validation
from .memory import Actions, Draft, Kind, Memory, Origin, State, Updates


class SaveOutcome(StrEnum):
    """What a save did."""

    CREATED = "created"
    REINFORCED = "reinforced"
    SUPERSEDED = "superseded"


class Feedback(StrEnum):
    """How a memory has served."""

    USED = "used"
    CONFIRMED = "confirmed"
    OUTDATED = "outdated"
    WRONG = "wrong"


_REINFORCEMENT = 0.1
_CONFIDENCE_STEPS = {
    Feedback.USED: 0.05,
    Feedback.CONFIRMED: 0.15,
    Feedback.OUTDATED: -0.2,
    Feedback.WRONG: -0.3,
}
_WHEN_WRONG = {State.ACTIVE: State.RETIRED, State.CANDIDATE: State.REJECTED}


@dataclass
class SaveResult:
    """A saved memory, and those that it has replaced."""

    memory: Memory
    outcome: SaveOutcome
    replaced: list[Memory]


def home_of(store: Store, draft: Draft, here: int, default: int) -> int:
    """Return the project in which a memory with no stated scope goes."""
    workspace = workspaces.of(store, here)
    for project in (here, workspace, GLOBAL):
        if any(twin.is_active for twin in states.twins(store, draft, project)):
            return project
    if states.holder(store, draft, here):
        return here
    if workspace and (grouped := states.holder(store, draft, workspace)):
        return workspace if grouped.saved_from in (here, workspace) else here
    shared = states.holder(store, draft, GLOBAL)
    if shared and shared.saved_from not in (here, GLOBAL):
        return here  # two projects disagree, and neither should overwrite the other
    return default


def save(
    store: Store, draft: Draft, replaces: Memory | None = None, *, reinforce: bool = True
) -> SaveResult:
    """Store a draft in `draft.project`."""
    if replaces and replaces.key and not draft.key:
        draft = replace(draft, key=replaces.key, category=replaces.category)
    draft = validation.checked(draft)
    with store.write():
        giving_way = states.distinct(replaces, states.holder(store, draft, draft.project))
        twin = _twin(store, draft, giving_way)
        replaced = [old for old in giving_way if twin is None or old.id != twin.id]
        draft = replace(draft, pinned=draft.pinned or any(old.pinned for old in replaced))
        if twin is None:
            replaced = states.distinct(*replaced, *states.rivals(store, draft, draft.project))
            memory = tombstones.outdo(store, states.admit(store, draft, replaced))
        else:
            for old in replaced:
                states.supersede(store, old, twin)
            replaced += states.put_in_force(store, twin)
            gain = _REINFORCEMENT if reinforce and twin.is_active else 0
            memory = _restate(store, record.get(store, twin.id), draft, gain)
        memory = inherit_guards(store, memory, replaced)
    if replaced:
        outcome = SaveOutcome.SUPERSEDED
    elif twin and twin.is_active:
        outcome = SaveOutcome.REINFORCED
    else:
        outcome = SaveOutcome.CREATED
    return SaveResult(memory, outcome, replaced)


def _twin(store: Store, draft: Draft, giving_way: list[Memory]) -> Memory | None:
    """Return the memory that this draft says again."""
    same = states.twins(store, draft, draft.project)
    twin = next((memory for memory in same if memory.state is not State.SUPERSEDED), None)
    if twin and twin in giving_way and _differs_in_case(twin.content, draft.content):
        return None
    return twin


def _differs_in_case(old: str, new: str) -> bool:
    """`ls -R` is not `ls -r`. A capital at the start is only a way of writing."""
    return re.findall("[A-Z]", old[1:]) != re.findall("[A-Z]", new[1:])


def _joined(old: Sequence[str], new: Sequence[str], most: int) -> list[str]:
    return list(dict.fromkeys([*old, *new]))[-most:]


def _restate(store: Store, memory: Memory, draft: Draft, gain: float) -> Memory:
    changes: Updates = {
        "cues": _joined(memory.cues, draft.cues, validation.MAX_CUES),
        "tags": _joined(memory.tags, draft.tags, validation.MAX_TAGS),
        "pinned": memory.pinned or draft.pinned,
        "confidence": _moved(memory.confidence, gain),
    }
    changes["commands"] = commands = _joined(memory.commands, draft.commands, MAX_PATTERNS)
    changes["files"] = _joined(memory.files, draft.files, MAX_PATTERNS)
    changes["guards"] = _joined_guards(memory, draft, commands)
    if draft.until:
        changes["until"] = draft.until
    if draft.key and not memory.key:
        changes.update({"key": draft.key, "category": draft.category})
    if memory.origin is Origin.FILE and draft.origin is Origin.USER:
        # Now it is theirs, whatever becomes of the file.
        changes.update(
            {"origin": Origin.USER, "kind": draft.kind, "source": draft.source, "source_key": None}
        )
    same = all(value == getattr(memory, name) for name, value in changes.items())
    if same and not gain:
        return memory
    # Saying it again asserts what was said, whatever another store has done to it meanwhile.
    said = [name for name in ("pinned", "until", *stamps.LISTS) if getattr(draft, name)]
    return record.update(store, memory, restated=["content", *said], **changes)


def _joined_guards(memory: Memory, draft: Draft, commands: Sequence[str]) -> list[Guard]:
    """Return a memory's guards with a draft's. To state a proposed one approves it for a person."""
    known = {guard.digest: guard for guard in memory.guards}
    for guard in draft.guards if draft.origin is Origin.USER else ():
        if guard.digest in known and not guard.proposed:
            known[guard.digest] = guard
    lists = {
        name: _joined(getattr(memory, name), getattr(draft, name), MAX_PATTERNS)
        for name in shorthand.SHORT_LISTS
    }
    for name, patterns in lists.items():
        if patterns != getattr(memory, name) and draft.origin is not Origin.USER:
            waiting = (guard for guard in memory.guards if guard.proposed)
            held = shorthand.patterns_in(name, [guard.approved for guard in waiting], commands)
            lists[name] = [
                own for own in patterns if own not in held or own in getattr(memory, name)
            ]
    own = shorthand.with_lists(list(known.values()), memory.commands, lists, commands)
    return [*own, *(guard for guard in draft.other_guards if guard.digest not in known)][
        -MAX_GUARDS:
    ]


def _moved(confidence: float, step: float) -> float:
    return round(min(1.0, max(0.0, confidence + step)), 2)


def edit(
    store: Store,
    memory: Memory,
    content: str | None,
    cues: Sequence[str] | None,
    tags: Sequence[str] | None,
    actions: Actions,
    kind: Kind | None = None,
) -> Memory:
    """Change what is not None."""
    changes: Updates = {}
    if content is not None and (clean := validation.content(content, memory.key)) != memory.content:
        reworded = Draft(clean, key=memory.key, category=memory.category)
        for twin in states.twins(store, reworded, memory.project):
            if memory.is_active and twin.is_active and twin.id != memory.id:
                raise InvalidInput("memory_fields.said_already", twin=twin.id, id=memory.id)
        changes.update({"content": clean, "lesson": None, "outdated": False})
    if cues is not None:
        changes["cues"] = validation.cues(cues)
    if tags is not None:
        changes["tags"] = validation.tags(tags)
    if kind is not None:
        changes["kind"] = kind
    changes |= validation.actions(actions, memory)
    if content is not None and memory.missing is not None:
        _follow_moves(store, memory, changes)
        if content == memory.mended:
            staleness.clear(store, memory.id)
    edited = record.update(store, memory, **changes) if changes else memory
    return tombstones.outdo(store, edited) if "content" in changes else edited


def _follow_moves(store: Store, memory: Memory, changes: Updates) -> None:
    """Have the triggers and guards that an edit leaves alone follow the files that have moved."""
    for name, value in _with_moves(store, memory).items():
        if changes.get(name, getattr(memory, name)) == getattr(memory, name):
            changes[name] = value  # type: ignore[literal-required]


def _with_moves(store: Store, memory: Memory) -> Updates:
    """Return a memory's triggers and guards with each moved path at its new place."""
    moves = staleness.losses(store, memory.id, memory.missing)

    def followed(patterns: Sequence[str]) -> tuple[str, ...]:
        return tuple(staleness.followed(patterns, moves))

    def moved(guard: Guard) -> Guard:
        is_text = KINDS[guard.rule].pattern_type == "expression"
        patterns = guard.patterns if is_text else followed(guard.patterns)
        return replace(guard, patterns=patterns, files=followed(guard.files), at=followed(guard.at))

    return {
        "commands": [*followed(memory.commands)],
        "files": [*followed(memory.files)],
        "guards": [*map(moved, memory.guards)],
    }


def as_mended(store: Store, memory: Memory) -> Memory:
    """Return a memory as it would be once its triggers and guards followed the files that moved."""
    if not memory.missing:
        return memory
    return replace(memory, **_with_moves(store, memory))  # type: ignore[arg-type]


def inherit_guards(store: Store, successor: Memory, replaced: Sequence[Memory]) -> Memory:
    """Give a memory the guards of those that it replaces, of each kind that it does not state."""
    stated = {guard.rule for guard in successor.guards}
    earlier = [guard for old in replaced for guard in old.guards if guard.rule not in stated]
    if not earlier:
        return successor
    changes: Updates = {"guards": list(dict.fromkeys([*successor.guards, *earlier]))}
    if "require" not in stated and not successor.commands:
        required = (command for old in replaced if old.requires for command in old.commands)
        changes["commands"] = list(dict.fromkeys(required))
    return record.update(store, successor, **changes)


def judge(store: Store, memory: Memory, feedback: Feedback) -> Memory:
    """Apply feedback. Confirming a stale memory clears its mark for good."""
    if feedback is Feedback.CONFIRMED:
        staleness.confirm(store, memory.id)
    confidence = _moved(memory.confidence, _CONFIDENCE_STEPS[feedback])
    outdated = feedback is Feedback.OUTDATED or (
        memory.outdated and feedback is not Feedback.CONFIRMED
    )
    memory = record.update(store, memory, confidence=confidence, outdated=outdated)
    if feedback is Feedback.WRONG and memory.state in _WHEN_WRONG:
        return states.leave(store, memory, _WHEN_WRONG[memory.state])
    return memory
