"""Running a request on a store."""

from collections.abc import Callable
from contextlib import nullcontext

from jamwai_core.errors import InvalidInput
from jamwai_core.search.searcher import Searcher
from jamwai_core.storage.database import explained

from . import spool
from .call import Call
from .catalogue import BY_NAME, EVENT
from .wire import Request


def run(searcher: Searcher, message: Request, problem: str | None = None) -> object:
    """Return the operation's result, for the caller's side of the wire to give a type."""
    name = message["operation"]
    if name not in BY_NAME:
        raise InvalidInput(
            f"This service does not know the operation {name}. Run `jamwai service stop`."
        )
    operation, call = BY_NAME[name], Call(searcher, message, message["id"], problem)
    function: Callable[..., object] = operation.load()
    with explained(call.store.settings.database):
        call.enter()
        if operation is not EVENT:  # the handler knows which events have time for it
            call.read_shared_files()
        with call.writing() if operation.writes else nullcontext():
            return function(call, **message["arguments"])


def apply_spool(searcher: Searcher) -> None:
    spool.drain(searcher.store.settings.home, lambda message: run(searcher, message))
