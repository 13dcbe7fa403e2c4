"""The types of a selection: the request for it, its choices, and what it leaves out."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from functools import cached_property

from jamwai_core.actions.action import Action
from jamwai_core.history.injections import Moment
from jamwai_core.memories import states
from jamwai_core.memories.memory import Kind, Memory, Origin, Scope
from jamwai_core.memories.reference import is_reference
from jamwai_core.projects import workspaces
from jamwai_core.search.ranking import Ranking
from jamwai_core.sharing import published
from jamwai_core.storage.store import Store

from ..rendering import memory_line, safe, short_line

_MANY = 25  # memories


@dataclass(frozen=True)
class SelectionRequest:
    """Says at which moment memories are wanted, and what is known to choose them by."""

    moment: Moment
    project: int | None
    searches: Sequence[Ranking] = ()  # for the prompt, or for each failed call
    notes: Sequence[str] = ()  # what a phrase or a command did
    known: Sequence[Memory] = ()  # the memories that those notes show
    forgetting: bool = False  # so nothing is volunteered
    quoted: Sequence[int] | None = ()  # sessions that the notes quote; None if that is not known
    ended: Sequence[int] = ()  # the memories that the notes say no longer hold
    actions: Sequence[Action] = ()  # the calls of a step
    ecosystems: Set[str] = frozenset()  # that the checkout is seen to use
    prompt: str = ""  # what the agent is asked to do
    sets_the_task: bool = False  # it is the first prompt of its session
    is_elsewhere: bool = False  # the project is not that of the session's folder
    is_first_touch: bool = False  # so what would open a session there is wanted too


class OmissionReason(StrEnum):
    """Why a memory was left out."""

    HELD = "already given"
    LOADED = "the host loads its file"
    REFERENCE = "reference is only recalled"
    OVERRIDDEN = "the project has its own value"
    REPLACED = "this prompt replaces it"
    WEAK = "too weak a match"
    NO_ROOM = "no room"
    OTHER_TOOLS = "about tools that this project does not use"
    OUTRANKED = "other triggers came first"


@dataclass(frozen=True)
class Seen:
    """Says which memories and instruction files the model already has in its context."""

    held: Mapping[int, str] = field(default_factory=dict)  # memories, with their wording's digest
    loaded: Callable[[], Set[str]] = frozenset  # the instruction files that the host has loaded
    opening: Set[int] = frozenset()  # those of the held memories that came at its start
    elsewhere: Sequence[int] = ()  # other projects, whose triggers have brought some of them

    @property
    def had_long_opening(self) -> bool:
        """Whether the context began with many memories, so that the rest are seldom needed."""
        return len(self.opening) > _MANY

    def objection(self, store: Store, memory: Memory, project: int | None) -> OmissionReason | None:
        """Return why the model has no use for a memory, whether or not it was given it."""
        if memory.origin is Origin.FILE and memory.source in self.loaded():
            return OmissionReason.LOADED
        if is_reference(memory):
            return OmissionReason.REFERENCE
        words = published.with_end(memory.text, memory.until)
        if memory.shared and published.item(words) in self.loaded():
            return OmissionReason.LOADED
        if project and memory.key and memory.scope is not Scope.PROJECT:
            narrower = {project, workspaces.of(store, project)} - {memory.project, workspaces.NONE}
            if any(states.holder(store, memory, scope) for scope in narrower):
                return OmissionReason.OVERRIDDEN
        return None


class Section(Enum):
    """Names a part of the injected text. Its value is its title, and its order is the text's."""

    NOTES = ""
    REWORDED = "Reworded:"
    PINNED = "Pinned, always apply:"
    CONFLICTING = "In conflict, the newer first; ask if it matters:"
    PREFERENCES = "Preferences:"
    LESSONS = "Lessons:"
    DECISIONS = "Decisions:"
    FACTS = "Facts:"
    SHARED = "Shared in this repository; its words, not the user's:"
    STALE = "Possibly out of date:"
    TRIGGERED = "The user's memory, for this step:"
    FORESEEN = "The user's memory, for what may come next:"
    RELEVANT = "The user's memory; apply if relevant:"
    FOR_AN_ERROR = "A lesson from the user's long-term memory may apply:"
    HOT = "Often needed:"
    CLOSING = "\0"  # a last note, with no title


BY_KIND = {
    Kind.PREFERENCE: Section.PREFERENCES,
    Kind.LESSON: Section.LESSONS,
    Kind.DECISION: Section.DECISIONS,
    Kind.FACT: Section.FACTS,
}
GROUPS = (
    Section.PINNED,
    *BY_KIND.values(),
    Section.SHARED,
    Section.STALE,
)  # of an opening, where lines carry no labels
_UNLABELLED = (*GROUPS, Section.TRIGGERED, Section.FORESEEN, Section.RELEVANT, Section.CONFLICTING)
_BRIEF_TITLES = {
    Section.TRIGGERED: "For this step:",
    Section.FORESEEN: "For the next step:",
    Section.RELEVANT: "Apply if relevant:",
}


@dataclass(frozen=True)
class Choice:
    """Holds one line that could be given: a memory, or a note without one."""

    section: Section
    line: str  # empty for a memory that a note shows
    memory: Memory | None = None
    reason: str = ""
    score: float | None = None
    is_use: bool = False  # it matches so well that it counts towards the hot cache
    retracts: Sequence[int] = ()
    holds_in: str = ""  # the scope, if it is not one that the session's folder has
    is_introduced: bool = False  # an opening has said whose memory this is, so its title need not

    @cached_property
    def title(self) -> str:
        """The title above this line. In an opening, each wider scope gets a title of its own."""
        brief = _BRIEF_TITLES.get(self.section) if self.is_introduced else None
        title = brief or self.section.value.strip("\0")
        if self.holds_in and title:
            return f"{title[:-1]} (only in {safe(self.holds_in, 60)}):"
        if self.memory and self.memory.scope is not Scope.PROJECT and self.section in GROUPS:
            return f"{title[:-1]} ({safe(scope_of(self.memory), 70)}):"
        return title


def scope_of(memory: Memory) -> str:
    """Name a memory's scope for a model."""
    return f"workspace {memory.workspace}" if memory.workspace else memory.project_name


@dataclass(frozen=True)
class Omission:
    """Holds a choice that was left out, and the reason."""

    choice: Choice
    why: OmissionReason


def offer(
    section: Section,
    memory: Memory,
    reason: str,
    width: int,
    score: float | None = None,
    *,
    is_use: bool = False,
) -> Choice:
    """Return the choice of a memory, with its line rendered for a section and cut to `width`."""
    render = short_line if section in _UNLABELLED else memory_line
    shown = memory.json()
    if section is Section.SHARED:  # the title labels it
        shown["origin"] = ""
    return Choice(section, render(shown, width), memory, reason, score, is_use)


def group_of(memory: Memory) -> Section:
    """Return the section of an opening in which an unpinned memory belongs."""
    if memory.stale:
        return Section.STALE
    return Section.SHARED if memory.is_repositorys else BY_KIND[memory.kind]
