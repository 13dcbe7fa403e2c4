"""Guards around a tool call: before it they may stop it, and after it they note what it did.

Nothing here ever grants a call.
"""

from collections.abc import Sequence
from contextlib import suppress

from jamwai_core import messages
from jamwai_core.actions import spellings
from jamwai_core.config import FILE as CONFIG_FILE
from jamwai_core.enforcement import ledger, verdicts
from jamwai_core.enforcement.ledger import Marks
from jamwai_core.enforcement.session_situation import SessionSituation
from jamwai_core.enforcement.stops import StopKind
from jamwai_core.enforcement.verdicts import Verdict
from jamwai_core.errors import StoreBusy
from jamwai_core.guards import tampering
from jamwai_core.guards.rule_kind import Firmness
from jamwai_core.guards.situation import RunOutcome
from jamwai_core.storage.database import explained
from jamwai_core.text.normal import digest

from .. import NO_ID, OUR_DENIAL, OUR_QUESTION
from ..request_context import RequestContext
from ..tool_calls import shows_failure
from ..wire import BeforeTool, Reply, ToolCall
from . import guard_situations, refusals, stop_records
from .event_context import EventContext
from .guard_situations import Touch


def before_tool(context: EventContext, event: BeforeTool) -> Reply:
    """Refuse a call that breaks a guard, or put it to the user. Otherwise note that it begins."""
    request, call = context.request, event["call"]
    touches = guard_situations.touched_by(request, call)
    if tampering.sets_guards(touches[0].action):
        with suppress(StoreBusy), explained(request.store.settings.database):
            ledger.note_agents_command(request.store, is_running=True)
    if not (situations := guard_situations.of_call(request, touches)):
        return {}
    can_ask = bool(request.capabilities and request.capabilities["can_ask"])
    verdict, reply = judge(request, situations, can_ask=can_ask)
    if request.awaited and (verdict.stopping or not _is_denial(reply)):
        # A busy store loses only the record, unless the call has to go through the next time.
        is_firm = any(broken.firmness is Firmness.FIRM for broken in verdict.stopping)
        with suppress(*[StoreBusy] * is_firm), explained(request.store.settings.database):
            _record(context, call, situations, verdict, reply)
            if lines := stop_records.unchecked(request, situations):
                reply["notice"] = "\n".join(filter(None, [reply.get("notice"), *lines]))
    return reply


def _is_denial(reply: Reply) -> bool:
    return "decision" in reply and reply["decision"]["verdict"] == "deny"


def judge(
    request: RequestContext, situations: Sequence[SessionSituation], *, can_ask: bool
) -> tuple[Verdict, Reply]:
    """Decide about a call, and word the reply. This records nothing, so previews use it too."""
    found = (broken for situation in situations for broken in situation.violations())
    verdict = verdicts.at_call(Marks(request.store, request.context.session), found)
    if verdict.stopping and not (verdict.only_asks and can_ask):
        notice = "\n".join(refusals.notices("denied", verdict.stopping, request.language))
        reason = refusals.of_call(verdict.stopping)
        return verdict, {"decision": {"verdict": "deny", "reason": reason}, "notice": notice}
    if verdict.stopping:
        reason = refusals.question(verdict.stopping, request.language)
        return verdict, {"decision": {"verdict": "ask", "reason": reason}}
    if not any(map(_tampers, situations)):
        return verdict, {}
    if can_ask:
        reason = f"{OUR_QUESTION}could lift or weaken a guard."
        return verdict, {"decision": {"verdict": "ask", "reason": reason}}
    reason = f"{OUR_DENIAL}: it could lift or weaken a guard, which only the user may do. Ask them."
    notice = messages.text("notice.tampering", request.language)
    return verdict, {"decision": {"verdict": "deny", "reason": reason}, "notice": notice}


def _tampers(situation: SessionSituation) -> bool:
    action, settings = situation.action, situation.store.settings
    if action is None:
        return False
    names = {str(name) for memory in situation.memories for name in (memory.id, memory.key) if name}
    files = [own.source for own in situation.memories if own.is_repositorys and own.source]
    if action.written:
        ours = (settings.home / CONFIG_FILE, settings.home / spellings.FILE, settings.database)
        files += [action.checkout.path(str(path)) for path in ours]
    return tampering.tampers(action, names, files)


def _record(
    context: EventContext,
    call: ToolCall,
    situations: Sequence[SessionSituation],
    verdict: Verdict,
    reply: Reply,
) -> None:
    store, may_run = context.request.store, not _is_denial(reply)
    followed = [situation for situation in situations if may_run and situation.is_followed]
    firsts = [situation.prepare(context.session.turns) for situation in followed]
    if not (followed or verdict.stopping or verdict.to_tell or verdict.let_through):
        return
    with store.write():
        marks = Marks(store, context.session.id)
        verdicts.note(marks, verdict, asked_call=_key(call) if may_run else "")
        if verdict.stopping:
            kind = StopKind.ASKED if may_run else StopKind.DENIED
            stop_records.add(context, kind, verdict.stopping, reply["decision"]["reason"], call)
        stop_records.tell(context, "went_ahead", verdict.to_tell, call)
        for situation, is_first in zip(followed, firsts, strict=True):
            situation.begin_call(_key(call), is_first=is_first)
        for situation in situations:
            situation.save()


def _key(call: ToolCall) -> str:
    """Return what names a call both before and after it has run."""
    if call["ref"] not in ("", NO_ID):
        return digest(call["ref"])
    return digest(call["name"], call["command"] or "", *call["paths"])


def after_call(context: EventContext, call: ToolCall, touches: list[Touch]) -> None:
    """Note what a call has changed and passed. If the user was asked about it, they agreed."""
    request = context.request
    if tampering.sets_guards(touches[0].action):
        ledger.note_agents_command(request.store, is_running=False)
    if call.get("rejected") or not context.guards or call["kind"] not in ("shell", "edit"):
        return
    outcome = RunOutcome.PASSED if call["error"] is None else RunOutcome.FAILED
    for situation in guard_situations.of_call(request, touches):
        Marks(request.store, context.session.id).approve(_key(call))
        situation.end_call(
            _key(call),
            context.session.turns,
            RunOutcome.UNKNOWN if call.get("unfinished") else outcome,
            shows_failure=shows_failure(call),
            is_late=not request.awaited,
        )
