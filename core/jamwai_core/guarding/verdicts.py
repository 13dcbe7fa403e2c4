"""Whether an action breaks a guard."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ..actions import globs, patterns
from ..actions.action import Action, is_edit
from ..actions.patterns import Words
from ..memories.memory import Memory
from ..storage.store import Store
from . import ledger
from .ledger import Mark


@dataclass(frozen=True)
class Violation:
    memory: Memory
    rule: Literal["forbids", "protects", "requires"]
    pattern: str


def breaches(
    store: Store, guards: Sequence[Memory], action: Action, session: int
) -> list[Violation]:
    """Return one for each guard that the action breaks. Session 0 has done and lifted nothing."""
    # `uv run pytest` may be just what a guard on a bare `pytest` asks for.
    direct = [Words.of(one.words) for one in action.commands if one.words and not one.indirect]
    words, found = action.words, []
    for guard in guards:
        ours = (*_forbidden(guard, direct, words), *_protected(guard, action))
        breach = next(iter(ours), None) or _unmet(store, guard, action, words, session)
        if breach and not ledger.has(store, session, guard.id, Mark.LIFTED):
            found.append(breach)
    return found


def _forbidden(guard: Memory, direct: list[Words], every: list[Words]) -> Iterator[Violation]:
    for pattern in guard.forbids:
        is_advised = re.search(rf"(?:run|exec|-m|npx|uvx) {re.escape(pattern)}", guard.content)
        is_bare = patterns.specificity(pattern) == 1
        if patterns.matching(pattern, direct if is_bare or is_advised else every):
            yield Violation(guard, "forbids", pattern)


def _protected(guard: Memory, action: Action) -> Iterator[Violation]:
    for pattern in guard.protects:
        if any(globs.matches(pattern, path) for path in action.written) or any(
            globs.lies_under(pattern, path) for path in action.removed
        ):
            yield Violation(guard, "protects", pattern)


def _unmet(
    store: Store, guard: Memory, action: Action, words: list[Words], session: int
) -> Violation | None:
    for trigger in guard.commands if guard.requires else ():
        if not patterns.matching(trigger, words):
            continue
        last = patterns.parts(trigger)[-1]
        place, first = next(
            (place, one)
            for place, one in enumerate(action.commands)
            if one.words and last.matches(Words.of(one.words))
        )
        edited = max((one for one in action.edits if one < place), default=-1)
        since = action.commands[edited + 1 : place]
        before = [Words.of(one.words) for one in since if one.words and one.words in first.chain]
        for required in guard.requires:
            has_passed = edited < 0 and ledger.has(store, session, guard.id, Mark.PASSED, required)
            if not (has_passed or patterns.matching(required, before)):
                return Violation(guard, "requires", required)
    return None


def note_call(
    store: Store, guards: Sequence[Memory], action: Action, session: int, *, failed: bool
) -> None:
    """Keep track of which required commands have passed since the last edit."""
    if not guards:
        return
    # A command's own redirection comes after it, and is no later edit.
    edited = max((one for one in action.edits if action.commands[one].words), default=-1)
    since = action.commands[edited + 1 :]
    passed = [Words.of(one.words) for one in since if one.words and one.decisive and not failed]
    with store.write():
        if any(map(is_edit, action.written)) and (action.commands or not failed):
            ledger.note_edit(store, session)
        for guard in guards:
            for required in guard.requires:
                if patterns.matching(required, passed):
                    ledger.mark(store, session, guard.id, Mark.PASSED, required)
                elif failed and patterns.matching(required, action.words):
                    ledger.unmark(store, session, guard.id, Mark.PASSED, required)


def weakened(before: Sequence[Memory], after: Sequence[Memory]) -> list[Memory]:
    """Return the guards that no longer stop all that they did."""
    now = {guard.id: guard for guard in after}

    def holds(old: Memory, new: Memory | None) -> bool:
        lists = ("forbids", "protects", "requires", *(("commands",) if old.requires else ()))
        return (
            new is not None
            and new.project in (old.project, 0)
            and all(set(getattr(old, name)) <= set(getattr(new, name)) for name in lists)
        )

    return [old for old in before if not holds(old, now.get(old.id))]
