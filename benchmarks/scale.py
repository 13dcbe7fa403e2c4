"""Large stores, large imports, and many crashes."""

import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np

from bench import rows, scratch, show, space, transcript_row
from jamwai_core.history import capture, sessions
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import links, record
from jamwai_core.memories.memory import Draft, Kind
from jamwai_core.semantic.embedder import unit
from jamwai_core.semantic.engine import INDEXED_INTERACTIONS
from jamwai_core.storage import meta
from speed import RUNS, Times, resident, session, short_prompts, statements, timed
from testing.crashes import Storm
from testing.dashboard import PAGES
from testing.guards import before
from testing.world import BIN, Days, World

_PAGES = (
    *PAGES,
    *("/memories?q=test+{n}", "/memories?q=test+{n}&state=all", "/opening?page=4"),
    *("/try?q=deploy+it+{n}", "/try?q=npm+install+{n}&as=command", "/try?q=ls+{n}&as=command"),
    *("/graph?q=test+{n}", "/history?q=test+{n}"),
    "/guards/preview?rule=forbid&patterns=pytest+{n}",
)
_GUARDS = (
    {"rule": "forbid", "patterns": ["npm install"]},
    {"rule": "protect", "patterns": ["db/migrations/**"]},
    {"rule": "require", "patterns": ["make test"]},
    {"rule": "forbid_text", "patterns": ["console\\.log"]},
    {"rule": "forbid", "patterns": ["git push --force"], "proposed": True},
)
_MEASURE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
)


