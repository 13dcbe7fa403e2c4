"""Carrying out a phrase or a slash command. Each tells the agent what was done."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import DEVNULL
from typing import TypedDict

from jamwai_core import __version__, messages
from jamwai_core.choices import choice
from jamwai_core.distilling import host_history
from jamwai_core.enforcement import stops
from jamwai_core.enforcement.ledger import Mark, Marks
from jamwai_core.errors import InvalidInput
from jamwai_core.exchange.export import Style
from jamwai_core.files import detached
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories import lookup, record
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import (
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
from jamwai_distill import last_day, statements

from .. import auditing, guards, handoffs, history, reading, reports, upkeep, writing
from ..context.conflicts import Conflicts
from ..rendering import StoredText, memory_line, safe
from ..request_context import RequestContext
from ..wire import Request
from . import first_day

_ID = re.compile(r"#?(\d{1,15})")
# For a description that no memory holds word for word to name one all the same:
_CLOSE, _CLEAR_LEAD, _SHARED_WORDS = 0.75, 0.25, 0.6
_WORTH_ASKING = 0.15
_EXPORTED_AT_ONCE = 1000  # memories; more would outlast the hook
_AUDITED_IN_A_SESSION = 6  # guards, the most broken first
_EXPORT_STATES = {"exported": "has exported", "exporting": "is exporting"}
_ASK_FOR_GUARDS = (
    " In update_memory also give the commands and files at which it matters. If it is a rule that a"
    " command or a change to a file would plainly break, add guards, as"
    ' [{"rule":"forbid","patterns":["npm install"]}] or'
    ' [{"rule":"require","patterns":["make test"],"at":["done"]}]. A fact or a taste needs none.'
)
_ONCE = re.compile(r"(?i)\bonce\b|\bthis time\b|ครั้งเดียว|หนึ่งครั้ง|ครั้งนี้")
_REWORD = (
    "If those words would be unclear in a later session, give update_memory a content that names"
    " their subject. If the user meant them for this task only, restore the replaced memory."
)


@dataclass
class UserCommand:
    """What the user has asked of Jamwai, by a phrase or a slash command."""

    name: str  # a phrase's intent, or a slash command
    payload: str
    sentence: str = ""  # the whole phrase, which may name a scope
    said_in: int | None = None
    explicit: bool = True


@dataclass
class CommandResult:
    """What the agent and the user are told once a command has been carried out."""

    lines: list[str]
    known: list[int] = field(default_factory=list)  # memories that the agent has now seen
    notice: str = ""
    close: list[Memory] = field(default_factory=list)  # that the lines name, to be given if need be
    quoted: list[int] | None = field(default_factory=list)  # as in a `SelectionRequest`
    ended: list[int] = field(default_factory=list)  # memories that the lines say no longer hold


class Matches(TypedDict):
    """The memories that a description of something to forget may mean."""

    ids: list[int]
    certain: bool  # if not, the user is asked before anything is forgotten


def carry_out(request: RequestContext, command: UserCommand) -> CommandResult:
    """Run a user's command. Bad input becomes a line for the agent and the user."""
    try:
        return _COMMANDS[choice("command", command.name, _COMMANDS)](request, command)
    except InvalidInput as error:
        line = f"Jamwai could not do that: {safe(str(error))} Tell the user."
        cause = messages.render(error.message, request.language)
        return CommandResult([line], notice=f"Jamwai: {cause}", quoted=None)


def remember(request: RequestContext, command: UserCommand) -> CommandResult:
    """Save what the user has asked to be kept, with the kind and scope that its words suggest."""
    if not command.payload:
        advice = "Work out what the user wants kept, and save it with the remember tool."
        return CommandResult([f"Nothing was saved. {advice}"])
    if command.payload.rstrip(".") == MARK:
        raise InvalidInput("operations.all_secret")
    kind = statements.kind_of(command.payload)
    if statements.kind_of(command.sentence) is Kind.DECISION:
        kind = Kind.DECISION
    personal = statements.scope_of(command.payload, command.sentence) is Scope.GLOBAL
    scope = statements.scope_of("", command.sentence or command.payload)
    default = GLOBAL if personal else request.project
    until = last_day.named_in(command.sentence or command.payload, request.store.today())
    result = writing.save(
        request,
        Draft(command.payload, kind, until=until),
        scope,
        default,
        None,
        command.said_in,
        spoken=True,
    )
    head, *rest = reports.saved(result)
    if not result["cues"]:
        head += (
            f" Add cues with update_memory(id={result['id']},"
            " cues=[3 to 6 requests at which it should come up])."
        )
    if not (result["commands"] or result["files"] or result["guards"]):
        head += _ASK_FOR_GUARDS
    lines = [f"Jamwai has done this; do not save it again. {head}", memory_line(result, 300)]
    if result["replaced"]:
        lines.append(_REWORD)
    return CommandResult([*lines, *rest], [result["id"]], ended=result["replaced"])


