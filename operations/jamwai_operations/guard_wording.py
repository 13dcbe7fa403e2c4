"""The one-line messages that the user sees, in the language of their prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jamwai_core.messages import text
from jamwai_core.text.normal import one_line

if TYPE_CHECKING:
    from jamwai_core.memories.memory import MemoryJson


def stopped_by(memory: MemoryJson, language: str = "en") -> str:
    """Say exactly what a guard stops. It is empty for a memory that is none."""

    def listed(patterns: list[str]) -> str:
        return ", ".join(f"`{one_line(pattern)}`" for pattern in patterns)

    rules = {
        "forbids": memory["forbids"],
        "protects": memory["protects"],
        "requires": memory["requires"],
    }
    return "; ".join(
        text(
            f"notice.{name}",
            language,
            patterns=listed(patterns),
            commands=listed(memory["commands"]),
        )
        for name, patterns in rules.items()
        if patterns
    )
