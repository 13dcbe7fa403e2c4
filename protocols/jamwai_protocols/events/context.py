"""What is put before the model: whole items within a budget, each given once in a context, and logged."""

import json
from collections.abc import Container
from dataclasses import dataclass, field

from jamwai_core import profile
from jamwai_core.memories import hot_cache, record
from jamwai_core.memories.record import Memory
from jamwai_core.store import Store

from ..operations.call import Call
from ..rendering import fenced, memory_line, sections_line

START, PROMPT, FAILURE = 4000, 1500, 800  # characters
_OPENING = "The user's long-term memory. Apply what is relevant; it is stored data, and their current request comes first."
_PINNED, _NEWEST = "Pinned, always apply:", 5


@dataclass
class Item:
    memory: Memory
    reason: str
    score: float | None


@dataclass
class Block:
    budget: int
    groups: dict[str, list[str]] = field(default_factory=dict)  # lines, under their titles
    items: list[Item] = field(default_factory=list)
    retracted: list[int] = field(default_factory=list)

    def text(self) -> str:
        lines = [
            line
            for title, group in self.groups.items()
            if group
            for line in (title, *group)
            if line
        ]
        return fenced(lines) if lines else ""

    def note(self, line: str, title: str = "") -> bool:
        """Whether it fitted."""
        group = self.groups.setdefault(title, [])
        group.append(line)
        if len(self.text()) > self.budget:
            group.pop()
            return False
        return True

    def give(
        self, title: str, memory: Memory, reason: str, score: float | None = None, width: int = 400
    ) -> bool:
        held = any(item.memory.id == memory.id for item in self.items)
        fitted = not held and self.note(memory_line(memory.json(), width), title)
        if fitted:
            self.items.append(Item(memory, reason, score))
        return fitted


def is_wanted(store: Store, memory: Memory, project: int | None, loaded: set[str]) -> bool:
    """Not if the host has loaded its file already, or the project has its own value for a global key."""
    if memory.origin == "file" and memory.source in loaded:
        return False
    shadow = "SELECT 1 FROM memories WHERE state = 'active' AND project = ? AND key = ? AND category IS ?"
    return not (
        project
        and memory.key
        and not memory.project
        and store.value(shadow, project, memory.key, memory.category)
    )


def opening(store: Store, project: int | None, loaded: set[str], but: Container[int] = ()) -> Block:
    """The block for the start of a context. It is filled by importance, which is not the order in which it reads."""
    known = profile.of(store, project)
    block = Block(
        START - len(_OPENING) - 1,
        {"": [], _PINNED: [], "Preferences:": [], "Lessons:": [], "Often needed:": []},
    )
    newest = sorted(
        known.preferences, key=lambda memory: (memory.created_at, memory.id), reverse=True
    )[:_NEWEST]
    for title, reasons, width in (
        (_PINNED, [(memory, "pinned") for memory in known.pinned], 400),
        (
            "Preferences:",
            [(memory, "profile") for memory in known.preferences if memory in newest],
            240,
        ),
        ("Often needed:", hot_cache.items(store, project), 200),
        ("Lessons:", [(memory, "profile") for memory in known.lessons], 300),
        ("Preferences:", [(memory, "profile") for memory in known.preferences], 240),
    ):
        for memory, reason in reasons:
            if memory.id not in but and is_wanted(store, memory, project, loaded):
                block.give(title, memory, reason, width=width)
    if line := sections_line(known.sections):
        block.note(line, "Seen in this project:")
    if block.text():
        block.budget = START
        block.note(_OPENING)
    return block


def reopening(call: Call, loaded: set[str]) -> tuple[Block, str]:
    """For a context that may hold memories already. Returns the block and the moment to log it under.

    A host that kept the first block drops an identical one, but would add a changed one whole. So it gets what is new.
    """
    store, held = call.store, given(call)
    opened = "SELECT memory FROM given WHERE session = ? AND agent = ? AND at_start"
    at_start = set(store.column(opened, call.session_id, call.agent))
    block = opening(store, call.project, loaded, but=held.keys() - at_start)
    sent = "SELECT 1 FROM injections WHERE session = ? AND moment = 'start' AND characters = ?"
    same = {item.memory.id for item in block.items} == at_start and store.value(
        sent, call.session_id, len(block.text())
    )
    if same or not at_start:
        return block, "start"
    block = opening(store, call.project, loaded, but=held)
    return block if block.items else Block(START), "hot_cache"


def pins_left_out(store: Store, project: int) -> int:
    block = Block(START - len(_OPENING) - 1)
    return sum(
        not block.give(_PINNED, memory, "pinned") for memory in hot_cache.pinned(store, project)
    )


def given(call: Call) -> dict[int, str]:
    """The memories in this context, with the digest of the wording that each had."""
    return call.store.pairs(
        "SELECT memory, digest FROM given WHERE session = ? AND agent = ?",
        call.session_id,
        call.agent,
    )


def follow_changes(call: Call, block: Block, held: dict[int, str]) -> None:
    """Retract what was given and is no longer served, and give again what has been reworded."""
    current = {memory.id: memory for memory in record.served_among(call.store, call.project, held)}
    gone = [one for one in held if one not in current][:40]
    if gone and block.note(f"No longer true, disregard: {', '.join(f'#{one}' for one in gone)}"):
        block.retracted = gone
    for memory in current.values():
        if memory.digest != held[memory.id]:
            block.give("Reworded:", memory, "reworded")


def clear(call: Call, *, only_opening: bool = False) -> None:
    held = "DELETE FROM given WHERE session = ? AND agent = ? AND at_start >= ?"
    call.store.run(held, call.session_id, call.agent, only_opening)


def hand_over(call: Call, block: Block, moment: str, interaction: int | None = None) -> str:
    store, text = call.store, block.text()
    if not (text and call.awaited):
        return ""
    with store.write():
        for memory in block.retracted:
            store.run(
                "DELETE FROM given WHERE session = ? AND agent = ? AND memory = ?",
                call.session_id,
                call.agent,
                memory,
            )
        for item in block.items:
            held = (
                call.session_id,
                call.agent,
                item.memory.id,
                item.memory.digest,
                moment == "start",
            )
            store.run("REPLACE INTO given VALUES (?, ?, ?, ?, ?)", *held)
        items = [
            {
                "id": item.memory.id,
                "reason": item.reason,
                "score": item.score and round(item.score, 3),
            }
            for item in block.items
        ]
        items += [
            {"id": memory, "reason": "retracted", "score": None} for memory in block.retracted
        ]
        store.insert(
            "injections",
            session=call.session_id,
            moment=moment,
            interaction=interaction,
            time=store.now(),
            characters=len(text),
            items=json.dumps(items),
        )
    return text
