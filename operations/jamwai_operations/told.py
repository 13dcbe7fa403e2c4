"""Records what a model knows from its own tool calls, so that no hook tells it again."""

from collections.abc import Iterable

from jamwai_core.errors import StoreError
from jamwai_core.history import given
from jamwai_core.log import log
from jamwai_core.memories import lookup
from jamwai_core.storage.database import explained

from .request_context import RequestContext


def note(request: RequestContext, ids: Iterable[int]) -> None:
    """Record that the caller knows these memories: the words of each, or that it has ended."""
    store, ids = request.store, list(ids)
    if not (ids and request.session):
        return
    try:
        with explained(store.settings.database), store.write():
            known = lookup.by_ids(store, ids)
            ended = [memory.id for memory in known if not memory.is_active]
            given.retract(store, request.context, ended)
            given.keep(store, request.context, [memory for memory in known if memory.is_active])
    except StoreError as error:
        log(store.settings.home, "context", error)  # the tool's answer matters more
