"""The steps that every change of a memory shares: its checks, running it once, and its result."""

from collections.abc import Callable, Iterator, Sequence
from typing import NotRequired

from jamwai_core.errors import InvalidInput
from jamwai_core.guards.guard import Guard
from jamwai_core.memories import (
    lookup,
    record,
)
from jamwai_core.memories.memory import (
    Memory,
    MemoryJson,
    State,
)
from jamwai_core.messages import Message, message, render
from jamwai_core.privacy.redact import MARK

from .. import guards, sharing
from ..context import selection
from ..guards import PastTrial
from ..request_context import RequestContext


class Changed(MemoryJson):
    """A memory after a change, with the ids of those that it replaced."""

    replaced: list[int]
    warning: NotRequired[str]
    past: NotRequired[PastTrial]  # of the guards that it has just been given


def change_once(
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
    return result_of(request, record.get(request.store, memory_id), replaced)


def result_of(
    request: RequestContext, memory: Memory, replaced: list[int], *first: Message
) -> Changed:
    """Return a changed memory, with these warnings and any others in the caller's language."""
    result: Changed = {**memory.json(), "replaced": replaced}
    if warnings := [*first, *_warnings(request, memory, replaced)]:
        result["warning"] = " ".join(render(warning, request.language) for warning in warnings)
    return result


def with_past(request: RequestContext, result: Changed, new: Sequence[Guard]) -> Changed:
    """Add what new guards would have stopped. A batch's are tried when they are reviewed."""
    if new and not request.store.batch:
        result["past"] = guards.tried(request, new, result["content"])
    return result


def _warnings(request: RequestContext, memory: Memory, replaced: list[int]) -> Iterator[Message]:
    if memory.is_active and memory.is_redacted:
        yield message("operations.redacted", id=memory.id, mark=MARK)
    for own in (memory, *(lookup.by_ids(request.store, replaced) if replaced else ())):
        if paths := sharing.files_left_behind(request, own):
            yield message("operations.still_shared", id=own.id, paths=paths)
    if memory.pinned and not request.store.batch:  # a batch would weigh an opening for each
        opening = selection.opening(request.store, memory.project or request.here)
        if count := selection.pins_left_out(opening):
            yield message("operations.pins_left_out", count=count)


def in_state(memory: Memory, verb: str, *allowed: State) -> Memory:
    """Return a memory if it is in one of these states, and otherwise refuse the action."""
    if memory.state not in allowed:
        raise InvalidInput(
            "operations.wrong_state",
            verb=message(f"operations.verb_{verb}"),
            id=memory.id,
            state=message(f"memories.state_{memory.state}"),
            allowed=[message(f"memories.state_{state}") for state in allowed],
        )
    return memory


def users_own(memory: Memory, verb: str) -> Memory:
    """Return a memory, or refuse the action if the memory is a repository's."""
    if memory.is_repositorys:
        raise InvalidInput(
            "operations.not_own", verb=message(f"operations.verb_{verb}"), id=memory.id
        )
    return memory
