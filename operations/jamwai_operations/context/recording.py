"""Records what a model was given."""

from jamwai_core.history import given, injections, sent_texts
from jamwai_core.history.given import Context
from jamwai_core.history.injections import Item, Moment
from jamwai_core.memories import uses
from jamwai_core.storage.store import Store

from .choices import OmissionReason
from .selection import Selection


def record(store: Store, context: Context, selection: Selection, cause: int | None = None) -> None:
    """Log a selection as given, and count the uses of its strong matches.

    `cause` is the interaction that brought the selection about. A strong match counts as a use even
    if the model had it already.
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
    with store.write():
        if used:
            uses.count(store, used, request.project or 0, context.session, "prompt")
        if text:
            given.retract(store, context, selection.retracted)
            given.add(store, context, selection.memories, at_start=request.moment is Moment.START)
            items = _items(selection)
            injection = injections.add(store, context.session, request.moment, cause, text, items)
            if request.quoted is not None:  # or an erasure could not find what it has to blank
                sent_texts.put(store, injection, text, request.quoted)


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
