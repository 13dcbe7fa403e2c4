"""Choosing a request's path: through the service if it answers, and otherwise in this process.

This is on the hook's warm path, so what the second path needs is imported only when it is taken.
"""

from __future__ import annotations

import time

import jamwai_core
from jamwai_core.errors import StoreBusy, Unavailable

from . import client, quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from jamwai_operations.wire import Request

_SLOW_SECONDS, _POLL_SECONDS = 1.0, 0.1


def run(
    home: str,
    message: Request,
    *,
    wait: float,
    deadline: float | None = None,
    start: bool = False,
    on_failure: Callable[[Exception], object] | None = None,
) -> Any:
    """Return a request's result as plain JSON values.

    It waits `wait` seconds for the service, and with 0 does not ask it. Work in this process is
    given up at `deadline`, if there is one. `start` starts a service that is not running.
    `on_failure` gives the result in place of an error, and is called before anything else is done.
    """
    silence = None
    try:
        if wait:
            try:
                return client.send(home, message, wait)
            except client.NoAnswer as error:
                silence = error
        if deadline is None:
            return _in_process(home, message)
        return _by(deadline, home, message, start=start and not (silence and silence.running))
    except Exception as error:
        if on_failure is None:
            raise
        return on_failure(error)
    finally:  # last, as loading the model would take the processor from this request
        if silence or not wait:
            _afterwards(home, message, silence, start=start)


def _in_process(home: str, message: Request) -> object:
    with open(jamwai_core.__file__, encoding="utf-8") as file:
        if f'"{jamwai_core.__version__}"' not in file.read():  # new modules do not fit loaded ones
            raise Unavailable("service.upgraded")
    from jamwai_operations import dispatch

    result = dispatch.run_in_process(home, _as_sent(message))
    return _as_sent(result)


def _as_sent(value: object) -> Any:
    return quick_json.loads(quick_json.dumps(value).encode())


def _by(deadline: float, home: str, message: Request, *, start: bool) -> object:
    import threading

    # What queues a request is loaded first. After the deadline there would be no time for that,
    # with the abandoned work still taking its share of a busy processor.
    import jamwai_operations.spool  # noqa: F401

    outcome: list[object] = []

    def work() -> None:
        try:
            outcome.append(_in_process(home, {**message, "deadline": deadline - 0.05}))
        except Exception as error:  # noqa: BLE001  (a thread's entry point: raised again below)
            outcome.append(error)

    thread = threading.Thread(target=work, daemon=True)
    if time.time() < deadline:
        thread.start()
        thread.join(min(_SLOW_SECONDS, deadline - time.time()))
        if not outcome and deadline - time.time() > _SLOW_SECONDS:
            _race_the_service(deadline, home, message, outcome, start=start)
        thread.join(0 if outcome else deadline - time.time())
    result = outcome[0] if outcome else StoreBusy("service.out_of_time")
    if isinstance(result, Exception):
        raise result
    return result


def _race_the_service(
    deadline: float, home: str, message: Request, outcome: list[object], *, start: bool
) -> None:
    """On a busy machine, start the service and ask it too, until either has an outcome.

    It runs in a session of its own, to which the system may give a far larger share of time.
    """
    from . import launch

    if start:
        launch.start_if_useful(home, for_hooks=True)
    while not outcome and (wait := min(deadline - time.time(), _SLOW_SECONDS)) > 0:
        try:
            outcome.append(
                client.send(home, {**message, "deadline": time.time() + wait - 0.05}, wait)
            )
        except client.NoAnswer:
            time.sleep(_POLL_SECONDS)


def _afterwards(
    home: str, message: Request, silence: client.NoAnswer | None, *, start: bool
) -> None:
    """Start the service for next time, or have it take up what long work has changed."""
    from jamwai_core.log import log

    from . import launch

    if silence is None:
        launch.hand_over(home, start=start)
    elif silence.running:
        advice = "If this goes on, run `jamwai service stop`."
        log(home, message["operation"], f"The service was passed over: {silence}. {advice}")
    elif start:
        launch.start_if_useful(home, for_hooks="deadline" in message)
