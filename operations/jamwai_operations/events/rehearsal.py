"""Running the hook's own handlers for a made-up session, and keeping nothing of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypedDict

from ..context.selection import Selection
from ..request_context import RequestContext
from ..wire import Caller, Event, HostCapabilities, Loads, Reply, SessionName
from . import handler

_NO_HOST = "preview"


class HostTraits(TypedDict):
    """What a preview has to know of a host."""

    name: str
    loads: Loads  # the instruction files that it reads by itself
    capabilities: HostCapabilities


@dataclass(frozen=True)
class Rehearsal:
    """A new session whose events are answered as real ones are."""

    request: RequestContext
    loads: Loads

    def send(self, event: Event) -> tuple[Reply, list[Selection]]:
        """Return the reply to an event, and the selections that it was made of."""
        selections: list[Selection] = []
        reply = handler.handle(replace(self.request, rehearsed=selections), event=event)
        return reply, selections

    def start(self) -> tuple[Reply, list[Selection]]:
        """Begin the session, which gives it its opening."""
        return self.send({"kind": "start", "source": "new", "loads": self.loads})


@contextmanager
def rehearsing(
    request: RequestContext, host: HostTraits | None, **switches: bool
) -> Iterator[Rehearsal]:
    """Yield a session in the request's project. All that it writes is rolled back."""
    session: SessionName = {"host": host["name"] if host else _NO_HOST, "name": request.id}
    if host:
        session["traits"] = host["capabilities"]
    caller: Caller = {
        "directory": request.folder,
        "project": None if request.place else request.named_project,
        "actor": "agent",
        "session": session,
        "switches": {**request.caller.get("switches", {}), **switches},
    }
    with request.store.write(keep=False):
        yield Rehearsal(replace(request, caller=caller), host["loads"] if host else [])
