"""Operations that change memories."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from jamwai_core import messages
from jamwai_core.choices import choice, optional_choice
from jamwai_core.distilling import runs
from jamwai_core.errors import ChangedMeanwhile, InvalidInput
from jamwai_core.guards.comparing import in_force, is_weakened
from jamwai_core.guards.guard import Guard
from jamwai_core.history import given, interactions, sessions, sources
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import (
    batches,
    expiry,
    links,
    lookup,
    record,
    saving,
    states,
    uses,
    validation,
    versions,
)
from jamwai_core.memories.links import Edge, Relation
from jamwai_core.memories.memory import (
    Actions,
    Draft,
    Kind,
    Lesson,
    Memory,
    MemoryJson,
    Origin,
    Scope,
    State,
    text_digest,
)
from jamwai_core.memories.saving import Feedback, SaveOutcome
from jamwai_core.privacy.redact import MARK
from jamwai_core.projects import projects, workspaces
from jamwai_core.projects.projects import GLOBAL
from jamwai_core.search import likeness, ranking
from jamwai_core.search.ranking import HitJson
from jamwai_distill import changes, last_day, rules, statements
from jamwai_distill.changes import Replacing

from . import guards, placing, sharing
from .context import selection
from .guards import PastTrial
from .request_context import RequestContext

_APPROVED = (State.ACTIVE, State.SUPERSEDED, State.RETIRED, State.BINNED)
_LEAST_SHARED = 1 / 3  # of a memory's terms, for a prompt to count as its source


class Changed(MemoryJson):
    """A memory after a change, with the ids of those that it replaced."""

    replaced: list[int]
    warning: NotRequired[str]
    past: NotRequired[PastTrial]  # of the guards that it has just been given


class Saved(Changed):
    """A memory after a save, with the outcome and the memories that resemble it."""

    outcome: str
    similar: list[HitJson]


class Judged(TypedDict):
    """The candidates that were approved and rejected."""

    approved: list[Changed]
    rejected: list[Changed]


Unlinked = TypedDict("Unlinked", {"from": int, "to": int, "removed": int})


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
    # A tool call does not wait for the model: its prompt has brought what is close in meaning.
    hurried = draft.origin is Origin.AGENT
    similar = likeness.on_same_subject(request.searcher, request.project, memory, hurried=hurried)
    for doubted in record.served_among(request.store, request.project, [done.get("doubted", 0)]):
        similar = [ranking.Hit(doubted, 1), *(hit for hit in similar if hit.memory != doubted)]
    changed = _with_past(request, _changed(request, memory, done["replaced"]), draft.guards)
    if done.get("grouped"):
        grouped = messages.text("workspaces.grouped", workspace=memory.workspace, id=memory.id)
        changed["warning"] = " ".join(filter(None, [grouped, changed.get("warning")]))
    return {
        **changed,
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


def _changed(request: RequestContext, memory: Memory, replaced: list[int]) -> Changed:
    result: Changed = {**memory.json(), "replaced": replaced}
    if warnings := list(_warnings(request, memory, replaced)):
        result["warning"] = " ".join(warnings)
    return result


def _with_past(request: RequestContext, result: Changed, new: Sequence[Guard]) -> Changed:
    """Add what new guards would have stopped. A batch's are tried when they are reviewed."""
    if new and not request.store.batch:
        result["past"] = guards.tried(request, new, result["content"])
    return result


def _warnings(request: RequestContext, memory: Memory, replaced: list[int]) -> Iterator[str]:
    if memory.is_active and memory.is_redacted:
        yield f"Part of #{memory.id} looked like a secret, and was saved as {MARK}."
    changed = [memory, *(lookup.by_ids(request.store, replaced) if replaced else ())]
    for own in changed:
        if paths := sharing.files_left_behind(request, own):
            yield (
                f"The team still has the earlier #{own.id} in {', '.join(paths)}."
                f" To take that away, run `jamwai unshare {own.id}` there."
            )
    if memory.pinned and not request.store.batch:  # a batch would weigh an opening for each
        opening = selection.opening(request.store, memory.project or request.here)
        if left_out := selection.pins_left_out(opening):
            yield (
                f"{left_out} pinned memories no longer fit at the start of a session."
                " Unpin or shorten some."
            )


def _change(
    request: RequestContext,
    memory_id: int,
    step: str,
    action: Callable[[Memory], list[Memory] | None],
    event: str | None = None,
) -> Changed:
    """Run an action once. It returns the memories that it displaces, if there can be any."""

    def write() -> list[int]:
        replaced = [memory.id for memory in action(request.memory(memory_id)) or ()]
        if event:
            request.announce(event, memory_id, replaced[0] if replaced else None)
        return replaced

    replaced = request.once(f"{step}:{memory_id}", write)
    return _changed(request, record.get(request.store, memory_id), replaced)


