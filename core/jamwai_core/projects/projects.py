"""Projects, and the aliases (remotes, paths and names) by which each is known."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import TypedDict
from uuid import uuid4

from ..errors import NotFound
from ..privacy.redact import redact
from ..storage.store import ALSO, EACH, Store, each
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from ..text.normal import normalise, one_line

GLOBAL = 0
_TURNED_ON = 2  # in `enabled`: by the user, whatever holds for the folders above
UNKNOWN = -1  # a folder in which nothing has been stored yet
WORKSPACE = "workspace:"  # how the uuid of a row that is a workspace begins
_PROJECT = f"id > 0 AND uuid NOT GLOB '{WORKSPACE}*'"

RULES = TableRules(
    tables=("projects", "project_aliases", "checkouts"),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,  # the row stays, so that `project off` and its tombstones still hold
    merge_projects=sql(
        "UPDATE project_aliases SET project = :kept WHERE project = :old",
        "REPLACE INTO project_aliases SELECT 'was:' || name, :kept FROM projects WHERE id = :old",
        "UPDATE checkouts SET project = :kept WHERE project = :old",
        "REPLACE INTO project_aliases SELECT 'uuid:' || uuid, :kept FROM projects WHERE id = :old",
        "UPDATE projects SET enabled = 0"
        " WHERE id = :kept AND NOT (SELECT enabled FROM projects WHERE id = :old)",
        "DELETE FROM projects WHERE id = :old",
    ),
)


class ProjectJson(TypedDict):
    """A project as it is listed."""

    id: int
    uuid: str
    name: str
    path: str | None
    enabled: bool
    aliases: list[str]


def in_scope(project: int | None, column: str = "m.project") -> str:
    """Return SQL for what is seen from a project: its own rows, its workspace's and global ones.

    None stands for a person who is looking at all projects. A view of the store may add scopes.
    """
    if project is None:
        return "1"
    workspace = f"(SELECT workspace FROM memberships WHERE project = {project:d})"
    return f"{column} IN ({GLOBAL}, {project:d}, {workspace}, {ALSO})"


def scope_kind(column: str) -> str:
    """Return SQL for whether a column names the global scope, a workspace or a project."""
    return (
        f"iif({column} = {GLOBAL}, 'global',"
        f" iif({column} IN (SELECT id FROM projects WHERE {_PROJECT}), 'project', 'workspace'))"
    )


def scopes(store: Store, project: int) -> list[int]:
    """Return the ids of the scopes that are seen from a project."""
    return store.numbers(f"SELECT id FROM projects WHERE {in_scope(project, 'id')} ORDER BY id")


def is_project(store: Store, scope: int) -> bool:
    """Return whether a scope is a project, and neither a workspace nor global."""
    return store.exists(f"SELECT 1 FROM projects WHERE id = ? AND {_PROJECT}", scope)


def within(projects: list[int] | None, column: str) -> str:
    """Return SQL that limits a column to these projects. None allows every project."""
    if projects is None:
        return "1"
    return f"{column} IN ({', '.join(str(int(project)) for project in projects)})"


def all_ids(store: Store) -> list[int]:
    """Return the id of every project, including workspaces and the global scope."""
    return store.numbers("SELECT id FROM projects ORDER BY id")


def uuids(store: Store) -> dict[int, str]:
    """Return every project's uuid by its id."""
    return {row["id"]: row["uuid"] for row in store.rows("SELECT id, uuid FROM projects")}


def names(store: Store) -> list[str]:
    """Return every project's name, including that of the global scope."""
    return store.texts(f"SELECT name FROM projects WHERE id = 0 OR {_PROJECT}")


def paths(store: Store) -> list[str]:
    """Return the folder in which each project was last seen, for those that have one."""
    return store.texts("SELECT path FROM projects WHERE path IS NOT NULL")


def by_alias(store: Store, alias: str) -> int | None:
    """Return the project with an alias, such as `path:/src/shop`, if there is one."""
    found = store.numbers("SELECT project FROM project_aliases WHERE alias = ?", alias)
    return found[0] if found else None


def by_lower_case_path(store: Store, path: str) -> int | None:
    """Return the project at a path that is given in lower case, if there is one."""
    own = "SELECT project FROM project_aliases WHERE lower(alias) = ?"
    return store.number(own, f"path:{path}") or None


def by_root_commit(store: Store, commit: str | None) -> dict[int, str | None]:
    """Return the projects with a root commit, each with the path where it was last seen."""
    rows = store.rows("SELECT id, path FROM projects WHERE root_commit = ?", commit)
    return {row["id"]: row["path"] for row in rows}


def alike(store: Store, name: str, commit: str | None) -> int | None:
    """Return the project that another machine means by one that has no remote.

    A name alone is not enough, as many folders are called `docs`.
    """
    rows = store.rows("SELECT id, name FROM projects WHERE id > 0 AND root_commit = ?", commit)
    found = {row["name"]: row["id"] for row in rows if not has_remote(store, row["id"])}
    return None if len(found) > 1 else found.get(name)


