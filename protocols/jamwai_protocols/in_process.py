"""Running a request in this process, on SQLite alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from jamwai_core.errors import StoreError
from jamwai_core.search import upkeep
from jamwai_core.search.searcher import Searcher
from jamwai_core.settings import load_settings
from jamwai_core.storage.database import explained
from jamwai_core.storage.store import Store
from jamwai_operations import dispatch
from jamwai_operations.call import Call
from jamwai_operations.catalogue import EVENT
from jamwai_operations.wire import Envelope, Reply, Request

from .transport import client, launch

_HOOK_PATIENCE = 0.6  # seconds, for the write lock


@contextmanager
def opened(home: str | Path, timeout: float = 30) -> Iterator[Store]:
    settings = load_settings(home)
    with explained(settings.database), Store(settings, timeout=timeout) as store:
        yield store


def run(home: str, message: Request, *, start: bool = False) -> object:
    with opened(home) as store:
        upkeep.derive(store)
        dispatch.apply_spool(Searcher(store))
        result = dispatch.run(Searcher(store), message)
        if start and not store.settings.keywords_only:
            launch.start(home)
        return result


def handle(home: str, message: Request, envelope: Envelope) -> Reply:
    """For a hook, which has no time for the spool."""
    database = load_settings(home).database
    if envelope["event"]["kind"] == "before_tool" and not database.exists():
        raise StoreError(f"The database {database} is missing. Run `jamwai doctor`.")
    with opened(home, _HOOK_PATIENCE) as store:
        call = Call(Searcher(store), message, message["id"])
        call.enter()
        return EVENT.load()(call, event=envelope["event"])


def hand_over(home: str, *, start: bool) -> None:
    """After long work here, have the service embed what is new and drop what was erased."""
    try:
        client.send(home, client.request("settle", {}), 60)
    except client.NoAnswer as silence:
        with suppress(OSError):
            if start and not silence.running and not load_settings(home).keywords_only:
                launch.start(home)
