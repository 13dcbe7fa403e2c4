"""Print every figure of docs/benchmarks.md.

python benchmarks/run.py DATA                       everything
python benchmarks/run.py DATA --only coding speed   some parts
"""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))  # for `testing`, which is not installed

import conduct
import continuity
import first_day
import guard_replay
import guard_speed
import history
import hooks
import parent_folders
import recall
import replay
import safety
import scale
import speed
import wording


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts: dict[str, Callable[[], None]] = {
        "replay": lambda: replay.run(
            data,
            quick=options.quick,
            misses=options.misses,
            variants=options.variants,
            only=options.projects,
        ),
        "openings": lambda: replay.openings(data, options.variants, options.projects),
        "guards": lambda: guard_replay.run(data, listed=options.list, only=options.projects),
        "guard-hooks": guard_speed.hooks,
        "guard-cold": guard_speed.cold,
        "check": guard_speed.check,
        "audit": lambda: guard_speed.audit(data),
        "reminders": lambda: conduct.reminders(data),
        "handoff": lambda: continuity.handoffs(data, options.handoffs),
        "first-day": lambda: first_day.run(data, options.documents),
        "stale": continuity.staleness,
        "sharing": continuity.sharing,
        "coding": lambda: recall.coding(data),
        "sizes": lambda: recall.sizes(data),
        "injections": lambda: recall.injections(data, options.injections),
        "prefeval": lambda: recall.prefeval(data),
        "xquad": lambda: recall.xquad(data),
        "locomo": lambda: history.locomo(data),
        "longmemeval": lambda: history.longmemeval(data),
        "phrases": lambda: wording.phrases(data),
        "changes": lambda: wording.changes(data),
        "harmless": lambda: safety.harmless(data, listed=options.list),
        "real-changes": lambda: safety.real_changes(data),
        "redaction": lambda: safety.redaction(data, listed=options.list),
        "growth": safety.growth,
        "speed": lambda: speed.compare(data, peer, guard_speed.guards()),
        "hooks": lambda: hooks.costs(data),
        "parents": lambda: parent_folders.starts(data),
        "scale": lambda: scale.large_store(data),
        "pages": lambda: scale.pages(data),
        "bulk": lambda: scale.bulk(data),
        "crashes": scale.crashes,
    }
    parser.add_argument("data", type=Path, help="the folder of evaluation sets")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--peer", type=Path, help="a virtual environment that holds hot-memory-mcp 0.8.0"
    )
    parser.add_argument(
        "--injections", type=Path, help="write 100 of the hook's injections here, to be read"
    )
    parser.add_argument("--quick", action="store_true", help="replay in process, not by the hook")
    parser.add_argument("--misses", type=Path, help="write the replay's misses here, with causes")
    parser.add_argument("--variants", nargs="+", choices=replay.VARIANTS, default=replay.VARIANTS)
    parser.add_argument("--projects", nargs="+", help="replay only these")
    parser.add_argument("--list", action="store_true", help="print the rows that went wrong")
    parser.add_argument("--handoffs", type=Path, help="write hand-offs here, with the next prompts")
    parser.add_argument("--documents", type=Path, help="a project with a README.md and docs/")
    options = parser.parse_args()
    data, peer = options.data.resolve(), options.peer and options.peer.absolute()
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores,"
        f" Python {platform.python_version()}"
    )
    for name in options.only:
        print(f"\n{name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
