"""Installing into Claude Code: a local marketplace, two entries in settings.json, a rules file."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from jamwai_protocols import instructions
from jamwai_protocols.host_kit.edits import (
    Edit,
    InstructionsFile,
    JsonEntry,
    WholeFile,
    WholeFolder,
)
from jamwai_protocols.host_kit.installation import Probe, Setup
from jamwai_protocols.host_kit.json_files import json_text, parse_object, read_object
from jamwai_protocols.host_kit.launcher import Launcher
from jamwai_protocols.host_kit.plan import Plan
from jamwai_protocols.host_kit.record import SetupRecord

from . import plugin
from .adapter import HOST

_PLUGIN = "jamwai@jamwai"
_MARKETPLACE = ("extraKnownMarketplaces", "jamwai")


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def _is_ours(marketplace: object) -> bool:
    return json.dumps(str(config_folder() / "jamwai" / "marketplace")) in json.dumps(marketplace)


class _PluginNotes(Edit):
    """Stands for what Claude Code notes in files of its own when it first loads a plugin."""

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Remove those notes, unless the plugin came from a marketplace that the user added."""
        known, settings = self.path / "known_marketplaces.json", self.path.parent / "settings.json"
        if _is_ours(read_object(known, "jamwai")):
            ours = SetupRecord(is_new=False, found={known.name: "{}", "plugins": ""})
            JsonEntry(known, ("jamwai",), None).undo(plan, ours)
            JsonEntry(self.path / "installed_plugins.json", ("plugins", _PLUGIN), None).undo(
                plan, ours
            )
            for name in ("cache/jamwai", "data/jamwai-jamwai"):
                plan.remove(self.path / name)
        if parse_object(plan.read_text(settings), settings).get("enabledPlugins", {}).get(_PLUGIN):
            command = f"claude plugin uninstall {_PLUGIN}"
            plan.notes.append(f"The plugin that you added to Claude Code remains: `{command}`.")


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    own, settings = folder / "jamwai", folder / "settings.json"
    hook, server = launcher.hook(HOST), launcher.server()
    yield _PluginNotes(folder / "plugins")
    yield WholeFile(own / "launcher.json", json_text({"hook": hook, "mcp": server}))
    files = {f"plugin/{name}": text for name, text in plugin.files(hook, server).items()}
    files[".claude-plugin/marketplace.json"] = plugin.marketplace("./plugin")
    yield WholeFolder(own / "marketplace", files)
    yield InstructionsFile(folder / "rules" / f"jamwai-{instructions.FILE}")
    # Whoever added the repository as a marketplace keeps it. That copy reads launcher.json.
    listed = read_object(settings, *_MARKETPLACE)
    is_users = bool(listed) and not _is_ours(listed)
    if not is_users:
        source = {"source": {"source": "directory", "path": str(own / "marketplace")}}
        yield JsonEntry(settings, _MARKETPLACE, listed or source)
    yield JsonEntry(settings, ("enabledPlugins", _PLUGIN), value=True, may_be_users=is_users)


def _probe(folder: Path, launcher: Launcher) -> Probe:
    is_off = read_object(path := folder / "settings.json").get("disableAllHooks")
    obstacle = f"Take disableAllHooks out of {path}." if is_off else ""
    return Probe(
        launcher.hook(HOST), {"hook_event_name": "Ping", "cwd": str(Path.home())}, obstacle
    )


SETUP = Setup("claude", config_folder, _edits, _probe)
