"""The tools as a model sees them. Every character here is paid for in every conversation."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from jamwai_core.errors import InvalidInput
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import ACTION_LISTS, Actions, Kind, Scope, stated
from jamwai_core.memories.saving import Feedback

from ..wire import Json

SESSION = "jamwai_session"  # added to a call by our hooks, as a host does not tell its servers
_FREE_TEXT = (
    "content",
    "value",
    "query",
    "situation",
    "mistake",
    "correction",
    "forbids",
    "protects",
    "guards",
)
_WORDS = ("kind", "scope", "type", "action", "feedback", "relation_type")
_SHOWN_ID = re.compile(r"[#i]?(\d{1,18})(?:\.0)?")


def _number(value: object) -> object:
    """Read an id as it is shown, "#12"."""
    found = _SHOWN_ID.fullmatch(value) if isinstance(value, str) else None
    return int(found[1]) if found else value


def _listed(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return [value] if isinstance(value, str) else value


def _objects(value: object) -> list[object]:
    """Read a list of objects that may have come as JSON text, or as one object by itself."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return _objects(json.loads(value)) if value.lstrip()[:1] in "[{" else [value]
    if isinstance(value, list):
        return [
            own for item in value for own in (_objects(item) if isinstance(item, str) else [item])
        ]
    return [value]


Id = Annotated[int, BeforeValidator(_number)]
Limit = Annotated[int, Field(ge=1)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
# Each object is checked by itself later, so that its error can show the right form.
Objects = Annotated[
    list[object],
    BeforeValidator(_objects),
    WithJsonSchema({"type": "array", "items": {"type": "object"}}),
]
_GUARDS = (
    "Enforce a rule that a command or a file change would plainly break; none for facts or taste."
    " Each: rule, patterns (any one matches), optional files, at, branches, ask. Rules: forbid"
    " (commands); protect (globs; only: existing|new); forbid_text (regexes, in lines added to"
    " files, or in the text of at); require_text (regexes for the text of at); require (commands"
    " that must pass before at, once files changed); require_change (globs that must change with"
    " files); confirm (no patterns; stops once at at, to reread). at: commands, done (end of turn),"
    " edit, shell (whole line). As {rule:forbid,patterns:[git commit],branches:[main]},"
    " {rule:require,patterns:[make test],files:[src/**],at:[git commit,done]}"
)


class Tool(BaseModel):
    """A tool's docstring is its description."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    name: ClassVar[str]
    read_only: ClassVar[bool] = False

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Json) -> Json:
        """Also reads a word in any case, and "" or "null" as nothing where no text is meant."""
        kept = {}
        for name, value in given.items():
            if isinstance(value, str) and name not in _FREE_TEXT:
                word = value.strip().lower()
                value = None if word in ("", "null", "none") else word if name in _WORDS else value
            if value is not None:
                kept[name] = value
        return kept

    @classmethod
    def description(cls) -> str:
        """Return the tool's docstring on one line, as the agent reads it."""
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def input_schema(cls) -> Json:
        """Return a compact JSON schema of the arguments, with the tool's own first."""
        schema = cls.model_json_schema()
        defined = schema.get("$defs", {})
        properties = {name: _plain(field, defined) for name, field in schema["properties"].items()}
        own = cls.__annotations__
        properties = dict(
            sorted(properties.items(), key=lambda entry: [*own, entry[0]].index(entry[0]))
        )
        required = {"required": schema["required"]} if "required" in schema else {}
        return {"type": "object", "properties": properties, **required}


def _plain(argument: Json, defined: Json) -> Json:
    """Drop what costs characters and tells a model nothing: titles, defaults and null unions."""
    merged = {**argument.get("anyOf", [{}])[0], **argument}
    named = defined.get(merged.get("$ref", "").rpartition("/")[2], {})
    merged = {name: named[name] for name in ("type", "enum") if name in named} | merged
    kept = ("type", "enum", "items", "description")
    return {name: merged[name] for name in kept if name in merged}


def _about(description: str) -> Any:
    return Field(default=None, description=description)


class _Triggered(BaseModel):
    commands: Texts | None = None
    files: Texts | None = None
    forbids: Texts | None = None
    protects: Texts | None = None
    requires: Texts | None = None
    guards: Objects | None = _about("As in remember; replaces all")
    until: str | None = None

    @property
    def actions(self) -> Actions:
        return stated(self.guards, **{name: getattr(self, name) for name in ACTION_LISTS})


class Remember(Tool, _Triggered):
    """Save a lasting preference, decision or fact. Give content, or category + key + value. Add
    cues and triggers. Preferences default to global scope."""

    name = "remember"
    content: str | None = _about("One self-contained statement")
    cues: Texts | None = _about("3-6 future requests that need it, in the user's languages")
    commands: Texts | None = _about("Triggers, as: git commit")
    files: Texts | None = _about("Triggers, as: db/**")
    guards: Objects | None = _about(_GUARDS)
    kind: Kind | None = None
    scope: Scope | None = None
    tags: Texts | None = None
    replaces: Id | None = _about("Id that this makes outdated")
    pin: bool | None = _about("Only for a rule on every reply")
    until: str | None = _about("Last day, as 2027-03-31 or Friday")
    category: str | None = None
    key: str | None = _about("A new value for a key replaces the old")
    value: str | None = None
    memories: Objects | None = _about("Several at once, each with these fields")


class Recall(Tool):
    """Search memories, then matching recent interactions, in any language. Use before a large
    task."""

    name, read_only = "recall", True
    query: str = ""
    topic: str | None = _about("Same as query")
    limit: Limit = 8
    kind: Kind | None = None
    include_related: bool | None = _about("Follow links")


class GetProfile(Tool):
    """Pinned rules, top preferences and latest lessons."""

    name, read_only = "get_profile", True


class SaveLesson(Tool, _Triggered):
    """Save a correction or a hard-won fix. Add cues and triggers."""

    name = "save_lesson"
    situation: str
    mistake: str
    correction: str
    cues: Texts | None = _about("Requests or error lines")
    guards: Objects | None = _about("As in remember")
    scope: Scope | None = None


class SearchHistory(Tool):
    """Search this project's earlier prompts and their replies."""

    name, read_only = "search_history", True
    query: str | None = None
    limit: Limit = 10
    since: str | None = _about("As 2026-03-14, last month")
    until: str | None = None
    file: str | None = _about("A path that was changed")
    around: Id | None = _about("Open i12 with its neighbours")


class Forget(Tool):
    """Bin a memory (#12, restorable for 7 days) or interaction (i12), when the user asks."""

    name = "forget"
    target_id: Id
    type: Literal["preference", "lesson", "decision", "fact", "memory", "interaction"] = Field(
        default="memory", description="Needed for an interaction"
    )

    @model_validator(mode="before")
    @classmethod
    def _type_from_id(cls, given: Json) -> Json:
        shown_as_interaction = str(given.get("target_id")).startswith("i")
        return (
            {**given, "type": "interaction"}
            if shown_as_interaction and not given.get("type")
            else given
        )


class MemoryStats(Tool):
    """Memory counts and health."""

    name, read_only = "memory_stats", True


class GetRecentInteractions(Tool):
    """This project's latest interactions."""

    name, read_only = "get_recent_interactions", True
    limit: Limit = 20
    kind: InteractionKind | None = None


class ExportMemory(Tool):
    """Write a backup file and give its path."""

    name = "export_memory"
    includeInteractions: bool = False
    filename: str | None = _about("name.json")


class MemoryAction(StrEnum):
    """A change of standing that the agent can ask for."""

    PIN = "pin"
    UNPIN = "unpin"
    PROMOTE = "promote"
    DEMOTE = "demote"
    APPROVE = "approve"
    REJECT = "reject"
    RESTORE = "restore"


class UpdateMemory(Tool, _Triggered):
    """Edit a memory, act on it, or say how it served."""

    name = "update_memory"
    id: Id | None = None
    content: str | None = None
    cues: Texts | None = None
    tags: Texts | None = None
    scope: Scope | None = None
    replaces: Id | None = None
    action: MemoryAction | None = None
    feedback: Feedback | None = None
    until: str | None = _about("Or: never")
    updates: Objects | None = _about("Several at once")


class LinkMemories(Tool):
    """Link two memories, or remove a link. For supersedes, link from the newer."""

    name = "link_memories"
    from_memory_id: Id
    to_memory_id: Id
    relation_type: Relation | None = None
    remove: bool = False


class GetHandoff(Tool):
    """Where the last session here stopped."""

    name, read_only = "get_handoff", True


class Distill(Tool):
    """Page through unread rules, candidates and history, to save what lasts."""

    name = "distill"
    after: str | None = _about("Ends the last page")


TOOLS = {tool.name: tool for tool in Tool.__subclasses__()}


def checked(name: str, given: Mapping[str, object]) -> Tool:
    """Read a model's arguments, mending its usual slips: a null, "#12", a cue without its list."""
    if name not in TOOLS:
        raise InvalidInput(f"There is no tool {name}.")
    try:
        return TOOLS[name].model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, first['loc'])) or name}: {first['msg']}.") from None


def unused(tool: Tool, given: Mapping[str, object]) -> list[str]:
    """Return the names of the given arguments that the tool does not take."""
    return [name for name in given if name not in type(tool).model_fields and name != SESSION]
