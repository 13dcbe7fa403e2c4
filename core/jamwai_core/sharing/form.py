"""A shared memory's file: YAML front matter, and then the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import yaml

from ..choices import choice
from ..decoding import read_text
from ..errors import InvalidInput
from ..memories.memory import ACTION_LISTS, Draft, Kind, Memory, stated
from . import front_matter
from .front_matter import Field

LARGEST = 64_000  # bytes
_LISTS = ("cues", "tags", *ACTION_LISTS)
_FRONT = re.compile(r"(?s)---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.M)
_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")


_KEYS = {name.removesuffix("s"): name for name in ("id", "kind", *_LISTS)}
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
            for meant in get_close_matches(field.key.lower(), _LISTS, 1, _SLIP):
                return f"Its key `{field.key}` is not known. Did you mean `{meant}`?"
        return None


def _known_key(field: Field) -> str | None:
    return _KEYS.get(field.key.lower().removesuffix("s"))


def read(path: Path) -> SharedFile:
    """Read a file. A key counts in any case, and in the singular too."""
    if path.stat().st_size > LARGEST:
        raise InvalidInput(f"It is over {LARGEST:,} bytes.")
    text = read_text(path).strip()
    if _CONFLICT.search(text):
        raise InvalidInput("It holds conflict markers.")
    if not re.match(r"---[ \t]*\n", text):
        return SharedFile(Draft(text))
    if not (parts := _FRONT.match(text)):
        raise InvalidInput("Its front matter is broken.")
    fields = front_matter.parse(parts[1])
    given: dict[str, list[str]] = {name: [] for name in _KEYS.values()}
    for field in fields:
        if name := _known_key(field):
            given[name] += front_matter.texts(name, field.value, at_commas=name != "cues")
    kind = choice("kind", "".join(given["kind"]).lower() or Kind.FACT, Kind)
    actions = stated(**{name: given[name] for name in ACTION_LISTS})
    draft = Draft(parts[2].strip(), kind, cues=given["cues"], tags=given["tags"], **actions)
    others = [field for field in fields if not _known_key(field)]
    return SharedFile(draft, "".join(given["id"]), others)


def says_the_same(draft: Draft, memory: Memory) -> bool:
    lists = all(list(getattr(draft, name)) == getattr(memory, name) for name in _LISTS)
    return lists and (draft.content, draft.kind) == (memory.text, memory.kind)


def text_of(memory: Memory, earlier: SharedFile | None) -> str:
    """The same memory always gives the same bytes."""
    uuid = (earlier and earlier.uuid) if memory.is_repositorys else memory.uuid
    head: dict[str, object] = {"id": uuid} if uuid else {}
    head["kind"] = memory.kind.value
    head.update({name: getattr(memory, name) for name in _LISTS if getattr(memory, name)})
    front = yaml.safe_dump(head, allow_unicode=True, sort_keys=False, width=10_000)
    others = "".join(field.source for field in earlier.others) if earlier else ""
    return f"---\n{front}{others}---\n{memory.text}\n"


def name_for(memory: Memory) -> str:
    """With part of the uuid, so that two people's files never collide."""
    words = re.findall(r"[a-z0-9\u0e01-\u0e4e]+", memory.text.lower())
    return f"{'-'.join(words[:6])[:48].strip('-') or 'memory'}-{memory.uuid[:8]}.md"
