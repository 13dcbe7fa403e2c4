"""One tool call as triggers and guards see it: its commands, and its paths from the root."""

import glob
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NotRequired, TypedDict

import bracex

from ..projects.repository import Place, locate
from . import finding, programs, shell, spellings
from .shell import Command
from .spellings import Words

_LIKE_A_PATH = re.compile(r"(?!\w+://)[^\s$`|;<>=]{0,250}[./][^\s$`|;<>=]{0,250}")
_WILD = re.compile(r"[*?[]")
_MOST_NAMED = 200  # paths that a call only mentions, which fire triggers
_MOST_EXPANDED = 5000  # paths that one word with a wildcard or braces stands for
_LONGEST_PATH = 1000


class TextEdit(TypedDict):
    """The text that a call puts into a file."""

    path: str
    new: str
    old: NotRequired[str]  # what it replaces; without it, the new text is the whole file


class Checkout:
    """Spells paths from the root of a working tree.

    By default that is the tree around `directory`, and the project's other worktrees count as it.
    `only` names one tree, and everything else lies outside.
    """

    def __init__(self, directory: str, only: Place | None = None) -> None:
        """Find the working tree around a directory, or keep to the one that is given."""
        self.directory = directory
        self.place = only or locate(directory)
        self.others: dict[Path, Place] = {}  # the other repositories that a path has led to
        self._is_strict = only is not None
        self._folders: dict[str, tuple[str, Place | None]] = {}

    def path(self, written: str, folder: str = "") -> str:
        """Spell a path. One outside the project stays absolute, and the root itself is `.`."""
        whole = self.absolute(written, folder)
        parent, name = (whole, "") if os.path.isdir(whole) else os.path.split(whole)
        return posixpath.normpath(posixpath.join(self._folder(parent)[0], name))

    def absolute(self, written: str, folder: str = "") -> str:
        """Return the whole path of what was written in a folder."""
        parts = (self.directory, folder, written[:_LONGEST_PATH])
        spelt = (os.path.expanduser(part.replace("\0", "").replace("\\", "/")) for part in parts)
        return os.path.normpath(os.path.join(*spelt))

    def runs_here(self, folder: str) -> bool:
        """Return whether a command in a folder, given by its whole path, is this tree's business.

        One outside every repository counts for the tree in which the session began.
        """
        spelt, other = self._folder(folder)
        if not self._is_strict or self.place is None:
            return True
        is_inside = not spelt.startswith("/")
        if other is None:
            return is_inside or self.place == locate(self.directory)
        return is_inside and not self.place.git

    def _folder(self, folder: str) -> tuple[str, Place | None]:
        """Return a folder as it is spelt from the root, and the other repository that holds it."""
        if folder not in self._folders:
            real, ours = Path(os.path.realpath(folder)), self.place
            theirs = ours if ours and real == ours.tree else locate(folder)
            other = theirs if theirs and theirs.git and theirs != ours else None
            if other:
                self.others[other.tree] = other
                if ours and other.root == ours.root:  # another worktree, perhaps inside this one
                    ours = None if self._is_strict else other
            if ours and real.is_relative_to(ours.tree):
                self._folders[folder] = real.relative_to(ours.tree).as_posix(), other
            else:
                self._folders[folder] = "/" + real.as_posix().lstrip("/"), other
        return self._folders[folder]


@dataclass
class Step:
    """A command of a call, with what it does to the checkout."""

    command: Command
    place: int  # in the line
    folder: str  # where it works, as a whole path
    written: list[str] = field(default_factory=list)  # what it takes away too
    removed: list[str] = field(default_factory=list)  # with all that is in them, if folders


@dataclass
class Action:
    """What a call does in one working tree."""

    checkout: Checkout
    line: str = ""  # a shell call's, whole
    steps: list[Step] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # all that it touches or names
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    texts: list[TextEdit] = field(default_factory=list)

    @property
    def words(self) -> list[Words]:
        """Its commands, read by the shipped spellings."""
        read = spellings.shipped().read
        return [read(step.command.words) for step in self.steps if step.command.words]


