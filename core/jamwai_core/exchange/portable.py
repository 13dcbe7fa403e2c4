"""The rows of an export. They name each other by uuid, and hold no id of any one store."""

from dataclasses import fields, replace
from datetime import date
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from .. import times
from ..errors import InvalidInput
from ..guards import reading, shorthand
from ..guards.guard import Guard
from ..history.capture import ToolKind
from ..history.interactions import InteractionKind
from ..memories import former_uuids, lookup, record, tombstones, versions
from ..memories.links import Relation
from ..memories.memory import Draft, Kind, Lesson, Memory, Origin, Scope, State
from ..memories.record import Provenance
from ..projects import projects, workspaces
from ..storage.store import Store


def _time(value: str) -> str:
    if (time := times.parse(value)) is None:
        raise ValueError("it is not an ISO 8601 time")
    return time


def _day(value: str) -> str:
    return date.fromisoformat(value).isoformat()


def _stamp(value: list[str]) -> list[str]:
    time, version = value
    return [_time(time), version]


def _guard(value: object) -> Guard:
    """Read a guard. One that this version cannot read is refused, and never widened."""
    try:
        guard = reading.read(value)
    except InvalidInput as error:
        raise ValueError(str(error)) from error
    is_unplaced = isinstance(value, dict) and value.get("at") == []  # a merge can leave it so
    return replace(guard, at=()) if is_unplaced and guard.rule == "require" else guard


def _workspace_name(value: str) -> str:
    try:
        return workspaces.checked_name(value)
    except InvalidInput as error:
        raise ValueError(str(error)) from error


Time = Annotated[str, AfterValidator(_time)]
WorkspaceName = Annotated[str, AfterValidator(_workspace_name)]
PortableGuard = Annotated[
    Guard,
    PlainValidator(lambda value: value if isinstance(value, Guard) else _guard(value)),
    PlainSerializer(Guard.json, return_type=dict),
]


class PortableProject(BaseModel):
    """A project."""

    uuid: str
    name: str
    aliases: list[str]
    enabled: bool
    root_commit: str | None = None
    workspace: WorkspaceName | None = None
    workspace_at: Time | None = None  # when it last joined or left one


class PortableWorkspace(BaseModel):
    """A workspace that rows belong to. Its members name it themselves."""

    uuid: str
    name: WorkspaceName


class PortableTombstone(BaseModel):
    """A tombstone. Those that version 0.2 wrote or passed on have no hint."""

    uuid: str
    hash: str
    salt: str
    time: Time
    project: str
    hint: Annotated[str, Field(pattern=r"^[0-9a-f]{2}:[0-9]{1,6}$")] | None = None


class PortableWording(BaseModel):
    """An earlier wording of a memory."""

    uuid: str
    time: Time
    content: str


class PortableLesson(BaseModel):
    """The parts of a lesson."""

    situation: str
    mistake: str
    correction: str

    def parts(self) -> Lesson:
        """Return the lesson as it is stored."""
        return {"situation": self.situation, "mistake": self.mistake, "correction": self.correction}