def _require(memory: Memory, verb: str, *allowed: State) -> Memory:
    if memory.state not in allowed:
        raise InvalidInput(
            f"Cannot {verb} memory #{memory.id}: it is {memory.state}, not {' or '.join(allowed)}."
        )
    return memory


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
        raise InvalidInput(
            "There is nothing to change. Give new content, cues, tags, triggers, a guard, a scope,"
            " a last day or feedback."
        )

    def action(before: Memory) -> list[Memory]:
        if version not in (None, before.version):
            raise ChangedMeanwhile(f"Memory #{id} has been changed meanwhile. Nothing was saved.")
        if request.by_agent:
            _require(before, "change", State.ACTIVE, State.CANDIDATE)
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
        if (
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
        _replace(request, memory, old)
        return [old]

    earlier = request.memory(id).guards
    result = _change(request, id, "edit", action)
    return _with_past(request, result, guards.added(earlier, [*map(Guard.of, result["guards"])]))


def _with_admitted_guards(request: RequestContext, before: Memory, after: Memory) -> Memory:
    if request.by_agent and before.is_repositorys:  # the file's guards bind others, approved or not
        old, new = ([guard.approved for guard in own.guards] for own in (before, after))
        if is_weakened(old, new):
            raise InvalidInput("guards.user_approves", id=before.id)
    admitted = guards.admitted(request, before.guards, after.guards, after.content)
    return (
        after if admitted == after.guards else record.update(request.store, after, guards=admitted)
    )


def _replace(request: RequestContext, new: Memory, old: Memory) -> None:
    """Have one stored memory replace another, and take over its guards and its shared file."""
    links.link(request.store, new, old, Relation.SUPERSEDES)
    heir = saving.inherit_guards(request.store, new, [old])
    sharing.follow_edit(request, new, heir)
    sharing.follow_replacement(request, old, heir)
    request.announce("superseded", new.id, old.id)


def _own(memory: Memory, verb: str) -> Memory:
    if memory.is_repositorys:
        raise InvalidInput(
            f"Cannot {verb} #{memory.id}: it is the repository's. Save it as your own first."
        )
    return memory


def _move(request: RequestContext, memory: Memory, scope: Scope) -> Memory:
    _own(memory, "move")
    if scope is Scope.GLOBAL:
        return states.move(request.store, memory, GLOBAL) if memory.project else memory
    if memory.scope is scope and not request.named_project:
        return memory
    if scope is Scope.WORKSPACE:
        own = workspaces.of(request.store, memory.project) if not request.named_project else 0
        target = own or placing.project_for(request, scope, placing.working_in(request))
        return states.move(request.store, memory, placing.settled(request, None, target))
    if not (target := placing.project_to_move_to(request, memory)):
        raise InvalidInput(
            "This folder is no project. Run this from the project that the memory belongs to."
        )
    return states.move(request.store, memory, target)


def _judge(request: RequestContext, memory: Memory, feedback: Feedback) -> Memory:
    memory = saving.judge(request.store, memory, feedback)
    if feedback is Feedback.USED:
        uses.count(request.store, [memory], request.project, request.session_id, "feedback")
    elif feedback is Feedback.WRONG:
        request.announce("retired", memory.id)
    return memory


def forget(request: RequestContext, *, id: int) -> Changed:
    """Move a memory to the bin. The agent can only forget approved memories."""

    def action(memory: Memory) -> None:
        if request.by_agent:  # or it could bin what the user rejected, and then restore it
            _require(memory, "forget", *_APPROVED)
        states.leave(request.store, memory, State.BINNED)

    return _change(request, id, "forget", action, "forgotten")


def forget_interaction(request: RequestContext, *, id: int) -> None:
    """Move an interaction of the history to the bin."""

    def write() -> None:
        interactions.move_to_bin(request.store, id, request.history)
        request.announce("forgotten_interaction", None, id)

    request.once("forget", write)


def restore(request: RequestContext, *, id: int) -> Changed:
    """Make a memory active again. Only the user can restore a rejected one."""
    allowed = _APPROVED if request.by_agent else (*_APPROVED, State.REJECTED)

    def action(memory: Memory) -> list[Memory]:
        return states.activate(request.store, _require(memory, "restore", *allowed))

    return _change(request, id, "restore", action, "restored")


def approve(request: RequestContext, *, id: int) -> Changed:
    """Make a candidate an active memory, or put an active memory's proposed guards in force."""
    if _has_proposal(request.memory(id)):
        if request.by_agent:
            raise InvalidInput("guards.user_approves", id=id)
        return approve_guards(request, id)

    def action(memory: Memory) -> list[Memory]:
        candidate = _require(memory, "approve", State.CANDIDATE)
        return rules.approve(request.store, placing.of_candidate(request.store, candidate))

    return _change(request, id, "approve", action, "approved")


def reject(request: RequestContext, *, id: int) -> Changed:
    """Turn a candidate down, or drop an active memory's proposed guards."""
    if _has_proposal(request.memory(id)):
        if request.by_agent:
            raise InvalidInput("guards.user_approves", id=id)
        return _set_guards(request, id, in_force(request.memory(id).guards), None)

    def action(memory: Memory) -> None:
        states.leave(request.store, _require(memory, "reject", State.CANDIDATE), State.REJECTED)

    return _change(request, id, "reject", action)


def _has_proposal(memory: Memory) -> bool:
    return memory.is_active and any(guard.proposed for guard in memory.guards)


def approve_guards(request: RequestContext, id: int) -> Changed:
    """Put a memory's proposed guards in force. Call it only for what the user has asked."""
    approved = dict.fromkeys(guard.approved for guard in request.memory(id).guards)
    return _set_guards(request, id, [*approved], "guards_approved")


def _set_guards(request: RequestContext, id: int, new: list[Guard], event: str | None) -> Changed:
    def action(before: Memory) -> None:
        after = record.update(request.store, before, guards=new)
        if not request.store.batch:  # `undo` still takes back the run that proposed them
            batches.carry_over(request.store, id, before.version, after.version)
        if not before.is_repositorys:  # a teammate's file does not follow this user's choice
            sharing.follow_edit(request, before, after)

    return _change(request, id, "guards", action, event)


def judge_candidates(
    request: RequestContext,
    *,
    approved: Sequence[int] = (),
    rejected: Sequence[int] = (),
    content: str | None = None,
    version: str | None = None,
) -> Judged:
    """Approve and reject candidates.

    `content` rewords what is approved, and `version` is the one that the caller saw. If the
    candidate has been edited since, an earlier wording is ignored and a new one is refused.
    """
    for candidate in map(request.memory, approved if content is not None else ()):
        _require(candidate, "approve", State.CANDIDATE)
        earlier = [wording["content"] for wording in versions.of(request.store, candidate.id)]
        if version == candidate.version or (content or "").strip() not in earlier:
            edit(request, id=candidate.id, content=content, version=version)
    return {
        "approved": [approve(request, id=memory_id) for memory_id in approved],
        "rejected": [reject(request, id=memory_id) for memory_id in rejected],
    }


def promote(request: RequestContext, *, id: int) -> Changed:
    """Put an active memory in the hot cache."""

    def action(memory: Memory) -> None:
        uses.promote(request.store, _require(memory, "promote", State.ACTIVE))

    return _change(request, id, "promote", action)


def demote(request: RequestContext, *, id: int) -> Changed:
    """Take a memory out of the hot cache."""
    return _change(request, id, "demote", lambda memory: uses.demote(request.store, memory))


def pin(request: RequestContext, *, id: int) -> Changed:
    """Have an active memory given at the start of every session."""

    def action(memory: Memory) -> None:
        record.update(
            request.store, _require(_own(memory, "pin"), "pin", State.ACTIVE), pinned=True
        )

    return _change(request, id, "pin", action, "pinned")


def unpin(request: RequestContext, *, id: int) -> Changed:
    """Stop giving a memory at the start of every session."""

    def action(memory: Memory) -> None:
        record.update(request.store, memory, pinned=False)

    return _change(request, id, "unpin", action, "unpinned")


def link(request: RequestContext, *, source: int, target: int, relation: str) -> Edge:
    """Link two memories. With the relation `supersedes`, the source replaces the target."""

    def write() -> Edge:
        chosen = choice("relation", relation, Relation)
        if chosen is Relation.SUPERSEDES:
            _replace(request, request.memory(source), request.memory(target))
        else:
            links.link(request.store, request.memory(source), request.memory(target), chosen)
        return {"from": source, "to": target, "relation": chosen}

    return request.once("link", write)


def unlink(
    request: RequestContext, *, source: int, target: int, relation: str | None = None
) -> Unlinked:
    """Remove the link of one relation between two memories, or all their links."""

    def write() -> Unlinked:
        chosen = optional_choice("relation", relation, Relation)
        removed = links.unlink(
            request.store, request.memory(source), request.memory(target), chosen
        )
        return {"from": source, "to": target, "removed": removed}

    return request.once("unlink", write)
