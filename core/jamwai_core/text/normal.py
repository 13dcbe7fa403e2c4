"""Normalising text, so that different ways of typing the same thing compare equal."""

import hashlib
import re
import unicodedata

THAI = "\u0e01-\u0e4e"
THAI_RUN = re.compile(f"[{THAI}]+")
_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_ABOVE_BELOW = "\u0e31\u0e34-\u0e3a\u0e47"
_TONES = "\u0e48-\u0e4c"
_HIDDEN = re.compile(f"[{_INVISIBLE}]")
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u200b\u202a-\u202e\u2060-\u2069\ufeff]"
)
_HAS_THAI = re.compile(f"[{THAI}]")
_TYPING = [
    (re.compile(f"([{_ABOVE_BELOW}{_TONES}\u0e4d])\\1+"), r"\1"),  # a doubled mark
    (re.compile(f"([{_TONES}])([{_ABOVE_BELOW}])"), r"\2\1"),  # the tone typed before its vowel
    (re.compile(f"\u0e4d([{_TONES}]?)า"), "\\1ำ"),  # ำ typed as a circle and า
    (re.compile(f"ำ([{_TONES}])"), "\\1ำ"),
    (re.compile("เเ"), "แ"),
]
_DIGITS = str.maketrans("๐๑๒๓๔๕๖๗๘๙’‘", "0123456789''")


def normalise(text: str) -> str:
    """Unify typing variants. Case and tone marks are kept."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", _HIDDEN.sub("", text)).translate(_DIGITS)
    for pattern, replacement in _TYPING:
        text = pattern.sub(replacement, text)
    return text


def fold(text: str) -> str:
    """Return a text without differences of case, spacing, typing or final punctuation."""
    return " ".join(normalise(text).casefold().split()).rstrip(".!。 ")


def digest(*parts: str) -> str:
    """Return a hash of some texts, as 32 hexadecimal digits."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:32]


def language(text: str) -> str:
    """Return `th` or `en` for a text.

    Thai developers mix in English terms, so a little Thai makes a text Thai.
    """
    return "th" if len(_HAS_THAI.findall(text)) * 8 > len(text) else "en"


def printable(text: str) -> str:
    """Remove the characters that a terminal acts on, or that hide or reorder text."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int | None = None) -> str:
    """Return a text as one printable line, cut with an ellipsis if it is over the limit."""
    line = " ".join(printable(" ".join(text.split())).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