class PortableMemory(BaseModel):
    """A memory. A field with a default is one that older exports lack."""

    uuid: str
    version: str
    kind: Kind
    content: str
    category: str | None
    key: str | None
    cues: list[str]
    tags: list[str]
    lesson: PortableLesson | None
    state: State
    origin: Origin
    source: str | None
    source_key: str | None
    confidence: float
    pinned: bool
    promoted_at: Time | None
    uses: int
    last_used_at: Time | None
    created_at: Time
    updated_at: Time
    state_at: Time
    scope: Scope | None = None  # for whoever reads the file; `project` decides
    project: str
    saved_from: str | None
    superseded_by: str | None
    former_uuids: list[str]
    versions: list[PortableWording]
    commands: list[str] = []
    files: list[str] = []
    forbids: list[str] = []
    protects: list[str] = []
    requires: list[str] = []
    guards: list[PortableGuard] = []  # all of them, the plain ones too
    other_guards: list[PortableGuard] = Field(default=[], exclude=True)
    source_files: list[str] = []
    outdated: bool = False
    until: Annotated[str, AfterValidator(_day)] | None = None
    stamps: dict[str, Annotated[list[str], AfterValidator(_stamp)]] = {}

    @model_validator(mode="after")
    def _with_other_guards(self) -> Self:
        """Version 0.2 drops `guards` but passes on their stamp, which then counts for nothing."""
        if "guards" in self.model_fields_set:
            self.other_guards = shorthand.others(self.guards, self.commands)
        else:
            self.stamps.pop("other_guards", None)
        return self

    @model_validator(mode="after")
    def _without_a_dropped_end(self) -> Self:
        """Version 0.2 drops `until` in the same way."""
        if "until" not in self.model_fields_set:
            self.stamps.pop("until", None)
        return self

    @property
    def uuids(self) -> list[str]:
        """Its uuid, and those of the memories that were folded into it."""
        return [self.uuid, *self.former_uuids]

    def draft(self, project: int, saved_from: int) -> Draft:
        """Return what the row says, placed in this store's projects."""
        lists = {name: getattr(self, name) for name in shorthand.SHORT_LISTS}
        kept = [
            guard
            for guard in self.guards
            if guard in self.other_guards or shorthand.list_of(guard, self.commands)
        ]
        guards = [*shorthand.with_lists(kept, self.commands, lists), *self.other_guards]
        values = {field.name: getattr(self, field.name) for field in fields(Draft)}
        values.update(
            lesson=self.lesson.parts() if self.lesson else None,
            project=project,
            saved_from=saved_from,
            guards=list(dict.fromkeys(guards)),
        )
        return Draft(**values)

    def past(self) -> Provenance:
        """Return what the memory has been through in its store."""
        return Provenance(
            uuid=self.uuid,
            version=self.version,
            updated_at=self.updated_at,
            state_at=self.state_at,
            promoted_at=self.promoted_at,
            uses=self.uses,
            last_used_at=self.last_used_at,
            stamps=self.stamps,
        )


def portable(store: Store, memory: Memory, projects: dict[int, str]) -> PortableMemory:
    """Return a memory as a row of an export. `projects` gives each project's uuid."""
    successor = record.get(store, memory.superseded_by) if memory.superseded_by else None
    own = {name: getattr(memory, name, None) for name in PortableMemory.model_fields}
    own.update(
        project=projects[memory.project],
        saved_from=projects.get(memory.saved_from),
        superseded_by=successor.uuid if successor else None,
        former_uuids=former_uuids.of(store, memory.id),
        versions=versions.of(store, memory.id),
    )
    return PortableMemory.model_validate(own)


def memberships(store: Store) -> dict[int, dict[str, str | None]]:
    """Return, by project, the fields of its row that say which workspace it is in."""
    names = workspaces.names(store)
    return {
        project: {"workspace": names.get(workspace), "workspace_at": time}
        for project, (workspace, time) in workspaces.memberships(store).items()
    }


def holding_workspaces(store: Store, scopes: list[int] | None) -> list[PortableWorkspace]:
    """Return the workspaces among some scopes that have any memory or tombstone."""
    uuids, buried = projects.uuids(store), tombstones.projects_with_any(store)
    return [
        PortableWorkspace(uuid=uuids[workspace], name=name)
        for workspace, name in workspaces.names(store).items()
        if (scopes is None or workspace in scopes)
        and (workspace in buried or lookup.count_of_project(store, workspace))
    ]


class PortableLink(BaseModel):
    """A link between two memories, or its removal."""

    source: str
    target: str
    relation: Relation
    time: Time
    removed: int


class PortableCount(BaseModel):
    """One count of a project's profile."""

    project: str
    section: str
    item: str
    count: int


class PortableInteraction(BaseModel):
    """A prompt, a reply or a call."""

    key: str | None
    host: str
    session: str
    attended: int
    project: str
    kind: InteractionKind
    time: Time
    content: str
    tool: str | None
    tool_kind: ToolKind | None = None
    target: str | None
    outcome: str | None
    branch: str | None = None
    shows_failure: bool | None = None
    distilled: int
    source_of: str | None  # the uuids of the memories that it stated, between spaces
