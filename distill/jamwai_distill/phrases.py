"""Recognising a command to Jamwai in a prompt, from its wording alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate, islice

from jamwai_core.text.analyser import Analyser
from jamwai_core.text.normal import THAI, THAI_RUN

from .grammar import grammar
from .utterance import MASK, Utterance

_CLAUSE_BREAK = re.compile(
    "[.!?,;:] +|[,;]| (?:[—–-]+|<-+) |—| and (?=remember|please)| (?=so (?:forget|remember) )"
    f"| (?=then )| (?=[{THAI}])|(?<=[{THAI}]) "
)
_BULLET = re.compile(r"(?:[-*•]|\d[.)]) ")
_QUOTES = "\"'`“‘«"
_MOST_CLAUSES, _SHORT = 30, 100
_LEAST_WORDS = 3  # of a statement that stands before "remember that"


class Intent(StrEnum):
    """What a prompt asks Jamwai to do."""

    NONE = "none"
    REMEMBER = "remember"
    FORGET = "forget"
    RESTORE = "restore"
    ALLOW = "allow"
    APPROVE = "approve"
    HANDOFF = "handoff"
    DISTILL = "distill"
    STATUS = "status"
    EXPORT = "export"
    SEARCH_HISTORY = "search_history"
    IMPORT_HISTORY = "import_history"


@dataclass
class Phrase:
    """A command to Jamwai that was found in a prompt, with the text that it applies to."""

    intent: Intent = Intent.NONE
    payload: str = ""
    sentence: str = ""  # the whole command as the rules read it, which may name a scope
    explicit: bool = True  # if not, it may mean no more than "set that aside", or "go on"


def recognise(prompt: str | Utterance, analyser: Analyser) -> Phrase:
    """Return the first command to Jamwai in a prompt, or a phrase whose intent is `NONE`.

    Quoted and pasted text is never taken for a command.
    """
    said = prompt if isinstance(prompt, Utterance) else Utterance(prompt)
    rules = grammar()
    if not rules.triggers.search(said.text):
        return Phrase()
    if rules.find("goes_on", said.text):
        return Phrase(Intent.HANDOFF, explicit=False)
    for line, clause, start in islice(_starts(said), _MOST_CLAUSES * 3):
        for intent, patterns in rules.commands(said.text).items():
            for pattern in patterns:
                found = rules.compile(pattern).match(said.text, start)
                if found and (
                    phrase := _phrase(said, Intent(intent), found, line, clause, analyser)
                ):
                    return phrase
    return _mentioned(said.text)


def _mentioned(text: str) -> Phrase:
    """Recognise a short prompt that names Jamwai's memory and one harmless action."""
    rules = grammar()
    if len(text) > _SHORT or not rules.find("own_memory", text) or rules.find("other_work", text):
        return Phrase()
    asked = [
        intent
        for intent in (Intent.DISTILL, Intent.STATUS, Intent.EXPORT)
        if rules.find(f"asks_{intent}", text)
    ]
    return Phrase(asked[0]) if len(asked) == 1 else Phrase()


def _starts(said: Utterance) -> Iterator[tuple[int, int, int]]:
    """Yield where a command may begin: at a clause, and after each filler word that opens it."""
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
    said: Utterance,
    intent: Intent,
    found: re.Match[str],
    line: int,
    clause: int,
    analyser: Analyser,
) -> Phrase | None:
    groups, rules = found.groupdict(), grammar()
    if not (groups.keys() & {"rest", "before"} or groups.get("payload")):
        return Phrase(intent)
    asked = bool(rules.find("politely", said.text[clause:]))
    if "before" in groups and said.text.rstrip().endswith("?") and not asked:
        return None
    start, end = _payload_span(said, found, line, clause)
    read = said.text[start:end].strip()
    if not _breaks_between_words(said.text, start, analyser):
        return None
    payload = said.original(start, None if end >= len(said.text) and "rest" in groups else end)
    # What stands before a command ends in the dash or arrow that joins them.
    payload = payload.strip().lstrip(":,").rstrip(",;—<- " if "before" in groups else ",;—").strip()
    if intent is Intent.REMEMBER:
        doubted = rules.find("doubt remember", read) and not asked
        empty = rules.compile("(?:{lasting})?{last}").match(read)  # so the agent has to understand
        brief = "before" in groups and len(list(analyser.words(payload))) < _LEAST_WORDS
        if doubted or empty or brief:
            return None
        payload = payload.rstrip("?") if asked else payload
    elif rules.find(f"doubt {intent}", said.text[start : found.end()]):
        return None
    if set(read) == {MASK} and payload[:1] in _QUOTES and not payload.startswith("```"):
        payload = payload[1:-1]
    sentence = said.text[min(start, clause) : max(end, found.end())]
    explicit = intent is not Intent.FORGET or _is_explicit(said, payload, sentence)
    return Phrase(intent, payload, sentence, explicit) if payload else None


def _is_explicit(said: Utterance, payload: str, sentence: str) -> bool:
    rules, text = grammar(), said.text
    if payload.isdigit():
        return True
    rest = rules.without("beside_forgetting", text.replace(sentence, " ", 1))
    around = text.replace(Utterance(payload).text, " ", 1)
    # A description that runs on into another clause holds a second request.
    runs_on = rules.find("runs_on", Utterance(payload).text)
    return bool(rules.find("about_memory", around)) and not (runs_on or re.search(r"\w{2}", rest))


def _payload_span(said: Utterance, found: re.Match[str], line: int, clause: int) -> tuple[int, int]:
    if "rest" in found.groupdict():
        return found.end(), _statement_end(said.text, found.end())
    if "before" in found.groupdict():
        preamble = grammar().find("preamble", said.text[line:clause])
        return line + (preamble.end() if preamble else 0), clause
    return found.span("payload")


def _statement_end(text: str, start: int) -> int:
    """Return where a statement ends: with its paragraph, or at a request after it."""
    first = len(text) - len(text[start:].lstrip())
    paragraph = text.find("\n\n", first)
    end = len(text) if paragraph < 0 else paragraph
    requests = (
        pattern.search(text, first, end) for pattern in grammar().patterns("next_request", text)
    )
    return min([end, *(request.start() for request in requests if request)])


def _breaks_between_words(text: str, position: int, analyser: Analyser) -> bool:
    """Return whether a position in a text is not inside a Thai word.

    In จำไว้ว่างๆ, the ว่า that a rule matches is only the start of another word.
    """
    run = next((run for run in THAI_RUN.finditer(text) if run.start() < position < run.end()), None)
    if run is None:
        return True
    dictionary = analyser.dictionary
    breaks = accumulate(map(len, dictionary.segment(run[0])), initial=run.start())
    first = dictionary.segment(text[position : run.end()])[0]
    return position in breaks or (len(first) > 1 and first in dictionary)
