"""Named queries on the memories table. These see every state, unless they say otherwise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..projects.projects import in_scope, scope_kind, within
from ..storage.store import EACH, LIKE, Store, Value, anywhere, each
from . import record
from .memory import SHARED, Draft, Kind, Memory, Scope, State, text_digest
from .stamps import BINNED_FROM

_PAGE = 500
_NOT_SHARED = f"ifnull(m.source_key, '') NOT LIKE '{SHARED}%'"
# Only a memory that has to do with a shared file can fail `record.PRESENT`.
_ABSENT = (
    "SELECT id FROM memories m WHERE m.id IN"
    f" (SELECT id FROM memories WHERE source_key GLOB '{SHARED}*'"
    f" UNION SELECT shadows FROM shared_files) AND NOT ({record.PRESENT})"
)
STALE = (
    "SELECT id FROM memories WHERE outdated UNION"
    f" SELECT memory FROM stale JOIN memories m ON m.id = memory WHERE +tree = {record.TREE}"
)
# What the distiller has only proposed quotes prompts, and shared files travel by git.
_SYNCED = (
    f"state NOT IN ('candidate', 'rejected') AND ifnull(source_key, '') NOT LIKE '{SHARED}%'"
    f" AND NOT instr(stamps, '{BINNED_FROM}candidate')"
    f" AND NOT instr(stamps, '{BINNED_FROM}rejected')"
)
# SQL for the uuids, joined by spaces, of the memories that the interaction `i` stated.
UUIDS_STATED = (
    "(SELECT group_concat(m.uuid, ' ') FROM sources JOIN memories m ON m.id = memory"
    " WHERE interaction = i.id)"
)


@dataclass(frozen=True)
class Filter:
    """The conditions for listing memories. A field that is None or False is not applied."""

    project: int | None = None
    state: State | None = None
    kind: Kind | None = None
    tag: str | None = None
    holding: str | None = None
    stale: bool = False
    shared: bool = False
    guard: bool = False
    origin: str | None = None
    source: str | None = None  # a part of it
    batch: int | None = None
    scope: Scope | None = None
    among: Sequence[int] | None = None  # ids
    but: Sequence[int] = ()


def _conditions(wanted: Filter) -> tuple[str, list[Value]]:
    """Return a filter as SQL and its arguments.

    Unused fields are left out, so that an index alone can count a large store.
    """
    # With any of these, walking the table or the few ids beats going through that index.
    walks = wanted != Filter(wanted.project, wanted.state, wanted.kind)
    row = "+m" if walks else "m"
    valued: dict[str, Value] = {
        f"{row}.state = ?": wanted.state,
        f"{row}.kind = ?": wanted.kind,
        "m.tags != '[]' AND EXISTS (SELECT 1 FROM json_each(m.tags) WHERE value = ?)": wanted.tag,
        f"m.content {LIKE}": wanted.holding and anywhere(wanted.holding),
        "m.origin = ?": wanted.origin,
        f"m.source {LIKE}": wanted.source and anywhere(wanted.source),
        "m.id IN (SELECT memory FROM batch_changes WHERE batch = ?)": wanted.batch,
        f"m.id IN {EACH}": None if wanted.among is None else each(wanted.among),
        f"m.id NOT IN {EACH}": each(wanted.but) if wanted.but else None,
        f"{scope_kind('m.project')} = ?": wanted.scope,
    }
    flagged = {
        in_scope(wanted.project, f"{row}.project"): True,
        f"m.id NOT IN ({_ABSENT})": wanted.state is State.ACTIVE,
        f"m.id IN ({STALE})": wanted.stale,
        "m.id IN (SELECT memory FROM shared_files)": wanted.shared,
        "m.guards != '[]'": wanted.guard,
    }
    given = {condition: value for condition, value in valued.items() if value is not None}
    return " AND ".join([*given, *filter(flagged.get, flagged)]), list(given.values())


def page(store: Store, wanted: Filter, limit: int, offset: int = 0) -> tuple[list[Memory], int]:
    """Return the newest memories that pass a filter, and how many do in all."""
    where, values = _conditions(wanted)
    ids = f"SELECT id FROM memories m WHERE {where} ORDER BY id DESC LIMIT ? OFFSET ?"
    found = record.select(store, f"m.id IN ({ids}) ORDER BY m.id DESC", *values, limit, offset)
    if len(found) < limit and not offset:
        return found, len(found)
    return found, store.number(f"SELECT count(*) FROM memories m WHERE {where}", *values)


def pages(store: Store, project: int | None = None) -> Iterator[list[Memory]]:
    """Yield all that are seen from a project, oldest first, without holding them all at once."""
    where, last = f"m.id > ? AND {in_scope(project, '+m.project')} ORDER BY m.id LIMIT ?", 0
    while found := record.select(store, where, last, _PAGE):
        yield found
        last = found[-1].id


def by_ids(store: Store, ids: Iterable[int]) -> list[Memory]:
    """Return the memories with these ids, in no set order. Unknown ids are skipped."""
    return record.select(store, f"m.id IN {EACH}", each(ids))


def of_project(store: Store, project: int) -> list[Memory]:
    """Return a project's own memories, the least recently changed first."""
    return record.select(store, "m.project = ? ORDER BY updated_at", project)


