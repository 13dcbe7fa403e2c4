"""What every handler of an event needs: its session, and the way to give the model something."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jamwai_core.history import given, visits
from jamwai_core.history.capture import Interaction, capture, next_key
from jamwai_core.history.sessions import Session

from .. import NO_ID
from ..context.choices import Seen, SelectionRequest
from ..context.loaded import loaded_files
from ..context.recording import StoredCall, record
from ..context.selection import Budget, Selection, select
from ..request_context import RequestContext
from ..wire import Loads


@dataclass(frozen=True)
class EventContext:
    """An event's request and session, and which features are on for it."""

    request: RequestContext
    session: Session
    captures: bool
    guards: bool
    reminds: bool
    hands_off: bool

    def capture(self, item: Interaction) -> int | None:
        """Store an interaction, unless capture is off. Returns its id if it is new."""
        if not self.captures:
            return None
        with self.request.store.write():
            if item.ref == NO_ID:
                item.key = next_key(self.request.store, self.session, item)
            return capture(self.request.store, self.session, item)

    def seen(self, loads: Loads | None = None) -> Seen:
        """Return what the model's context holds already. `loads` names the host's rule files."""
        request = self.request
        includes = bool(request.capabilities and request.capabilities["follows_includes"])
        loaded = cache(lambda: loaded_files(request.directory, loads or [], with_includes=includes))
        return Seen(
            given.held(request.store, request.context),
            loaded,
            given.in_opening(request.store, request.context),
            visits.elsewhere(request.store, request.context),
        )

    def select(self, occasion: SelectionRequest, seen: Seen, characters: int) -> Selection:
        """Choose what to give, within some characters and the host's own limit."""
        return select(
            self.request.store, occasion, seen, Budget(characters, self.request.capabilities)
        )

    def give(
        self, selection: Selection, cause: int | None = None, calls: Sequence[StoredCall] = ()
    ) -> str:
        """Record a selection and return its text, unless the host has stopped waiting."""
        if not self.request.awaited:
            return ""
        if self.request.rehearsed is not None:
            self.request.rehearsed.append(selection)
        record(self.request.store, self.request.context, selection, cause, calls)
        return selection.text
