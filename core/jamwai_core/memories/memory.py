"""A memory as a caller supplies it, as it is stored, and as programs are shown it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, TypedDict, get_args

from ..privacy.redact import MARK
from ..projects.projects import GLOBAL
from ..text.normal import digest, fold
from .stamps import Stamps

SHARED = "shared:"  # how the source key of a shared file's memory begins
_TELLING = 8  # characters


class Kind(StrEnum):
    PREFERENCE = "preference"
    LESSON = "lesson"
    DECISION = "decision"
    FACT = "fact"


class State(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    BINNED = "binned"


class Origin(StrEnum):
    USER = "user"
    AGENT = "agent"
    FILE = "file"
    IMPORT = "import"
    DISTILLED = "distilled"


class Scope(StrEnum):
    GLOBAL = "global"
    PROJECT = "project"


class Lesson(TypedDict):
    situation: str
    mistake: str
    correction: str


class Actions(TypedDict, total=False):
    """The triggers and guards that a caller states."""

    commands: Sequence[str]
    files: Sequence[str]
    forbids: Sequence[str]
    protects: Sequence[str]
    requires: Sequence[str]


ActionList = Literal["commands", "files", "forbids", "protects", "requires"]
ACTION_LISTS: tuple[ActionList, ...] = get_args(ActionList)


def stated(**lists: Sequence[str] | None) -> Actions:
    """Return the lists that a front end was given. One string counts as a list of one."""
    actions: Actions = {}
    for name in ACTION_LISTS:
        if (given := lists.get(name)) is not None:
            actions[name] = [given] if isinstance(given, str) else [*given]
    return actions


class MemoryJson(TypedDict):
    """Public: a key that is added here can never be taken away."""

    id: int
    content: str
    kind: str
    category: str | None
    key: str | None
    cues: list[str]
    tags: list[str]
    lesson: Lesson | None
    origin: str
    source: str | None
    state: str
    confidence: float
    pinned: bool
    project: str | None
    superseded_by: int | None
    uses: int
    last_used_at: str | None
    created_at: str
    updated_at: str
    state_at: str
    uuid: str
    version: str
    scope: str
    promoted: bool
    commands: list[str]
    files: list[str]
    forbids: list[str]
    protects: list[str]
    requires: list[str]
    source_files: list[str]
    shared: bool
    stale: str | None
    mended: str | None


@dataclass(frozen=True)
class Draft:
    """What a caller supplies. It passes `gate.checked` before it is stored."""

    content: str
    kind: Kind = Kind.FACT
    category: str | None = None
    key: str | None = None
    cues: Sequence[str] = ()
    tags: Sequence[str] = ()
    lesson: Lesson | None = None
    origin: Origin = Origin.USER
    source: str | None = None  # for people: a file, a host, or the words that it came from
    source_key: str | None = None  # for bootstrap and import, to know it again
    state: State = State.ACTIVE
    confidence: float = 0.5
    pinned: bool = False
    project: int = GLOBAL
    saved_from: int = GLOBAL
    created_at: str | None = None
    commands: Sequence[str] = ()
    files: Sequence[str] = ()
    forbids: Sequence[str] = ()
    protects: Sequence[str] = ()
    requires: Sequence[str] = ()
    source_files: Sequence[str] = ()  # the globs to which its rule file is limited
    outdated: bool = False

    @property
    def text(self) -> str:
        return with_key(self.key, self.content)


@dataclass(frozen=True, slots=True)
class Memory:
    """A row as it was when it was read. Only `record` makes one."""

    id: int
    uuid: str
    version: str
    content: str
    digest: str
    kind: Kind
    category: str | None
    key: str | None
    cues: list[str]
    tags: list[str]
    lesson: Lesson | None
    origin: Origin
    source: str | None
    source_key: str | None
    state: State
    superseded_by: int | None
    confidence: float
    pinned: bool
    project: int
    project_name: str
    saved_from: int
    promoted_at: str | None
    uses: int
    streak: int  # uses since it last went cold
    last_used_at: str | None
    created_at: str
    updated_at: str
    state_at: str
    commands: list[str]
    files: list[str]
    forbids: list[str]
    protects: list[str]
    requires: list[str]
    source_files: list[str]
    stamps: Stamps
    outdated: bool  # by feedback
    missing: str | None  # what it names that has left the checkout
    mended: str | None  # its text with the new names
    shared: bool  # a file in the checkout holds it

    @property
    def stale(self) -> str | None:
        return self.missing or ("it was marked as outdated" if self.outdated else None)

    @property
    def is_repositorys(self) -> bool:
        """It is a shared file's, and not the user's own."""
        return (self.source_key or "").startswith(SHARED)

    @property
    def is_redacted(self) -> bool:
        """Whether part of what was saved has been replaced as a secret."""
        lists = (getattr(self, name) for name in ("cues", "tags", *ACTION_LISTS))
        return any(MARK in text for texts in ([self.text], *lists) for text in texts)

    @property
    def is_guard(self) -> bool:
        return bool(self.forbids or self.protects or self.requires)

    @property
    def text(self) -> str:
        return with_key(self.key, self.content)

    @property
    def scope(self) -> Scope:
        return Scope.PROJECT if self.project else Scope.GLOBAL

    @property
    def is_active(self) -> bool:
        return self.state is State.ACTIVE

    def json(self) -> MemoryJson:
        return {
            "id": self.id,
            "content": self.content,
            "kind": self.kind,
            "category": self.category,
            "key": self.key,
            "cues": self.cues,
            "tags": self.tags,
            "lesson": self.lesson,
            "origin": self.origin,
            "source": self.source,
            "state": self.state,
            "confidence": self.confidence,
            "pinned": self.pinned,
            "project": self.project_name if self.project else None,
            "superseded_by": self.superseded_by,
            "uses": self.uses,
            "last_used_at": self.last_used_at,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "state_at": self.state_at,
            "uuid": self.uuid,
            "version": self.version,
            "scope": self.scope,
            "promoted": bool(self.promoted_at),
            "commands": self.commands,
            "files": self.files,
            "forbids": self.forbids,
            "protects": self.protects,
            "requires": self.requires,
            "source_files": self.source_files,
            "shared": self.shared,
            "stale": self.stale,
            "mended": self.mended,
        }


def with_key(key: str | None, content: str) -> str:
    return f"{key}: {content}" if key else content


def text_digest(content: str) -> str:
    return digest(fold(content))


def is_telling(value: str) -> bool:
    """Return whether a text says something apart from its key, as `no` does not."""
    return len(value) >= _TELLING
