"""Records what a model was given."""

from collections.abc import Sequence
from typing import NamedTuple

from jamwai_core.actions.action import Action
from jamwai_core.history import given, injections, sent_texts
from jamwai_core.history.given import Context
from jamwai_core.history.injections import Item, Moment
from jamwai_core.indexes import triggers
from jamwai_core.memories import uses
from jamwai_core.storage.store import Store

from .choices import OmissionReason, Section
from .selection import Selection


class StoredCall(NamedTuple):
    """What a call of a step did in one working tree, and its interaction."""

    action: Action
    interaction: int


def record(
    store: Store,
    context: Context,
    selection: Selection,
    cause: int | None = None,
    calls: Sequence[StoredCall] = (),
) -> None:
    """Log a selection as given, and count the uses of its strong matches.

    `cause` is the interaction that brought the selection about. Without one, it is the first of the
    `calls` to trigger a memory. A strong match counts as a use even if the model had it already.
    """
    request, text = selection.occasion, selection.text
    matched = [
        *selection.given,
        *(
            omission.choice
            for omission in selection.left_out
            if omission.why is OmissionReason.HELD
        ),
    ]
    used = [choice.memory for choice in matched if choice.memory and choice.is_use]
    if not (text or used):
        return
    triggering = _triggering(store, selection, calls)
    cause = cause or min(triggering.values() or [call.interaction for call in calls], default=None)
    with store.write():
        if used:
            uses.count(store, used, request.project or 0, context.session, "prompt")
        if text:
            given.retract(store, context, selection.retracted)
            note = given.open_with if request.moment is Moment.START else given.keep
            note(store, context, selection.memories)
            items = _items(selection)
            for item in items:
                if triggering.get(item["id"], cause) != cause:
                    item["interaction"] = triggering[item["id"]]
            injection = injections.add(store, context.session, request.moment, cause, text, items)
            if request.quoted is not None:  # or an erasure could not find what it has to blank
                sent_texts.put(store, injection, text, request.quoted)


def _triggering(store: Store, selection: Selection, calls: Sequence[StoredCall]) -> dict[int, int]:
    """Return for each triggered memory the interaction of the first call that triggers it."""
    request, chosen = selection.occasion, selection.given
    wanted = {own.memory.id for own in chosen if own.memory and own.section is Section.TRIGGERED}
    return {
        firing.memory: interaction
        for action, interaction in reversed(calls)
        if wanted and any(action is own for own in request.actions)
        for firing in triggers.fired_by(store, request.project or 0, action)
        if firing.memory in wanted
    }


def _items(selection: Selection) -> list[Item]:
    items: list[Item] = [
        {
            "id": choice.memory.id,
            "reason": choice.reason,
            "score": choice.score and round(choice.score, 3),
        }
        for choice in selection.given
        if choice.memory
    ]
    return [*items, *(Item(id=id, reason="retracted", score=None) for id in selection.retracted)]
