"""Putting Jamwai into Gemini CLI: an extension's folder and a policy. No settings are edited."""

import os
import shutil
from pathlib import Path

import tomlkit

from jamwai_core import __version__
from jamwai_core.errors import InvalidInput
from jamwai_protocols import installation, instructions
from jamwai_protocols.host import Probe
from jamwai_protocols.installation import Launcher, Plan
from jamwai_protocols.json_files import json_text, read_object

from .adapter import GUARDED_TOOLS, HOST

_EVENTS = {
    **dict.fromkeys(("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent")),
    "BeforeTool": "|".join(GUARDED_TOOLS),
}


def config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def is_present() -> bool:
    return config_folder().is_dir() or bool(shutil.which("gemini"))


def _own() -> Path:
    return config_folder() / "extensions/jamwai"


def _policy() -> Path:
    return config_folder() / "policies/jamwai.toml"


def install(plan: Plan, launcher: Launcher, language: str | None) -> None:
    from jamwai_protocols.tools.schemas import TOOLS

    own = _own()
    record = read_object(own / "installed.json")
    installation.install_instructions(plan, own / "GEMINI.md", record, language)
    plan.write(own / "installed.json", json_text(record))
    command, *arguments = launcher.cli("mcp", "--no-instructions")
    servers = {"jamwai": {"command": command, "args": arguments}}
    about = {"name": "jamwai", "version": __version__, "mcpServers": servers}
    plan.write(own / "gemini-extension.json", json_text(about))
    # A hook that fails would block every prompt. The time-out is in milliseconds.
    line = installation.harmless_line(launcher.hook(HOST))
    run = [{"type": "command", "name": "jamwai", "command": line, "timeout": 5000}]
    hooks = {
        name: [{**({"matcher": tools} if tools else {}), "hooks": run}]
        for name, tools in _EVENTS.items()
    }
    plan.write(own / "hooks/hooks.json", json_text({"hooks": hooks}))
    plan.bundles.append(own / "commands")
    for name, (description, _) in instructions.COMMANDS.items():
        prompt = instructions.command_body(name).replace("$ARGUMENTS", "{{args}}")
        plan.write(
            own / f"commands/{name}.toml",
            tomlkit.dumps({"description": description, "prompt": prompt}),
        )
    allowed = (name for name in TOOLS if name not in installation.ASKED_ABOUT)
    rules = [
        {"mcpName": "jamwai", "toolName": one, "decision": "allow", "priority": 100}
        for one in allowed
    ]
    plan.write(_policy(), tomlkit.dumps({"rule": rules}))


def uninstall(plan: Plan) -> None:
    own = _own()
    installation.uninstall_instructions(
        plan, own / "GEMINI.md", read_object(own / "installed.json")
    )
    for name in ("installed.json", "gemini-extension.json", "hooks", "commands"):
        plan.remove(own / name)
    plan.remove(_policy())
    plan.folders += [own, own.parent, _policy().parent]


def probe() -> Probe | None:
    if not (_own() / "installed.json").exists():
        return None
    try:
        line = read_object(_own() / "hooks/hooks.json")["hooks"]["BeforeTool"][0]["hooks"][0][
            "command"
        ]
    except LookupError as error:
        raise InvalidInput("The extension's hooks.json is missing or incomplete.") from error
    return Probe(installation.in_shell(line), {"hook_event_name": "Ping", "cwd": str(Path.home())})
