"""Exports: versioned JSON that gives everything back, or Markdown for reading.

Rows are streamed, one a line.
"""

import json
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel

from .. import __version__, meta, profile, projects
from ..errors import InvalidInput
from ..files import Replacement
from ..memories import links, lookup, record, tombstones
from ..memories.memory import ACTION_LISTS, Kind, Memory
from ..projects import GLOBAL, within
from ..store import Store
from .portable import (
    PortableCount,
    PortableInteraction,
    PortableLink,
    PortableProject,
    PortableTombstone,
    portable,
)

FORMAT, VERSION = "jamwai", 1


class Style(StrEnum):
    JSON = "json"
    MARKDOWN = "markdown"


def write(store: Store, path: Path, style: Style, project: int | None, *, history: bool) -> int:
    """Write all projects, or one with the global memories. Returns how many memories that is."""
    if path.resolve() == store.settings.database.resolve():
        raise InvalidInput(f"{path} is the database itself. Choose another file.")
    pieces = _json if style is Style.JSON else _markdown
    store.run("BEGIN")  # one consistent view, whoever writes meanwhile
    try:
        with Replacement(path) as file:
            for piece in pieces(store, project, history=history):
                file.write(piece)
        return sum(lookup.census(store, project).values())
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        store.run("ROLLBACK")


def _json(store: Store, project: int | None, *, history: bool) -> Iterator[str]:
    uuids = projects.uuids(store)
    tables: dict[str, Iterable[BaseModel]] = {
        "projects": [
            PortableProject.model_validate(row)
            for row in projects.listing(store)
            if project in (None, row["id"])
        ],
        "tombstones": (
            PortableTombstone(**stone._asdict() | {"project": uuids[stone.project]})
            for stone in tombstones.every(store, project)
        ),
        "memories": (
            portable(store, memory, uuids)
            for page in lookup.pages(store, project)
            for memory in page
        ),
        "links": (PortableLink(**link._asdict()) for link in links.every(store, project)),
        "profile": (
            PortableCount(
                project=uuids[one.project], section=one.section, item=one.item, count=count
            )
            for one, count in profile.every(store, project)
        ),
    }
    if history:
        tables["interactions"] = _history(store, project)
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__, "time": store.now()}
    yield json.dumps(head).removesuffix("}")
    for name, table in tables.items():
        yield f',\n"{name}": ['
        for place, row in enumerate(table):
            yield ",\n" if place else "\n"
            yield json.dumps(row.model_dump(), ensure_ascii=False)
        yield "\n]"
    yield "}\n"


def _history(store: Store, project: int | None) -> Iterator[PortableInteraction]:
    rows = store.run(
        "SELECT i.key, host, s.name AS session, attended, p.uuid AS project, i.kind, time, content,"
        " tool, tool_kind, target, outcome, i.id <= ? AS distilled,"
        " (SELECT group_concat(m.uuid, ' ') FROM sources JOIN memories m ON m.id = memory"
        " WHERE interaction = i.id) AS source_of FROM interactions i"
        " JOIN sessions s ON s.id = i.session JOIN projects p ON p.id = i.project"
        f" WHERE binned_at IS NULL"
        f" AND {within(None if project is None else [project], '+i.project')}"
        " ORDER BY i.id",
        meta.number(store, "distilled_to"),
    )
    return (PortableInteraction(**row) for row in rows)


def _item(text: str) -> str:
    return "- " + text.replace("<", "\\<").replace("![", "!\\[").replace("\n", "\n  ") + "\n"


def _described(memory: Memory) -> str:
    notes = [f"#{memory.id}", memory.created_at[:10]]
    if memory.pinned:
        notes.append("pinned")
    notes += [f"{name} `{one}`" for name in ACTION_LISTS for one in getattr(memory, name)]
    return f"{memory.text} ({', '.join([*notes, *memory.tags])})"


def _markdown(store: Store, project: int | None, *, history: bool) -> Iterator[str]:
    yield f"# Jamwai memories, {store.now()[:10]}\n"
    where = "m.state = 'active' AND m.project = ? AND m.kind = ? ORDER BY m.id"
    for scope in projects.all_ids(store) if project is None else sorted({GLOBAL, project}):
        for kind in Kind:
            if memories := record.select(store, where, scope, kind):
                yield f"\n## {memories[0].project_name}: {kind}s\n\n"
                yield from (_item(_described(memory)) for memory in memories)
    if history:
        yield "\n## History\n\n"
        for row in _history(store, project):
            yield _item(f"{row.time} {row.kind}: {row.content}")
