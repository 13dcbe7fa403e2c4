"""A shared memory's file: YAML front matter, and then the text."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from ..choices import choice
from ..decoding import read_text
from ..errors import InvalidInput
from ..memories.memory import ACTION_LISTS, Draft, Kind, Memory, stated

LARGEST = 64_000  # bytes
_LISTS = ("cues", "tags", *ACTION_LISTS)
_FRONT = re.compile(r"(?s)---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.M)
_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: |$)")


@dataclass(frozen=True)
class SharedFile:
    draft: Draft
    uuid: str = ""
    head: dict[str, object] = field(default_factory=dict)  # with the keys that we do not know


def _texts(head: dict[str, object], name: str) -> list[str]:
    given = head.get(name)
    values = [] if given is None else given if isinstance(given, list) else [given]
    if any(isinstance(one, dict | list) for one in values):
        raise InvalidInput(f"`{name}` is not a list of texts. Put quotes around each.")
    return [str(one) for one in values]


def read(path: Path) -> SharedFile:
    if path.stat().st_size > LARGEST:
        raise InvalidInput(f"It is over {LARGEST:,} bytes.")
    text = read_text(path).strip()
    if _CONFLICT.search(text):
        raise InvalidInput("It holds conflict markers.")
    if not re.match(r"---[ \t]*\n", text):
        return SharedFile(Draft(text))
    try:
        parts = _FRONT.match(text)
        head = (yaml.safe_load(parts[1]) or {}) if parts else None
    except (yaml.YAMLError, RecursionError, ValueError):
        head = None
    if not (parts and isinstance(head, dict)):
        raise InvalidInput("Its front matter is broken.")
    kind = choice("kind", "".join(_texts(head, "kind")).lower() or Kind.FACT, Kind)
    actions = stated(**{name: _texts(head, name) for name in ACTION_LISTS})
    draft = Draft(
        parts[2].strip(), kind, cues=_texts(head, "cues"), tags=_texts(head, "tags"), **actions
    )
    return SharedFile(draft, "".join(_texts(head, "id")), head)


def says_the_same(draft: Draft, memory: Memory) -> bool:
    lists = all(list(getattr(draft, name)) == getattr(memory, name) for name in _LISTS)
    return lists and (draft.content, draft.kind) == (memory.text, memory.kind)


def text_of(memory: Memory, earlier: SharedFile | None) -> str:
    """The same memory always gives the same bytes."""
    head: dict[str, object] = {} if memory.is_repositorys else {"id": memory.uuid}
    head["kind"] = memory.kind.value
    head.update({name: getattr(memory, name) for name in _LISTS if getattr(memory, name)})
    for name, value in (earlier.head if earlier else {}).items():
        if name not in _LISTS:
            head.setdefault(name, value)
    front = yaml.safe_dump(head, allow_unicode=True, sort_keys=False, width=10_000)
    return f"---\n{front}---\n{memory.text}\n"


def name_for(memory: Memory) -> str:
    """With part of the uuid, so that two people's files never collide."""
    words = re.findall(r"[a-z0-9\u0e01-\u0e4e]+", memory.text.lower())
    return f"{'-'.join(words[:6])[:48].strip('-') or 'memory'}-{memory.uuid[:8]}.md"
