"""The index from commands and files to the active memories that they concern."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ..actions import globs, patterns
from ..actions.action import Action
from ..actions.spellings import Words
from ..projects.projects import in_scope
from ..storage.store import EACH, LIKE, Store, anywhere, each
from ..storage.table_rules import CASCADES, UNAFFECTED, TableRules

RULES = TableRules(
    tables=("triggers",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=CASCADES,
    merge_projects=UNAFFECTED,  # each memory is indexed again as it moves
)


class Role(StrEnum):
    """What a trigger is fired by."""

    COMMAND = "command"
    FILE = "file"


class Trigger(NamedTuple):
    """A pattern that brings a memory. A derived one was worked out from the memory's text."""

    memory: int
    role: str
    pattern: str
    derived: bool

    @property
    def specificity(self) -> int:
        """How narrow the pattern is."""
        measure = patterns.specificity if self.role == Role.COMMAND else globs.specificity
        return measure(self.pattern)

    @property
    def anchors(self) -> set[str]:
        """The keys under which it is indexed."""
        if self.role == Role.COMMAND:
            return {patterns.anchor(self.pattern)}
        return {f"/{anchor}" for anchor in globs.anchors(self.pattern)}

    def __str__(self) -> str:
        """Name the trigger, as the reason for giving its memory."""
        return f"{'derived ' if self.derived else ''}{self.role} trigger `{self.pattern}`"


class Lookup:
    """Actions, arranged so that a pattern is tried only on what could match it."""

    def __init__(self, actions: Iterable[Action]) -> None:
        """Index the actions' commands and paths."""
        self._lines: dict[str, list[list[Words]]] = {}
        self._paths: dict[str, set[str]] = {}
        for action in actions:
            words = action.words
            for anchor in {anchor for command in words for anchor in patterns.anchors(command)}:
                self._lines.setdefault(anchor, []).append(words)
            for path in action.paths:
                for anchor in globs.anchors_of_path(path):
                    self._paths.setdefault(f"/{anchor}", set()).add(path)
        self._known: dict[tuple[str, str], bool] = {}

    @property
    def anchors(self) -> list[str]:
        """The keys of the triggers that could fire."""
        return [*self._lines, *self._paths]

    def fires(self, trigger: Trigger) -> bool:
        """Return whether one of the actions fires a trigger."""
        key = trigger.role, trigger.pattern
        if key not in self._known:
            self._known[key] = any(self._tries(trigger))
        return self._known[key]

    def _tries(self, trigger: Trigger) -> Iterator[bool]:
        for anchor in trigger.anchors:
            if trigger.role == Role.COMMAND:
                lines = self._lines.get(anchor, ())
                yield from (patterns.matching(trigger.pattern, line) for line in lines)
            else:
                paths = self._paths.get(anchor, ())
                yield from (globs.matches(trigger.pattern, path) for path in paths)


def put(store: Store, memory: int, project: int, triggers: Iterable[Trigger]) -> None:
    """Replace a memory's triggers."""
    store.run("DELETE FROM triggers WHERE memory = ?", memory)
    store.db.executemany(
        "INSERT OR IGNORE INTO triggers(anchor, project, memory, role, pattern, derived)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        ((anchor, project, *trigger) for trigger in triggers for anchor in trigger.anchors),
    )


def of(store: Store, memories: Iterable[int]) -> list[Trigger]:
    """Return the triggers of some memories."""
    own = f"SELECT DISTINCT memory, role, pattern, derived FROM triggers WHERE memory IN {EACH}"
    return [Trigger(*row) for row in store.rows(own, each(memories))]


def fired_by(store: Store, project: int, action: Action, most: int = 60) -> list[Trigger]:
    """Return the triggers that an action fires, with at most `most` memories for one pattern."""
    lookup = Lookup([action])
    near = f"FROM triggers WHERE anchor IN {EACH} AND {in_scope(project, 'project')}"
    anchors, fired = each(lookup.anchors), []
    for role, pattern in store.rows(f"SELECT DISTINCT role, pattern {near}", anchors):
        if lookup.fires(probe := Trigger(0, role, pattern, derived=False)):
            fired += store.rows(
                f"SELECT DISTINCT memory, role, pattern, derived {near} AND role = ?"
                " AND pattern = ? LIMIT ?",
                *(each(probe.anchors), role, pattern, most),
            )
    return [Trigger(*row) for row in fired]


def naming_file(store: Store, project: int, name: str, most: int = 60) -> list[Trigger]:
    """Return the triggers that are for one file, whose name may lack its folders."""
    rows = store.rows(
        "SELECT memory, role, pattern, derived FROM triggers WHERE anchor = ?1"
        f" AND {in_scope(project, 'project')}"
        " AND substr('/' || pattern, -length(?2)) = ?2 LIMIT ?3",
        *(f"/{name.rpartition('/')[2]}", f"/{name}", most),
    )
    return [Trigger(*row) for row in rows]


def with_word(store: Store, project: int, word: str, most: int = 60) -> list[Trigger]:
    """Return the triggers for commands that have a word in them, as `make deploy` has "deploy"."""
    rows = store.rows(
        "SELECT memory, role, pattern, derived FROM triggers WHERE role = 'command'"
        f" AND {in_scope(project, 'project')} AND pattern {LIKE} LIMIT ?",
        *(anywhere(word), most),
    )
    return [Trigger(*row) for row in rows]
