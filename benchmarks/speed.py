"""Speed and memory, beside hot-memory-mcp if it is given. Linux only, as it reads /proc."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, islice, product
from pathlib import Path
from typing import Any

from bench import Row, rows, scratch, show, transcript_row
from testing.world import BIN, INITIALIZE, World

RUNS = 100
_STORED = 1000  # memories
_sessions = count()


class Times(list[float]):
    """Milliseconds."""

    @property
    def median(self) -> float:
        return statistics.median(self)

    def __str__(self) -> str:
        return f"{self.median:.1f} ms, p95 {sorted(self)[int(len(self) * 0.95)]:.1f}"


def timed(action: Callable[[Any], object], arguments: Iterable[Any], pause: float = 0.15) -> Times:
    """The pause stands for the agent's turn, in which background work on the last call is done."""
    times = Times()
    for argument in arguments:
        started = time.perf_counter()
        action(argument)
        times.append((time.perf_counter() - started) * 1000)
        time.sleep(pause)
    return times


def resident(pid: int) -> int:
    return (
        int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text("utf-8"))[0])
        // 1024
    )


def short_prompts(data: Path) -> Iterator[str]:
    """None twice, and one in four in Thai for as long as those last."""
    thai = [row["prompt_th"] for row in rows(data / "coding/recall.jsonl")]
    english = dict.fromkeys(
        row["text"]
        for row in rows(data / "dev_prompts/prompts.jsonl")
        if 15 < len(row["text"]) < 100
    )
    for place, prompt in enumerate(english):
        yield prompt
        yield from thai[place // 3 : place // 3 + (place % 3 == 0)]


def statements(data: Path) -> list[str]:
    texts = [
        row[name]
        for row in rows(data / "coding/recall.jsonl")
        for name in ("memory_en", "memory_th")
    ]
    texts += [row["preference"] for row in rows(data / "prefeval/pairs_with_cues.jsonl")]
    texts += [
        row["text"]
        for row in rows(data / "dev_prompts/prompts.jsonl")
        if 100 <= len(row["text"]) < 260
    ]
    texts += [
        row["text"]
        for row in rows(data / "wisesight/messages.jsonl")
        if 40 <= len(row["text"]) < 200
    ]
    texts += [row["text"] for row in rows(data / "coding/corrections.jsonl")]
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))


class Session:
    """An MCP session in plain JSON-RPC, so that no client library's time is counted."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process, self.ids = process, count(1)
        self.ask(**INITIALIZE)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, object]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method: str, params: dict[str, object]) -> dict[str, Any]:
        self.send({"id": next(self.ids), "method": method, "params": params})
        while "id" not in (reply := json.loads(self.process.stdout.readline())):
            pass
        assert not reply["result"].get("isError"), reply
        return reply["result"]

    def recall(self, query: str) -> None:
        self.ask("tools/call", {"name": "recall", "arguments": {"query": query}})

    def remember(self, content: str) -> None:
        self.ask("tools/call", {"name": "remember", "arguments": {"content": content}})


@contextmanager
def session(world: World, *command: object) -> Iterator[Session]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), cwd=world.shop, **pipes) as process:
        try:
            yield Session(process)
        finally:
            process.kill()


@contextmanager
def _filled(world: World, data: Path, command: list[object]) -> Iterator[Session]:
    with session(world, *command) as opened:
        for text in statements(data)[:_STORED]:
            opened.remember(text)
        yield opened


def _in_turn(data: Path, programs: list[Session]) -> list[dict[str, Any]]:
    """The programs take turns, so that the machine's moods fall on all alike."""
    calls = {
        "MCP recall, 1,000 memories": (Session.recall, islice(short_prompts(data), RUNS)),
        "MCP remember": (Session.remember, statements(data)[_STORED : _STORED + RUNS]),
    }
    figures: list[dict[str, Any]] = [{name: Times() for name in calls} for _ in programs]
    for name, (call, texts) in calls.items():
        for text, (program, own) in product(texts, zip(programs, figures, strict=True)):
            own[name] += timed(partial(call, program), [text])
    for program, own in zip(programs, figures, strict=True):
        listed = program.ask("tools/list", {})
        own["tools/list, characters"] = len(json.dumps(listed, separators=(",", ":")))
    return figures


