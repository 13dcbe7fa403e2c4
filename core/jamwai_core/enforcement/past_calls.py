"""Replaying stored calls to guards, as the hook would have met them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from string import digits

from ..actions import patterns, programs
from ..actions.action import Action, Checkout, action_of
from ..actions.patterns import ANY_PROGRAM
from ..actions.spellings import Spellings
from ..guards.changes import ChangedFile, Changes
from ..guards.guard import DONE, EDIT, MOMENTS, SHELL, Guard
from ..guards.kinds import KINDS
from ..guards.rule_kind import Finding, Firmness
from ..guards.situation import Occurrence, Run, RunOutcome, Situation
from ..history.capture import LONGEST_TARGET
from ..history.interactions import PastCall
from .runs import runs_in

Judged = list[
    tuple[int, list[Finding]]
]  # each guard that applied, by its place, with what it found

_OUTCOMES = {"ok": RunOutcome.PASSED, "failed": RunOutcome.FAILED}
_REMEMBERED = 1000  # distinct calls
_WORD = re.compile(r"[\w+-]+")
_REDIRECTION = re.compile(r">(?!>|&|\s*/dev/null)")


@dataclass
class _Session:
    """What a session's stored calls have shown so far."""

    id: int
    changes: dict[str, ChangedFile] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    has_changed: bool = False  # in this turn
    _indexed: Changes | None = None

    def change(self, paths: Iterable[str], time: int) -> None:
        for path in paths:
            if not path.startswith("/"):
                self.changes[path] = ChangedFile(path, time=time)
                self.has_changed, self._indexed = True, None

    @property
    def indexed(self) -> Changes:
        self._indexed = self._indexed or Changes(self.changes.values())
        return self._indexed


class _PastSituation(Situation):
    """The history holds no text of an edit, and no change that a call did not name."""

    session = _Session(0)
    settled: Judged | None = None  # by the guards that do not depend on the session

    def changes(self, occurrence: Occurrence) -> Changes:
        return self.session.indexed

    def changed_files(self, guard: Guard) -> list[Changes]:
        return [self.edits] if self.is_on_branch(guard) else []  # each was judged at its own call

    def last_run(self, pattern: str) -> Run | None:
        return self.session.runs.get(pattern)


