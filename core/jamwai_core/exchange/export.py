"""Exports: versioned JSON that gives everything back, or Markdown for reading.

Rows are streamed, one a line.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel

from .. import __version__
from ..errors import InvalidInput
from ..files import Replacement
from ..guards.comparing import stopped_by
from ..history import reading
from ..memories import expiry, links, lookup, profile, record, tombstones
from ..memories.memory import ACTION_LISTS, Kind, Memory
from ..projects import projects
from ..projects.projects import within
from ..storage import meta
from ..storage.store import Store
from .portable import (
    PortableCount,
    PortableInteraction,
    PortableLink,
    PortableProject,
    PortableTombstone,
    holding_workspaces,
    memberships,
    portable,
)

FORMAT, VERSION = "jamwai", 2  # the newest that can be read
_PAGE = 500


def version_for(news: Sequence[object]) -> int:
    """Return the oldest version that can say it all. `news` are rows that 1 would misread."""
    return VERSION if news else 1


class Style(StrEnum):
    """The format of an export. Only JSON can be imported again."""

    JSON = "json"
    MARKDOWN = "markdown"


def write(
    store: Store, path: Path, style: Style, scopes: list[int] | None, *, history: bool
) -> int:
    """Export everything, or what some scopes have not forgotten, and count the memories."""
    if path.resolve() == store.settings.database.resolve():
        raise InvalidInput("files.is_database", path=str(path))
    pieces = _json if style is Style.JSON else _markdown
    try:
        with store.read(), Replacement(path) as file:
            for piece in pieces(store, scopes, history=history):
                file.write(piece)
            return len(lookup.exported(store, scopes))
    except OSError as error:
        raise InvalidInput("files.cannot_write", path=str(path), cause=error.strerror) from error


def _json(store: Store, scopes: list[int] | None, *, history: bool) -> Iterator[str]:
    uuids = {
        project: uuid
        for project, uuid in projects.uuids(store).items()
        if scopes is None or project in scopes
    }
    exported = lookup.exported(store, scopes)
    ids, names = list(exported), set(exported.values())
    grouped, members = holding_workspaces(store, scopes), memberships(store)
    tables: dict[str, Iterable[BaseModel]] = {
        **({"workspaces": grouped} if grouped else {}),
        "projects": [
            PortableProject.model_validate({**row, **members.get(row["id"], {})})
            for row in projects.listing(store)
            if row["id"] in uuids
        ],
        "tombstones": (
            PortableTombstone(**stone._asdict() | {"project": uuids[stone.project]})
            for stone in tombstones.every(store, None)
            if stone.project in uuids
        ),
        "memories": (
            portable(store, memory, uuids)
            for start in range(0, len(ids), _PAGE)
            for memory in lookup.by_ids(store, ids[start : start + _PAGE])
        ),
        "links": (
            PortableLink(**link._asdict())
            for link in links.every(store, None)
            if {link.source, link.target} <= names
        ),
        "profile": _counts(store, scopes, uuids),
    }
    if history:
        tables["interactions"] = _history(store, scopes, with_bin=scopes is None)
    head = {
        "format": FORMAT,
        # A reader of 1 would keep for ever a memory that is to end, and no sync would correct it.
        "version": version_for([*grouped, *expiry.ending_among(store, ids)]),
        "written_by": __version__,
        "time": store.now(),
    }
    yield json.dumps(head).removesuffix("}")
    for name, table in tables.items():
        yield f',\n"{name}": ['
        for place, row in enumerate(table):
            yield ",\n" if place else "\n"
            yield json.dumps(row.model_dump(), ensure_ascii=False)
        yield "\n]"
    yield "}\n"


def _counts(
    store: Store, scopes: list[int] | None, uuids: dict[int, str]
) -> Iterator[PortableCount]:
    is_forgotten = profile.forgotten_in(store, scopes[0] if scopes else None)
    for (project, section, item), count in profile.every(store, None):
        is_hidden = section == "topics" and is_forgotten(item)
        if scopes is None or (project == scopes[0] and not is_hidden):
            yield PortableCount(project=uuids[project], section=section, item=item, count=count)


def _history(
    store: Store, scopes: list[int] | None, *, with_bin: bool
) -> Iterator[PortableInteraction]:
    """Yield the history. What is hidden with a binned memory goes only where that memory does."""
    is_forgotten = reading.forgotten_in(store, scopes and scopes[:1])
    rows = store.run(
        "SELECT i.id, i.key, host, s.name AS session, attended, p.uuid AS project, i.kind, time,"
        " content, tool, tool_kind, target, outcome, i.branch, shows_failure,"
        " i.id <= ? AS distilled,"
        f" {lookup.UUIDS_STATED} AS source_of FROM interactions i"
        " JOIN sessions s ON s.id = i.session JOIN projects p ON p.id = i.project"
        f" WHERE binned_at IS NULL"
        f" AND {within(scopes and scopes[:1], '+i.project')}"
        " ORDER BY i.id",
        meta.number(store, "distilled_to"),
    )
    for row in rows:
        if with_bin or not is_forgotten(row["id"], row["content"]):
            yield PortableInteraction(**row)


def _item(text: str) -> str:
    return "- " + text.replace("<", "\\<").replace("![", "!\\[").replace("\n", "\n  ") + "\n"


def _described(memory: Memory) -> str:
    notes = [f"#{memory.id}", memory.created_at[:10]]
    if memory.pinned:
        notes.append("pinned")
    if memory.until:
        notes.append(f"until {memory.until}")
    notes += [f"{name} `{pattern}`" for name in ACTION_LISTS for pattern in getattr(memory, name)]
    for guard in memory.other_guards:
        notes.append(f"{'would stop' if guard.proposed else 'stops'} {stopped_by([guard])}")
    return f"{memory.text} ({', '.join([*notes, *memory.tags])})"


def _markdown(store: Store, scopes: list[int] | None, *, history: bool) -> Iterator[str]:
    yield f"# Jamwai memories, {store.now()[:10]}\n"
    where = "m.state = 'active' AND m.project = ? AND m.kind = ? ORDER BY m.id"
    for scope in sorted(scopes or projects.all_ids(store)):
        for kind in Kind:
            if memories := record.select(store, where, scope, kind):
                prefix = "workspace " if memories[0].of_workspace else ""
                yield f"\n## {prefix}{memories[0].project_name}: {kind}s\n\n"
                yield from (_item(_described(memory)) for memory in memories)
    if history:
        yield "\n## History\n\n"
        for row in _history(store, scopes, with_bin=False):
            yield _item(f"{row.time} {row.kind}: {row.content}")
