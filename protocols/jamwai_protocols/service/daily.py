"""The daily job, as the service and the system's scheduler run it. `--sync` only syncs."""

import os
import sys

from jamwai_core.exchange import sync
from jamwai_core.files import data_folder
from jamwai_core.log import log
from jamwai_distill import handoff, retention
from jamwai_operations import dispatch

from ..transport import launch


def main() -> int:
    """Run the daily job at low priority, and return the exit status. A failure is logged."""
    only_sync = sys.argv[1:] == ["--sync"]
    home = sys.argv[1] if sys.argv[1:] and not only_sync else data_folder()
    if not os.path.isdir(home):
        return 1
    try:
        if hasattr(os, "nice"):
            os.nice(10)
        with dispatch.opened(home) as store:
            if not only_sync:
                retention.maintain(store, store.settings.retention_days)
            if sync.is_due(store):
                sync.run(store, handoff.to_carry)
        launch.hand_over(home, start=False)
    except Exception as error:  # noqa: BLE001  (entry point)
        log(home, "daily job", error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
