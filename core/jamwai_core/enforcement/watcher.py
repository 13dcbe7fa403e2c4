"""Which changes in a working tree are a session's own.

A change is the session's if one of its calls named the file, or if the file changed while one ran.
Git is asked only at the first call of a turn that could change something, around a call that
brings other work in, and when a guard needs to know.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from ..actions import globs, programs
from ..decoding import source_text
from ..guards import expressions
from ..guards.changes import Line, line_hash
from ..guards.guard import Guard
from ..guards.kinds import KINDS
from ..guards.situation import Situation
from ..messages import message
from ..projects import git_changes
from ..projects.git_changes import ABSENT, StatusEntry, WorkingTree
from ..projects.repository import Place
from ..storage.store import Store, each
from . import disk, tracking
from .disk import Look
from .tracking import FileState, Source, Span, TrackedFile, TrackedTree

_BRINGING = {"stash", "cherry-pick", "revert", "am"}
_MOVING = {
    "pull",
    "merge",
    "rebase",
    "checkout",
    "switch",
    "bisect",
    "submodule",
    "reset",
    "restore",
}
_BRANCHING = {"-b", "-B", "--create", "--force-create"}


def source_of(situation: Situation) -> Source | None:
    """Return where a shell call's changes come from, or None if it can make none."""
    sources, writes = set(), bool(situation.edits)
    for command in situation.commands:
        words = command.words
        verb = words.operands[0].text if words.program == "git" and words.operands else ""
        if programs.only_looks(command.step.command.words):
            continue
        if (
            verb in _BRINGING
            or (verb == "checkout" and command.step.written)
            or (verb == "restore" and "--source" in words.flags)
            or (verb in _MOVING and words.flags & {"--squash", "--no-commit"})
        ):
            sources.add(Source.GIT)
        elif verb in _MOVING or words.command == "gh pr checkout":
            only_branches = words.flags & _BRANCHING and len(words.arguments) == 1
            sources.update(() if only_branches else [Source.MIXED])
        else:
            writes = True
    if Source.GIT in sources or (sources and not writes):
        return Source.GIT
    return Source.MIXED if sources else Source.OWN if writes else None


