"""A memory as a caller supplies it, as it is stored, and as programs are shown it.

A new stored field is declared here. Beside that it needs its column in `storage/schema.py`, its
merge rule in `stamps.py` and its place in an export in `exchange/portable.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from operator import attrgetter
from typing import Literal, TypedDict, cast, get_args

from ..guards.guard import Guard, GuardJson
from ..guards.shorthand import ShortLists
from ..privacy.redact import MARK
from ..projects.projects import GLOBAL
from ..text.normal import digest, fold
from . import lesson_text
from .stamps import Stamps

SHARED = "shared:"  # how the source key of a shared file's memory begins
_TELLING = 8  # characters


class Kind(StrEnum):
    """What sort of thing a memory says."""

    PREFERENCE = "preference"
    LESSON = "lesson"
    DECISION = "decision"
    FACT = "fact"


class State(StrEnum):
    """Where a memory stands. Only an active one is given to a model."""

    ACTIVE = "active"
    CANDIDATE = "candidate"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    RETIRED = "retired"
    BINNED = "binned"


class Origin(StrEnum):
    """Who or what saved a memory."""

    USER = "user"
    AGENT = "agent"
    FILE = "file"
    IMPORT = "import"
    DISTILLED = "distilled"


class Scope(StrEnum):
    """Whether a memory holds everywhere, in a workspace's projects, or in one project."""

    GLOBAL = "global"
    WORKSPACE = "workspace"
    PROJECT = "project"

    @property
    def rank(self) -> int:
        """A number that is greater for a narrower scope, which outranks a wider one."""
        return list(Scope).index(self)


class Lesson(TypedDict):
    """The three parts of a lesson."""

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
    guards: Sequence[object]  # as they were written, and not yet checked


ActionList = Literal["commands", "files", "forbids", "protects", "requires"]
ACTION_LISTS: tuple[ActionList, ...] = get_args(ActionList)


def stated(guards: Sequence[object] | None = None, **lists: Sequence[str] | None) -> Actions:
    """Return the lists that a front end was given. One string counts as a list of one."""
    actions: Actions = {} if guards is None else {"guards": guards}
    for name in ACTION_LISTS:
        if (given := lists.get(name)) is not None:
            actions[name] = [given] if isinstance(given, str) else [*given]
    return actions


class MemoryJson(TypedDict):
    """A memory as programs are shown it. A key that is added here can never be taken away."""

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
    workspace: str | None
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
    guards: list[GuardJson]
    source_files: list[str]
    shared: bool
    until: str | None
    stale: str | None
    mended: str | None


class Updates(TypedDict, total=False):
    """New values for some of a stored memory's fields."""

    commands: Sequence[str]
    files: Sequence[str]
    guards: Sequence[Guard]
    source_files: Sequence[str]
    content: str
    kind: Kind
    category: str | None
    key: str | None
    cues: Sequence[str]
    tags: Sequence[str]
    lesson: Lesson | None
    origin: Origin
    source: str | None
    source_key: str | None
    state: State
    superseded_by: int | None
    confidence: float
    pinned: bool
    project: int
    promoted_at: str | None
    version: str
    stamps: Stamps
    outdated: bool
    until: str | None
    created_at: str
    updated_at: str
    state_at: str


@dataclass(frozen=True)
class Draft(ShortLists):
    """What a caller supplies. It passes `validation.checked` before it is stored."""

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
    guards: Sequence[Guard] = ()
    source_files: Sequence[str] = ()  # the globs to which its rule file is limited
    outdated: bool = False
    until: str | None = None  # the last day on which it holds, as YYYY-MM-DD

    @property
    def text(self) -> str:
        """The content, after its key if it has one."""
        return with_key(self.key, self.content)


@dataclass(frozen=True, slots=True)
class Memory(ShortLists):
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
    project: int  # or its workspace
    project_name: str
    of_workspace: bool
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
    guards: list[Guard]
    source_files: list[str]
    stamps: Stamps
    outdated: bool  # by feedback
    until: str | None  # the last day on which it holds
    missing: str | None  # what it names that has left the checkout
    mended: str | None  # its text with the new names
    shared: bool  # a file in the checkout holds it

    @property
    def stale(self) -> str | None:
        """Why the memory may no longer be true, or None."""
        return self.missing or ("it was marked as outdated" if self.outdated else None)

    @property
    def is_repositorys(self) -> bool:
        """Whether it is a shared file's, and not the user's own."""
        return (self.source_key or "").startswith(SHARED)

    @property
    def is_redacted(self) -> bool:
        """Whether part of what was saved has been replaced as a secret."""
        return any(MARK in text for text in (self.text, *self.cues, *self.tags, *self.patterns))

    @property
    def patterns(self) -> list[str]:
        """Every command, glob and expression of its triggers and guards."""
        guarded = (text for guard in self.guards for text in guard.texts)
        return [*self.commands, *self.files, *guarded]

    @property
    def is_guard(self) -> bool:
        """Whether it has a guard, if only a proposed one."""
        return bool(self.guards)

    @property
    def text(self) -> str:
        """The content, after its key if it has one."""
        return with_key(self.key, self.content)

    @property
    def readable(self) -> str:
        """The text as it is shown on a line."""
        return readable(self.key, self.content)

    @property
    def scope(self) -> Scope:
        """Whether it is global, a workspace's or a project's."""
        if self.of_workspace:
            return Scope.WORKSPACE
        return Scope.PROJECT if self.project else Scope.GLOBAL

    @property
    def workspace(self) -> str | None:
        """The name of its workspace, if that is its scope."""
        return self.project_name if self.of_workspace else None

    @property
    def is_active(self) -> bool:
        """Whether it holds now."""
        return self.state is State.ACTIVE

    def json(self) -> MemoryJson:
        """Return the memory as programs are shown it."""
        shown = dict(zip(_SHOWN_AS_STORED, _as_stored(self), strict=True))
        shown["project"] = self.project_name if self.scope is Scope.PROJECT else None
        shown["promoted"] = bool(self.promoted_at)
        shown["guards"] = [guard.json() for guard in self.guards]
        return cast(MemoryJson, shown)


_SHOWN_AS_STORED = [name for name in MemoryJson.__annotations__ if name != "promoted"]
_as_stored = attrgetter(*_SHOWN_AS_STORED)


def with_key(key: str | None, content: str) -> str:
    """Return a memory's whole text, given its key and its content."""
    return f"{key}: {content}" if key else content


def readable(key: str | None, content: str) -> str:
    """Return a memory's whole text as it is shown on a line, with a lesson's parts as sentences."""
    return with_key(key, lesson_text.readable(content))


def is_expired(said: Draft | Memory, today: date) -> bool:
    """Return whether the last day on which something holds has passed."""
    return said.until is not None and said.until < today.isoformat()


def text_digest(content: str) -> str:
    """Return a hash that is the same for texts that differ only in case and spacing."""
    return digest(fold(content))


def is_telling(value: str) -> bool:
    """Return whether a text says something apart from its key, as `no` does not."""
    return len(value) >= _TELLING
