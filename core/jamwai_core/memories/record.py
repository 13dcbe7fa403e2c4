"""A memory's row: reading it, the one path by which a model may, and writing it."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from .. import times
from ..errors import NotFound
from ..search import keywords
from ..storage.snapshots import reserve_id
from ..store import EACH, Store, each
from ..text.normal import digest, fold

KINDS = ("preference", "lesson", "fact")
STATES = ("active", "candidate", "rejected", "superseded", "retired", "binned")
ORIGINS = ("user", "agent", "file", "import", "distilled")
_JSON = ("cues", "tags", "lesson")
_PRIVATE = ("saved_from", "digest", "source_key", "promoted_at", "streak", "project_name")
_TELLING = 8
_SEARCHED = {"content", "key", "cues", "tags"}


@dataclass
class Memory:
    content: str
    kind: str = "fact"
    category: str | None = None
    key: str | None = None
    cues: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    lesson: dict[str, str] | None = None  # situation, mistake and correction
    origin: str = "user"
    source: str | None = None  # for people: a file, a host, or the words that it came from
    source_key: str | None = None  # for bootstrap and import, to know it again
    state: str = "active"
    confidence: float = 0.5
    pinned: bool = False
    project: int = 0
    saved_from: int = 0
    superseded_by: int | None = None
    promoted_at: str | None = None
    uses: int = 0
    streak: int = 0  # uses since it last went cold
    last_used_at: str | None = None
    created_at: str = ""
    updated_at: str = ""
    state_at: str = ""
    id: int = 0
    uuid: str = ""
    version: str = ""
    digest: str = ""
    project_name: str | None = None

    @property
    def text(self) -> str:
        return f"{self.key}: {self.content}" if self.key else self.content

    @property
    def scope(self) -> str:
        return "project" if self.project else "global"

    def json(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name not in _PRIVATE}
        project = self.project_name if self.project else None
        return {
            "id": self.id,
            **shown,
            "scope": self.scope,
            "project": project,
            "promoted": bool(self.promoted_at),
        }


def text_digest(content: str) -> str:
    return digest(fold(content))


def is_telling(value: str) -> bool:
    """Whether a text says something apart from its key, as `no` does not."""
    return len(value) >= _TELLING


def _memory(row: sqlite3.Row) -> Memory:
    values = dict(row)
    values.update(
        {name: values[name] and json.loads(values[name]) for name in _JSON},
        pinned=bool(row["pinned"]),
    )
    return Memory(**values)


def select(store: Store, where: str, *arguments: object) -> list[Memory]:
    sql = f"SELECT m.*, (SELECT name FROM projects WHERE id = m.project) AS project_name FROM memories m WHERE {where}"
    return [_memory(row) for row in store.rows(sql, *arguments)]


def in_scope(project: int | None, column: str = "m.project") -> str:
    """SQL for what is seen from a project: its own and the global. None is a person looking at all projects."""
    return "1" if project is None else f"{column} IN (0, {int(project)})"


def served(store: Store, project: int | None, where: str = "1", *arguments: object) -> list[Memory]:
    """The read path of everything that reaches a model: active, and in scope."""
    return select(store, f"m.state = 'active' AND {in_scope(project)} AND {where}", *arguments)


def served_among(store: Store, project: int | None, ids: Iterable[int]) -> list[Memory]:
    """Those of the ids that `served` allows, in the order given."""
    order = list(dict.fromkeys(ids))
    # The unary plus makes SQLite look the ids up, where it would otherwise walk the whole scope.
    where = f"m.id IN {EACH} AND +m.state = 'active' AND {in_scope(project, '+m.project')}"
    found = {memory.id: memory for memory in select(store, where, each(order))}
    return [found[one] for one in order if one in found]


def get(store: Store, memory_id: int, project: int | None = None) -> Memory:
    found = (
        select(store, f"m.id = ? AND {in_scope(project)}", memory_id)
        if abs(memory_id) < 2**63
        else []
    )
    if not found:
        raise NotFound(f"There is no memory #{memory_id}. `jamwai list` shows the ids.")
    return found[0]


def _stored(values: dict[str, Any]) -> dict[str, Any]:
    def encoded(value: object) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False)

    return {name: encoded(value) if name in _JSON else value for name, value in values.items()}


def insert(store: Store, memory: Memory) -> Memory:
    values = {
        name: value for name, value in vars(memory).items() if name not in ("id", "project_name")
    }
    created = memory.created_at or store.now()
    values.update(
        uuid=memory.uuid or str(uuid4()), version=memory.version or str(uuid4()), created_at=created
    )
    values.update(updated_at=memory.updated_at or created, state_at=memory.state_at or store.now())
    values.update(digest=text_digest(memory.content))
    saved = get(store, store.insert("memories", **_stored(values)))
    reserve_id(store.settings.home, "memories", saved.id)
    index(store, saved)
    return saved


def update(store: Store, memory: Memory, **changes: Any) -> Memory:
    """Make a new version. The earlier wording is kept."""
    if changes.get("content", memory.content) != memory.content:
        keep_wording(store, memory.id, memory.version, memory.updated_at, memory.content)
        changes["digest"] = text_digest(changes["content"])
    if changes.get("state", memory.state) != memory.state:
        changes.setdefault("state_at", store.now())
    # Always later than the version before, whatever the clock says, or a merge would prefer the old one.
    changes.setdefault("updated_at", max(store.now(), times.after(memory.updated_at)))
    changes.setdefault("version", str(uuid4()))
    columns = ", ".join(f"{name} = ?" for name in changes)
    store.run(f"UPDATE memories SET {columns} WHERE id = ?", *_stored(changes).values(), memory.id)
    changed = {name for name, value in changes.items() if value != getattr(memory, name)}
    fresh = get(store, memory.id)
    if changed & {*_SEARCHED, "state", "project"}:
        index(store, fresh)
    return fresh


def keep_wording(store: Store, memory_id: int, version: str, time: str, content: str) -> None:
    row = (version, memory_id, time, content, text_digest(content))
    store.run("INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?)", *row)


def wordings(store: Store, memory_id: int) -> list[dict[str, Any]]:
    rows = store.rows(
        "SELECT uuid, time, content FROM versions WHERE memory = ? ORDER BY time, uuid", memory_id
    )
    return [dict(row) for row in rows]


def search_cues(store: Store, memory: Memory) -> list[str]:
    """A long text names tools in passing, so it gets no default cues."""
    return memory.cues or (
        store.analyser.default_cues(memory.text) if len(memory.text) <= 400 else []
    )


def search_terms(store: Store, memory: Memory) -> list[str]:
    return store.analyser.terms("\n".join([memory.text, *search_cues(store, memory), *memory.tags]))


def index(store: Store, memory: Memory) -> None:
    """Only active memories are in the search indexes."""
    keywords.drop(store, "memory", [memory.id])
    if memory.state == "active":
        keywords.add(
            store, "memory", memory.id, memory.project, search_terms(store, memory), embed=True
        )
