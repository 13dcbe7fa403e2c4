"""Putting Jamwai into Gemini CLI: an extension's folder and a policy. No settings are edited."""

import os
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from jamwai_core import __version__
from jamwai_protocols import instructions
from jamwai_protocols.host_kit.edits import Edit, InstructionsFile, WholeFile, WholeFolder
from jamwai_protocols.host_kit.installation import ASKED_ABOUT, Probe, Setup, hook_group
from jamwai_protocols.host_kit.json_files import json_text, read_object
from jamwai_protocols.host_kit.launcher import Launcher, harmless_line, in_shell

from .adapter import GUARDED_TOOLS, HOST, OUR_TOOLS

_EVENTS = {
    **dict.fromkeys(("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd")),
    "BeforeTool": "|".join([*GUARDED_TOOLS, f"{OUR_TOOLS}.*"]),
}


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    from jamwai_operations.tools.schemas import TOOLS

    own = folder / "extensions/jamwai"
    yield InstructionsFile(own / "GEMINI.md")
    command, *arguments = launcher.server()
    servers = {"jamwai": {"command": command, "args": arguments}}
    about = {"name": "jamwai", "version": __version__, "mcpServers": servers}
    yield WholeFile(own / "gemini-extension.json", json_text(about))
    # A hook that fails would block every prompt. The time-out is in milliseconds.
    run = {"name": "jamwai", "command": harmless_line(launcher.hook(HOST)), "timeout": 5000}
    hooks = {name: [hook_group(tools, run)] for name, tools in _EVENTS.items()}
    yield WholeFile(own / "hooks/hooks.json", json_text({"hooks": hooks}))
    commands = {}
    for name, (description, _) in instructions.COMMANDS.items():
        prompt = instructions.command_body(name).replace("$ARGUMENTS", "{{args}}")
        commands[f"{name}.toml"] = tomlkit.dumps({"description": description, "prompt": prompt})
    yield WholeFolder(own / "commands", commands)
    rules = [
        {"mcpName": "jamwai", "toolName": name, "decision": "allow", "priority": 100}
        for name in TOOLS
        if name not in ASKED_ABOUT
    ]
    yield WholeFile(folder / "policies/jamwai.toml", tomlkit.dumps({"rule": rules}))


def _probe(folder: Path, launcher: Launcher) -> Probe:
    hooks, obstacle = read_object(path := folder / "settings.json", "hooksConfig"), ""
    extension = read_object(folder / "extensions/extension-enablement.json", "jamwai")
    if hooks.get("enabled") is False or "jamwai" in hooks.get("disabled", ()):
        obstacle = f"Turn them on under hooksConfig in {path}."
    elif any(
        rule.endswith(f"{Path.home().as_posix()}/*") and rule.startswith("!")
        for rule in extension.get("overrides", ())
    ):
        obstacle = "Run `gemini extensions enable jamwai`."
    ping = {"hook_event_name": "Ping", "cwd": str(Path.home())}
    return Probe(in_shell(launcher.hook(HOST)), ping, obstacle)


SETUP = Setup("gemini", config_folder, _edits, _probe, "extensions/jamwai/installed.json")
