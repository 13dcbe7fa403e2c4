"""Talking to the service. On the hook's warm path, so it imports only the standard library, and little of that."""

from __future__ import annotations

import _socket  # `socket` itself takes several milliseconds to import
import json
import os
import time

from jamwai_core import __version__, errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

ENDPOINT = "service.json"


class NoAnswer(Exception):
    """The service is not there, or not in time."""

    def __init__(self, cause: str, running: bool = False) -> None:
        super().__init__(cause)
        self.running = running


def request(operation: str, arguments: Json, **caller: object) -> Json:
    """Its id lets it be sent again, or run in process, without writing twice."""
    return {
        "id": os.urandom(12).hex(),
        "version": __version__,
        "operation": operation,
        "arguments": arguments,
        **caller,
    }


def endpoint(home: str) -> Json:
    try:
        with open(os.path.join(home, ENDPOINT), "rb") as file:
            found: Json = json.loads(file.read())
        return {"address": found["address"], "token": found["token"], "pid": found["pid"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise NoAnswer("it is not running") from error


def connect(home: str, message: Json, timeout: float | None) -> _socket.socket:
    place = endpoint(home)
    address = place["address"]
    connection = _socket.socket(_socket.AF_INET if isinstance(address, int) else _socket.AF_UNIX)
    try:
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", address) if isinstance(address, int) else address)
        connection.sendall(json.dumps({**message, "token": place["token"]}).encode() + b"\n")
    except OSError as error:
        connection.close()
        raise NoAnswer(
            "it takes no connection", running=isinstance(error, TimeoutError | BlockingIOError)
        ) from error
    return connection


def send(home: str, message: Json, timeout: float | None) -> Json:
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
        reply = json.loads(b"".join(received))
    except TimeoutError as error:
        raise NoAnswer(f"it did not answer within {timeout} s", running=True) from error
    except (OSError, ValueError) as error:
        raise NoAnswer("it closed the connection") from error
    finally:
        connection.close()
    if "error" in reply:
        raise errors.BY_NAME.get(reply["error"], errors.JamwaiError)(reply["message"])
    result: Json = reply["result"]
    return result


def call(home: str, message: Json, timeout: float = 20, start: bool = True) -> Json:
    """By the service, or else in this process by keywords, with the service started for the next time."""
    try:
        return send(home, message, timeout)
    except NoAnswer as silence:
        from . import local

        return local.run(home, message, start=start and not silence.running)
