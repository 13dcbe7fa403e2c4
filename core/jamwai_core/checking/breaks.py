"""Where a change breaks shared guards, and which of those breaks a commit has excused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..actions.action import Checkout
from ..guards.commit_situation import CommitSituation
from ..guards.guard import Guard
from ..guards.kinds import KINDS
from ..guards.rule_kind import Finding
from ..projects.git_changes import Commit, FileDiff
from ..sharing.folder import is_excused_by
from .diffs import ProposedChange
from .shared_rules import SharedRule


class Break(NamedTuple):
    """A broken guard. `commit` is the one whose message breaks it, or that excuses it."""

    rule: SharedRule
    guard: Guard
    finding: Finding
    commit: str | None = None
    is_excused: bool = False


class Judge:
    """Holds one change against guards.

    `message` is that of the commit that is about to be made. `is_commit` says that one is.
    """

    def __init__(
        self,
        checkout: Checkout,
        change: ProposedChange,
        branch: str | None,
        message: str | None,
        *,
        is_commit: bool,
    ) -> None:
        """Keep a change, with the branch and the message that it has or is about to get."""
        self._checkout, self._change, self._branch = checkout, change, branch
        self._message, self._is_commit = message, is_commit
        self._whole = self._situation(change.files, None)

    def _situation(self, files: Sequence[FileDiff], message: str | None) -> CommitSituation:
        beside = [*self._change.beside, *(file.path for file in self._change.files if files)]
        return CommitSituation(self._checkout, files, message, self._branch, None, beside)

    def breaks(self, rule: SharedRule, guard: Guard) -> Iterator[Break]:
        """Yield each break of a guard that needs no session."""
        if KINDS[guard.rule].watches_files(guard):
            yield from self._of_files(rule, guard)
            return
        if self._is_commit and not self._change.is_merge:
            is_excused = is_excused_by(self._message or "", rule.file)
            for finding in _broken(rule, guard, self._situation((), self._message)):
                yield Break(rule, guard, finding, None, is_excused)
        # A commit does not record the branch that it was made on, so only its text can be judged.
        for commit in self._change.commits if KINDS[guard.rule].pattern_type != "command" else ():
            for finding in _broken(rule, guard, self._situation((), commit.message)):
                yield Break(
                    rule, guard, finding, commit.hash, is_excused_by(commit.message, rule.file)
                )

    def _of_files(self, rule: SharedRule, guard: Guard) -> Iterator[Break]:
        every = _broken(rule, guard, self._whole)
        excusing = [
            commit for commit in self._change.commits if is_excused_by(commit.message, rule.file)
        ]
        if is_excused_by(self._message or "", rule.file):
            standing = []
        elif every and excusing:
            standing = _broken(rule, guard, self._situation(self._without(excusing), None))
        else:
            standing = every
        yield from (Break(rule, guard, finding) for finding in standing)
        places = {(finding.path, finding.line) for finding in standing}
        for finding in every:
            if (finding.path, finding.line) not in places:
                yield Break(
                    rule, guard, finding, _changing(excusing, finding.path), is_excused=True
                )

    def _without(self, excusing: Sequence[Commit]) -> list[FileDiff]:
        """Return the change without the files and lines that only these commits account for."""
        hashes = {commit.hash for commit in excusing}
        theirs = _lines_by_path(excusing)
        others = _lines_by_path([own for own in self._change.commits if own.hash not in hashes])
        kept = []
        for file in self._change.files:
            if file.path in others or file.path not in theirs:
                only_theirs = theirs.get(file.path, set()) - others.get(file.path, set())
                added = [line for line in file.added if line[0] not in only_theirs]
                kept.append(replace(file, added=added))
        return kept


def _broken(rule: SharedRule, guard: Guard, situation: CommitSituation) -> list[Finding]:
    findings = KINDS[guard.rule].check(guard, situation, rule.content)
    return [finding for finding in findings if finding.advice]


def _lines_by_path(commits: Sequence[Commit]) -> dict[str, set[str]]:
    lines: dict[str, set[str]] = {}
    for file in (file for commit in commits for file in commit.files):
        lines.setdefault(file.path, set()).update(text for text, _ in file.added)
    return lines


def _changing(commits: Sequence[Commit], path: str | None) -> str | None:
    return next((own.hash for own in commits if any(file.path == path for file in own.files)), None)
