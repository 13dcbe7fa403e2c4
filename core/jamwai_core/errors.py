"""Every expected failure. A message names the cause and, where there is one, the remedy.

JamwaiError
├── InvalidInput
│   ├── ChangedMeanwhile
│   ├── NotFound
│   └── UnknownChoice
├── StoreError
│   └── StoreBusy
└── Unavailable      the model, the index or the service
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .messages import Message


class JamwaiError(Exception):
    """Base of every error that Jamwai raises on purpose.

    It takes a key of the message catalogue and the values for it. `str` gives the English.
    """

    def __init__(self, key: str = "", /, **values: object) -> None:
        """Keep the key and its values, which must be plain JSON."""
        super().__init__(key)
        self.message: Message = {"key": key, "values": values}

    def __str__(self) -> str:
        """Return the message in English."""
        from .messages import render  # not at the top, as the hook's warm path imports this module

        return render(self.message)


class InvalidInput(JamwaiError):
    """An argument, setting or file cannot be used."""


class NotFound(InvalidInput):
    """No such memory, interaction or project."""


class UnknownChoice(InvalidInput):
    """A word is not one of those that an argument takes."""


class ChangedMeanwhile(InvalidInput):
    """A memory is no longer the version that the caller saw."""


class StoreError(JamwaiError):
    """The database cannot be read or written."""


class StoreBusy(StoreError):
    """Another process holds the database's write lock."""


class Unavailable(JamwaiError):
    """The model, the index or the service does not answer."""


BY_NAME = {
    kind.__name__: kind
    for kind in (
        JamwaiError,
        InvalidInput,
        ChangedMeanwhile,
        NotFound,
        UnknownChoice,
        StoreError,
        StoreBusy,
        Unavailable,
    )
}
