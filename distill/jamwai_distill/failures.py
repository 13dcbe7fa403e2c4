"""Which of a session's failed commands has not been put right since."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jamwai_core.actions import programs, shell
from jamwai_core.actions.shell import Command
from jamwai_core.history.interactions import StoredInteraction
from jamwai_core.text.normal import one_line

from . import lessons

_PATH = re.compile(r"(?:\./)?(\w[\w.-]*/[\w./:-]*|\w[\w-]*\.[\w.:]+)")
_FAILING = re.compile(r"(?m)^\W*(?:FAIL(?:ED)?|--- FAIL|not ok|✗|✕|●)\W.{3,}")
_FILTERS = {"-k", "-t", "-run", "-m", "--grep", "--testNamePattern", "--lf", "--last-failed"}


class _Run(NamedTuple):
    """One run of a job, such as `pytest` or `make lint`."""

    job: str
    paths: tuple[str, ...]  # none if it ran on everything
    is_filtered: bool  # it picked tests by name

    def covers(self, failed: "_Run") -> bool:
        """Return whether this run, having passed, shows that the failed one would pass now."""
        if self.job != failed.job or (self.is_filtered and not failed.is_filtered):
            return False
        within = [path for path in failed.paths if path.startswith(self.paths)]
        return not self.paths or bool(within)


def _run_of(command: Command) -> _Run | None:
    """Return what a command runs, or None if it only starts another, looks or asks."""
    words = command.words
    if not words or programs.started_by(words)[0] or lessons.ONLY_ASKING.intersection(words):
        return None
    if not (job := lessons.program(" ".join(words))):
        return None
    paths = (found[1].rstrip(".") for word in words[1:] if (found := _PATH.match(word)))
    return _Run(job, tuple(paths), not _FILTERS.isdisjoint(words))


def unresolved(rows: Sequence[StoredInteraction]) -> str:
    """Return the latest command that failed, unless all that it ran has passed since."""
    passed: list[_Run] = []
    for row in reversed(rows):
        if row.tool_kind != "shell" or not row.target:
            continue
        runs = [(command, _run_of(command)) for command in shell.commands_in(row.target)]
        if row.outcome == "ok":
            passed += [run for command, run in runs if run and command.decisive]
        elif row.outcome == "failed" and any(
            run and not any(later.covers(run) for later in passed) for _, run in runs
        ):
            error = row.content.partition("\n")[2]
            named = _FAILING.search(error)
            cause = one_line(named[0], 140) if named else lessons.signature(error)
            return f"`{one_line(row.target, 90)}`: {cause}"
    return ""
