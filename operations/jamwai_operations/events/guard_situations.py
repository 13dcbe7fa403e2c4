"""The working trees that a call or a turn touches, each with the guards that hold in it."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from jamwai_core.actions import spellings
from jamwai_core.actions.action import Action, actions_of
from jamwai_core.enforcement import tracking
from jamwai_core.enforcement.session_situation import SessionSituation
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory
from jamwai_core.projects import projects

from ..request_context import RequestContext
from ..wire import ToolCall

_MOST_SECONDS = 0.75  # for git and for searching texts, in one event
_TO_ANSWER = 0.1  # seconds that are left over for the answer to reach the host


class Touch(NamedTuple):
    """What a call does in one working tree, with the request as seen from that tree."""

    request: RequestContext
    action: Action


def touched_by(request: RequestContext, call: ToolCall) -> list[Touch]:
    """Return what a call does in each tree, the session's own first.

    A project for which memory is off is left out.
    """
    own, *others = actions_of(
        request.folder,
        call["kind"],
        call["command"],
        call["paths"],
        call.get("folder", ""),
        call.get("texts", ()),
    )
    touches = [Touch(request, own)]
    for action in others:
        if (place := action.checkout.place) and (there := _in_tree(request, str(place.tree))):
            touches.append(Touch(there, action))
    return touches


def _in_tree(request: RequestContext, tree: str) -> RequestContext | None:
    if request.place and str(request.place.tree) == tree:
        return request
    there = request.in_folder(tree)
    there.read_shared_files()
    return there if projects.is_enabled(there.store, there.here, tree) else None


def of_call(request: RequestContext, touches: list[Touch]) -> list[SessionSituation]:
    """Return a call's situation in each tree that has guards."""
    deadline = _deadline(request)
    return [
        situation
        for there, action in touches
        for situation in _if_guarded(request, there, action, deadline)
    ]


def of_turn(request: RequestContext, turn: int) -> list[SessionSituation]:
    """Return the end of a turn in each tree that one of its calls could have changed."""
    deadline, found = _deadline(request), list[SessionSituation]()
    for tree in tracking.trees(request.store, request.context.session):
        if tree.turn == turn and (there := _in_tree(request, tree.path)):
            found += _if_guarded(request, there, None, deadline)
    return found


def _deadline(request: RequestContext) -> float:
    """Return when slow checks have to end. One whose answer is late anyway gets its full time."""
    left = request.caller.get("deadline", 0) - time.time() - _TO_ANSWER
    return time.monotonic() + (min(left, _MOST_SECONDS) if left > 0 else _MOST_SECONDS)


def _guards_of(there: RequestContext, action: Action | None) -> list[Memory]:
    """Return the guards of one tree.

    A parent folder sees its repositories' guards, but each repository answers for those itself. So
    the workspace's hold in the folder only for a call that leads into none of them.
    """
    memories = record.guards(there.store, there.here)
    if not there.in_parent_folder:
        return memories
    own = {projects.GLOBAL, there.here}
    if not (action and action.checkout.others):
        own.add(there.workspace)
    return [memory for memory in memories if memory.project in own]


def _if_guarded(
    request: RequestContext, there: RequestContext, action: Action | None, deadline: float
) -> Iterator[SessionSituation]:
    if not (memories := _guards_of(there, action)):
        return
    try:
        table, trouble = spellings.with_own(request.store.settings.home), None
    except InvalidInput as error:  # the shipped table still holds
        table, trouble = spellings.shipped(), error.message
    session = request.context.session
    situation = SessionSituation(
        there.store, session, there.here, there.place, memories, action, table, deadline
    )
    if trouble:
        situation.note_unchecked(trouble)
    yield situation
