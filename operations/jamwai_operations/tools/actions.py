"""What each tool does: an operation, and its result as compact text."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import singledispatch
from typing import TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.guards import comparing
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories import record, saving
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import Kind, Memory, State
from jamwai_core.projects import projects, workspaces
from jamwai_core.storage.store import Store

from .. import handoffs, history, reading, reports, told, upkeep, writing
from ..context.conflicts import Conflicts
from ..distilling import paging
from ..distilling import saving as distilling
from ..rendering import StoredText, fenced, interaction_line, memory_line, safe, shown_whole
from ..request_context import RequestContext
from . import lists, schemas
from .schemas import MemoryAction

_LONGEST_REPLY = 12_000
_BRIEF = 200  # characters of a memory that has been updated
_FEW = 4  # results, which are then shown at more length
_CHANGING = (
    schemas.Remember,
    schemas.SaveLesson,
    schemas.Forget,
    schemas.UpdateMemory,
    schemas.LinkMemories,
)
_ACTIONS = {
    MemoryAction.PIN: writing.pin,
    MemoryAction.UNPIN: writing.unpin,
    MemoryAction.PROMOTE: writing.promote,
    MemoryAction.DEMOTE: writing.demote,
    MemoryAction.APPROVE: writing.approve,
    MemoryAction.REJECT: writing.reject,
    MemoryAction.RESTORE: writing.restore,
}


class ToolReply(TypedDict):
    """The text that a tool returns to the agent."""

    text: str


def run(request: RequestContext, *, name: str, arguments: Mapping[str, object]) -> ToolReply:
    """Check a tool's arguments, run it, and return its reply."""
    if request.store.settings.disable or not projects.is_enabled(
        request.store, request.here, request.directory
    ):
        raise InvalidInput("The user has turned memory off here. Go on without it.")
    lines: list[str] = []
    size = 0
    tool = schemas.checked(name, arguments)
    if unused := schemas.unused(tool, arguments):
        known = ", ".join(type(tool).model_fields) or "none"
        lines.append(
            f"Not used: {safe(', '.join(unused), 200)}. This tool's arguments are: {known}."
        )
    for line in _lines_of(tool, request):
        size += len(line) + 1
        if size > _LONGEST_REPLY:
            lines.append("More were left out. Ask for fewer.")
            break
        lines.append(line)
    told.note(request, shown_whole(lines))
    holds_stored_text = any(isinstance(line, StoredText) for line in lines)
    return {"text": fenced(lines) if holds_stored_text else "\n".join(lines)}


def _lines_of(tool: schemas.Tool, request: RequestContext) -> list[str]:
    """Run a tool, or each item of its list. What it changes belongs to a run that is under way."""
    if not isinstance(tool, _CHANGING):
        return _act(tool, request)
    items = lists.items_of(tool)
    tried: list[str] = []
    with distilling.joined(request, tried, is_list=items is not None) as joined:
        if items is None:
            lines = _keeping_guards(tool, joined)
        else:
            lines = lists.run_each(tool, items, joined, _keeping_guards)
    return [*lines, *tried]


def _keeping_guards(tool: schemas.Tool, request: RequestContext) -> list[str]:
    """Undo a tool's whole work if it would weaken a guard, in whatever way."""
    store = request.store
    if not record.any_guard(store, request.here):
        return _act(tool, request)
    with request.writing():
        before = record.guards(store, request.here)
        moved = [saving.as_mended(store, guard) for guard in before]
        lines = _act(tool, request)
        after = {memory.id: memory for memory in record.guards(store, request.here)}
        for old, mended in zip(before, moved, strict=True):
            if after.get(old.id) == old:
                continue
            if _ends_sooner(old, after.get(old.id)):
                raise InvalidInput("guards.would_end", id=old.id)
            if _is_weakened(store, old, after.get(old.id)) and _is_weakened(
                store, mended, after.get(old.id)
            ):
                own = json.dumps([guard.brief() for guard in old.guards], ensure_ascii=False)
                raise InvalidInput("guards.would_weaken", id=old.id, guards=safe(own, 2000))
    return lines


