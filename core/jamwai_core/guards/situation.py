"""What guards are held against: a call, the end of a turn, or a commit.

This base class knows only what a call itself says. A session adds what is on disk and what has
passed, and `check` and `audit` add what git and the history show.
"""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property, partial
from typing import NamedTuple

from ..actions import globs, patterns, spellings
from ..actions.action import Action, TextEdit
from ..actions.spellings import Spellings
from ..messages import Message, message
from .changes import ChangedFile, Changes, Line, added_lines, line_hash
from .guard import COMMIT, DONE, EDIT, SHELL, Guard
from .invocations import EVERY_BRANCH, Invocation, invocations, read_start

LARGEST_FILE = 1_000_000  # bytes; the text of a larger one is not checked
_LONGEST_WAIT = 20  # seconds, where there is no deadline


class RunOutcome(StrEnum):
    """How a required command ended."""

    PASSED = "passed"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it ran in the background, timed out, or its status was not shown


class Run(NamedTuple):
    """The latest run of a required command."""

    outcome: RunOutcome
    time: int  # nanoseconds


class Occurrence(NamedTuple):
    """A command or a moment that a guard's `at` names."""

    at: str
    invocation: Invocation | None = None

    @property
    def shown(self) -> str:
        """The command, or the moment's name."""
        return self.invocation.shown if self.invocation else self.at

    @property
    def is_commit(self) -> bool:
        """Whether it is a `git commit`."""
        return self.invocation.words.command == COMMIT if self.invocation else self.at == COMMIT


