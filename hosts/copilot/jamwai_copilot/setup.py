"""Putting Jamwai into Copilot CLI: two files of our own, and one entry in `mcp-config.json`."""

import os
from collections.abc import Iterator
from pathlib import Path

from jamwai_protocols.host_kit.edits import (
    Edit,
    InstructionsFile,
    JsonEntry,
    WholeFile,
)
from jamwai_protocols.host_kit.installation import Probe, Setup
from jamwai_protocols.host_kit.json_files import json_text, read_object
from jamwai_protocols.host_kit.launcher import Launcher, harmless_line, in_shell

from .adapter import GUARDED_TOOLS, HOST, OUR_TOOLS

_EVENTS = {
    **dict.fromkeys(("sessionStart", "subagentStart", "userPromptSubmitted", "permissionRequest")),
    "preToolUse": "|".join([*GUARDED_TOOLS, f"{OUR_TOOLS}.*"]),
    **dict.fromkeys(("postToolUse", "postToolUseFailure", "preCompact", "agentStop", "sessionEnd")),
}
_SHELL = "powershell" if os.name == "nt" else "bash"


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    yield InstructionsFile(folder / "instructions/jamwai.instructions.md")
    # A hook that fails would deny every call.
    run = {"type": "command", _SHELL: harmless_line(launcher.hook(HOST)), "timeoutSec": 5}
    hooks = {name: [{**run, "matcher": tools} if tools else run] for name, tools in _EVENTS.items()}
    yield WholeFile(folder / "hooks/jamwai.json", json_text({"version": 1, "hooks": hooks}))
    path, keys = folder / "mcp-config.json", ("mcpServers", "jamwai")
    command, *arguments = launcher.server()
    server = {"type": "local", "command": command, "args": arguments}
    yield JsonEntry(path, keys, {"tools": ["*"], **read_object(path, *keys), **server})


def _probe(folder: Path, launcher: Launcher) -> Probe:
    is_off = read_object(path := folder / "settings.json").get("disableAllHooks")
    # Copilot's help says that this stops every hook, yet a headless run still runs ours.
    advice = f"If nothing happens in Copilot, take disableAllHooks out of {path}." if is_off else ""
    ping = {"hookName": "ping", "cwd": str(Path.home())}
    return Probe(in_shell(launcher.hook(HOST)), ping, advice=advice)


SETUP = Setup("copilot", config_folder, _edits, _probe)
