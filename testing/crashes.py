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
from collections import Counter
from contextlib import closing, suppress
from itertools import count

from jamwai import Jamwai
from jamwai_protocols.transport import client
from testing.world import BIN, INITIALIZE, git

_RULES = 20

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
        self.shared, self.batches, self.undone = [], {}, set()
        (world.home / "carried").mkdir()
        # Without a remote or a commit, the laptop would take it for another project.
        git(world.shop, "remote", "add", "origin", "https://example.com/team/shop")
        self.serial, self.migrations, self.over = count(), 0, threading.Event()

    def run(self, *command, stdin=b"", answers=None, folder=None):
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder or self.world.shop,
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

    def answer(self, *arguments, folder=None):
        with suppress(ValueError):
            return json.loads(self.run(BIN / "jamwai", *arguments, "--json", folder=folder))
        return {}

    def exchange(self, text):
        """Share a memory, sync two machines, and undo a bootstrap."""
        home, saved = self.world.home, self.answer("remember", text)
        if "id" in saved and "paths" in self.answer("share", str(saved["id"])):
            self.shared.append(text)
        for data in (self.world.data, home / "laptop"):
            self.answer("--home", data, "sync", home / "carried")
        folder = self.world.repository(text.replace(" ", "-"))
        rules = (f"Rule {n} holds for every module here.\n\n" for n in range(_RULES))
        (folder / "AGENTS.md").write_text("".join(rules), "utf-8")
        self.batches[folder] = batch = self.answer("bootstrap", folder=folder).get("batch")
        if batch and "binned" in self.answer("undo", str(batch)):
            self.undone.add(folder)
        return "id" in saved

    def check_exchanges(self, stored):
        world = self.world
        files = [path.read_text("utf-8") for path in world.shop.glob(".jamwai/memories/*.md")]
        in_files = Counter(text.rpartition("---\n")[2].strip() for text in files)
        assert in_files.keys() <= stored.keys() and set(in_files.values()) <= {1}
        assert in_files.keys() >= set(self.shared)
        for folder, batch in self.batches.items():  # each is whole, or has not happened
            found = world.api(folder).list(state="all")["results"]
            states = Counter(memory["state"] for memory in found if memory["origin"] == "file")
            possible = [{"binned": _RULES}]
            if folder not in self.undone:
                possible += [{"active": _RULES}, *[{}] * (not batch)]
            assert states in possible, folder
        laptop = Jamwai(world.home / "laptop", world.shop, service=False)
        for machine in (world.api(), laptop):
            machine.sync(world.home / "carried")
        there = laptop.list(state="all", limit=10**6)["results"]
        arrived = Counter(memory["content"] for memory in there if memory["origin"] != "file")
        assert arrived == stored, (arrived - stored, stored - arrived)

    def write(self, way):
        while not self.over.is_set():
            if way(text := f"item number {next(self.serial)} is stored"):
                self.acknowledged.append(text)

    def rage(self, kills):
        ways = [*[self.cli, self.hook] * 3, self.mcp, self.mcp, self.upkeep, self.exchange]
        threads = [threading.Thread(target=self.write, args=(way,)) for way in ways]
        for thread in threads:
            thread.start()
        try:
            for _ in range(kills):
                time.sleep(self.random.uniform(0.2, 1.2))
                with suppress(client.NoAnswer, ProcessLookupError, IndexError):
                    if self.random.random() < 0.25:
                        os.kill(
                            client.send(str(self.world.data), client.request("status", {}), 2)[
                                "pid"
                            ],
                            signal.SIGKILL,
                        )
                    else:
                        self.random.choice(list(self.live)).kill()
        finally:
            self.over.set()
            for thread in threads:
                thread.join()

    def check(self):
        """Returns how many writes were acknowledged."""
        world = self.world
        for path in self.imports:  # an import that was killed is finished by running it again
            world.api().import_from(path)
        state = world.serve()
        assert (state["pending"], state["problem"]) == (0, None)
        memories = world.api().list(state="all", limit=10**6)["results"]
        stored = Counter(memory["content"] for memory in memories)
        assert [text for text in self.acknowledged if stored[text] != 1] == []
        assert {memory["confidence"] for memory in memories} == {0.5}, "a write was applied twice"
        self.check_exchanges(stored)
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
        return len(self.acknowledged)