class Situation:
    """One call in one working tree. With no action, it is the end of a turn."""

    def __init__(
        self,
        action: Action | None,
        branch: str | None,
        table: Spellings | None = None,
        deadline: float = float("inf"),
    ) -> None:
        """`deadline` is by `time.monotonic`. Slow checks end then, and are listed as unchecked."""
        self.action = action
        self.branch = branch
        self.table = table or spellings.shipped()
        self.deadline = deadline
        self.unchecked: list[Message] = []
        self._matches: dict[str, list[Invocation]] = {}
        self._edits_before: dict[int, Changes] = {}  # by a command's place in the line

    @cached_property
    def commands(self) -> list[Invocation]:
        """The call's commands, in order."""
        if self.action is None:
            return []
        return list(invocations(self.action, self.branch, self.table, self.branch_named))

    @cached_property
    def _by_program(self) -> dict[str, list[Invocation]]:
        found: dict[str, list[Invocation]] = {}
        for command in self.commands:
            found.setdefault(command.words.program, []).append(command)
        return found

    def matching(self, pattern: str) -> list[Invocation]:
        """Return the commands that a pattern means. With several parts, those of its last."""
        if pattern not in self._matches:
            self._matches[pattern] = self._find(pattern) if self.commands else []
        return self._matches[pattern]

    def _find(self, pattern: str) -> list[Invocation]:
        *earlier, last = patterns.parts(pattern, self.table)
        is_plain = last.program.replace("-", "").isalnum()
        among = self._by_program.get(last.program, []) if is_plain else self.commands
        if not among:
            return []
        found = [
            command
            for command in among
            if patterns.is_match(last, command.words)
            and not patterns.is_harmless(last, command.words)
        ]
        if found and patterns.is_pipeline(pattern):
            sources = {
                own.step.place for own in self.commands if patterns.is_match(earlier[-1], own.words)
            }
            found = [own for own in found if not sources.isdisjoint(own.step.command.upstream)]
        others = (
            any(patterns.is_match(part, own.words) for own in self.commands) for part in earlier
        )
        return found if found and all(others) else []

    def is_on_branch(self, guard: Guard, command: Invocation | None = None) -> bool:
        """Return whether a guard's `branches` let it apply. An unknown branch is none of them."""
        if not guard.branches:
            return True
        names = command.branches if command else filter(None, [self.branch])
        return any(name == EVERY_BRANCH or _is_among(name, guard.branches) for name in names)

    def occurrences(self, guard: Guard) -> Iterator[Occurrence]:
        """Yield each command or moment here that a guard's `at` names, on its branches."""
        for at in guard.at:
            if at in (DONE, EDIT, SHELL):
                if self._is_moment(at) and self.is_on_branch(guard):
                    yield Occurrence(at)
            else:
                found = self.matching(at)
                yield from (Occurrence(at, own) for own in found if self.is_on_branch(guard, own))

    def texts_of(self, occurrence: Occurrence) -> list[str]:
        """Return a command's texts, or for the moment `shell`, the whole line as it was typed."""
        if occurrence.invocation:
            return occurrence.invocation.texts
        return [self.action.line] if self.action else []

    def _is_moment(self, moment: str) -> bool:
        if self.action is None:
            return moment == DONE
        return bool(self.action.line) if moment == SHELL else moment == EDIT and bool(self.edits)

    @cached_property
    def edits(self) -> Changes:
        """The files that the call says it will change."""
        written = self.action.written if self.action else ()
        return Changes(map(self._announced, written))

    def edits_before(self, occurrence: Occurrence) -> Changes:
        """Return the files that earlier commands of the same line will change."""
        if occurrence.invocation is None or self.action is None:
            return Changes()
        if (place := occurrence.invocation.step.place) not in self._edits_before:
            written = (path for step in self.action.steps[:place] for path in step.written)
            self._edits_before[place] = Changes(self.not_ignored([*map(self._announced, written)]))
        return self._edits_before[place]

    @cached_property
    def _removed(self) -> set[str]:
        return set(self.action.removed if self.action else ())

    def _announced(self, path: str) -> ChangedFile:
        is_removed = path in self._removed
        # A name with a suffix is a file's. Anything else that is removed could be a folder.
        is_folder = is_removed and (
            "." not in os.path.basename(path)[1:] or os.path.isdir(self._whole(path))
        )
        return ChangedFile(
            path,
            partial(self._added, path),
            lambda: None if "*" in path or "?" in path else self.was_committed(path),
            is_folder,
            is_removed=is_removed,
        )

    def _whole(self, path: str) -> str:
        place = self.action.checkout.place if self.action else None
        return os.path.join(place.tree if place else "", path)

    def _added(self, path: str) -> list[Line] | None:
        texts = self.before_and_after(path)
        return added_lines(*texts) if texts else None

    def before_and_after(self, path: str) -> tuple[str, str] | None:
        """Return a file's text as it is and as the call will leave it, if the call shows that."""
        texts = [text for text in self.action.texts if text["path"] == path] if self.action else []
        if not texts:
            return None
        after = before = (read_start(self._whole(path), LARGEST_FILE) or "").replace("\r\n", "\n")
        for text in texts:
            before, after = _edited(before, after, text)
        return before, after

    def net_lines(self, files: Sequence[str]) -> Counter[int]:
        """Return how many more of each line, by its hash, some files hold between them."""
        net = Counter[int]()
        for change in self.edits.within(files):
            before, after = self.before_and_after(change.path) or ("", "")
            if change.is_removed and not after and self.has_time():
                before = read_start(self._whole(change.path), LARGEST_FILE) or ""
            net.update(map(line_hash, after.splitlines()))
            net.subtract(map(line_hash, before.splitlines()))
        return net

    def changed_files(self, guard: Guard) -> list[Changes]:
        """Return what a rule about files is held against, if the guard applies on this branch.

        That is what the call says, and at a commit or the end of a turn, what is on disk too.
        """
        found = [self.edits] if self.action and self.is_on_branch(guard, self._last) else []
        commits = self.matching(COMMIT)
        if self.action is None and self.is_on_branch(guard):
            found.append(self.standing_changes(Occurrence(DONE)))
        for commit in [own for own in commits if self.is_on_branch(guard, own)][:1]:
            found.append(self._left_as_they_are(Occurrence(COMMIT, commit)))
        return found

    def _left_as_they_are(self, commit: Occurrence) -> Changes:
        """Leave out the files that the line rewrites first, which may be to put them right."""
        rewritten = {own.path for own in self.edits_before(commit) if own.added() is None}
        standing = self.standing_changes(commit)
        return (
            Changes(own for own in standing if own.path not in rewritten) if rewritten else standing
        )

    @property
    def _last(self) -> Invocation | None:
        """The last command that writes a file, on whose branch the call's edits land."""
        return next((own for own in reversed(self.commands) if own.step.written), None)

    @property
    def seconds_left(self) -> float:
        """How long git may take to answer."""
        return min(max(self.deadline - time.monotonic(), 0.05), _LONGEST_WAIT)

    def has_time(self) -> bool:
        """Return whether slow checks may go on. If not, that is listed as unchecked."""
        if time.monotonic() < self.deadline:
            return True
        self.note_unchecked(message("guards.out_of_time"))
        return False

    def note_unchecked(self, what: Message) -> None:
        """List something that could not be checked, once."""
        if what not in self.unchecked:
            self.unchecked.append(what)

    # What a subclass knows beside the call.

    def may_be_moving(self, path: str, line: Line, files: Sequence[str]) -> bool:
        """Return whether a line that the call adds may yet leave another place in these files."""
        return False

    def not_ignored(self, named: list[ChangedFile]) -> list[ChangedFile]:
        """Leave out the files that git is known to ignore, as in `rm -rf dist && git commit`."""
        return named

    def branch_named(self, name: str) -> str | None:
        """Return the branch that a name such as `@{-1}` stands for, if it is known to be one."""
        return None

    def was_committed(self, path: str) -> bool | None:
        """Return whether a file that the call names is committed already, or None if not known."""
        return None

    def changes(self, occurrence: Occurrence) -> Changes:
        """Return all that the session has changed before a command or moment."""
        return Changes()

    def standing_changes(self, occurrence: Occurrence) -> Changes:
        """Return the changes that can still be put right: for a commit, those not yet committed."""
        return self.changes(occurrence)

    def change_set(self, occurrence: Occurrence) -> tuple[Changes, Changes]:
        """Return the session's changes that land at this point, and all that land with them."""
        landing = Changes([*self.standing_changes(occurrence), *self.edits_before(occurrence)])
        return landing, landing

    def last_run(self, pattern: str) -> Run | None:
        """Return how a required command last ended."""
        return None


def _is_among(name: str, branches: Sequence[str]) -> bool:
    """The last glob that matches decides, and `!` leaves a branch out."""
    for glob in reversed(branches):
        if any(fnmatchcase(name, own) for own in globs.spelt_out(glob.removeprefix("!"))):
            return not glob.startswith("!")
    return all(glob.startswith("!") for glob in branches)


def _edited(before: str, after: str, text: TextEdit) -> tuple[str, str]:
    """Apply one edit. If its old text is not in the file, only the two fragments are compared."""
    new = text["new"].replace("\r\n", "\n")
    if "old" not in text:
        return before, new
    old = text["old"].replace("\r\n", "\n")
    if old and old in after:
        return before, after.replace(old, new, 1)
    return f"{before}\n{old}", f"{after}\n{new}"
