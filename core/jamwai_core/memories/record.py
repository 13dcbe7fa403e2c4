"""The memories table: reading a row, the one path by which a model may, and writing one."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Unpack, get_origin
from uuid import uuid4

from .. import times
from ..actions import derivation, globs
from ..errors import NotFound
from ..guards.guard import Guard
from ..indexes import Indexed, keywords, triggers, vectors, worth
from ..indexes.triggers import Role, Trigger
from ..projects.projects import WORKSPACE, in_scope
from ..storage import clock, meta
from ..storage.snapshots import reserve_id
from ..storage.store import EACH, Store, Value, each
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from . import batches, stamps, versions
from .memory import (
    SHARED,
    Draft,
    Kind,
    Memory,
    Origin,
    State,
    Updates,
    text_digest,
)
from .reference import is_reference
from .stamps import Stamps

_LISTS = ["stamps", *(own.name for own in fields(Memory) if get_origin(own.type) is list)]
_TRUTHS = [own.name for own in fields(Memory) if own.type is bool]
_INDEXED = {"content", "key", "cues", "tags", "state", "project"}
_BOOKKEEPING = ("updated_at", "state_at")
_COPIED = (Origin.FILE, Origin.IMPORT, Origin.DISTILLED)
_STAMPED = {name for names in stamps.PARTS.values() for name in names}
_WEIGHED = {"kind", "source_key", "origin", "commands", "files", "source_files"}
_LARGEST_ID = 2**63 - 1
# The checkout that is being looked from, or if that is another project's, the memory's main one.
TREE = (
    "iif(:checkout IS NULL OR EXISTS (SELECT 1 FROM checkouts"
    " WHERE tree = :checkout AND project != m.project),"
    " (SELECT path FROM projects WHERE id = m.project), :checkout)"
)
_FILED = (
    f"EXISTS (SELECT 1 FROM shared_files f WHERE f.{{}} = m.id AND +f.tree IN (:checkout, {TREE}))"
)
_BESIDE = (
    "(SELECT name FROM projects WHERE id = m.project) AS project_name,"
    f" (SELECT uuid GLOB '{WORKSPACE}*' FROM projects WHERE id = m.project) AS of_workspace,"
    f" (SELECT reason FROM stale WHERE memory = m.id AND +tree = {TREE}) AS missing,"
    f" (SELECT mended FROM stale WHERE memory = m.id AND +tree = {TREE}) AS mended,"
    f" ({_FILED.format('memory')} OR {_FILED.format('shadows')}) AS shared"
)
# A shared file counts only in the checkouts that hold it, and stands in for its author's copy.
PRESENT = (
    f"(ifnull(m.source_key, '') NOT LIKE '{SHARED}%' OR {_FILED.format('memory')})"
    " AND (m.id NOT IN (SELECT shadows FROM shared_files WHERE shadows IS NOT NULL)"
    f" OR NOT {_FILED.format('shadows')})"
)
_LONGEST_WITH_DEFAULT_CUES = 400  # a longer text names tools in passing

RULES = TableRules(
    tables=("memories",),
    erase_memory=sql(
        "UPDATE memories SET superseded_by"
        " = nullif((SELECT superseded_by FROM memories WHERE id = :old), id)"
        " WHERE superseded_by = :old",
        "DELETE FROM memories WHERE id = :old",
    ),
    merge_memories=sql(
        "UPDATE memories SET superseded_by = nullif(:kept, id) WHERE superseded_by = :old",
        "DELETE FROM memories WHERE id = :old",
    ),
    erase_project=UNAFFECTED,  # each is then erased by itself, which leaves its tombstone
    merge_projects=sql("UPDATE memories SET saved_from = :kept WHERE saved_from = :old"),
)


@dataclass(frozen=True)
class Provenance:
    """What a memory that comes from another store has been through there."""

    uuid: str
    version: str
    updated_at: str
    state_at: str
    promoted_at: str | None = None
    uses: int = 0
    last_used_at: str | None = None
    stamps: Stamps = field(default_factory=dict)


# Keyed by all of a row's values. Every opening and every guarded call reads much the same rows.
@lru_cache(maxsize=1500)
def _read(row: sqlite3.Row) -> Memory:
    values = dict(row)
    values.update(
        zip(_LISTS, json.loads(f"[{','.join(map(values.__getitem__, _LISTS))}]"), strict=True)
    )
    values.update(
        kind=Kind(row["kind"]),
        origin=Origin(row["origin"]),
        state=State(row["state"]),
        lesson=row["lesson"] and json.loads(row["lesson"]),
        guards=[Guard.of(guard) for guard in values["guards"]],
        **{name: bool(row[name]) for name in _TRUTHS},
    )
    return Memory(**values)


def select(store: Store, where: str, *arguments: Value) -> list[Memory]:
    """Return the memories that a condition on `m` selects. Only core writes such conditions."""
    rows = store.rows(f"SELECT m.*, {_BESIDE} FROM memories m WHERE {where}", *arguments)
    return [_read(row) for row in rows]


def _holding(store: Store) -> str:
    """Return SQL for being present and not expired, which holds even if retiring has to wait."""
    return f"{PRESENT} AND (m.until IS NULL OR +m.until >= '{store.today()}')"


def served(store: Store, project: int | None, where: str = "1", *arguments: Value) -> list[Memory]:
    """Return memories that a model may be given: active, and in scope."""
    own = f"m.state = 'active' AND {in_scope(project)} AND {_holding(store)}"
    return select(store, f"{own} AND {where}", *arguments)


def served_among(store: Store, project: int | None, ids: Iterable[int]) -> list[Memory]:
    """Return those of the ids that `served` allows, in the order given."""
    order = list(dict.fromkeys(ids))
    # The unary plus makes SQLite look the ids up, where it would otherwise walk the whole scope.
    where = f"m.id IN {EACH} AND +m.state = 'active' AND {in_scope(project, '+m.project')}"
    found = {
        memory.id: memory for memory in select(store, f"{where} AND {_holding(store)}", each(order))
    }
    return [found[number] for number in order if number in found]


def get(store: Store, memory_id: int, project: int | None = None) -> Memory:
    """Return a memory in any state. With a project, only one that is seen from there."""
    where = f"m.id = ? AND {in_scope(project)}"
    found = select(store, where, memory_id) if abs(memory_id) <= _LARGEST_ID else []
    if not found:
        raise NotFound("memory_fields.no_memory", id=memory_id)
    return found[0]


def _column(value: object) -> Value:
    """Lists, guards and lessons are stored as JSON."""
    if isinstance(value, Value):
        return value
    return json.dumps(value, ensure_ascii=False, default=Guard.json)


def insert(store: Store, draft: Draft, past: Provenance | None = None) -> Memory:
    """Store a new memory. With a `past`, it is a copy of another store's."""
    created = draft.created_at or store.now()
    is_copy = past is not None
    if past is None:
        now, version = clock.steady(store), str(uuid4())
        time = draft.created_at or now
        born = stamps.at_birth(draft, time, version, is_copied=draft.origin in _COPIED)
        past = Provenance(str(uuid4()), version, time, now, stamps=born)
    values = vars(draft) | vars(past)
    values.update(created_at=created, digest=text_digest(draft.content))
    row = store.insert("memories", **{name: _column(value) for name, value in values.items()})
    reserve_id(store.settings.home, "memories", row)
    meta.count_change(store)
    batches.note(store, row, past.version, None, is_copy=is_copy)
    memory = get(store, row)
    index(store, memory)
    return memory


