"""What a session is given when its calls touch another repository than its own."""

from jamwai_core.history import visits
from jamwai_core.history.injections import Moment

from ..context.choices import SelectionRequest
from ..context.recording import StoredCall
from ..context.selection import STEP, Budget, opening_characters, select
from ..request_context import RequestContext
from .event_context import EventContext
from .guard_situations import Touch

_MOST_INTRODUCED = 3  # repositories in one reply; another's turn comes when it is touched again


def blocks(
    context: EventContext, touches: list[Touch], calls: list[StoredCall], taken: str
) -> list[str]:
    """Return a block of memories for each other repository that some calls have touched.

    It holds what their triggers bring. A session in a parent folder also gets what would open a
    session in the repository, the first time. `taken` is the text that the reply already has.
    """
    request, by_project = context.request, dict[int, list[Touch]]()
    touches = [touch for touch in touches if touch.request is not request]
    new = _note_visits(context, touches)[:_MOST_INTRODUCED] if request.in_parent_folder else []
    for touch in touches:
        if touch.request.here != request.project:
            by_project.setdefault(touch.request.here, []).append(touch)
    opening = opening_characters(request.store, for_sub_agent=bool(request.context.agent))
    found: list[str] = []
    for project, own in by_project.items():
        occasion = SelectionRequest(
            Moment.TRIGGER,
            project,
            actions=[touch.action for touch in own],
            is_elsewhere=True,
            is_first_touch=project in new,
        )
        room = STEP // len(by_project) + (opening // len(new) if project in new else 0)
        budget = _within_the_hosts_limit(request, room, "\n".join([taken, *found, ""]))
        selection = select(own[0].request.store, occasion, context.seen(), budget)
        found.append(context.give(selection, calls=calls))
        if selection.memories:
            visits.note_elsewhere(request.store, request.context, project)
        if project in new and request.awaited:
            visits.note_introduced(request.store, request.context, project)
    return found


def _within_the_hosts_limit(request: RequestContext, characters: int, taken: str) -> Budget:
    """Return a budget that leaves room for the rest of the reply, however the host counts."""
    host = request.capabilities
    if host and host["context_limit"]:
        left = host["context_limit"] - len(taken.encode(errors="replace"))
        host = {**host, "context_limit": max(1, left)}
    return Budget(characters, host)


def _note_visits(context: EventContext, touches: list[Touch]) -> list[int]:
    """Record the touches below the session's folder, and return the projects that are new to it."""
    request, store = context.request, context.request.store
    below = [
        (there.project, bool(action.written))
        for there, action in touches
        if there.place and request.place and there.place.tree.is_relative_to(request.place.tree)
    ]
    if not below:
        return []
    with store.write():
        for project, changed in below:
            visits.note(store, request.context, project, context.session.turns, changed=changed)
    return [
        project
        for project in visits.not_introduced(store, request.context)
        if project in dict(below)
    ]
