"""The results of operations as lines for a model, whether a tool or a phrase asked for them."""

from collections.abc import Sequence

from jamwai_core.memories.memory import MemoryJson
from jamwai_core.memories.saving import SaveOutcome

from . import guard_wording
from .history import History
from .reading import Profile, Recalled, Searched, Stats
from .rendering import (
    StoredText,
    exchange_lines,
    interaction_line,
    last_day,
    memory_line,
    safe,
    sections_line,
)
from .writing import Changed, Saved

_NO_MEMORIES = "No memories."
_VIA = " (#{from} {relation} #{to})"


def titled(title: str, lines: Sequence[str]) -> list[str]:
    """Return the lines under a title, or nothing if there are none."""
    return [title, *lines] if lines else []


def _keywords_only(result: Searched | History) -> list[str]:
    why = result.get("why_keywords")
    return [f"Searched by keywords only. {safe(why)}"] if why else []


def _scope(memory: MemoryJson) -> str:
    name = memory["workspace"] or memory["project"]
    return f"{memory['scope']} {safe(name, 60)}" if name else memory["scope"]


def repositories(found: Sequence[MemoryJson]) -> list[str]:
    """Say in which project each memory holds, for an agent that works in several."""
    by_project: dict[str, list[str]] = {}
    for memory in found:
        if memory["project"]:
            by_project.setdefault(memory["project"], []).append(f"#{memory['id']}")
    return [f"Only in {safe(name, 60)}: {', '.join(ids)}" for name, ids in by_project.items()]


def saved(result: Saved) -> list[str]:
    """Describe a save: what was stored, what it replaced and what resembles it."""
    marks = [result["kind"], _scope(result)]
    if result["pinned"]:
        marks.append("pinned")
    if result["until"]:
        marks.append(last_day(result))
    verb = "Reinforced" if result["outcome"] == SaveOutcome.REINFORCED else "Saved"
    head = f"{verb} #{result['id']} ({', '.join(marks)}, confidence {result['confidence']})."
    head += "".join(
        f" It replaces #{old_id}, which no longer holds." for old_id in result["replaced"]
    )
    advice = (
        f"Close to these. If it replaces one, call update_memory(id={result['id']},"
        " replaces=that id):"
    )
    similar = [memory_line(memory, 160) for memory in result["similar"][:3]]
    return [
        head,
        *guarding(result),
        *filter(None, [result.get("warning")]),
        *titled(advice, similar),
    ]


def guarding(memory: Changed) -> list[str]:
    """Say what a memory's guards will stop, and what its new ones would have stopped."""
    trial = memory.get("past")
    if not (lines := guard_wording.outlook(memory, trial)):
        return []
    line = f"{safe(' '.join(lines))} Tell the user."
    return [StoredText(line) if trial and trial["examples"] else line]


def memories(found: Sequence[MemoryJson], limit: int) -> list[str]:
    """Return a line for each memory, cut to `limit` characters."""
    return [memory_line(memory, limit) for memory in found] or [_NO_MEMORIES]


def recalled(result: Recalled, limit: int = 400) -> list[str]:
    """List the results of a search, and say so if they are weak or by keywords only."""
    lines: list[str] = [
        memory_line(memory, limit).followed_by(
            _VIA.format(**memory["via"]) if "via" in memory else ""
        )
        for memory in result["results"]
    ]
    weak = ["Nothing matches well. These are only the nearest:"] if result["weak"] else []
    return [*weak, *(lines or [_NO_MEMORIES]), *_keywords_only(result)]


def history(result: History, limit: int = 200) -> list[str]:
    """List the interactions found, each cut to `limit` characters."""
    lines: list[str] = [interaction_line(item, limit) for item in result["results"]]
    return [*(lines or ["No interactions."]), *_keywords_only(result)]


def exchanges(result: History, limit: int = 200) -> list[str]:
    """List the prompts found, each cut to `limit` characters, with their replies."""
    lines: list[str] = [line for item in result["results"] for line in exchange_lines(item, limit)]
    return [*(lines or ["No interactions."]), *_keywords_only(result)]


def profile(result: Profile) -> list[str]:
    """List the profile's pinned memories, preferences, lessons and topics."""
    groups = {
        "Pinned:": result["pinned"],
        "Preferences:": result["preferences"],
        "Lessons:": result["lessons"],
    }
    lines = []
    for title, group in groups.items():
        lines += titled(title, [memory_line(memory, 240) for memory in group])
    if topics := sections_line(result["sections"]):
        lines.append(topics)
    return lines or ["The profile is empty."]


def stats(result: Stats) -> list[str]:
    """Describe what the store holds and how it is searched."""

    def counts(table: dict[str, int]) -> str:
        return ", ".join(f"{count} {name}" for name, count in table.items() if count) or "none"

    oldest, newest, why = result["oldest"], result["newest"], result.get("why_keywords")
    span = f", {oldest[:10]} to {newest[:10]}" if oldest and newest else ""
    return [
        f"Memories here and global: {result['memories']} ({counts(result['kinds'])});"
        f" {result['pinned']} pinned, {result['promoted']} promoted.",
        f"By state: {counts(result['states'])}.",
        f"Interactions: {result['interactions']} ({counts(result['interaction_kinds'])}){span}.",
        f"Database: {safe(result['database'])}, {result['bytes']:,} bytes."
        f" Last distilled: {result['distilled_at'] or 'never'}.",
        f"Search: keywords only. {safe(why)}" if why else "Search: by meaning and keywords.",
    ]
