"""A commit, or a set of changes that is about to be one, as guards see it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from ..actions.action import Action, Checkout, Step
from ..actions.shell import Command
from ..actions.spellings import Spellings
from ..projects.git_changes import FileDiff
from .changes import ChangedFile, Changes, Line, line_hash
from .guard import COMMIT, Guard
from .kinds import KINDS
from .situation import Occurrence, Situation

_MADE = 1  # any time but 0 says that a change has been made


class CommitSituation(Situation):
    """It has no session, so it cannot tell what has passed or which other commands ran."""

    def __init__(
        self,
        checkout: Checkout,
        files: Sequence[FileDiff],
        message: str | None,
        branch: str | None,
        table: Spellings | None = None,
        beside: Sequence[str] = (),
    ) -> None:
        """Without a message, the rules about a commit's text have nothing to check.

        `beside` are the files that have changed elsewhere on the branch.
        """
        self._files, self._beside = files, beside
        words = ("git", "commit", *(() if message is None else ("-m", message)))
        step = Step(Command(words), 0, checkout.directory)
        super().__init__(Action(checkout, steps=[step]), branch, table)
        self._changes = Changes(
            ChangedFile(file.path, _added(file), partial(bool, file.existed), time=_MADE)
            for file in files
        )

    @staticmethod
    def can_judge(guard: Guard) -> bool:
        """Return whether a guard can be checked without a session."""
        return not KINDS[guard.rule].needs_session(guard)

    @staticmethod
    def reads_lines(guard: Guard) -> bool:
        """Return whether a guard needs the lines that a commit adds, which are slow to list."""
        kind = KINDS[guard.rule]
        return kind.pattern_type == "expression" and kind.watches_files(guard)

    def occurrences(self, guard: Guard) -> Iterator[Occurrence]:
        """Yield the commit. A rule about files is held against it, whichever moment it names."""
        if not KINDS[guard.rule].watches_files(guard):
            yield from super().occurrences(guard)
        elif self.is_on_branch(guard):
            yield Occurrence(COMMIT, self.commands[0])

    def changes(self, occurrence: Occurrence) -> Changes:
        """Return the commit's files."""
        return self._changes

    def net_lines(self, files: Sequence[str]) -> Counter[int]:
        """Return what the commit adds to these files, less what it takes out of them."""
        net, paths = Counter[int](), {change.path for change in self._changes.within(files)}
        for file in (own for own in self._files if own.path in paths):
            net.update(line_hash(text) for text, _ in file.added)
            net.subtract(map(line_hash, file.lost.elements()))
        return net

    def change_set(self, occurrence: Occurrence) -> tuple[Changes, Changes]:
        """Return the commit's files, and those with the rest of the branch's."""
        return self._changes, self._on_branch

    @cached_property
    def _on_branch(self) -> Changes:
        return Changes([*map(ChangedFile, self._beside), *self._changes])


def _added(file: FileDiff) -> Callable[[], list[Line] | None]:
    lines = None if file.is_binary else list(map(Line._make, file.added))
    return lambda: lines
