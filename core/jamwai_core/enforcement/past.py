"""Holding guards against the past: a project's stored history, and its commits."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from ..actions.action import Checkout
from ..actions.spellings import Spellings
from ..guards.commit_situation import CommitSituation
from ..guards.guard import COMMIT, Guard
from ..guards.kinds import KINDS
from ..guards.rule_kind import Finding, Firmness
from ..history.capture import LONGEST_TARGET, clean
from ..history.interactions import PastCall
from ..projects import git_changes
from ..projects.git_changes import Commit
from ..projects.repository import Place
from ..sharing.folder import is_excused_by
from ..text.normal import one_line
from ..times import iso
from .past_calls import CallReplay

_EXAMPLES, _LONGEST_EXAMPLE = 3, 160
_REPORT_EVERY = 2000  # calls
_COMMIT_SECONDS = 300  # within which a stored `git commit` call is taken to have made a commit
_CALL_SECONDS = 60  # for which a call that edits and commits may go on before it is stored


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
    allowed_in: Collection[int] = ()  # sessions in which the user lifted it, or said yes
    file: str | None = None  # its shared file, which a commit's trailer may name
    applied: int = 0
    stops: int = 0  # calls and turns that it would have stopped; a soft guard does not repeat
    unknown: int = 0  # times that it could not be judged
    breaks: list[tuple[str, str, str | None]] = field(default_factory=list)  # as in `Example`
    # For each file, and for `COMMIT`: when a call was counted for it, and whether it was judged.
    counted: dict[str, list[tuple[str, bool]]] = field(default_factory=dict)

    @property
    def broken(self) -> int:
        """How many calls, turns and commits broke it."""
        return len(self.breaks)

    @property
    def days(self) -> list[str]:
        """The date of each break."""
        return [time[:10] for time, *_ in self.breaks]

    @property
    def examples(self) -> list[Example]:
        """The latest breaks, redacted."""
        latest = sorted(self.breaks, key=lambda own: own[0])[: -_EXAMPLES - 1 : -1]
        return [
            Example(
                time=time,
                subject=one_line(clean(what, LONGEST_TARGET), _LONGEST_EXAMPLE),
                commit=commit,
            )
            for time, what, commit in latest
        ]

    def add(self, findings: Sequence[Finding], time: str, commit: str | None = None) -> bool:
        """Count one call, turn or commit, and return whether it could be judged."""
        broken = [finding for finding in findings if finding.advice and not finding.is_unknown]
        is_unknown = not broken and any(finding.is_unknown for finding in findings)
        self.applied += 1
        self.unknown += is_unknown
        if broken:
            self.breaks.append((time, broken[0].path or broken[0].subject, commit))
        return not is_unknown


def _excused(findings: Iterable[Finding]) -> list[Finding]:
    return [Finding(own.subject, path=own.path) for own in findings]


def _about(finding: Finding, guard: Guard) -> str | None:
    """Return what a finding would have in common with one about the commit that followed it."""
    kind = KINDS[guard.rule]
    if kind.firmness is Firmness.FIRM and kind.watches_files(guard):
        return finding.path
    return COMMIT if " commit" in finding.subject else None


def try_on_calls(
    tallies: Sequence[Tally],
    calls: Sequence[PastCall],
    root: str,
    table: Spellings,
    progress: Callable[[str], None] | None = None,
) -> None:
    """Count what guards make of stored calls. `root` is the folder of sessions that name none."""
    replay = CallReplay([(tally.guard, tally.text) for tally in tallies], root, table)
    warned: set[tuple[int, int, str]] = set()
    for done, call in enumerate(calls):
        if progress and not done % _REPORT_EVERY:
            progress(f"{done:,} of {len(calls):,} calls")
        for place, findings in replay.judge(call):
            tally = tallies[place]
            if call.session in tally.allowed_in:
                findings = _excused(findings)
            is_judged = tally.add(findings, call.time)
            for about in {_about(finding, tally.guard) for finding in findings}:
                tally.counted.setdefault(about or "", []).append((call.time, is_judged))
            keys = {(call.session, place, finding.key) for finding in findings if finding.advice}
            if KINDS[tally.guard.rule].firmness is not Firmness.FIRM:
                keys -= warned
                warned |= keys
            tally.stops += bool(keys)


def try_on_log(
    tallies: Sequence[Tally],
    place: Place | None,
    selection: Sequence[str],
    seconds: float,
    table: Spellings,
) -> int | None:
    """Count what guards make of the commits that options of `git log` select, after the calls.

    Returns how many commits were tried, or None if git gave no answer. A commit does not record its
    branch, so a guard that names branches is left out.
    """
    judged = [
        tally
        for tally in tallies
        if CommitSituation.can_judge(tally.guard) and not tally.guard.branches
    ]
    if not (judged and place and place.git):
        return 0
    with_lines = any(CommitSituation.reads_lines(tally.guard) for tally in judged)
    if (commits := git_changes.commits(place, selection, seconds, with_lines=with_lines)) is None:
        return None
    needs_branches = any(KINDS[tally.guard.rule].looks_along_branch for tally in judged)
    beside = git_changes.changed_together(place, commits, seconds) if needs_branches else {}
    for own in (own for tally in judged for own in tally.counted.values()):
        own.sort()
    checkout = Checkout(str(place.tree))
    for commit in reversed(commits):
        paths = beside.get(commit.hash, ())
        situation = CommitSituation(checkout, commit.files, commit.message, None, table, paths)
        for tally in judged:
            findings = list(KINDS[tally.guard.rule].check(tally.guard, situation, tally.text))
            if tally.file and is_excused_by(commit.message, tally.file):
                findings = _excused(findings)
            if new := list(_not_yet_counted(tally, findings, commit)):
                tally.add(new, iso(commit.time), commit.hash[:10])
    return len(commits)


def _not_yet_counted(tally: Tally, findings: list[Finding], commit: Commit) -> Iterator[Finding]:
    """Yield the findings that no call has been counted for.

    Where a call could not be judged, the commit takes its place.
    """
    is_counted: dict[str, bool] = {}
    for finding in findings:
        if (about := _about(finding, tally.guard) or "") not in is_counted:
            is_counted[about] = _take_calls(tally, about, commit.time)
        if not is_counted[about]:
            yield finding


def _take_calls(tally: Tally, about: str, time: float) -> bool:
    """Take the calls that led to a commit off the list, and return whether one was judged."""
    if not (about and (counted := tally.counted.get(about))):
        return False
    if about == COMMIT:  # the first call that was stored after it, as that happens when it ends
        start = bisect_right(counted, (iso(time - 1),))
        taken = [own for own in counted[start : start + 1] if own[0] <= iso(time + _COMMIT_SECONDS)]
    else:
        start, taken = 0, counted[: bisect_right(counted, (iso(time + _CALL_SECONDS),))]
    del counted[start : start + len(taken)]
    unjudged = min(sum(not is_judged for _, is_judged in taken), tally.unknown)
    tally.unknown -= unjudged
    tally.applied -= unjudged
    return any(is_judged for _, is_judged in taken)
