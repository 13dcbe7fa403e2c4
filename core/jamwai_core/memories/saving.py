"""Saving and editing. The same text reinforces, a new value supersedes, and similarity alone does nothing."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import InvalidInput
from ..projects import GLOBAL
from ..store import Store
from . import gate, record, states
from .record import Memory

SCOPES = ("global", "project")
REINFORCEMENT = 0.1
FEEDBACK = {"used": 0.05, "confirmed": 0.15, "outdated": -0.2, "wrong": -0.3}


@dataclass
class Saved:
    memory: Memory
    outcome: str  # created, reinforced or superseded
    replaced: list[Memory] = field(default_factory=list)


def project_for(scope: str, here: int) -> int:
    return GLOBAL if gate.choice("scope", scope, SCOPES) == "global" else here


def home_of(store: Store, draft: Memory, here: int, default: int) -> int:
    """Where a memory with no stated scope goes."""
    for project in (here, GLOBAL):
        if any(twin.state == "active" for twin in states.twins(store, draft, project)):
            return project
    if states.holder(store, draft, here):
        return here
    shared = states.holder(store, draft, GLOBAL)
    if shared and shared.saved_from not in (here, GLOBAL):
        return here  # two projects disagree, and neither should overwrite the other
    return default


def save(
    store: Store, draft: Memory, replaces: Memory | None = None, *, reinforce: bool = True
) -> Saved:
    """Store a draft in `draft.project`."""
    if replaces and replaces.key and not draft.key:
        draft = replace(draft, key=replaces.key, category=replaces.category)
    draft = gate.checked(draft)
    with store.write():
        twin = next(
            (one for one in states.twins(store, draft, draft.project) if one.state != "superseded"),
            None,
        )
        rivals = {
            old.id: old for old in (replaces, states.holder(store, draft, draft.project)) if old
        }
        if twin and twin.id in rivals and _differs_in_case(twin.content, draft.content):
            twin = None
        replaced = [old for old in rivals.values() if not (twin and old.id == twin.id)]
        draft.pinned = draft.pinned or any(old.pinned for old in replaced)
        # A new row starts inactive, because its key is not free yet.
        memory = twin or record.insert(
            store, replace(draft, state="candidate" if replaced else "active")
        )
        for old in replaced:
            states.supersede(store, old, memory)
        revived = twin is not None and twin.state != "active"
        replaced += states.activate(store, memory)
        memory = record.get(store, memory.id)
        if twin:
            memory = _restate(
                store, memory, draft, REINFORCEMENT if reinforce and not revived else 0
            )
    return Saved(
        memory,
        "superseded" if replaced else "reinforced" if twin and not revived else "created",
        replaced,
    )


def _differs_in_case(old: str, new: str) -> bool:
    """`ls -R` is not `ls -r`. A capital at the start is only a way of writing."""
    return re.findall("[A-Z]", old[1:]) != re.findall("[A-Z]", new[1:])


def _restate(store: Store, memory: Memory, draft: Memory, gain: float) -> Memory:
    changes: dict[str, Any] = {
        "cues": list(dict.fromkeys([*memory.cues, *draft.cues]))[-gate.MAX_CUES :],
        "tags": list(dict.fromkeys([*memory.tags, *draft.tags]))[-gate.MAX_TAGS :],
        "pinned": memory.pinned or draft.pinned,
        "confidence": _moved(memory.confidence, gain),
    }
    if draft.key and not memory.key:
        changes.update(key=draft.key, category=draft.category)
    if (
        memory.origin == "file" and draft.origin == "user"
    ):  # now it is theirs, whatever becomes of the file
        changes.update(origin="user", kind=draft.kind, source=draft.source, source_key=None)
    same = all(value == getattr(memory, name) for name, value in changes.items())
    return memory if same and not gain else record.update(store, memory, **changes)


def _moved(confidence: float, step: float) -> float:
    return round(min(1.0, max(0.0, confidence + step)), 2)


def edit(
    store: Store,
    memory: Memory,
    content: str | None,
    cues: list[str] | None,
    tags: list[str] | None,
) -> Memory:
    changes: dict[str, Any] = {}
    if content is not None and (clean := gate.content(content, memory.key)) != memory.content:
        twins = states.twins(store, replace(memory, content=clean), memory.project)
        if memory.state == "active" and twins and twins[0].state == "active":
            raise InvalidInput(
                f"Memory #{twins[0].id} already says that. Forget #{memory.id} instead."
            )
        changes.update(content=clean, lesson=None)
    if cues is not None:
        changes["cues"] = gate.cues(cues)
    if tags is not None:
        changes["tags"] = gate.tags(tags)
    return record.update(store, memory, **changes) if changes else memory


def judge(store: Store, memory: Memory, feedback: str) -> Memory:
    step = FEEDBACK[gate.choice("feedback", feedback, tuple(FEEDBACK))]
    memory = record.update(store, memory, confidence=_moved(memory.confidence, step))
    return (
        states.leave(store, memory, "retired")
        if feedback == "wrong" and memory.state == "active"
        else memory
    )
