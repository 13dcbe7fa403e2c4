"""What `jamwai service` does."""

import os
import signal
import time
from contextlib import suppress
from typing import Any

from filelock import FileLock, Timeout

from jamwai_core.errors import Unavailable
from jamwai_core.files import remove

from .. import client
from . import launch


def is_locked(home: str, patience: float = 0) -> bool:
    if not os.path.exists(path := os.path.join(home, launch.LOCK)):
        return False
    try:
        with FileLock(path, timeout=patience, mode=0o600):
            return False
    except Timeout:
        return True


def _ask(home: str) -> dict[str, Any] | None:
    try:
        return client.send(home, client.request("status", {}), 5)
    except client.NoAnswer:
        return None


def status(home: str) -> dict[str, Any]:
    if running := _ask(home):
        return running
    from .. import local

    with local.opened(home) as store:
        pending = 0 if store.settings.keywords_only else store.value("SELECT count(*) FROM pending")
    return {
        "running": False,
        "pid": None,
        "backend": "none",
        "pending": pending,
        "loading": False,
        "problem": None,
    }


def start(home: str, *, wait: bool) -> dict[str, Any]:
    state = _ask(home)
    if state is None:
        status(home)  # a bad setting or database is reported here, where the user can see it
        child = launch.start(home, force=True)
        deadline = time.monotonic() + 60
        while (state := _ask(home)) is None:
            if time.monotonic() > deadline or (
                child and child.poll() is not None and not is_locked(home)
            ):
                raise Unavailable("The service did not start. `jamwai doctor` shows its error.")
            time.sleep(0.05)
    while wait and (state["loading"] or (state["pending"] and not state["problem"])):
        time.sleep(0.1)
        if (state := _ask(home)) is None and not is_locked(home):
            raise Unavailable("The service stopped while loading. `jamwai doctor` shows its error.")
        state = state or {"loading": True}
    return state


def stop(home: str) -> bool:
    """Whether there was one. A service that is still starting is waited for, so that none comes up afterwards."""
    claim = os.path.join(home, launch.CLAIM)
    with suppress(OSError):
        while time.time() - os.stat(claim).st_mtime < 8 and not os.stat(claim).st_size:
            time.sleep(0.05)
    with suppress(OSError):
        remove(claim)
    if not is_locked(home):
        return False
    with suppress(client.NoAnswer):
        client.send(home, client.request("stop", {}), 3)
    try:
        with FileLock(os.path.join(home, launch.LOCK), timeout=6, mode=0o600):
            return True
    except Timeout:
        # It hangs. It holds the lock, so the id that it recorded is still its own.
        with suppress(client.NoAnswer, OSError, Timeout):
            os.kill(client.endpoint(home)["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
            with FileLock(os.path.join(home, launch.LOCK), timeout=6, mode=0o600):
                return True
    raise Unavailable(
        "The service does not stop. End the process that holds service.lock in the data folder."
    )
