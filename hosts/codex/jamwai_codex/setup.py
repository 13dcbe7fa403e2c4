"""Putting Jamwai into Codex: entries in `hooks.json` and `config.toml`, and a block in AGENTS.md.

Codex runs a hook only once the user has trusted its entry, so an entry never changes or moves.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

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
from jamwai_protocols.host_kit.tool_calls import GUARDED_NAMES

from .adapter import HOST


class _Entry(NamedTuple):
    """One of our groups in `hooks.json`."""

    event: str
    matcher: str | None = None
    flags: tuple[str, ...] = ()  # they tell it from another of ours at the same event
    is_optional: bool = False  # Jamwai works without it, as it must until an upgrade is trusted
    seconds: int = 5

    @property
    def mark(self) -> re.Pattern[str]:
        """What finds the entry in the file."""
        rest = f".*{self.flags[0]}" if self.flags else f"(?!.*{_FOR_MCP})"
        return re.compile(rf"jamwai[-.]hook\S* '?codex{rest}")


_FOR_MCP = "--for-mcp"
_ENTRIES = [
    *map(_Entry, ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop")),
    _Entry("PreToolUse", "Bash|Edit|Write|apply_patch"),
    _Entry("PreToolUse", f"mcp__{GUARDED_NAMES}", (_FOR_MCP,), is_optional=True),
    _Entry("SessionEnd", is_optional=True, seconds=3),  # Codex allows it no more
]
_TRUST = "Start `codex`, and at “Hooks need review” trust Jamwai's. Until then it skips them."


def config_folder() -> Path:
    """Return the folder that holds the host's configuration for this user."""
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


@dataclass
class _Hook(JsonEntry):
    """Is one of our entries in `hooks.json`, where Codex knows each entry by its position."""

    is_optional: bool = False

    def apply(self, plan: Plan, record: SetupRecord) -> None:
        """Write the entry, and tell the user to trust it if it is new or has changed."""
        before = plan.read(self.path)
        super().apply(plan, record)
        if plan.read(self.path) != before and _TRUST not in plan.notes:
            plan.notes.append(_TRUST)

    def check(self, record: SetupRecord) -> bool:
        """Return whether the entry is in place, or need not be."""
        return self.is_optional or super().check(record)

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


def _groups(folder: Path, entry: _Entry) -> list[tuple[int, Json]]:
    """Return an entry's group of hooks with its position, if it is in the file."""
    groups = read_object(folder / "hooks.json", "hooks").get(entry.event)
    groups = groups if isinstance(groups, list) else []
    return [(at, group) for at, group in enumerate(groups) if entry.mark.search(str(group))][-1:]


def _hook(folder: Path, launcher: Launcher, entry: _Entry) -> _Hook:
    line = harmless_line([*launcher.hook(HOST), *entry.flags])
    hook = {"type": "command", "command": line, "timeout": entry.seconds}
    path, steps = folder / "hooks.json", ("hooks", entry.event, entry.mark)
    if any(len(group["hooks"]) > 1 for _, group in _groups(folder, entry)):  # with the user's
        return _Hook(path, (*steps, "hooks", entry.mark), hook, is_optional=entry.is_optional)
    return _Hook(path, steps, hook_group(entry.matcher, hook), is_optional=entry.is_optional)


def _edits(folder: Path, launcher: Launcher) -> Iterator[Edit]:
    yield from (_hook(folder, launcher, entry) for entry in _ENTRIES)
    command, *arguments = launcher.server()
    passed = lookup(_config(folder), "mcp_servers", "jamwai").get("env_vars", [])
    passed = passed if "JAMWAI_DISABLE" in passed else [*passed, "JAMWAI_DISABLE"]
    server = {"command": command, "args": arguments, "env_vars": passed}
    yield TomlTable(folder / "config.toml", "mcp_servers", "jamwai", server, conflicts=("url",))
    yield MarkedBlock(folder / "AGENTS.md")
    if Plan().read(override := folder / "AGENTS.override.md").strip():  # it hides AGENTS.md
        yield MarkedBlock(override)


def _is_trusted(folder: Path, entry: _Entry) -> bool:
    """Return whether Codex's record of trust holds the hash of our entry as it now stands."""
    label = re.sub("(?<=.)(?=[A-Z])", "_", entry.event).lower()
    states = lookup(_config(folder), "hooks", "state")
    for at, group in _groups(folder, entry):
        index, hook = next(
            pair for pair in enumerate(group["hooks"]) if entry.mark.search(str(pair[1]))
        )
        identity = {**group, "event_name": label, "hooks": [{"async": False, **hook}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        for path in (folder.absolute(), folder.resolve()):
            state = states.get(f"{path / 'hooks.json'}:{label}:{at}:{index}", {})
            if state.get("trusted_hash") == f"sha256:{sha256(text.encode()).hexdigest()}":
                return bool(state.get("enabled", True))
    return False


def _probe(folder: Path, launcher: Launcher) -> Probe:
    untrusted = [entry for entry in _ENTRIES if not _is_trusted(folder, entry)]
    obstacle = "" if all(entry.is_optional for entry in untrusted) else _TRUST
    if not lookup(_config(folder), "features").get("hooks", True):
        obstacle = "Run `codex features enable hooks`."
    advice = (
        "For Jamwai to see MCP tools' calls and a session's end, run `jamwai setup`, start `codex`"
        " and trust the hooks that it lists."
    )
    ping = {"hook_event_name": "Ping", "cwd": str(Path.home())}
    return Probe(in_shell(launcher.hook(HOST)), ping, obstacle, advice if untrusted else "")


SETUP = Setup("codex", config_folder, _edits, _probe)