def namesakes(store: Store) -> list[tuple[str, str]]:
    """Return pairs of names: another machine's plain folder, and one here that may be the same."""
    rows = store.rows(
        f"SELECT id, name, path FROM projects WHERE {_PROJECT} AND root_commit IS NULL"
    )
    plain = [row for row in rows if not has_remote(store, row["id"])]
    return [
        (theirs["name"], ours["name"])
        for theirs in plain
        for ours in plain
        if ours["path"]
        and not theirs["path"]
        and re.fullmatch(rf"{re.escape(Path(ours['path']).name)}(-\d+)*", theirs["name"])
    ]


def aliases_of(store: Store, project: int) -> list[str]:
    """Return all that a project is known by, in order."""
    return store.texts("SELECT alias FROM project_aliases WHERE project = ? ORDER BY 1", project)


def give_aliases(store: Store, project: int, aliases: list[str]) -> None:
    """Give a project these aliases, whichever project had them."""
    for alias in aliases:
        store.run("REPLACE INTO project_aliases VALUES (?, ?)", alias, project)


def never_opened(store: Store, name: str) -> list[int]:
    """Return the projects that an import made under a folder's name."""
    return store.numbers(
        "SELECT id FROM projects, project_aliases"
        " WHERE project = id AND alias = ? AND path IS NULL",
        f"name:{name}",
    )


def has_remote(store: Store, project: int) -> bool:
    """Return whether a project is known by any git remote."""
    remote = "SELECT 1 FROM project_aliases WHERE project = ? AND alias LIKE 'remote:%'"
    return store.exists(remote, project)


def root_commit(store: Store, project: int) -> str | None:
    """Return the first commit of a project's repository, if it is known."""
    return store.text("SELECT root_commit FROM projects WHERE id = ?", project)


def set_root_commit(store: Store, project: int, commit: str) -> None:
    """Record the first commit of a project's repository."""
    store.run("UPDATE projects SET root_commit = ? WHERE id = ?", commit, project)


def settle_at(store: Store, project: int, path: str, aliases: list[str]) -> None:
    """Note the folder in which a project now is, and what it is known by there."""
    give_aliases(store, project, aliases)
    store.run("UPDATE projects SET path = ? WHERE id = ?", path, project)


def free_name(store: Store, name: str) -> str:
    """Return the last part of a remote or path, or more of it or a number if that is taken."""
    parts, taken = redact(name).split("/"), set(names(store))
    options = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
    options += [f"{options[0]}-{number}" for number in range(2, len(taken) + 3)]
    return next(option for option in options if option not in taken)


def add(store: Store, name: str, uuid: str | None = None) -> int:
    """Add a project under a name that is free, and return its id."""
    return store.insert("projects", uuid=uuid or str(uuid4()), name=free_name(store, name))


def for_aliases(store: Store, name: str, aliases: list[str], uuid: str | None = None) -> int:
    """Return the project that another machine or program means. It need not have a folder here."""
    remote = any(alias.startswith("remote:") for alias in aliases)
    uuids_named = each([uuid or "", *(alias.removeprefix("uuid:") for alias in aliases)])
    matches = store.numbers(
        f"SELECT id FROM projects WHERE uuid IN {EACH} ORDER BY uuid != ?", uuids_named, uuid
    )
    for alias in sorted(aliases, key=lambda alias: alias.startswith("path:")):
        found = by_alias(store, alias)
        if found and not (alias.startswith("path:") and remote and has_remote(store, found)):
            matches.append(found)
    project = matches[0] if matches else add(store, name, uuid)
    own = f"uuid:{uuids(store)[project]}"
    for alias in aliases:
        if alias != own:
            store.run("INSERT OR IGNORE INTO project_aliases VALUES (?, ?)", alias, project)
    return project


def for_name(store: Store, name: str) -> int:
    """Return the project of a program that knows only a folder's name, adding it if new."""
    project = store.number(f"SELECT id FROM projects WHERE name = ? AND {_PROJECT}", name)
    return project or for_aliases(store, name, [f"name:{name}"])


def for_foreign_path(store: Store, path: str) -> int:
    """Return the project of a folder on another system, adding it if it is new.

    The whole path decides. A project here with the same name is not assumed to be it.
    """
    folder = PureWindowsPath(path)
    alias, name = f"path:{str(folder).lower()}", f"name:{folder.name}"
    if project := by_alias(store, alias):
        return project
    is_first = folder.name not in names(store)
    project = for_aliases(store, folder.as_posix(), [alias, *([name] if is_first else [])])
    if not is_first:  # so a folder of that name could be either
        store.run("DELETE FROM project_aliases WHERE alias = ?", name)
    return project


def workspace_uuid(name: str) -> str:
    """Return the uuid of the workspace with a name, in any case of letters."""
    return WORKSPACE + one_line(normalise(name)).casefold()


