"""Putting Jamwai into Codex: entries in `hooks.json` and `config.toml`, and a block in AGENTS.md.

Codex runs a hook only once the user has trusted its entry, so an entry never changes or moves.
"""

import copy
import os
import re
import shutil
import tomllib
from pathlib import Path

import tomlkit

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_protocols import installation, instructions
from jamwai_protocols.host import Probe
from jamwai_protocols.installation import Launcher, Plan
from jamwai_protocols.json_files import json_text, laid_out, layout_of, read_object
from jamwai_protocols.wire import Json

from .adapter import HOST

_EVENTS = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop")),
    "PreToolUse": "Bash|Edit|Write|apply_patch",
}
_OURS = re.compile(r"jamwai[-.]hook\S* '?codex")
_BLOCK = re.compile(r"(?s)\n?<!-- jamwai -->\n.*?<!-- /jamwai -->\n")
_TRUST = "Start `codex`, and at “Hooks need review” trust Jamwai's. Until then it skips them."


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def is_present() -> bool:
    return config_folder().is_dir() or bool(shutil.which("codex"))


def _as_saved(path: Path) -> str:
    return path.read_bytes().decode(errors="replace") if path.exists() else ""


def _config() -> Json:
    path = config_folder() / "config.toml"
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML ({error}). Correct it first.") from error


def _place(groups: list[Json]) -> int | None:
    ours = (at for at, group in enumerate(groups) if _OURS.search(str(group.get("hooks"))))
    return next(ours, None)


def _without_server(record: Json) -> str:
    text = _as_saved(config_folder() / "config.toml")
    if record.get("server") and record["server"] in text:
        return text.replace(record["server"], "")
    if "jamwai" not in _config().get("mcp_servers", {}):
        return text
    document = tomlkit.parse(text)
    del document["mcp_servers"]["jamwai"]
    return tomlkit.dumps(document)


def install(plan: Plan, launcher: Launcher, language: str | None) -> None:
    folder = config_folder()
    record, hooks = (
        read_object(folder / "jamwai/installed.json"),
        read_object(folder / "hooks.json"),
    )
    if "layout" not in record:
        record["layout"] = layout_of(folder / "hooks.json")
        record["had"] = [one for one in ("config.toml", "AGENTS.md") if (folder / one).exists()]
    line, wanted = installation.harmless_line(launcher.hook(HOST)), copy.deepcopy(hooks)
    for event, matcher in _EVENTS.items():
        groups = wanted.setdefault("hooks", {}).setdefault(event, [])
        run = [{"type": "command", "command": line, "timeout": 5}]
        at = len(groups) if (found := _place(groups)) is None else found
        groups[at : at + 1] = [{**({"matcher": matcher} if matcher else {}), "hooks": run}]
    if wanted != hooks:
        plan.write(folder / "hooks.json", json_text(wanted))
        plan.notes.append(_TRUST)
    command, *arguments = launcher.cli("mcp", "--no-instructions")
    server = {"command": command, "args": arguments, "env_vars": ["JAMWAI_DISABLE"]}
    if _config().get("mcp_servers", {}).get("jamwai") != server:
        rest = _without_server(record)
        record["server"] = f"\n[mcp_servers.jamwai]\n{tomlkit.dumps(server)}"
        plan.write(folder / "config.toml", rest + record["server"])
    record["language"] = language or record.get("language") or installation.usual_language()
    block = f"\n<!-- jamwai -->\n{instructions.text(record['language'])}<!-- /jamwai -->\n"
    text, count = _BLOCK.subn(lambda _: block, _as_saved(folder / "AGENTS.md"))
    plan.write(folder / "AGENTS.md", text if count else text + block)
    plan.write(folder / "jamwai/installed.json", json_text(record))


def uninstall(plan: Plan) -> None:
    folder = config_folder()
    if not (record := read_object(folder / "jamwai/installed.json")):
        return
    hooks = read_object(folder / "hooks.json")
    for event, groups in list(hooks.get("hooks", {}).items()):
        if (at := _place(groups)) is not None:
            del groups[at]
            if not groups:
                del hooks["hooks"][event]
    if hooks.get("hooks") or record["layout"]:
        plan.write(folder / "hooks.json", laid_out(hooks, record["layout"]))
    else:
        plan.remove(folder / "hooks.json")
    rests = {
        "config.toml": _without_server(record),
        "AGENTS.md": _BLOCK.sub("", _as_saved(folder / "AGENTS.md")),
    }
    for name, rest in rests.items():
        if rest.strip() or name in record["had"]:
            plan.write(folder / name, rest)
        else:
            plan.remove(folder / name)
    plan.remove(folder / "jamwai")


def probe() -> Probe | None:
    if not (config_folder() / "jamwai").exists():
        return None
    path = config_folder() / "hooks.json"
    hooks = read_object(path).get("hooks", {})
    places = {event: _place(hooks.get(event, [])) for event in _EVENTS}
    if None in places.values():
        raise InvalidInput(f"Some of Jamwai's entries are missing from {path}.")
    trusted = [key.replace("_", "").lower() for key in _config().get("hooks", {}).get("state", {})]
    entries = (f"hooks.json:{event.lower()}:{at}:0" for event, at in places.items())
    is_trusted = all(any(key.endswith(entry) for key in trusted) for entry in entries)
    line = hooks["Stop"][places["Stop"]]["hooks"][0]["command"]
    ping = {"hook_event_name": "Ping", "cwd": str(Path.home())}
    return Probe(installation.in_shell(line), ping, "" if is_trusted else _TRUST)
