"""`forbid_text`: no added line, or with `at` no command's text, may match."""

from collections import Counter
from collections.abc import Iterator

from ...messages import Message, message
from .. import expressions
from ..changes import ChangedFile, Line, line_hash
from ..guard import SHARED_FOLDER, SHELL, Guard
from ..rule_kind import Finding, RuleKind, listed
from ..situation import Situation

_PROSE = (".md", ".mdc", ".txt", "rules")  # the last as in `.cursorrules`


class ForbidText(RuleKind):
    """It is broken when a pattern is found in a line that a file gains, or in a command's text."""

    name = "forbid_text"
    example = '{"rule":"forbid_text","patterns":["console\\\\.log"],"files":["src/**"]}'
    pattern_type = "expression"
    takes = ("files", "at")
    moments = (SHELL,)

    def fault(self, guard: Guard) -> Message | None:
        """Refuse a guard that has both `files` and `at`, as one of them would be ignored."""
        return message("guards.files_or_at") if guard.files and guard.at else None

    def watches_files(self, guard: Guard) -> bool:
        """Return whether the guard is about files, and not about commands."""
        return not guard.at

    def describe(self, guard: Guard) -> Message:
        """Name the patterns, and the files or the commands."""
        described = super().describe(guard)
        return (
            message("guards.stops_forbid_text_at", **described["values"]) if guard.at else described
        )

    def needs_session(self, guard: Guard) -> bool:
        """Return whether it is only about the text of other commands than `git commit`."""
        return bool(guard.at) and not any("commit" in at for at in guard.at)

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each command that `at` names, or else each offending line and each clean file."""
        return _in_commands(guard, situation) if guard.at else _in_files(guard, situation, text)


def _in_commands(guard: Guard, situation: Situation) -> Iterator[Finding]:
    for occurrence in situation.occurrences(guard):
        texts = situation.texts_of(occurrence)
        matches = (
            expressions.first_match(guard.patterns, own, situation.has_time) for own in texts
        )
        pattern = next(filter(None, matches), None)
        advice = message("guards.broke_forbid_text_at", pattern=listed([pattern or ""]))
        yield Finding(occurrence.shown, advice if pattern else None, key="\0".join(texts))


def _in_files(guard: Guard, situation: Situation, rule: str) -> Iterator[Finding]:
    """To state the rule, in a shared file or as `publish` does, is not to break it.

    Nor is a line new that has only moved among the guard's files.
    """
    net: Counter[int] | None = None  # it is slow to count, and seldom needed

    def is_new(change: ChangedFile, line: Line) -> bool:
        nonlocal net
        net = situation.net_lines(guard.files) if net is None else net
        if net.get(line_hash(line.text), 1) <= 0:
            return False
        return bool(change.time) or not situation.may_be_moving(change.path, line, guard.files)

    first, *rest = rule.strip().splitlines() or [""]
    stated = {f"- {first}", *(f"  {line}" for line in rest)}
    for changes in situation.changed_files(guard):
        for change in changes.within(guard.files):
            lines = [] if change.path.startswith(f"{SHARED_FOLDER}/") else change.added()
            if lines and change.path.endswith(_PROSE):
                lines = [line for line in lines if line.text not in stated]
            found = list(
                expressions.matching_lines(guard.patterns, lines or (), situation.has_time)
            )
            found = [(line, pattern) for line, pattern in found if is_new(change, line)]
            if not found:
                yield Finding(change.path, path=change.path, is_unknown=lines is None)
            for line, pattern in found:
                place = f"{change.path}:{line.number}" if change.time else change.path
                advice = message(
                    "guards.broke_forbid_text",
                    pattern=listed([pattern]),
                    path=listed([place]),
                    remedy=message(f"guards.{change.remedy}"),
                )
                key = f"{change.path}\0{line.text.strip()}"
                yield Finding(change.path, advice, key, change.path, line.number, change.time)
