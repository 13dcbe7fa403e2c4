"""What a prompt does: a phrase is carried out, a rule is noticed, and memories are given."""

from dataclasses import dataclass, replace

from jamwai_core.history import held_prompts, sessions
from jamwai_core.history.capture import Interaction, clean
from jamwai_core.history.held_prompts import HeldPrompt
from jamwai_core.history.injections import Moment
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories.memory import Kind
from jamwai_core.search import ranking
from jamwai_core.text.normal import language
from jamwai_distill import phrases, statements
from jamwai_distill.phrases import Intent, Phrase
from jamwai_distill.utterance import Utterance

from .. import handoffs
from ..call import Call
from ..context.occasion import Occasion
from ..context.selection import COMMAND, PROMPT
from ..wire import Command, Prompt, Reply
from . import commands, reminders, stop_hooks, wording
from .commands import Order, Outcome
from .turn import Turn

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
            self.phrase.intent in (Intent.NONE, Intent.ALLOW, Intent.HANDOFF)
            or not self.phrase.explicit
        ):
            return self.text
        rest = self.text.replace(self.phrase.payload, " ", 1)
        return rest if self.phrase.intent is Intent.REMEMBER and len(rest) > _PHRASE_ALONE else ""


def read(call: Call, prompt: str) -> Reading:
    text = clean(prompt, _READ)
    said = Utterance(text)
    return Reading(text, said, phrases.recognise(said, call.store.analyser))


def search(call: Call, text: str) -> ranking.Ranking:
    found = ranking.search(call.searcher, call.here, text, limit=_CONSIDERED)
    for hit in found.hits:
        if hit.memory.kind is Kind.DECISION and hit.words:
            hit.settles = statements.questions(text, hit.memory.content, call.store.analyser)
    return found


def occasion_of(call: Call, reading: Reading, outcome: Outcome) -> Occasion:
    searches = [search(call, reading.task)] if reading.task else []
    for found in searches:
        hits = {hit.memory.id: hit for hit in found.hits}
        for memory in outcome.close:
            hits.setdefault(memory.id, ranking.Hit(memory, 0)).settles = True
        found.hits = list(hits.values())
    return Occasion(
        Moment.PROMPT,
        call.here,
        searches=searches,
        notes=outcome.lines,
        known=[call.memory(one) for one in outcome.known],
        forgetting=reading.phrase.intent is Intent.FORGET,
        quoted=outcome.quoted,
    )


def on_prompt(turn: Turn, event: Prompt) -> Reply:
    """Act on a prompt and give what bears on it. One that may not be the user's is only held."""
    call, reading = turn.call, read(turn.call, event["text"])
    ref = event.get("ref") or call.id
    if stop_hooks.is_doubtful(turn):
        held_prompts.hold(call.store, turn.session.id, HeldPrompt(reading.text, ref))
        reading, outcome, said_in = replace(reading, phrase=Phrase()), Outcome([]), None
    else:
        reading = _without_unwanted_handoff(turn, reading)
        outcome, said_in = act_on(turn, reading, ref)
    room = PROMPT + (handoffs.LONGEST if reading.phrase.intent is Intent.HANDOFF else 0)
    selection = turn.select(
        occasion_of(call, reading, outcome), turn.seen(event.get("loads")), room
    )
    return {"context": turn.give(selection, said_in), "notice": outcome.notice}


def _without_unwanted_handoff(turn: Turn, reading: Reading) -> Reading:
    if reading.phrase.intent is Intent.HANDOFF and not (
        turn.hands_off and (reading.phrase.explicit or not turn.session.turns)
    ):
        return replace(reading, phrase=Phrase())
    return reading


def act_on(turn: Turn, reading: Reading, ref: str) -> tuple[Outcome, int | None]:
    """Store a prompt of the user's and carry out its phrase. Returns the outcome and its id."""
    phrase = reading.phrase
    order = Order(phrase.intent, phrase.payload, phrase.sentence, explicit=phrase.explicit)
    if phrase.intent is Intent.SEARCH_HISTORY:  # before it is stored, or it would find itself
        return commands.carry_out(turn.call, order), _begin(turn, reading, ref)
    order.said_in = said_in = _begin(turn, reading, ref)
    if phrase.intent is Intent.NONE:
        noticed = wording.notice(turn, reading.said, said_in)
        return _with_reminder(turn, reading.said, noticed), said_in
    return commands.carry_out(turn.call, order), said_in


def on_command(turn: Turn, event: Command) -> Reply:
    call, text = turn.call, clean(event["text"], _READ)
    forgetting = event["name"] == Intent.FORGET
    _set_language(turn, text, muted=forgetting)
    outcome = commands.carry_out(call, Order(event["name"], text))
    known = [call.memory(one) for one in outcome.known]
    occasion = Occasion(
        Moment.PROMPT, call.project, (), outcome.lines, known, forgetting, outcome.quoted
    )
    return {
        "context": turn.give(turn.select(occasion, turn.seen(), COMMAND)),
        "notice": outcome.notice,
    }


def _set_language(turn: Turn, text: str, *, muted: bool) -> None:
    tongue = language(text[:500]) if text else turn.session.language
    sessions.begin_turn(turn.call.store, turn.session, tongue, muted=muted)


def _begin(turn: Turn, reading: Reading, ref: str) -> int | None:
    """Begin the turn and store its prompt, unless that is about something to forget."""
    forgetting = reading.phrase.intent is Intent.FORGET
    with turn.call.store.write():
        _set_language(turn, reading.text, muted=forgetting)
        if forgetting:
            return None
        return turn.capture(Interaction(InteractionKind.PROMPT, reading.text, ref))


def _with_reminder(turn: Turn, said: Utterance, outcome: Outcome) -> Outcome:
    if outcome.close:
        return outcome
    if outcome.lines:  # they ask for a save already
        sessions.note_reminder(turn.call.store, turn.session)
        return outcome
    return Outcome(reminders.at_prompt(turn, corrects=statements.sounds_like_a_correction(said)))
