"""Keeping the store in step with a checkout's `.jamwai/memories`. The files are the truth.

A file's memory belongs to the project and is labelled as the repository's. It has no key and no
pin, so it can replace nothing. Its author keeps their own copy, for which the file stands in only
while the two differ.
"""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import InvalidInput
from ..guards.comparing import in_force
from ..guards.kinds import KINDS
from ..memories import former_uuids, record, states, tombstones, validation
from ..memories.memory import ACTION_LISTS, SHARED, Draft, Memory, Origin, State, is_expired
from ..projects import projects
from ..storage import meta
from ..storage.store import EACH, Store, each
from ..storage.table_rules import CASCADES, TableRules, sql
from ..text.normal import digest
from .folder import FOLDER, MOST_FILES, folder_in, is_memory_file

GUARDING = "guarding"  # the notice of a guard that the user has not heard of

_UNFINISHED = "unread_shared_files"
_AT_A_TIME, _HEAD = 25, 4000  # files in one transaction, and bytes that are searched for a guard
_GUARD_KEY = re.compile(rb"(?im)^(?:forbid|protect|require|guard)s?:")

RULES = TableRules(
    tables=("shared_files",),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=sql("DELETE FROM shared_files WHERE project = :old"),
    merge_projects=sql("UPDATE shared_files SET project = :kept WHERE project = :old"),
)


def changes(store: Store, tree: Path) -> dict[str, str | None]:
    """Return each file that is new or changed with its signature, and None for one that is gone."""
    now = {}
    with suppress(OSError, InvalidInput), os.scandir(tree / FOLDER) as entries:
        folder_in(tree)
        for entry in entries:
            if is_memory_file(entry.name):
                with suppress(OSError):
                    status = entry.stat()
                    name = os.fsencode(entry.name).decode(errors="replace")
                    now[name] = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
    if len(now) > MOST_FILES:
        now = {**dict(sorted(now.items())[:MOST_FILES]), "*": "too many"}
    rows = store.rows("SELECT name, signature FROM shared_files WHERE tree = ?", str(tree))
    before = {row[0]: row[1] for row in rows}
    return {
        name: now.get(name) for name in sorted({*before, *now}) if before.get(name) != now.get(name)
    }


def load(
    store: Store, project: int, tree: Path, changed: Mapping[str, str | None], seconds: float
) -> None:
    """Read changed files for at most about this long, those with a guard first.

    It writes a few files at a time, so that hooks are not locked out. `unfinished` names the
    checkout while files remain.
    """
    names = sorted(changed, key=lambda name: not _may_guard(tree / FOLDER / name))
    deadline, done = time.monotonic() + seconds, 0
    while done < len(names) and (not done or time.monotonic() < deadline):
        if done:
            store.give_way()
        with store.write():
            for name in names[done : done + _AT_A_TIME]:
                _note_file(store, project, tree, name, changed[name])
        done += _AT_A_TIME
    unfiled = (
        f"m.state = 'active' AND m.project = ? AND m.source_key LIKE '{SHARED}%'"
        " AND NOT EXISTS (SELECT 1 FROM shared_files WHERE memory = m.id)"
    )
    with store.write():
        for gone in record.select(store, unfiled, project):
            states.leave(store, gone, State.RETIRED)
        meta.put(store, _UNFINISHED, str(tree) if done < len(names) else "")


def unfinished(store: Store) -> Path | None:
    """Return the checkout whose files were last left partly read."""
    return Path(tree) if (tree := meta.text(store, _UNFINISHED)) else None


def go_on(store: Store, seconds: float) -> bool:
    """Read more of an unfinished checkout's files, and return whether there was one."""
    if tree := unfinished(store):
        project = projects.checkout_at(store, str(tree))[0]
        load(store, project or 0, tree, changes(store, tree) if project else {}, seconds)
    return tree is not None


def _may_guard(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_GUARD_KEY.search(file.read(_HEAD)))
    return True  # it is gone or unreadable, which is quick to deal with


def _note_file(store: Store, project: int, tree: Path, name: str, signature: str | None) -> None:
    own = "FROM shared_files WHERE tree = ? AND name = ?"
    if store.exists(f"SELECT 1 {own} AND signature = ?", str(tree), name, signature):
        return  # another request has just read it
    store.run(f"DELETE {own}", str(tree), name)
    if signature is None:
        return
    try:
        memory, shadows, notice = _take(store, project, tree, name)
    except (InvalidInput, OSError) as error:
        memory, shadows, notice = None, None, getattr(error, "strerror", None) or str(error)
    row = str(tree), name, signature, project, memory, shadows, notice
    store.run("INSERT INTO shared_files VALUES (?, ?, ?, ?, ?, ?, ?)", *row)


