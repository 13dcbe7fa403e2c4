"""A host's set-up: the edits that it lists are applied, checked and undone here."""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jamwai_core.errors import InvalidInput
from jamwai_core.text.normal import digest

from .. import instructions
from .edits import Edit
from .launcher import Launcher
from .plan import Plan
from .record import read_record

ASKED_ABOUT = ("forget", "export_memory")  # the tools that keep the host's permission prompt


class Probe(NamedTuple):
    """Tells `doctor` how to try a host's hook, and what the host's own settings say about it."""

    command: list[str]
    payload: dict[str, str]  # pings through it
    obstacle: str = ""  # what the user has to do before the host runs the hooks
    advice: str = ""  # what they should do, though Jamwai works without it


def hook_group(matcher: str | None, hook: Mapping[str, object]) -> dict[str, object]:
    """Return a group of one command hook, in the shape that most hosts take from Claude Code."""
    return {**({"matcher": matcher} if matcher else {}), "hooks": [{"type": "command", **hook}]}


@dataclass(frozen=True)
class Setup:
    """Puts Jamwai into one host and takes it out again, by the edits that the host lists."""

    program: str
    folder: Callable[[], Path]  # of the host's configuration
    edits: Callable[[Path, Launcher], Iterable[Edit]]
    probe: Callable[[Path, Launcher], Probe]
    record: str = "jamwai/installed.json"

    def is_present(self) -> bool:
        """Return whether the host is on this machine."""
        return self.folder().is_dir() or bool(shutil.which(self.program))

    def is_installed(self) -> bool:
        """Return whether Jamwai has been set up in the host."""
        return (self.folder() / self.record).exists()

    def install(self, plan: Plan, launcher: Launcher, language: str | None) -> None:
        """Plan every edit. The record comes first, so that a set-up cut short can be undone."""
        record = read_record(path := self.folder() / self.record)
        locale = os.environ.get("LC_ALL") or os.environ.get("LANG") or ""
        record.language = language or record.language or ("th" if locale.startswith("th") else "en")
        plan.changes[path] = b""  # holds its place in the order
        for edit in self.edits(self.folder(), launcher):
            edit.apply(plan, record)
        record.instructions = digest(instructions.text(record.language))
        plan.write_text(path, record.text())

    def outdated(self, launcher: Launcher) -> list[Path]:
        """List the paths at which an edit is missing, or not as set-up would write it today."""
        record = read_record(self.folder() / self.record)
        record.language = record.language or "en"
        edits = self.edits(self.folder(), launcher)
        return sorted({edit.path for edit in edits if not edit.check(record)})

    def uninstall(self, plan: Plan, launcher: Launcher) -> None:
        """Plan to undo every edit. Without a record, only what is plainly Jamwai's is removed."""
        folder = self.folder()
        record = read_record(folder / self.record)
        try:
            for edit in reversed([Edit(folder / self.record), *self.edits(folder, launcher)]):
                edit.undo(plan, record)
        except InvalidInput as error:
            if not record.is_new:
                raise
            plan.notes.append(f"Anything of Jamwai's in {folder}: {error}")
        parents = (parent for path in plan.changes for parent in path.parents)
        plan.folders += {parent for parent in parents if folder in parent.parents}
