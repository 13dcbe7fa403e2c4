"""Projects: rows that folders and remotes are aliases of."""

import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from .errors import InvalidInput, NotFound
from .redact import redact
from .repository import Place, locate, root_commit
from .store import EACH, Store, each

GLOBAL = 0
UNKNOWN = -1  # a folder in which nothing has been stored yet


def _aliases(place: Place) -> list[str]:
    return [*([f"remote:{place.remote}"] if place.remote else []), f"path:{place.root}"]


def by_alias(store: Store, alias: str) -> int | None:
    project: int | None = store.value("SELECT project FROM project_aliases WHERE alias = ?", alias)
    return project


def has_remote(store: Store, project: int) -> bool:
    return bool(
        store.value(
            "SELECT 1 FROM project_aliases WHERE project = ? AND alias LIKE 'remote:%'", project
        )
    )


def resolve(store: Store, folder: str | Path, *, create: bool = True) -> int:
    place = locate(folder)
    if place is None:
        return GLOBAL
    known = {by_alias(store, alias) for alias in _aliases(place)}
    if len(known) == 1 and (project := next(iter(known))) is not None:
        return project
    commit = root_commit(place)
    if not create:
        return next(iter(_matches(store, place, commit)), UNKNOWN)
    with store.write():
        project, *others = _matches(store, place, commit) or [
            add(store, place.remote or place.root.name)
        ]
        for other in others:  # it has been given its first remote, which another clone already has
            merge(store, other, project)
        for alias in _aliases(place):
            store.run("REPLACE INTO project_aliases VALUES (?, ?)", alias, project)
        store.run(
            "UPDATE projects SET path = ?, root_commit = ifnull(?, root_commit) WHERE id = ?",
            *(str(place.root), commit, project),
        )
    return project


def _matches(store: Store, place: Place, commit: str | None) -> list[int]:
    """The projects that this place is, best first. One with a different remote never is."""
    by_remote = by_alias(store, f"remote:{place.remote}") if place.remote else None
    local = [by_alias(store, f"path:{place.root}")]
    if place.remote and os.path.isabs(place.remote):
        source = store.value(
            "SELECT project FROM project_aliases WHERE lower(alias) = ?", f"path:{place.remote}"
        )
        by_remote = source if by_remote is None else by_remote
    if by_remote is None and local == [None]:
        moved = store.rows("SELECT id, path FROM projects WHERE root_commit = ?", commit)
        local = [row["id"] for row in moved if not (row["path"] and os.path.exists(row["path"]))]
    if by_remote is None and not any(
        local
    ):  # imported under the folder's name, before it was ever opened here
        local = store.column(
            "SELECT id FROM projects, project_aliases WHERE project = id AND alias = ? AND path IS NULL",
            f"name:{place.root.name}",
        )
    fitting = [
        one for one in local if one is not None and not (place.remote and has_remote(store, one))
    ]
    if by_remote is not None and commit:  # another repository may once have stood at this path
        other = "SELECT root_commit != ? FROM projects WHERE id = ?"
        fitting = [one for one in fitting if not store.value(other, commit, one)]
    return list(dict.fromkeys([*([] if by_remote is None else [by_remote]), *fitting[:1]]))


def note_root_commit(store: Store, project: int, folder: str | Path) -> None:
    """A repository may have had no commit when it was first seen."""
    unknown = project > GLOBAL and store.value(
        "SELECT root_commit IS NULL FROM projects WHERE id = ?", project
    )
    if unknown and (place := locate(folder)) and (commit := root_commit(place)):
        store.run("UPDATE projects SET root_commit = ? WHERE id = ?", commit, project)


def add(store: Store, name: str, uuid: str | None = None) -> int:
    """Named by the last part of its remote or path, or by more when that is taken."""
    parts = redact(name).split("/")
    names = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
    taken = set(store.column("SELECT name FROM projects"))
    names += [f"{names[0]}-{number}" for number in range(2, len(taken) + 3)]
    return store.insert(
        "projects", uuid=uuid or str(uuid4()), name=next(n for n in names if n not in taken)
    )


