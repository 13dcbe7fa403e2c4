"""The memories that calls bring by their triggers, and those of the calls that may come next."""

import math
from collections import Counter
from collections.abc import Iterator

from jamwai_core.actions import intentions
from jamwai_core.actions.action import Action
from jamwai_core.errors import Unavailable
from jamwai_core.indexes import habits, triggers
from jamwai_core.indexes.triggers import Role, Trigger
from jamwai_core.log import log
from jamwai_core.memories import pool, record
from jamwai_core.memories.memory import Kind, Memory, Scope
from jamwai_core.storage.store import Store

from .choices import Choice, Omission, OmissionReason, Section, Seen, SelectionRequest, offer

_MOST_TRIGGERED = 3  # for one call
_MOST_FORESEEN = 3  # for one prompt or step
_MOST_BY_A_BROAD_PATTERN = 2  # for each part that it names, after a long opening
_MOST_WITH_DECISIONS = 2  # for a file; they pile up on the files of whatever is being designed
_CONSIDERED, _WIDTH = 60, 480
_RULES = (Kind.PREFERENCE, Kind.LESSON)


def _ranked(store: Store, project: int, fired: list[Trigger]) -> Iterator[tuple[Memory, Trigger]]:
    """Yield each memory with its best trigger.

    Stated triggers come before derived ones, then the more specific, then the worthier memory.
    """
    worths = pool.worth_of(store, project, (firing.memory for firing in fired))
    fired = sorted(
        fired, key=lambda own: (own.derived, -own.specificity, -worths.get(own.memory, 0))
    )
    best = {firing.memory: firing for firing in reversed(fired)}
    ids = [firing.memory for firing in fired][:_CONSIDERED]
    for memory in record.served_among(store, project, ids):
        # A parent folder sees other projects' memories, but only their own calls fire them.
        if memory.scope is not Scope.PROJECT or memory.project == project:
            yield memory, best[memory.id]


def _is_incidental(memory: Memory, trigger: Trigger) -> bool:
    """Return whether a trigger says too little to bring a memory that missed a long opening.

    A fact that only mentions a command is seldom about running it, and a memory that mentions a
    folder is seldom about all that is in it. Work on any part of a project goes through git, so
    a memory that is about certain files waits for those, unless it is a preference.
    """
    if trigger.role == Role.FILE:
        is_folder = "." not in trigger.pattern.rpartition("/")[2] and "/" in trigger.pattern
        return trigger.derived and is_folder and not memory.source_files
    if trigger.derived:
        return memory.kind not in _RULES
    is_git = trigger.pattern.startswith("git ")
    return is_git and bool(memory.files) and memory.kind is not Kind.PREFERENCE


def _most(memory: Memory, trigger: Trigger) -> float:
    """Return how many memories a pattern may bring after a long opening, if this is one of them."""
    if _is_incidental(memory, trigger):
        return 0
    if trigger.role == Role.FILE and memory.kind is Kind.DECISION:
        return _MOST_WITH_DECISIONS
    is_broad = trigger.derived or (trigger.role == Role.FILE and "*" in trigger.pattern)
    return _MOST_BY_A_BROAD_PATTERN * max(1, trigger.specificity) if is_broad else math.inf


def triggered(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice | Omission]:
    """Offer the memories that the calls' commands and files trigger.

    A long opening has held the worthiest memories. After it, a broad pattern brings only its best
    few, or every file that the agent reads would bring more of the rest.
    """
    project, taken = request.project or 0, set(seen.held)
    for action in request.actions:
        fired = triggers.fired_by(store, project, action)
        since_opening = taken - seen.opening
        brought = Counter(firing.pattern for firing in fired if firing.memory in since_opening)
        fresh = [firing for firing in fired if firing.memory not in taken]
        given = 0
        for memory, firing in _ranked(store, project, fresh):
            choice = offer(Section.TRIGGERED, memory, str(firing), _WIDTH)
            objection = seen.objection(store, memory, project)
            is_spent = seen.had_long_opening and brought[firing.pattern] >= _most(memory, firing)
            if objection or is_spent or given == _MOST_TRIGGERED:
                yield Omission(choice, objection or OmissionReason.OUTRANKED)
            else:
                given += 1
                brought[firing.pattern] += 1
                taken.add(memory.id)
                yield choice


def _fired_by_commands(store: Store, project: int, commands: list[str]) -> list[Trigger]:
    try:
        actions = [intentions.as_action(command) for command in dict.fromkeys(commands)]
    except Unavailable as error:  # the rest of what a prompt brings needs no parser
        log(store.settings.home, "triggers", error)
        return []
    return [firing for action in actions for firing in triggers.fired_by(store, project, action)]


def _asked_for(store: Store, project: int, prompt: str) -> list[Trigger]:
    """Return the triggers of the commands that a prompt asks for, and the files it names."""
    deeds = intentions.asked_for(prompt)
    fired = _fired_by_commands(store, project, [own for deed in deeds for own in deed.commands])
    for word in filter(None, (deed.word for deed in deeds)):
        fired += triggers.with_word(store, project, word)
    for name in intentions.files_in(prompt):
        fired += triggers.naming_file(store, project, name)
    return fired


def _usually_next(store: Store, project: int, actions: list[Action]) -> list[Trigger]:
    """Return the triggers of the commands that usually follow these calls."""
    if not (names := sorted({name for action in actions for name in habits.names_in(action)})):
        return []
    usual = [intentions.USUALLY_NEXT[name] for name in names if name in intentions.USUALLY_NEXT]
    learned = triggers.of(store, habits.after(store, project, names, _CONSIDERED))
    commands = [trigger for trigger in learned if trigger.role == Role.COMMAND]
    return [*_fired_by_commands(store, project, usual), *commands]


def foreseen(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice]:
    """Offer the memories of the commands and files that are likely to come next.

    A command's memory would otherwise arrive with its result, when it is too late to act on.
    """
    project, given = request.project or 0, 0
    fired = _asked_for(store, project, request.prompt) if request.prompt else []
    fired += _usually_next(store, project, [*request.actions])
    fresh = [firing for firing in fired if firing.memory not in seen.held]
    for memory, firing in _ranked(store, project, fresh):
        is_guess = firing.role == Role.COMMAND and (firing.derived or memory.kind not in _RULES)
        is_weak = seen.had_long_opening and (is_guess or _is_incidental(memory, firing))
        if is_weak or seen.objection(store, memory, project):
            continue
        yield offer(Section.FORESEEN, memory, f"foreseen: {firing}", _WIDTH)
        given += 1
        if given == _MOST_FORESEEN:
            break
