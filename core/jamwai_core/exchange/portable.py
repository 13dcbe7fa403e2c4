"""The rows of an export. They name each other by uuid, and hold no id of any one store."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from .. import times
from ..history.capture import ToolKind
from ..history.interactions import InteractionKind
from ..memories import former_uuids, record, versions
from ..memories.links import Relation
from ..memories.memory import Draft, Kind, Lesson, Memory, Origin, Scope, State
from ..memories.record import Provenance
from ..storage.store import Store


def _time(value: str) -> str:
    if (time := times.parse(value)) is None:
        raise ValueError("it is not an ISO 8601 time")
    return time


def _stamp(value: list[str]) -> list[str]:
    time, version = value
    return [_time(time), version]


Time = Annotated[str, AfterValidator(_time)]


class PortableProject(BaseModel):
    uuid: str
    name: str
    aliases: list[str]
    enabled: bool
    root_commit: str | None = None


class PortableTombstone(BaseModel):
    """A tombstone. Those that version 0.2 wrote or passed on have no hint."""

    uuid: str
    hash: str
    salt: str
    time: Time
    project: str
    hint: Annotated[str, Field(pattern=r"^[0-9a-f]{2}:[0-9]{1,6}$")] | None = None


class PortableWording(BaseModel):
    uuid: str
    time: Time
    content: str


class PortableLesson(BaseModel):
    situation: str
    mistake: str
    correction: str

    def parts(self) -> Lesson:
        return {"situation": self.situation, "mistake": self.mistake, "correction": self.correction}


class PortableMemory(BaseModel):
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
    source_files: list[str] = []
    outdated: bool = False
    stamps: dict[str, Annotated[list[str], AfterValidator(_stamp)]] = {}

    @property
    def uuids(self) -> list[str]:
        return [self.uuid, *self.former_uuids]

    def draft(self, project: int, saved_from: int) -> Draft:
        return Draft(
            content=self.content,
            kind=self.kind,
            category=self.category,
            key=self.key,
            cues=self.cues,
            tags=self.tags,
            lesson=self.lesson.parts() if self.lesson else None,
            origin=self.origin,
            source=self.source,
            source_key=self.source_key,
            state=self.state,
            confidence=self.confidence,
            pinned=self.pinned,
            project=project,
            saved_from=saved_from,
            created_at=self.created_at,
            commands=self.commands,
            files=self.files,
            forbids=self.forbids,
            protects=self.protects,
            requires=self.requires,
            source_files=self.source_files,
            outdated=self.outdated,
        )

    def past(self) -> Provenance:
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
    """`projects` gives each project's uuid."""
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


class PortableLink(BaseModel):
    source: str
    target: str
    relation: Relation
    time: Time
    removed: int


class PortableCount(BaseModel):
    project: str
    section: str
    item: str
    count: int


class PortableInteraction(BaseModel):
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
    distilled: int
    source_of: str | None  # the uuids of the memories that it stated, between spaces