def for_aliases(store: Store, name: str, aliases: list[str], uuid: str | None = None) -> int:
    """The project that another machine or program means, which need not have a folder here."""
    remote = any(alias.startswith("remote:") for alias in aliases)
    project = store.value("SELECT id FROM projects WHERE uuid = ?", uuid)
    for alias in sorted(aliases, key=lambda alias: alias.startswith("path:")):
        found = by_alias(store, alias)
        if (
            project is None
            and found
            and not (alias.startswith("path:") and remote and has_remote(store, found))
        ):
            project = found
    if project is None:
        project = add(store, name, uuid)
    for alias in aliases:
        store.run("INSERT OR IGNORE INTO project_aliases VALUES (?, ?)", alias, project)
    return int(project)


def for_name(store: Store, name: str) -> int:
    """For a program that knows a project only by its folder's name. `merge` can join it to the real one later."""
    project: int | None = store.value("SELECT id FROM projects WHERE name = ? AND id > 0", name)
    return project or for_aliases(store, name, [f"name:{name}"])


def named(store: Store, name: str) -> int:
    aliases = each([f"remote:{name.lower()}", f"path:{os.path.realpath(name)}"])
    project = store.value("SELECT id FROM projects WHERE ? IN (name, uuid)", name)
    if project is None:
        project = store.value(f"SELECT project FROM project_aliases WHERE alias IN {EACH}", aliases)
    if project is None:
        raise NotFound(f"There is no project {name!r}. `jamwai project list` shows them.")
    return int(project)


def name_of(store: Store, project: int) -> str | None:
    return (
        store.value("SELECT name FROM projects WHERE id = ?", project) if project > GLOBAL else None
    )


def is_enabled(store: Store, project: int) -> bool:
    return bool(store.value("SELECT enabled FROM projects WHERE id = ?", project) != 0)


def listing(store: Store) -> list[dict[str, Any]]:
    rows = store.rows(
        "SELECT id, uuid, name, path, enabled,"
        " (SELECT count(*) FROM memories WHERE state = 'active' AND project = p.id) AS memories"
        " FROM projects p WHERE id > 0 ORDER BY name"
    )
    aliases = "SELECT alias FROM project_aliases WHERE project = ? ORDER BY 1"
    return [
        {**row, "enabled": bool(row["enabled"]), "aliases": store.column(aliases, row["id"])}
        for row in rows
    ]


def merge(store: Store, source: int, target: int) -> None:
    from .memories import record, states
    from .search import keywords

    if source == target or GLOBAL in (source, target):
        raise InvalidInput("A merge needs two different projects.")
    with store.write():
        for memory in record.select(store, "m.project = ? ORDER BY updated_at", source):
            states.move(store, memory, target, newer_wins=True)
        for row in store.rows("SELECT id, host, name FROM sessions WHERE project = ?", source):
            twin = "SELECT id FROM sessions WHERE host = ? AND name = ? AND project = ?"
            if kept := store.value(twin, row["host"], row["name"], target):
                for table in ("interactions", "injections"):
                    store.run(f"UPDATE {table} SET session = ? WHERE session = ?", kept, row["id"])
                store.run("DELETE FROM sessions WHERE id = ?", row["id"])
        keywords.move_interactions(store, source, target)
        store.run(
            "INSERT INTO profile SELECT ?, section, item, count FROM profile WHERE project = ?"
            " ON CONFLICT DO UPDATE SET count = count + excluded.count",
            *(target, source),
        )
        for table in (
            "project_aliases",
            "sessions",
            "interactions",
            "uses",
            "transitions",
            "tombstones",
            "notices",
        ):
            store.run(
                f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", target, source
            )
        store.run("UPDATE memories SET saved_from = ? WHERE saved_from = ?", target, source)
        store.run(
            "UPDATE projects SET enabled = enabled AND ? WHERE id = ?",
            is_enabled(store, source),
            target,
        )
        store.run(
            "REPLACE INTO project_aliases SELECT 'uuid:' || uuid, ? FROM projects WHERE id = ?",
            target,
            source,
        )
        store.run("DELETE FROM profile WHERE project = ?", source)
        store.run("DELETE FROM projects WHERE id = ?", source)
