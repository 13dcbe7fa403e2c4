"""Recognising a command to Jamwai in a prompt, from its wording alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice

from jamwai_core.text.analyser import Analyser
from jamwai_core.text.normal import THAI, THAI_RUN

from .grammar import grammar
from .utterance import MASK, Utterance

_CLAUSE_BREAK = re.compile(
    f"[.!?,;:] +|[,;]| (?:[—–-]+|<-+) |—| and (?=remember|please)| (?=so (?:forget|remember) )| (?=then )"
    f"| (?=[{THAI}])|(?<=[{THAI}]) "
)
_BULLET = re.compile(r"(?:[-*•]|\d[.)]) ")
_QUOTES = "\"'`“‘«"
_MOST_CLAUSES, _SHORT = 30, 100


@dataclass
class Phrase:
    intent: str = "none"
    payload: str = ""
    sentence: str = ""  # the whole command as the rules read it, which may name a scope


def recognise(prompt: str | Utterance, analyser: Analyser) -> Phrase:
    said = prompt if isinstance(prompt, Utterance) else Utterance(prompt)
    rules = grammar()
    if not rules.triggers.search(said.text):
        return Phrase()
    for line, clause, start in islice(_starts(said), _MOST_CLAUSES * 3):
        for intent, patterns in rules.commands(said.text).items():
            for pattern in patterns:
                found = rules.compile(pattern).match(said.text, start)
                if found and (phrase := _phrase(said, intent, found, line, clause, analyser)):
                    return phrase
    return _mentioned(said.text)


def _mentioned(text: str) -> Phrase:
    """A short prompt that names our memory and one harmless thing to do with it needs no set wording."""
    rules = grammar()
    if len(text) > _SHORT or not rules.find("own_memory", text) or rules.find("other_work", text):
        return Phrase()
    asked = [
        intent for intent in ("distill", "status", "export") if rules.find(f"asks_{intent}", text)
    ]
    return Phrase(asked[0]) if len(asked) == 1 else Phrase()


def _starts(said: Utterance) -> Iterator[tuple[int, int, int]]:
    """Where a command may begin: at a clause, and after each polite or filler word that opens it."""
    lead = grammar().compile("(?:{lead})[ ,:!.-]{0,3}")
    for line, end in said.own_lines():
        bullet = _BULLET.match(said.text, line)
        breaks = [
            bullet.end() if bullet else line,
            *(found.end() for found in _CLAUSE_BREAK.finditer(said.text, line, end)),
        ]
        for clause in breaks[:_MOST_CLAUSES]:
            if grammar().find("reported", said.text[max(line, clause - 60) : clause]):
                continue
            start = clause
            for _ in range(6):
                yield line, clause, start
                if not (word := lead.match(said.text, start)):
                    break
                start = word.end()


def _phrase(
    said: Utterance, intent: str, found: re.Match[str], line: int, clause: int, analyser: Analyser
) -> Phrase | None:
    groups, rules = found.groupdict(), grammar()
    if "rest" in groups:
        start, end = found.end(), _statement_end(said.text, found.end())
    elif "before" in groups:
        start, end = line, clause
        if said.text[found.start() :].rstrip().endswith("?") and not rules.find(
            "politely", said.text[clause:]
        ):
            return None
        if preamble := rules.find("preamble", said.text[start:end]):
            start += preamble.end()
    elif groups.get("payload"):
        start, end = found.span("payload")
    else:
        return Phrase(intent)
    read = said.text[start:end].strip()
    asked = rules.find("politely", said.text[clause:])
    if not _breaks_between_words(said.text, start, analyser):
        return None
    if rules.find(
        f"doubt {intent}", read if intent == "remember" else said.text[start : found.end()]
    ) and not (asked and intent == "remember"):
        return None
    whole = end >= len(said.text) and "rest" in groups
    payload = said.original(start, None if whole else end).strip().lstrip(":,")
    # What stands before a command ends in the dash or arrow that joins them. Elsewhere those are the user's words.
    payload = payload.rstrip(",;—<- " if "before" in groups else ",;—").strip()
    if intent == "remember":
        if rules.compile("{last}").match(read) or rules.compile("(?:{lasting}){last}").match(read):
            return None  # nothing to save, so it is the agent's to understand
        if "before" in groups and len(list(analyser.words(payload))) < 3:
            return None
        payload = payload.rstrip("?") if asked else payload
    if set(read) == {MASK} and payload[:1] in _QUOTES and not payload.startswith("```"):
        payload = payload[1:-1]
    return (
        Phrase(intent, payload, said.text[min(start, clause) : max(end, found.end())])
        if payload
        else None
    )


def _statement_end(text: str, start: int) -> int:
    """A statement runs to the end of its paragraph, or to a request that follows it."""
    first = len(text) - len(text[start:].lstrip())
    paragraph = text.find("\n\n", first)
    end = len(text) if paragraph < 0 else paragraph
    requests = (
        pattern.search(text, first, end) for pattern in grammar().patterns("next_request", text)
    )
    return min([end, *(request.start() for request in requests if request)])


def _breaks_between_words(text: str, position: int, analyser: Analyser) -> bool:
    """In จำไว้ว่างๆ the rule's ว่า is only the front of another word. PyThaiNLP tells."""
    run = next((run for run in THAI_RUN.finditer(text) if run.start() < position < run.end()), None)
    if run is None:
        return True
    dictionary = analyser.dictionary
    breaks = accumulate(map(len, dictionary.segment(run[0])), initial=run.start())
    first = dictionary.segment(text[position : run.end()])[0]
    return position in breaks or (len(first) > 1 and first in dictionary.known)
