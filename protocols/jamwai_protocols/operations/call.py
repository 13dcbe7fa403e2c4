"""One request: who asks, from where, and how it is kept from writing twice."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from jamwai_core import notices, projects, sessions
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import record
from jamwai_core.memories.record import Memory
from jamwai_core.sessions import Session
from jamwai_core.store import Store

Json = dict[str, Any]


@dataclass
class Call:
    store: Store
    message: Json

    @property
    def by_agent(self) -> bool:
        """An agent sees only the current project and the global scope. A person may see everything."""
        return self.message.get("actor") == "agent"

    @property
    def directory(self) -> str:
        return str(self.message["directory"])

    @cached_property
    def project(self) -> int:
        """The project to write in, which is created if need be."""
        if self.message.get("project") and not self.by_agent:
            return projects.named(self.store, self.message["project"])
        return projects.resolve(self.store, self.directory)

    @property
    def here(self) -> int:
        """The same project, for reading."""
        if "project" in vars(self) or self.message.get("project"):
            return self.project
        return self._known

    @cached_property
    def _known(self) -> int:
        return projects.resolve(self.store, self.directory, create=False)

    @cached_property
    def view(self) -> int | None:
        return None if self.message.get("all_projects") and not self.by_agent else self.here

    @property
    def history(self) -> list[int] | None:
        if self.view is None:
            return None
        return [self.view] if self.by_agent else list(dict.fromkeys([self.view, projects.GLOBAL]))

    @cached_property
    def session(self) -> Session | None:
        named = self.message.get("session")
        if not named:
            return None
        place = (self.store, named["host"], named["name"], self.project)
        return sessions.find(*place) or sessions.enter(*place, named.get("attended", True))

    @property
    def session_id(self) -> int | None:
        return self.session.id if self.session else None

    @property
    def agent(self) -> str:
        """A sub-agent has a context of its own."""
        return str((self.message.get("session") or {}).get("agent") or "")

    @property
    def awaited(self) -> bool:
        """False once the caller has stopped waiting, so that nothing is recorded as given that never arrived."""
        return bool(time.time() < self.message.get("deadline", float("inf")))

    def memory(self, memory_id: int) -> Memory:
        return record.get(self.store, memory_id, self.here if self.by_agent else None)

    def once(self, step: str, action: Callable[[], Json]) -> Json:
        """Run a write and record its result, which holds ids and no text. A retry gets that result again."""
        key = f"{self.message['id']}:{step}"
        durable = (
            not self.store.db.in_transaction
        )  # a memory should outlast a power cut, whatever that costs
        if durable:
            self.store.run("PRAGMA synchronous = FULL")
        try:
            with self.store.write():
                if earlier := self.store.value("SELECT reply FROM requests WHERE id = ?", key):
                    return dict(json.loads(earlier))
                result = action()
                self.store.insert(
                    "requests", id=key, time=self.store.now(), reply=json.dumps(result)
                )
            return result
        finally:
            if durable:
                self.store.run("PRAGMA synchronous = NORMAL")

    def announce(self, event: str, memory: int, other: int | None = None) -> None:
        """A person sees what their own command did. What is done in a conversation has to be shown to them."""
        if self.by_agent:
            notices.post(self.store, self.project, self.session_id, event, memory, other)


def bounded(limit: int) -> int:
    if limit < 1:
        raise InvalidInput(f"The limit must be at least 1, not {limit}.")
    return min(limit, 1_000_000)
