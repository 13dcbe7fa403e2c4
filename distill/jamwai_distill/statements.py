"""What a statement's wording says of it: its kind, its scope, and whether it is a rule that stands."""

from jamwai_core.text.analyser import Analyser
from jamwai_core.text.normal import digest

from .grammar import grammar
from .utterance import MASK, Utterance

_LONGEST_RULE = 300
_LONGEST_PROMPT = 700  # a long prompt is a task's specification, and its rules are that task's


def kind_of(statement: str) -> str:
    text = Utterance(statement).text
    return next((kind for kind in ("lesson", "preference") if grammar().find(kind, text)), "fact")


def scope_of(statement: str, sentence: str = "") -> str | None:
    """None if the wording does not say."""
    rules, text = grammar(), Utterance(statement).text
    if rules.find("everywhere", sentence or text):
        return "global"
    if rules.find("here", sentence or text):
        return "project"
    return "global" if rules.find("personal", text) else None


def applies_to_every_reply(statement: str) -> bool:
    return len(statement) <= _LONGEST_RULE and bool(
        grammar().find("every_reply", Utterance(statement).text)
    )


def is_passing(sentence: str) -> bool:
    """A question, or something said for this once."""
    return any(grammar().find(name, sentence) for name in ("question", "one_off"))


def standing_rule(said: Utterance) -> str | None:
    """The words in which a prompt lays down a rule for the future."""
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
        if (is_passing(lasting) and not (exasperated and exasperated.end() > 12)) or rules.find(
            "not_standing", text
        ):
            continue
        if (
            len(said.text) <= 160
        ):  # its other sentences belong to the rule: "we don't use lodash. native only"
            start, end = sentences[0][0], sentences[-1][1]
        elif len(text) < 30:
            start = sentences[max(0, place - 1)][0]
        preamble = rules.find("preamble", said.text[start:end])
        return said.original(start + (preamble.end() if preamble else 0), end).strip() or None
    return None


def essence(statement: str, analyser: Analyser) -> str:
    """The same for two wordings of a rule that differ only in particles and stop words."""
    negated = bool(grammar().find("negation", Utterance(statement).text))
    return digest(str(negated), *analyser.terms(statement))
