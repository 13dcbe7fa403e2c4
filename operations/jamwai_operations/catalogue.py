"""Every operation, declared once. Every front end runs these.

An operation takes a `RequestContext` and keyword arguments, and returns a `TypedDict`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, TypeVar

if TYPE_CHECKING:
    from . import (
        activity,
        auditing,
        bulk,
        guard_editing,
        guards,
        handoffs,
        history,
        projects,
        reading,
        sharing,
        stop_review,
        upkeep,
        waiting,
        workspaces,
        writing,
    )
    from .events import handler, previews, trial
    from .request_context import RequestContext
    from .tools import actions
else:

    class _Module:
        """Imported at first use: a client needs only the names, and a cold hook has little time."""

        def __init__(self, name):
            self._name = name

        def __getattr__(self, function):
            return getattr(import_module(self._name, __package__), function)

    handler, trial = _Module(".events.handler"), _Module(".events.trial")
    previews, handoffs = _Module(".events.previews"), _Module(".handoffs")
    auditing = _Module(".auditing")
    guards, guard_editing = _Module(".guards"), _Module(".guard_editing")
    stop_review, waiting = _Module(".stop_review"), _Module(".waiting")
    bulk, sharing = _Module(".bulk"), _Module(".sharing")
    activity, projects = _Module(".activity"), _Module(".projects")
    history = _Module(".history")
    reading, upkeep = _Module(".reading"), _Module(".upkeep")
    writing, actions = _Module(".writing"), _Module(".tools.actions")
    workspaces = _Module(".workspaces")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Operation(Generic[Arguments, Result]):
    """An operation's name and needs. Its module is imported when it is first run."""

    name: str
    load: Callable[[], Callable[Concatenate[RequestContext, Arguments], Result]]
    _: KW_ONLY
    writes: bool = False  # all of it is one transaction, synced to disk
    needs_model: bool = False  # so it is worth starting the service for
    outside: bool = False  # long work, which in the service would slow every prompt


REMEMBER = Operation("remember", lambda: writing.remember, writes=True, needs_model=True)
EDIT = Operation("edit", lambda: writing.edit, writes=True, needs_model=True)
FORGET = Operation("forget", lambda: writing.forget, writes=True)
RESTORE = Operation("restore", lambda: writing.restore, writes=True)
PROMOTE = Operation("promote", lambda: writing.promote, writes=True)
DEMOTE = Operation("demote", lambda: writing.demote, writes=True)
PIN = Operation("pin", lambda: writing.pin, writes=True)
UNPIN = Operation("unpin", lambda: writing.unpin, writes=True)
LINK = Operation("link", lambda: writing.link, writes=True)
UNLINK = Operation("unlink", lambda: writing.unlink, writes=True)
JUDGE_CANDIDATES = Operation("judge_candidates", lambda: writing.judge_candidates, writes=True)

RECALL = Operation("recall", lambda: reading.recall, needs_model=True)
HISTORY = Operation("history", lambda: history.history, needs_model=True)
LISTING = Operation("listing", lambda: reading.listing)
SHOW = Operation("show", lambda: reading.show)
PROFILE = Operation("profile", lambda: reading.profile)
HOT_CACHE = Operation("hot_cache", lambda: reading.hot_cache)
STATS = Operation("stats", lambda: reading.stats)
EXPLAIN = Operation("explain", lambda: trial.explain, needs_model=True)

TRY_CALL = Operation("try_call", lambda: previews.try_call)
OPENING = Operation("opening", lambda: previews.opening)

GUARDS = Operation("guards", lambda: guards.listing)
AUDIT = Operation("audit", lambda: auditing.audit, outside=True)
TRY_GUARDS = Operation("try_guards", lambda: guards.preview)
GUARD = Operation("guard", lambda: guard_editing.add, writes=True)
UNGUARD = Operation("unguard", lambda: guard_editing.remove, writes=True)

HANDOFF = Operation("handoff", lambda: handoffs.handoff)

SHARE = Operation("share", lambda: sharing.share)
UNSHARE = Operation("unshare", lambda: sharing.unshare)
SYNC = Operation("sync", lambda: sharing.sync, outside=True)

BULK = Operation("bulk", lambda: bulk.act, outside=True)
BATCHES = Operation("batches", lambda: bulk.listing)
UNDO = Operation("undo", lambda: bulk.undo, writes=True, outside=True)

REVIEW = Operation("review", lambda: upkeep.review)
WAITING = Operation("waiting", lambda: waiting.counts)
PROPOSED_GUARDS = Operation("proposed_guards", lambda: waiting.proposed_guards)
DISTILL = Operation("distill", lambda: upkeep.distill, outside=True)
ERASE = Operation("erase", lambda: upkeep.erase, outside=True)
EXPORT = Operation("export", lambda: upkeep.export, outside=True)
BOOTSTRAP = Operation("bootstrap", lambda: upkeep.bootstrap, needs_model=True, outside=True)

PROJECT_LIST = Operation("project_list", lambda: projects.listing)
PROJECT_SWITCH = Operation("project_switch", lambda: projects.switch, writes=True)
PROJECT_MERGE = Operation("project_merge", lambda: projects.merge, writes=True, outside=True)
PROJECT_ERASE = Operation("project_erase", lambda: projects.erase, outside=True)

WORKSPACE_LIST = Operation("workspace_list", lambda: workspaces.listing)
WORKSPACE_ADD = Operation("workspace_add", lambda: workspaces.add, outside=True)
WORKSPACE_REMOVE = Operation("workspace_remove", lambda: workspaces.remove, outside=True)

DAILY = Operation("daily", lambda: activity.daily)
INJECTIONS = Operation("injections", lambda: activity.injections)
STOPS = Operation("stops", lambda: stop_review.listing)
STOP = Operation("show_stop", lambda: stop_review.show)
SESSIONS = Operation("sessions", lambda: activity.sessions)
TIMELINE = Operation("timeline", lambda: activity.timeline)
GRAPH = Operation("graph", lambda: activity.graph)

# These two run other operations, each of which opens its own transaction.
EVENT = Operation("event", lambda: handler.handle, needs_model=True)
TOOL = Operation("tool", lambda: actions.run, needs_model=True)


def undoable(
    operation: Operation[Arguments, Result],
) -> Operation[Arguments, tuple[Result, int | None]]:
    """Return an operation that writes, so that it also gives the batch that undoes its changes."""
    name = f"undoable_{operation.name}"
    return Operation(name, lambda: bulk.as_step(operation.load()), writes=True)


BY_NAME = {value.name: value for value in list(globals().values()) if isinstance(value, Operation)}
BY_NAME |= {undoable(own).name: undoable(own) for own in BY_NAME.values() if own.writes}
