"""What every handler of an event needs: its session, and the way to give the model something."""

from dataclasses import dataclass
from functools import cache, cached_property

from jamwai_core.actions.action import Action, Checkout, action_of
from jamwai_core.history import given
from jamwai_core.history.capture import Interaction, capture, next_key
from jamwai_core.history.sessions import Session

from .. import NO_ID
from ..call import Call
from ..context.loaded import loaded_files
from ..context.occasion import Occasion, Seen
from ..context.recording import record
from ..context.selection import Budget, Selection, select
from ..wire import Loads, ToolCall


@dataclass(frozen=True)
class Turn:
    call: Call
    session: Session
    captures: bool
    guards: bool
    reminds: bool
    hands_off: bool

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.call.directory)

    def action(self, call: ToolCall) -> Action:
        folder = call.get("folder", "")
        return action_of(self.checkout, call["kind"], call["command"], call["paths"], folder)

    def capture(self, item: Interaction) -> int | None:
        """Store an interaction, unless capture is off. Returns its id if it is new."""
        if not self.captures:
            return None
        with self.call.store.write():
            if item.ref == NO_ID:
                item.key = next_key(self.call.store, self.session, item)
            return capture(self.call.store, self.session, item)

    def seen(self, loads: Loads | None = None) -> Seen:
        call = self.call
        includes = bool(call.traits and call.traits["follows_includes"])
        loaded = cache(lambda: loaded_files(call.directory, loads or [], with_includes=includes))
        return Seen(given.held(call.store, call.context), loaded)

    def select(self, occasion: Occasion, seen: Seen, characters: int) -> Selection:
        return select(self.call.store, occasion, seen, Budget(characters, self.call.traits))

    def give(self, selection: Selection, cause: int | None = None) -> str:
        """Record a selection and return its text, unless the host has stopped waiting."""
        if not self.call.awaited:
            return ""
        record(self.call.store, self.call.context, selection, cause)
        return selection.text