def _shuffler(texts: list[str]) -> Callable[[], str]:
    """New texts from halves of real ones, so that words are as common or rare as in real use."""
    chance, halves = random.Random(0), [text.split()[:40] for text in texts]

    def make() -> str:
        first, second = chance.sample(halves, 2)
        return " ".join(
            [*first[: len(first) // 2], *second[len(second) // 2 :], f"n{chance.randrange(10**6)}"]
        )

    return make


def _fill(
    world: World, data: Path, memories: int, turns: int, *, only_prompts: bool = False
) -> None:
    """Through the store's own writers, all in one project, which is the hardest case."""
    statement = _shuffler(statements(data))
    sentence = _shuffler([row["text"] for row in rows(data / "dev_prompts/prompts.jsonl")])
    with Days(world).store as store, store.write():
        store.clock, project = time.time, project_identity.resolve(store, world.shop)
        earlier = None
        for number in range(memories):
            memory = record.insert(
                store, Draft(statement(), list(Kind)[number % 3], project=project)
            )
            if earlier and number % 10 == 0:
                links.link(store, memory, earlier, links.Relation.RELATES_TO)
            earlier = memory
        for number in range(turns):
            if number % 100 == 0:
                began = store.ago(29 * (1 - number / turns))
                current = sessions.enter(
                    store, "claude-code", f"filler{number}", project, time=began
                )
            if (step := 0 if only_prompts else number % 5) < 2:
                item = capture.Interaction(
                    list(InteractionKind)[step], sentence(), str(number), began
                )
            else:
                failure = sentence() if number % 50 == 4 else None
                item = capture.of_tool(
                    str(number),
                    "Bash",
                    "shell",
                    f"pytest tests/test_{number % 997}.py",
                    failure,
                    began,
                )
            capture.capture(store, current, item)


def make_up_vectors(world: World, data: Path) -> None:
    """Blends of real vectors. Embedding this much filler would take hours."""
    with Days(world).store as store, store.write():
        model, chance = space(store.settings.model), np.random.default_rng(0)
        real = np.array([model.query(text) for text in statements(data)[:500]])
        for kind, most in (("memory", -1), ("interaction", INDEXED_INTERACTIONS)):
            for item in store.numbers(
                "SELECT item FROM pending WHERE kind = ? ORDER BY item DESC LIMIT ?", kind, most
            ):
                blend = model.pack(
                    unit(chance.random(3) @ real[chance.integers(len(real), size=3)])
                )
                store.insert("vectors", kind=kind, item=item, model=model.name, data=blend)
        store.run("DELETE FROM pending")
        meta.put(store, "analyser", store.analyser.version)
        meta.put(
            store, "maintained_at", store.now()
        )  # or the daily job would run beside the measurement


def _dashboard(world: World) -> None:
    with world.dashboard() as link:
        base = link.partition("/?")[0]
        with httpx.Client(base_url=base, trust_env=False, timeout=60) as client:
            client.get(link)
            for page in _PAGES:
                paths = (page.format(n=n) for n in range(10))
                taken = timed(lambda path: client.get(path).raise_for_status(), paths, 0)
                show(f"  dashboard {page}", taken)


def pages(data: Path) -> None:
    with scratch(model="none") as world:
        _fill(world, data, 100_000, 1000)
        with (days := Days(world)).store:
            days.time = time.time() - 1000
            for number, guard in enumerate(_GUARDS):
                days.save(f"House rule {number}", guards=[guard], kind="lesson")
            for number in range(10):  # each gets a whole opening, and is stopped thrice
                days.start(f"opened{number}")
                for package in ("a", "b", "c"):
                    before(days, f"npm install {package}", f"opened{number}")
        world.serve()
        _dashboard(world)


class _Served:
    """A filled store with its service and an MCP session, and the times that they have taken."""

    def __init__(self, stack: ExitStack, data: Path, memories: int, turns: int) -> None:
        self.name = f"{memories:,} memories, {turns:,} interactions"
        self._world = world = stack.enter_context(scratch())
        self._environment = dict(os.environ)
        _fill(world, data, memories, turns)
        make_up_vectors(world, data)
        self.pid = world.serve()["pid"]
        self._agent = stack.enter_context(session(world, BIN / "jamwai", "mcp"))
        self.times: dict[str, Times] = defaultdict(Times)

    def take_turn(self, number: int, prompt: str, query: str) -> None:
        calls = {
            "prompt hook": lambda _: self._world.prompt(prompt, f"s{number // 10}"),
            "MCP recall, with history": lambda _: self._agent.recall(query),
            "session-start hook": lambda _: self._world.hook(
                "SessionStart", f"new{number}", source="startup"
            ),
        }
        with patch.dict(os.environ, self._environment):
            for name, call in calls.items():
                self.times[name] += timed(call, [0])


def large_store(data: Path) -> None:
    """The sizes take turns, so that the machine's moods fall on all alike."""
    sizes = ((1000, 1000), (10_000, 100_000), (100_000, 1_000_000))
    with ExitStack() as stack:
        stores, prompts = [_Served(stack, data, *size) for size in sizes], short_prompts(data)
        for number in range(RUNS):
            prompt, query = islice(prompts, 2)
            for store in stores:
                store.take_turn(number, prompt, query)
        for store in stores:
            show(store.name, f"service {resident(store.pid)} MB resident")
            for name, times in store.times.items():
                ratio = times.median / stores[0].times[name].median
                show(f"  {name}", f"{times!s:<24}{ratio:.1f}x")


def _cost(world: World, *arguments: object) -> str:
    started = time.monotonic()
    command = [sys.executable, "-c", _MEASURE, BIN / "jamwai", *arguments]
    peak = subprocess.run(
        command, cwd=world.shop, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True
    ).stdout
    return f"{time.monotonic() - started:.0f} s, at most {int(peak)} MB resident"


def bulk(data: Path) -> None:
    for turns, only_prompts in (
        (25_000, False),
        (50_000, False),
        (100_000, False),
        (100_000, True),
    ):
        with scratch(model="none") as world:
            _fill(world, data, 0, turns, only_prompts=only_prompts)
            show(
                f"distill {turns:,} interactions,"
                f" {'all' if only_prompts else 'a fifth'} of them prompts",
                _cost(world, "distill"),
            )
    sentence, size = _shuffler([row["text"] for row in rows(data / "dev_prompts/prompts.jsonl")]), 0
    with scratch(model="none") as world:
        (folder := world.home / "transcripts").mkdir()
        for turn in count():
            name = f"s{turn // 2000}"
            steps = [
                ("user", sentence()),
                (
                    "assistant",
                    [
                        {
                            "type": "tool_use",
                            "id": f"t{turn}",
                            "name": "Read",
                            "input": {"file_path": "a.py"},
                        }
                    ],
                ),
                (
                    "user",
                    [
                        {
                            "type": "tool_result",
                            "tool_use_id": f"t{turn}",
                            "content": sentence() * 200,
                        }
                    ],
                ),
                ("assistant", [{"type": "text", "text": sentence()}]),
            ]
            with (folder / f"{name}.jsonl").open("a", encoding="utf-8") as file:
                size += sum(
                    file.write(transcript_row(world.shop, name, turn * 4 + n, *step))
                    for n, step in enumerate(steps)
                )
            if size > 500_000_000:
                break
        cost = _cost(world, "import", folder)
        show(
            f"import 500 MB of transcripts, {world.api().stats()['interactions']:,} interactions",
            cost,
        )


def crashes() -> None:
    with scratch() as world:
        world.serve()
        storm = Storm(world, seed=2)
        storm.rage(kills=1000, each=100)
        show("kills", dict(storm.killed))
        for step, begun in sorted(storm.begun.items()):
            done = len(storm.completed[step])
            show(f"{step}: completed; cut short", f"{done}; {len(begun) - done}")
        show("acknowledged saves, each stored exactly once", storm.check())
