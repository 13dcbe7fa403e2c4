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
from jamwai_core.history import notices, sessions
from jamwai_core.history.given import Context
from jamwai_core.history.sessions import Session
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory
from jamwai_core.projects import projects
from jamwai_core.projects.repository import Place, locate
from jamwai_core.search.searcher import Searcher
from jamwai_core.sharing import loading as shared
from jamwai_core.storage import requests
from jamwai_core.storage.store import Batch, Store

from .wire import Caller, HostCapabilities

Result = TypeVar("Result")
_LARGEST_LIMIT = 1_000_000
_LOADING_SECONDS = 0.15


@dataclass
class RequestContext:
    base: Searcher  # before it is seen from the caller's checkout
    caller: Caller
    id: str = ""
    problem: str | None = None  # why the service cannot search by meaning

    @cached_property
    def searcher(self) -> Searcher:
        """The store and the model, as seen from the caller's checkout."""
        tree = str(self.place.tree) if self.place else None
        return Searcher(self.base.store.seen_from(tree), self.base.engine)

    def in_batch(self, batch: Batch) -> "RequestContext":
        """Return the same request, with its changes to memories going into a batch."""
        return replace(self, base=Searcher(self.base.store.in_batch(batch), self.base.engine))

    @property
    def store(self) -> Store:
        return self.searcher.store

    @property
    def by_agent(self) -> bool:
        """An agent sees only the current project and the global scope. A person may see all."""
        return self.caller.get("actor") == "agent"

    @property
    def directory(self) -> str:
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
        return locate(self.folder) if "directory" in self.caller else None

    @property
    def named_project(self) -> str | None:
        return None if self.by_agent else self.caller.get("project")

    @cached_property
    def project(self) -> int:
        """The project to write in, which is created if need be."""
        if self.named_project:
            return projects.named(self.base.store, self.named_project)
        return project_identity.of_place(self.base.store, self.place)

    @property
    def here(self) -> int:
        """The same project, for reading."""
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
        if not (named := self.caller.get("session")):
            return None
        attended = named.get("attended", True)
        return sessions.enter(
            self.store, named["host"], named["name"], self.project, attended=attended
        )

    @property
    def session_id(self) -> int | None:
        return self.session.id if self.session else None

    @property
    def context(self) -> Context:
        named = self.caller.get("session")
        return Context(self.session_id or 0, named.get("agent", "") if named else "")

    @property
    def capabilities(self) -> HostCapabilities | None:
        named = self.caller.get("session")
        return named.get("traits") if named else None

    @property
    def language(self) -> str:
        return sessions.language_of(self.store, self.session) if self.session else "en"

    @property
    def awaited(self) -> bool:
        """False once the caller has stopped waiting. What it never got must not count as given."""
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
    if limit < 1:
        raise InvalidInput(f"The limit must be at least 1, not {limit}.")
    return min(limit, _LARGEST_LIMIT)
