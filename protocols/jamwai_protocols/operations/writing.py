"""Operations that change memories."""

from collections.abc import Callable, Sequence

from jamwai_core import erasure, interactions
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import gate, links, record, saving, states, uses
from jamwai_core.memories.record import Memory
from jamwai_core.projects import GLOBAL
from jamwai_core.search import ranking
from jamwai_distill import changes, rules, statements

from ..events import context
from .call import Call, Json

_APPROVED = ("active", "superseded", "retired", "binned")


def remember(
    call: Call,
    content: str = "",
    kind: str = "fact",
    key: str | None = None,
    category: str | None = None,
    cues: Sequence[str] = (),
    tags: Sequence[str] = (),
    scope: str | None = None,
    replaces: int | None = None,
    pin: bool = False,
    lesson: dict[str, str] | None = None,
) -> Json:
    draft = gate.lesson(**lesson) if lesson else Memory(content, kind, category, key)
    draft.cues, draft.tags, draft.pinned = list(cues), list(tags), pin
    draft.origin = "agent" if call.by_agent else "user"
    default = GLOBAL if draft.kind == "preference" else call.project
    return save(call, draft, scope, default, replaces)


def save(
    call: Call,
    draft: Memory,
    scope: str | None,
    default: int,
    replaces: int | None,
    said_in: int | None = None,
) -> Json:
    """`scope` is what was asked for, and `default` the project to use if nothing else decides."""
    store, here, session = call.store, call.project, call.session
    draft = gate.checked(draft)
    draft.saved_from, draft.source = here, session.host if session else None
    draft.pinned = draft.pinned or statements.applies_to_every_reply(draft.content)

    def write() -> Json:
        old = None if replaces is None else call.memory(replaces)
        draft.project = (
            saving.project_for(scope, here)
            if scope
            else old.project
            if old
            else saving.home_of(store, draft, here, default)
        )
        if old is None and draft.kind != "lesson" and not draft.key:
            old = changes.replaced_by(
                store, draft.content, draft.project, also_global_from=None if scope else here
            )
            if old is None and not scope and draft.project != here:
                old = changes.replaced_by(store, draft.content, here)
            draft.project = old.project if old else draft.project
        if old and not draft.cues:
            draft.cues = old.cues  # the value has changed, but not the requests that it bears on
        # An agent that repeats what we gave it is no evidence for it.
        echo = (
            draft.origin == "agent"
            and record.text_digest(draft.content) in context.given(call).values()
        )
        saved = saving.save(store, draft, old, reinforce=not echo)
        if saved.outcome == "reinforced" and draft.origin == "user":
            uses.count(store, [saved.memory], here, call.session_id, "restated")
        _cite(call, saved.memory, said_in)
        replaced = [memory.id for memory in saved.replaced]
        if not (echo and saved.outcome == "reinforced" and not draft.pinned):
            call.announce(saved.outcome, saved.memory.id, replaced[0] if replaced else None)
        return {"id": saved.memory.id, "outcome": saved.outcome, "replaced": replaced}

    done = call.once("remember", write)
    memory = record.get(store, done["id"])
    # A tool call does not wait for the model: the prompt that led to it has already brought what is close in meaning.
    similar = ranking.neighbours(
        store,
        here,
        memory.text,
        but=memory.id,
        by="keywords" if draft.origin == "agent" else "both",
    )
    return {
        **memory.json(),
        **done,
        "similar": [hit.json() for hit in similar],
        **_pin_warning(call, memory),
    }


def _cite(call: Call, memory: Memory, said_in: int | None) -> None:
    """An agent's save comes from the prompt that it is answering, if the two share enough words."""
    store = call.store
    if said_in is None and call.session:
        latest = "SELECT id, content FROM interactions WHERE session = ? AND kind = 'prompt' ORDER BY id DESC LIMIT 1"
        terms = set(store.analyser.terms(memory.text))
        for prompt, text in store.rows(latest, call.session.id):
            if len(terms & set(store.analyser.terms(text))) >= max(1, len(terms) / 3):
                said_in = prompt
    quoting = (
        "+m.state = 'candidate' AND m.id IN (SELECT memory FROM sources WHERE interaction = ?"
        " UNION SELECT id FROM memories WHERE digest = ? AND +project = ?)"
    )
    for candidate in record.select(store, quoting, said_in, memory.digest, call.project):
        states.leave(
            store, candidate, "rejected"
        )  # the rule is saved now, in these words or others
    interactions.cite(store, memory.id, said_in)


def _pin_warning(call: Call, memory: Memory) -> Json:
    if memory.pinned and (
        left_out := context.pins_left_out(call.store, memory.project or call.here)
    ):
        return {
            "warning": f"{left_out} pinned memories no longer fit at the start of a session. Unpin or shorten some."
        }
    return {}


def _change(
    call: Call,
    memory_id: int,
    step: str,
    action: Callable[[Memory], Sequence[Memory] | object],
    event: str | None = None,
) -> Json:
    """An action that displaces other memories returns them in a list."""
    here = call.here  # resolved outside the transaction, as it may run git

    def write() -> Json:
        result = action(record.get(call.store, memory_id, here if call.by_agent else None))
        replaced = [memory.id for memory in result] if isinstance(result, list) else []
        if event:
            call.announce(event, memory_id, replaced[0] if replaced else None)
        return {"replaced": replaced}

    done = call.once(f"{step}:{memory_id}", write)
    memory = record.get(call.store, memory_id)
    return {**memory.json(), **done, **_pin_warning(call, memory)}


