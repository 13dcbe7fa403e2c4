"""What a statement's wording says of it: its kind, its scope, and whether it is a standing rule."""

from jamwai_core.memories.memory import Kind, Scope
from jamwai_core.text.analyser import Analyser
from jamwai_core.text.normal import digest

from . import voices
from .grammar import grammar
from .utterance import MASK, Utterance

_LONGEST_RULE = 300
_ALL_ONE_RULE, _FRAGMENT, _EXASPERATION = 160, 30, 12  # characters
_LONGEST_PROMPT = 700  # a long prompt is a task's specification, and its rules are that task's


def kind_of(statement: str) -> Kind:
    """Return the kind of memory that a statement's wording suggests, by default a fact."""
    text, marked = Utterance(statement).text, (Kind.DECISION, Kind.LESSON, Kind.PREFERENCE)
    return next((kind for kind in marked if grammar().find(kind, text)), Kind.FACT)


def scope_of(statement: str, sentence: str = "") -> Scope | None:
    """Return the scope that a statement's wording names, or None if it names none."""
    rules, text = grammar(), Utterance(statement).text
    if rules.find("workspace", sentence or text):
        return Scope.WORKSPACE
    if rules.find("everywhere", sentence or text):
        return Scope.GLOBAL
    if rules.find("here", sentence or text):
        return Scope.PROJECT
    return Scope.GLOBAL if rules.find("personal", text) else None


def applies_to_every_reply(statement: str) -> bool:
    """Return whether a short statement is a rule for every reply of the agent."""
    return len(statement) <= _LONGEST_RULE and bool(
        grammar().find("every_reply", Utterance(statement).text)
    )


def sounds_like_a_correction(said: Utterance) -> bool:
    """Return whether a line that the user wrote seems to correct the agent."""
    return any(grammar().find("correction", said.text[slice(*line)]) for line in said.own_lines())


def pointed_at(said: Utterance) -> str | None:
    """Return "remember" or "forget" for a request that only the conversation can explain."""
    return next(
        (
            intent
            for intent in ("remember", "forget")
            if grammar().find(f"{intent}_that", said.text)
        ),
        None,
    )


def is_passing(sentence: str) -> bool:
    """Return whether a sentence is a question, or is meant for this once only."""
    return any(grammar().find(name, sentence) for name in ("question", "one_off"))


def standing_rule(said: Utterance) -> str | None:
    """Return the words in which a prompt lays down a rule for the future, if it does.

    A rule that it only reports, as after "the page says:", is not the user's.
    """
    rule = _rule_in(said)
    parts = voices.of(said.source) if rule else None
    return None if parts and parts.doubtful and not _rule_in(Utterance(parts.own)) else rule


def _rule_in(said: Utterance) -> str | None:
    rules = grammar()
    if len(said.source) > _LONGEST_PROMPT:
        return None
    sentences = said.sentences()
    for place, (start, end) in enumerate(sentences):
        text = said.text[start:end]
        if len(text) > _LONGEST_RULE or not text.strip(MASK) or not rules.find("standing", text):
            continue
        exasperated = rules.find("preamble", text)
        turn = rules.find("however", text)
        lasting = (
            text[turn.end() :]
            if turn and rules.find("standing", text[turn.end() :].lstrip())
            else text
        )
        if (
            is_passing(lasting) and not (exasperated and exasperated.end() > _EXASPERATION)
        ) or rules.find("not_standing", text):
            continue
        if len(said.text) <= _ALL_ONE_RULE:  # as in "we don't use lodash. native only"
            start, end = sentences[0][0], sentences[-1][1]
        elif len(text) < _FRAGMENT:
            start = sentences[max(0, place - 1)][0]
        preamble = rules.find("preamble", said.text[start:end])
        return said.original(start + (preamble.end() if preamble else 0), end).strip() or None
    return None


def essence(statement: str, analyser: Analyser) -> str:
    """Return a hash that is equal for wordings that differ only in particles and stop words."""
    negated = bool(grammar().find("negation", Utterance(statement).text))
    return digest(str(negated), *analyser.terms(statement))


def questions(prompt: str, decision: str, analyser: Analyser) -> bool:
    """Return whether a prompt asks why about a decision, or names what that turned down."""
    rules, asked, text = grammar(), Utterance(prompt).text, decision.lower().replace("`", "")
    options = (
        found["option"]
        for rule in rules.patterns("turned_down", text)
        for found in rule.finditer(text)
    )
    terms = set(analyser.terms(asked))
    named = any(set(own) <= terms for option in options if (own := analyser.terms(option)[:1]))
    return named or (len(asked) <= _ALL_ONE_RULE and bool(rules.find("why", asked)))
