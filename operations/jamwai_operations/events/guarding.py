"""Just before a tool call: a guard may stop it. Nothing here ever grants one."""

import re
from collections.abc import Sequence
from contextlib import suppress

from jamwai_core import messages
from jamwai_core.actions.action import Action
from jamwai_core.errors import StoreBusy
from jamwai_core.guarding import ledger, verdicts
from jamwai_core.guarding.ledger import Mark
from jamwai_core.guarding.verdicts import Violation
from jamwai_core.history import injections, sent_texts
from jamwai_core.history.injections import Item, Moment
from jamwai_core.memories import record
from jamwai_core.memories.memory import Memory
from jamwai_core.storage.database import explained
from jamwai_core.text.normal import one_line

from .. import OUR_DENIAL
from ..rendering import fenced, memory_line, safe
from ..wire import BeforeTool, Reply
from .event_context import EventContext

_MOST_SHOWN = 3
_ADVICE = {
    "forbids": "#{id} forbids `{pattern}`. Do it the way that the memory says.",
    "protects": "#{id} protects `{pattern}` from changes. Do it the way that the memory says.",
    "requires": "#{id} requires `{pattern}` to pass first, since the last edit. Run it, then try"
    " again. If it does not apply here, the same call goes through the next time.",
}
# Our own commands that can end a guard: by its id, or along with much else.
_BY_ID = {"forget", "edit", "link", "remember", "unshare"}
_WHOLESALE = (
    "project off",
    "project erase",
    "project merge",
    "uninstall",
    "restore",
    "undo",
    "import",
    "sync",
)


def before_tool(context: EventContext, event: BeforeTool) -> Reply:
    request, store, session = context.request, context.request.store, context.session.id
    if not (guards := record.guards(store, request.project) if context.guards else []):
        return {}
    action = context.action(event["call"])
    same_call = event["call"]["command"] or ""
    found = [
        breach
        for breach in verdicts.breaches(store, guards, action, session)
        if breach.rule != "requires"
        or not ledger.has(store, session, breach.memory.id, Mark.WARNED, same_call)
    ]
    if not found:
        return _against_tampering(context, guards, action)
    if request.awaited:
        _record(context, found, same_call)
    lines = (
        messages.text(
            "notice.denied", request.language, id=one.memory.id, text=one_line(one.memory.text, 70)
        )
        for one in found[:_MOST_SHOWN]
    )
    return {"decision": {"verdict": "deny", "reason": reason(found)}, "notice": "\n".join(lines)}


def reason(found: Sequence[Violation]) -> str:
    shown = found[:_MOST_SHOWN]
    advice = (
        _ADVICE[one.rule].format(id=one.memory.id, pattern=safe(one.pattern)) for one in shown
    )
    return "\n".join(
        [
            f"{OUR_DENIAL}, for a rule that the user keeps. {' '.join(advice)}",
            fenced(memory_line(one.memory.json(), 600) for one in shown),
            f"Do not work around it. Only the user lifts it, with “allow #{shown[0].memory.id}”.",
        ]
    )


def _record(context: EventContext, found: list[Violation], same_call: str) -> None:
    store, session = context.request.store, context.session.id
    items = [Item(id=one.memory.id, reason=one.rule, score=None) for one in found]
    # A busy store loses only the count, unless the call has to go through the next time.
    lasting = any(one.rule != "requires" for one in found)
    with suppress(*[StoreBusy] * lasting), explained(store.settings.database), store.write():
        for breach in found:
            ledger.note_denial(store, session, breach.memory.id)
            if breach.rule == "requires" and not lasting:
                ledger.mark(store, session, breach.memory.id, Mark.WARNED, same_call)
        text = reason(found)
        sent_texts.put(store, injections.add(store, session, Moment.GUARD, None, text, items), text)


def tampers(guards: Sequence[Memory], action: Action) -> bool:
    """Return whether the action runs a `jamwai` command that could end or weaken a guard."""
    files = [one.source for one in guards if one.is_repositorys and one.source]
    if any(f"{file}/".startswith(f"{path}/") for file in files for path in action.written):
        return True
    ids, keys = {str(one.id) for one in guards}, {one.key for one in guards if one.key}
    for words in (one.words[1:] for one in action.commands if one.words[:1] == ("jamwai",)):
        if not words or {"--help", "-h", "--dry-run", "--list"} & set(words):
            continue
        values = {word.rpartition("=")[2] if word.startswith("-") else word for word in words}
        named = {value.lstrip("#0") for value in values} & ids or values & keys
        computed = any(re.search(r"[$`]|^\{\}$", word) for word in words) or not words[1:]
        if f"{' '.join(words)} ".startswith(tuple(f"{one} " for one in _WHOLESALE)):
            return True
        if words[0] in _BY_ID and (named or (computed and words[0] != "remember")):
            return True
    return False


def _against_tampering(context: EventContext, guards: Sequence[Memory], action: Action) -> Reply:
    if not tampers(guards, action):
        return {}
    traits, line = (
        context.request.capabilities,
        messages.text("notice.tampering", context.request.language),
    )
    if traits and traits["can_ask"]:
        return {
            "decision": {"verdict": "ask", "reason": "Jamwai: this could lift or weaken a guard."}
        }
    refusal = (
        f"{OUR_DENIAL}: it could lift or weaken a guard, which only the user may do. Ask them."
    )
    return {"decision": {"verdict": "deny", "reason": refusal}, "notice": line}
