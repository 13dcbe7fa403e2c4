"""Holding guards against the past: a project's stored history, and its commits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import TypedDict

from ..actions.action import Action, Checkout, action_of
from ..actions.spellings import Spellings
from ..guards.changes import ChangedFile, Changes
from ..guards.commit_situation import CommitSituation
from ..guards.guard import Guard
from ..guards.kinds import KINDS
from ..guards.rule_kind import Finding, Firmness
from ..guards.situation import Occurrence, Run, RunOutcome, Situation
from ..history.capture import LONGEST_TARGET, clean
from ..history.interactions import PastCall
from ..projects.git_changes import Commit
from ..text.normal import one_line
from ..times import iso
from .runs import runs_in

_EXAMPLES, _LONGEST_EXAMPLE = 3, 160
_OUTCOMES = {"ok": RunOutcome.PASSED, "failed": RunOutcome.FAILED}


class Example(TypedDict):
    """A call or a commit that broke a rule."""

    time: str
    subject: str  # the command, or the file
    commit: str | None


@dataclass
class Tally:
    """How one guard has fared."""

    guard: Guard
    text: str  # its memory's
    applied: int = 0
    broken: int = 0
    stops: int = 0  # calls and turns that it would have stopped; a soft guard does not repeat
    unknown: int = 0  # times that it could not be judged
    examples: list[Example] = field(default_factory=list)  # the latest first
    days: list[str] = field(default_factory=list)  # of each break

    def add(self, findings: Sequence[Finding], time: str, commit: str | None = None) -> None:
        """Count one call, turn or commit."""
        broken = [finding for finding in findings if finding.advice and not finding.is_unknown]
        self.applied += bool(findings)
        self.unknown += not broken and any(finding.is_unknown for finding in findings)
        if broken:
            self.broken += 1
            self.days.append(time[:10])
            subject = one_line(clean(broken[0].subject, LONGEST_TARGET), _LONGEST_EXAMPLE)
            every = [Example(time=time, subject=subject, commit=commit), *self.examples]
            self.examples = sorted(every, key=lambda own: own["time"], reverse=True)[:_EXAMPLES]


@dataclass
class _Session:
    """What a session's stored calls have shown so far."""

    changes: dict[str, ChangedFile] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    warned: set[tuple[str, str]] = field(default_factory=set)
    has_changed: bool = False  # in this turn
    _indexed: Changes | None = None

    def change(self, paths: Iterable[str], time: int) -> None:
        for path in paths:
            self.changes[path] = ChangedFile(path, time=time)
            self.has_changed, self._indexed = self.has_changed or not path.startswith("/"), None

    @property
    def indexed(self) -> Changes:
        self._indexed = self._indexed or Changes(self.changes.values())
        return self._indexed


class _PastSituation(Situation):
    """The history holds no text of an edit, and no change that a call did not name."""

    def __init__(
        self, action: Action | None, branch: str | None, table: Spellings, session: _Session
    ) -> None:
        super().__init__(action, branch, table)
        self._session = session

    def changes(self, occurrence: Occurrence) -> Changes:
        return self._session.indexed

    def changed_files(self, guard: Guard) -> list[Changes]:
        return [self.edits] if self.is_on_branch(guard) else []  # each was judged at its own call

    def last_run(self, pattern: str) -> Run | None:
        return self._session.runs.get(pattern)


def _is_cut(command: str) -> bool:
    return "<<" in command or "…" in command or len(command) >= LONGEST_TARGET - 1


def _situations(
    calls: Iterable[PastCall], root: str, table: Spellings, guards: Sequence[Guard]
) -> Iterator[tuple[PastCall, _PastSituation, _Session]]:
    """Yield each call, and each end of a turn that changed something. Calls come by session."""
    checkout_in: Callable[[str], Checkout] = cache(Checkout)

    @cache
    def action_in(folder: str, kind: str, target: str) -> Action:
        return action_of(checkout_in(folder), kind, target, target.split("\n"))

    for _, own in groupby(calls, key=lambda call: call.session):
        session = _Session()
        for call in own:
            if call.target is None:
                if session.has_changed:
                    yield call, _PastSituation(None, call.branch, table, session), session
                session.has_changed = False
                continue
            action = action_in(call.folder or root, call.tool_kind or "", call.target)
            situation = _PastSituation(action, call.branch, table, session)
            yield call, situation, session
            outcome, time = _OUTCOMES.get(call.outcome or "", RunOutcome.UNKNOWN), 2 * call.id
            if action.line or outcome is RunOutcome.PASSED:
                session.change(action.written, time)
            session.runs.update(
                runs_in(situation, guards, outcome, time, shows_failure=call.shows_failure)
            )


def try_on_calls(
    tallies: Sequence[Tally], calls: Iterable[PastCall], root: str, table: Spellings
) -> None:
    """Count what guards make of stored calls. `root` is the folder of sessions that name none."""
    for call, situation, session in _situations(calls, root, table, [own.guard for own in tallies]):
        for tally in tallies:
            guard, kind = tally.guard, KINDS[tally.guard.rule]
            if not (findings := list(kind.check(guard, situation, tally.text))):
                continue
            if kind.pattern_type == "expression" and kind.demands and _is_cut(call.target or ""):
                findings = [Finding(findings[0].subject, is_unknown=True)]
            tally.add(findings, call.time)
            keys = {(guard.digest, finding.key) for finding in findings if finding.advice}
            tally.stops += bool(keys if kind.firmness is Firmness.FIRM else keys - session.warned)
            session.warned |= keys


def try_on_commits(
    tallies: Sequence[Tally], commits: Iterable[Commit], root: str, table: Spellings
) -> None:
    """Count what guards make of commits. A rule that a call broke on the same day counts once."""
    checkout = Checkout(root)
    judged = [tally for tally in tallies if CommitSituation.can_judge(tally.guard)]
    by_calls = [set(tally.days) for tally in judged]
    for commit in commits:
        situation = CommitSituation(checkout, commit.files, commit.message, None, table)
        for tally, days in zip(judged, by_calls, strict=True):
            findings = list(KINDS[tally.guard.rule].check(tally.guard, situation, tally.text))
            if iso(commit.time)[:10] not in days:
                tally.add(findings, iso(commit.time), commit.hash[:10])
