"""Installing into Claude Code: a local marketplace, two entries in settings.json, a rules file."""

import json
import os
import re
import shutil
from pathlib import Path

from jamwai_core.errors import InvalidInput
from jamwai_protocols import installation, instructions
from jamwai_protocols.host import Probe
from jamwai_protocols.installation import Launcher, Plan
from jamwai_protocols.json_files import json_text, laid_out, layout_of, read_object
from jamwai_protocols.wire import Json

from . import plugin
from .adapter import HOST

_PLUGIN = "jamwai@jamwai"
_ENTRIES = (("extraKnownMarketplaces", "jamwai"), ("enabledPlugins", _PLUGIN))


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def is_present() -> bool:
    return config_folder().is_dir() or bool(shutil.which("claude"))


def _rules() -> Path:
    return config_folder() / "rules" / f"jamwai-{instructions.FILE}"


def _settings() -> tuple[Path, Json]:
    path = config_folder() / "settings.json"
    settings = read_object(path)
    for table, _ in _ENTRIES:
        if not isinstance(settings.get(table, {}), dict):
            raise InvalidInput(
                f"{table} in {path} is not an object, so nothing was changed. Correct it first."
            )
    return path, settings


def install(plan: Plan, launcher: Launcher, language: str | None) -> None:
    own = config_folder() / "jamwai"
    path, settings = _settings()
    record = read_object(own / "installed.json")
    if "layout" not in record:  # not a copy, because the file may hold API keys
        record["layout"] = layout_of(path)
        record["before"] = {
            table: {key: value for key, value in settings[table].items() if key == name}
            for table, name in _ENTRIES
            if table in settings
        }
    hook, server = launcher.hook(HOST), launcher.cli("mcp", "--no-instructions")
    plan.bundles.append(own / "marketplace")
    plan.write(own / "launcher.json", json_text({"hook": hook, "mcp": server}))
    plan.write(own / "marketplace/.claude-plugin/marketplace.json", plugin.marketplace("./plugin"))
    for name, text in plugin.files(hook, server).items():
        plan.write(own / "marketplace/plugin" / name, text)
    installation.install_instructions(plan, _rules(), record, language)
    plan.write(own / "installed.json", json_text(record))
    wanted = json.loads(json.dumps(settings))
    # Whoever added the repository as a marketplace keeps it. That copy reads launcher.json.
    source = {"source": {"source": "directory", "path": str(own / "marketplace")}}
    wanted.setdefault("extraKnownMarketplaces", {}).setdefault("jamwai", source)
    wanted.setdefault("enabledPlugins", {})[_PLUGIN] = True
    if wanted != settings:
        plan.write(path, json_text(wanted))


def _is_ours(marketplace: object) -> bool:
    return json.dumps(str(config_folder() / "jamwai" / "marketplace")) in json.dumps(marketplace)


def uninstall(plan: Plan) -> None:
    folder = config_folder()
    path, settings = _settings()
    record = read_object(folder / "jamwai/installed.json")
    if _is_ours(settings.get("extraKnownMarketplaces", {}).get("jamwai")):
        before = record.get("before", {})
        for table, name in _ENTRIES:
            entries = settings.setdefault(table, {})
            if name in before.get(table, {}) and not _is_ours(before[table]):
                entries[name] = before[table][name]
            else:
                entries.pop(name, None)
            if not entries and table not in before:
                del settings[table]
        if settings or record.get("layout") is not None:
            plan.write(path, laid_out(settings, record.get("layout")))
        else:
            plan.remove(path)
    elif settings.get("enabledPlugins", {}).get(_PLUGIN):
        plan.notes.append(
            "The plugin that you added to Claude Code remains:"
            f" `claude plugin uninstall {_PLUGIN}`."
        )
    _forget_in_host(plan, folder / "plugins")
    installation.uninstall_instructions(plan, _rules(), record)
    plan.remove(folder / "jamwai")
    plan.folders += [_rules().parent]


def _forget_in_host(plan: Plan, plugins: Path) -> None:
    """Claude Code notes a plugin in files of its own when it first loads it."""
    known = read_object(plugins / "known_marketplaces.json")
    if not _is_ours(known.pop("jamwai", None)):
        return
    plan.write(plugins / "known_marketplaces.json", json_text(known))
    installed = read_object(plugins / "installed_plugins.json")
    if installed.get("plugins", {}).pop(_PLUGIN, None):
        plan.write(plugins / "installed_plugins.json", json_text(installed))
    for own in ("cache/jamwai", "data/jamwai-jamwai"):
        plan.remove(plugins / own)


def probe() -> Probe | None:
    own = config_folder() / "jamwai"
    if not own.exists():
        return None
    settings = _settings()[1]
    if not settings.get("enabledPlugins", {}).get(_PLUGIN) or settings.get("disableAllHooks"):
        raise InvalidInput("Claude Code's settings.json turns the plugin or its hooks off.")
    try:
        hooks = read_object(own / "marketplace/plugin/hooks/hooks.json")["hooks"]
        hook = hooks["UserPromptSubmit"][0]["hooks"][0]
        if not any(
            re.search(one.get("matcher", ""), "Bash") for one in hooks.get("PreToolUse", ())
        ):
            raise InvalidInput(installation.NO_GUARD_HOOK)
        ping = {"hook_event_name": "Ping", "cwd": str(Path.home())}
        return Probe([hook["command"], *hook["args"]], ping)
    except LookupError as error:
        raise InvalidInput("The plugin's hooks.json is missing or incomplete.") from error
