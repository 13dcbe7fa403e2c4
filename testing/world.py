"""A scratch user: their own HOME, data folder and repositories, and their ways in."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from jamwai import Jamwai
from jamwai_core.history.capture import kind_by_name
from jamwai_core.memories.memory import ACTION_LISTS
from jamwai_core.search.searcher import Searcher
from jamwai_core.settings import load_settings
from jamwai_core.storage.store import Store
from jamwai_operations import SWITCHES, dispatch
from jamwai_protocols.host_kit import payloads, tool_calls
from jamwai_protocols.transport import client

ROOT = Path(__file__).parent.parent
BIN = Path(sysconfig.get_path("scripts"))
INITIALIZE = {  # what an MCP client says first
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "0"},
    },
}


_COPY = """
import pathlib, shutil, sys, tempfile
for path in filter(pathlib.Path.is_file, pathlib.Path(sys.argv[1]).rglob("*")):
    shutil.copy(path, tempfile.mkdtemp(dir=sys.argv[2]))
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(
        ["git", "-C", str(folder), *identity, *arguments], check=True, capture_output=True
    )


def contents(result):
    return [item["content"] for item in result["results"]]


class World:
    def __init__(self, home):
        self.home = home
        self.data = home / "data"
        self.shop = self.repository("shop")

    def repository(self, name, remote=None):
        folder = self.home / name
        folder.mkdir(parents=True, exist_ok=True)
        git(folder, "init", "-q")
        if remote:
            git(folder, "remote", "add", "origin", remote)
        return folder

    def api(self, folder=None, **options):
        return Jamwai(self.data, folder or self.shop, service=False, **options)

    def run(self, program, *arguments, folder=None, stdin=b"", **env):
        done = subprocess.run(
            [BIN / program, *map(str, arguments)],
            cwd=folder or self.shop,
            input=stdin,
            capture_output=True,
            env={**os.environ, **env},
            timeout=300,
        )
        done.stdout, done.stderr = (
            text.decode().replace("\r\n", "\n") for text in (done.stdout, done.stderr)
        )
        return done

    def cli(self, *arguments, **options):
        done = self.run("jamwai", *arguments, "--json", **options)
        assert done.returncode == 0, done.stderr + done.stdout
        return json.loads(done.stdout)

    def fails(self, *arguments, status=1, **options):
        done = self.run("jamwai", *arguments, **options)
        assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
        return done.stderr

    def serve(self):
        return self.cli("service", "start", "--wait")

    def hook(self, event, session="one", folder=None, env=None, **fields):
        """Run the real hook as Claude Code does. Returns what the model and the user get."""
        payload = {
            "hook_event_name": event,
            "session_id": session,
            "cwd": str(folder or self.shop),
            **fields,
        }
        done = self.run(
            "jamwai-hook", "claude-code", stdin=json.dumps(payload).encode(), **(env or {})
        )
        assert (done.returncode, done.stderr) == (0, "")
        output = json.loads(done.stdout or "{}")
        return output.get("hookSpecificOutput", {}).get("additionalContext", ""), output.get(
            "systemMessage", ""
        )

    def prompt(self, text, session="one", **options):
        return self.hook("UserPromptSubmit", session, prompt=text, **options)

    def files_holding(self, *words):
        """Another process copies them: closing a file here would drop this one's SQLite locks."""
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, "-c", _COPY, self.data, folder], check=True)
            held = {path: path.read_bytes().lower() for path in Path(folder).glob("*/*")}
        return sorted(
            (path.name, word)
            for path, data in held.items()
            for word in words
            if word.lower().encode() in data
        )

    def log(self):
        path = self.data / "logs/errors.log"
        return path.read_text("utf-8") if path.exists() else ""

    @contextmanager
    def dashboard(self, port=0, folder=None):
        """Yields its link."""
        command = [BIN / "jamwai", "dashboard", "--port", str(port), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder or self.shop) as server:
            try:
                yield json.loads(server.stdout.readline())["url"]
            finally:
                server.kill()

    @asynccontextmanager
    async def mcp(self, folder=None, **env):
        from mcp import Client, StdioServerParameters

        server = StdioServerParameters(
            command=str(BIN / "jamwai"),
            args=["mcp"],
            cwd=folder or self.shop,
            env={**os.environ, **env},
        )
        async with Client(server) as session:
            yield session


class Days:
    """The operations in this process, on a clock that the test moves."""

    def __init__(self, world, data=None):
        self.world, self.time = world, 1_800_000_000.0
        self.store = Store(load_settings(data or world.data), clock=lambda: self.time)
        self.engine = None

    def settle(self):
        """Do the service's background work."""
        while self.engine and self.engine.work(self.store):
            pass

    def wait(self, days):
        self.time += days * 86_400

    def do(self, operation, folder=None, caller=None, **arguments):
        self.time += 1
        caller = {"directory": str(folder or self.world.shop), **(caller or {})}
        message = client.request(operation, arguments, caller)
        return json.loads(json.dumps(dispatch.run(Searcher(self.store, self.engine), message)))

    def event(self, kind, session="one", folder=None, attended=True, agent="", **details):
        caller = {
            "actor": "agent",
            "session": {"host": "test", "name": session, "attended": attended, "agent": agent},
        }
        caller["switches"] = {name: details.pop(name) for name in SWITCHES if name in details}
        reply = self.do("event", folder, caller, event={"kind": kind, **details})
        return reply.get("context", ""), reply.get("notice", "")

    def say(self, text, session="one", folder=None, **options):
        return self.event("prompt", session, folder, text=text, **options)

    def start(self, session, folder=None):
        return self.event("start", session, folder)[0]

    def shell(self, command, error=None, session="one", output=""):
        return self.call("Bash", session, output, command=command, error=error)

    def call(self, name, session="one", output="", **details):
        call = payloads.tool_call(kind_by_name(name), name, **details)
        call = tool_calls.with_output(call, output)
        return self.event("tools", session, calls=[call])[0]

    def tool(self, name, folder=None, session=None, **arguments):
        caller = {"actor": "agent", "session": session and {"host": "test", "name": session}}
        return self.do("tool", folder, caller, name=name, arguments=arguments)["text"]

    def save(self, content, folder=None, **options):
        actions = {name: options.pop(name) for name in (*ACTION_LISTS, "guards") if name in options}
        return self.do("remember", folder, content=content, actions=actions, **options)["id"]

    def show(self, memory):
        return self.do("show", id=memory)