def _four_sessions(
    world: World, data: Path, command: list[object], shared: Callable[[], int]
) -> dict[str, Any]:
    """`shared` gives the megabytes of any process that the sessions share."""
    with ExitStack() as stack:
        sessions, firsts = [], Times()
        for prompt in islice(short_prompts(data), RUNS, RUNS + 4):
            sessions.append(stack.enter_context(session(world, *command)))
            firsts += timed(sessions[-1].recall, [prompt])
        megabytes = shared() + sum(resident(own.process.pid) for own in sessions)
    return {
        "first recall after the handshake": firsts,
        "resident with four sessions, MB": megabytes,
    }


def prompt_hook(world: World, prompts: Iterator[str]) -> Times:
    return timed(
        lambda prompt: world.prompt(prompt, f"s{next(_sessions) // 10}"), islice(prompts, RUNS)
    )


def _hooks(world: World, data: Path) -> dict[str, Times]:
    prompts = islice(short_prompts(data), RUNS + 4, None)
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}, "tool_response": "ok"}
    figures = {
        "prompt hook": prompt_hook(world, prompts),
        "session-start hook": timed(
            lambda n: world.hook("SessionStart", f"new{n}", source="startup"), range(RUNS)
        ),
        "capture hook": timed(
            lambda n: world.hook("PostToolBatch", tool_calls=[{**call, "tool_use_id": f"t{n}"}]),
            range(RUNS),
        ),
    }
    pid = world.serve()["pid"]
    show("the service alone, resident MB", resident(pid))
    stat = Path(f"/proc/{pid}/stat")
    before = sum(map(int, stat.read_text("utf-8").split()[13:15]))
    time.sleep(20)
    ticks = sum(map(int, stat.read_text("utf-8").split()[13:15])) - before
    show(
        "the idle service, processor time in 20 s", f"{ticks * 1000 // os.sysconf('SC_CLK_TCK')} ms"
    )

    old = [row["text"] for row in rows(data / "dev_prompts/prompts.jsonl")]
    lines = (
        transcript_row(world.shop, f"old{n // 20}", n, "user", f"{n}. {text}")
        for n, text in enumerate(old * 2)
    )
    (path := world.home / "old.jsonl").write_text("".join(lines), "utf-8")
    world.cli("import", path)
    figures["prompt hook, while an import is indexed"] = prompt_hook(world, prompts)
    assert world.cli("service", "status")["pending"], (
        "the import was indexed before the hooks had all run"
    )

    cold = Times()
    for prompt in (
        "ช่วยลง axios ให้หน่อย",
        "จำไว้ว่าห้ามดีพลอยวันศุกร์",
        "แก้เทสที่พังให้ที",
        "add a column",
        "เพิ่มหน้าล็อกอิน",
    ):
        world.cli("service", "stop")
        cold += timed(world.prompt, [prompt])
    show("prompt hook with the service cold", f"{cold.median:.0f} ms, at most {max(cold):.0f}")
    return figures


def compare(data: Path, peer: Path | None, guards: list[Row]) -> None:
    """The first of our memories have the guards. The other program has no such thing."""
    theirs: dict[str, Any] = {}
    with scratch() as other_world, ExitStack() as open_sessions:
        server: list[object] = [peer / "bin/memory-mcp"] if peer else []
        others = [open_sessions.enter_context(_filled(other_world, data, server))] if peer else []
        with scratch() as world:
            for text, guard in zip(statements(data), guards, strict=False):
                world.api().remember(text, guards=[guard])
            world.serve()
            command: list[object] = [BIN / "jamwai", "mcp"]
            first = open_sessions.enter_context(_filled(world, data, command))
            world.serve()  # which waits until all is indexed
            ours, *rest = _in_turn(data, [first, *others])
            open_sessions.close()
            ours |= _four_sessions(world, data, command, lambda: resident(world.serve()["pid"]))
            hooks = _hooks(world, data)
        if peer:
            theirs = rest[0] | _four_sessions(other_world, data, server, lambda: 0)
            start = timed(
                lambda _: subprocess.run(
                    [peer / "bin/memory-mcp-cli", "--help"], capture_output=True, check=True
                ),
                range(20),
            )
            theirs.update(dict.fromkeys(hooks, start))  # the least that any hook of its could take
    for name, figure in {**ours, **hooks}.items():
        other = theirs.get(name)
        ratio = other and getattr(other, "median", other) / getattr(figure, "median", figure)
        show(
            name, f"{figure!s:<24}" + (f"hot-memory-mcp {other!s:<24}{ratio:.1f}x" if other else "")
        )
