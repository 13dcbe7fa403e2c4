"""Carrying out a phrase or a slash command. Each returns lines that tell the agent what was done."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from jamwai_core.errors import InvalidInput
from jamwai_core.memories import record
from jamwai_core.memories.record import Memory
from jamwai_core.projects import GLOBAL
from jamwai_core.redact import MARK
from jamwai_core.search import ranking
from jamwai_distill import statements
from jamwai_distill.phrases import Phrase

from .. import reports
from ..operations import reading, upkeep, writing
from ..operations.call import Call
from ..rendering import memory_line, safe
from . import messages

_ID = re.compile(r"#?(\d{1,15})")
_SECONDS = 0.4  # of distilling, inside a hook's deadline
_REWORD = (
    "If those words would be unclear in a later session, give update_memory a content that names their subject. If"
    " the user meant them for this task only, restore the replaced memory."
)


@dataclass
class Outcome:
    lines: list[str]
    known: list[int] = field(default_factory=list)  # memories that the agent has now seen
    notice: str | None = None


def carry_out(call: Call, phrase: Phrase, said_in: int | None) -> Outcome:
    try:
        if phrase.intent == "remember":
            return remember(call, phrase, said_in)
        return _COMMANDS[phrase.intent](call, phrase.payload)
    except InvalidInput as error:
        return Outcome(
            [f"Jamwai could not do that: {safe(str(error))} Tell the user."],
            notice=f"Jamwai: {error}",
        )


def remember(
    call: Call, phrase: Phrase, said_in: int | None, replaces: int | None = None
) -> Outcome:
    if not phrase.payload:
        return Outcome(
            [
                "Nothing was saved. Work out what the user wants kept, and save it with the remember tool."
            ]
        )
    if phrase.payload.rstrip(".") == MARK:
        raise InvalidInput("All of that is secret or private, so nothing was saved.")
    kind = statements.kind_of(phrase.payload)
    draft = Memory(
        phrase.payload, call.memory(replaces).kind if replaces and kind == "fact" else kind
    )
    default = (
        GLOBAL if statements.scope_of(phrase.payload, phrase.sentence) == "global" else call.project
    )
    scope = statements.scope_of("", phrase.sentence or phrase.payload)
    result = writing.save(call, draft, scope, default, replaces, said_in)
    head, *rest = reports.saved(result)
    cues = f" Add cues with update_memory(id={result['id']}, cues=[3 to 6 requests at which it should come up])."
    lines = [
        f"Jamwai has done this; do not save it again. {head}{'' if result['cues'] else cues}",
        memory_line(result, 300),
    ]
    lines += [_REWORD] * bool(result["replaced"])
    return Outcome([*lines, *rest], [result["id"]])


def _forget(call: Call, payload: str) -> Outcome:
    store, project = call.store, call.project
    if not payload:
        raise InvalidInput("Say what to forget, or give its id.")
    choice = call.once("choose", lambda: {"ids": _matches(call, payload)})["ids"]
    if len(choice) == 1 and choice[0] > 0:
        writing.forget(call, choice[0])
        return Outcome(
            [
                f"Jamwai has forgotten #{choice[0]} (restorable for 7 days). Do not apply it or repeat its text."
            ]
        )
    found = record.served_among(store, project, map(abs, choice))
    if not found:
        return Outcome(
            ["The user may want something forgotten, but no memory matches. Nothing was changed."]
        )
    ask = "Nothing was forgotten yet. Ask the user which of these they mean, then call the forget tool:"
    return Outcome([ask, *(memory_line(memory.json(), 200) for memory in found)])


def _matches(call: Call, payload: str) -> list[int]:
    """A doubtful match has its id negated."""
    if by_id := _ID.fullmatch(payload):
        return [call.memory(int(by_id[1])).id]
    holding = ranking.holding_all(call.store, call.project, payload)
    same = [memory for memory in holding if memory.digest == record.text_digest(payload)]
    own = [memory for memory in holding if memory.origin != "file"]
    if clear := same or own or holding:
        return [memory.id for memory in clear[:5]]
    first, second, *_ = (*ranking.neighbours(call.store, call.project, payload), None, None)
    terms = set(call.store.analyser.terms(payload))
    if (
        first
        and first.score > 0.75
        and len(first.words) >= 0.6 * len(terms)
        and (not second or second.score < first.score - 0.25)
    ):
        return [first.memory.id]
    found = ranking.search(call.store, call.project, payload, limit=4)
    return [
        -hit.memory.id
        for hit in found.hits
        if found.is_strong(hit) or (hit.words and hit.score >= 0.15)
    ]


def _restore(call: Call, payload: str) -> Outcome:
    result = writing.restore(call, int(payload))
    replaced = "".join(f" #{one} no longer holds." for one in result["replaced"])
    return Outcome([f"Jamwai has restored this.{replaced}", memory_line(result)], [result["id"]])


def _distill(call: Call, _: str) -> Outcome:
    found = upkeep.smart_distill(call, _SECONDS, cues=False)
    return Outcome(
        [
            "Smart distill: judge these and report briefly. The distill tool gives more.",
            *reports.distilled(found, brief=True),
        ]
    )


def _export(call: Call, markdown: str) -> Outcome:
    path = upkeep.export(call, format="markdown" if markdown else "json")["path"]
    notice = messages.text("exported", call.session.language if call.session else "en", path=path)
    return Outcome(
        [f"Jamwai has exported the memories to {safe(path)}. Tell the user."], notice=notice
    )


def _link(call: Call, payload: str) -> Outcome:
    ids, relation = _ID.findall(payload), re.search(r"[a-z_]{4,}", payload)
    if len(ids) != 2:
        raise InvalidInput("Give two ids and a relation, as in: link 12 7 depends_on.")
    done = writing.link(call, int(ids[0]), int(ids[1]), relation[0] if relation else "relates_to")
    return Outcome([f"Jamwai has linked: #{done['from']} {done['relation']} #{done['to']}."])


def _bootstrap(call: Call, _: str) -> Outcome:
    done = upkeep.bootstrap(call)
    counts = ", ".join(
        f"{done[name]} {name}" for name in ("added", "updated", "retired", "skipped")
    )
    return Outcome([f"Jamwai has read {len(done['files'])} documents: {counts}."])


def _report(lines: Callable[[Call, str], list[str]]) -> Callable[[Call, str], Outcome]:
    return lambda call, payload: Outcome(
        ["Jamwai's answer, for you to pass on:", *lines(call, payload)]
    )


_COMMANDS = {
    "forget": _forget,
    "restore": _restore,
    "distill": _distill,
    "export": _export,
    "link": _link,
    "bootstrap": _bootstrap,
    "status": _report(lambda call, _: reports.stats(reading.stats(call))),
    "search_history": _report(
        lambda call, text: reports.history(reading.history(call, text, "prompt", 6), 170)
    ),
    "recall": _report(lambda call, text: reports.memories(reading.recall(call, text))),
    "list": _report(
        lambda call, kind: reports.memories(
            reading.listing(call, kind=kind.rstrip("s") or None, limit=20), 140
        )
    ),
    "profile": _report(lambda call, _: reports.profile(reading.profile(call))),
    "hot-cache": _report(lambda call, _: reports.memories(reading.hot_cache(call), 200)),
}
_COMMANDS["stats"] = _COMMANDS["status"]
