"""Writes that missed a hook's deadline wait here, redacted, until they can be applied."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jamwai_core.actions.heredocs import without_contents
from jamwai_core.errors import StoreError
from jamwai_core.files import remove, write_private
from jamwai_core.log import log
from jamwai_core.privacy.redact import redact

if TYPE_CHECKING:
    from .wire import Request

# Every other field is redacted, so that a new one is safe by default.
_NAMES = ("kind", "name", "ref", "copy", "folder", "source", "loads")
_LONGEST = 20_000


def _redacted(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, key) for key, item in value.items() if key != "output"}
    if isinstance(value, list):
        return [_redacted(item, name) for item in value]
    if not isinstance(value, str) or name in _NAMES:
        return value
    return redact((without_contents(value) if name == "command" else value)[:_LONGEST])


def put(home: str, message: Request) -> None:
    """Queue a request, without the secrets and file contents that the database would not hold."""
    path = os.path.join(home, "spool", f"{time.time_ns():020}-{message['id']}.json")
    arguments = _redacted(message["arguments"])
    write_private(path, json.dumps({**message, "arguments": arguments, "deadline": 0}))


def waiting(home: str | os.PathLike[str]) -> list[str]:
    """Return the paths of the spooled requests, oldest first."""
    folder = os.path.join(home, "spool")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]


def _read(path: str) -> Request:
    with open(path, "rb") as file:
        message: Request = json.load(file)
    return message


def drain(home: str | os.PathLike[str], run: Callable[[Request], object]) -> None:
    """Run and remove the spooled requests. If the store fails, the rest stay for later."""
    for path in waiting(home):
        try:
            run(_read(path))
        except FileNotFoundError:
            continue  # another process has applied it
        except StoreError:
            return  # it keeps until the database can be written
        except Exception as error:  # noqa: BLE001  (one bad file must not hold up the rest)
            log(home, "spool", error)
        remove(path)