def update(
    store: Store, memory: Memory, *, restated: Iterable[str] = (), **changes: Unpack[Updates]
) -> Memory:
    """Make a new version. The earlier wording is kept.

    The fields that are `restated` count as changed in a merge, even if their values are not. So do
    all that are given, if none has a new value.
    """
    has_own_stamps = "stamps" in changes
    # Always later than the version before, whatever the clock says, or a merge would prefer that.
    if "updated_at" not in changes:
        changes["updated_at"] = max(clock.steady(store), times.after(stamps.latest_time(memory)))
    changes.setdefault("version", str(uuid4()))
    if not has_own_stamps:
        given = {name: value for name, value in changes.items() if name in _STAMPED}
        if "guards" in changes or "commands" in changes:
            given |= _guard_parts(memory, changes)
        moved = {name: value for name, value in given.items() if value != getattr(memory, name)}
        moved |= {name: given.get(name, getattr(memory, name)) for name in restated}
        changes["stamps"] = stamps.after(
            memory, moved or given, changes["updated_at"], changes["version"]
        )
    if changes.get("state", memory.state) != memory.state:
        changes.setdefault("state_at", changes["updated_at"])
    columns = {name: _column(value) for name, value in changes.items()}
    if (content := changes.get("content", memory.content)) != memory.content:
        time, version = stamps.of_wording(memory)
        versions.keep(store, memory.id, version, time, memory.content)
        columns["digest"] = text_digest(content)
        store.run("DELETE FROM stale WHERE memory = ?", memory.id)
    assignments = ", ".join(f"{name} = ?" for name in columns)
    store.run(f"UPDATE memories SET {assignments} WHERE id = ?", *columns.values(), memory.id)
    meta.count_change(store)
    before = {name: getattr(memory, name) for name in changes if name not in _BOOKKEEPING}
    if not has_own_stamps:  # to undo it is a change too, which other stores should follow
        del before["stamps"]
    if "guards" in before:
        before["guards"] = [guard.json() for guard in memory.guards]
    batches.note(store, memory.id, changes["version"], before)
    fresh = get(store, memory.id)
    if any(getattr(fresh, name) != getattr(memory, name) for name in _INDEXED):
        index(store, fresh)
    elif any(getattr(fresh, name) != getattr(memory, name) for name in _WEIGHED):
        index_actions(store, fresh)
    return fresh


