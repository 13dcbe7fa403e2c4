"""What a session costs in a folder above many repositories, beside one inside a repository."""

import time
from functools import partial
from pathlib import Path

from bench import scratch, show
from speed import Times, statements, timed
from testing.world import Days

_ROUNDS, _REPOSITORIES, _EACH = 40, 30, 30


def starts(data: Path) -> None:
    """Time the real hook in both folders by turns, with and without a workspace."""
    for is_grouped in (False, True):
        with scratch(model="none") as world:  # neither hook uses the model
            days, texts = Days(world), iter(statements(data) * _REPOSITORIES)
            days.time = time.time() - 10_000
            folders = [world.repository(f"product/r{n}") for n in range(_REPOSITORIES)]
            parent = folders[0].parent
            with days.store:
                if is_grouped:
                    days.do("workspace_add", parent, name="product")
                wider = "workspace" if is_grouped else "global"
                for folder, scope in [*((own, "project") for own in folders), (folders[0], wider)]:
                    for n in range(_EACH):
                        days.save(f"{next(texts)} ({scope} {n})", folder, scope=scope)
            world.serve()
            times = dict[str, Times]()
            for n in range(_ROUNDS):
                read = {"file_path": str(folders[0] / "main.py")}
                call = {"tool_name": "Read", "tool_input": read, "tool_use_id": f"t{n}"}
                events = {
                    "session start": ("SessionStart", {"source": "startup"}),
                    "after its first call": ("PostToolBatch", {"tool_calls": [call]}),
                }
                for name, (event, fields) in events.items():
                    for place, folder in (("inside one", folders[0]), ("above all", parent)):
                        hook = partial(world.hook, event, folder=folder, **fields)
                        taken = timed(hook, [f"{place} {n}"], 0)
                        times.setdefault(f"{name}, {place}", Times()).extend(taken)
            for name, own in times.items():
                show(f"{'a workspace' if is_grouped else 'no workspace'}: {name}", own)
