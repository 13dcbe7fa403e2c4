"""Telling what a user wrote in a stored prompt from what they only showed."""

import re
from typing import NamedTuple

from jamwai_core.text.analyser import Analyser

from . import phrases
from .grammar import grammar
from .phrases import Intent
from .utterance import PASTED, Utterance

_MARKED = re.compile(
    rf"{PASTED.pattern}|```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|(?:^>[^\n]*\n?)+"
    r"|^<(?P<tag>[A-Za-z][\w-]{0,40})\b[^>\n]{0,200}>.*?(?:</(?P=tag)>|\Z)",
    re.S | re.M,
)
_WRAPPING = re.compile(r"</?pasted_content[^>]{0,200}>|```\w*|~~~\w*|^> ?", re.M)
_ATTACHMENT = re.compile(r"\[Image\b[^\]\n]{0,300}\]")
_MANY_LINES, _LONGEST_ASSENT, _INTRODUCTION = 5, 80, 60


class Voices(NamedTuple):
    """The parts of a prompt, by how sure it is that they are the user's words."""

    own: str
    doubtful: str  # it stands where a paste would, but nothing marks it as one
    quoted: str


def of(prompt: str) -> Voices:
    """Split a prompt. What follows a colon, or the first of many lines, is in doubt."""
    quoted = " ".join(_WRAPPING.sub("", found[0]) for found in _MARKED.finditer(prompt))
    rest = _ATTACHMENT.sub("", _MARKED.sub("\n", prompt))
    lines = [line for line in rest.splitlines() if line.strip()]
    if lines and lines[0].startswith(("    ", "\t", "$ ", "[", "{")):
        count = 0
    else:
        count = len(lines) if len(lines) <= _MANY_LINES else 1
    text, end = "\n".join(lines), len("\n".join(lines[:count]))
    for colon in re.finditer(r":(?:[ \t]*\n| )", text[: end + 1]):
        before = text[max(0, colon.start() - _INTRODUCTION) : colon.end()].lower()
        if colon[0].endswith("\n") or grammar().find("reported", before):
            end = colon.end()
            break
    return Voices(text[:end].strip(), text[end:].strip(), quoted.strip())


def teaches_nothing(prompt: str, answered: str, analyser: Analyser) -> bool:
    """Return whether a prompt is only an image, assent, or a command that saves nothing.

    Assent does teach when the words that it `answered` put a question: it is then a decision.
    """
    if not _ATTACHMENT.sub("", prompt).strip():
        return True
    if len(prompt) > _LONGEST_ASSENT:
        return False
    said = Utterance(prompt)
    phrase = phrases.recognise(said, analyser)
    if phrase.explicit and phrase.intent not in (Intent.NONE, Intent.REMEMBER):
        return True
    is_asked = "?" in answered or grammar().find("question", answered)
    return not is_asked and any(grammar().find(name, said.text) for name in ("assent", "agrees"))
