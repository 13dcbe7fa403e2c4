"""The profile: what an agent should know of a person and a project before any prompt."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..projects import projects
from ..projects.projects import in_scope
from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from ..text.normal import fold
from . import hot_cache, lookup, pool, record, states
from .memory import Kind, Memory, Origin

Sections = dict[str, dict[str, int]]
_SECTIONS = ("topics", "languages", "tools", "commands", "activity")
_TOP, _NEWEST, _LESSONS = 10, 5, 3
_LEAST = {"topics": 3}  # a word used once or twice is no topic
_MOST_ROWS = 50_000
_ADDING = "ON CONFLICT DO UPDATE SET count = count + excluded.count"

RULES = TableRules(
    tables=("profile",),
    erase_memory=UNAFFECTED,  # `erasure` calls `unlearn` with its words
    merge_memories=UNAFFECTED,
    erase_project=sql("DELETE FROM profile WHERE project = :old"),
    merge_projects=sql(
        "INSERT INTO profile SELECT :kept, section, item, count FROM profile"
        f" WHERE project = :old {_ADDING}",
        "DELETE FROM profile WHERE project = :old",
    ),
)


class Counted(NamedTuple):
    """One thing that the profile counts, such as a topic or a tool, in one project."""

    project: int
    section: str
    item: str


@dataclass
class StoredProfile:
    """The memories and the counts that make up a profile."""

    pinned: list[Memory]
    preferences: list[Memory]
    lessons: list[Memory]
    sections: Sections


def of(store: Store, project: int | None) -> StoredProfile:
    """Return the profile of a project, or of all projects if none is given."""
    newest = _first(store, project, Kind.PREFERENCE, "created_at DESC", _NEWEST)
    by_trust = "confidence DESC, project != 0 DESC, created_at DESC"
    top = _first(store, project, Kind.PREFERENCE, by_trust, _TOP + _NEWEST)
    preferences = states.distinct(*newest, *top)[: _TOP + _NEWEST]
    return StoredProfile(
        pinned=[
            memory
            for memory in hot_cache.pinned(store, project)
            if memory.origin is not Origin.FILE
        ],
        preferences=sorted(preferences, key=lambda memory: -memory.scope.rank),
        lessons=_first(store, project, Kind.LESSON, "created_at DESC", _LESSONS),
        sections=sections(store, project),
    )


def _first(store: Store, project: int | None, kind: Kind, order: str, count: int) -> list[Memory]:
    return record.served_among(store, project, pool.leading(store, project, kind, order, count))


def sections(store: Store, project: int | None) -> Sections:
    """Return the distiller's counts. With no project, they are summed over all."""
    found = {name: _section(store, project, name) for name in _SECTIONS}
    is_forgotten = forgotten_in(store, project)
    found["topics"] = {
        item: count for item, count in found["topics"].items() if not is_forgotten(item)
    }
    found["projects"] = store.counts(
        "SELECT name, count FROM profile JOIN projects p ON p.id = project"
        " WHERE section = 'activity' AND item = 'prompts' AND project = ifnull(?, project)"
        " AND project > 0 ORDER BY count DESC LIMIT 12",
        project,
    )
    return {name: items for name, items in found.items() if items}


def forgotten_in(store: Store, project: int | None) -> Callable[[str], bool]:
    """Return a test of whether a topic is part of a memory that is in the bin."""
    forgotten = fold("\0".join(lookup.binned_texts(store, project))).replace(" ", "")
    return lambda topic: topic.replace(" ", "") in forgotten


def _section(store: Store, project: int | None, name: str) -> dict[str, int]:
    least = _LEAST.get(name, 1)
    if project is None:
        return store.counts(
            "SELECT item, sum(count) FROM profile WHERE section = ? GROUP BY 1"
            " HAVING sum(count) >= ? ORDER BY 2 DESC LIMIT 12",
            *(name, least),
        )
    return store.counts(
        "SELECT item, count FROM profile WHERE project = ? AND section = ? AND count >= ?"
        " ORDER BY count DESC LIMIT 12",
        *(project, name, least),
    )


def add(store: Store, tally: Mapping[Counted, int]) -> None:
    """Add a tally to the stored counts."""
    rows = ((*counted, count) for counted, count in tally.items())
    store.db.executemany(f"INSERT INTO profile VALUES (?, ?, ?, ?) {_ADDING}", rows)


def every(store: Store, project: int | None) -> Iterator[tuple[Counted, int]]:
    """Yield each count of a project and of the global scope, or of all projects."""
    rows = store.run(f"SELECT * FROM profile WHERE {in_scope(project, 'project')}")
    return ((Counted(*row[:3]), row["count"]) for row in rows)


def projects_with_any(store: Store) -> list[int]:
    """Return the ids of the projects that have any counts."""
    return store.numbers("SELECT DISTINCT project FROM profile")


def unlearn(store: Store, texts: list[str], project: int | None) -> None:
    """Drop the topics and commands that may have come from some texts. No project means all."""
    rows = store.rows(
        "SELECT project, section, item FROM profile WHERE section IN ('topics', 'commands')"
        f" AND {projects.within(None if project is None else [project], 'project')}"
    )
    whole = "\n".join(texts) if rows else ""
    words = set(store.analyser.words(whole.lower())) - store.analyser.stop_words
    folded = "\n".join(map(fold, texts)) if rows else ""
    gone = (
        tuple(row) for row in rows if not words.isdisjoint(row[2].split(" ")) or row[2] in folded
    )
    store.db.executemany("DELETE FROM profile WHERE project = ? AND section = ? AND item = ?", gone)


def prune(store: Store) -> None:
    """Delete the topics that were seen only once, if the table has grown too large."""
    if store.number("SELECT count(*) FROM profile") > _MOST_ROWS:
        store.run("DELETE FROM profile WHERE section = 'topics' AND count = 1")
