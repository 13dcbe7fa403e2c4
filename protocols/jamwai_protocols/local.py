"""Running a request in this process, on SQLite alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jamwai_core.settings import load_settings
from jamwai_core.storage.database import explained
from jamwai_core.store import Store

from . import client, operations, spool
from .service import launch


@contextmanager
def opened(home: str | Path, timeout: float = 30) -> Iterator[Store]:
    settings = load_settings(home)
    with explained(settings.database), Store(settings, timeout=timeout) as store:
        yield store


def run(home: str, message: dict[str, Any], *, start: bool = False) -> dict[str, Any]:
    with opened(home) as store:
        spool.drain(store, operations.run)
        result = operations.run(store, message)
        if start and not store.settings.keywords_only:
            launch.start(home)
        return result


def hand_over(home: str, *, start: bool) -> None:
    """After long work in this process: the service embeds what is new, and drops the vectors of what was erased."""
    try:
        client.send(home, client.request("settle", {}), 60)
    except client.NoAnswer as silence:
        with suppress(OSError):
            if start and not silence.running and not load_settings(home).keywords_only:
                launch.start(home)
