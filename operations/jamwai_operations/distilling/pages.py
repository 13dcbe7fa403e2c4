"""Filling one page, and saying how much is left."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from jamwai_core.distilling import unread
from jamwai_core.distilling.unread import Topic
from jamwai_core.storage.store import Store

from .entries import LONGEST_MEMORY, LONGEST_PROMPT, PageEntry

# Codex has the smallest cap on a tool's result: it cuts one of over 10,000 bytes.
LARGEST = 9500  # bytes of UTF-8
FRAME = 700  # for a page's first line and its instruction
_MOST_LINES = 200
_MOST_PASSED_OVER = 3000  # entries without lines, so that a page's work is bounded
_TITLES, _BESIDE_A_MEMORY, _BESIDE_A_PROMPT = 700, 30, 130  # bytes, on average
_BYTES_A_TOKEN = 4
_LIKE_A_TOKEN = re.compile(r"(?i)(after)(?==)")


@dataclass
class FilledPage:
    """The entries that fit on a page, and their lines."""

    entries: list[PageEntry] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    following: PageEntry | None = None  # the first that did not fit


class Size(NamedTuple):
    """How much is unread."""

    rules: int
    prompts: int
    others: int
    pages: int

    @property
    def tokens(self) -> int:
        """About how many tokens its pages hold, to the nearest thousand."""
        return round(self.pages * LARGEST // _BYTES_A_TOKEN, -3)


def bytes_in(lines: Iterable[str]) -> int:
    """Return the size of some lines in UTF-8."""
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def fill(entries: Iterable[PageEntry], room: int) -> FilledPage:
    """Take whole entries until the room is used. The first is taken whatever its size."""
    page, title, heading = FilledPage(), "", ""
    for entry in entries:
        lines = [defused(line) for line in entry.lines]
        if lines and entry.heading and entry.heading != heading:
            lines.insert(0, defused(entry.heading))
        if lines and entry.title != title:
            lines.insert(0, entry.title)
        is_full = bytes_in(lines) > room or len(page.lines) + len(lines) > _MOST_LINES
        if (page.lines and is_full) or len(page.entries) >= _MOST_PASSED_OVER:
            page.following = entry
            break
        page.entries.append(entry)
        if lines:
            page.lines += lines
            room, title, heading = room - bytes_in(lines), entry.title, entry.heading
    return page


def defused(line: str) -> str:
    """Return stored text in which nothing passes for the value that ends a page."""
    return _LIKE_A_TOKEN.sub(r"\1 ", line)


def size(store: Store, project: int) -> Size:
    """Estimate what a run would show if it began now."""
    amounts = [unread.amount_of_memories(store, project, topic, LONGEST_MEMORY) for topic in Topic]
    rules, memories = amounts[0].number, sum(amount.number for amount in amounts)
    prompts = unread.amount_of_prompts(store, project, LONGEST_PROMPT)
    total = sum(amount.size for amount in (*amounts, prompts))
    total += memories * _BESIDE_A_MEMORY + prompts.number * _BESIDE_A_PROMPT
    pages = math.ceil(total / (LARGEST - FRAME - _TITLES))
    return Size(rules, prompts.number, memories - rules, pages)
