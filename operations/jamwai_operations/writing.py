"""Operations that change memories."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from jamwai_core.choices import choice, optional_choice
from jamwai_core.errors import ChangedMeanwhile, InvalidInput
from jamwai_core.history import given, interactions, sessions, sources
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import gate, links, lookup, record, saving, states, uses, versions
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
from jamwai_core.memories.saving import Feedback, Outcome
from jamwai_core.privacy.redact import MARK
from jamwai_core.projects.projects import GLOBAL
from jamwai_core.search import ranking
from jamwai_core.search.proposal import Way
from jamwai_core.search.ranking import HitJson
from jamwai_distill import changes, rules, statements
from jamwai_distill.changes import Change

from . import sharing
from .call import Call
from .context import selection

_APPROVED = (State.ACTIVE, State.SUPERSEDED, State.RETIRED, State.BINNED)
_LEAST_SHARED = 1 / 3  # of a memory's terms, for a prompt to count as its source


class Changed(MemoryJson):
    replaced: list[int]
    warning: NotRequired[str]


class Saved(Changed):
    outcome: str
    similar: list[HitJson]


class Judged(TypedDict):
    approved: list[Changed]
    rejected: list[Changed]


Unlinked = TypedDict("Unlinked", {"from": int, "to": int, "removed": int})


class _Receipt(TypedDict):
    id: int
    outcome: str
    replaced: list[int]
    doubted: NotRequired[int]  # it may be what this replaces


def remember(
    call: Call,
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
) -> Saved:
    draft = (
        gate.lesson(**lesson)
        if lesson
        else Draft(content, choice("kind", kind, Kind), category, key)
    )
    origin = Origin.AGENT if call.by_agent else Origin.USER
    draft = replace(draft, cues=cues, tags=tags, pinned=pin, origin=origin, **(actions or {}))
    default = GLOBAL if draft.kind is Kind.PREFERENCE else call.project
    return save(call, draft, optional_choice("scope", scope, Scope), default, replaces)


def save(
    call: Call,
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
    project_identity.note_commits(call.store, call.project, call.place)
    draft = gate.checked(draft)
    draft = replace(
        draft,
        saved_from=call.project,
        source=call.session.host if call.session else None,
        pinned=draft.pinned or statements.applies_to_every_reply(draft.content),
    )

    def write() -> _Receipt:
        project, change = _place(call, draft, scope, default, replaces)
        if change is None or not change.certain:
            receipt = _store(call, replace(draft, project=project), None, said_in)
            return {**receipt, "doubted": change.old.id} if change else receipt
        return _store(call, _successor(draft, change, project, spoken=spoken), change.old, said_in)

    done = call.once("remember", write)
    memory = record.get(call.store, done["id"])
    # A tool call does not wait for the model: its prompt has brought what is close in meaning.
    by: Way = "keywords" if draft.origin is Origin.AGENT else "both"
    similar = ranking.neighbours(call.searcher, call.project, memory.text, but=memory.id, by=by)
    for doubted in record.served_among(call.store, call.project, [done.get("doubted", 0)]):
        similar = [ranking.Hit(doubted, 1), *(hit for hit in similar if hit.memory != doubted)]
    return {
        **_changed(call, memory, done["replaced"]),
        "outcome": done["outcome"],
        "similar": [hit.json() for hit in similar],
    }


def _successor(draft: Draft, change: Change, project: int, *, spoken: bool) -> Draft:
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
    call: Call, draft: Draft, scope: Scope | None, default: int, replaces: int | None
) -> tuple[int, Change | None]:
    """Return the project in which a draft goes, and what it may replace."""
    store, here = call.store, call.project
    if replaces is not None:
        named = call.memory(replaces)
        project = saving.project_for(scope, here) if scope else named.project
        return project, Change(named, certain=True, reworded=None)
    project = (
        saving.project_for(scope, here) if scope else saving.home_of(store, draft, here, default)
    )
    if draft.kind is Kind.LESSON or draft.key:
        return project, None
    wider = None if scope else here
    change = changes.replaced_by(store, draft.content, project, also_global_from=wider)
    if change is None and not scope and project != here:
        change = changes.replaced_by(store, draft.content, here)
    return change.old.project if change and change.certain else project, change


def _store(call: Call, draft: Draft, old: Memory | None, said_in: int | None) -> _Receipt:
    store = call.store
    # An agent that repeats what we gave it is no evidence for it.
    held = given.held(store, call.context).values()
    echo = draft.origin is Origin.AGENT and text_digest(draft.content) in held
    saved = saving.save(store, draft, old, reinforce=not echo)
    reinforced = saved.outcome is Outcome.REINFORCED
    if reinforced and draft.origin is Origin.USER:
        uses.count(store, [saved.memory], call.project, call.session_id, "restated")
    _cite(call, saved.memory, said_in or _prompt_behind(call, saved.memory))
    for earlier in saved.replaced:
        sharing.follow_replacement(call, earlier, saved.memory)
    replaced = [memory.id for memory in saved.replaced]
    if call.session:
        sessions.note_reminder(store, call.session)
    if draft.pinned or saved.memory.is_guard or not (echo and reinforced):
        call.announce(saved.outcome, saved.memory.id, replaced[0] if replaced else None)
    return {"id": saved.memory.id, "outcome": saved.outcome, "replaced": replaced}


def _prompt_behind(call: Call, memory: Memory) -> int | None:
    """Return the prompt that an agent is answering, if it shares enough words with the memory."""
    prompt = interactions.last_prompt(call.store, call.session.id) if call.session else None
    if prompt is None:
        return None
    terms = set(call.store.analyser.terms(memory.text))
    shared = terms & set(call.store.analyser.terms(prompt.content))
    return prompt.id if len(shared) >= max(1, len(terms) * _LEAST_SHARED) else None


def _cite(call: Call, memory: Memory, said_in: int | None) -> None:
    store = call.store
    quoting = sources.stated_in(store, [said_in] if said_in else [])
    for other in states.distinct(*quoting, *states.twins(store, memory, call.project)):
        if other.state is State.CANDIDATE:  # the rule is saved now, in these words or others
            states.leave(store, other, State.REJECTED)
    sources.cite(store, memory.id, said_in)


def _changed(call: Call, memory: Memory, replaced: list[int]) -> Changed:
    result: Changed = {**memory.json(), "replaced": replaced}
    if warnings := list(_warnings(call, memory, replaced)):
        result["warning"] = " ".join(warnings)
    return result


def _warnings(call: Call, memory: Memory, replaced: list[int]) -> Iterator[str]:
    if memory.is_active and memory.is_redacted:
        yield f"Part of #{memory.id} looked like a secret, and was saved as {MARK}."
    changed = [memory, *(lookup.by_ids(call.store, replaced) if replaced else ())]
    for own in changed:
        if paths := sharing.files_left_behind(call, own):
            yield (
                f"The team still has the earlier #{own.id} in {', '.join(paths)}."
                f" To take that away, run `jamwai unshare {own.id}` there."
            )
    if memory.pinned and not call.store.batch:  # a batch would weigh an opening for each
        opening = selection.opening(call.store, memory.project or call.here)
        if left_out := selection.pins_left_out(opening):
            yield (
                f"{left_out} pinned memories no longer fit at the start of a session."
                " Unpin or shorten some."
            )


def _change(
    call: Call,
    memory_id: int,
    step: str,
    action: Callable[[Memory], list[Memory] | None],
    event: str | None = None,
) -> Changed:
    """Run an action once. It returns the memories that it displaces, if there can be any."""

    def write() -> list[int]:
        replaced = [memory.id for memory in action(call.memory(memory_id)) or ()]
        if event:
            call.announce(event, memory_id, replaced[0] if replaced else None)
        return replaced

    replaced = call.once(f"{step}:{memory_id}", write)
    return _changed(call, record.get(call.store, memory_id), replaced)


def _require(memory: Memory, verb: str, *allowed: State) -> Memory:
    if memory.state not in allowed:
        raise InvalidInput(
            f"Cannot {verb} memory #{memory.id}: it is {memory.state}, not {' or '.join(allowed)}."
        )
    return memory


def edit(
    call: Call,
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
    version: str | None = None,
) -> Changed:
    """With a `version`, only that one is changed."""
    if not actions and all(
        one is None for one in (content, cues, tags, scope, replaces, feedback, kind)
    ):
        raise InvalidInput(
            "There is nothing to change. Give new content, cues, tags, triggers, a guard, a scope"
            " or feedback."
        )

    def action(before: Memory) -> list[Memory]:
        if version not in (None, before.version):
            raise ChangedMeanwhile(f"Memory #{id} has been changed meanwhile. Nothing was saved.")
        if call.by_agent:
            _require(before, "change", State.ACTIVE, State.CANDIDATE)
        new_kind = optional_choice("kind", kind, Kind)
        memory = saving.edit(call.store, before, content, cues, tags, actions or {}, new_kind)
        sharing.follow_edit(call, before, memory)
        if scope:
            memory = _move(call, memory, choice("scope", scope, Scope))
        guarding = memory.is_guard and actions
        if (
            guarding
            or memory.is_redacted > before.is_redacted
            or (memory.content, memory.project) != (before.content, before.project)
        ):
            call.announce("edited", memory.id)
        if feedback:
            memory = _judge(call, memory, choice("feedback", feedback, Feedback))
        if replaces is None:
            return []
        old = call.memory(replaces)
        _replace(call, memory, old)
        return [old]

    return _change(call, id, "edit", action)


def _replace(call: Call, new: Memory, old: Memory) -> None:
    """Have one stored memory replace another, and take over its guards and its shared file."""
    links.link(call.store, new, old, Relation.SUPERSEDES)
    heir = saving.inherit_guards(call.store, new, [old])
    sharing.follow_edit(call, new, heir)
    sharing.follow_replacement(call, old, heir)
    call.announce("superseded", new.id, old.id)


def _own(memory: Memory, verb: str) -> Memory:
    if memory.is_repositorys:
        raise InvalidInput(
            f"Cannot {verb} #{memory.id}: it is the repository's. Save it as your own first."
        )
    return memory


def _move(call: Call, memory: Memory, scope: Scope) -> Memory:
    _own(memory, "move")
    if scope is Scope.GLOBAL:
        return states.move(call.store, memory, GLOBAL) if memory.project else memory
    if memory.project and not call.named_project:
        return memory
    if not (target := call.project or memory.saved_from):
        raise InvalidInput(
            "This folder is no project. Run this from the project that the memory belongs to."
        )
    return states.move(call.store, memory, target)


def _judge(call: Call, memory: Memory, feedback: Feedback) -> Memory:
    memory = saving.judge(call.store, memory, feedback)
    if feedback is Feedback.USED:
        uses.count(call.store, [memory], call.project, call.session_id, "feedback")
    elif feedback is Feedback.WRONG:
        call.announce("retired", memory.id)
    return memory


def forget(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> None:
        if call.by_agent:  # or it could bin what the user rejected, and then restore it
            _require(memory, "forget", *_APPROVED)
        states.leave(call.store, memory, State.BINNED)

    return _change(call, id, "forget", action, "forgotten")


def forget_interaction(call: Call, *, id: int) -> None:
    def write() -> None:
        interactions.move_to_bin(call.store, id, call.history)
        call.announce("forgotten_interaction", None, id)

    call.once("forget", write)


def restore(call: Call, *, id: int) -> Changed:
    allowed = _APPROVED if call.by_agent else (*_APPROVED, State.REJECTED)

    def action(memory: Memory) -> list[Memory]:
        return states.activate(call.store, _require(memory, "restore", *allowed))

    return _change(call, id, "restore", action, "restored")


def approve(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> list[Memory]:
        return rules.approve(call.store, _require(memory, "approve", State.CANDIDATE))

    return _change(call, id, "approve", action, "approved")


def reject(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> None:
        states.leave(call.store, _require(memory, "reject", State.CANDIDATE), State.REJECTED)

    return _change(call, id, "reject", action)


def judge_candidates(
    call: Call,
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
    for candidate in map(call.memory, approved if content is not None else ()):
        _require(candidate, "approve", State.CANDIDATE)
        earlier = [wording["content"] for wording in versions.of(call.store, candidate.id)]
        if version == candidate.version or (content or "").strip() not in earlier:
            edit(call, id=candidate.id, content=content, version=version)
    return {
        "approved": [approve(call, id=one) for one in approved],
        "rejected": [reject(call, id=one) for one in rejected],
    }


def promote(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> None:
        uses.promote(call.store, _require(memory, "promote", State.ACTIVE))

    return _change(call, id, "promote", action)


def demote(call: Call, *, id: int) -> Changed:
    return _change(call, id, "demote", lambda memory: uses.demote(call.store, memory))


def pin(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> None:
        record.update(call.store, _require(_own(memory, "pin"), "pin", State.ACTIVE), pinned=True)

    return _change(call, id, "pin", action, "pinned")


def unpin(call: Call, *, id: int) -> Changed:
    def action(memory: Memory) -> None:
        record.update(call.store, memory, pinned=False)

    return _change(call, id, "unpin", action, "unpinned")


def link(call: Call, *, source: int, target: int, relation: str) -> Edge:
    def write() -> Edge:
        chosen = choice("relation", relation, Relation)
        if chosen is Relation.SUPERSEDES:
            _replace(call, call.memory(source), call.memory(target))
        else:
            links.link(call.store, call.memory(source), call.memory(target), chosen)
        return {"from": source, "to": target, "relation": chosen}

    return call.once("link", write)


def unlink(call: Call, *, source: int, target: int, relation: str | None = None) -> Unlinked:
    def write() -> Unlinked:
        chosen = optional_choice("relation", relation, Relation)
        removed = links.unlink(call.store, call.memory(source), call.memory(target), chosen)
        return {"from": source, "to": target, "removed": removed}

    return call.once("unlink", write)
