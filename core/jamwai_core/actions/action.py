"""One tool call as triggers and guards see it: its commands, and its paths from the root."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..repository import locate
from . import programs, shell
from .patterns import Words
from .shell import Command

_LIKE_A_PATH = re.compile(r"(?!\w+://)[^\s$`|;<>=]{0,250}[./][^\s$`|;<>=]{0,250}")
_MOST_PATHS = 200
_LONGEST_PATH = 1000


class Checkout:
    """Spells paths from the root, in whichever worktree of the project they lie."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self._place = locate(directory)
        self._folders: dict[str, str] = {}

    def path(self, written: str, folder: str = "") -> str:
        """A path outside the project stays absolute, and the root itself is `.`."""
        parts = (self.directory, folder, written[:_LONGEST_PATH])
        spelt = (os.path.expanduser(part.replace("\0", "").replace("\\", "/")) for part in parts)
        whole = os.path.normpath(os.path.join(*spelt))
        parent, name = (whole, "") if os.path.isdir(whole) else os.path.split(whole)
        if parent not in self._folders:
            self._folders[parent] = self._from_root(parent)
        return posixpath.normpath(posixpath.join(self._folders[parent], name))

    def _from_root(self, folder: str) -> str:
        real, ours, theirs = Path(os.path.realpath(folder)), self._place, locate(folder)
        if ours and theirs and theirs.git and theirs.root == ours.root:
            ours = theirs
        if ours and real.is_relative_to(ours.tree):
            return real.relative_to(ours.tree).as_posix()
        return "/" + real.as_posix().lstrip("/")


@dataclass
class Action:
    commands: list[Command] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # all that it touches or names
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # with all that is in them, if folders

    @property
    def words(self) -> list[Words]:
        return [Words.of(one.words) for one in self.commands if one.words]


def action_of(
    checkout: Checkout, kind: str, command: str | None, paths: Sequence[str], folder: str = ""
) -> Action:
    """`kind` is a `ToolKind`, and `folder` is where the call runs."""
    if kind in ("read", "edit"):
        found = [checkout.path(one, folder) for one in paths[:_MOST_PATHS]]
        return Action(paths=found, written=found if kind == "edit" else [])
    action = Action(shell.commands_in(command) if kind == "shell" and command else [])
    for one in action.commands:
        here = posixpath.join(folder, one.folder)
        written, removed = programs.files_changed(one.words)
        for found, names in (
            (action.written, (*one.written, *written, *removed)),
            (action.removed, removed),
            (action.paths, (*one.read, *_named(one))),
        ):
            found += [checkout.path(name, here) for name in names[: _MOST_PATHS - len(found)]]
    action.paths = [one for one in dict.fromkeys([*action.paths, *action.written]) if one != "."]
    return action


def _named(command: Command) -> Iterator[str]:
    return filter(_LIKE_A_PATH.fullmatch, (w for w in command.words[1:] if not programs.is_flag(w)))
