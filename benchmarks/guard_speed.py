"""What guards cost: in the hook, in `check` and in `audit`. No recorded command is ever run."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from bench import Row, rows, scratch, show
from jamwai_core.history import capture, sessions
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from replay import projects
from speed import Times, timed
from testing.agent import committed, sh
from testing.world import Days, World

_ROUNDS, _GUARDS, _FILES = 30, 50, 20_000


def guards(count: int = _GUARDS) -> list[Row]:
    """Return guards of all seven kinds, in turn."""
    made = []
    for n in range(count):
        files = [f"src/p{n}/**"]
        kinds = [
            {"rule": "forbid", "patterns": [f"tool{n} run", f"git push --force r{n}"]},
            {"rule": "protect", "patterns": [f"db/m{n}/**"], "only": "existing"},
            {"rule": "forbid_text", "patterns": [rf"debug{n}\("], "files": ["src/**"]},
            {"rule": "require_text", "patterns": [f"^(feat|fix|x{n})"], "at": ["git commit"]},
            {
                "rule": "require",
                "patterns": [f"make t{n}"],
                "files": files,
                "at": ["git commit", "done"],
            },
            {"rule": "require_change", "patterns": [f"docs/p{n}.md"], "files": files},
            {"rule": "confirm", "files": files},
        ]
        made.append(kinds[n % len(kinds)])
    return made


def _guarded(world: World, files: int) -> None:
    committed(world.shop, {f"src/p{n % 200}/f{n}.py": f"x = {n}\n" for n in range(files)})
    for n, guard in enumerate(guards()):
        world.api().remember(f"Rule number {n}", guards=[guard])


def _bare() -> Times:
    return timed(lambda _: subprocess.run([sys.executable, "-c", "pass"], check=True), [0], 0)


def _report(times: dict[str, Times]) -> None:
    for name, own in times.items():
        show(name, f"{own!s:<24}{own.median / times['bare start'].median:.1f} bare starts")


def _call(world: World, times: dict[str, Times], name: str, line: str, effect: str = "") -> None:
    call = {"tool_name": "Bash", "tool_input": {"command": line}, "tool_use_id": str(time.time())}
    times.setdefault(f"before {name}", Times()).extend(
        timed(lambda _: world.hook("PreToolUse", **call), [0], 0.03)
    )
    if effect:
        sh(world.shop, effect)
    times.setdefault(f"after {name}", Times()).extend(
        timed(lambda _: world.hook("PostToolBatch", tool_calls=[call]), [0], 0.03)
    )


def hooks() -> None:
    """Time a turn's hooks, with 50 guards in a repository of 20,000 files."""
    with scratch(model="none") as world:
        _guarded(world, _FILES)
        world.serve()
        times: dict[str, Times] = {"bare start": Times()}
        for n in range(_ROUNDS):
            world.prompt("go on")
            _call(world, times, "a turn's first call that could change a file", "./first.sh")
            _call(
                world,
                times,
                "an ordinary call",
                f"./tidy.sh src/p{n} | tail",
                f"echo y >> src/p99/f{99 + 200 * n}.py",
            )
            _call(world, times, "a call that only reads", f"grep -rn x src/p{n} | head")
            measured = {
                "the end of a turn": lambda _: world.hook("Stop", last_assistant_message="Done."),
                "the end of a turn without calls": lambda _: world.hook("Stop", "idle"),
                "git status and git diff": lambda _: sh(world.shop, "git status; git diff"),
            }
            for name, action in measured.items():
                times.setdefault(name, Times()).extend(timed(action, [0], 0.03))
            times["bare start"] += _bare()
        _report(times)
        own = times["the end of a turn"].median - times["the end of a turn without calls"].median
        show(
            "the end of a turn, in git status and git diff",
            f"{own / times['git status and git diff'].median:.2f}",
        )
        _hostile(world)


