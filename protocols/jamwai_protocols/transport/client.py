"""Talking to the service. On the hook's warm path, so it imports as little as it can."""

from __future__ import annotations

import _socket  # `socket` itself takes several milliseconds to import
import os
import time

from jamwai_core import __version__, errors
from jamwai_core.files import switch
from jamwai_operations import SWITCHES

from . import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from jamwai_operations.wire import Caller, Endpoint, Request

ENDPOINT, LOCK = "service.json", "service.lock"


class NoAnswer(Exception):
    """The service is not there, or not in time."""

    def __init__(self, cause: str, *, running: bool = False) -> None:
        """Keep the cause, and whether a service seems to be running but slow."""
        super().__init__(cause)
        self.running = running


def request(
    operation: str, arguments: Mapping[str, object], caller: Caller | None = None
) -> Request:
    """Return a request with an id of its own, and with this process's switches."""
    states = {name: switch(f"JAMWAI_{name.upper()}") for name in SWITCHES}
    return {
        "switches": {name: is_on for name, is_on in states.items() if is_on is not None},
        **(caller or {}),
        "id": os.urandom(12).hex(),
        "version": __version__,
        "operation": operation,
        "arguments": arguments,
    }


def endpoint(home: str) -> Endpoint:
    """Read the service's address and token. Without them, raise `NoAnswer`."""
    try:
        with open(os.path.join(home, ENDPOINT), "rb") as file:
            found = quick_json.loads(file.read())
        return {"address": found["address"], "token": found["token"], "pid": found["pid"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise NoAnswer("it is not running") from error


def connect(home: str, message: Request, timeout: float | None) -> _socket.socket:
    """Send a request, and return the open connection without reading the answer."""
    place = endpoint(home)
    address = place["address"]
    connection = _socket.socket(_socket.AF_INET if isinstance(address, int) else _socket.AF_UNIX)
    try:
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", address) if isinstance(address, int) else address)
        connection.sendall(quick_json.dumps({**message, "token": place["token"]}).encode() + b"\n")
    except OSError as error:
        connection.close()
        running = isinstance(error, TimeoutError | BlockingIOError)
        if running and isinstance(address, int):  # Windows takes 2 s to refuse a closed port
            running = is_locked(home)
        raise NoAnswer("it takes no connection", running=running) from error
    return connection


def send(home: str, message: Request, timeout: float | None) -> Any:
    """Send a request and return its result, or raise the error that the service reports."""
    started = time.monotonic()
    connection = connect(home, message, timeout)
    received = [b""]
    try:
        while not received[-1].endswith(b"\n"):
            if timeout is not None:
                connection.settimeout(max(0.001, timeout - (time.monotonic() - started)))
            received.append(connection.recv(1 << 16))
            if not received[-1]:
                raise ConnectionResetError
        reply = quick_json.loads(b"".join(received))
    except TimeoutError as error:
        raise NoAnswer(f"it did not answer within {timeout} s", running=True) from error
    except (OSError, ValueError) as error:
        raise NoAnswer("it closed the connection") from error
    finally:
        connection.close()
    if "error" in reply:
        kind = errors.BY_NAME.get(reply["error"], errors.JamwaiError)
        raise kind(reply.get("key", reply["message"]), **reply.get("values", {}))
    return reply["result"]


def is_locked(home: str, patience: float = 0) -> bool:
    """Return whether a service holds its lock, which the kernel releases when it dies."""
    from filelock import FileLock, Timeout

    if not os.path.exists(path := os.path.join(home, LOCK)):
        return False
    try:
        with FileLock(path, timeout=patience, mode=0o600):
            return False
    except Timeout:
        return True
