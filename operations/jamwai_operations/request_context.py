"""One request: who asks, from where, and how it is kept from writing twice."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from jamwai_core.errors import InvalidInput
from jamwai_core.history import notices, sessions, visits
from jamwai_core.history.given import Context
from jamwai_core.history.sessions import Session
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory
from jamwai_core.projects import parent_folders, projects, workspaces
from jamwai_core.projects.repository import Place, locate
from jamwai_core.search.searcher import Searcher
from jamwai_core.sharing import loading as shared
from jamwai_core.storage import requests
from jamwai_core.storage.store import Batch, Store

from .context.selection import Selection
from .wire import Caller, HostCapabilities

Result = TypeVar("Result")
_LARGEST_LIMIT = 1_000_000
_LOADING_SECONDS = 0.15


@dataclass
class RequestContext:
    """Tells an operation who is asking and from where, and gives it the store."""

    base: Searcher  # before it is seen from the caller's checkout
    caller: Caller
    id: str = ""
    problem: str | None = None  # why the service cannot search by meaning
    # In a preview, which is rolled back and must change no file, this collects what is given.
    rehearsed: list[Selection] | None = None

    @cached_property
    def searcher(self) -> Searcher:
        """The store and the model, as seen from the caller's checkout."""
        tree = str(self.place.tree) if self.place else None
        return Searcher(self.base.store.seen_from(tree, self._also), self.base.engine)

    @property
    def _also(self) -> set[int]:
        """The scopes that are seen from a parent folder, beside its own and the global one."""
        if not self.in_parent_folder:
            return set()
        theirs = (workspaces.of(self.base.store, project) for project in self.visited)
        return {self.workspace, *self.visited, *theirs}

    @cached_property
    def in_parent_folder(self) -> bool:
        """Whether the caller is in a plain folder above several repositories."""
        return parent_folders.is_parent(self.base.store, self.place)

    @cached_property
    def visited(self) -> list[int]:
        """The projects that an agent in a parent folder has touched, the one it works in first."""
        if not (self.by_agent and self.in_parent_folder):
            return []
        touched = visits.of(self.base.store, self.visiting_session)
        return [project for project in touched if projects.is_enabled(self.base.store, project)]

    @property
    def visiting_session(self) -> int:
        """The caller's session, or where a host does not say which it is, the folder's latest."""
        named = self.caller.get("session")
        host, name = (named["host"], named["name"]) if named else (None, None)
        return sessions.find(self.base.store, self.here, host, name)

    def look_again(self) -> None:
        """Find out afresh which scopes are seen, after this request has changed that."""
        for name in ("searcher", "visited"):
            vars(self).pop(name, None)

    @property
    def workspace(self) -> int:
        """The workspace of the caller's project, or of the repositories below their folder."""
        store = self.base.store
        if self.named_project and not projects.is_project(store, self.here):
            return self.here
        own = workspaces.of(store, self.here)
        if not own and self.place and self.in_parent_folder:
            return parent_folders.workspace_of(store, self.place.tree)
        return own

    def in_batch(self, batch: Batch) -> "RequestContext":
        """Return the same request, with its changes to memories going into a batch."""
        return replace(self, base=Searcher(self.base.store.in_batch(batch), self.base.engine))

    def in_folder(self, folder: str) -> "RequestContext":
        """Return the same request as if it came from another folder, and from no session."""
        moved: Caller = {**self.caller, "directory": folder, "project": None, "session": None}
        return replace(self, caller=moved)

    @property
    def store(self) -> Store:
        """The store, as seen from the caller's checkout."""
        return self.searcher.store

    @property
    def by_agent(self) -> bool:
        """Whether an agent is asking. It sees only the scopes of its project."""
        return self.caller.get("actor") == "agent"

    @property
    def directory(self) -> str:
        """The folder in which the caller is working."""
        return self.caller["directory"]

    @cached_property
    def folder(self) -> str:
        """The directory, or the folder of a project that was named.

        For a project with no folder on this machine it is the home folder, which is no project.
        """
        if not self.named_project:
            return self.directory
        path = projects.path_of(self.base.store, self.here)
        is_there = path and os.path.isdir(path)
        if (
            path
            and is_there
            and project_identity.resolve(self.base.store, path, create=False) == self.here
        ):
            return path
        return os.path.expanduser("~")

    @cached_property
    def place(self) -> Place | None:
        """The checkout that holds `folder`, or None if it is in no project."""
        return locate(self.folder) if "directory" in self.caller else None

    @property
    def named_project(self) -> str | None:
        """The project that the caller named. Only a person may name one."""
        is_persons = not self.by_agent or self.rehearsed is not None
        return self.caller.get("project") if is_persons else None

    @cached_property
    def project(self) -> int:
        """The project to write in, which is created if need be."""
        if self.named_project:
            return projects.named(self.base.store, self.named_project)
        return project_identity.of_place(self.base.store, self.place)

    @property
    def here(self) -> int:
        """The project to read in. Unlike `project`, this never creates it."""
        return self.project if "project" in vars(self) or self.named_project else self._known

    @cached_property
    def _known(self) -> int:
        return project_identity.of_place(self.base.store, self.place, create=False)

    @cached_property
    def view(self) -> int | None:
        """The project whose memories are read, or None for all."""
        return None if self.caller.get("all_projects") and not self.by_agent else self.here

    @property
    def history(self) -> list[int] | None:
        """The projects whose interactions are read, or None for all."""
        if self.view is None:
            return None
        return [self.view] if self.by_agent else list(dict.fromkeys([self.view, projects.GLOBAL]))

    @cached_property
    def session(self) -> Session | None:
        """The host's session, if the caller names one. First use records it."""
        if not (named := self.caller.get("session")):
            return None
        attended = named.get("attended", True)
        return sessions.enter(
            self.store, named["host"], named["name"], self.project, attended=attended
        )

    @property
    def session_id(self) -> int | None:
        """The id of `session`, or None."""
        return self.session.id if self.session else None

    @property
    def context(self) -> Context:
        """The model's context that gets what is given: a session's, or a sub-agent's."""
        named = self.caller.get("session")
        return Context(self.session_id or 0, named.get("agent", "") if named else "")

    @property
    def capabilities(self) -> HostCapabilities | None:
        """What the caller's host can do, or None if no host is asking."""
        named = self.caller.get("session")
        return named.get("traits") if named else None

    @property
    def language(self) -> str:
        """The language of the session's user, or without a session, the one that was asked for."""
        if self.session:
            return sessions.language_of(self.store, self.session)
        return self.caller.get("language", "en")

    @property
    def awaited(self) -> bool:
        """Whether the caller is still waiting for the answer.

        After its deadline, do not record memories as sent.
        """
        return time.time() < self.caller.get("deadline", float("inf"))

    def is_on(self, switch: str) -> bool:
        """Return whether a setting is on for the caller, whose own variable comes first."""
        return self.caller.get("switches", {}).get(switch, getattr(self.store.settings, switch))

    def read_shared_files(self) -> None:
        """Take in the checkout's changed shared files. A hook leaves many to the service."""
        place, store = self.place, self.store
        changed = place and shared.changes(store, place.tree)
        if place and changed and projects.is_enabled(store, self.project):
            seconds = _LOADING_SECONDS if "deadline" in self.caller else float("inf")
            shared.load(store, self.project, place.tree, changed, seconds)

    def memory(self, memory_id: int) -> Memory:
        """Return a memory in any state. For an agent, another project's is not found."""
        return record.get(self.store, memory_id, self.here if self.by_agent else None)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open the transaction for a change that the user will be told is safe."""
        _ = self.here  # finding it may run git, which must not happen under the write lock
        with self.store.write_durably():
            yield

    def once(self, step: str, action: Callable[[], Result]) -> Result:
        """Run a write and record its result. A retry of the request gets that result again.

        The result must be JSON, and hold ids but no text.
        """
        key = f"{self.id}:{step}"
        with self.writing():
            earlier = requests.reply_to(self.store, key)
            result: Result = json.loads(earlier) if earlier else action()
            if not earlier:
                requests.keep(self.store, key, json.dumps(result))
        return result

    def announce(self, event: str, memory: int | None, other: int | None = None) -> None:
        """Have a change shown to the user, unless it was their own command that made it."""
        if self.by_agent:
            notices.post(self.store, self.project, self.session_id, event, memory, other)


def bounded(limit: int) -> int:
    """Return a limit that SQLite can take. One below 1 is an error."""
    if limit < 1:
        raise InvalidInput("operations.limit_too_small", limit=limit)
    return min(limit, _LARGEST_LIMIT)
