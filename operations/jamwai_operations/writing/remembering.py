"""Saving a new memory, and finding what it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from jamwai_core.choices import choice, optional_choice
from jamwai_core.distilling import runs
from jamwai_core.history import given, interactions, sessions, sources
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import (
    record,
    saving,
    states,
    uses,
    validation,
)
from jamwai_core.memories.memory import (
    Actions,
    Draft,
    Kind,
    Lesson,
    Memory,
    Origin,
    Scope,
    State,
    text_digest,
)
from jamwai_core.memories.saving import SaveOutcome
from jamwai_core.messages import message
from jamwai_core.projects import projects
from jamwai_core.projects.projects import GLOBAL
from jamwai_core.search import likeness, ranking
from jamwai_core.search.ranking import HitJson
from jamwai_distill import changes, last_day, statements
from jamwai_distill.changes import Replacing

from .. import guards, placing, sharing
from ..request_context import RequestContext
from .steps import Changed, result_of, with_past

_LEAST_SHARED = 1 / 3  # of a memory's terms, for a prompt to count as its source


class Saved(Changed):
    """A memory after a save, with the outcome and the memories that resemble it."""

    outcome: str
    similar: list[HitJson]


class _Receipt(TypedDict):
    id: int
    outcome: str
    replaced: list[int]
    doubted: NotRequired[int]  # it may be what this replaces
    grouped: NotRequired[bool]  # a workspace was made for it


def remember(
    request: RequestContext,
    *,
    content: str = "",
    kind: str = Kind.FACT,
    key: str | None = None,
    category: str | None = None,
    cues: Sequence[str] = (),
    tags: Sequence[str] = (),
    scope: str | None = None,
    replaces: int | None = None,
    pin: bool = False,
    lesson: Lesson | None = None,
    actions: Actions | None = None,
    until: str | None = None,
) -> Saved:
    """Save a memory or a lesson. Saving the same words again reinforces the memory."""
    draft = (
        validation.lesson(**lesson)
        if lesson
        else Draft(content, choice("kind", kind, Kind), category, key)
    )
    origin = Origin.AGENT if request.by_agent else Origin.USER
    draft = replace(draft, cues=cues, tags=tags, pinned=pin, origin=origin)
    draft = replace(draft, until=last_day.read(until or "", request.store.today()))
    draft = validation.with_actions(draft, actions or {})
    default = GLOBAL if draft.kind is Kind.PREFERENCE else request.project
    return save(request, draft, optional_choice("scope", scope, Scope), default, replaces)


def save(
    request: RequestContext,
    draft: Draft,
    scope: Scope | None,
    default: int,
    replaces: int | None,
    said_in: int | None = None,
    *,
    spoken: bool = False,
) -> Saved:
    """`scope` is what was asked for, and `default` the project to use if nothing else decides.

    What was `spoken` in a prompt may lean on the conversation, so it takes its subject and kind
    from the memory that it replaces.
    """
    project_identity.note_commits(request.store, request.project, request.place)
    if spoken and scope is Scope.WORKSPACE and not (request.workspace or request.in_parent_folder):
        scope = Scope.PROJECT  # editors and package managers call a project a workspace too
    draft, scope = placing.of_draft(request, validation.checked(draft), scope)
    default = draft.saved_from if default == request.project else default
    draft = replace(
        draft,
        guards=guards.admitted(request, (), draft.guards, draft.content),
        source=request.session.host if request.session else None,
        pinned=draft.pinned or statements.applies_to_every_reply(draft.content),
    )

    def write() -> _Receipt:
        project, change = _place(request, draft, scope, default, replaces)
        if change is None or not change.certain:
            home = placing.settled(request, draft, project)
            receipt = _store(request, replace(draft, project=home), None, said_in)
            if home != project and not projects.is_project(request.store, home):
                request.announce("grouped", receipt["id"])
                receipt["grouped"] = True
            return {**receipt, "doubted": change.old.id} if change else receipt
        return _store(
            request, _successor(draft, change, project, spoken=spoken), change.old, said_in
        )

    done = request.once("remember", write)
    memory = record.get(request.store, done["id"])
    # A tool call seldom waits for the model: its prompt has brought what is close in meaning.
    hurried = draft.origin is Origin.AGENT
    similar = likeness.on_same_subject(request.searcher, request.project, memory, hurried=hurried)
    for doubted in record.served_among(request.store, request.project, [done.get("doubted", 0)]):
        similar = [ranking.Hit(doubted, 1), *(hit for hit in similar if hit.memory != doubted)]
    grouped = message("workspaces.grouped", workspace=memory.workspace, id=memory.id)
    changed = result_of(
        request, memory, done["replaced"], *([grouped] if "grouped" in done else [])
    )
    return {
        **with_past(request, changed, draft.guards),
        "outcome": done["outcome"],
        "similar": [hit.json() for hit in similar],
    }


def _successor(draft: Draft, change: Replacing, project: int, *, spoken: bool) -> Draft:
    """A new value changes what is true, but not the requests and actions that it bears on."""
    old = change.old
    draft = replace(draft, project=project, cues=draft.cues or old.cues)
    if not (draft.commands or draft.files):
        draft = replace(draft, commands=old.commands, files=old.files)
    if spoken:
        return replace(draft, content=change.reworded or draft.content, kind=old.kind)
    return (
        replace(draft, content=change.reworded) if change.reworded and change.is_number else draft
    )


def _place(
    request: RequestContext, draft: Draft, scope: Scope | None, default: int, replaces: int | None
) -> tuple[int, Replacing | None]:
    """Return the project in which a draft goes, and what it may replace."""
    store, here = request.store, draft.saved_from
    if replaces is not None:
        named = request.memory(replaces)
        project = placing.project_for(request, scope, here) if scope else named.project
        return project, Replacing(named, certain=True, reworded=None)
    project = (
        placing.project_for(request, scope, here)
        if scope
        else saving.home_of(store, draft, here, default)
    )
    if draft.kind is Kind.LESSON or draft.key:
        return project, None
    wider = None if scope else here
    change = changes.replaced_by(store, draft.content, project, also_global_from=wider)
    if change is None and not scope and project != here:
        change = changes.replaced_by(store, draft.content, here)
    if change and runs.is_saving(store):  # a run reads the past, which may be older than a memory
        change = Replacing(change.old, certain=False, reworded=None)
    if change and draft.until:  # the old memory may well hold again afterwards
        change = replace(change, certain=False)
    return change.old.project if change and change.certain else project, change


def _store(
    request: RequestContext, draft: Draft, old: Memory | None, said_in: int | None
) -> _Receipt:
    store = request.store
    # An agent that repeats what we gave it is no evidence for it.
    held = given.held(store, request.context).values()
    echo = draft.origin is Origin.AGENT and text_digest(draft.content) in held
    in_run = runs.is_saving(store)  # which may show a page twice, and is announced as a whole
    saved = saving.save(store, draft, old, reinforce=not (echo or in_run))
    reinforced = saved.outcome is SaveOutcome.REINFORCED
    if reinforced and draft.origin is Origin.USER:
        uses.count(store, [saved.memory], request.project, request.session_id, "restated")
    _cite(request, saved.memory, said_in or _prompt_behind(request, saved.memory))
    for earlier in saved.replaced:
        sharing.follow_replacement(request, earlier, saved.memory)
    replaced = [memory.id for memory in saved.replaced]
    if request.session:
        sessions.note_reminder(store, request.session)
    is_news = bool(replaced) if in_run else saved.memory.is_guard or not (echo and reinforced)
    if draft.pinned or is_news:
        request.announce(saved.outcome, saved.memory.id, replaced[0] if replaced else None)
    return {"id": saved.memory.id, "outcome": saved.outcome, "replaced": replaced}


def _prompt_behind(request: RequestContext, memory: Memory) -> int | None:
    """Return the prompt that an agent is answering, if it shares enough words with the memory."""
    prompt = (
        interactions.last_prompt(request.store, request.session.id) if request.session else None
    )
    if prompt is None:
        return None
    terms = set(request.store.analyser.terms(memory.text))
    shared = terms & set(request.store.analyser.terms(prompt.content))
    return prompt.id if len(shared) >= max(1, len(terms) * _LEAST_SHARED) else None


def _cite(request: RequestContext, memory: Memory, said_in: int | None) -> None:
    store = request.store
    quoting = sources.stated_in(store, [said_in] if said_in else [])
    for other in states.distinct(*quoting, *states.twins(store, memory, request.project)):
        if other.state is State.CANDIDATE:  # the rule is saved now, in these words or others
            states.leave(store, other, State.REJECTED)
    sources.cite(store, memory.id, said_in)
