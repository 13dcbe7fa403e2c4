"""What one interaction adds to the profile."""

from collections.abc import Iterator
from itertools import pairwise

from jamwai_core.history.interactions import InteractionKind, StoredInteraction
from jamwai_core.text.analyser import Analyser
from jamwai_core.text.normal import language

from . import lessons
from .utterance import MASK, Utterance

_CODE = {
    "py": "Python",
    "ts": "TypeScript",
    "tsx": "TypeScript",
    "js": "JavaScript",
    "jsx": "JavaScript",
    "go": "Go",
    "rs": "Rust",
    "java": "Java",
    "kt": "Kotlin",
    "swift": "Swift",
    "rb": "Ruby",
    "php": "PHP",
    "cs": "C#",
    "c": "C",
    "cpp": "C++",
    "dart": "Dart",
    "vue": "Vue",
    "svelte": "Svelte",
    "sql": "SQL",
    "sh": "Shell",
}
# What every developer asks for, which says nothing of a project.
_COMMON = frozenset(
    (
        "add fix change update check create write run see look help try work working file files"
        " code new redacted erased เพิ่ม แก้ แก้ไข เขียน สร้าง ลอง ดู รัน ไฟล์ โค้ด ใหม่ เปลี่ยน"
    ).split()
)
_LONGEST_TOPIC = 30
Count = tuple[str, str]  # section and item


def of_prompt(said: Utterance, analyser: Analyser) -> Iterator[Count]:
    """Yield what a prompt adds to the profile: itself, its language and its topics."""
    yield "activity", "prompts"
    yield "languages", "Thai" if language(said.source[:500]) == "th" else "English"
    topics: set[str] = set()
    for clause in said.text[:600].replace(MASK, ",").replace("\n", ",").split(","):
        words = [word if _is_topic(word, analyser) else "" for word in analyser.words(clause)]
        topics.update(
            filter(None, words),
            (f"{first} {other}" for first, other in pairwise(words) if first and other),
        )
    yield from (("topics", topic) for topic in topics)


def _is_topic(word: str, analyser: Analyser) -> bool:
    return (
        1 < len(word) <= _LONGEST_TOPIC
        and not word[0].isdigit()
        and word not in analyser.stop_words
        and word not in _COMMON
    )


def of_tool(row: StoredInteraction) -> Iterator[Count]:
    """Yield what a tool call adds to the profile: its tool, and its command or language."""
    yield "activity", "errors" if row.kind == InteractionKind.ERROR else "tool calls"
    if row.tool:
        yield "tools", row.tool.lower()
    if row.tool_kind == "shell":
        if row.outcome == "ok" and (name := lessons.program(row.target or "")):
            yield "commands", name
    elif code := _CODE.get((row.target or "").rpartition(".")[2]):
        yield "languages", code
