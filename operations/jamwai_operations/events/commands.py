"""Carrying out a phrase or a slash command. Each tells the agent what was done."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import DEVNULL
from typing import TypedDict

from jamwai_core import __version__
from jamwai_core.choices import choice
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange.export import Style
from jamwai_core.files import detached
from jamwai_core.guarding import ledger
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories import lookup, record
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import (
    ACTION_LISTS,
    Draft,
    Kind,
    Memory,
    Origin,
    Scope,
    text_digest,
)
from jamwai_core.privacy.redact import MARK
from jamwai_core.projects.projects import GLOBAL
from jamwai_core.search import ranking
from jamwai_distill import statements

from .. import handoffs, messages, reading, reports, upkeep, writing
from ..call import Call
from ..rendering import memory_line, safe
from ..wire import Request

_ID = re.compile(r"#?(\d{1,15})")
_SECONDS = 0.4  # of distilling, inside a hook's deadline
# For a description that no memory holds word for word to name one all the same:
_CLOSE, _CLEAR_LEAD, _SHARED_WORDS = 0.75, 0.25, 0.6
_WORTH_ASKING = 0.15
_EXPORTED_AT_ONCE = 1000  # memories; more would outlast the hook
_EXPORT_STATES = {"exported": "has exported", "exporting": "is exporting"}
_REWORD = (
    "If those words would be unclear in a later session, give update_memory a content that names"
    " their subject. If the user meant them for this task only, restore the replaced memory."
)


@dataclass
class Order:
    name: str  # a phrase's intent, or a slash command
    payload: str
    sentence: str = ""  # the whole phrase, which may name a scope
    said_in: int | None = None
    explicit: bool = True


@dataclass
class Outcome:
    lines: list[str]
    known: list[int] = field(default_factory=list)  # memories that the agent has now seen
    notice: str = ""
    close: list[Memory] = field(default_factory=list)  # that the lines name, to be given if need be
    quoted: list[int] | None = field(default_factory=list)  # as in an `Occasion`


class Matches(TypedDict):
    ids: list[int]
    certain: bool  # if not, the user is asked before anything is forgotten


def carry_out(call: Call, order: Order) -> Outcome:
    try:
        return _COMMANDS[choice("command", order.name, _COMMANDS)](call, order)
    except InvalidInput as error:
        line = f"Jamwai could not do that: {safe(str(error))} Tell the user."
        return Outcome([line], notice=f"Jamwai: {error}", quoted=None)


def remember(call: Call, order: Order) -> Outcome:
    if not order.payload:
        advice = "Work out what the user wants kept, and save it with the remember tool."
        return Outcome([f"Nothing was saved. {advice}"])
    if order.payload.rstrip(".") == MARK:
        raise InvalidInput("All of that is secret or private, so nothing was saved.")
    kind = statements.kind_of(order.payload)
    if statements.kind_of(order.sentence) is Kind.DECISION:
        kind = Kind.DECISION
    personal = statements.scope_of(order.payload, order.sentence) is Scope.GLOBAL
    scope = statements.scope_of("", order.sentence or order.payload)
    default = GLOBAL if personal else call.project
    result = writing.save(
        call, Draft(order.payload, kind), scope, default, None, order.said_in, spoken=True
    )
    head, *rest = reports.saved(result)
    if not result["cues"]:
        head += (
            f" Add cues with update_memory(id={result['id']},"
            " cues=[3 to 6 requests at which it should come up])."
        )
    if not any(result[name] for name in ACTION_LISTS):
        head += (
            " In update_memory also give the commands and files at which it matters, and if it"
            " bans or demands something, a guard: forbids, protects or requires."
        )
    lines = [f"Jamwai has done this; do not save it again. {head}", memory_line(result, 300)]
    if result["replaced"]:
        lines.append(_REWORD)
    return Outcome([*lines, *rest], [result["id"]])


def _forget(call: Call, order: Order) -> Outcome:
    if not order.payload:
        raise InvalidInput("Say what to forget, or give its id.")
    matches = call.once("match", lambda: _matches(call, order.payload))
    if matches["certain"] and order.explicit:
        forgotten = writing.forget(call, id=matches["ids"][0])["id"]
        advice = "Do not apply it or repeat its text."
        return Outcome([f"Jamwai has forgotten #{forgotten} (restorable for 7 days). {advice}"])
    found = record.served_among(call.store, call.project, matches["ids"])
    if not found:
        line = "The user may want something forgotten, but no memory matches. Nothing was changed."
        return Outcome([line])
    ask = "Nothing was forgotten yet. Ask the user which of these they mean, then call forget:"
    if not order.explicit:
        ask = (
            "Nothing was forgotten. If the user only set a subject aside, go on with their request."
            " If they want one of these dropped for good, call forget:"
        )
    elif any(one.is_guard for one in found):
        ask += " (a guard goes only when they say “forget #” with its id)"
    return Outcome([ask, *(memory_line(memory.json(), 200) for memory in found)])


def _matches(call: Call, payload: str) -> Matches:
    if by_id := _ID.fullmatch(payload):
        return {"ids": [call.memory(int(by_id[1])).id], "certain": True}
    holding = ranking.holding_all(call.store, call.project, payload)
    same = [memory for memory in holding if memory.digest == text_digest(payload)]
    own = [memory for memory in holding if memory.origin is not Origin.FILE]
    if clear := same or own or holding:
        certain = len(clear) == 1 and not (clear[0].pinned or clear[0].is_guard)
        return {"ids": [memory.id for memory in clear[:5]], "certain": certain}
    close = ranking.neighbours(call.searcher, call.project, payload)
    if close and _stands_out(close, set(call.store.analyser.terms(payload))):
        best = close[0].memory
        return {"ids": [best.id], "certain": not (best.pinned or best.is_guard)}
    found = ranking.search(call.searcher, call.project, payload, limit=4)
    likely = [
        hit
        for hit in found.hits
        if found.is_strong(hit) or (hit.words and hit.score >= _WORTH_ASKING)
    ]
    return {"ids": [hit.memory.id for hit in likely], "certain": False}


def _stands_out(hits: list[ranking.Hit], terms: set[str]) -> bool:
    first, *others = hits
    return (
        first.score > _CLOSE
        and len(first.words) >= _SHARED_WORDS * len(terms)
        and all(other.score < first.score - _CLEAR_LEAD for other in others)
    )


def _restore(call: Call, order: Order) -> Outcome:
    result = writing.restore(call, id=int(order.payload))
    replaced = "".join(f" #{one} no longer holds." for one in result["replaced"])
    return Outcome([f"Jamwai has restored this.{replaced}", memory_line(result)], [result["id"]])


def _allow(call: Call, order: Order) -> Outcome:
    guards = {str(one.id): one for one in record.guards(call.store, call.project)}
    lifted = [guards[one] for one in _ID.findall(order.payload) if one in guards]
    if not lifted:
        return Outcome([])  # the number is of something else, such as a pull request
    with call.writing():
        for guard in lifted:
            ledger.mark(call.store, call.context.session, guard.id, ledger.Mark.LIFTED)
            call.announce("allowed", guard.id)
    ids = ", ".join(f"#{guard.id}" for guard in lifted)
    return Outcome([f"The user has lifted the guard {ids} for this session. Try the call again."])


def _handoff(call: Call, order: Order) -> Outcome:
    if found := handoffs.find(call):
        return Outcome(handoffs.lines(call, found), quoted=[one.id for one in found.sessions])
    return Outcome([handoffs.NONE] if order.explicit else [])


def _distill(call: Call, _: Order) -> Outcome:
    found = upkeep.smart_distill(call, _SECONDS, uncued=0)
    head = "Smart distill: judge these and report briefly. The distill tool gives more."
    return Outcome([head, *reports.distilled(found, brief=True)], quoted=None)


def _start_job(call: Call, operation: str, **arguments: object) -> None:
    """Start an operation in a process of its own, and return at once. A hook reports its end."""
    message: Request = {
        "directory": call.directory,
        "id": f"{call.id}:job",
        "version": __version__,
        "operation": operation,
        "arguments": arguments,
    }
    home = str(call.store.settings.home)
    command = [sys.executable, "-P", "-m", "jamwai_operations.job", home, json.dumps(message)]
    subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, **detached())


def _export(call: Call, order: Order) -> Outcome:
    style = Style.MARKDOWN if order.payload else Style.JSON
    if lookup.last_id(call.store) > _EXPORTED_AT_ONCE:
        path, state = str(upkeep.export_path(call.store, style)), "exporting"
        _start_job(call, "export", output=path, format=style)
    else:
        path, state = upkeep.export(call, format=style, whole=True)["path"], "exported"
    line = f"Jamwai {_EXPORT_STATES[state]} the memories to {safe(path)}. Tell the user."
    return Outcome([line], notice=messages.text(state, call.language, path=path))


def _link(call: Call, order: Order) -> Outcome:
    word = re.search(r"[a-z_]{4,}", order.payload)
    match [int(one) for one in _ID.findall(order.payload)]:
        case [source, target]:
            relation = word[0] if word else Relation.RELATES_TO
            writing.link(call, source=source, target=target, relation=relation)
            return Outcome([f"Jamwai has linked: #{source} {relation} #{target}."])
    raise InvalidInput("Give two ids and a relation, as in: link 12 7 depends_on.")


def _bootstrap(call: Call, _: Order) -> Outcome:
    """Read a few documents at once, and more than that in the background."""
    from jamwai_distill import documents

    if call.place and documents.are_many(call.place.tree):
        _start_job(call, "bootstrap")
        line = "Jamwai has begun to read the documents, and will tell the user when it is done."
        return Outcome([line], notice=messages.text("bootstrapping", call.language))
    done = upkeep.bootstrap(call)
    counts = "{added} added, {updated} updated, {retired} retired, {skipped} skipped".format(**done)
    return Outcome([f"Jamwai has read {len(done['files'])} documents: {counts}."])


def _answer(lines: list[str]) -> Outcome:
    return Outcome(["Jamwai's answer, for you to pass on:", *lines], quoted=None)


def _status(call: Call, _: Order) -> Outcome:
    return _answer(reports.stats(reading.stats(call)))


def _search_history(call: Call, order: Order) -> Outcome:
    found = reading.history(call, query=order.payload, kind=InteractionKind.PROMPT, limit=6)
    return _answer(reports.history(found, 170))


def _recall(call: Call, order: Order) -> Outcome:
    return _answer(reports.recalled(reading.recall(call, query=order.payload)))


def _list(call: Call, order: Order) -> Outcome:
    found = reading.listing(call, kind=order.payload.rstrip("s"), limit=20)
    return _answer(reports.memories(found["results"], 140))


def _profile(call: Call, _: Order) -> Outcome:
    return _answer(reports.profile(reading.profile(call)))


def _hot_cache(call: Call, _: Order) -> Outcome:
    return _answer(reports.memories(reading.hot_cache(call)["results"], 200))


_COMMANDS: dict[str, Callable[[Call, Order], Outcome]] = {
    "remember": remember,
    "forget": _forget,
    "restore": _restore,
    "allow": _allow,
    "handoff": _handoff,
    "distill": _distill,
    "export": _export,
    "link": _link,
    "bootstrap": _bootstrap,
    "status": _status,
    "stats": _status,
    "search_history": _search_history,
    "recall": _recall,
    "list": _list,
    "profile": _profile,
    "hot-cache": _hot_cache,
}