class Watcher:
    """One session's view of one working tree, for the length of a request."""

    def __init__(
        self,
        store: Store,
        tree: TrackedTree,
        place: Place,
        guards: Sequence[Guard],
        situation: Situation,
    ) -> None:
        """`guards` are those that watch files, and `situation` keeps the time."""
        self.tree = tree
        self._store, self._place, self._situation = store, place, situation
        self._guards = guards
        self._text_guards = [guard for guard in guards if guard.rule == "forbid_text"]
        self._files: dict[str, TrackedFile] = {}
        self._touched: set[str] = set()
        self._forbidden: dict[str, list[Line] | None] = {}

    @cached_property
    def _spans(self) -> list[Span]:
        return tracking.spans(self._store, self.tree)

    def _span_at(self, time: int) -> Span | None:
        return next((span for span in self._spans if span.began <= time < span.ended), None)

    def save(self) -> None:
        """Store what has been seen. Call it inside a transaction."""
        touched = ((path, self._files[path]) for path in self._touched)
        tracking.save(self._store, self.tree, touched)
        self._touched = set()

    def begin_turn(self, turn: int) -> bool:
        """Note what others have changed, if that is not done yet for this turn and these guards.

        Returns whether this is the turn's first look, after which earlier calls can be dropped.
        """
        baseline = " ".join([str(turn), *sorted(guard.digest[:6] for guard in self._guards)])
        if baseline == self.tree.baseline:
            return False
        self._scan(again=True)
        self.tree.baseline = baseline
        is_first = self.enter_turn(turn)
        for path, file in self._files.items() if is_first else ():
            if file.state == FileState.COMMITTED:  # its lines are now as old as any others
                file.own_lines, file.original_lines = [], file.lines
                self._touched.add(path)
        return is_first

    def enter_turn(self, turn: int) -> bool:
        """Note that the session works here in this turn, and return whether that is news."""
        if is_new := self.tree.turn != turn:
            self.tree.turn, self.tree.turn_began = turn, disk.now()
        return is_new

    def before_writing(self, paths: Sequence[str]) -> None:
        """Note how files are just before a call changes them, so that only its part is blamed."""
        for path, seen, file in self._looks(paths):
            if seen.signature != file.signature:
                is_own = seen.signature != ABSENT and self._is_own(path, seen)
                was_edited = file.signature or seen.changed_at >= self.tree.turn_began
                self._observe(path, seen, is_own=is_own)
                file.is_mixed |= bool(was_edited) and seen.is_plain and not is_own

    def after_writing(self, paths: Sequence[str], time: int) -> None:
        """Note the changes that a call has made to the files that it named."""
        for path, seen, file in self._looks(paths):
            is_unknown = not file.signature or seen.signature == file.signature == ABSENT
            if self._observe(path, seen, is_own=True) or is_unknown:
                file.changed_at, file.is_named = time, True

    def _looks(self, paths: Sequence[str]) -> Iterable[tuple[str, Look, TrackedFile]]:
        inside = [path for path in dict.fromkeys(paths) if not path.startswith("/")]
        self._files = {**tracking.files(self._store, self.tree, each(inside)), **self._files}
        for path in inside:
            if self._situation.has_time() and not (self._place.tree / path).is_dir():
                yield path, disk.look(self._place.tree / path), self._file(path)

    def _file(self, path: str) -> TrackedFile:
        return self._files.setdefault(path, TrackedFile())

    @cached_property
    def status(self) -> WorkingTree | None:
        """What git shows now. Asking brings every file's record up to date."""
        return self._scan(again=False)

    def changed(self) -> dict[str, TrackedFile]:
        """Return the files that the session has changed."""
        _ = self.status
        return {path: file for path, file in self._files.items() if file.changed_at}

    def _scan(self, *, again: bool) -> WorkingTree | None:
        """Look at all that git shows. With `again`, unchanged files are read anew too."""
        self._files = {**tracking.files(self._store, self.tree), **self._files}
        status = git_changes.status(self._place, self._situation.seconds_left)
        if status is None:
            if self._place.git:
                self._situation.note_unchecked(message("guards.no_git_status"))
            return None
        committed = {}
        if self.tree.head not in (None, status.head):
            seconds = self._situation.seconds_left
            committed = git_changes.committed_here(self._place, self.tree.head or "", seconds)
        entries = {path: StatusEntry(earlier) for path, earlier in committed.items()} | status.files
        own = [path for path, file in self._files.items() if file.changed_at]
        looks = {
            path: disk.look(self._place.tree / path) for path in self._watched([*entries, *own])
        }
        for path in sorted(looks, key=lambda path: looks[path].signature != ABSENT):
            if not self._situation.has_time():
                return status
            self._update(path, looks[path], entries.get(path), status, again=again)
        self.tree.head = status.head
        self.__dict__["status"] = status
        return status

    def _watched(self, paths: Sequence[str]) -> set[str]:
        index = globs.PathIndex(paths)
        lists = {guard.files for guard in self._guards if guard.rule != "protect"}
        lists |= {own.patterns for own in self._guards if KINDS[own.rule].pattern_type == "glob"}
        return {path for patterns in lists for path in index.covered_by(patterns)}

    def _update(
        self, path: str, seen: Look, entry: StatusEntry | None, status: WorkingTree, *, again: bool
    ) -> None:
        """Bring one file's record up to date. `entry` is None if git shows no change to it."""
        file, is_dirty = self._file(path), path in status.files
        before = file.state, file.was_committed
        if seen.signature != file.signature or (again and self._text_guards):
            may_be_own = entry is not None and seen.signature != file.signature
            is_own = may_be_own and self._is_own(path, seen, status)
            if is_own and entry and not file.changed_at:
                file.original = entry.committed
            if is_own or file.signature or self._needs_baseline(path, seen):
                is_changed = self._observe(
                    path, seen, is_own=is_own, committed=entry and entry.committed
                )
                file.is_mixed |= is_changed and is_dirty and file.digest != file.own_digest
        if not file.changed_at:
            return
        if entry and file.state in (FileState.UNSEEN, FileState.UNCOMMITTED):
            file.was_committed = entry.committed != ABSENT
        file.state = _state(file, is_dirty=is_dirty, is_shown=entry is not None)
        if (file.state, file.was_committed) != before:
            self._touched.add(path)

    def _needs_baseline(self, path: str, seen: Look) -> bool:
        """Return whether it matters how someone else left a file. Otherwise its time is enough."""
        lists = (
            guard.patterns if guard.rule == "protect" else guard.files
            for guard in self._guards
            if guard.rule in ("protect", "forbid_text")
        )
        return seen.signature == ABSENT or any(globs.covers(own, path) for own in lists)

    def _is_own(self, path: str, seen: Look, status: WorkingTree | None = None) -> bool:
        """Return whether a change that no call named was made by one of the session's calls."""
        span = self._span_at(seen.changed_at)
        if span is None or span.source == Source.GIT:
            return False
        if span.source == Source.MIXED and (
            self._file(path).is_mixed or not status or status.has_conflicts
        ):
            return False
        if seen.signature == ABSENT and self._has_new_neighbour(path, span):
            return False
        return not tracking.is_claimed(self._store, self.tree, path, seen.signature)

    def _has_new_neighbour(self, path: str, span: Span) -> bool:
        """A removal is dated by its folder, which a named write there would have dated anew."""
        folder = PurePosixPath(path).parent
        return any(
            file.is_named
            and file.signature != ABSENT
            and PurePosixPath(other).parent == folder
            and span.began <= int(file.signature.split()[0]) < span.ended
            for other, file in self._files.items()
        )

    def _observe(
        self, path: str, seen: Look, *, is_own: bool, committed: str | None = None
    ) -> bool:
        """Read a file into its record, and return whether its contents have changed."""
        file, contents = self._file(path), disk.read(self._place.tree / path, seen)
        found = self._forbidden[path] = self._forbidden_in(path, contents.text)
        lines = None if found is None else [line_hash(line.text) for line in found]
        is_changed = contents.digest != file.digest
        if is_own and is_changed:
            file.own_lines += self._gained(path, file, lines, committed or f"HEAD:{path}")
            file.original = file.original or file.digest
            if file.signature and not file.own_digest:
                file.original_lines = file.lines
            file.changed_at, file.own_digest, file.is_named = (
                seen.changed_at,
                contents.digest,
                False,
            )
            file.state = FileState.UNSEEN
        file.signature, file.digest, file.lines = seen.signature, contents.digest, lines
        self._touched.add(path)
        return is_changed

    def _gained(
        self, path: str, file: TrackedFile, lines: list[int] | None, committed: str
    ) -> list[int]:
        """Return the forbidden lines that are neither committed nor were there at the last look."""
        if lines is None or file.lines is None or not Counter(lines) - Counter(file.lines):
            return []
        blobs = git_changes.blobs(self._place, [committed], self._situation.seconds_left)
        earlier = Counter(file.lines) | Counter(self._lines_of(path, blobs.get(committed)))
        return list((Counter(lines) - earlier).elements())

    def _lines_of(self, path: str, blob: bytes | None) -> list[int]:
        found = self._forbidden_in(path, source_text(blob)) if blob else None
        return [line_hash(line.text) for line in found or ()]

    def net_lines(self, files: Sequence[str]) -> Counter[int]:
        """Return the forbidden lines that the session has added to some files, less those taken."""
        own = {path: file for path, file in self.changed().items() if globs.covers(files, path)}
        unseen = [file.original for file in own.values() if file.original_lines is None]
        blobs = git_changes.blobs(self._place, unseen, self._situation.seconds_left)
        net = Counter[int]()
        for path, file in own.items():
            if file.original_lines is None and file.original in blobs:
                file.original_lines = self._lines_of(path, blobs[file.original])
            if file.lines is None or file.original_lines is None:
                net.update(file.own_lines)
            else:
                net.update(file.lines)
                net.subtract(file.original_lines)
        return net

    def _patterns_for(self, path: str) -> list[str]:
        applying = (guard for guard in self._text_guards if globs.covers(guard.files, path))
        return list(dict.fromkeys(pattern for guard in applying for pattern in guard.patterns))

    def _forbidden_in(self, path: str, text: str | None) -> list[Line] | None:
        """Return a text's lines that a guard forbids in this file, or None if that is not known."""
        if not (patterns := self._patterns_for(path)):
            return []
        if text is None:
            return None
        lines = [Line(line, number) for number, line in enumerate(text.splitlines(), 1)]
        found = [
            line
            for line, _ in expressions.matching_lines(patterns, lines, self._situation.has_time)
        ]
        return found if self._situation.has_time() else None

    def own_lines(self, path: str) -> list[Line] | None:
        """Return the forbidden lines that the session has added to a file, and that are there."""
        file = self._files[path]
        if file.lines is None:
            self._situation.note_unchecked(message("guards.not_text", path=path))
            return None
        if not set(file.lines).intersection(file.own_lines):
            return []
        if path not in self._forbidden:
            whole = self._place.tree / path
            self._forbidden[path] = self._forbidden_in(
                path, disk.read(whole, disk.look(whole)).text
            )
        left, own = Counter(file.own_lines), list[Line]()
        for line in reversed(self._forbidden[path] or ()):
            left[line_hash(line.text)] -= 1
            if left[line_hash(line.text)] >= 0:
                own.insert(0, line)
        return own


def _state(file: TrackedFile, *, is_dirty: bool, is_shown: bool) -> str:
    """Return where the session's change stands, now that git has been asked."""
    if file.digest == file.original:
        return FileState.UNDONE
    is_as_left = file.digest == file.own_digest
    if is_dirty:
        was_settled = file.state in (FileState.COMMITTED, FileState.UNDONE)
        return file.state if was_settled and not is_as_left else FileState.UNCOMMITTED
    if is_shown or (file.state == FileState.UNCOMMITTED and is_as_left):
        return FileState.COMMITTED
    return FileState.UNDONE if file.state == FileState.UNCOMMITTED else file.state
