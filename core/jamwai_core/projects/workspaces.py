"""Workspaces: named groups of projects.

A workspace is a row of `projects`, so that a memory belongs to it as it would to a project. Its
uuid is made of its name, by which two machines that each name it mean the same one. It is in use
while it has a member or an active memory, and its row is never deleted.
"""

from typing import NamedTuple

from .. import times
from ..errors import InvalidInput
from ..privacy.redact import redact
from ..storage import clock, meta
from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql
from ..text.normal import normalise, one_line
from .projects import GLOBAL, WORKSPACE, workspace_uuid

NONE = GLOBAL  # the workspace of a project that is in none
LONGEST_NAME = 60
_OF_PROJECTS = "FROM memberships JOIN projects p ON p.id = project"

RULES = TableRules(
    tables=("memberships",),
    erase_memory=UNAFFECTED,
    merge_memories=UNAFFECTED,
    erase_project=UNAFFECTED,  # the project's row stays too
    # The merged project's own row stays, and counts again if the merge is undone.
    merge_projects=sql(
        "INSERT INTO memberships SELECT :kept, workspace, time FROM memberships"
        " WHERE project = :old AND workspace ON CONFLICT DO UPDATE"
        " SET workspace = excluded.workspace, time = max(time, excluded.time) WHERE NOT workspace"
    ),
)


class Membership(NamedTuple):
    """The workspace that a project was last put in, or `NONE` if it was taken out, and when."""

    workspace: int
    time: str


def checked_name(name: str) -> str:
    """Return a workspace's name as it is stored, or raise if it cannot be one."""
    clean = one_line(normalise(name))
    is_path = any(slash in clean for slash in "/\\") or not clean.strip(".")
    if is_path or len(clean) > LONGEST_NAME or redact(clean) != clean:
        raise InvalidInput("workspaces.bad_name", longest=LONGEST_NAME)
    return clean


def names(store: Store) -> dict[int, str]:
    """Return every workspace's name by its id, whether or not it is in use."""
    rows = store.rows("SELECT id, name FROM projects WHERE uuid GLOB ?", f"{WORKSPACE}*")
    return {row[0]: row[1] for row in rows}


def find(store: Store, name: str) -> int:
    """Return the workspace with a name, in any case of letters, or `NONE`."""
    return store.number("SELECT id FROM projects WHERE uuid = ?", workspace_uuid(name))


def enter(store: Store, name: str) -> int:
    """Return the workspace with a name, which is added if it is new."""
    name = checked_name(name)
    return find(store, name) or store.insert("projects", uuid=workspace_uuid(name), name=name)


def of(store: Store, project: int) -> int:
    """Return the workspace that a project is in, or `NONE`."""
    return store.number("SELECT workspace FROM memberships WHERE project = ?", project)


def members(store: Store, workspace: int) -> list[int]:
    """Return a workspace's projects, by name."""
    return store.numbers(
        f"SELECT project {_OF_PROJECTS} WHERE workspace = ? ORDER BY name", workspace
    )


def memberships(store: Store) -> dict[int, Membership]:
    """Return the membership of each project that has ever been in a workspace."""
    rows = store.rows(f"SELECT project, workspace, time {_OF_PROJECTS}")
    return {row[0]: Membership(row[1], row[2]) for row in rows}


def has_unplaced_member(store: Store) -> bool:
    """Return whether any member is known only from another machine."""
    return store.exists(f"SELECT 1 {_OF_PROJECTS} WHERE workspace AND path IS NULL LIMIT 1")


def put(store: Store, project: int, workspace: int) -> None:
    """Put a project in a workspace, or with `NONE` take it out. Other machines will follow."""
    earlier = store.text("SELECT time FROM memberships WHERE project = ?", project)
    time = clock.steady(store)
    _store(store, project, Membership(workspace, max(time, times.after(earlier or time))))


def take_if_later(store: Store, project: int, theirs: Membership) -> None:
    """Take another store's membership of a project, unless ours was changed since."""
    uuid = "SELECT uuid FROM projects WHERE id = ?"

    def rank(membership: Membership) -> tuple[str, str]:
        return membership.time, store.text(uuid, membership.workspace) or ""

    ours = store.rows("SELECT workspace, time FROM memberships WHERE project = ?", project)
    if not ours or rank(theirs) > rank(Membership(*ours[0])):
        _store(store, project, theirs)


def _store(store: Store, project: int, membership: Membership) -> None:
    store.run("REPLACE INTO memberships VALUES (?, ?, ?)", project, *membership)
    meta.count_change(store)
