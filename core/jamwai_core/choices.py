"""Reading a word that has to be one of a few."""

from collections.abc import Iterable
from typing import TypeVar

from .errors import UnknownChoice
from .privacy.redact import redact

Word = TypeVar("Word", bound=str)


def choice(name: str, value: str, allowed: Iterable[Word]) -> Word:
    """Return the allowed word, or member of an enum, that equals the value."""
    words = list(allowed)
    for word in words:
        if word == value:
            return word
    shown = redact(str(value))[:40]
    raise UnknownChoice(
        "store.unknown_choice", name=name, value=repr(shown), allowed=list(map(str, words))
    )


def optional_choice(name: str, value: str | None, allowed: Iterable[Word]) -> Word | None:
    """Return the allowed word that equals the value, or None if the value is empty."""
    return choice(name, value, allowed) if value else None
