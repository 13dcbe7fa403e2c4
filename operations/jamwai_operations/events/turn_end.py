"""Guards at the end of a turn: the agent is sent back once, and then the user is told."""

from collections.abc import Sequence

from jamwai_core.enforcement import verdicts
from jamwai_core.enforcement.ledger import Marks
from jamwai_core.enforcement.session_situation import SessionSituation
from jamwai_core.enforcement.stops import StopKind
from jamwai_core.enforcement.verdicts import Broken, Verdict
from jamwai_core.guards.rule_kind import Firmness
from jamwai_core.history import sessions

from ..wire import Reply, Said
from . import guard_situations, refusals, stop_records
from .event_context import EventContext


def check(context: EventContext, event: Said) -> Reply:
    """Hold what the turn has changed against the guards. A turn that changed nothing passes."""
    request, turn = context.request, context.session.turns
    if not (context.guards and request.awaited) or request.context.agent:
        return {}
    if not (situations := guard_situations.of_turn(request, turn)):
        return {}
    found = _violations([own for own in situations if own.has_changed_in(turn)])
    can_refuse = not (request.capabilities and request.capabilities.get("cannot_refuse"))
    marks, reply = Marks(request.store, context.session.id), Reply()
    may_stop = can_refuse and not event.get("continued")
    verdict = verdicts.at_end_of_turn(marks, found, may_stop=may_stop)
    if not request.awaited:
        return {}
    with request.store.write():
        if verdict.stopping:
            reason = refusals.of_turn(verdict.stopping)
            stop_records.add(context, StopKind.SENT_BACK, verdict.stopping, reason)
            reply["decision"] = {"verdict": "deny", "reason": reason}
        if not can_refuse and (verdict.to_tell or _has_unread(marks, found)):
            sessions.owe_refusal(request.store, context.session, owes=True)
        verdicts.note(marks, verdict, is_end=True)
        stop_records.tell(context, "still_broken", verdict.to_tell)
        for situation in situations:
            situation.save()
    lines = refusals.notices("sent_back", verdict.stopping, request.language)
    reply["notice"] = "\n".join([*lines, *stop_records.unchecked(request, situations)])
    return reply


def _violations(situations: Sequence[SessionSituation]) -> list[Broken]:
    return [broken for situation in situations for broken in situation.violations()]


def _has_unread(marks: Marks, found: Sequence[Broken]) -> bool:
    return any(broken.firmness is Firmness.ONCE for broken in verdicts.unexcused(marks, found))


def owed(context: EventContext, turn: int) -> str:
    """Return what is still broken of a turn whose end the host could not refuse."""
    request = context.request
    if not (context.session.owes_refusal and request.awaited) or request.context.agent:
        return ""
    marks = Marks(request.store, context.session.id)
    situations = guard_situations.of_turn(request, turn) if context.guards else []
    found = list(verdicts.unexcused(marks, _violations(situations)))
    reason = refusals.of_last_turn(found) if found else ""
    with request.store.write():
        sessions.owe_refusal(request.store, context.session, owes=False)
        verdicts.note(marks, Verdict(found), is_end=True)
        stop_records.add(context, StopKind.SENT_BACK, found, reason)
    return reason
