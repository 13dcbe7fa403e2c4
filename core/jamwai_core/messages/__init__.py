"""The catalogue of everything that Jamwai says to a user, in English and Thai.

A key such as `notice.created` names the entry `created` of `notice.toml` in this folder. An entry
is `[English, Thai]`, with a `{name}` for each value.
"""

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TypedDict

LANGUAGES = ("en", "th")


class Message(TypedDict):
    """Something to say, before its language is chosen. It is plain JSON."""

    key: str
    values: Mapping[str, object]


def message(key: str, /, **values: object) -> Message:
    """Return a message. A value may be another message, or a list, which is joined by commas."""
    return {"key": key, "values": values}


def text(key: str, language: str = "en", /, **values: object) -> str:
    """Return the words of a key in a language. A key that the catalogue lacks is its own words."""
    section, _, name = key.partition(".")
    entry = sections()[section].entries.get(name) if section in sections() else None
    if entry is None:
        return key
    shown = {name: _shown(value, language) for name, value in values.items()}
    return entry[language == "th"].format(**shown)


def render(said: Message, language: str = "en") -> str:
    """Return the words of a message in a language."""
    return text(said["key"], language, **said["values"])


def _shown(value: object, language: str) -> object:
    if isinstance(value, dict) and value.keys() == {"key", "values"}:
        return text(value["key"], language, **value["values"])
    if isinstance(value, list | tuple):
        return ", ".join(str(_shown(item, language)) for item in value)
    return value


class CatalogueFile:
    """One file of the catalogue. It is read when it is first needed, as a hook is in a hurry."""

    def __init__(self, path: Path) -> None:
        """Keep the file's path, without reading the file."""
        self._path = path

    @cached_property
    def entries(self) -> dict[str, list[str]]:
        """Each name with its English and its Thai."""
        return tomllib.loads(self._path.read_text("utf-8"))


@cache
def sections() -> dict[str, CatalogueFile]:
    """Return the catalogue's files by name."""
    return {path.stem: CatalogueFile(path) for path in Path(__file__).parent.glob("*.toml")}
