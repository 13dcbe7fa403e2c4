"""Changes to files, whether a call announces them or git shows them."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..actions import globs


class Line(NamedTuple):
    """A line of a file. Its number counts from 1, and is None if it is not known."""

    text: str
    number: int | None = None


@dataclass(frozen=True)
class ChangedFile:
    """A file that is changed, created or removed."""

    path: str
    added: Callable[[], Sequence[Line] | None] = lambda: None  # its new lines, if they are known
    was_committed: Callable[[], bool | None] = lambda: None  # None if that cannot be told
    is_folder: bool = False  # it is removed with all that is in it
    time: int = 0  # nanoseconds; 0 for a change that a call is only about to make
    is_named: bool = True  # by a call; otherwise it only happened while one ran
    is_removed: bool = False  # by the call that announces it

    @property
    def remedy(self) -> str:
        """The key of the message that says what to do if this change breaks a rule."""
        if not self.time:
            return "do_otherwise"
        return "undo_it" if self.is_named else "undo_it_if_yours"


class Changes:
    """A set of changed files, in which lists of globs are quickly looked up."""

    def __init__(self, changes: Iterable[ChangedFile] = ()) -> None:
        """Index the changes by path. Of two for one path, the later is kept."""
        self._by_path = {change.path: change for change in changes}
        self._index = globs.PathIndex(self._by_path)
        self._folders = [change for change in self if change.is_folder]

    def __iter__(self) -> Iterator[ChangedFile]:
        """Yield the changes, one for each path."""
        return iter(self._by_path.values())

    def __len__(self) -> int:
        """Count the changed files."""
        return len(self._by_path)

    def within(self, patterns: Sequence[str]) -> list[ChangedFile]:
        """Return the changes that a list of globs covers. An empty list covers every file."""
        if not self._by_path:
            return []
        found = {path: self._by_path[path] for path in self._index.covered_by(patterns)}
        for folder in self._folders:
            if any(globs.lies_under(own, folder.path) for own in globs.positive(patterns)):
                found[folder.path] = folder
        return list(found.values())


def added_lines(before: str, after: str) -> list[Line]:
    """Return the lines that a text has gained. To move or indent a line adds none."""
    earlier, added = Counter(map(str.strip, before.splitlines())), []
    for number, text in enumerate(after.splitlines(), 1):
        earlier[text.strip()] -= 1
        if earlier[text.strip()] < 0:
            added.append(Line(text, number))
    return added


def line_hash(text: str) -> int:
    """Return a number that stands for a line, however it is indented."""
    return zlib.crc32(text.strip().encode(errors="replace"))


def fingerprint(changes: Sequence[ChangedFile]) -> str:
    """Return a text that stays the same until one of these files changes again."""
    coming = sorted(change.path for change in changes if not change.time)
    return "\0".join([str(max((change.time for change in changes), default=0)), *coming])
