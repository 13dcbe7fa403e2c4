"""Making one of two projects or of two memories, and parting the projects again.

A merge of projects leaves a receipt, which holds ids and no memory's text. A project that is parted
again gets a new uuid, because other machines' files go on saying that the old one was merged. Its
`parted:` aliases name the uuids that it had, so that those machines part it too.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NotRequired, TypedDict
from uuid import uuid4

from ..errors import InvalidInput
from ..history import sessions
from ..indexes import Indexed, keywords
from ..memories import batches, lookup, profile, record, states, tombstones
from ..memories.memory import Memory, State
from ..projects import projects, workspaces
from ..projects.projects import GLOBAL
from ..storage import meta
from ..storage.store import EACH, Store, Value, each
from .table_registry import TABLE_RULES

_RECEIPT, _PARTED, _REJOINED = "merged:", "parted:", "rejoined:"
# Each table whose rows go back, with the column that names the project and the one that names them.
_MOVED = (
    ("memories", "saved_from", "id"),
    ("tombstones", "project", "uuid"),
    ("checkouts", "project", "tree"),
    ("shared_files", "project", "tree"),
    ("sessions", "project", "id"),
    ("interactions", "project", "id"),
    ("uses", "project", "id"),
)


class Receipt(TypedDict):
    """What a project had before it was merged into another."""

    batch: int | None
    id: int
    uuid: str
    name: str
    columns: list[Value]  # its path, root commit, last commit and switch
    kept_enabled: int
    lent_workspace: NotRequired[int]  # its own, which the other project joined by the merge
    aliases: list[str]
    memories: list[int]
    displaced: list[int]
    rows: dict[str, list[int | str]]
    counts: dict[str, int]  # of its profile, each under a salted hash


def merge_projects(store: Store, old: int, kept: int) -> list[Memory]:
    """Move all of one project into another, and return the memories that gave way to a rival."""
    if old == kept or not all(projects.is_project(store, side) for side in (old, kept)):
        raise InvalidInput("projects.merge_needs_two")
    with store.write():
        receipt = _receipt(store, old, kept)
        moving = lookup.of_project(store, old)
        active = [
            memory.id for memory in (*moving, *lookup.of_project(store, kept)) if memory.is_active
        ]
        for memory in moving:
            states.move(store, memory, kept, newer_wins=True)
        for rules in TABLE_RULES:
            rules.merge_projects(store, old, kept)
        for memory in lookup.of_project(store, kept):  # one side's erasures are not the other's
            tombstones.outdo(store, memory)
        if _parted_from(receipt["aliases"]):
            projects.give_aliases(store, kept, [_REJOINED + receipt["uuid"]])
        displaced = [memory for memory in lookup.by_ids(store, active) if not memory.is_active]
        receipt["memories"] = [memory.id for memory in moving]
        receipt["displaced"] = [memory.id for memory in displaced]
        meta.put(store, _RECEIPT + receipt["uuid"], json.dumps(receipt))
        meta.count_change(store)
    return displaced


def _receipt(store: Store, old: int, kept: int) -> Receipt:
    own = "SELECT uuid, name, path, root_commit, last_commit, enabled FROM projects WHERE id = ?"
    uuid, name, *columns = store.rows(own, old)[0]
    batch = store.batch if store.batch and store.batch.name == batches.PROJECT_MERGE else None
    return Receipt(
        batch=batches.begin(store, batch) if batch else None,
        id=old,
        uuid=uuid,
        name=name,
        columns=columns,
        kept_enabled=store.number("SELECT enabled FROM projects WHERE id = ?", kept),
        lent_workspace=workspaces.NONE if workspaces.of(store, kept) else workspaces.of(store, old),
        aliases=projects.aliases_of(store, old),
        memories=[],
        displaced=[],
        rows={
            table: [
                row[0]
                for row in store.rows(f"SELECT DISTINCT {key} FROM {table} WHERE {column} = ?", old)
            ]
            for table, column, key in _MOVED
        },
        counts={hashed: count for hashed, _, count in _counts(store, old)},
    )


def _counts(store: Store, project: int) -> list[tuple[str, profile.Counted, int]]:
    return [
        (meta.salted(store, f"{counted.section} {counted.item}"), counted, count)
        for counted, count in profile.every(store, project)
        if counted.project == project
    ]


def _parted_from(aliases: list[str]) -> list[str]:
    return [alias.removeprefix(_PARTED) for alias in aliases if alias.startswith(_PARTED)]


def of_batch(store: Store, batch: int) -> Receipt | None:
    """Return the receipt of the merge that a batch made, if it made one that still stands."""
    found = store.texts("SELECT value FROM meta WHERE key GLOB ?", f"{_RECEIPT}*")
    return next((receipt for receipt in map(json.loads, found) if receipt["batch"] == batch), None)


@contextmanager
def parting(store: Store, receipt: Receipt, uuid: str | None = None) -> Iterator[None]:
    """Bring a merged project back. Those of its memories that the block leaves follow after."""
    old, kept = receipt["id"], projects.by_alias(store, f"uuid:{receipt['uuid']}") or GLOBAL
    name = receipt["name"]
    free = projects.free_name(store, name) if name in projects.names(store) else name
    store.run(
        "INSERT INTO projects(id, uuid, name, path, root_commit, last_commit, enabled)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        *(old, uuid or str(uuid4()), free, *receipt["columns"]),
    )
    if not receipt["columns"][-1]:  # it was off, and so turned the other off
        store.run("UPDATE projects SET enabled = ? WHERE id = ?", receipt["kept_enabled"], kept)
    if (lent := receipt.get("lent_workspace")) and workspaces.of(store, kept) == lent:
        workspaces.put(store, kept, workspaces.NONE)
    own = {f"uuid:{receipt['uuid']}", *receipt["aliases"]}
    aliases = [alias for alias in projects.aliases_of(store, kept) if alias in own]
    marks = [alias.replace("uuid:", _PARTED) for alias in aliases if alias.startswith("uuid:")]
    projects.give_aliases(store, old, [*aliases, *marks])
    store.run("DELETE FROM project_aliases WHERE alias = ?", f"was:{name}")
    _return_rows(store, receipt, kept)
    store.run("DELETE FROM meta WHERE key = ?", _RECEIPT + receipt["uuid"])
    meta.count_change(store)
    yield
    for memory in lookup.by_ids(store, receipt["memories"]):
        if memory.project == kept:
            states.move(store, memory, old)
    for memory in lookup.by_ids(store, receipt["displaced"]):
        successor = record.get(store, memory.superseded_by or memory.id)
        is_apart = memory.state is State.SUPERSEDED and successor.project != memory.project
        if is_apart and not states.rivals(store, memory, memory.project):
            record.update(store, memory, state=State.ACTIVE, superseded_by=None)


def _return_rows(store: Store, receipt: Receipt, kept: int) -> None:
    old, rows = receipt["id"], receipt["rows"]
    for table, column, key in _MOVED:
        moved = f"UPDATE {table} SET {column} = ? WHERE {column} = ? AND {key} IN {EACH}"
        store.run(moved, old, kept, each(rows[table]))
    # What has been said in its folders since the merge is its own too.
    store.run(
        f"UPDATE OR IGNORE sessions SET project = ? WHERE project = ? AND folder IN {EACH}",
        *(old, kept, each(rows["checkouts"])),
    )
    store.run(
        "UPDATE interactions SET project = ?1 WHERE project = ?2"
        " AND session IN (SELECT id FROM sessions WHERE project = ?1)",
        *(old, kept),
    )
    # A session that both projects had became one.
    for session, host, name in store.rows(
        "SELECT DISTINCT s.id, host, name FROM interactions i JOIN sessions s ON s.id = i.session"
        " WHERE i.project = ?1 AND s.project != ?1",
        old,
    ):
        own = sessions.enter(store, host, name, old).id
        moved = "UPDATE interactions SET session = ? WHERE session = ? AND project = ?"
        store.run(moved, own, session, old)
    for row in store.rows("SELECT id, content FROM interactions WHERE project = ?", old):
        keywords.put(store, Indexed.INTERACTION, row[0], old, store.analyser.terms(row[1]))
    for hashed, counted, count in _counts(store, kept):
        if share := min(count, receipt["counts"].get(hashed, 0)):
            profile.add(store, {counted: -share, counted._replace(project=old): share})
    store.run("DELETE FROM profile WHERE project = ? AND count <= 0", kept)
    meta.renew_index(store)  # it files each vector under a project


def follow_parting(store: Store, uuid: str, name: str, aliases: list[str]) -> None:
    """Part a project that another store has parted, unless that is done or was taken back."""
    former = _parted_from(aliases)
    is_known = projects.by_uuid(store, uuid) or projects.by_alias(store, f"uuid:{uuid}")
    if is_known or all(projects.by_alias(store, _PARTED + earlier) for earlier in former):
        return
    for earlier in former:
        if receipt := meta.text(store, _RECEIPT + earlier):
            with parting(store, json.loads(receipt), uuid):
                pass  # no batch has anything to put back first
            return
    unmerged = next(filter(None, (projects.by_uuid(store, earlier) for earlier in former)), None)
    project = unmerged or projects.add(store, name, uuid)
    store.run("UPDATE projects SET uuid = ? WHERE id = ?", uuid, project)
    projects.give_aliases(store, project, [alias for alias in aliases if alias != f"uuid:{uuid}"])


def stays_apart(store: Store, project: int, aliases: list[str]) -> bool:
    """Return whether a project was parted, and another store's aliases tell of no merge since."""
    was_parted = _parted_from(projects.aliases_of(store, project))
    return bool(was_parted) and _REJOINED + projects.uuids(store)[project] not in aliases


def merge_memories(store: Store, old: Memory, kept: Memory) -> None:
    """Give one memory all that points to another, and delete that."""
    with store.write():
        for rules in TABLE_RULES:
            rules.merge_memories(store, old.id, kept.id)
