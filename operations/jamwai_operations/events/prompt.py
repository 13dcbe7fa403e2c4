"""What a prompt does: a phrase is carried out, a rule is noticed, and memories are given."""

from dataclasses import dataclass, replace

from jamwai_core.history import held_prompts, sessions
from jamwai_core.history.capture import Interaction, clean
from jamwai_core.history.held_prompts import HeldPrompt
from jamwai_core.history.injections import Moment
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories.memory import Kind
from jamwai_core.search import ranking
from jamwai_core.search.proposal import Way
from jamwai_core.text.normal import language
from jamwai_distill import phrases, statements
from jamwai_distill.grammar import grammar
from jamwai_distill.phrases import Intent, Phrase
from jamwai_distill.utterance import Utterance

from .. import handoffs
from ..context import sources
from ..context.choices import Seen, SelectionRequest
from ..context.selection import COMMAND, PROMPT
from ..request_context import RequestContext
from ..wire import Prompt, Reply, SlashCommand
from . import commands, first_day, reminders, stop_hooks, wording
from .commands import CommandResult, UserCommand
from .event_context import EventContext

_READ = 16_000
_CONSIDERED = 8

_PHRASE_ALONE = 25  # characters beside the statement; with more, a task follows it


@dataclass(frozen=True)
class Reading:
    """A prompt as the rules understand it."""

    text: str
    said: Utterance
    phrase: Phrase

    @property
    def task(self) -> str:
        """What the agent is asked to do, if that is more than a phrase asks of us."""
        if (
            self.phrase.intent in (Intent.NONE, Intent.ALLOW, Intent.APPROVE, Intent.HANDOFF)
            or not self.phrase.explicit
        ):
            return self.text
        rest = self.text.replace(self.phrase.payload, " ", 1)
        return rest if self.phrase.intent is Intent.REMEMBER and len(rest) > _PHRASE_ALONE else ""


def read(request: RequestContext, prompt: str) -> Reading:
    """Clean a prompt, and recognise the phrases in it that are addressed to Jamwai."""
    text = clean(prompt, _READ)
    said = Utterance(text)
    return Reading(text, said, phrases.recognise(said, request.store.analyser))


def search(request: RequestContext, text: str, by: Way = "both") -> ranking.Ranking:
    """Rank memories for a prompt, and mark the decisions that it puts in question."""
    found = ranking.search(
        request.searcher, request.here, text, limit=_CONSIDERED, unasked=True, by=by
    )
    for hit in found.hits:
        if hit.memory.kind is Kind.DECISION and hit.words:
            hit.settles = statements.questions(text, hit.memory.content, request.store.analyser)
    return found


def occasion_of(
    request: RequestContext, reading: Reading, outcome: CommandResult, seen: Seen
) -> SelectionRequest:
    """Return what to select for a prompt, given what its phrases have done.

    With nothing left to add, the model is spared: keywords are enough to count uses.
    """
    by: Way = "both" if sources.could_add(request.store, request.here, seen) else "keywords"
    searches = [search(request, reading.task, by)] if reading.task else []
    for found in searches:
        hits = {hit.memory.id: hit for hit in found.hits}
        for memory in outcome.close:
            hits.setdefault(memory.id, ranking.Hit(memory, 0)).settles = True
        found.hits = list(hits.values())
    return SelectionRequest(
        Moment.PROMPT,
        request.here,
        searches=searches,
        notes=outcome.lines,
        known=[request.memory(known_id) for known_id in outcome.known],
        forgetting=reading.phrase.intent is Intent.FORGET,
        quoted=outcome.quoted,
        ended=outcome.ended,
        prompt=reading.task,
    )


