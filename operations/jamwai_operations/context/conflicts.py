"""Memories that are linked as contradicting each other are given together, and marked."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from jamwai_core.memories import links, record
from jamwai_core.memories.memory import Memory
from jamwai_core.storage.store import Store

from ..rendering import MemoryLine, memory_line
from .choices import Choice, Section, Seen, offer

_WIDTH, _MOST_RIVALS = 380, 3
_TOLD_APART = (Section.NOTES, Section.REWORDED)  # their lines answer something else


def age(memory: Memory) -> tuple[str, int]:
    """Return a sort key that is greater for the newer of two memories."""
    return memory.created_at, memory.id


def mark(memory: Memory, rivals: list[Memory]) -> str:
    """Return the words that say with which memories one conflicts."""
    named = (f"the {'newer' if age(own) > age(memory) else 'older'} #{own.id}" for own in rivals)
    return f" (conflicts with {', '.join(named)})"


class Conflicts:
    """The known conflicts among the memories that are served in a project."""

    def __init__(self, store: Store, project: int | None) -> None:
        """Read nothing yet, as most selections give no memory."""
        self._store, self._project = store, project

    @cached_property
    def _linked(self) -> dict[int, list[int]]:
        linked = defaultdict(list)
        for edge in links.contradictions(self._store):
            linked[edge["from"]].append(edge["to"])
            linked[edge["to"]].append(edge["from"])
        return linked

    def rivals_of(self, memory: Memory) -> list[Memory]:
        """Return the memories that contradict one, newest first."""
        ids = self._linked.get(memory.id)
        found = record.served_among(self._store, self._project, ids) if ids else []
        return sorted(found, key=age, reverse=True)[:_MOST_RIVALS]

    def marked(self, choice: Choice) -> Choice:
        """Return a choice with a mark on its line, if its memory is in a conflict."""
        if not (choice.memory and choice.line and (rivals := self.rivals_of(choice.memory))):
            return choice
        return replace(choice, line=choice.line + mark(choice.memory, rivals))

    def among(self, lines: list[str]) -> list[str]:
        """Return an answer's lines, and after them its conflicts and the sides that it lacks."""
        shown = {line.memory for line in lines if isinstance(line, MemoryLine)}
        pairs: dict[str, None] = {}
        others = []
        linked = sorted(shown & self._linked.keys())
        for memory in record.served_among(self._store, self._project, linked):
            for rival in self.rivals_of(memory):
                older, newer = sorted((memory, rival), key=age)
                pairs[f"#{newer.id} conflicts with the older #{older.id}."] = None
                if rival.id not in shown:
                    shown.add(rival.id)
                    others.append(memory_line(rival.json(), _WIDTH))
        return [*lines, *pairs, *others]

    def together(self, choice: Choice, seen: Seen, given: list[Choice]) -> list[Choice]:
        """Return a choice with those of its rivals that the model lacks, newest first.

        `given` is what the same text holds already.
        """
        memory = choice.memory
        if memory is None or memory.id not in self._linked or choice.section in _TOLD_APART:
            return [self.marked(choice)]
        placed = {own.memory.id for own in given if own.memory}
        lacking = [
            offer(Section.CONFLICTING, rival, f"conflicts with #{memory.id}", _WIDTH)
            for rival in self.rivals_of(memory)
            if rival.id not in seen.held
            and rival.id not in placed
            and not seen.objection(self._store, rival, self._project)
        ]
        if not lacking:
            return [self.marked(choice)]
        group = [
            self.marked(replace(own, section=Section.CONFLICTING)) for own in (choice, *lacking)
        ]
        labelled = (
            replace(own, line=f"{own.line} (pinned)") if own.memory and own.memory.pinned else own
            for own in group
        )
        return sorted(labelled, key=lambda own: age(own.memory or memory), reverse=True)