def named(store: Store, name: str) -> int:
    """Return the project with this name, former name, uuid, remote or path, or raise.

    A workspace is found by its uuid, and by its name if no project has that, in any case.
    """
    aliases = each([f"was:{name}", f"remote:{name.lower()}", f"path:{os.path.realpath(name)}"])
    own = f"SELECT id FROM projects WHERE uuid = ?1 OR (name = ?1 AND {_PROJECT})"
    found = store.numbers(own, name)
    found += store.numbers(f"SELECT project FROM project_aliases WHERE alias IN {EACH}", aliases)
    workspace = workspace_uuid(name.removeprefix(WORKSPACE))
    found += store.numbers("SELECT id FROM projects WHERE name = ? OR uuid = ?", name, workspace)
    if not found:
        raise NotFound("projects.not_found", name=repr(name))
    return found[0]


def name_of(store: Store, project: int) -> str | None:
    """Return a project's name, or None for the global scope or an unknown id."""
    return store.text("SELECT name FROM projects WHERE id = ? AND id > 0", project)


def is_enabled(store: Store, project: int, folder: str | None = None) -> bool:
    """Return whether memory is on for a project.

    Turning a folder off turns off the projects below it too, unless they were turned on since.
    `folder` stands in for a project that is not known yet.
    """
    if not (off := store.rows("SELECT id, path FROM projects WHERE NOT enabled")):
        return True
    own = store.rows("SELECT enabled, path FROM projects WHERE id = ?", project)
    state, path = own[0] if own else (1, folder and os.path.realpath(folder))
    if state != 1 or not path:
        return bool(state)
    return not any(above and Path(path).is_relative_to(above) for _, above in off)


def switch(store: Store, project: int, *, enabled: bool) -> None:
    """Turn memory on or off for a project. Off also applies to the projects below it."""
    store.run("UPDATE projects SET enabled = ? WHERE id = ?", _TURNED_ON if enabled else 0, project)
    if not enabled and (path := path_of(store, project)):
        below = "UPDATE projects SET enabled = 1 WHERE enabled AND substr(path, 1, length(?1)) = ?1"
        store.run(below, path + os.sep)


def listing(store: Store) -> list[ProjectJson]:
    """Return every project by name, without workspaces and the global scope."""
    rows = store.rows(f"SELECT id, uuid, name, path FROM projects WHERE {_PROJECT} ORDER BY name")
    return [
        {
            "id": row["id"],
            "uuid": row["uuid"],
            "name": row["name"],
            "path": row["path"],
            "enabled": is_enabled(store, row["id"]),
            "aliases": aliases_of(store, row["id"]),
        }
        for row in rows
    ]


def path_of(store: Store, project: int) -> str | None:
    """Return where the project was last seen."""
    return store.text("SELECT path FROM projects WHERE id = ?", project)


def checkout_at(store: Store, tree: str) -> tuple[int | None, str | None]:
    """Return the project that was last seen in a folder, and its repository's birth."""
    rows = store.rows("SELECT project, birth FROM checkouts WHERE tree = ?", tree)
    return (rows[0][0], rows[0][1]) if rows else (None, None)


def checkouts_below(store: Store, folder: str) -> dict[str, int]:
    """Return the project that was last seen in each known folder below this one."""
    start, end = folder + os.sep, folder + chr(ord(os.sep) + 1)
    return store.counts(
        "SELECT tree, project FROM checkouts WHERE tree > ? AND tree < ?", start, end
    )


def note_checkout(store: Store, project: int, tree: str, birth: str) -> None:
    """Record which project a folder holds, and when its repository was created."""
    store.run("REPLACE INTO checkouts(tree, project, birth) VALUES (?, ?, ?)", tree, project, birth)


def last_commit(store: Store, project: int) -> str | None:
    """Return the commit at which a project was last seen, if it is known."""
    return store.text("SELECT last_commit FROM projects WHERE id = ?", project)


def set_last_commit(store: Store, project: int, commit: str) -> None:
    """Record the commit at which a project was last seen."""
    store.run("UPDATE projects SET last_commit = ? WHERE id = ?", commit, project)


def before_remote_changed(store: Store, project: int) -> dict[int, str]:
    """Return the names, by id, of the projects that this folder was before its remote changed."""
    rows = store.rows(
        "SELECT old.id, old.name FROM projects old JOIN projects new USING (path, root_commit)"
        " WHERE new.id = ? AND old.id != new.id",
        project,
    )
    return {row[0]: row[1] for row in rows}


def by_uuid(store: Store, uuid: str) -> int | None:
    """Return the project that has this uuid now. Former uuids are found by `by_alias`."""
    return store.number("SELECT id FROM projects WHERE uuid = ?", uuid) or None


def checkouts(store: Store) -> list[tuple[int, str, str | None]]:
    """Return each folder in use with its project, and the commit at which it was last checked."""
    rows = store.rows("SELECT project, tree, checked_at_commit FROM checkouts ORDER BY id DESC")
    return [(row[0], row[1], row[2]) for row in rows]


def note_check(store: Store, tree: str, commit: str | None) -> None:
    """Record the commit at which a checkout was last checked for stale memories."""
    store.run("UPDATE checkouts SET checked_at_commit = ? WHERE tree = ?", commit, tree)
