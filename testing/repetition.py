"""Texts that repeat one piece, on which a careless pattern takes quadratic time."""

from jamwai_core.privacy.redact import redact
from jamwai_core.text.analyser import Analyser
from jamwai_distill import markdown, phrases, statements
from jamwai_distill.utterance import Utterance

PIECES = [
    "a",
    "ก",
    "นะ",
    "เเ",
    "password=",
    "a://b:",
    "<private>",
    "eyJ",
    "```",
    "please ",
    "ลืมเรื่อง ",
    "[",
    "<",
    "a-",
    "sk-",
    " ",
]
_ANALYSER = Analyser()


def read_repeated(piece, size):
    """Put a text of about this size through everything that reads a user's words."""
    text = "remember " + piece * (size // len(piece))
    _ANALYSER.terms(redact(text))
    phrases.recognise(text, _ANALYSER)
    statements.standing_rule(Utterance(text))
    list(markdown.notes(text))
