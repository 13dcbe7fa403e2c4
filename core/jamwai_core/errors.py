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


class JamwaiError(Exception):
    """Base of every error that Jamwai raises on purpose."""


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
