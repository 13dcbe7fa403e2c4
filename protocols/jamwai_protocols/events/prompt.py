"""What a prompt does: a phrase is carried out, a rule is noticed, and memories that bear on it are given."""

from jamwai_core import interactions, projects, sessions
from jamwai_core.interactions import Interaction
from jamwai_core.memories import hot_cache, uses
from jamwai_core.search import ranking
from jamwai_core.search.ranking import Hit, Ranking
from jamwai_core.text.normal import language
from jamwai_distill import changes, phrases, rules, statements
from jamwai_distill.phrases import Phrase
from jamwai_distill.utterance import Utterance

from ..operations.call import Call, Json
from . import commands, context
from .commands import Outcome
from .context import Block

_MOST, _CONSIDERED = 3, 8
_READ = 16_000
_RELEVANT = "From the user's long-term memory; apply if relevant:"
_NUDGE = "That sounds like a standing rule. If the user means it to last, save it with Jamwai's remember tool, with cues."


def _rank(
    call: Call, project: int, text: str, loaded: set[str]
) -> tuple[list[Hit], list[Hit], Ranking]:
    """The memories to give, the near misses, and the search that they came from."""
    found = ranking.search(call.store, project, text, limit=_CONSIDERED)
    wanted = [
        hit for hit in found.hits if context.is_wanted(call.store, hit.memory, project, loaded)
    ]
    chosen = found.worth_saying(wanted)[:_MOST]
    return (
        ranking.precedence(call.store, chosen),
        [hit for hit in wanted if hit not in chosen],
        found,
    )


def explain(call: Call, prompt: str) -> Json:
    text = interactions.clean(prompt, _READ)
    said = Utterance(text)
    phrase = phrases.recognise(said, call.store.analyser)
    enabled = projects.is_enabled(call.store, call.here)
    given, missed, found = _rank(call, call.here, text, set())
    if phrase.intent != "none" or not enabled:
        given, missed = [], [*given, *missed]
    statement = (
        phrase.payload
        if phrase.intent == "remember"
        else phrase.intent == "none" and changes.statement_in(said)
    )
    old = (
        changes.replaced_by(call.store, statement, call.here, also_global_from=call.here)
        if statement
        else None
    )
    return {
        "intent": phrase.intent,
        "payload": phrase.payload or None,
        "standing_rule": statements.standing_rule(said) is not None,
        "replaces": old and old.json(),
        "results": [hit.json() for hit in given],
        "near_misses": [hit.json() for hit in missed],
        "threshold": round(found.threshold, 3),
        "semantic": found.semantic,
        "enabled": enabled,
    }


def on_prompt(
    call: Call, text: str, ref: str, capture: bool, loaded: set[str], command: str | None = None
) -> Json:
    """`command` names a slash command, whose argument is then the text."""
    store, session = call.store, call.session
    assert session
    text = interactions.clean(text, _READ)
    said = Utterance(text)
    phrase = Phrase(command, text) if command else phrases.recognise(said, store.analyser)
    block = Block(context.START if command else context.PROMPT, {"": []})

    def keep() -> int | None:
        with store.write():
            sessions.begin_turn(
                store,
                session,
                language(text[:500]) if text else session.language,
                phrase.intent == "forget",
            )
            wanted = capture and not command and not session.muted
            return (
                interactions.capture(store, session, Interaction("prompt", text, ref))
                if wanted
                else None
            )

    if phrase.intent == "search_history":  # first, or it would find itself
        outcome, said_in = commands.carry_out(call, phrase, None), keep()
    else:
        said_in = keep()
        outcome = (
            _notice_wording(call, said, said_in)
            if phrase.intent == "none"
            else commands.carry_out(call, phrase, said_in)
        )
    for line in outcome.lines:
        block.note(line)
    block.items += [context.Item(call.memory(one), "phrase", None) for one in outcome.known]
    held = context.given(call)
    context.follow_changes(call, block, held)
    if text and (
        phrase.intent == "none"
        or (phrase.intent == "remember" and len(text) > len(phrase.payload) + 40)
    ):
        hits, _, found = _rank(call, call.project, text, loaded)
        for hit in hits:
            if hit.memory.id not in held:
                block.give(_RELEVANT, hit.memory, hit.reason, hit.score, width=380)
        strong = [hit.memory for hit in found.hits if hit in hits and found.is_strong(hit)]
        if strong and call.awaited:
            with store.write():
                uses.count(store, strong, call.project, session.id, "prompt")
    if phrase.intent != "forget":
        for memory, reason in hot_cache.items(store, call.project):
            if memory.id not in held and context.is_wanted(store, memory, call.project, loaded):
                block.give("Often needed:", memory, reason, width=200)
    return {"context": context.hand_over(call, block, "prompt", said_in), "notice": outcome.notice}


def _notice_wording(call: Call, said: Utterance, said_in: int | None) -> Outcome:
    """An ordinary prompt may still give up an old value, or lay down a rule."""
    store, project = call.store, call.project
    statement = changes.statement_in(said)
    if statement and (
        old := changes.replaced_by(store, statement, project, also_global_from=project)
    ):
        return commands.remember(call, Phrase("remember", statement), said_in, old.id)
    if (rule := statements.standing_rule(said)) is None:
        return Outcome([])
    with store.write():
        known = ranking.holding_all(store, project, rule)
        essence = statements.essence(rule, store.analyser)
        if same := [
            memory
            for memory in known
            if statements.essence(memory.content, store.analyser) == essence
        ]:
            uses.count(store, same[:1], project, call.session_id, "restated")
            return Outcome([])
        memory = (
            rules.witness(store, rule, said.source, said_in, call.session_id or 0, project)
            if said_in
            else None
        )
    if memory and memory.state == "active":
        return Outcome(
            [f"The user has now said this in two sessions, so Jamwai saved it as #{memory.id}."],
            [memory.id],
        )
    return Outcome([] if memory and memory.state != "candidate" else [_NUDGE])