def count_of_project(store: Store, project: int) -> int:
    """Return how many memories of its own a project has."""
    return store.number("SELECT count(*) FROM memories WHERE project = ?", project)


def count_active_of(store: Store, project: int) -> int:
    """Return how many active memories of its own a project has."""
    counted = "SELECT count(*) FROM memories WHERE state = 'active' AND project = ?"
    return store.number(counted, project)


def count(store: Store, project: int | None, state: State) -> int:
    """Return how many memories in a state a project sees, including global ones."""
    where = f"state = ? AND {in_scope(project)}"
    return store.number(f"SELECT count(*) FROM memories m WHERE {where}", state)


def census(store: Store, project: int | None) -> dict[tuple[str, str], int]:
    """Return how many there are of each state and kind."""
    counted = (
        f"SELECT state, kind, count(*) FROM memories m WHERE {in_scope(project)} GROUP BY 1, 2"
    )
    return {(state, kind): number for state, kind, number in store.rows(counted)}


def last_id(store: Store) -> int:
    """Return the highest id of a memory, or 0 if there is none."""
    return store.number("SELECT max(id) FROM memories")


def source_keys_after(store: Store, memory_id: int) -> list[str]:
    """Return the source keys of the memories that were added after an id."""
    return store.texts("SELECT source_key FROM memories WHERE id > ?", memory_id)


def by_source_key(store: Store, source_key: str, project: int) -> Memory | None:
    """Return a memory with this source key that a project sees, if there is one."""
    where = f"m.source_key = ? AND {in_scope(project, '+m.project')}"
    return next(iter(record.select(store, where, source_key)), None)


def saved_from_source(store: Store, source_keys: list[str], project: int) -> Memory | None:
    """Return the memory that a project's file gave, wherever it has been moved since."""
    where = f"m.source_key IN {EACH} AND +m.saved_from = ?"
    return next(iter(record.select(store, where, each(source_keys), project)), None)


def from_files(store: Store, project: int) -> list[Memory]:
    """Return a project's active memories that came from its documents."""
    return record.select(
        store,
        f"m.state = 'active' AND m.project = ? AND m.origin = 'file' AND {_NOT_SHARED}",
        project,
    )


def sources(store: Store) -> list[tuple[int, str]]:
    """Return the id and the source of each memory that has one."""
    rows = store.rows("SELECT id, source FROM memories WHERE source IS NOT NULL")
    return [(row[0], row[1]) for row in rows]


def binned_before(store: Store, time: str) -> list[Memory]:
    """Return the memories that went to the bin before a time, except shared files'."""
    return record.select(store, f"m.state = 'binned' AND m.state_at < ? AND {_NOT_SHARED}", time)


