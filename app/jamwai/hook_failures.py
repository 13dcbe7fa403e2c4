"""What the hook does when an event could not be handled: queue it, and warn the user."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from jamwai_core import messages
from jamwai_core.config import read_config
from jamwai_core.errors import InvalidInput, StoreBusy
from jamwai_core.files import is_on
from jamwai_core.log import describe, log
from jamwai_core.text.normal import digest, language
from jamwai_operations import SPOOLED_EVENTS, spool

if TYPE_CHECKING:
    from jamwai_operations.wire import Envelope, Reply, Request

_WARNED_AT = ("start", "prompt", "command")


def failed(home: str, envelope: Envelope, message: Request, error: Exception) -> Reply:
    """Queue what can wait, and warn the user once in a session. It never carries a decision."""
    event = envelope["event"]
    queued = event["kind"] in SPOOLED_EVENTS and _captures(home, message)
    if queued:
        try:
            spool.put(home, message)
        except OSError as refusal:
            log(home, "spool", refusal)
            queued = False
    log(home, "hook", error)
    if event["kind"] == "before_tool":
        if not _is_first_warning(home, f"guards {envelope['session']['name']}"):
            return {}
        return {"notice": messages.text("notice.unguarded", "en", cause=describe(error))}
    if event["kind"] not in _WARNED_AT or not _is_first_warning(home, envelope["session"]["name"]):
        return {}
    tongue = language(str(event.get("text", ""))[:500])
    trouble = "slow" if isinstance(error, StoreBusy) else "down"
    warning = messages.text(f"notice.{trouble}", tongue, cause=describe(error, tongue))
    return {"notice": f"{warning} {messages.text('notice.queued', tongue)}" if queued else warning}


def _captures(home: str, message: Request) -> bool:
    if "capture" in message["switches"]:
        return message["switches"]["capture"]
    try:
        return is_on(str(read_config(Path(home)).get("capture", True)))
    except InvalidInput:
        return True  # the setting is applied when the spool is, once the file has been mended


def _is_first_warning(home: str, session: str) -> bool:
    """The mark goes in the temporary folder, since the data folder may be what is broken."""
    try:
        mark = os.path.join(tempfile.gettempdir(), f"jamwai-warned-{digest(home, session)}")
        os.close(os.open(mark, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True
