"""The dispatcher. Every request runs through it, whether it came by the service or in process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from jamwai_core.errors import InvalidInput, StoreError
from jamwai_core.history import notices
from jamwai_core.memories import expiry, states
from jamwai_core.search import upkeep
from jamwai_core.search.searcher import Searcher
from jamwai_core.settings import load_settings
from jamwai_core.storage.database import explained
from jamwai_core.storage.store import Store

from . import spool
from .catalogue import BY_NAME
from .request_context import RequestContext
from .wire import Request

HOOK_PATIENCE = 0.6  # seconds that a hook waits for the write lock


@contextmanager
def opened(home: str | Path, timeout: float = 30) -> Iterator[Store]:
    """Open a data folder's store in this process."""
    settings = load_settings(home)
    with explained(settings.database), Store(settings, timeout=timeout) as store:
        yield store


@contextmanager
def entered(
    searcher: Searcher, message: Request, problem: str | None = None
) -> Iterator[RequestContext]:
    """Yield a request's context. `problem` says why the service cannot search by meaning.

    A hook has no time for the spool, and its handler knows which events have time for shared files.
    """
    request = RequestContext(searcher, message, message["id"], problem)
    with explained(searcher.store.settings.database):
        if "deadline" not in message:
            apply_spool(searcher)
        _retire_expired(searcher.store)
        if message["operation"] != "event":
            request.read_shared_files()
        yield request


@contextmanager
def in_process(home: str, message: Request) -> Iterator[RequestContext]:
    """Yield the context for long work that reports its progress, and so cannot be sent."""
    with opened(home) as store, entered(Searcher(store), message) as request:
        yield request


def _retire_expired(store: Store) -> None:
    """Retire what has ended, and have the user told.

    If the store cannot be written now, a later request does it. No expired memory is served.
    """
    if not expiry.due(store):
        return
    with suppress(StoreError), explained(store.settings.database), store.write():
        for memory in expiry.retire_due(store):
            replaced = [old.id for old in states.predecessors(store, memory)]
            notices.post(store, memory.project, None, notices.EXPIRED, memory.id, *replaced[-1:])


def run(searcher: Searcher, message: Request, problem: str | None = None) -> object:
    """Return the operation's result, for the caller's side of the wire to give a type."""
    name = message["operation"]
    if name not in BY_NAME:
        raise InvalidInput("service.unknown_operation", name=name)
    operation = BY_NAME[name]
    function: Callable[..., object] = operation.load()
    with (
        entered(searcher, message, problem) as call,
        call.writing() if operation.writes else nullcontext(),
    ):
        return function(call, **message["arguments"])


def run_in_process(home: str, message: Request) -> object:
    """Run a request on SQLite alone, by keywords."""
    is_hook, event = "deadline" in message, message["arguments"].get("event")
    if isinstance(event, dict) and event["kind"] == "before_tool":
        database = load_settings(home).database
        if not database.exists():  # an empty one would let every call through in silence
            raise StoreError("service.no_database", path=str(database))
    with opened(home, HOOK_PATIENCE if is_hook else 30) as store:
        if not is_hook:
            upkeep.derive(store)
        return run(Searcher(store), message)


def apply_spool(searcher: Searcher) -> None:
    """Run the requests that missed a hook's deadline."""
    spool.drain(searcher.store.settings.home, lambda message: run(searcher, message))
