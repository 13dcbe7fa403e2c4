"""`jamwai-hook`: a payload on stdin, an answer on stdout. It always exits 0, within 5 seconds."""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time

from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder, switch
from jamwai_operations import SPOOLED_EVENTS
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.transport import client, quick_json, routing

from . import hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_operations.wire import Caller, Envelope, Reply
_SERVICE_SECONDS, _ALL_SECONDS, _LAST_MOMENT = 1.0, 1.75, 2.6
# Guards get more time: a check cannot be retried later, and a time-out lets the tool call run.
# Hosts wait 5 seconds.
_GUARD_SECONDS, _VERY_LAST_MOMENT, _GUARDED = 4.1, 4.3, ("before_tool", "reply")
_last_moment = [_LAST_MOMENT]  # seconds after its start at which this hook gives up


def _read_input(seconds: float) -> bytes:
    """What has arrived by then: a caller may leave stdin open."""
    chunks: list[bytes] = []
    finished = _thread.allocate_lock()

    def read() -> None:
        try:
            while chunk := os.read(0, 1 << 20):
                chunks.append(chunk)
        except OSError:
            pass  # stdin is closed
        finished.release()

    if not os.isatty(0):
        finished.acquire()
        _thread.start_new_thread(read, ())
        finished.acquire(timeout=seconds)
    return b"".join(chunks)


def _payload(data: bytes) -> Payload:
    try:
        parsed = quick_json.loads(data)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise InvalidInput(f"The hook's input ({len(data)} bytes) is not a JSON object.")
    return Payload(parsed)


def deliver(home: str, envelope: Envelope, started: float) -> Reply:
    """Return the reply to a host's event, in time whatever happens."""
    kind = envelope["event"]["kind"]
    if kind == "before_tool" and switch("JAMWAI_GUARDS") is False:
        return {"unguarded": True}
    caller: Caller = {
        "directory": envelope["directory"],
        "session": envelope["session"],
        "actor": "agent",
        "deadline": time.time() + _SERVICE_SECONDS - 0.05,
    }
    message = client.request("event", {"event": envelope["event"]}, caller)
    deadline = started + _ALL_SECONDS
    if kind in _GUARDED:
        deadline = started + _GUARD_SECONDS
    if kind in _GUARDED or kind in SPOOLED_EVENTS:  # on a busy machine, queueing takes a while too
        _last_moment[0] = _VERY_LAST_MOMENT

    def failed(error: Exception) -> Reply:
        from . import hook_failures

        return hook_failures.failed(home, envelope, message, error)

    start = kind not in ("ping", "end")
    reply: Reply = routing.run(
        home, message, wait=_SERVICE_SECONDS, deadline=deadline, start=start, on_failure=failed
    )
    if reply.get("imports"):
        from jamwai_protocols.transport import launch

        launch.start_module("jamwai.importing.host_history", home, envelope["directory"])
    return reply


def _hot_cache(home: str, started: float, *, force: bool) -> str:
    data = _read_input(0.3)
    try:
        payload = _payload(data.strip() or b"{}")
    except InvalidInput as error:
        _log(home, error)
        payload = Payload({})
    envelope: Envelope = {
        "event": {"kind": "hot_cache", "force": force},
        "directory": hosts.launch_directory() or payload.text("cwd") or os.getcwd(),
        "session": {"host": "hot-cache", "name": payload.text("session_id") or "unnamed"},
    }
    reply = deliver(home, envelope, started)
    return f"{reply['context']}\n" if reply.get("context") else ""


def _answer(arguments: list[str], home: str, started: float) -> str:
    host = arguments[0] if arguments else ""
    if host == "hot-cache":
        return _hot_cache(home, started, force="--force" in arguments)
    if not host and _read_input(0.3).lstrip(b"\xef\xbb\xbf \n").startswith(b"{"):
        return ""  # another host has run Claude Code's hook, and dropped its arguments
    if host not in hosts.PACKAGES:
        usage = f"usage: jamwai-hook {' | '.join(hosts.PACKAGES)} | hot-cache [--force]"
        sys.stderr.write(f"{usage}\n")
        if host not in ("-h", "--help"):
            raise InvalidInput(f"The hook was called wrongly; {usage}.")
        return ""
    adapter, payload = hosts.adapter(host), _payload(_read_input(1))
    envelope = adapter.envelope_of(payload)
    output = adapter.output_of(payload, deliver(home, envelope, started) if envelope else {})
    return quick_json.dumps(output, only_ascii=False) + "\n" if output else ""


def _log(home: str, problem: str | BaseException) -> None:
    from jamwai_core.log import log

    log(home, "hook", problem)


def _give_up(home: str) -> None:
    time.sleep(_LAST_MOMENT)
    time.sleep(_last_moment[0] - _LAST_MOMENT)
    try:
        # In a thread, as the disk may be what hangs.
        _thread.start_new_thread(_log, (home, "The hook hung, and gave up."))
        time.sleep(0.1)
    finally:
        os._exit(0)


def _await_turn(host: str) -> bool:
    """A resident host starts the next hook ahead of its event, and then sends one byte first."""
    if host in hosts.PACKAGES:
        hosts.adapter(host)
    return bool(os.read(0, 1))


def main() -> None:
    """Answer the event on standard input. A failure is logged, and never reaches the host."""
    arguments = sys.argv[1:]
    if "--ahead" in arguments and not _await_turn(arguments[0]):
        return
    started = time.time()
    gc.disable()  # this process is short-lived, and collecting slows a cold start
    if "--home" in arguments[:-1] and not os.environ.get("JAMWAI_HOME"):
        os.environ["JAMWAI_HOME"] = arguments[arguments.index("--home") + 1]
    home = data_folder()
    try:
        _thread.start_new_thread(_give_up, (home,))
        if not switch("JAMWAI_DISABLE"):
            sys.stdout.buffer.write(_answer(arguments, home, started).encode("utf-8", "replace"))
            sys.stdout.buffer.flush()
    except BaseException as error:  # noqa: BLE001  (entry point)
        _log(home, error)
    finally:
        os._exit(0)  # a thread that missed the deadline may still be running


if __name__ == "__main__":
    main()
