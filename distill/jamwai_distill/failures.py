"""Which of a session's failed commands have been put right since, and which have not."""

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


def put_right(rows: Sequence[StoredInteraction]) -> dict[str, tuple[str, str]]:
    """Return the cause of each failure that another form of the command got past, and both forms.

    A command that later passed as it was is left out, since what changed then was the code.
    """
    found: dict[str, tuple[str, str]] = {}
    for place, row in enumerate(rows):
        command = row.target or ""
        if row.outcome != "failed" or not (job := lessons.program(command)):
            continue
        passing = (later.target or "" for later in rows[place:] if later.outcome == "ok")
        alike = (own for own in passing if own == command or _does_job(own, command, job))
        cause = lessons.signature(row.content.partition("\n")[2])
        if cause and (worked := next(alike, command)) != command:
            found.setdefault(cause, (command, worked))
    return found


def _does_job(command: str, failed: str, job: str) -> bool:
    """Return whether a command does a failed one's job. `pnpm` or `npm run` alone names none."""
    own, is_named = lessons.program(command), job.partition(" ")[2] not in ("", "run", "exec")
    return own is not None and ((is_named and own == job) or lessons.related(failed, command))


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