def action_of(
    checkout: Checkout,
    kind: str,
    command: str | None,
    paths: Sequence[str],
    folder: str = "",
    texts: Sequence[TextEdit] = (),
    *,
    names_files: bool = True,
) -> Action:
    """Work out what a call does. `kind` is a `ToolKind`, and `folder` is where the call runs.

    Without `names_files`, the paths that a command only mentions are left out, which is quicker.
    """
    if kind in ("read", "edit"):
        found = [checkout.path(path, folder) for path in paths]
        placed: list[TextEdit] = [
            {**text, "path": checkout.path(text["path"], folder)} for text in texts
        ]
        return Action(checkout, paths=found, written=found if kind == "edit" else [], texts=placed)
    action = Action(checkout, command or "" if kind == "shell" else "")
    for place, own in enumerate(shell.commands_in(action.line) if action.line else ()):
        here = posixpath.join(folder, own.folder, shell.anchored(programs.folder_of(own.words)))
        step = _step(checkout, own, place, here)
        action.written += step.written
        action.removed += step.removed
        action.texts += texts_of(step)
        named = (*own.read, *_named(own))[: max(0, _MOST_NAMED - len(action.paths))]
        action.paths += [checkout.path(name, here) for name in named if names_files]
        if not checkout.runs_here(step.folder):
            step.command = Command(())  # only what it writes here counts
        action.steps.append(step)
    every = dict.fromkeys([*action.paths, *action.written[:_MOST_NAMED]])
    action.paths = [path for path in every if path != "."]
    return action


def actions_of(
    directory: str,
    kind: str,
    command: str | None,
    paths: Sequence[str],
    folder: str = "",
    texts: Sequence[TextEdit] = (),
) -> list[Action]:
    """Return what a call does in each working tree that it touches, the session's own first."""
    home = Checkout(directory, locate(directory))
    first = action_of(home, kind, command, paths, folder, texts)
    others = (Checkout(directory, place) for place in home.others.values())
    return [first, *(action_of(other, kind, command, paths, folder, texts) for other in others)]


def _step(checkout: Checkout, command: Command, place: int, folder: str) -> Step:
    words, absolute = command.words, checkout.absolute(".", folder)
    if command.fed_by[:1] == ("find",) and words[:1] != ("xargs",):
        written, removed = programs.files_changed((*words, "{}"))
        finder = command.fed_by
    elif words[:1] == ("find",):
        inner = [word for word in programs.started_by(words)[0] if word not in (";", "+")]
        written, removed = programs.files_changed(inner)
        written, removed = (
            (["{}"] if "{}" in written else []),
            (["{}"] if "{}" in removed or "-delete" in words else []),
        )
        finder = words
    else:
        written, removed, finder = *programs.files_changed(words), ()

    def spelt(names: Sequence[str]) -> list[str]:
        every = (path for name in names for path in _expanded(name, absolute, finder))
        return [checkout.path(path, absolute) for path in every]

    gone = spelt(removed)
    # The folders that `find` looks in count as changed, as a guard may cover them whole.
    searched = finding.roots(finder) if finder and "{}" in (*written, *removed) else ()
    changed = spelt([*command.written, *written]) + [own for own in spelt(searched) if own != "."]
    return Step(command, place, absolute, [*changed, *gone], gone)


def texts_of(step: Step) -> Iterator[TextEdit]:
    """Yield the text that a command puts into each file, if the line shows it."""
    command = step.command
    if command.stdin is not None and command.words[:1] in ((), ("tee",)):
        appends = command.appends or "-a" in command.words or "--append" in command.words
        for path in step.written:
            text: TextEdit = {"path": path, "new": command.stdin}
            yield {**text, "old": ""} if appends else text


def is_edit(path: str) -> bool:
    """Return whether writing there changes the project, so that a check has to pass again."""
    return not (path.startswith(("/", ".git/")) or path.endswith((".log", ".out")))


def _expanded(word: str, folder: str, finder: Sequence[str]) -> Iterator[str]:
    """Yield the paths that the shell, or `find`, would make of a word."""
    if word == "{}":
        yield from finding.found(finder, folder) if finder else ()
        return
    word = shell.anchored(word)
    try:
        spelt = (
            bracex.expand(word, keep_escapes=True, limit=_MOST_EXPANDED) if "{" in word else [word]
        )
    except bracex.ExpansionLimitException:
        spelt = [word]
    for alternative in spelt:
        yield alternative
        if _WILD.search(alternative) and "\0" not in alternative and not word.startswith("/$"):
            yield from islice(glob.iglob(alternative, root_dir=folder), _MOST_EXPANDED)


def _named(command: Command) -> Iterator[str]:
    arguments = (word for word in command.words[1:] if not spellings.is_flag(word))
    return filter(_LIKE_A_PATH.fullmatch, arguments)
