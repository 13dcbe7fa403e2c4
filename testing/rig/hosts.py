"""The real hosts: our own npm copies, an environment built from nothing, and a mock model."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from testing.world import ROOT

KEY = "made-up-key-for-the-mock"
_PROVIDER = {
    "npm": "@ai-sdk/anthropic",
    "options": {"baseURL": "<url>/v1", "apiKey": KEY},
    "models": {"m": {"limit": {"context": 200_000, "output": 8_000}}},
}
_ENVIRONMENTS = {
    "claude": {
        "ANTHROPIC_BASE_URL": "<url>",
        "ANTHROPIC_API_KEY": KEY,
        **dict.fromkeys(
            ("DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING", "DISABLE_TELEMETRY"), "1"
        ),
        **{
            f"CLAUDE_CODE_DISABLE_{name}": "1"
            for name in ("NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL")
        },
    },
    "opencode": {
        "OPENCODE_CONFIG_CONTENT": json.dumps(
            {
                "model": "mock/m",
                "small_model": "mock/m",
                "enabled_providers": ["mock"],
                "provider": {"mock": _PROVIDER},
            }
        ),
        **{
            f"OPENCODE_DISABLE_{name}": "1"
            for name in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE")
        },
        "npm_config_offline": "true",
    },
    "codex": {"MOCK_KEY": KEY},
    "gemini": {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": "<url>",
        "GEMINI_MODEL": "gemini-2.5-flash",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
    "copilot": {
        "COPILOT_PROVIDER_BASE_URL": "<url>/v1",
        "COPILOT_PROVIDER_API_KEY": KEY,
        "COPILOT_MODEL": "mock",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "XDG_CACHE_HOME": str(ROOT / ".hosts/cache"),  # it unpacks itself there
    },
}
_CODEX = [
    'model="gpt-5.5"',
    'model_provider="mock"',
    'model_providers.mock={name="m",base_url="<url>/v1",env_key="MOCK_KEY",wire_api="responses"}',
    'sandbox_mode="danger-full-access"',  # the turn has a network namespace and a HOME of its own
    "analytics.enabled=false",
    "features.apps=false",
]
_GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
_TOOLS = {
    "claude": ("mcp__plugin_jamwai_jamwai__", "Bash"),
    "opencode": ("jamwai_", "bash"),
    "codex": ("mcp__jamwai.", "exec_command"),
    "gemini": ("mcp_jamwai_", "run_shell_command"),
    "copilot": ("jamwai-", "bash"),
}
_TURN = {
    "codex": [
        "exec",
        "--dangerously-bypass-hook-trust",
        *(f"--config={option}" for option in _CODEX),
    ],
    "gemini": ["--allowed-tools", "run_shell_command"],
    "copilot": ["--allow-tool=shell"],
    "claude": ["-p", "--permission-mode", "default", "--allowedTools", "Bash,Edit"],
    "opencode": ["run"],
}


_CONVERSATION = ("system", "systemInstruction", "messages", "input", "contents")


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


@dataclass
class Turn:
    status: int
    output: str
    requests: list

    def _texts(self, with_tools):
        chosen = [body for body in self.requests if bool(body.get("tools")) == with_tools]
        return ["\n".join(_strings([body.get(name) for name in _CONVERSATION])) for body in chosen]

    @property
    def received(self):
        """The text of each request to the working model."""
        return self._texts(True)

    @property
    def side_calls(self):
        return self._texts(False)


class Host:
    def __init__(self, name, world):
        self.name, self.world = name, world
        self.program = ROOT / ".hosts/node_modules/.bin" / name
        if not self.program.exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                f"{name} is not installed; scripts/test needs npm"
            )

    def command(self, *arguments, prompt="", steps=(), folder=None, until="", **env):
        """Run the host's program. Its stdin stays open until the output holds `until`."""
        home = self.world.home
        if self.name in ("gemini", "codex"):
            (home / f".{self.name}").mkdir(exist_ok=True)
        if self.name == "gemini":
            settings = home / ".gemini/settings.json"
            present = json.loads(settings.read_bytes()) if settings.exists() else {}
            settings.write_text(json.dumps({**present, **_GEMINI}))
        base = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
        }
        base.update(
            PATH=f"/usr/bin:/bin:{Path(shutil.which('node')).parent}",
            LANG="C.UTF-8",
            SHELL="/bin/bash",
        )
        turn = {
            "command": [str(self.program), *map(str, arguments)],
            "env": {**base, **_ENVIRONMENTS[self.name], **env},
            "prompt": prompt,
            "until": until,
            "steps": list(steps),
            "folder": str(folder or self.world.shop),
        }
        isolated = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid())]
        done = subprocess.run(
            [*isolated, sys.executable, Path(__file__).with_name("turn.py")],
            input=json.dumps(turn).encode(),
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()
        return Turn(**json.loads(done.stdout))

    def say(self, prompt, *arguments, **options):
        turn = self.command(*_TURN[self.name], *arguments, prompt=prompt, **options)
        assert turn.status == 0, turn.output
        return turn

    def listed_hooks(self):
        """Ask Codex for its hooks, each with the key and hash under which it records trust."""
        requests = [
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "t", "version": "0"}},
            },
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.world.shop)]}},
        ]
        lines = "".join(f"{json.dumps(request)}\n" for request in requests)
        output = self.command("app-server", prompt=lines, until='{"id":2').output
        [answer] = (line for line in output.splitlines() if line.startswith('{"id":2'))
        return json.loads(answer)["result"]["data"][0]["hooks"]

    def tool(self, name, **arguments):
        return {"tool": _TOOLS[self.name][0] + name, "input": arguments}

    def shell(self, command, **step):
        given = (
            {"cmd": command} if self.name == "codex" else {"command": command, "description": "Run"}
        )
        return {"tool": _TOOLS[self.name][1], "input": given, **step}

    def read(self, path):
        if self.name == "claude":
            return {"tool": "Read", "input": {"file_path": str(path)}}
        return {"tool": "read", "input": {"filePath": str(path)}}

    def edit(self, path, old, new):
        if self.name == "claude":
            given = {"file_path": str(path), "old_string": old, "new_string": new}
            return {"tool": "Edit", "input": given}
        return {
            "tool": "edit",
            "input": {"filePath": str(path), "oldString": old, "newString": new},
        }
