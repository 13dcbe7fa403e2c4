"""A call or the end of a turn, with all that its session has changed and run in a working tree."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from ..actions import globs
from ..actions.action import Action
from ..actions.spellings import Spellings
from ..guards.changes import ChangedFile, Changes, Line
from ..guards.comparing import in_force
from ..guards.guard import DONE
from ..guards.invocations import Invocation, read_start
from ..guards.kinds import KINDS
from ..guards.situation import LARGEST_FILE, Occurrence, Run, RunOutcome, Situation
from ..guards.violations import Violation, violations
from ..memories.memory import Memory
from ..projects import git_changes, repository
from ..projects.git_changes import ABSENT
from ..projects.repository import Place
from ..storage.store import Store
from . import disk, ledger, tracking
from .runs import runs_in
from .tracking import FileState, Source, TrackedFile
from .watcher import Watcher, source_of

_MOST_ASKED = 200  # paths in one question to git
_BLOCK = 3  # a line with its two neighbours


class SessionSituation(Situation):
    """Session 0 has changed and run nothing, and nothing is stored for it."""

    def __init__(
        self,
        store: Store,
        session: int,
        project: int,
        place: Place | None,
        memories: Sequence[Memory],
        action: Action | None,
        table: Spellings,
        deadline: float,
    ) -> None:
        """`memories` are those whose guards hold in this working tree."""
        super().__init__(action, None, table, deadline)
        self.store, self.session, self.project = store, session, project
        self.place, self.memories = place, memories
        self._guards = in_force(guard for memory in memories for guard in memory.guards)
        self.branch = repository.head(place)[0] if place else None
        self._changes: dict[tuple[str, ...], Changes] = {}

    @cached_property
    def watcher(self) -> Watcher | None:
        """It is None if no guard needs to know what has changed on disk."""
        guards = [guard for guard in self._guards if KINDS[guard.rule].watches_files(guard)]
        if not (guards and self.place and self.session):
            return None
        tree = tracking.enter(self.store, self.session, str(self.place.tree), self.project)
        return Watcher(self.store, tree, self.place, guards, self)

    def violations(self) -> list[Violation[Memory]]:
        """Return the broken guards. To undo the session's own change breaks none."""
        return [found for found in violations(self.memories, self) if not self._is_undo(found)]

    def _is_undo(self, violation: Violation[Memory]) -> bool:
        path = violation.finding.path
        writers = {own.words.command for own in self.commands if path in own.step.written}
        restores = bool(writers) and writers <= {"git restore", "git checkout"}
        removes = bool(writers) and writers <= {"rm", "git rm"}
        texts = self.before_and_after(path) if path and violation.guard.rule == "protect" else None
        if not (path and self.watcher and (restores or removes or texts)):
            return False
        own = {
            name: file
            for name, file in self.watcher.changed().items()
            if file.state != FileState.UNDONE and not file.is_mixed
        }
        if path not in own:  # it may be a folder, in which all that has changed is the session's
            shown = self.watcher.status.files if self.watcher.status else ()
            inside = {name for name in shown if name.startswith(f"{path}/")}
            return restores and bool(inside) and inside <= own.keys()
        if texts:
            either = (texts[1], texts[1].replace("\n", "\r\n"))
            hashes = (git_changes.blob_hash(text.encode(errors="replace")) for text in either)
            return own[path].original in hashes
        return restores or own[path].original == ABSENT

    # Following the session's calls.

    @property
    def is_followed(self) -> bool:
        """Whether this is a call that could change a file, where a guard needs to know of that."""
        return self._source is not None and self.watcher is not None

    def prepare(self, turn: int) -> bool:
        """Look at the files before a call that will run. Returns whether the turn begins here."""
        if self.watcher is None or self.action is None or self._source is None:
            return False
        is_first = self.watcher.begin_turn(turn)
        if self._source is not Source.OWN:
            _ = self.watcher.status  # so that the session's changes so far are known to be its own
        self.watcher.before_writing(self.action.written)
        return is_first

    def begin_call(self, call: str, *, is_first: bool) -> None:
        """Note that the call starts now. Call it inside a transaction, after `prepare`."""
        if self._source is not None and self.watcher:
            if is_first:
                tracking.drop_spans(self.store, self.watcher.tree)
            tracking.begin_call(self.store, self.watcher.tree, call, disk.now(), self._source)

    def save(self) -> None:
        """Store what has been seen on disk. Call it inside a transaction."""
        if watcher := self.__dict__.get("watcher"):
            watcher.save()

    @cached_property
    def _source(self) -> Source | None:
        return source_of(self)

    def end_call(
        self,
        call: str,
        turn: int,
        outcome: RunOutcome,
        *,
        shows_failure: bool | None,
        is_late: bool,
    ) -> None:
        """Note what a call has changed, and which required commands it has passed.

        If the report `is_late`, nobody knows when the call ended, so only what it named is its own.
        """
        if self.action is None or self._source is None or (watcher := self.watcher) is None:
            return
        with self.store.write():
            watcher.enter_turn(turn)
            next_began = tracking.end_call(
                self.store, watcher.tree, call, 0 if is_late else disk.now()
            )
        ended = next_began or time.time_ns()
        if self.action.line or outcome is RunOutcome.PASSED:
            steps = (step for step in self.action.steps if step.command.words[:1] != ("git",))
            named = [path for step in steps for path in step.written]
            watcher.after_writing(
                self.action.written if self._source is Source.OWN else named, ended
            )
        if self._source is not Source.OWN:
            _ = watcher.status
        with self.store.write():
            watcher.save()
            for pattern, run in runs_in(
                self, self._guards, outcome, ended, shows_failure=shows_failure
            ):
                ledger.note_run(self.store, self.session, watcher.tree.path, pattern, run)

    def has_changed_in(self, turn: int) -> bool:
        """Return whether the session changed a file in this turn, and has not undone that."""
        if self.watcher is None or self.watcher.tree.turn != turn:
            return False
        began = self.watcher.tree.turn_began
        return any(change.time >= began for change in self.changes(Occurrence(DONE)))

    # What the kinds of rule ask.

    def branch_named(self, name: str) -> str | None:
        """Ask git which branch a name stands for, if a guard depends on the branch."""
        if not (self.place and any(guard.branches for guard in self._guards)):
            return None
        asked = ("rev-parse", "--verify", "--quiet", "--symbolic-full-name", name)
        found = repository.git(self.place, *asked, seconds=self.seconds_left) or ""
        return found.partition("refs/heads/")[2] or None

    def net_lines(self, files: Sequence[str]) -> Counter[int]:
        """Count what the session has changed on disk along with what the call says."""
        net = super().net_lines(files)
        net.update(self.watcher.net_lines(files) if self.watcher else {})
        return net

    def may_be_moving(self, path: str, line: Line, files: Sequence[str]) -> bool:
        """Return whether the line stands in one of the files already, between the same two lines.

        Agents move code by writing the copy first. If both stay, the check on disk finds that.
        """
        if not (self.place and line.number and self.has_time()):
            return False
        lines = (self.before_and_after(path) or ("", ""))[1].splitlines()
        above = _filled(lines[: line.number - 1])[-1:]
        block = [*above, *_filled(lines[line.number - 1 :])[:2]]
        if len(block) < _BLOCK:
            return False
        search = ("grep", "-lzF", "-e", line.text.strip(), "--", f"*{os.path.splitext(path)[1]}")
        holding = (repository.git(self.place, *search, seconds=self.seconds_left) or "").split("\0")
        texts = (
            read_start(str(self.place.tree / name), LARGEST_FILE) or ""
            for name in holding
            if name and globs.covers(files, name) and self.has_time()
        )
        return any("\n".join(block) in "\n".join(_filled(text.splitlines())) for text in texts)

    def was_committed(self, path: str) -> bool | None:
        """Return whether the last commit holds a file. Outside git, whether the file is there."""
        if self._committed is None:
            return bool(self.place and os.path.lexists(self.place.tree / path))
        return path in self._committed

    @cached_property
    def _committed(self) -> set[str] | None:
        lists = (guard.patterns for guard in self._guards if guard.only)
        paths = {change.path for patterns in lists for change in self.edits.within(patterns)}
        if self.place is None or len(paths) > _MOST_ASKED:
            return None
        return git_changes.are_committed(self.place, sorted(paths), self.seconds_left)

    def _in_states(self, *states: str, since: int = 0) -> Changes:
        """Return the session's changes in some states. `since` leaves out earlier commits."""
        key = (*states, str(since))
        if key not in self._changes:
            files = self.watcher.changed() if self.watcher else {}
            self._changes[key] = Changes(
                self._change(path, file)
                for path, file in files.items()
                if file.state in states
                and (file.state != FileState.COMMITTED or file.changed_at >= since)
            )
        return self._changes[key]

    def _change(self, path: str, file: TrackedFile) -> ChangedFile:
        added = partial(self.watcher.own_lines, path) if self.watcher else list
        return ChangedFile(
            path, added, lambda: file.was_committed, time=file.changed_at, is_named=file.is_named
        )

    def changes(self, occurrence: Occurrence) -> Changes:
        """Return the session's changes.

        A file that a call named, and that git does not show as changed, counts before a command
        unless git ignores it. At the end of a turn, only what git shows counts.
        """
        shown = self._in_states(FileState.UNCOMMITTED, FileState.COMMITTED)
        trusts_git = occurrence.at == DONE and self.place and self.place.git
        return shown if trusts_git or not self._unseen else Changes([*shown, *self._unseen])

    @cached_property
    def _unseen(self) -> list[ChangedFile]:
        return self.not_ignored(list(self._in_states(FileState.UNSEEN)))

    def not_ignored(self, named: list[ChangedFile]) -> list[ChangedFile]:
        """Ask git which of the files it ignores, and leave those out."""
        paths = [change.path for change in named[:_MOST_ASKED] if change.path[0] != "/"]
        if not (paths and self.place):
            return named
        ignored = git_changes.are_ignored(self.place, paths, self.seconds_left)
        return [change for change in named if change.path not in ignored]

    def standing_changes(self, occurrence: Occurrence) -> Changes:
        """Return the uncommitted changes, and at the end of a turn those that it committed too."""
        if occurrence.is_commit or self.watcher is None:
            return self._in_states(FileState.UNCOMMITTED)
        began = self.watcher.tree.turn_began if occurrence.at == DONE else 0
        return self._in_states(FileState.UNCOMMITTED, FileState.COMMITTED, since=began)

    def change_set(self, occurrence: Occurrence) -> tuple[Changes, Changes]:
        """Return the session's changes that land here, and all changes that count beside them.

        On the default branch a commit has to hold both. On another, all of the branch counts.
        """
        coming = self.edits_before(occurrence)
        status = self.watcher.status if self.watcher else None
        if status is None or self.place is None:
            own = Changes([*self.changes(occurrence), *coming])
            return own, own
        own = Changes([*self.standing_changes(occurrence), *coming])
        made = own if occurrence.at == DONE else (*self.changes(occurrence), *coming)
        paths = [*status.files, *(change.path for change in made)]
        if occurrence.is_commit and occurrence.invocation:
            landing = set(self._to_commit(occurrence.invocation, status, coming))
            own = Changes(change for change in own if change.path in landing)
            paths = paths if self._fork else list(landing)
        if own and self._fork:
            paths += git_changes.changed_since_fork(self.place, self._fork, self.seconds_left) or ()
        return own, Changes(map(ChangedFile, paths))

    @cached_property
    def _fork(self) -> str | None:
        """The default branch, unless the work is on it."""
        base = self.place and git_changes.default_branch(self.place, self.seconds_left)
        branches = self.commands[-1].branches if self.commands else (self.branch,)
        return None if not base or base.removeprefix("origin/") in branches else base

    def _to_commit(
        self, commit: Invocation, status: git_changes.WorkingTree, coming: Changes
    ) -> Iterator[str]:
        """Yield the files that a commit will hold, given the `git add` commands before it."""
        paths = [*status.files, *(change.path for change in coming)]
        tracked = [path for path, entry in status.files.items() if entry.is_tracked]
        yield from (path for path, entry in status.files.items() if entry.is_staged)
        for command in self.commands:
            words = command.words
            if command is commit and "--amend" in words.flags and self.place:
                last = git_changes.commits(self.place, ["-1"], self.seconds_left, with_lines=False)
                yield from (file.path for own in last or () for file in own.files)
            if command is commit or (
                words.command == "git add" and command.step.place < commit.step.place
            ):
                named = [
                    command.action.checkout.path(name, command.step.folder)
                    for name in words.arguments
                ]
                is_fed = bool(command.step.command.fed_by)  # as by `xargs`
                if (
                    "." in named
                    or (command.step.command.computed and command is not commit)
                    or (command is not commit and not named and (is_fed or "--all" in words.flags))
                ):
                    yield from paths
                elif words.flags & {"--all", "--update"} and not named:
                    yield from (*tracked, *(change.path for change in coming))
                elif named:
                    specs = [name if name.startswith("*") else f"/{name}" for name in named]
                    yield from globs.PathIndex(paths).covered_by(specs)

    def last_run(self, pattern: str) -> Run | None:
        """Return how a required command last ended in this working tree."""
        if self.place is None:
            return None
        return ledger.last_run(self.store, self.session, str(self.place.tree), pattern)


def _filled(lines: Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, lines)))