def on_prompt(context: EventContext, event: Prompt) -> Reply:
    """Act on a prompt and give what bears on it. One that may not be the user's is only held."""
    request, reading = context.request, read(context.request, event["text"])
    ref, is_first = event.get("ref") or request.id, not context.session.turns
    if stop_hooks.is_doubtful(context):
        held_prompts.hold(request.store, context.session.id, HeldPrompt(reading.text, ref))
        reading, outcome, said_in = replace(reading, phrase=Phrase()), CommandResult([]), None
    else:
        reading = _without_unwanted_handoff(context, reading)
        outcome, said_in = act_on(context, reading, ref)
    room = PROMPT + (handoffs.LONGEST if reading.phrase.intent is Intent.HANDOFF else 0)
    if reading.phrase.intent is Intent.SEARCH_HISTORY:
        room = COMMAND
    seen = context.seen(event.get("loads"))
    occasion = replace(occasion_of(request, reading, outcome, seen), sets_the_task=is_first)
    selection = context.select(occasion, seen, room)
    return {"context": context.give(selection, said_in), "notice": outcome.notice}


def _without_unwanted_handoff(context: EventContext, reading: Reading) -> Reading:
    if reading.phrase.intent is Intent.HANDOFF and not (
        context.hands_off and (reading.phrase.explicit or not context.session.turns)
    ):
        return replace(reading, phrase=Phrase())
    return reading


def act_on(context: EventContext, reading: Reading, ref: str) -> tuple[CommandResult, int | None]:
    """Store a prompt of the user's and carry out its phrase. Returns the outcome and its id."""
    phrase = reading.phrase
    if first_day.has_just_asked(context.request) and grammar().find("agrees", reading.said.text):
        phrase = Phrase(Intent.IMPORT_HISTORY)
    command = UserCommand(phrase.intent, phrase.payload, phrase.sentence, explicit=phrase.explicit)
    if phrase.intent is Intent.SEARCH_HISTORY:  # before it is stored, or it would find itself
        return commands.carry_out(context.request, command), _begin(context, reading, ref)
    command.said_in = said_in = _begin(context, reading, ref)
    if phrase.intent is Intent.NONE:
        noticed = wording.notice(context, reading.said, said_in)
        return _with_reminder(context, reading.said, noticed), said_in
    return commands.carry_out(context.request, command), said_in


def on_command(context: EventContext, event: SlashCommand) -> Reply:
    """Carry out a slash command, and return what the agent and the user are told."""
    request, text = context.request, clean(event["text"], _READ)
    forgetting = event["name"] == Intent.FORGET
    _set_language(context, text, muted=forgetting)
    outcome = commands.carry_out(request, UserCommand(event["name"], text))
    known = [request.memory(known_id) for known_id in outcome.known]
    occasion = SelectionRequest(
        Moment.PROMPT,
        request.project,
        notes=outcome.lines,
        known=known,
        forgetting=forgetting,
        quoted=outcome.quoted,
        ended=outcome.ended,
    )
    return {
        "context": context.give(context.select(occasion, context.seen(), COMMAND)),
        "notice": outcome.notice,
    }


def _set_language(context: EventContext, text: str, *, muted: bool) -> None:
    tongue = language(text[:500]) if text else context.session.language
    sessions.begin_turn(context.request.store, context.session, tongue, muted=muted)


def _begin(context: EventContext, reading: Reading, ref: str) -> int | None:
    """Begin the turn and store its prompt, unless that is about something to forget."""
    forgetting = reading.phrase.intent is Intent.FORGET
    with context.request.store.write():
        _set_language(context, reading.text, muted=forgetting)
        if forgetting:
            return None
        branch = context.session.branch
        return context.capture(
            Interaction(InteractionKind.PROMPT, reading.text, ref, branch=branch)
        )


def _with_reminder(context: EventContext, said: Utterance, outcome: CommandResult) -> CommandResult:
    if outcome.close:
        return outcome
    if outcome.lines:  # they ask for a save already
        sessions.note_reminder(context.request.store, context.session)
        return outcome
    return CommandResult(
        reminders.at_prompt(context, corrects=statements.sounds_like_a_correction(said))
    )
