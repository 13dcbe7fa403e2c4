"""What a session would be given and what would be stopped, without changing any memory."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import TypedDict, final

from jamwai_core.enforcement.verdicts import Broken
from jamwai_core.guards import comparing
from jamwai_core.history.capture import ToolKind
from jamwai_core.history.injections import Moment
from jamwai_core.indexes import worth
from jamwai_core.memories import lookup, record
from jamwai_core.memories.memory import Memory, MemoryJson
from jamwai_core.projects import projects
from jamwai_core.search import learning

from .. import handoffs
from ..context import selection
from ..context.choices import OmissionReason, Seen, SelectionRequest
from ..context.loaded import loaded_files
from ..context.selection import STEP, Budget, Selection
from ..request_context import RequestContext
from ..wire import Loads, ToolCall
from . import guard_situations, guarding

_MOST_LEFT_OUT = 10_000


@final
class Reasoned(MemoryJson):
    reason: str


class Opening(TypedDict):
    results: list[Reasoned]
    left_out: list[Reasoned]
    eligible: int
    characters: int
    budget: int
    text: str
    enabled: bool


class Withheld(TypedDict):
    """A memory that would be given, but not in these hosts."""

    id: int
    hosts: list[str]
    reason: str


class Tried(TypedDict):
    withheld: list[Withheld]
    results: list[Reasoned]  # the guards that stop it, or else what its triggers bring
    left_out: list[Reasoned]
    decision: str | None
    context: str
    enabled: bool


class Reader(TypedDict):
    """The instruction files that a host reads by itself."""

    loads: Loads
    includes: bool


def seen_by(request: RequestContext, host: Reader | None) -> Seen:
    if host is None:
        return Seen()
    return Seen(
        loaded=cache(
            lambda: loaded_files(request.folder, host["loads"], with_includes=host["includes"])
        )
    )


def withheld(
    request: RequestContext, memories: Iterable[Memory], hosts: Mapping[str, Reader]
) -> list[Withheld]:
    """Return the memories that some hosts would not be given, as they load the file themselves."""
    seen = {name: seen_by(request, reader) for name, reader in hosts.items()}
    found: list[Withheld] = []
    for memory in memories:
        if names := [
            name for name in seen if seen[name].objection(request.store, memory, request.here)
        ]:
            found.append({"id": memory.id, "hosts": names, "reason": OmissionReason.LOADED})
    return found


def _given(chosen: Selection) -> list[Reasoned]:
    return [{**one.memory.json(), "reason": one.reason} for one in chosen.given if one.memory]


def _left_out(chosen: Selection) -> list[Reasoned]:
    return [
        {**one.choice.memory.json(), "reason": one.why}
        for one in chosen.left_out
        if one.choice.memory
    ]


def opening(request: RequestContext, *, most_left_out: int = _MOST_LEFT_OUT) -> Opening:
    store, project = request.store, request.here
    learning.refresh(store, project)
    pointer = handoffs.pointer(request) if request.is_on("handoff") else []
    occasion = replace(selection.start_of(store, project, request.folder), notes=pointer)
    chosen = selection.select(store, occasion, Seen(), Budget(selection.opening_characters(store)))
    if not (enabled := projects.is_enabled(store, project)):
        chosen = Selection(chosen.occasion, [], [])
    results, left_out = _given(chosen), _left_out(chosen)
    judged = {one["id"] for one in (*results, *left_out)}
    ranked = worth.ranked(store, project, len(judged) + most_left_out) if most_left_out else []
    rest = [one for one in ranked if one not in judged]
    for memory in record.served_among(store, project, rest):
        left_out.append(
            {**memory.json(), "reason": OmissionReason.NO_ROOM if enabled else "memory is off"}
        )
    return {
        "results": results,
        "left_out": left_out,
        "eligible": lookup.count_for_opening(store, project),
        "characters": len(chosen.text),
        "budget": selection.opening_characters(store),
        "text": chosen.text,
        "enabled": enabled,
    }


def try_call(
    request: RequestContext,
    *,
    command: str | None = None,
    file: str | None = None,
    edit: bool = False,
    host: Reader | None = None,
    hosts: Mapping[str, Reader] | None = None,
    can_ask: bool = True,
) -> Tried:
    """Try a call as the hook would in a context that holds nothing yet. Nothing is run."""
    store, project = request.store, request.here
    if not projects.is_enabled(store, project, request.folder):
        return {
            "results": [],
            "left_out": [],
            "withheld": [],
            "decision": None,
            "context": "",
            "enabled": False,
        }
    kind: ToolKind = "shell" if command is not None else "edit" if edit else "read"
    paths = [file] if file else []
    call = ToolCall(
        kind=kind, name=kind, command=command, paths=paths, subject="", ref="", error=None
    )
    touches = guard_situations.touched_by(request, call)
    guarded = guard_situations.of_call(request, touches) if request.is_on("guards") else []
    verdict, reply = guarding.judge(request, guarded, can_ask=can_ask)
    if decision := reply.get("decision"):
        return {
            "results": [_stopping(broken) for broken in _each_guard(verdict.stopping)],
            "left_out": [],
            "withheld": [],
            "decision": decision["verdict"],
            "context": decision["reason"],
            "enabled": True,
        }
    chosen = [
        selection.select(
            store,
            SelectionRequest(Moment.TRIGGER, there.here, actions=[action]),
            seen_by(request, host),
            Budget(STEP),
        )
        for there, action in touches
    ]
    memories = [memory for own in chosen for memory in own.memories]
    return {
        "results": [given for own in chosen for given in _given(own)],
        "left_out": [left for own in chosen for left in _left_out(own)],
        "withheld": withheld(request, memories, hosts or {}),
        "decision": None,
        "context": "\n".join(own.text for own in chosen if own.text),
        "enabled": True,
    }


def _each_guard(found: Iterable[Broken]) -> Iterable[Broken]:
    return {(broken.memory.id, broken.guard): broken for broken in found}.values()


def _stopping(broken: Broken) -> Reasoned:
    return {**broken.memory.json(), "reason": f"stops {comparing.stopped_by([broken.guard])}"}