def _hostile(world: World) -> None:
    pattern = {"rule": "forbid_text", "patterns": ["(a|aa|a?){40}[ab]{200}c$"]}
    world.api().remember("A hostile rule", guards=[pattern])
    effects = {
        "a hostile expression": "head -c 900000 /dev/urandom | tr -c a-z a | tr c-z b > src/a.txt",
        "a diff of 50 MB": "for n in {1..60}; do yes 'x = 1' | head -c 900000 > src/big$n.py; done",
        "a binary file of 50 MB": "head -c 50000000 /dev/urandom > src/a.bin",
    }
    for name, effect in effects.items():
        call = {"tool_name": "Bash", "tool_input": {"command": "./make.sh"}, "tool_use_id": name}
        world.prompt("go on", name)
        world.hook("PreToolUse", name, **call)
        sh(world.shop, effect)
        started = time.perf_counter()
        world.hook("PostToolBatch", name, tool_calls=[call])
        notice = world.hook("Stop", name)[1]
        show(name, f"{time.perf_counter() - started:.2f} s; {notice[:90] or 'all was checked'}")
        sh(world.shop, "git clean -qfd")


def cold() -> None:
    """Count the forbidden calls that are stopped with the service cold and the machine busy."""
    with scratch() as world, ExitStack() as stack:
        _guarded(world, 200)
        for _ in range(8):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        waits, stopped = Times(), 0
        for n in range(20):
            if not n % 5:  # the four that follow meet a service that is still starting
                world.cli("service", "stop")
            started = time.perf_counter()
            call = {"tool_name": "Bash", "tool_input": {"command": "cd src && tool0 run"}}
            stopped += "stopped a call" in world.hook("PreToolUse", f"s{n}", **call)[1]
            waits.append((time.perf_counter() - started) * 1000)
        show("cold, beside 8 busy processes", f"{stopped} of 20 stopped; {waits}")


def check() -> None:
    """Time `check --staged` on a commit of four files, with 50 shared guards."""
    with scratch(model="none") as world:
        _guarded(world, _FILES)
        world.api().share([memory["id"] for memory in world.api().list()["results"]])
        sh(
            world.shop,
            "git add -A; git commit -qm share; echo y | tee -a src/p99/f[1-9]99.py; git add -u",
        )
        times = {"bare start": Times(), "check --staged": Times()}
        for _ in range(_ROUNDS):
            times["check --staged"] += timed(lambda _: world.cli("check", "--staged"), [0], 0)
            times["bare start"] += _bare()
        _report(times)


def _real_calls(data: Path) -> Iterator[Interaction | None]:
    """Yield the recorded calls without end, and None after each turn. No command comes twice."""
    turns = [turn for project in projects(data) for turn in rows(project / "turns.jsonl")]
    for number, turn in enumerate(cycle(turns)):
        for place, action in enumerate(turn["actions"]):
            target = action.get("path") or f"{action['command'][:280]} #{number}"
            yield capture.of_tool(f"{number} {place}", "tool", action["tool"], target, None)
        yield None


def _commits(folder: Path, count: int) -> None:
    first, parent = int(time.time()) - count, "from refs/heads/main^0\n"
    stream = "".join(
        f"commit refs/heads/main\ncommitter T <t@example.invalid> {first + n} +0000\n"
        f"data 6\nfix: a\n{'' if n else parent}"
        + "".join(
            f"M 644 inline src/p{(n + k) % 200}/g{n % 50}.py\ndata <<END\n"
            + "".join(f"y = {n} + {line}\n" for line in range(20))
            + "END\n"
            for k in range(3)
        )
        for n in range(count)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)


def audit(data: Path) -> None:
    """Time `audit` with 50 guards, at two sizes."""
    for calls, commits in ((10_000, 200), (100_000, 2000)):
        with scratch(model="none") as world:
            _guarded(world, 200)
            _commits(world.shop, commits)
            days = Days(world)
            days.time = time.time()
            with days.store, days.store.write():
                project = days.store.number("SELECT max(id) FROM projects")
                for n, item in enumerate(islice(_real_calls(data), int(calls * 1.1))):
                    session = sessions.enter(days.store, "bench", f"s{n // 100}", project)
                    reply = Interaction(InteractionKind.REPLY, "Done.", str(n))
                    capture.capture(days.store, session, item or reply)
            started = time.perf_counter()
            result = json.loads(world.run("jamwai", "audit", "--json").stdout)
            taken = time.perf_counter() - started
            show(
                f"audit of {result['calls']:,} calls and {result['commits']:,} commits",
                f"{taken:.1f} s",
            )
