"""Putting Jamwai into Copilot CLI: two files of our own, and one entry in `mcp-config.json`."""

import os
import shutil
from pathlib import Path

from jamwai_core.errors import InvalidInput
from jamwai_protocols import installation
from jamwai_protocols.host import Probe
from jamwai_protocols.installation import Launcher, Plan
from jamwai_protocols.json_files import json_text, laid_out, layout_of, read_object

from .adapter import GUARDED_TOOLS, HOST

_EVENTS = {
    **dict.fromkeys(("sessionStart", "subagentStart", "userPromptSubmitted", "permissionRequest")),
    "preToolUse": "|".join(GUARDED_TOOLS),
    **dict.fromkeys(("postToolUse", "postToolUseFailure", "preCompact", "agentStop")),
}
_SHELL = "powershell" if os.name == "nt" else "bash"
_HOOKS, _RULES = "hooks/jamwai.json", "instructions/jamwai.instructions.md"
_RECORD, _SERVERS = "jamwai/installed.json", "mcp-config.json"


def config_folder() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def is_present() -> bool:
    return config_folder().is_dir() or bool(shutil.which("copilot"))


def install(plan: Plan, launcher: Launcher, language: str | None) -> None:
    folder = config_folder()
    record, config = read_object(folder / _RECORD), read_object(folder / _SERVERS)
    record.setdefault("layout", layout_of(folder / _SERVERS))
    record.setdefault("had_servers", "mcpServers" in config)
    installation.install_instructions(plan, folder / _RULES, record, language)
    plan.write(folder / _RECORD, json_text(record))
    # A hook that fails would deny every call.
    run = {
        "type": "command",
        _SHELL: installation.harmless_line(launcher.hook(HOST)),
        "timeoutSec": 5,
    }
    hooks = {name: [{**run, "matcher": tools} if tools else run] for name, tools in _EVENTS.items()}
    plan.write(folder / _HOOKS, json_text({"version": 1, "hooks": hooks}))
    command, *arguments = launcher.cli("mcp", "--no-instructions")
    server = {"type": "local", "command": command, "args": arguments, "tools": ["*"]}
    if config.setdefault("mcpServers", {}).get("jamwai") != server:
        config["mcpServers"]["jamwai"] = server
        plan.write(folder / _SERVERS, json_text(config))


def uninstall(plan: Plan) -> None:
    folder = config_folder()
    if not (record := read_object(folder / _RECORD)):
        return
    installation.uninstall_instructions(plan, folder / _RULES, record)
    config = read_object(folder / _SERVERS)
    config.get("mcpServers", {}).pop("jamwai", None)
    if not (config.get("mcpServers") or record["had_servers"]):
        config.pop("mcpServers", None)
    if config or record["layout"]:
        plan.write(folder / _SERVERS, laid_out(config, record["layout"]))
    else:
        plan.remove(folder / _SERVERS)
    for name in (_HOOKS, _RECORD):
        plan.remove(folder / name)
    plan.folders += [(folder / name).parent for name in (_HOOKS, _RULES, _RECORD)]


def probe() -> Probe | None:
    if not (config_folder() / _RECORD).exists():
        return None
    try:
        line = read_object(config_folder() / _HOOKS)["hooks"]["preToolUse"][0][_SHELL]
    except LookupError as error:
        raise InvalidInput(f"{_HOOKS} is missing or incomplete.") from error
    return Probe(installation.in_shell(line), {"hookName": "ping", "cwd": str(Path.home())})
