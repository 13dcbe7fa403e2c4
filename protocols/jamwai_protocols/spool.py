"""Writes that missed a hook's deadline wait here, redacted, until the service or a command applies them."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jamwai_core.errors import StoreError
from jamwai_core.files import remove, write_private
from jamwai_core.log import log
from jamwai_core.redact import redact

if TYPE_CHECKING:
    from jamwai_core.store import Store

_TEXTS = ("text", "target", "error")
_LONGEST = 20_000


def _redacted(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value[:_LONGEST]) if name in _TEXTS and isinstance(value, str) else value


def put(home: str, message: dict[str, Any]) -> None:
    name = f"{time.time_ns():020}-{message['id']}.json"
    write_private(
        os.path.join(home, "spool", name), json.dumps({**_redacted(message), "deadline": 0})
    )


def waiting(home: str | os.PathLike[str]) -> list[str]:
    folder = os.path.join(home, "spool")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]


def drain(store: Store, run: Callable[[Store, dict[str, Any]], object]) -> None:
    for path in waiting(store.settings.home):
        try:
            with open(path, "rb") as file:
                run(store, json.load(file))
        except FileNotFoundError:
            continue  # another process has applied it
        except StoreError:
            return  # it keeps until the database can be written
        except Exception as error:  # noqa: BLE001  (a request's entry point: one bad file must not hold up the rest)
            log(store.settings.home, "spool", error)
        remove(path)