def _require(memory: Memory, verb: str, *allowed: str) -> Memory:
    if memory.state not in allowed:
        raise InvalidInput(
            f"Cannot {verb} memory #{memory.id}: it is {memory.state}, not {' or '.join(allowed)}."
        )
    return memory


def edit(
    call: Call,
    id: int,
    content: str | None = None,
    cues: list[str] | None = None,
    tags: list[str] | None = None,
    scope: str | None = None,
    replaces: int | None = None,
    feedback: str | None = None,
) -> Json:
    store = call.store
    if all(value is None for value in (content, cues, tags, scope, replaces, feedback)):
        raise InvalidInput(
            "There is nothing to change. Give new content, cues, tags, a scope or feedback."
        )

    def action(memory: Memory) -> list[Memory]:
        if call.by_agent:
            _require(memory, "change", "active", "candidate")
        before = memory
        memory = saving.edit(store, memory, content, cues, tags)
        if (scope and gate.choice("scope", scope, saving.SCOPES) != memory.scope) or (
            scope == "project" and call.message.get("project")
        ):
            target = saving.project_for(scope, call.project)
            if scope == "project" and not (target := target or memory.saved_from):
                raise InvalidInput(
                    "This folder is no project. Run this from the project that the memory belongs to."
                )
            memory = states.move(store, memory, target)
        if (memory.content, memory.project) != (before.content, before.project):
            call.announce("edited", memory.id)
        if feedback:
            memory = saving.judge(store, memory, feedback)
            if feedback == "used":
                uses.count(store, [memory], call.project, call.session_id, "feedback")
            elif feedback == "wrong":
                call.announce("retired", memory.id)
        if replaces is None:
            return []
        old = call.memory(replaces)
        links.link(store, memory, old, "supersedes")
        call.announce("superseded", memory.id, old.id)
        return [old]

    return _change(call, id, "edit", action)


def forget(call: Call, id: int, erase: bool = False) -> Json:
    store = call.store

    def to_bin(
        memory: Memory,
    ) -> Memory:  # or an agent could bin what the user rejected, and then restore it
        return states.leave(
            store, _require(memory, "forget", *_APPROVED) if call.by_agent else memory, "binned"
        )

    if not erase:
        return _change(call, id, "forget", to_bin, "forgotten")
    if call.by_agent:
        raise InvalidInput("Only a person can erase a memory, with `jamwai forget --erase`.")

    def write() -> Json:
        erasure.erase_memories(store, [record.get(store, id)])
        return {"id": id, "state": "erased", "erased": True}

    done = call.once("erase", write)
    erasure.scrub(store)
    return {**done, "remains": erasure.REMAINS}


def restore(call: Call, id: int) -> Json:
    def action(memory: Memory) -> list[Memory]:
        return states.activate(
            call.store, _require(memory, "restore", *_APPROVED, *["rejected"] * (not call.by_agent))
        )

    return _change(call, id, "restore", action, "restored")


def judge_candidates(call: Call, approve: Sequence[int] = (), reject: Sequence[int] = ()) -> Json:
    def approved(memory: Memory) -> list[Memory]:
        return rules.approve(call.store, _require(memory, "approve", "candidate"))

    def rejected(memory: Memory) -> Memory:
        return states.leave(call.store, _require(memory, "reject", "candidate"), "rejected")

    with call.store.write():
        return {
            "approved": [_change(call, one, "approve", approved, "approved") for one in approve],
            "rejected": [_change(call, one, "reject", rejected) for one in reject],
        }


def promote(call: Call, id: int) -> Json:
    return _change(
        call,
        id,
        "promote",
        lambda memory: uses.promote(call.store, _require(memory, "promote", "active")),
    )


def demote(call: Call, id: int) -> Json:
    return _change(call, id, "demote", lambda memory: uses.demote(call.store, memory))


def pin(call: Call, id: int) -> Json:
    return _change(
        call,
        id,
        "pin",
        lambda one: record.update(call.store, _require(one, "pin", "active"), pinned=True),
        "pinned",
    )


def unpin(call: Call, id: int) -> Json:
    return _change(
        call,
        id,
        "unpin",
        lambda memory: record.update(call.store, memory, pinned=False),
        "unpinned",
    )


def link(call: Call, source: int, target: int, relation: str) -> Json:
    def write() -> Json:
        links.link(call.store, call.memory(source), call.memory(target), relation)
        if relation == "supersedes":
            call.announce("superseded", source, target)
        return {"from": source, "to": target, "relation": relation}

    return call.once("link", write)


def unlink(call: Call, source: int, target: int, relation: str | None = None) -> Json:
    def write() -> Json:
        return {
            "from": source,
            "to": target,
            "removed": links.unlink(call.store, call.memory(source), call.memory(target), relation),
        }

    return call.once("unlink", write)