def _forget(request: RequestContext, command: UserCommand) -> CommandResult:
    if not command.payload:
        raise InvalidInput("operations.forget_what")
    matches = request.once("match", lambda: _matches(request, command.payload))
    if matches["certain"] and command.explicit:
        forgotten = writing.forget(request, id=matches["ids"][0])["id"]
        advice = "Do not apply it or repeat its text."
        return CommandResult(
            [f"Jamwai has forgotten #{forgotten} (restorable for 7 days). {advice}"],
            ended=[forgotten],
        )
    found = record.served_among(request.store, request.project, matches["ids"])
    if not found:
        line = "The user may want something forgotten, but no memory matches. Nothing was changed."
        return CommandResult([line])
    ask = "Nothing was forgotten yet. Ask the user which of these they mean, then call forget:"
    if not command.explicit:
        ask = (
            "Nothing was forgotten. If the user only set a subject aside, go on with their request."
            " If they want one of these dropped for good, call forget:"
        )
    elif any(memory.is_guard for memory in found):
        ask += " (a guard goes only when they say “forget #” with its id)"
    return CommandResult([ask, *(memory_line(memory.json(), 200) for memory in found)])


def _matches(request: RequestContext, payload: str) -> Matches:
    if by_id := _ID.fullmatch(payload):
        return {"ids": [request.memory(int(by_id[1])).id], "certain": True}
    holding = ranking.holding_all(request.store, request.project, payload)
    same = [memory for memory in holding if memory.digest == text_digest(payload)]
    own = [memory for memory in holding if memory.origin is not Origin.FILE]
    if clear := same or own or holding:
        certain = len(clear) == 1 and not (clear[0].pinned or clear[0].is_guard)
        return {"ids": [memory.id for memory in clear[:5]], "certain": certain}
    close = ranking.neighbours(request.searcher, request.project, payload)
    if close and _stands_out(close, set(request.store.analyser.terms(payload))):
        best = close[0].memory
        return {"ids": [best.id], "certain": not (best.pinned or best.is_guard)}
    found = ranking.search(request.searcher, request.project, payload, limit=4)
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


def _restore(request: RequestContext, command: UserCommand) -> CommandResult:
    result = writing.restore(request, id=int(command.payload))
    replaced = "".join(f" #{old_id} no longer holds." for old_id in result["replaced"])
    return CommandResult(
        [f"Jamwai has restored this.{replaced}", memory_line(result)],
        [result["id"]],
        ended=result["replaced"],
    )


def _named_guards(request: RequestContext, payload: str) -> list[Memory]:
    """Return the guarded memories that a phrase names. Other numbers may be of pull requests.

    Another project's counts once it has stopped something in this session.
    """
    named = [int(number) for number in _ID.findall(payload)]
    met = set(stops.memories_in(request.store, request.context.session)).intersection(named)
    here = record.served_among(request.store, request.project, named)
    found = {memory.id: memory for memory in (*here, *lookup.by_ids(request.store, met))}
    return [memory for memory in found.values() if memory.is_guard]


def _allow(request: RequestContext, command: UserCommand) -> CommandResult:
    if not (lifted := _named_guards(request, command.payload)):
        return CommandResult([])
    is_once = bool(_ONCE.search(command.sentence))
    marks = Marks(request.store, request.context.session)
    with request.writing():
        for memory in lifted:
            marks.add(memory.id, Mark.LIFTED_ONCE if is_once else Mark.LIFTED)
            request.announce("allowed_once" if is_once else "allowed", memory.id)
    ids = ", ".join(f"#{memory.id}" for memory in lifted)
    span = "one call" if is_once else "this session"
    return CommandResult([f"The user has lifted the guard {ids} for {span}. Try the call again."])


def _approve(request: RequestContext, command: UserCommand) -> CommandResult:
    named = {int(number) for number in _ID.findall(command.payload)}
    waiting = [own for own in guards.awaiting_approval(request) if not named or own.id in named]
    if not waiting:
        return CommandResult([] if named else ["No guard is waiting for approval. Tell the user."])
    approved = [writing.approve_guards(request, memory.id) for memory in waiting]
    ids = ", ".join(f"#{memory['id']}" for memory in approved)
    return CommandResult([f"The user has approved the guards of {ids}. They are now in force."])


def _handoff(request: RequestContext, command: UserCommand) -> CommandResult:
    if found := handoffs.find(request):
        return CommandResult(
            handoffs.lines(request, found),
            quoted=None if found.machine else [past.id for past in found.sessions],
        )
    return CommandResult([handoffs.NONE] if command.explicit else [])


def _distill(request: RequestContext, command: UserCommand) -> CommandResult:
    """Read the documents, and have the agent begin a run, once the import has been offered."""
    notice = _bootstrap(request, command, is_announced=True).notice if request.place else ""
    if count := first_day.offer_import(request):
        line = (
            f"This project has earlier sessions ({count}) that Jamwai has not imported. Ask the"
            " user whether to import them, and end your turn. Jamwai acts on a yes by itself."
            " After a no, call the distill tool."
        )
        offer = messages.text("first_day.import_offer", request.language, count=count)
        return CommandResult([line], notice="\n".join(filter(None, [notice, offer])))
    return CommandResult([first_day.START], notice=notice)


