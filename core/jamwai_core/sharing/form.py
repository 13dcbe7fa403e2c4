"""A shared memory's file: YAML front matter, and then the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import yaml

from ..choices import choice
from ..decoding import read_text
from ..errors import InvalidInput
from ..guards import reading, shorthand
from ..guards.comparing import in_force
from ..guards.guard import Guard
from ..memories import validation
from ..memories.memory import ACTION_LISTS, Draft, Kind, Memory, stated
from . import front_matter
from .front_matter import Field

LARGEST = 64_000  # bytes
_LISTS = ("cues", "tags", *ACTION_LISTS)
_FRONT = re.compile(r"(?s)---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.M)
_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")


_KEYS = {name.removesuffix("s"): name for name in ("id", "kind", "guards", *_LISTS)}
_SLIP = 0.8  # how like a known key an unknown one must be, to be worth a word


@dataclass(frozen=True)
class SharedFile:
    """What a shared file says."""

    draft: Draft
    uuid: str = ""
    others: Sequence[Field] = ()  # with keys that we do not know

    @property
    def slip(self) -> str | None:
        """Name an unknown key that looks like a known one, as a guard could be missing for it."""
        for field in self.others:
            for meant in get_close_matches(field.key.lower(), (*_LISTS, "guards"), 1, _SLIP):
                return f"Its key `{field.key}` is not known. Did you mean `{meant}`?"
        return None


def _known_key(field: Field) -> str | None:
    return _KEYS.get(field.key.lower().removesuffix("s"))


def read(path: Path) -> SharedFile:
    """Read a file. A key counts in any case, and in the singular too."""
    if path.stat().st_size > LARGEST:
        raise InvalidInput("memory_fields.file_too_large", most=LARGEST)
    text = read_text(path).strip()
    if _CONFLICT.search(text):
        raise InvalidInput("memory_fields.file_conflict")
    if not re.match(r"---[ \t]*\n", text):
        return SharedFile(Draft(text))
    if not (parts := _FRONT.match(text)):
        raise InvalidInput("memory_fields.file_broken")
    fields = front_matter.parse(parts[1])
    given: dict[str, list[str]] = {name: [] for name in _KEYS.values()}
    guards: list[Guard] = []
    for field in fields:
        if (name := _known_key(field)) == "guards":
            guards += reading.read_all(field.value or [])
        elif name:
            given[name] += front_matter.texts(name, field.value, at_commas=name != "cues")
    kind = choice("kind", "".join(given["kind"]).lower() or Kind.FACT, Kind)
    actions = stated(
        [guard.approved for guard in guards], **{name: given[name] for name in ACTION_LISTS}
    )
    draft = Draft(parts[2].strip(), kind, cues=given["cues"], tags=given["tags"])
    draft = validation.with_actions(draft, actions)
    others = [field for field in fields if not _known_key(field)]
    return SharedFile(draft, "".join(given["id"]), others)


def _other_guards(memory: Memory) -> list[Guard]:
    """Return the guards for a file's `guards`. One that its author has not approved stays out."""
    guards = memory.guards if memory.is_repositorys else in_force(memory.guards)
    return shorthand.others([guard.approved for guard in guards], memory.commands)


def _lists(memory: Memory) -> dict[str, list[str]]:
    if memory.is_repositorys:
        memory = replace(memory, guards=[guard.approved for guard in memory.guards])
    return {name: getattr(memory, name) for name in _LISTS}


def says_the_same(draft: Draft, memory: Memory) -> bool:
    """Return whether a file says just what sharing the memory would write."""
    lists = all(list(getattr(draft, name)) == own for name, own in _lists(memory).items())
    said = draft.content, draft.kind, draft.other_guards
    return lists and said == (memory.text, memory.kind, _other_guards(memory))


def text_of(memory: Memory, earlier: SharedFile | None) -> str:
    """Return a memory's file. The same memory always gives the same bytes."""
    uuid = (earlier and earlier.uuid) if memory.is_repositorys else memory.uuid
    head: dict[str, object] = {"id": uuid} if uuid else {}
    head["kind"] = memory.kind.value
    head.update({name: own for name, own in _lists(memory).items() if own})
    if guards := _other_guards(memory):
        head["guards"] = [guard.brief() for guard in guards]
    front = yaml.safe_dump(head, allow_unicode=True, sort_keys=False, width=10_000)
    others = "".join(field.source for field in earlier.others) if earlier else ""
    return f"---\n{front}{others}---\n{memory.text}\n"


def name_for(memory: Memory) -> str:
    """Return a file's name. It holds part of the uuid, so two people's files never collide."""
    words = re.findall(r"[a-z0-9\u0e01-\u0e4e]+", memory.text.lower())
    return f"{'-'.join(words[:6])[:48].strip('-') or 'memory'}-{memory.uuid[:8]}.md"
