"""`forbid`: none of these commands may run."""

import re
from collections.abc import Iterator

from ...actions import patterns, programs
from ...messages import message
from ..guard import Guard
from ..invocations import Invocation
from ..rule_kind import Finding, RuleKind, listed
from ..situation import Situation

_CLAUSE_END = re.compile(r"[.;:](?:\s|$)|[\n(—]")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|nor|avoid|stop|dont)\b|n['’]t\b|ห้าม|อย่า(?!ง)|ไม่")


class Forbid(RuleKind):
    """It is broken when a matching command runs."""

    name = "forbid"
    example = '{"rule":"forbid","patterns":["git commit"],"branches":["main"]}'
    pattern_type = "command"

    def needs_session(self, guard: Guard) -> bool:
        """Return False only with `branches`. To forbid every commit is a rule for agents alone."""
        return not (guard.branches and any("commit" in pattern for pattern in guard.patterns))

    def check(self, guard: Guard, situation: Situation, text: str) -> Iterator[Finding]:
        """Yield each matching command.

        A guard on a bare program leaves `uv run PROGRAM` alone, which may be just what it asks
        for. So does one whose memory advises that form, or another name of the same program.
        """
        for pattern in guard.patterns:
            for command in situation.matching(pattern):
                if command.step.command.indirect and _spares_runners(pattern, text):
                    continue
                if _is_advised_name(command, pattern, text):
                    continue
                advice = message("guards.broke_forbid", pattern=listed([pattern]))
                if guard.branches:
                    branch = ", ".join(command.branches)
                    advice = message("guards.on_this_branch", advice=advice, branch=branch)
                applies = situation.is_on_branch(guard, command)
                is_unknown = not (applies or command.branches)
                yield Finding(command.shown, advice if applies else None, is_unknown=is_unknown)


def _spares_runners(pattern: str, text: str) -> bool:
    is_advised = re.search(rf"(?:run|exec|-m|npx|uvx) {re.escape(pattern)}", text)
    return bool(is_advised) or patterns.specificity(pattern) == 1


def _is_advised_name(command: Invocation, pattern: str, text: str) -> bool:
    """Return whether the rule is about spelling, as "use `python3`, not `python`" is."""
    barred, words = pattern.split()[0], command.step.command.words
    name = re.escape(" ".join(words[: 1 + barred.count("-")]))  # `docker compose` takes two words
    starter = command.action.steps[command.step.place - 1].command.words
    if starter[1:] == ("-m", *words) and "-m" not in pattern.split():
        name = rf"\S+ -m {name}"
    elif words[0] == programs.name_of(barred):
        return False
    advised = re.compile(
        rf"(?i)(?:\b(?:use|prefer|run) |ใช้ ?)`?{name}(?![\w-])"
        rf"|(?<![\w-]){name}`?,? (?:not|never|instead of|rather than|แทน) `?{re.escape(barred)}"
    )
    return any(
        (found := advised.search(clause)) and not _NEGATION.search(clause, 0, found.start())
        for clause in _CLAUSE_END.split(text)
    )
