"""What each tool does: an operation, and its result as compact text."""

from collections.abc import Callable
from typing import Any

from jamwai_core import interactions, projects
from jamwai_core.errors import InvalidInput

from .. import reports
from ..operations import reading, upkeep, writing
from ..operations.call import Call, Json
from ..rendering import fenced, interaction_line, memory_line

_LONGEST_REPLY = 12_000


def tool(call: Call, name: str, arguments: Json) -> Json:
    if call.store.settings.disable or not projects.is_enabled(call.store, call.here):
        raise InvalidInput("The user has turned memory off here. Go on without it.")
    lines, size = [], 0
    for line in _TOOLS[name](call, **arguments):
        if (size := size + len(line) + 1) > _LONGEST_REPLY:
            lines.append("More were left out. Ask for fewer.")
            break
        lines.append(line)
    return {"text": fenced(lines) if any(line[0] in "#i" for line in lines) else "\n".join(lines)}


def _remember(
    call: Call, content: str | None = None, value: str | None = None, **options: Any
) -> list[str]:
    if not (content or (value and options.get("key"))):
        raise InvalidInput("Give content, or category, key and value.")
    options.setdefault("kind", "fact" if content else "preference")
    return reports.saved(writing.remember(call, content or value or "", **options))


def _save_lesson(
    call: Call, situation: str, mistake: str, correction: str, **options: Any
) -> list[str]:
    lesson = {"situation": situation, "mistake": mistake, "correction": correction}
    return reports.saved(writing.remember(call, lesson=lesson, **options))


def _recall(
    call: Call,
    query: str = "",
    topic: str = "",
    limit: int = 8,
    kind: str | None = None,
    include_related: bool = False,
) -> list[str]:
    found = reading.recall(call, query or topic, limit, kind, related=include_related)
    lines = reports.memories(found, 1500 if len(found["results"]) <= 4 else 500)
    said = [] if kind else reading.history(call, query or topic, limit=min(limit, 3))["results"]
    return [
        *lines,
        *["Recent interactions:"] * bool(said),
        *(interaction_line(item, 150) for item in said),
    ]


def _forget(call: Call, target_id: int, type: str = "memory") -> list[str]:
    if type == "interaction":
        interactions.move_to_bin(call.store, target_id, call.history)
        return [f"Forgot i{target_id}."]
    if type not in ("memory", kind := call.memory(target_id).kind):
        raise InvalidInput(f"Memory #{target_id} is a {kind}, not a {type}. Nothing was forgotten.")
    writing.forget(call, target_id)
    return [f"Forgot #{target_id}. It can be restored for 7 days."]


def _update(call: Call, id: int, action: str | None = None, **changes: Any) -> list[str]:
    results = []
    with call.store.write():
        if action in ("approve", "reject"):
            results += writing.judge_candidates(call, **{action: [id]})[f"{action.rstrip('e')}ed"]
        elif action:
            results.append(getattr(writing, action)(call, id))
        if changes or not action:
            results.append(writing.edit(call, id, **changes))
    memory = results[-1]
    marks = [
        memory["state"],
        *(name for name in ("pinned", "promoted") if memory[name]),
        f"confidence {memory['confidence']}",
    ]
    replaced = "".join(f" It replaces #{one}." for result in results for one in result["replaced"])
    shown = [memory_line(memory, 200)] * (memory["state"] == "active")
    return [
        f"Updated #{id}: {', '.join(marks)}.{replaced}",
        *shown,
        *filter(None, [memory.get("warning")]),
    ]


def _link(
    call: Call,
    from_memory_id: int,
    to_memory_id: int,
    relation_type: str | None = None,
    remove: bool = False,
) -> list[str]:
    if remove:
        return [
            f"Removed {writing.unlink(call, from_memory_id, to_memory_id, relation_type)['removed']} link(s)."
        ]
    done = writing.link(call, from_memory_id, to_memory_id, relation_type or "relates_to")
    return [f"Linked: #{done['from']} {done['relation']} #{done['to']}."]


def _export(
    call: Call, includeInteractions: bool = False, filename: str | None = None
) -> list[str]:
    done = upkeep.export(call, filename=filename, interactions=includeInteractions)
    return [f"Exported to {done['path']} ({done['bytes']:,} bytes)."]


_TOOLS: dict[str, Callable[..., list[str]]] = {
    "remember": _remember,
    "recall": _recall,
    "get_profile": lambda call: reports.profile(reading.profile(call)),
    "save_lesson": _save_lesson,
    "search_history": lambda call, query, limit=10: reports.history(
        reading.history(call, query or " ", "prompt", limit)
    ),
    "forget": _forget,
    "memory_stats": lambda call: reports.stats(reading.stats(call)),
    "get_recent_interactions": lambda call, limit=20, kind=None: reports.history(
        reading.history(call, None, kind, limit), 300
    ),
    "export_memory": _export,
    "update_memory": _update,
    "link_memories": _link,
    "distill": lambda call: reports.distilled(upkeep.smart_distill(call, 8)),
}
