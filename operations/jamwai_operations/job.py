"""Work that a prompt asks for and that would outlast its hook. It runs in a process of its own."""

import json
import sys

from jamwai_core.history import notices
from jamwai_core.log import log
from jamwai_core.search.searcher import Searcher

from . import dispatch
from .wire import Request


def _announce(home: str, message: Request, event: str, batch: int | None = None) -> None:
    with dispatch.opened(home) as store, dispatch.entered(Searcher(store), message) as request:
        notices.post(store, request.project, None, event, None, batch)


def _main() -> None:
    home, message = sys.argv[1], json.loads(sys.argv[2])
    try:
        result = dispatch.run_in_process(home, message)
        if isinstance(result, dict) and "batch" in result:
            _announce(home, message, "bootstrapped", result["batch"])
    except Exception as error:  # noqa: BLE001  (entry point)
        log(home, message["operation"], error)
        _announce(home, message, "job_failed")


if __name__ == "__main__":
    _main()
