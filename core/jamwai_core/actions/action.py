"""One tool call as triggers and guards see it: its commands, and its paths from the root."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import bracex

from ..projects.repository import locate
from . import programs, shell
from .patterns import Words
from .shell import Command

_LIKE_A_PATH = re.compile(r"(?!\w+://)[^\s$`|;<>=]{0,250}[./][^\s$`|;<>=]{0,250}")
_WILD = re.compile(r"[*?[]")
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
    edits: list[int] = field(default_factory=list)  # the places of commands that change the project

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
    for place, one in enumerate(action.commands):
        here = posixpath.join(folder, one.folder, programs.folder_of(one.words))
        written, removed = programs.files_changed(one.words)
        changed = _spelt(
            checkout, (*one.written, *written), here, _MOST_PATHS - len(action.written)
        )
        gone = _spelt(checkout, removed, here, _MOST_PATHS - len(action.removed))
        action.written += [*changed, *gone]
        action.removed += gone
        named = (*one.read, *_named(one))[: max(0, _MOST_PATHS - len(action.paths))]
        action.paths += [checkout.path(name, here) for name in named]
        if any(map(is_edit, (*changed, *gone))):
            action.edits.append(place)
    action.paths = [one for one in dict.fromkeys([*action.paths, *action.written]) if one != "."]
    return action


def is_edit(path: str) -> bool:
    """Return whether writing there changes the project, so that a check has to pass again."""
    return not (path.startswith("/") or path.endswith((".log", ".out")))


def _spelt(checkout: Checkout, names: Sequence[str], folder: str, most: int) -> list[str]:
    """Return the paths that the shell would make of these words."""
    every = (one for name in names for one in _expanded(checkout, shell.anchored(name), folder))
    return [checkout.path(one, folder) for one in islice(every, max(0, most))]


def _expanded(checkout: Checkout, word: str, folder: str) -> Iterator[str]:
    try:
        alternatives = (
            bracex.expand(word, keep_escapes=True, limit=_MOST_PATHS) if "{" in word else [word]
        )
    except bracex.ExpansionLimitException:
        alternatives = [word]
    for one in alternatives:
        yield one
        if _WILD.search(one) and not one.startswith("/") and "\0" not in one + folder:
            yield from glob.iglob(one, root_dir=os.path.join(checkout.directory, folder))


def _named(command: Command) -> Iterator[str]:
    return filter(_LIKE_A_PATH.fullmatch, (w for w in command.words[1:] if not programs.is_flag(w)))