class CallReplay:
    """Takes stored calls in order, a session at a time. A guard sees only calls that concern it."""

    def __init__(self, guards: Sequence[tuple[Guard, str]], root: str, table: Spellings) -> None:
        """`guards` come with their memories' texts."""
        self._guards, self._root, self._table = guards, root, table
        self._session = _Session(0)
        # The places of the guards that have anything to do at a moment, or at a command.
        self._by_moment: dict[str, set[int]] = {}
        self._by_command: dict[str, dict[str, set[int]]] = {}  # by program, then by pattern
        for place, (guard, _) in enumerate(guards):
            self._index(place, guard)
        names = table.names_of(self._by_command.keys() - {ANY_PROGRAM})
        self._reads_every_line = SHELL in self._by_moment or ANY_PROGRAM in self._by_command
        self._names = {name.rstrip(digits) for name in names}
        self._follows_files = any(KINDS[own.rule].watches_files(own) for own, _ in guards)
        kinds = [(KINDS[guard.rule], guard) for guard, _ in guards]
        self._of_session = {  # what these make of a call depends on the calls before it
            place
            for place, (kind, guard) in enumerate(kinds)
            if kind.firmness is not Firmness.FIRM and kind.watches_files(guard)
        }
        self._checkout: Callable[[str], Checkout] = cache(Checkout)
        self._situation = lru_cache(_REMEMBERED)(self._situation_of)

    def _index(self, place: int, guard: Guard) -> None:
        kind = KINDS[guard.rule]
        commands = [at for at in guard.at if at not in MOMENTS]
        commands += guard.patterns if kind.pattern_type == "command" else ()
        for pattern in commands:
            name = patterns.parts(pattern, self._table)[-1].program
            own = self._by_command.setdefault(name if _WORD.fullmatch(name) else ANY_PROGRAM, {})
            own.setdefault(pattern, set()).add(place)
        moments = [at for at in guard.at if at in MOMENTS]
        if not (commands or moments):
            moments = [EDIT] if kind.watches_files(guard) else [EDIT, SHELL]
        for moment in moments:
            self._by_moment.setdefault(moment, set()).add(place)

    def _concerned(self, situation: _PastSituation, action: Action) -> set[int]:
        """Return the places of the guards that have anything to do at a call."""
        moments = [own for own, is_met in ((EDIT, action.written), (SHELL, action.line)) if is_met]
        places = {place for moment in moments for place in self._by_moment.get(moment, ())}
        for program in {ANY_PROGRAM, *(own.words.program for own in situation.commands)}:
            for pattern, own in self._by_command.get(program, {}).items():
                if situation.matching(pattern):
                    places |= own
        return places

    def _may_matter(self, call: PastCall) -> bool:
        """Return False for a call that plainly concerns no guard, which spares parsing it."""
        if call.tool_kind != "shell":
            return call.tool_kind == "edit"
        line = call.target or ""
        words = {word.rstrip(digits) for word in _WORD.findall(line)}
        if self._reads_every_line or not self._names.isdisjoint(words):
            return True
        may_write = not programs.WRITERS.isdisjoint(words) or _REDIRECTION.search(line)
        return bool(may_write) and (self._follows_files or EDIT in self._by_moment)

    def _situation_of(
        self, folder: str, kind: str, target: str, branch: str | None
    ) -> _PastSituation:
        action = action_of(
            self._checkout(folder), kind, target, target.split("\n"), names_files=False
        )
        return _PastSituation(action, branch, self._table)

    def judge(self, call: PastCall) -> Judged:
        """Return what the guards make of a call, or of the end of a turn that changed something."""
        if call.session != self._session.id:
            self._session = _Session(call.session)
        session = self._session
        if call.target is None:
            places = self._by_moment.get(DONE, ()) if session.has_changed else ()
            session.has_changed, end = False, _PastSituation(None, call.branch, self._table)
            end.session = session
            return self._check(places, end)
        if not self._may_matter(call):
            return []
        situation = self._situation(
            call.folder or self._root, call.tool_kind, call.target, call.branch
        )
        situation.session = session
        action = situation.action or Action(self._checkout(self._root))
        places = self._concerned(situation, action)
        soft = places & self._of_session
        if situation.settled is None:
            situation.settled = self._check(places - soft, situation)
        judged = [*situation.settled, *self._check(soft, situation)]
        outcome, time = _OUTCOMES.get(call.outcome or "", RunOutcome.UNKNOWN), 2 * call.id
        if action.line or outcome is RunOutcome.PASSED:
            session.change(action.written, time)
        guards = [self._guards[place][0] for place in soft]
        session.runs.update(
            runs_in(situation, guards, outcome, time, shows_failure=call.shows_failure)
        )
        return judged

    def _check(self, places: Iterable[int], situation: _PastSituation) -> Judged:
        judged = []
        line = situation.action.line if situation.action else ""
        is_cut = "<<" in line or "…" in line or len(line) >= LONGEST_TARGET - 1
        for place in places:
            guard, text = self._guards[place]
            kind = KINDS[guard.rule]
            findings = [
                own._replace(subject=line) if own.subject == SHELL else own
                for own in kind.check(guard, situation, text)
            ]
            is_proven = not kind.demands and any(finding.advice for finding in findings)
            if findings and is_cut and kind.pattern_type == "expression" and not is_proven:
                findings = [
                    Finding(own.subject, path=own.path, is_unknown=True) for own in findings
                ]
            if findings:
                judged.append((place, findings))
        return judged
