"""What a prompt does: a phrase is carried out, a rule is noticed, and memories are given."""

from dataclasses import dataclass

from jamwai_core.history import sessions
from jamwai_core.history.capture import Interaction, clean
from jamwai_core.history.injections import Moment
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories import uses
from jamwai_core.search import ranking
from jamwai_core.text.normal import language
from jamwai_distill import changes, phrases, rules, statements
from jamwai_distill.phrases import Intent, Phrase
from jamwai_distill.utterance import Utterance

from ..call import Call
from ..context.occasion import Occasion
from ..context.selection import COMMAND, PROMPT
from ..wire import Command, Prompt, Reply
from . import commands, reminders
from .commands import Order, Outcome
from .turn import Turn

_READ = 16_000
_CONSIDERED = 8

_PHRASE_ALONE = 25  # characters beside the statement; with more, a task follows it
_NUDGE = (
    "That sounds like a standing rule. If the user means it to last, save it with Jamwai's"
    " remember tool, with cues, triggers and a guard where one fits."
)
_POINTED = {
    "remember": "The user wants something from this conversation remembered. Work out what, and"
    " save it with Jamwai's remember tool as a whole statement, with cues and triggers.",
    "forget": "The user may want a memory forgotten, and Jamwai has changed nothing. If they mean"
    " one that was just saved or given, call the forget tool with its id; if unsure, ask.",
}


@dataclass(frozen=True)
class Reading:
    """A prompt as the rules understand it."""

    text: str
    said: Utterance
    phrase: Phrase

    @property
    def task(self) -> str:
        """What the agent is asked to do, if that is more than a phrase asks of us."""
        if self.phrase.intent in (Intent.NONE, Intent.ALLOW):
            return self.text
        rest = self.text.replace(self.phrase.payload, " ", 1)
        return rest if self.phrase.intent is Intent.REMEMBER and len(rest) > _PHRASE_ALONE else ""


def read(call: Call, prompt: str) -> Reading:
    text = clean(prompt, _READ)
    said = Utterance(text)
    return Reading(text, said, phrases.recognise(said, call.store.analyser))


def search(call: Call, text: str) -> ranking.Ranking:
    return ranking.search(call.searcher, call.here, text, limit=_CONSIDERED)


def occasion_of(call: Call, reading: Reading, outcome: Outcome) -> Occasion:
    return Occasion(
        Moment.PROMPT,
        call.here,
        searches=[search(call, reading.task)] if reading.task else [],
        notes=outcome.lines,
        known=[call.memory(one) for one in outcome.known],
        forgetting=reading.phrase.intent is Intent.FORGET,
    )


def on_prompt(turn: Turn, event: Prompt) -> Reply:
    call, reading = turn.call, read(turn.call, event["text"])
    phrase, ref = reading.phrase, event.get("ref") or call.id
    order = Order(phrase.intent, phrase.payload, phrase.sentence)
    if phrase.intent is Intent.SEARCH_HISTORY:  # before it is stored, or it would find itself
        outcome = commands.carry_out(call, order)
        said_in = _begin(turn, reading, ref)
    else:
        order.said_in = said_in = _begin(turn, reading, ref)
        if phrase.intent is Intent.NONE:
            outcome = _with_reminder(
                turn, reading.said, _notice_wording(turn, reading.said, said_in)
            )
        else:
            outcome = commands.carry_out(call, order)
    selection = turn.select(
        occasion_of(call, reading, outcome), turn.seen(event.get("loads")), PROMPT
    )
    return {"context": turn.give(selection, said_in), "notice": outcome.notice}


def on_command(turn: Turn, event: Command) -> Reply:
    call, text = turn.call, clean(event["text"], _READ)
    forgetting = event["name"] == Intent.FORGET
    _set_language(turn, text, muted=forgetting)
    outcome = commands.carry_out(call, Order(event["name"], text))
    known = [call.memory(one) for one in outcome.known]
    occasion = Occasion(Moment.PROMPT, call.project, (), outcome.lines, known, forgetting)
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
    if outcome.lines:  # they ask for a save already
        sessions.note_reminder(turn.call.store, turn.session)
        return outcome
    return Outcome(reminders.at_prompt(turn, corrects=statements.sounds_like_a_correction(said)))


def _notice_wording(turn: Turn, said: Utterance, said_in: int | None) -> Outcome:
    """An ordinary prompt may still give up an old value, or lay down a rule."""
    call, store, project = turn.call, turn.call.store, turn.call.project
    nudge = [_NUDGE] if turn.reminds and turn.session.attended else []
    if pointed := statements.pointed_at(said):
        return Outcome([_POINTED[pointed]])
    statement = changes.statement_in(said)
    if statement and (
        old := changes.replaced_by(store, statement, project, also_global_from=project)
    ):
        return commands.remember(call, Order(Intent.REMEMBER, statement, said_in=said_in), old.id)
    if (rule := statements.standing_rule(said)) is None:
        return Outcome([])
    essence = statements.essence(rule, store.analyser)
    with call.writing():
        for known in ranking.holding_all(store, project, rule):
            if statements.essence(known.content, store.analyser) == essence:
                uses.count(store, [known], project, call.session_id, "restated")
                return Outcome([])
        if said_in is None:
            return Outcome(nudge)
        memory = rules.witness(store, rule, said.source, said_in, call.context.session, project)
    if memory and memory.is_active:
        line = f"The user has now said this in two sessions, so Jamwai saved it as #{memory.id}."
        return Outcome([line], [memory.id])
    return Outcome(nudge if memory is None or memory.state == "candidate" else [])
