"""Installing into OpenCode: one plugin file, which adds the rest. No configuration is edited."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from jamwai_protocols import instructions
from jamwai_protocols.host_kit.edits import (
    Edit,
    InstructionsFile,
    WholeFile,
)
from jamwai_protocols.host_kit.installation import Probe, Setup
from jamwai_protocols.host_kit.launcher import Launcher

from .adapter import HOST

_SIDE_CALLS = ["You are a title generator", "You are a context summarization agent"]


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return (
        Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser().absolute() / "opencode"
    )


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    yield InstructionsFile(rules := folder / "jamwai" / instructions.FILE)
    setup = {
        "hook": launcher.hook(HOST),
        "mcp": launcher.server(),
        "instructions": str(rules),
        "commands": {
            name: {"description": description, "template": instructions.command_body(name)}
            for name, (description, _) in instructions.COMMANDS.items()
        },
        "sideCalls": _SIDE_CALLS,
        "missing": "Jamwai: memory is down, as its hook cannot be run. Run `jamwai setup` again.",
    }
    bridge = Path(__file__).with_name("bridge.js").read_text(encoding="utf-8")
    yield WholeFile(
        folder / "plugins/jamwai.js", bridge.replace("/*SETUP*/ null", json.dumps(setup))
    )


def _probe(folder: Path, launcher: Launcher) -> Probe:
    return Probe(launcher.hook(HOST), {"event": "ping", "directory": str(Path.home())})


SETUP = Setup("opencode", config_folder, _edits, _probe)