def _guard_parts(memory: Memory, changes: Updates) -> dict[str, object]:
    """Return the lists of guards that change, as a merge takes each of them by itself."""
    guards, commands = (
        changes.get("guards", memory.guards),
        changes.get("commands", memory.commands),
    )
    after = replace(memory, guards=[*guards], commands=[*commands])
    parts = {name: getattr(after, name) for name in stamps.GUARD_LISTS}
    return {name: value for name, value in parts.items() if value != getattr(memory, name)}


def set_successor(store: Store, memory_id: int, successor: int) -> None:
    """Name the memory that has replaced one, without making a new version."""
    store.run("UPDATE memories SET superseded_by = ? WHERE id = ?", successor, memory_id)


def set_uuid(store: Store, memory_id: int, uuid: str) -> None:
    """Give a memory another uuid, without making a new version."""
    store.run("UPDATE memories SET uuid = ? WHERE id = ?", uuid, memory_id)


def set_source(store: Store, memory_id: int, source: str | None) -> None:
    """Change where a memory is said to come from, without making a new version."""
    store.run("UPDATE memories SET source = ? WHERE id = ?", source, memory_id)


def search_cues(store: Store, memory: Memory) -> list[str]:
    """Return a memory's cues, or if it has none, those that the tools named in it suggest."""
    if memory.cues or len(memory.text) > _LONGEST_WITH_DEFAULT_CUES:
        return memory.cues
    return store.analyser.default_cues(memory.text)


def search_terms(store: Store, memory: Memory) -> list[str]:
    """Return the words by which a memory is found."""
    return store.analyser.terms("\n".join([memory.text, *search_cues(store, memory), *memory.tags]))


def index(store: Store, memory: Memory) -> None:
    """Bring the search indexes up to date for a memory. They hold only active ones."""
    vectors.drop(store, Indexed.MEMORY, [memory.id])
    index_actions(store, memory)
    if memory.is_active:
        keywords.put(store, Indexed.MEMORY, memory.id, memory.project, search_terms(store, memory))
        vectors.queue(store, Indexed.MEMORY, memory.id)
    else:
        keywords.drop(store, Indexed.MEMORY, [memory.id])


def index_actions(store: Store, memory: Memory) -> None:
    """Index a memory's triggers, and its worth at the start of a session."""
    triggers.put(store, memory.id, memory.project, _triggers(store, memory))
    worth.drop(store, memory.id)
    if memory.is_active and (memory.origin is not Origin.FILE or memory.is_repositorys):
        worth.put(store, memory.id, memory.project, memory.kind, memory.text)


def _triggers(store: Store, memory: Memory) -> list[Trigger]:
    if not memory.is_active or is_reference(memory):
        return []
    commands, files = memory.commands, memory.files
    if derived := not (commands or files):
        files = memory.source_files or derivation.files(memory.text)
        commands = [] if memory.source_files else derivation.commands(memory.text, store.analyser)
    return [
        *(Trigger(memory.id, Role.COMMAND, command, derived) for command in commands),
        *(Trigger(memory.id, Role.FILE, glob, derived) for glob in globs.positive(files)),
    ]


_GUARDING = (
    "SELECT id FROM memories m INDEXED BY memories_guarding WHERE state = 'active'"
    " AND guards != '[]'"
)


def guards(store: Store, project: int | None) -> list[Memory]:
    """Return the memories in scope that have guards, oldest first."""
    return served_among(
        store, project, sorted(store.numbers(f"{_GUARDING} AND {in_scope(project)}"))
    )


def from_file(store: Store, project: int, source: str) -> list[Memory]:
    """Return the memories, in any state, that a shared file has held."""
    shared = f"m.source_key >= '{SHARED}' AND m.source_key < 'shared;'"
    return select(store, f"{shared} AND m.source = ? AND +m.project = ?", source, project)


def any_guard(store: Store, project: int) -> bool:
    """Return whether a memory in scope has a guard."""
    return store.exists(f"{_GUARDING} AND {in_scope(project)} LIMIT 1")
