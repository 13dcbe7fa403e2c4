"""Getting a host's event to the service, or failing that to the database or the spool, always in time.

On the hook's warm path: only a failure imports more than `client`.
"""

from __future__ import annotations

import os
import time

from jamwai_core.errors import JamwaiError, StoreBusy
from jamwai_core.files import switch

from . import client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .client import Json

SERVICE_SECONDS, ALL_SECONDS = 1.0, 1.75
LONGEST_TEXT = 64_000


def cut(text: object) -> str:
    return text[:LONGEST_TEXT] if isinstance(text, str) else ""


def deliver(home: str, event: Json, started: float) -> Json:
    """Returns `context` for the model and `notice` for the user, either of which may be missing."""
    event = dict(event)
    caller = {name: event.pop(name) for name in ("directory", "session")}
    if os.environ.get("JAMWAI_CAPTURE"):
        event["capture"] = switch("JAMWAI_CAPTURE", True)
    message = client.request(
        "event", event, **caller, actor="agent", deadline=time.time() + SERVICE_SECONDS - 0.05
    )
    try:
        return client.send(home, message, SERVICE_SECONDS)
    except client.NoAnswer as silence:
        return _without_service(home, message, started + ALL_SECONDS, silence)
    except JamwaiError as error:
        return _failed(home, message, error)


def _without_service(home: str, message: Json, deadline: float, silence: client.NoAnswer) -> Json:
    import threading

    from jamwai_core.log import log

    from .service import launch

    outcome: list[Json | Exception] = []

    def work() -> None:
        try:
            from . import local, operations

            with local.opened(home, timeout=0.6) as store:
                outcome.append(operations.run(store, {**message, "deadline": deadline - 0.05}))
        except Exception as error:  # noqa: BLE001  (a thread's entry point: reported below)
            outcome.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(deadline - time.time())
    result = outcome[0] if outcome else StoreBusy("The hook ran out of time.")
    reply = _failed(home, message, result) if isinstance(result, Exception) else result
    try:
        if silence.running:
            log(
                home,
                "hook",
                f"The service was passed over: {silence}. If this goes on, run `jamwai service stop`.",
            )
        elif message["arguments"]["kind"] != "ping":
            launch.start(home)  # last, as loading the model would take the processor from this hook
    except OSError as error:
        log(home, "hook", error)
    return reply


def _failed(home: str, message: Json, error: Exception) -> Json:
    from jamwai_core.log import describe, log
    from jamwai_core.text.normal import language

    from . import spool
    from .events import messages

    log(home, "hook", error)
    event = message["arguments"]
    queued = event["kind"] not in ("start", "hot_cache", "notices", "ping") and event.get(
        "capture", True
    )
    if queued:
        try:
            spool.put(home, message)
        except OSError as refusal:
            log(home, "spool", refusal)
            queued = False
    if event["kind"] not in ("start", "prompt", "command") or not _first_warning(
        home, message["session"]["name"]
    ):
        return {}
    tongue = language(event.get("text", "")[:500])
    warning = messages.text(
        "slow" if isinstance(error, StoreBusy) else "down", tongue, cause=describe(error)
    )
    return {"notice": f"{warning} {messages.text('queued', tongue)}" if queued else warning}


def _first_warning(home: str, session: str) -> bool:
    """The mark goes in the temporary folder, since the data folder may be what is broken."""
    import tempfile

    from jamwai_core.text.normal import digest

    try:
        mark = os.path.join(tempfile.gettempdir(), f"jamwai-warned-{digest(home, session)}")
        os.close(os.open(mark, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True
