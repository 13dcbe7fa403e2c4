"""Reading a shared memory's file as it is written: YAML front matter, and then the text.

`check` uses this without a store, so it knows nothing of stored memories.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import messages
from ..errors import InvalidInput
from ..guards import reading, shorthand
from ..guards.guard import Guard
from ..messages import Message
from ..text import days
from . import front_matter
from .front_matter import Field

LISTS = ("cues", "tags", "commands", "files", *shorthand.SHORT_LISTS)
_FRONT = re.compile(r"(?s)---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.M)
_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")
_KEYS = {name.removesuffix("s"): name for name in ("id", "kind", "until", "guards", *LISTS)}
_SLIP = 0.8  # how like a known key an unknown one must be, to be worth a word


@dataclass(frozen=True)
class ParsedFile:
    """What a shared file says, before any of it is checked or redacted."""

    content: str
    values: Mapping[str, list[str]]  # of each known key but `guards`
    guards: Sequence[Guard] = ()
    others: Sequence[Field] = ()  # with keys that we do not know

    def all_guards(self) -> list[Guard]:
        """Return its guards, with those that the short lists stand for."""
        lists = {name: self.values[name] for name in shorthand.SHORT_LISTS}
        return reading.read_all(shorthand.joined(self.guards, self.values["commands"], lists))

    def until(self) -> str | None:
        """Return its last day. Words such as "Friday" would mean another day to each reader."""
        return days.checked(", ".join(self.values["until"])) if self.values["until"] else None

    @property
    def slip(self) -> str | None:
        """Name an unknown key that looks like a known one, or a pattern that would never match."""
        said = self._slip_for((*LISTS, "guards", "until"))
        return messages.render(said) if said else None

    @property
    def guard_slip(self) -> Message | None:
        """Name an unknown key or a pattern for which a guard could be missing."""
        return self._slip_for((*shorthand.SHORT_LISTS, "guards"))

    def _slip_for(self, keys: Sequence[str]) -> Message | None:
        for field in self.others:
            from difflib import get_close_matches  # few files need it

            for meant in get_close_matches(field.key.lower(), keys, 1, _SLIP):
                return messages.message("checking.unknown_key", key=field.key, meant=meant)
        faults = filter(None, map(reading.slip, self.all_guards()))
        return next((messages.message("checking.slip", fault=fault) for fault in faults), None)


def _known_key(field: Field) -> str | None:
    return _KEYS.get(field.key.lower().removesuffix("s"))


def parse(text: str) -> ParsedFile:
    """Read a file's text. A key counts in any case, and in the singular too."""
    text, values = text.strip(), {name: list[str]() for name in _KEYS.values()}
    if _CONFLICT.search(text):
        raise InvalidInput("memory_fields.file_conflict")
    if not re.match(r"---[ \t]*\n", text):
        return ParsedFile(text, values)
    if not (parts := _FRONT.match(text)):
        raise InvalidInput("memory_fields.file_broken")
    fields, guards = front_matter.parse(parts[1]), list[Guard]()
    for field in fields:
        if (name := _known_key(field)) == "guards":
            guards += [guard.approved for guard in reading.read_all(field.value or [])]
        elif name:
            values[name] += front_matter.texts(name, field.value, at_commas=name != "cues")
    others = [field for field in fields if not _known_key(field)]
    return ParsedFile(parts[2].strip(), values, guards, others)
