"""Saying what a saved memory's guards will stop, and how they would have done in the past."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jamwai_core import messages
from jamwai_core.guards import comparing
from jamwai_core.guards.guard import Guard
from jamwai_core.guards.rule_kind import listed

if TYPE_CHECKING:
    from jamwai_core.memories.memory import MemoryJson

    from .guards import PastTrial


def guards_of(memory: MemoryJson) -> list[Guard]:
    """Return the guards of a memory as programs are shown it."""
    return [Guard.of(guard) for guard in memory["guards"]]


def stopped_by(memory: MemoryJson, language: str = "en", *, proposed: bool = False) -> str:
    """Say exactly what a memory's guards in force stop, or with `proposed`, the others."""
    return comparing.stopped_by(
        (own for own in guards_of(memory) if own.proposed == proposed), language
    )


def outlook(memory: MemoryJson, trial: PastTrial | None, language: str = "en") -> list[str]:
    """Return the sentences that follow a save. There are none for a memory without guards."""
    lines = []
    if what := stopped_by(memory, language):
        lines.append(messages.text("guards.will_stop", language, what=what))
    if what := stopped_by(memory, language, proposed=True):
        lines.append(messages.text("guards.would_stop", language, what=what, id=memory["id"]))
    if trial and trial["calls"] + trial["commits"]:
        lines.append(of_past(trial, language))
    if trial and trial["too_wide"]:
        lines.append(messages.text("guards.too_wide", language, id=memory["id"]))
    return lines if memory["state"] == "active" else []


def of_past(trial: PastTrial, language: str = "en") -> str:
    """Say in a sentence what a trial on the past has found."""
    subjects = list(dict.fromkeys(example["subject"] for example in trial["examples"]))
    key = "guards.past_some" if trial["broken"] else "guards.past_none"
    return messages.text(key, language, **{**trial, "examples": listed(subjects)})
