"""Work that a prompt asks for and that would outlast its hook. It runs in a process of its own."""

import json
import sys

from jamwai_core.files import data_folder
from jamwai_core.history import notices
from jamwai_core.log import log
from jamwai_core.search.searcher import Searcher
from jamwai_protocols import in_process

from .call import Call
from .wire import Request


def _announce(home: str, message: Request, event: str, batch: int | None = None) -> None:
    with in_process.opened(home) as store:
        project = Call(Searcher(store), message).project
        notices.post(store, project, None, event, None, batch)


def _main() -> None:
    home, message = data_folder(), json.loads(sys.argv[1])
    try:
        result = in_process.run(home, message)
        if isinstance(result, dict) and "batch" in result:
            _announce(home, message, "bootstrapped", result["batch"])
        in_process.hand_over(home, start=False)
    except Exception as error:  # noqa: BLE001  (entry point)
        log(home, message["operation"], error)
        _announce(home, message, "job_failed")


if __name__ == "__main__":
    _main()
