"""What a session would be given and what would be stopped, without changing any memory."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NotRequired, TypedDict, final

from jamwai_core.enforcement.verdicts import Broken
from jamwai_core.guards import comparing
from jamwai_core.guards.guard import GuardJson
from jamwai_core.history.capture import ToolKind
from jamwai_core.memories import lookup, pool, record
from jamwai_core.memories.memory import Memory, MemoryJson
from jamwai_core.projects import projects
from jamwai_core.search import learning

from ..context.choices import OmissionReason, Seen
from ..context.loaded import loaded_files
from ..context.selection import Selection, opening_characters
from ..request_context import RequestContext
from ..wire import ToolCall
from . import guard_situations, guarding
from .rehearsal import HostTraits, rehearsing

_MOST_LEFT_OUT = 10_000
_IS_OFF = "memory is off"


@final
class Reasoned(MemoryJson):
    """A memory with the reason why it is given, or left out."""

    reason: str
    guard: NotRequired[GuardJson]  # that stops a call


class Opening(TypedDict):
    """What a new session is given, and some of what is left out."""

    results: list[Reasoned]
    left_out: list[Reasoned]
    total_left_out: int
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
    """What a call would meet: a guard's decision, or else the memories that it triggers."""

    withheld: list[Withheld]
    results: list[Reasoned]  # the guards that stop it, or else what its triggers bring
    left_out: list[Reasoned]
    decision: str | None
    context: str
    enabled: bool


def _seen_by(request: RequestContext, host: HostTraits) -> Seen:
    follows = host["capabilities"]["follows_includes"]
    return Seen(
        loaded=cache(lambda: loaded_files(request.folder, host["loads"], with_includes=follows))
    )


def withheld(
    request: RequestContext, memories: Iterable[Memory], hosts: Mapping[str, HostTraits]
) -> list[Withheld]:
    """Return the memories that some hosts would not be given, as they load the file themselves."""
    seen = {name: _seen_by(request, host) for name, host in hosts.items()}
    found: list[Withheld] = []
    for memory in memories:
        if names := [
            name for name in seen if seen[name].objection(request.store, memory, request.here)
        ]:
            found.append({"id": memory.id, "hosts": names, "reason": OmissionReason.LOADED})
    return found


def _given(selections: Iterable[Selection]) -> list[Reasoned]:
    choices = (choice for selection in selections for choice in selection.given)
    return [{**own.memory.json(), "reason": own.reason} for own in choices if own.memory]


def _omitted(selections: Iterable[Selection]) -> list[tuple[Memory, str]]:
    omissions = (omission for selection in selections for omission in selection.left_out)
    return [(own.choice.memory, own.why) for own in omissions if own.choice.memory]


def opening(
    request: RequestContext,
    *,
    host: HostTraits | None = None,
    most_left_out: int = _MOST_LEFT_OUT,
    offset: int = 0,
) -> Opening:
    """Return the opening of a new session, and a page of the memories that it leaves out."""
    store, project = request.store, request.here
    enabled = projects.is_enabled(store, project, request.folder)
    learning.refresh(store, project)
    with rehearsing(request, host) as session:
        reply, selections = session.start()
    results = _given(selections)
    given = {memory["id"] for memory in results}
    reasons = {memory.id: why for memory, why in _omitted(selections) if memory.id not in given}
    judged, end = {*given, *reasons}, offset + most_left_out
    ranked = pool.worthiest(store, project, len(judged) + end) if most_left_out else []
    page = [*reasons, *(memory for memory in ranked if memory not in judged)][offset:end]
    usual = OmissionReason.NO_ROOM if enabled else _IS_OFF
    eligible, text = lookup.count_for_opening(store, project), reply.get("context", "")
    return {
        "results": results,
        "left_out": [
            {**memory.json(), "reason": reasons.get(memory.id, usual)}
            for memory in record.served_among(store, project, page)
        ],
        "total_left_out": len(reasons) + eligible - len(pool.worth_of(store, project, judged)),
        "eligible": eligible,
        "characters": len(text),
        "budget": opening_characters(store),
        "text": text,
        "enabled": enabled,
    }


def try_call(
    request: RequestContext,
    *,
    command: str | None = None,
    file: str | None = None,
    edit: bool = False,
    host: HostTraits | None = None,
    hosts: Mapping[str, HostTraits] | None = None,
    after_opening: bool = False,
) -> Tried:
    """Try a call as a session's first. Nothing is run.

    Without `after_opening` its context holds nothing yet. Without a host, the user can be asked.
    """
    enabled = projects.is_enabled(request.store, request.here, request.folder)
    tried = Tried(results=[], left_out=[], withheld=[], decision=None, context="", enabled=enabled)
    if not enabled:
        return tried
    kind: ToolKind = "shell" if command is not None else "edit" if edit else "read"
    paths = [file] if file else []
    call = ToolCall(
        kind=kind, name=kind, command=command, paths=paths, subject="", ref="", error=None
    )
    touches = guard_situations.touched_by(request, call)
    guarded = guard_situations.of_call(request, touches) if request.is_on("guards") else []
    can_ask = host is None or host["capabilities"]["can_ask"]
    verdict, judged = guarding.judge(request, guarded, can_ask=can_ask)
    if decision := judged.get("decision"):
        stopping = [_stopping(broken) for broken in _each_guard(verdict.stopping)]
        tried["decision"], tried["context"] = decision["verdict"], decision["reason"]
        return {**tried, "results": stopping}
    if after_opening:
        learning.refresh(request.store, request.here)
    # After a call, guards only take notes, and git must not run for those under the write lock.
    with rehearsing(request, host, guards=False) as session:
        if after_opening:
            session.start()
        reply, selections = session.send({"kind": "tools", "calls": [call], "loads": session.loads})
    memories = [memory for selection in selections for memory in selection.memories]
    return {
        **tried,
        "results": _given(selections),
        "left_out": [{**memory.json(), "reason": why} for memory, why in _omitted(selections)],
        "withheld": withheld(request, memories, hosts or {}),
        "context": reply.get("context", ""),
    }


def _each_guard(found: Iterable[Broken]) -> Iterable[Broken]:
    return {(broken.memory.id, broken.guard): broken for broken in found}.values()


def _stopping(broken: Broken) -> Reasoned:
    reason = f"stops {comparing.stopped_by([broken.guard])}"
    return {**broken.memory.json(), "reason": reason, "guard": broken.guard.json()}
