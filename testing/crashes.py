"""Ten writers and the service, killed at random. The benchmarks run this for longer."""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from functools import partial
from itertools import count

from jamwai import Jamwai
from jamwai_protocols.transport import client
from testing import steady_writer
from testing.world import BIN, INITIALIZE, ROOT, git, until

# A process with one migration more would lock the others out, so it gets a database of its own.
_MIGRATE = (
    "import sys; from jamwai import Jamwai; from jamwai_core.storage import schema\n"
    "step = 'CREATE TABLE t{0} AS WITH RECURSIVE n(i) AS"
    " (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30000)"
    " SELECT i FROM n'\n"
    "schema.MIGRATIONS += [step.format(n) for n in range(int(sys.argv[2]))]\n"
    "print(Jamwai(sys.argv[1], service=False).remember(sys.argv[3])['id'])"
)


class Storm:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.acknowledged, self.imports, self.migrated, self.live = [], [], [], set()
        self.begun, self.completed = defaultdict(set), defaultdict(set)  # texts, by step
        self.killed, self.failures = Counter(), []
        world.repository(steady_writer.GUARDED)
        (world.home / "carried").mkdir()
        # Without a remote or a commit, the laptop would take it for another project.
        git(world.shop, "remote", "add", "origin", "https://example.com/team/shop")
        self.serial, self.migrations, self.over = count(), 0, threading.Event()

    def run(self, *command, stdin=b"", answers=None):
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.world.shop,
        ) as process:
            self.live.add(process)
            output = b""
            with suppress(BrokenPipeError):
                if answers:
                    os.write(process.stdin.fileno(), stdin)
                    output = b"".join(process.stdout.readline() for _ in range(answers))
                else:
                    output = process.communicate(stdin)[0]
        self.live.discard(process)
        return output.decode()

    def cli(self, text):
        return '"outcome"' in self.run(BIN / "jamwai", "remember", text, "--json")

    def hook(self, text):
        payload = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": text,
            "cwd": str(self.world.shop),
            "prompt": f"remember that {text}",
        }
        output = self.run(BIN / "jamwai-hook", "claude-code", stdin=json.dumps(payload).encode())
        return "Jamwai has done this" in output or "queued" in output

    def mcp(self, text):
        lines = [
            {"id": 1, **INITIALIZE},
            {"method": "notifications/initialized"},
            {
                "id": 2,
                "method": "tools/call",
                "params": {"name": "remember", "arguments": {"content": text}},
            },
        ]
        stdin = "".join(json.dumps({"jsonrpc": "2.0", **line}) + "\n" for line in lines).encode()
        return "Saved #" in self.run(BIN / "jamwai", "mcp", stdin=stdin, answers=2)

    def upkeep(self, text):
        row = {"type": "user", "sessionId": text, "cwd": str(self.world.shop)}
        path = self.world.home / f"{len(self.imports)}.jsonl"
        path.write_text(
            "\n".join(
                json.dumps({**row, "uuid": f"{text}{n}", "message": {"content": f"imported {n}"}})
                for n in range(250)
            ),
            "utf-8",
        )
        self.imports.append(path)
        self.run(BIN / "jamwai", "import", path)
        self.run(BIN / "jamwai", "distill")
        self.migrations += 1
        if self.run(
            sys.executable,
            "-c",
            _MIGRATE,
            self.world.home / "migrating",
            str(self.migrations),
            text,
        ):
            self.migrated.append(text)

    def sync(self, _):
        for data in (self.world.data, self.world.home / "laptop"):
            self.run(BIN / "jamwai", "--home", data, "sync", self.world.home / "carried")

    def steadily(self, kind, _):
        """Run a writer that can be killed from its first change on."""
        texts = [self.new_text() for _ in range(steady_writer.CHANGES)]
        command = [sys.executable, "-m", steady_writer.__name__, kind, self.world.home, *texts]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, **pipes) as process:
            for line in process.stdout:
                self.live.add(process)
                with suppress(ValueError):  # a line that the kill cut short
                    step, text, is_done = json.loads(line)
                    (self.completed if is_done else self.begun)[step].add(text)
            error = process.stderr.read().decode()
        self.live.discard(process)
        if process.returncode > 0:
            self.failures.append(error)

    def check_shares(self, stored):
        files = [path.read_text("utf-8") for path in self.world.shop.glob(".jamwai/memories/*.md")]
        in_files = Counter(text.rpartition("---\n")[2].strip() for text in files)
        assert in_files.keys() <= stored.keys() and set(in_files.values()) <= {1}
        assert in_files.keys() >= self.completed["share"]

    def check_undos(self):
        """Each bootstrap and each undo is whole, or has not happened."""
        for text in self.begun["bootstrap"]:
            folder = steady_writer.folder_of(self.world.home, text)
            found = self.world.api(folder).list(state="all")["results"]
            states = Counter(memory["state"] for memory in found if memory["origin"] == "file")
            possible = [{"binned": steady_writer.RULES}] * (text in self.begun["undo"])
            possible += [{"active": steady_writer.RULES}] * (text not in self.completed["undo"])
            possible += [{}] * (text not in self.completed["bootstrap"])
            assert states in possible, (folder, states)

    def check_approvals(self):
        """A memory's guards are approved together, and never without being asked."""
        api = self.world.api(self.world.home / steady_writer.GUARDED)
        found = api.list(state="all", limit=10**6)["results"]
        guards = {memory["content"]: memory["guards"] for memory in found}
        assert len(guards) == len(found) and guards.keys() >= self.completed["proposal"]
        for text, own in guards.items():
            wanted = steady_writer.guards_of(text)
            assert [guard["patterns"] for guard in own] == [guard["patterns"] for guard in wanted]
            possible = [{False}] * (text in self.begun["approval"])
            possible += [{True}] * (text not in self.completed["approval"])
            assert {guard["proposed"] for guard in own} in possible, text

    def check_sync(self, stored):
        world = self.world
        laptop = Jamwai(world.home / "laptop", world.shop, service=False)
        for machine in (world.api(), laptop):
            machine.sync(world.home / "carried")
        there = laptop.list(state="all", limit=10**6)["results"]
        arrived = Counter(memory["content"] for memory in there if memory["origin"] != "file")
        assert arrived == stored, (arrived - stored, stored - arrived)

    def new_text(self):
        return f"item number {next(self.serial)} is stored"

    def write(self, way):
        while not self.over.is_set():
            if way(text := self.new_text()):
                self.acknowledged.append(text)

    def kill(self):
        """Kill the service or a writer. Only a process that was running counts."""
        with suppress(client.NoAnswer, ProcessLookupError, IndexError):
            if self.random.random() < 0.25:
                status = client.send(str(self.world.data), client.request("status", {}), 2)
                os.kill(status["pid"], signal.SIGKILL)
                self.killed["service"] += 1
            else:
                (process := self.random.choice(list(self.live))).kill()
                self.killed["writer"] += process.wait() == -signal.SIGKILL

    def fewest_completed(self):
        return min(len(self.completed[step]) for step in ("share", "undo", "approval", "bulk save"))

    def rage(self, kills, each=0):
        """Go on until there have been enough kills, and `each` of the four kinds of change."""
        ways = [self.cli, self.hook, self.hook, self.mcp, self.upkeep, self.sync]
        ways += [partial(self.steadily, kind) for kind in steady_writer.KINDS]
        threads = [threading.Thread(target=self.write, args=(way,)) for way in ways]
        for thread in threads:
            thread.start()
        try:
            while not self.failures and (
                self.killed.total() < kills or self.fewest_completed() < each
            ):
                time.sleep(self.random.uniform(0.2, 1.2))
                self.kill()
        finally:
            self.over.set()
            for thread in threads:
                thread.join()

    def check(self):
        """Returns how many saves were acknowledged."""
        world = self.world
        for path in self.imports:  # an import that was killed is finished by running it again
            world.api().import_from(path)
        world.cli("service", "start")
        until(lambda: time.sleep(1) or not world.cli("service", "status")["pending"], 1800)
        state = world.serve()
        assert (state["pending"], state["problem"]) == (0, None)
        memories = world.api().list(state="all", limit=10**6)["results"]
        stored = Counter(memory["content"] for memory in memories)
        saves = [*self.acknowledged, *self.completed["save"]]
        saves += [own for text in self.completed["bulk save"] for own in steady_writer.listed(text)]
        assert [text for text in saves if not stored[text]] == [], "a write was lost"
        assert [text for text, times in stored.items() if times > 1] == []
        assert {memory["confidence"] for memory in memories} == {0.5}, "a write was applied twice"
        self.check_shares(stored)
        self.check_undos()
        self.check_approvals()
        self.check_sync(stored)
        world.api().distill()
        stats = world.api().stats()
        assert world.api().profile()["sections"]["activity"]["prompts"] == stats["interactions"]
        with closing(sqlite3.connect(world.data / "memory.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            imported = db.execute(
                "SELECT count(*) FROM interactions WHERE content LIKE 'imported%'"
            ).fetchone()[0]
            assert imported == 250 * len(self.imports)
        assert self.run(
            sys.executable, "-c", _MIGRATE, world.home / "migrating", str(self.migrations), "last"
        )
        with closing(sqlite3.connect(world.home / "migrating/memory.db")) as db:
            assert {row[0] for row in db.execute("SELECT content FROM memories")} >= set(
                self.migrated
            )
        assert self.failures == [], "a writer that nobody killed has failed"
        return len(saves)