def _ends_sooner(old: Memory, new: Memory | None) -> bool:
    """Return whether guards that are in force have been given an earlier last day."""
    if not (new and new.until and comparing.in_force(old.guards)):
        return False
    return old.until is None or new.until < old.until


def _is_weakened(store: Store, old: Memory, new: Memory | None) -> bool:
    """Return whether a memory's guards now stop less, or hold in fewer projects."""
    wider = old.project, workspaces.of(store, old.project), projects.GLOBAL
    is_as_wide = new is not None and new.project in wider
    return comparing.is_weakened(old.guards, new.guards if new and is_as_wide else ())


@singledispatch
def _act(tool: schemas.Tool, request: RequestContext) -> list[str]:
    raise NotImplementedError(tool.name)


def _saved(request: RequestContext, saved: writing.Saved) -> list[str]:
    told.note(request, [saved["id"], *saved["replaced"]])
    return reports.saved(saved)


@_act.register
def _remember(tool: schemas.Remember, request: RequestContext) -> list[str]:
    if not (tool.content or (tool.value and tool.key)):
        raise InvalidInput("Give content, or category, key and value.")
    saved = writing.remember(
        request,
        content=tool.content or tool.value or "",
        kind=tool.kind or (Kind.FACT if tool.content else Kind.PREFERENCE),
        key=tool.key,
        category=tool.category,
        cues=tool.cues or (),
        tags=tool.tags or (),
        scope=tool.scope,
        replaces=tool.replaces,
        pin=bool(tool.pin),
        actions=tool.actions,
        until=tool.until,
    )
    return _saved(request, saved)


@_act.register
def _save_lesson(tool: schemas.SaveLesson, request: RequestContext) -> list[str]:
    saved = writing.remember(
        request,
        lesson={
            "situation": tool.situation,
            "mistake": tool.mistake,
            "correction": tool.correction,
        },
        cues=tool.cues or (),
        scope=tool.scope,
        actions=tool.actions,
        until=tool.until,
    )
    return _saved(request, saved)


@_act.register
def _recall(tool: schemas.Recall, request: RequestContext) -> list[str]:
    query, related = tool.query or tool.topic or "", bool(tool.include_related)
    found = reading.recall(request, query=query, limit=tool.limit, kind=tool.kind, related=related)
    width = 1500 if len(found["results"]) <= _FEW else 500
    lines = Conflicts(request.store, request.here).among(reports.recalled(found, width))
    if request.visited:
        lines += reports.repositories(found["results"])
    if not tool.kind:
        said = history.history(request, query=query, limit=min(tool.limit, 3))["results"]
        lines += reports.titled(
            "Recent interactions:", [interaction_line(interaction, 150) for interaction in said]
        )
    return lines


@_act.register
def _get_profile(_: schemas.GetProfile, request: RequestContext) -> list[str]:
    return Conflicts(request.store, request.here).among(reports.profile(reading.profile(request)))


@_act.register
def _search_history(tool: schemas.SearchHistory, request: RequestContext) -> list[str]:
    is_narrowed = tool.since or tool.until or tool.file or tool.around is not None
    found = history.history(
        request,
        # A space is refused as empty, where no query at all would list the newest.
        query=(tool.query or "").strip() or (None if is_narrowed else " "),
        kind=InteractionKind.PROMPT,
        limit=tool.limit,
        since=tool.since,
        until=tool.until,
        file=tool.file,
        around=tool.around,
    )
    return reports.exchanges(found, 200 if tool.around is None else 600)


