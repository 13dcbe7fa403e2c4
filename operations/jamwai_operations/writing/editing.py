"""Editing a memory's text, guards and scope, and taking feedback on it."""

from collections.abc import Sequence

from jamwai_core.choices import choice, optional_choice
from jamwai_core.distilling import runs
from jamwai_core.errors import ChangedMeanwhile, InvalidInput
from jamwai_core.guards.comparing import is_weakened
from jamwai_core.guards.guard import Guard
from jamwai_core.memories import (
    expiry,
    record,
    saving,
    states,
    uses,
)
from jamwai_core.memories.memory import (
    Actions,
    Kind,
    Memory,
    Scope,
    State,
)
from jamwai_core.memories.saving import Feedback
from jamwai_core.projects import workspaces
from jamwai_core.projects.projects import GLOBAL
from jamwai_distill import last_day

from .. import guards, placing, sharing
from ..request_context import RequestContext
from .linking import supersede
from .steps import Changed, change_once, in_state, users_own, with_past


def edit(
    request: RequestContext,
    *,
    id: int,
    content: str | None = None,
    cues: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    scope: str | None = None,
    replaces: int | None = None,
    feedback: str | None = None,
    kind: str | None = None,
    actions: Actions | None = None,
    until: str | None = None,
    version: str | None = None,
) -> Changed:
    """With a `version`, only that one is changed."""
    if not actions and all(
        value is None for value in (content, cues, tags, scope, replaces, feedback, kind, until)
    ):
        raise InvalidInput("operations.nothing_to_change")

    def action(before: Memory) -> list[Memory]:
        if version not in (None, before.version):
            raise ChangedMeanwhile("operations.changed_meanwhile", id=id)
        if request.by_agent:
            in_state(before, "change", State.ACTIVE, State.CANDIDATE)
        new_kind = optional_choice("kind", kind, Kind)
        memory = saving.edit(request.store, before, content, cues, tags, actions or {}, new_kind)
        memory = placing.follow_paths(request, memory) if actions else memory
        memory = _with_admitted_guards(request, before, memory)
        if until is not None:
            day = last_day.read(until, request.store.today())
            memory = expiry.set_last_day(request.store, memory, day)
        sharing.follow_edit(request, before, memory)
        if scope:
            memory = _move(request, memory, choice("scope", scope, Scope))
        guarding = memory.is_guard and actions and not runs.is_saving(request.store)
        if before.state is not State.CANDIDATE and (  # it is announced when it is approved
            guarding
            or memory.until != before.until
            or memory.is_redacted > before.is_redacted
            or (memory.content, memory.project) != (before.content, before.project)
        ):
            request.announce("edited", memory.id)
        if feedback:
            memory = _judge(request, memory, choice("feedback", feedback, Feedback))
        if replaces is None:
            return []
        old = request.memory(replaces)
        supersede(request, memory, old)
        return [old]

    earlier = request.memory(id).guards
    result = change_once(request, id, "edit", action)
    return with_past(request, result, guards.added(earlier, [*map(Guard.of, result["guards"])]))


def _with_admitted_guards(request: RequestContext, before: Memory, after: Memory) -> Memory:
    if request.by_agent and before.is_repositorys:  # the file's guards bind others, approved or not
        old, new = ([guard.approved for guard in own.guards] for own in (before, after))
        if is_weakened(old, new):
            raise InvalidInput("guards.user_approves", id=before.id)
    admitted = guards.admitted(request, before.guards, after.guards, after.content)
    return (
        after if admitted == after.guards else record.update(request.store, after, guards=admitted)
    )


def _move(request: RequestContext, memory: Memory, scope: Scope) -> Memory:
    users_own(memory, "move")
    if scope is Scope.GLOBAL:
        return states.move(request.store, memory, GLOBAL) if memory.project else memory
    if memory.scope is scope and not request.named_project:
        return memory
    if scope is Scope.WORKSPACE:
        own = workspaces.of(request.store, memory.project) if not request.named_project else 0
        target = own or placing.project_for(request, scope, placing.working_in(request))
        return states.move(request.store, memory, placing.settled(request, None, target))
    if not (target := placing.project_to_move_to(request, memory)):
        raise InvalidInput("operations.nowhere_to_move")
    return states.move(request.store, memory, target)


def _judge(request: RequestContext, memory: Memory, feedback: Feedback) -> Memory:
    memory = saving.judge(request.store, memory, feedback)
    if feedback is Feedback.USED:
        uses.count(request.store, [memory], request.project, request.session_id, "feedback")
    elif feedback is Feedback.WRONG:
        request.announce("retired", memory.id)
    return memory
