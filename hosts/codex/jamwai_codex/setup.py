"""Putting Jamwai into Codex: entries in `hooks.json` and `config.toml`, and a block in AGENTS.md.

Codex runs a hook only once the user has trusted its entry, so an entry never changes or moves.
"""

import json
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from jamwai_operations.wire import Json
from jamwai_protocols.host_kit.edits import (
    Edit,
    JsonEntry,
    MarkedBlock,
)
from jamwai_protocols.host_kit.installation import Probe, Setup, hook_group
from jamwai_protocols.host_kit.json_files import children, lookup, read_object
from jamwai_protocols.host_kit.launcher import Launcher, harmless_line, in_shell
from jamwai_protocols.host_kit.plan import Plan
from jamwai_protocols.host_kit.record import SetupRecord
from jamwai_protocols.host_kit.toml_files import TomlTable, parse_toml

from .adapter import HOST

_OPTIONAL = "SessionEnd"  # Codex allows it 3 seconds at most
_EVENTS = {
    **dict.fromkeys(("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop")),
    "PreToolUse": "Bash|Edit|Write|apply_patch",
    _OPTIONAL: None,
}
_OURS = re.compile(r"jamwai[-.]hook\S* '?codex")
_TRUST = "Start `codex`, and at “Hooks need review” trust Jamwai's. Until then it skips them."


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class _Hook(JsonEntry):
    """Is one of our entries in `hooks.json`, where Codex knows each entry by its position."""

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Write the entry, and tell the user to trust it if it is new or has changed."""
        before = plan.read(self.path)
        super().apply(plan, record)
        if plan.read(self.path) != before and _TRUST not in plan.notes:
            plan.notes.append(_TRUST)

    def check(self, record: SetupRecord) -> bool:
        """Return whether the entry is in place. Jamwai works without the optional one."""
        return _OPTIONAL in self.steps or super().check(record)

    def undo(self, plan: Plan, record: SetupRecord) -> None:
        """Remove the entry. An empty group takes its place if others would move and lose trust."""
        text, spans, entry = self._read(plan)
        if (
            entry
            and isinstance(self.value, dict)
            and "hooks" in self.value
            and spans[-1] != children(text, spans[-2])[-1]
        ):
            self._replace(plan, '{"hooks": []}')
        else:
            super().undo(plan, record)


def _config(folder: Path) -> Json:
    return parse_toml(Plan().read_text(path := folder / "config.toml"), path).unwrap()


def _groups(folder: Path, event: str) -> list[tuple[int, Json]]:
    """Return our group of hooks for this event with its position, if there is one."""
    groups = read_object(folder / "hooks.json", "hooks").get(event)
    groups = groups if isinstance(groups, list) else []
    return [(at, group) for at, group in enumerate(groups) if _OURS.search(str(group))][-1:]


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    line = harmless_line(launcher.hook(HOST))
    for event, matcher in _EVENTS.items():
        hook = {"type": "command", "command": line, "timeout": 3 if event == _OPTIONAL else 5}
        if any(len(group["hooks"]) > 1 for _, group in _groups(folder, event)):  # with the user's
            yield _Hook(folder / "hooks.json", ("hooks", event, _OURS, "hooks", _OURS), hook)
        else:
            yield _Hook(folder / "hooks.json", ("hooks", event, _OURS), hook_group(matcher, hook))
    command, *arguments = launcher.server()
    passed = lookup(_config(folder), "mcp_servers", "jamwai").get("env_vars", [])
    passed = passed if "JAMWAI_DISABLE" in passed else [*passed, "JAMWAI_DISABLE"]
    server = {"command": command, "args": arguments, "env_vars": passed}
    yield TomlTable(folder / "config.toml", "mcp_servers", "jamwai", server, conflicts=("url",))
    yield MarkedBlock(folder / "AGENTS.md")
    if Plan().read(override := folder / "AGENTS.override.md").strip():  # it hides AGENTS.md
        yield MarkedBlock(override)


def _is_trusted(folder: Path, event: str) -> bool:
    """Return whether Codex's record of trust holds the hash of our entry as it now stands."""
    label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
    states = lookup(_config(folder), "hooks", "state")
    for at, group in _groups(folder, event):
        index, hook = next(pair for pair in enumerate(group["hooks"]) if _OURS.search(str(pair[1])))
        identity = {**group, "event_name": label, "hooks": [{"async": False, **hook}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        for path in (folder.absolute(), folder.resolve()):
            state = states.get(f"{path / 'hooks.json'}:{label}:{at}:{index}", {})
            if state.get("trusted_hash") == f"sha256:{sha256(text.encode()).hexdigest()}":
                return bool(state.get("enabled", True))
    return False


def _probe(folder: Path, launcher: Launcher) -> Probe:
    untrusted = {event for event in _EVENTS if not _is_trusted(folder, event)}
    obstacle = _TRUST if untrusted - {_OPTIONAL} else ""
    if not lookup(_config(folder), "features").get("hooks", True):
        obstacle = "Run `codex features enable hooks`."
    advice = (
        "For Jamwai to see a session end, run `jamwai setup`, start `codex` and trust that hook."
    )
    ping = {"hook_event_name": "Ping", "cwd": str(Path.home())}
    return Probe(in_shell(launcher.hook(HOST)), ping, obstacle, advice if untrusted else "")


SETUP = Setup("codex", config_folder, _edits, _probe)
