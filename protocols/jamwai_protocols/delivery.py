"""Getting a host's event to the service, or else to the database or the spool, always in time.

On the hook's warm path: only a failure imports more than `client`.
"""

from __future__ import annotations

import time

from jamwai_core.errors import JamwaiError
from jamwai_core.files import switch

from .transport import client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_operations.wire import Caller, Envelope, Reply

SERVICE_SECONDS, ALL_SECONDS = 1.0, 1.75
GUARD_SECONDS = 2.45  # nothing is spooled after it, and giving up lets the call through


def deliver(home: str, envelope: Envelope, started: float) -> Reply:
    is_guarded = envelope["event"]["kind"] == "before_tool"
    if is_guarded and switch("JAMWAI_GUARDS") is False:
        return {"unguarded": True}
    caller: Caller = {
        "directory": envelope["directory"],
        "session": envelope["session"],
        "actor": "agent",
        "deadline": time.time() + SERVICE_SECONDS - 0.05,
    }
    message = client.request("event", {"event": envelope["event"]}, caller)
    try:
        reply: Reply = client.send(home, message, SERVICE_SECONDS)
    except client.NoAnswer as silence:
        from .fallback import without_service

        deadline = started + (GUARD_SECONDS if is_guarded else ALL_SECONDS)
        return without_service(home, envelope, message, deadline, silence)
    except JamwaiError as error:
        from .fallback import failed

        return failed(home, envelope, message, error)
    return reply
