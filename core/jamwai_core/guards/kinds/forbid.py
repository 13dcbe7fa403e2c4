"""`forbid`: none of these commands may run."""

import re
from collections.abc import Iterator

from ...actions import patterns
from ...messages import message
from ..guard import Guard
from ..rule_kind import Finding, RuleKind, listed
from ..situation import Situation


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
        for. So does one whose memory advises that form.
        """
        for pattern in guard.patterns:
            for command in situation.matching(pattern):
                if command.step.command.indirect and _spares_runners(pattern, text):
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
