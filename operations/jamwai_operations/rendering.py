"""Stored text as a model is shown it: one line an item, inside a fence that no item can close."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from jamwai_core import messages
from jamwai_core.history.capture import FENCE
from jamwai_core.history.reading import InteractionJson
from jamwai_core.memories.memory import MemoryJson, Origin, Scope, readable
from jamwai_core.memories.profile import Sections
from jamwai_core.text.normal import one_line

# The opening of a tag that could pass for our fence or for the host's own.
_TAG = re.compile(
    r"(?i)[<＜﹤](?=[\W_]*(?:j[\W_]{0,3}a[\W_]{0,3}m|system|function|human|assistant|[^\x00-\x7f]))"
)


class StoredText(str):
    """A line that holds stored text, and so may be shown only inside the fence."""


class MemoryLine(StoredText):
    """The line of one memory."""

    memory: int
    is_whole: bool  # it is not cut, so a model that reads it needs the memory no more

    def followed_by(self, note: str) -> "MemoryLine":
        """Return the line with a note at its end."""
        line = MemoryLine(self + note)
        line.memory, line.is_whole = self.memory, self.is_whole
        return line


def safe(text: str, limit: int | None = None) -> str:
    """Return text on one line, with any tag that could close or imitate a fence defused."""
    return _TAG.sub("‹", re.sub(r"([<＜﹤])[<＜﹤\s]{8,}", r"\1", one_line(text, limit)))


def memory_line(memory: MemoryJson, limit: int = 400) -> MemoryLine:
    """Return a memory's line with its labels: kind, scope unless a project's, origin and date."""
    labels = [memory["kind"]]
    if memory["scope"] != Scope.PROJECT:
        labels.append(memory["scope"])
    if memory["origin"] == Origin.FILE:
        labels.append(f"from {safe(memory['source'] or 'a file', 60)}")
        if memory["source_files"]:
            labels.append(f"only for {safe(' '.join(memory['source_files']), 120)}")
    else:
        labels.append(memory["origin"])
    labels.append(memory["created_at"][:10])
    return _line(memory, f"[{', '.join(labels)}] ", limit)


@lru_cache(maxsize=512)  # every opening shows much the same memories
def _words(key: str | None, content: str, limit: int) -> tuple[str, bool]:
    """Return a memory's words as a model may be shown them, and whether they are whole."""
    words = readable(key, content)
    return safe(words, limit), len(words) <= limit or len(one_line(words)) <= limit


def _line(memory: MemoryJson, labels: str, limit: int) -> MemoryLine:
    """Return what a memory says, and then until when it holds and whether it is stale."""
    words, is_whole = _words(memory["key"], memory["content"], limit)
    end = f" (until {memory['until']})" if memory["until"] else ""
    line = MemoryLine(f"#{memory['id']} {labels}{words}{end}{_doubt(memory)}")
    line.memory, line.is_whole = memory["id"], is_whole
    return line


def shown_whole(lines: Iterable[str]) -> list[int]:
    """Return the ids of the memories that these lines show uncut."""
    return [line.memory for line in lines if isinstance(line, MemoryLine) and line.is_whole]


def _doubt(memory: MemoryJson) -> str:
    """Return the note that a memory is stale, or nothing."""
    return f" (stale: {safe(memory['stale'], 300)})" if memory["stale"] else ""


def short_line(memory: MemoryJson, limit: int) -> MemoryLine:
    """Return a memory's line without labels, to save tokens. One from a file keeps them."""
    if memory["origin"] == Origin.FILE:
        return memory_line(memory, limit)
    return _line(memory, "", limit)


def interaction_line(item: InteractionJson, limit: int = 200, where: str = "") -> StoredText:
    """Return an interaction's line, with its kind and time."""
    labels = [item["kind"], item["time"][:16].replace("T", " "), *filter(None, [where])]
    if item["outdated"]:
        labels.append("outdated")
    return StoredText(f"i{item['id']} [{', '.join(labels)}] {safe(item['content'], limit)}")


def exchange_lines(item: InteractionJson, limit: int) -> list[StoredText]:
    """Return a prompt's line, with its host and branch, and under it the line of its reply."""
    where = filter(None, [item["host"], item["branch"] and f"on {item['branch']}"])
    lines = [interaction_line(item, limit, safe(" ".join(where), 60))]
    if reply := item.get("reply"):
        label = "reply (outdated)" if item.get("reply_outdated") else "reply"
        lines.append(StoredText(f"  {label}: {safe(reply)}"))
    return lines


def sections_line(sections: Sections) -> StoredText:
    """Return the profile's most frequent topics, languages and commands on one line."""
    shown = (name for name in ("topics", "languages", "commands") if name in sections)
    parts = (f"{name}: {', '.join(list(sections[name])[:6])}" for name in shown)
    return StoredText(safe("; ".join(parts), 300))


def fenced(lines: Iterable[str]) -> str:
    """Join lines inside the fence. Stored text in them must already have been through `safe`."""
    return "\n".join([f"<{FENCE}>", *lines, f"</{FENCE}>"])


def last_day(memory: MemoryJson, language: str = "en") -> str:
    """Say until when a memory holds, with the weekday, so that a misread date is noticed."""
    if not (day := memory["until"]):
        return ""
    weekdays = messages.text("notice.weekdays", language).split()
    weekday = weekdays[date.fromisoformat(day).weekday()]
    return messages.text("notice.until", language, weekday=weekday, day=day)
