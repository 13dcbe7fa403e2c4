"""What `jamwai service` does."""

import os
import signal
import time
from contextlib import suppress
from typing import TypedDict

from filelock import FileLock, Timeout

from jamwai_core.errors import Unavailable
from jamwai_core.files import remove

from ..transport import client, launch
from ..transport.client import LOCK, is_locked

_LONGEST_START = 8  # seconds


class Status(TypedDict):
    """Says whether the service runs, with which model, and how much work is waiting."""

    running: bool
    pid: int | None
    version: str | None
    model: str
    backend: str
    loading: bool
    pending: int
    problem: str | None


def _ask(home: str) -> Status | None:
    try:
        state: Status = client.send(home, client.request("status", {}), 5)
    except client.NoAnswer:
        return None
    return state


def status(home: str) -> Status:
    """Return the service's status. If it is not running, the store is read, and it stays down."""
    if running := _ask(home):
        return running
    from jamwai_core.indexes import vectors
    from jamwai_operations import dispatch

    with dispatch.opened(home) as store:
        return {
            "running": False,
            "pid": None,
            "version": None,
            "model": store.settings.model,
            "backend": "none",
            "loading": False,
            "pending": 0 if store.settings.keywords_only else vectors.queue_length(store),
            "problem": None,
        }


def start(home: str, *, wait: bool) -> Status:
    """Start the service if need be. `wait` waits for the model to load and the queue to empty."""
    state = _ask(home)
    if state is None:
        status(home)  # a bad setting or database is reported here, where the user can see it
        child = launch.start(home, force=True)
        deadline = time.monotonic() + 60
        while (state := _ask(home)) is None:
            if time.monotonic() > deadline or (
                child and child.poll() is not None and not is_locked(home)
            ):
                raise Unavailable("service.did_not_start")
            time.sleep(0.05)
    while wait and (state["loading"] or (state["pending"] and not state["problem"])):
        time.sleep(0.1)
        if fresh := _ask(home):
            state = fresh
        elif not is_locked(home):
            raise Unavailable("service.stopped_loading")
    return state


def stop(home: str) -> bool:
    """Stop the service, and return whether there was one.

    A service that is still starting is waited for first. One that hangs is killed.
    """
    claim = os.path.join(home, launch.CLAIM)
    with suppress(OSError):
        while time.time() - os.stat(claim).st_mtime < _LONGEST_START and not os.stat(claim).st_size:
            time.sleep(0.05)
    with suppress(OSError):
        remove(claim)
    if not is_locked(home):
        with suppress(OSError):
            remove(os.path.join(home, client.ENDPOINT))  # of one that crashed
        return False
    with suppress(client.NoAnswer):
        client.send(home, client.request("stop", {}), 3)
    try:
        with FileLock(os.path.join(home, LOCK), timeout=6, mode=0o600):
            return True
    except Timeout:
        # It hangs. It holds the lock, so the id that it recorded is still its own.
        with suppress(client.NoAnswer, OSError, Timeout):
            os.kill(client.endpoint(home)["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
            with FileLock(os.path.join(home, LOCK), timeout=6, mode=0o600):
                return True
    raise Unavailable("service.does_not_stop")