def _take(
    store: Store, project: int, tree: Path, name: str
) -> tuple[int | None, int | None, str | None]:
    """Return a file's memory, the user's own that it stands in for, and what to tell them."""
    from . import form  # YAML takes a while to load, and files seldom change

    path = tree / FOLDER / name
    if name == "*":
        raise InvalidInput("memory_fields.file_too_many", most=MOST_FILES)
    if path.resolve().parent != tree / FOLDER or not path.is_file():
        raise InvalidInput("memory_fields.file_not_plain")
    file = form.read(path)
    draft = validation.checked(file.draft)
    own = former_uuids.find(store, file.uuid) if file.uuid else None
    own = own if own and own.project in projects.scopes(store, project) else None
    if own and (own.state is State.BINNED or form.says_the_same(draft, own)):
        return own.id, None, file.slip
    source = f"{FOLDER}/{name}"
    key = key_of(name, file.draft)
    draft = replace(
        draft,
        origin=Origin.FILE,
        source=source,
        source_key=key,
        project=project,
        saved_from=project,
    )
    guards = bool(draft.guards)
    twins = (twin for scope in (project, 0) for twin in states.twins(store, draft, scope))
    twin = next((twin for twin in twins if twin.is_active and twin.origin is not Origin.FILE), None)
    if twin and not own and not guards:
        return twin.id, None, file.slip
    memory, is_new = _memory_for(store, draft, own)
    shadows = (
        own.id if own and own.is_active and memory and not (own.pinned or own.is_guard) else None
    )
    notice = file.slip or (GUARDING if guards and is_new else None)
    return memory.id if memory else None, shadows, notice


def key_of(name: str, draft: Draft) -> str:
    """Return a key that changes whenever the file says something else."""
    lists = (getattr(draft, field) for field in ("cues", "tags", *ACTION_LISTS))
    guards = (guard.digest for guard in draft.other_guards)
    end = [draft.until] if draft.until else []
    return SHARED + digest(name, draft.kind, draft.content, *map("\n".join, lists), *guards, *end)


def _memory_for(store: Store, draft: Draft, own: Memory | None) -> tuple[Memory | None, bool]:
    """Return a file's memory, and whether it is new. A muted file stays so, however it changes."""
    earlier = record.from_file(store, draft.project, draft.source or "")
    if muted := next((memory for memory in earlier if memory.state is State.BINNED), None):
        return muted, False
    if known := next((memory for memory in earlier if memory.source_key == draft.source_key), None):
        stays = known.is_active or is_expired(known, store.today())
        return known if stays else record.update(store, known, state=State.ACTIVE), False
    if tombstones.is_erased(store, draft):
        return None, False
    if is_expired(draft, store.today()):  # it never held here, so there is nothing to tell
        return record.insert(store, replace(draft, state=State.RETIRED)), False
    return record.insert(store, _awaiting_approval(draft, [*earlier, *filter(None, [own])])), True


def _awaiting_approval(draft: Draft, earlier: list[Memory]) -> Draft:
    """Propose each guard that orders a command which the user has not approved for this file."""
    approved = {
        pattern
        for memory in earlier
        for guard in in_force(memory.guards)
        if KINDS[guard.rule].orders_a_command
        for pattern in guard.patterns
    }
    guards = [
        replace(guard, proposed=True)
        if KINDS[guard.rule].orders_a_command and not approved.issuperset(guard.patterns)
        else guard
        for guard in draft.guards
    ]
    return replace(draft, guards=guards)


def file_of(store: Store, tree: Path, memory: Memory) -> Path | None:
    """Return a memory's file in a checkout, if it has one."""
    held = "SELECT name FROM shared_files WHERE tree = ? AND ? IN (memory, shadows)"
    name = store.text(held, str(tree), memory.id)
    return folder_in(tree) / name if name else None


def files_of(store: Store, memory: Memory, here: Path | None) -> list[Path]:
    """Return a memory's file in each project that shares it.

    Of a project's checkouts, `here` comes first and then the main one.
    """
    rows = store.rows(
        "SELECT project, tree, f.name FROM shared_files f JOIN projects ON id = project"
        " WHERE memory = ?1 OR shadows = ?1 ORDER BY tree IS ?2, tree = path",
        *(memory.id, str(here or "")),
    )
    paths = ((project, folder_in(Path(tree)) / name) for project, tree, name in rows)
    return list({project: path for project, path in paths if path.is_file()}.values())


def tree_of(file: Path) -> Path:
    """Return the checkout that holds a shared file."""
    return file.parents[FOLDER.count("/") + 1]


def read_again(store: Store, tree: Path, name: str) -> None:
    """Have the next request read a file, even if it looks unchanged."""
    store.run("UPDATE shared_files SET signature = '' WHERE tree = ? AND name = ?", str(tree), name)


def read_twins_again(store: Store, memory: Memory) -> None:
    """Have the files with this text find the user's own copy, which has come after them."""
    twins = record.select(store, "m.digest = ? AND m.id != ?", memory.digest, memory.id)
    changed = f"UPDATE shared_files SET signature = '' WHERE memory IN {EACH}"
    store.run(changed, each(twin.id for twin in twins))


def drain_notices(store: Store, tree: Path) -> list[tuple[str, int | None, str]]:
    """Return what the user has not been told: a file's name, its memory and the notice."""
    untold = "tree = ? AND notice IS NOT NULL"
    rows = store.rows(f"SELECT name, memory, notice FROM shared_files WHERE {untold}", str(tree))
    if rows:
        store.run(f"UPDATE shared_files SET notice = NULL WHERE {untold}", str(tree))
    return [(row[0], row[1], row[2]) for row in rows]
