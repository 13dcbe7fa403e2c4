"""What an earlier session was about and where it stopped, put together by rules."""

from dataclasses import dataclass, field

from jamwai_core import times
from jamwai_core.actions.action import Checkout, action_of
from jamwai_core.history import interactions, reading, received_handoffs, sessions
from jamwai_core.history.interactions import StoredInteraction
from jamwai_core.history.received_handoffs import CarriedHandoff
from jamwai_core.history.sessions import PastSession
from jamwai_core.projects import projects, repository
from jamwai_core.storage.store import Store
from jamwai_core.text.normal import one_line

from . import failures, phrases
from .grammar import grammar
from .phrases import Intent
from .utterance import Utterance

_CONSIDERED, _MOST_ROWS, _CHAIN = 20, 3000, 3
_NEAR_DAYS = 7  # a session elsewhere goes first only if it is this much newer
_RUNNING_SECONDS = 900
# No more travels than a hand-off can show.
_CARRIED_LINE, _CARRIED_ENDING, _CARRIED_FILES = 200, 1000, 100


@dataclass
class Handoff:
    """What an earlier session was asked, what it changed, and where it stopped."""

    sessions: list[PastSession]  # the latest first, then those that it took up
    requests: list[str]  # the one that began the work, and the latest real one
    files: list[str] = field(default_factory=list)
    failure: str = ""
    ending: str = ""
    earlier: str = ""  # the request behind the files, if a later session only talked
    may_be_running: bool = False
    machine: str | None = None  # the other machine, whose session is not in this store


def candidates(store: Store, project: int, directory: str, but: int | None) -> list[PastSession]:
    """Return recent sessions: this checkout's first, and among them this branch's.

    Scripted runs count only in a project where no person has done any work.
    """
    place = repository.locate(directory)
    tree, branch = (str(place.tree), repository.head(place)[0]) if place else (None, None)
    recent = [
        session for session in sessions.latest(store, project, _CONSIDERED) if session.id != but
    ]
    if not recent:
        return []
    attended = [session for session in recent if session.attended]
    if len(attended) < len(recent):
        has_worked = any(_holds_work(store, session) for session in attended)
        recent = [session for session in recent if session.attended == has_worked]
    since = times.iso(times.seconds(recent[0].last_at) - _NEAR_DAYS * times.DAY)

    def nearness(past: PastSession) -> tuple[bool, bool, bool]:
        is_here = past.folder in (tree, None)
        return past.last_at >= since, is_here, is_here and past.branch in (branch, None)

    return sorted(recent, key=nearness, reverse=True)


def _holds_work(store: Store, session: PastSession) -> bool:
    kinds = reading.counts_in_session(store, session.id)
    return "tool_call" in kinds or first_request(store, session) is not None


def _is_request(store: Store, prompt: str) -> bool:
    said = Utterance(prompt)
    is_ours = phrases.recognise(said, store.analyser).intent is not Intent.NONE
    return bool(said.text.strip()) and not is_ours and not grammar().find("assent", said.text[:80])


def first_request(store: Store, session: PastSession) -> str | None:
    """Return a session's first real request, skipping assent and commands to Jamwai."""
    prompts = reading.shown(store, None, interactions.first_prompts(store, session.id))
    return next(
        (prompt["content"] for prompt in prompts if _is_request(store, prompt["content"])), None
    )


def _rows(store: Store, session: PastSession) -> list[StoredInteraction]:
    every = interactions.of_session(store, session.id, interactions.last_id(store), _MOST_ROWS)
    visible = {shown["id"] for shown in reading.shown(store, None, [row.id for row in every])}
    return [row for row in every if row.id in visible]


