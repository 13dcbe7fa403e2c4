"""Installing into OpenCode: one plugin file, which adds the rest. No configuration is edited."""

import json
import os
import re
import shutil
from pathlib import Path

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_protocols import installation, instructions
from jamwai_protocols.host import Probe
from jamwai_protocols.installation import Launcher, Plan
from jamwai_protocols.json_files import json_text, read_object

from .adapter import HOST

_SIDE_CALLS = ["You are a title generator", "You are a context summarization agent"]


def config_folder() -> Path:
    return (
        Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser().absolute() / "opencode"
    )


def is_present() -> bool:
    return config_folder().is_dir() or bool(shutil.which("opencode"))


def _plugin() -> Path:
    return config_folder() / "plugins" / "jamwai.js"


def install(plan: Plan, launcher: Launcher, language: str | None) -> None:
    own = config_folder() / "jamwai"
    record = read_object(own / "installed.json")
    installation.install_instructions(plan, own / instructions.FILE, record, language)
    plan.write(own / "installed.json", json_text(record))
    setup = {
        "hook": launcher.hook(HOST),
        "mcp": launcher.cli("mcp", "--no-instructions"),
        "instructions": str(own / instructions.FILE),
        "commands": {
            name: {"description": description, "template": instructions.command_body(name)}
            for name, (description, _) in instructions.COMMANDS.items()
        },
        "sideCalls": _SIDE_CALLS,
        "missing": "Jamwai: memory is down, as its hook cannot be run. Run `jamwai setup` again.",
    }
    bridge = Path(__file__).with_name("bridge.js").read_text(encoding="utf-8")
    plan.write(_plugin(), bridge.replace("/*SETUP*/ null", json.dumps(setup)))


def uninstall(plan: Plan) -> None:
    own = config_folder() / "jamwai"
    installation.uninstall_instructions(
        plan, own / instructions.FILE, read_object(own / "installed.json")
    )
    plan.remove(own / "installed.json")
    plan.remove(_plugin())
    plan.folders += [own, _plugin().parent]


def probe() -> Probe | None:
    if not (_plugin().exists() or (config_folder() / "jamwai/installed.json").exists()):
        return None
    if not (found := re.search(r"^const SETUP = (\{.*\});$", read_text(_plugin()), re.M)):
        raise InvalidInput(f"{_plugin()} is incomplete.")
    if '"before_tool"' not in read_text(_plugin()):
        raise InvalidInput(installation.NO_GUARD_HOOK)
    return Probe(json.loads(found[1])["hook"], {"event": "ping", "directory": str(Path.home())})
