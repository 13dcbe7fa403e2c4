"""What each hook costs, in bare starts of Python, with triggers and guards in the store."""

import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

from bench import scratch, show
from guard_speed import guards
from scale import make_up_vectors
from speed import Times, resident, short_prompts, statements, timed
from testing.world import Days

_ROUNDS = 40
_ALL_GIVEN = 50  # memories that an opening holds, so that a prompt could add none


def costs(data: Path, sizes: tuple[int, ...] = (_ALL_GIVEN, 1000, 10_000)) -> None:
    """The kinds take turns, so that the machine's moods fall on all alike."""
    for size in sizes:
        with scratch() as world:
            days, texts, every = Days(world), statements(data), guards()
            days.time = time.time() - size
            with days.store, days.store.write():
                for n in range(size):
                    lists = {"commands": [f"make t{n % 200}"], "files": [f"src/p{n % 300}/**"]}
                    guard = {"guards": [every[n]]} if n < len(every) else {}
                    days.save(f"{texts[n % len(texts)]} ({n})", scope="project", **lists, **guard)
            make_up_vectors(world, data)
            pid, times = world.serve()["pid"], dict[str, Times]()
            opening = world.hook("SessionStart", source="startup")[0]
            assert (opening.count("\n#") == size) == (size == _ALL_GIVEN)
            for n, prompt in enumerate(islice(short_prompts(data), _ROUNDS)):
                line = {"command": f"cd src/p{n} && make t{n} 2>&1 | tail"}
                call = {"tool_name": "Bash", "tool_input": line, "tool_use_id": f"t{n}"}
                first = {**call, "tool_input": {"command": "./first.sh"}, "tool_use_id": f"f{n}"}
                events = {
                    "session start": ("SessionStart", {"source": "startup"}),
                    "prompt": ("UserPromptSubmit", {"prompt": prompt}),
                    "before a turn's first call": ("PreToolUse", first),
                    "before a call": ("PreToolUse", call),
                    "after a call": ("PostToolBatch", {"tool_calls": [call]}),
                }
                for name, (event, fields) in events.items():
                    taken = timed(
                        lambda number, e=event, f=fields: world.hook(e, f"s{number}", **f), [n]
                    )
                    times.setdefault(name, Times()).extend(taken)
                bare = timed(
                    lambda _: subprocess.run([sys.executable, "-c", "pass"], check=True), [0], 0
                )
                times.setdefault("bare start", Times()).extend(bare)
            for name, own in times.items():
                show(
                    f"{size:,} memories: {name}",
                    f"{own!s:<24}{own.median / times['bare start'].median:.1f} bare starts",
                )
            show(f"{size:,} memories: the service, resident MB", resident(pid))