def of(store: Store, ordered: list[PastSession], directory: str) -> Handoff | None:
    """Return the hand-off of the first session in which any work was done."""
    for place, session in enumerate(ordered):
        rows, checkout = _rows(store, session), Checkout(session.folder or directory)
        prompts = (row.content for row in reversed(rows) if row.kind == "prompt")
        latest = next((prompt for prompt in prompts if _is_request(store, prompt)), None)
        if not (latest or _changed(rows, checkout)):
            continue
        found = Handoff(
            [session],
            [],
            ending=rows[-1].content if rows[-1].kind == "reply" else _last_reply(rows),
            may_be_running=not session.ended_at
            and store.clock() - times.seconds(session.last_at) < _RUNNING_SECONDS,
        )
        first = first_request(store, session)
        before = [
            past for past in ordered[place + 1 : place + _CHAIN] if past.last_at < session.last_at
        ]
        for earlier in before:
            only_talked = not any(row.tool for row in rows) and earlier.folder == session.folder
            if first and not only_talked:
                break
            own, request = _rows(store, earlier), first_request(store, earlier)
            if not first:  # it began with "continue"
                first = request
            elif _changed(own, checkout):
                found.earlier = Utterance(request or "").source
            else:
                continue
            found.sessions.append(earlier)
            rows = [*own, *rows]
        found.requests = list(
            dict.fromkeys(Utterance(request).source for request in (first, latest) if request)
        )
        found.files, found.failure = _changed(rows, checkout), failures.unresolved(rows)
        return found
    return None


def to_carry(store: Store, project: int) -> CarriedHandoff | None:
    """Return a project's latest hand-off as another machine gets it."""
    recent = sessions.latest(store, project, _CONSIDERED)
    alike = [session for session in recent if session.attended == recent[0].attended]
    if (found := of(store, alike, projects.path_of(store, project) or "")) is None:
        return None
    session = found.sessions[0]
    return CarriedHandoff(
        time=session.last_at,
        host=session.host,
        branch=session.branch or "",
        attended=bool(session.attended),
        requests=[one_line(request, _CARRIED_LINE) for request in found.requests],
        files=found.files[:_CARRIED_FILES],
        failure=one_line(found.failure, _CARRIED_LINE),
        ending=one_line(found.ending)[-_CARRIED_ENDING:],
        earlier=one_line(found.earlier, _CARRIED_LINE),
    )


def from_elsewhere(store: Store, project: int, workspace: int = 0) -> Handoff | None:
    """Return the latest hand-off that another machine has sent for a project or a workspace.

    A text that holds a forgotten memory is left out, as it is from this machine's history.
    """
    sent = [*received_handoffs.of(store, project), *received_handoffs.of(store, workspace)]
    if not sent:
        return None
    latest = max(sent, key=lambda row: (row.handoff.attended, row.handoff.time))
    is_forgotten = reading.forgotten_in(store, [project])
    carried = latest.handoff.rewritten(lambda text: "" if is_forgotten(0, text) else text)
    session = PastSession(
        id=0,
        host=carried.host,
        name="",
        last_at=carried.time,
        folder=None,
        branch=carried.branch,
        attended=carried.attended,
        ended_at=None,
    )
    return Handoff(
        [session],
        [request for request in carried.requests if request],
        files=[path for path in carried.files if path],
        failure=carried.failure,
        ending=carried.ending,
        earlier=carried.earlier,
        machine=latest.machine or "?",
    )


def _last_reply(rows: list[StoredInteraction]) -> str:
    return next((row.content for row in reversed(rows) if row.kind in ("reply", "summary")), "")


def _changed(rows: list[StoredInteraction], checkout: Checkout) -> list[str]:
    """Return the files in the checkout that these interactions wrote, the latest first."""
    actions = (
        action_of(checkout, row.tool_kind, row.target, row.target.split("\n"))
        for row in reversed(rows)
        if row.outcome == "ok" and row.target and row.tool_kind in ("edit", "shell")
    )
    paths = dict.fromkeys(path for action in actions for path in action.written)
    return [path for path in paths if not path.startswith("/") and path != "." and "$" not in path]