def _import_history(request: RequestContext, _: UserCommand) -> CommandResult:
    if request.place is None:
        raise InvalidInput("operations.not_a_projects_folder", folder=request.directory)
    if not host_history.is_importing(request.store, request.project):
        host_history.set_stage(request.store, request.project, host_history.Stage.AGREED)
    return CommandResult(
        [f"Jamwai is importing this project's history. {first_day.START}"],
        notice=messages.text("first_day.importing", request.language),
    )


def _start_job(request: RequestContext, operation: str, **arguments: object) -> None:
    """Start an operation in a process of its own, and return at once. A hook reports its end."""
    message: Request = {
        "directory": request.directory,
        "id": f"{request.id}:job",
        "version": __version__,
        "operation": operation,
        "arguments": arguments,
    }
    home = str(request.store.settings.home)
    command = [sys.executable, "-P", "-m", "jamwai_operations.job", home, json.dumps(message)]
    subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, **detached())


def _export(request: RequestContext, command: UserCommand) -> CommandResult:
    style = Style.MARKDOWN if command.payload else Style.JSON
    if lookup.last_id(request.store) > _EXPORTED_AT_ONCE:
        path, state = str(upkeep.export_path(request.store, style)), "exporting"
        _start_job(request, "export", output=path, format=style)
    else:
        path, state = upkeep.export(request, format=style, whole=True)["path"], "exported"
    line = f"Jamwai {_EXPORT_STATES[state]} the memories to {safe(path)}. Tell the user."
    return CommandResult(
        [line], notice=messages.text(f"notice.{state}", request.language, path=path)
    )


def _link(request: RequestContext, command: UserCommand) -> CommandResult:
    word = re.search(r"[a-z_]{4,}", command.payload)
    match [int(number) for number in _ID.findall(command.payload)]:
        case [source, target]:
            relation = word[0] if word else Relation.RELATES_TO
            writing.link(request, source=source, target=target, relation=relation)
            return CommandResult([f"Jamwai has linked: #{source} {relation} #{target}."])
    raise InvalidInput("operations.link_what")


def _bootstrap(
    request: RequestContext, _: UserCommand, *, is_announced: bool = False
) -> CommandResult:
    """Read a few documents at once, and more than that in the background."""
    from jamwai_distill import documents

    if request.place and documents.are_many(request.place.tree):
        _start_job(request, "bootstrap")
        line = "Jamwai has begun to read the documents, and will tell the user when it is done."
        return CommandResult([line], notice=messages.text("notice.bootstrapping", request.language))
    done = upkeep.bootstrap(request)
    if is_announced and done["batch"]:
        request.announce("bootstrapped", None, done["batch"])
    counts = "{added} added, {updated} updated, {retired} retired, {skipped} skipped".format(**done)
    advice = messages.text("first_day.next_distill")
    return CommandResult([f"Jamwai has read {len(done['files'])} documents: {counts}. {advice}"])


def _answer(lines: list[str]) -> CommandResult:
    return CommandResult(["Jamwai's answer, for you to pass on:", *lines], quoted=None)


def _memories(request: RequestContext, lines: list[str]) -> CommandResult:
    return _answer(Conflicts(request.store, request.here).among(lines))


def _audit(request: RequestContext, command: UserCommand) -> CommandResult:
    days = re.search(r"\d{1,5}", command.payload)
    result = auditing.audit(request, days=int(days[0]) if days else auditing.DAYS, brief=True)
    lines = auditing.lines(result, request.language, _AUDITED_IN_A_SESSION)
    return _answer([StoredText(safe(line)) for line in lines if line])


def _status(request: RequestContext, _: UserCommand) -> CommandResult:
    return _answer(reports.stats(reading.stats(request)))


def _search_history(request: RequestContext, command: UserCommand) -> CommandResult:
    found = history.history(request, query=command.payload, kind=InteractionKind.PROMPT, limit=5)
    return _answer(reports.exchanges(found, 170))


def _recall(request: RequestContext, command: UserCommand) -> CommandResult:
    return _memories(request, reports.recalled(reading.recall(request, query=command.payload)))


def _list(request: RequestContext, command: UserCommand) -> CommandResult:
    found = reading.listing(request, kind=command.payload.rstrip("s"), limit=20)
    return _memories(request, reports.memories(found["results"], 140))


def _profile(request: RequestContext, _: UserCommand) -> CommandResult:
    return _memories(request, reports.profile(reading.profile(request)))


def _hot_cache(request: RequestContext, _: UserCommand) -> CommandResult:
    return _memories(request, reports.memories(reading.hot_cache(request)["results"], 200))


_COMMANDS: dict[str, Callable[[RequestContext, UserCommand], CommandResult]] = {
    "remember": remember,
    "forget": _forget,
    "restore": _restore,
    "allow": _allow,
    "approve": _approve,
    "handoff": _handoff,
    "distill": _distill,
    "import_history": _import_history,
    "export": _export,
    "link": _link,
    "bootstrap": _bootstrap,
    "audit": _audit,
    "status": _status,
    "stats": _status,
    "search_history": _search_history,
    "recall": _recall,
    "list": _list,
    "profile": _profile,
    "hot-cache": _hot_cache,
}
