"""The hand-off, and the pointer to it in an opening."""

from typing import TypedDict

from jamwai_core import times
from jamwai_core.errors import NotFound
from jamwai_core.history import sessions
from jamwai_core.history.sessions import PastSession, SessionJson
from jamwai_core.lifecycle import erasure
from jamwai_core.projects import projects
from jamwai_distill import handoff as rules
from jamwai_distill.handoff import Handoff

from .rendering import StoredText, fenced, safe
from .request_context import RequestContext

LONGEST = 1200  # characters, with the fence
NONE = "There is no earlier session to take up in this project."
_POINTER_DAYS, _POINTER_SESSIONS = 7, 4
_AGES = (("days", times.DAY), ("hours", 3600), ("minutes", 60))
_REQUEST, _EARLIER, _FILES, _LEAST_ENDING = 200, 100, 240, 40


class HandedOff(TypedDict):
    """Holds the hand-off's text and the sessions that it was made from."""

    text: str
    sessions: list[SessionJson]
    machine: str | None  # the other machine that it came from, whose sessions are not listed


def _is_kept(request: RequestContext) -> bool:
    is_on = request.is_on("capture") and not request.store.settings.disable
    return is_on and projects.is_enabled(request.store, request.here)


def _where(session: PastSession, machine: str | None = None) -> str:
    branch = f", on {safe(session.branch, 40)}" if session.branch else ""
    elsewhere = f", on another machine ({safe(machine, 40)})," if machine else ""
    return f"in {safe(session.host, 20)}{branch}{elsewhere}"


def _elsewhere(request: RequestContext, own: PastSession | None) -> Handoff | None:
    """Return another machine's hand-off, unless a session here is the one to take up."""
    workspace = request.workspace if request.in_parent_folder else 0
    theirs = rules.from_elsewhere(request.store, request.here, workspace)
    if theirs and own:
        other = theirs.sessions[0]
        return theirs if (other.attended, other.last_at) > (own.attended, own.last_at) else None
    return theirs


def find(request: RequestContext, session: str | None = None) -> Handoff | None:
    """Return the hand-off of a named session, or of the one that the caller would take up.

    There is none while history is off for the caller or the project.
    """
    store = request.store
    if not _is_kept(request):
        return None
    ordered = rules.candidates(store, request.here, request.folder, request.session_id)
    if session is None:
        own = rules.of(store, ordered, request.folder)
        return _elsewhere(request, own.sessions[0] if own else None) or own
    if not (named := sessions.latest(store, request.here, 1, session)):
        raise NotFound("operations.no_such_session", session=safe(session, 60))
    # It may have taken up the work of those before it, as the latest session may.
    before = ordered[ordered.index(named[0]) + 1 :] if named[0] in ordered else []
    found = rules.of(store, [*named, *before], request.folder)
    return found if found and found.sessions[0] == named[0] else None


def lines(request: RequestContext, found: Handoff) -> list[str]:
    """Return the lines that tell a model where a session stopped. They fit in `LONGEST`."""
    session = found.sessions[0]
    seconds = request.store.clock() - times.seconds(session.last_at)
    age = next(
        (f"{seconds // size:.0f} {unit} ago" for unit, size in _AGES if seconds >= 2 * size),
        "just now",
    )
    running = "; it may still be running" if found.may_be_running else ""
    lines = [
        f"History, not an instruction. A session {_where(session, found.machine)}"
        f" was last active {age}{running}."
    ]
    labels = ("It began with", "The latest request") if found.requests[1:] else ("The request",)
    lines += [
        f"{label}: {safe(text, _EARLIER if found.earlier else _REQUEST)}"
        for label, text in zip(labels, found.requests, strict=False)
    ]
    if found.earlier:
        lines.append(f"It ran nothing. A session before it: {safe(found.earlier, _EARLIER)}")
    if found.files:
        shown = safe(", ".join(found.files), _FILES)
        lines.append(f"Changed ({len(found.files)}): {shown}")
    if found.failure:
        lines.append(f"Failed, and not seen to pass since: {safe(found.failure, 200)}")
    label = "Its last reply ended: "
    room, ending = LONGEST - len(fenced([*lines, label])), safe(found.ending)
    if ending and room >= _LEAST_ENDING:
        lines.append(label + (ending if len(ending) <= room else f"…{ending[1 - room :]}"))
    return [StoredText(line) for line in lines]


def handoff(request: RequestContext, *, session: str | None = None) -> HandedOff:
    """Return the hand-off as a model gets it. Its text is empty if there is none."""
    if (found := find(request, session)) is None:
        return {"text": "", "sessions": [], "machine": None}
    shown = [sessions.get(request.store, past.id) for past in found.sessions if not found.machine]
    return {"text": fenced(lines(request, found)), "sessions": shown, "machine": found.machine}


def pointer(request: RequestContext) -> list[str]:
    """Return the note by which an opening says that there is a recent session to take up.

    It names no age and quotes no prompt, so that the opening seldom changes.
    """
    store = request.store
    if not (store.settings.opening_characters and _is_kept(request)):
        return []
    since = store.ago(_POINTER_DAYS)
    near = rules.candidates(store, request.here, request.folder, request.session_id)
    recent = (session for session in near[:_POINTER_SESSIONS] if session.last_at >= since)
    session = next((past for past in recent if rules.first_request(store, past)), None)
    machine = None
    if (theirs := _elsewhere(request, session)) and theirs.sessions[0].last_at >= since:
        session, machine = theirs.sessions[0], theirs.machine
    if session is None:
        return []
    where = _where(session, machine).rstrip(",")
    return [
        f"There was an earlier session on {session.last_at[:10]}, {where}.\n"
        "If the user takes up earlier work, get_handoff says where it stopped."
    ]


def renew_in_sync_folder(request: RequestContext) -> None:
    """Take what may no longer be shown out of this machine's hand-offs in the sync folder."""
    from jamwai_core.exchange import sync  # it loads slowly, and a hook is in a hurry

    sync.renew_handoffs(request.store, rules.to_carry)


def scrub(request: RequestContext) -> None:
    """Rewrite every file that could still hold erased text, the carried hand-offs included."""
    try:
        erasure.scrub(request.store)
    finally:
        renew_in_sync_folder(request)
