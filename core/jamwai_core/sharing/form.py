"""Reading a shared file as a memory, and writing a memory as a shared file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import yaml

from ..choices import choice
from ..decoding import read_text
from ..errors import InvalidInput
from ..guards import shorthand
from ..guards.comparing import in_force
from ..guards.guard import Guard
from ..memories import validation
from ..memories.memory import ACTION_LISTS, Draft, Kind, Memory, stated
from . import parsing
from .folder import LARGEST
from .front_matter import Field


@dataclass(frozen=True)
class SharedFile:
    """What a shared file says."""

    draft: Draft
    uuid: str
    others: Sequence[Field]  # with keys that we do not know
    slip: str | None  # names one of those that looks like a known one


def read(path: Path) -> SharedFile:
    """Read a file as a memory."""
    if path.stat().st_size > LARGEST:
        raise InvalidInput("memory_fields.file_too_large", most=LARGEST)
    file = parsing.parse(read_text(path))
    given = file.values
    kind = choice("kind", "".join(given["kind"]).lower() or Kind.FACT, Kind)
    actions = stated(file.guards, **{name: given[name] for name in ACTION_LISTS})
    draft = Draft(file.content, kind, cues=given["cues"], tags=given["tags"], until=file.until())
    draft = validation.with_actions(draft, actions)
    return SharedFile(draft, "".join(given["id"]), file.others, file.slip)


def _other_guards(memory: Memory) -> list[Guard]:
    """Return the guards for a file's `guards`. One that its author has not approved stays out."""
    guards = memory.guards if memory.is_repositorys else in_force(memory.guards)
    return shorthand.others([guard.approved for guard in guards], memory.commands)


def _lists(memory: Memory) -> dict[str, list[str]]:
    if memory.is_repositorys:
        memory = replace(memory, guards=[guard.approved for guard in memory.guards])
    return {name: getattr(memory, name) for name in parsing.LISTS}


def says_the_same(draft: Draft, memory: Memory) -> bool:
    """Return whether a file says just what sharing the memory would write."""
    lists = all(list(getattr(draft, name)) == own for name, own in _lists(memory).items())
    said = draft.content, draft.kind, draft.until, draft.other_guards
    return lists and said == (memory.text, memory.kind, memory.until, _other_guards(memory))


def text_of(memory: Memory, earlier: SharedFile | None) -> str:
    """Return a memory's file. The same memory always gives the same bytes."""
    uuid = (earlier and earlier.uuid) if memory.is_repositorys else memory.uuid
    head: dict[str, object] = {"id": uuid} if uuid else {}
    head["kind"] = memory.kind.value
    if memory.until:
        head["until"] = date.fromisoformat(memory.until)  # so that YAML needs no quotes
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
