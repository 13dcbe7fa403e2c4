"""`audit`: which rules were broken lately, by the stored history and the git log."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypedDict

from jamwai_core import messages
from jamwai_core.actions import spellings
from jamwai_core.enforcement import ledger, past, stops
from jamwai_core.enforcement.past import Example, Tally
from jamwai_core.enforcement.stops import StopKind
from jamwai_core.errors import InvalidInput
from jamwai_core.guards import comparing
from jamwai_core.guards.commit_situation import CommitSituation
from jamwai_core.guards.guard import DONE, Guard, GuardJson
from jamwai_core.guards.kinds import KINDS
from jamwai_core.guards.rule_kind import Firmness
from jamwai_core.history import interactions, sessions
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory, readable
from jamwai_core.sharing import loading
from jamwai_core.text.normal import one_line

from .request_context import RequestContext

DAYS = 30
_MOST_DAYS, _EVERY = 36_500, 10_000_000
_GIT_SECONDS = 300
_BRIEF_CALLS, _BRIEF_COMMITS, _BRIEF_SECONDS = 1500, 100, 0.3  # what fits in a hook's time


class AuditRow(TypedDict):
    """How one guard has fared."""

    id: int  # of its memory
    number: int  # among that memory's guards, from 1
    content: str
    rule: str
    guard: GuardJson
    applied: int
    broken: int
    stopped: int
    unknown: int  # times that it could not be judged
    examples: list[Example]
    days: dict[str, int]  # how often it was broken on each date


class Audit(TypedDict):
    """Every guard of a project, the most broken first, with what was read."""

    results: list[AuditRow]
    days: float
    calls: int
    commits: int
    notes: list[str]  # on what was not read
    language: str  # of the notes: by default that of the user's latest session


def audit(
    request: RequestContext, *, days: float = DAYS, brief: bool = False, language: str | None = None
) -> Audit:
    """Audit a project. With `brief`, only as much is read as fits in a hook's time."""
    return with_progress(request, days, None, brief=brief, language=language)


def with_progress(
    request: RequestContext,
    days: float,
    progress: Callable[[str], None] | None,
    *,
    brief: bool,
    language: str | None = None,
) -> Audit:
    """Audit a project, and call `progress` now and then with how far it has got."""
    if not days > 0:
        raise InvalidInput("checking.bad_days", days=days)
    store, since = request.store, request.store.ago(min(days, _MOST_DAYS))
    language = language or _language(request)
    memories = record.guards(store, request.here)
    pairs = [(own, _tally(request, own, guard)) for own in memories for guard in own.guards]
    tallies, table = [tally for _, tally in pairs], spellings.with_own(store.settings.home)
    most_calls, most_commits = (_BRIEF_CALLS, _BRIEF_COMMITS) if brief else (_EVERY, _EVERY)
    calls = interactions.past_calls(store, request.here, since, most_calls) if pairs else []
    root = str(request.place.tree) if request.place else request.folder
    past.try_on_calls(tallies, calls, root, table, progress)
    selection = [f"--since={since}", f"-{most_commits}"]
    seconds = _BRIEF_SECONDS if brief else _GIT_SECONDS
    commits = past.try_on_log(tallies, request.place, selection, seconds, table)
    notes = ["checking.audit_no_log"] if commits is None else []
    if len(calls) == most_calls or commits == most_commits:
        notes.append("checking.audit_partial")
    rows = [_row(request, memory, tally, since) for memory, tally in pairs]
    return {
        "results": sorted(rows, key=lambda row: (-row["broken"], -row["stopped"], -row["applied"])),
        "days": days,
        "calls": sum(call.target is not None for call in calls),
        "commits": commits or 0,
        "notes": [messages.text(key, language) for key in notes],
        "language": language,
    }


def _tally(request: RequestContext, memory: Memory, guard: Guard) -> Tally:
    store, place = request.store, request.place
    file = loading.file_of(store, place.tree, memory) if place and memory.shared else None
    allowed_in = ledger.allowing_sessions(store, memory.id)
    return Tally(guard, memory.content, allowed_in, file.name if file else None)


def _language(request: RequestContext) -> str:
    return request.language if request.session else sessions.latest_language(request.store)


def _row(request: RequestContext, memory: Memory, tally: Tally, since: str) -> AuditRow:
    guard, number = tally.guard, memory.guards.index(tally.guard) + 1
    own = {guard.digest, *([None] if number == 1 else [])}  # version 0.2 named no guard in a stop
    latest = stops.latest(request.store, memory.id, _EVERY, since)
    if memory.project != request.here:  # it also stops calls in other projects
        here = set(sessions.ids_of(request.store, request.here))
        latest = [stop for stop in latest if stop["session"] in here]
    kinds = Counter(stop["kind"] for stop in latest if stop["guard"] in own)
    stopped = kinds.total() - kinds[StopKind.WENT_AHEAD]
    return {
        "id": memory.id,
        "number": number,
        "content": memory.text,
        "rule": guard.rule,
        "guard": guard.json(),
        "applied": max(tally.applied + kinds[StopKind.DENIED], stopped),  # history omits a denial
        "broken": tally.broken,
        "stopped": stopped,
        "unknown": tally.unknown,
        "examples": tally.examples,
        "days": dict(sorted(Counter(tally.days).items())),
    }


def lines(result: Audit, language: str, most: int | None = None) -> Iterator[str]:
    """Yield an audit as lines for a person, with at most `most` guards."""
    if not result["results"]:
        yield messages.text("checking.audit_empty", language)
        return
    counts = {name: result[name] for name in ("days", "calls", "commits")}
    yield messages.text("checking.audited", language, **counts, guards=len(result["results"]))
    for row in result["results"][:most]:
        guard = Guard.of(row["guard"])
        key = "checking.audit_proposed" if guard.proposed else "checking.audit_stops"
        what = messages.text(key, language, what=comparing.description(guard))
        yield ""
        yield f"#{row['id']:<4} {one_line(readable(None, row['content']), 110)}"
        yield f"      {one_line(what, 160)}"
        yield f"      {'; '.join(messages.text(key, language, **row) for key in _verdicts(row))}"
        for example in row["examples"]:
            commit = f"{example['commit']} " if example["commit"] else ""
            is_end = example["subject"] == DONE
            subject = messages.text("guards.at_done", language) if is_end else example["subject"]
            yield f"        {example['time'][:10]}  {commit}{one_line(subject, 90)}"
    yield from result["notes"]


def _verdicts(row: AuditRow) -> Iterator[str]:
    if not row["applied"]:
        yield "checking.audit_unmet"
    elif KINDS[row["rule"]].firmness is Firmness.ONCE:
        yield "checking.audit_unjudged"
    else:
        yield "checking.audit_broken" if row["broken"] or row["unknown"] else "checking.audit_kept"
        yield from ["checking.audit_unknown"] if row["unknown"] else []
    if (guard := Guard.of(row["guard"])).branches and CommitSituation.can_judge(guard):
        yield "checking.audit_no_branch"
    if row["stopped"]:
        yield "checking.audit_stopped"