@_act.register
def _forget(tool: schemas.Forget, request: RequestContext) -> list[str]:
    target = tool.target_id
    if tool.type == "interaction":
        writing.forget_interaction(request, id=target)
        return [f"Forgot i{target}."]
    kind = request.memory(target).kind
    if tool.type not in ("memory", kind):
        raise InvalidInput(
            f"Memory #{target} is a {kind}, not a {tool.type}. Nothing was forgotten."
        )
    writing.forget(request, id=target)
    told.note(request, [target])
    return [f"Forgot #{target}. It can be restored for 7 days."]


@_act.register
def _memory_stats(_: schemas.MemoryStats, request: RequestContext) -> list[str]:
    return reports.stats(reading.stats(request))


@_act.register
def _recent_interactions(tool: schemas.GetRecentInteractions, request: RequestContext) -> list[str]:
    return reports.history(history.history(request, kind=tool.kind, limit=tool.limit), 300)


@_act.register
def _export(tool: schemas.ExportMemory, request: RequestContext) -> list[str]:
    done = upkeep.export(request, filename=tool.filename, interactions=tool.includeInteractions)
    return [f"Exported to {done['path']} ({done['bytes']:,} bytes)."]


@_act.register
def _update(tool: schemas.UpdateMemory, request: RequestContext) -> list[str]:
    if tool.id is None:
        raise InvalidInput("Give an id, or a list of updates.")
    results = []
    with request.writing():
        is_approved = tool.action is MemoryAction.APPROVE
        if is_approved and tool.content and request.memory(tool.id).state is State.CANDIDATE:
            # The new words are what is approved, so the old ones never hold.
            writing.edit(replace(request, id=f"{request.id}:new"), id=tool.id, content=tool.content)
        if tool.action:
            results.append(_ACTIONS[tool.action](request, id=tool.id))
        if not tool.action or tool.model_fields_set - {"id", "action"}:
            edited = writing.edit(
                request,
                id=tool.id,
                content=tool.content,
                cues=tool.cues,
                tags=tool.tags,
                scope=tool.scope,
                replaces=tool.replaces,
                feedback=tool.feedback,
                actions=tool.actions,
                until=tool.until,
            )
            results.append(edited)
    memory = results[-1]
    marks = [memory["state"]]
    if memory["pinned"]:
        marks.append("pinned")
    if memory["promoted"]:
        marks.append("promoted")
    replaced = "".join(
        f" It replaces #{old_id}." for result in results for old_id in result["replaced"]
    )
    lines = [
        f"Updated #{tool.id}: {', '.join(marks)}, confidence {memory['confidence']}.{replaced}"
    ]
    if memory["state"] == State.ACTIVE:
        lines.append(memory_line(memory, _BRIEF))
    is_known = tool.content or memory["state"] != State.ACTIVE
    told.note(request, [old for result in results for old in result["replaced"]])
    told.note(request, [tool.id] if is_known else [])
    lines += reports.guarding(memory)
    if "warning" in memory:
        lines.append(memory["warning"])
    return lines


@_act.register
def _link(tool: schemas.LinkMemories, request: RequestContext) -> list[str]:
    source, target, relation = tool.from_memory_id, tool.to_memory_id, tool.relation_type
    if tool.remove:
        removed = writing.unlink(request, source=source, target=target, relation=relation)[
            "removed"
        ]
        return [f"Removed {removed} link(s)."]
    done = writing.link(
        request, source=source, target=target, relation=relation or Relation.RELATES_TO
    )
    told.note(request, [target] if relation is Relation.SUPERSEDES else [])
    return [f"Linked: #{source} {done['relation']} #{target}."]


@_act.register
def _distill(tool: schemas.Distill, request: RequestContext) -> list[str]:
    return [paging.next_page(request, tool.after and tool.after.strip("\"' "))]


@_act.register
def _get_handoff(_: schemas.GetHandoff, request: RequestContext) -> list[str]:
    found = handoffs.find(request) if request.is_on("handoff") else None
    return handoffs.lines(request, found) if found else [handoffs.NONE]
