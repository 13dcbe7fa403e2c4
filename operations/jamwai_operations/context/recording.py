"""Noting what a model was given."""

from jamwai_core.history import given, injections, sent_texts
from jamwai_core.history.given import Context
from jamwai_core.history.injections import Item, Moment
from jamwai_core.memories import uses
from jamwai_core.storage.store import Store

from .choices import OmissionReason
from .selection import Selection


def record(store: Store, context: Context, selection: Selection, cause: int | None = None) -> None:
    """`cause` is the interaction that brought the selection about."""
    occasion, text = selection.occasion, selection.text
    matched = [
        *selection.given,
        *(one.choice for one in selection.left_out if one.why is OmissionReason.HELD),
    ]
    used = [choice.memory for choice in matched if choice.memory and choice.is_use]
    if not (text or used):
        return
    with store.write():
        if used:
            uses.count(store, used, occasion.project or 0, context.session, "prompt")
        if text:
            given.retract(store, context, selection.retracted)
            given.add(store, context, selection.memories, at_start=occasion.moment is Moment.START)
            items = _items(selection)
            injection = injections.add(store, context.session, occasion.moment, cause, text, items)
            if occasion.quoted is not None:  # or an erasure could not find what it has to blank
                sent_texts.put(store, injection, text, occasion.quoted)


def _items(selection: Selection) -> list[Item]:
    items: list[Item] = [
        {"id": one.memory.id, "reason": one.reason, "score": one.score and round(one.score, 3)}
        for one in selection.given
        if one.memory
    ]
    return [*items, *(Item(id=one, reason="retracted", score=None) for one in selection.retracted)]