def binned_texts(store: Store, project: int | None) -> list[str]:
    """Return the texts of the binned memories that a project sees."""
    where = f"state = 'binned' AND {in_scope(project)}"
    return store.texts(f"SELECT content FROM memories m WHERE {where}")


def newest_said(store: Store, project: int | None, limit: int) -> list[Memory]:
    """Return the newest served memories that did not come from a document."""
    ids = store.numbers(
        "SELECT id FROM memories WHERE +state = 'active' AND origin != 'file'"
        f" AND {in_scope(project, '+project')} ORDER BY id DESC LIMIT ?",
        limit,
    )
    return record.served_among(store, project, ids)


def count_for_opening(store: Store, project: int | None) -> int:
    """Return how many memories are eligible for a project's opening."""
    weighed = f"SELECT count(*) FROM weights m WHERE {in_scope(project)}"
    absent = f"SELECT count(*) FROM weights m WHERE memory IN ({_ABSENT})"
    return store.number(weighed) - store.number(f"{absent} AND {in_scope(project, '+m.project')}")


def replaced_by(store: Store, memory_id: int) -> list[Memory]:
    """Return the memories that one memory replaced, directly or not, oldest first."""
    earlier = (
        "WITH RECURSIVE chain(id) AS (SELECT ?1 UNION SELECT memories.id FROM memories, chain"
        " WHERE superseded_by = chain.id) SELECT id FROM chain"
    )
    where = f"m.id IN ({earlier}) AND m.id != ?1 ORDER BY m.state_at, m.id"
    return record.select(store, where, memory_id)


def has_other(store: Store, memory: Memory, text: str) -> bool:
    """Return whether another memory in the same scope has a text.

    A shared file's memory counts only while it is active.
    """
    held = (
        "SELECT 1 FROM memories WHERE digest = ? AND +project = ? AND id != ?"
        f" AND (+state = 'active' OR ifnull(source_key, '') NOT LIKE '{SHARED}%')"
    )
    return store.exists(held, text_digest(text), memory.project, memory.id)


def has_had(store: Store, draft: Draft) -> bool:
    """Return whether a memory that a draft's project sees has its text, or once had it."""
    same = (
        f"{in_scope(draft.project, '+m.project')} AND (?2 IS NULL OR m.key IS NULL OR m.key = ?2)"
    )
    return store.exists(
        f"SELECT 1 FROM memories m WHERE digest = ?1 AND {same} UNION ALL SELECT 1"
        f" FROM versions v JOIN memories m ON m.id = v.memory WHERE v.digest = ?1 AND {same}",
        text_digest(draft.content),
        draft.key,
    )


def digests(store: Store, ids: Iterable[int]) -> dict[int, str]:
    """Return the digest of each memory's present text, by id."""
    rows = store.rows(f"SELECT id, digest FROM memories WHERE id IN {EACH}", each(ids))
    return {row[0]: row[1] for row in rows}


def last_change_of_state(store: Store, *, before: str) -> str | None:
    """Return the latest time before another at which a memory entered its present state."""
    return store.text("SELECT max(state_at) FROM memories WHERE state_at < ?", before)


def exported(store: Store, scopes: list[int] | None) -> dict[int, str]:
    """Return the uuid of each memory that an export holds, in the order of their ids.

    Shared files travel by git and are left out. An export of some scopes has no forgotten ones.
    """
    where = _NOT_SHARED
    if scopes is not None:
        where += f" AND {within(scopes, 'm.project')} AND m.state NOT IN ('binned', 'rejected')"
    rows = store.rows(f"SELECT id, uuid FROM memories m WHERE {where} ORDER BY id")
    return {row[0]: row[1] for row in rows}


def synced(store: Store) -> list[tuple[str, int, str, str]]:
    """Return the uuid, id, version and JSON stamps of each memory that other machines get."""
    rows = store.rows(f"SELECT uuid, id, version, stamps FROM memories WHERE {_SYNCED} ORDER BY id")
    return [(row[0], row[1], row[2], row[3]) for row in rows]
