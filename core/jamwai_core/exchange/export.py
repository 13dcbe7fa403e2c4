"""Exports: versioned JSON that gives everything back, or Markdown for reading. Rows are streamed, one a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .. import __version__, interactions, projects
from ..errors import InvalidInput
from ..files import Replacement
from ..memories import record
from ..memories.record import Memory
from ..store import Store

FORMAT, VERSION = "jamwai", 1
FORMATS = ("json", "markdown")
FIELDS = (
    *(
        "uuid",
        "version",
        "kind",
        "content",
        "category",
        "key",
        "cues",
        "tags",
        "lesson",
        "state",
        "origin",
        "source",
    ),
    *(
        "source_key",
        "confidence",
        "pinned",
        "promoted_at",
        "uses",
        "last_used_at",
        "created_at",
        "updated_at",
        "state_at",
    ),
)
Row = dict[str, Any]


def write(
    store: Store, path: Path, style: str, project: int | None, with_interactions: bool
) -> int:
    """All projects, or one with the global memories. Returns how many memories it holds."""
    if path.resolve() == store.settings.database.resolve():
        raise InvalidInput(f"{path} is the database itself. Choose another file.")
    store.run("BEGIN")  # one consistent view, whoever writes meanwhile
    try:
        with Replacement(path) as file:
            for piece in (_json if style == "json" else _markdown)(
                store, project, with_interactions
            ):
                file.write(piece)
        return int(store.value(f"SELECT count(*) FROM memories m WHERE {record.in_scope(project)}"))
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        store.run("ROLLBACK")


def _all(store: Store, where: str) -> Iterator[Memory]:
    last = 0
    while page := record.select(store, f"m.id > ? AND {where} ORDER BY m.id LIMIT 500", last):
        yield from page
        last = page[-1].id


def _json(store: Store, project: int | None, with_interactions: bool) -> Iterator[str]:
    uuids: dict[int, str] = store.pairs("SELECT id, uuid FROM projects")
    scope = record.in_scope(project, "project")

    def rows(sql: str) -> Iterator[Row]:
        return ({**row, "project": uuids[row["project"]]} for row in store.run(sql))

    tables: dict[str, Iterable[Row]] = {
        "projects": [
            {name: row[name] for name in ("uuid", "name", "aliases", "enabled")}
            for row in projects.listing(store)
            if project in (None, row["id"])
        ],
        "tombstones": rows(f"SELECT * FROM tombstones WHERE {scope}"),
        "memories": (
            _memory(store, memory, uuids)
            for memory in _all(store, record.in_scope(project, "+m.project"))
        ),
        "links": map(
            dict,
            store.run(
                "SELECT a.uuid AS source, b.uuid AS target, relation, time, removed FROM links"
                " JOIN memories a ON a.id = links.source JOIN memories b ON b.id = links.target"
                f" WHERE {record.in_scope(project, 'a.project')} AND {record.in_scope(project, 'b.project')}"
            ),
        ),
        "profile": rows(f"SELECT * FROM profile WHERE {scope}"),
    }
    if with_interactions:
        tables["interactions"] = rows(_history(project))
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__, "time": store.now()}
    yield json.dumps(head).removesuffix("}")
    for name, table in tables.items():
        yield f',\n"{name}": ['
        for place, row in enumerate(table):
            yield ("," if place else "") + "\n" + json.dumps(row, ensure_ascii=False)
        yield "\n]"
    yield "}\n"


def _history(project: int | None) -> str:
    return (
        "SELECT i.key, host, s.name AS session, attended, i.project, i.kind, time, content, tool, target, outcome,"
        " i.id <= ifnull((SELECT value FROM meta WHERE key = 'distilled_to'), 0) AS distilled,"
        " (SELECT group_concat(uuid, ' ') FROM sources JOIN memories m ON m.id = memory WHERE interaction = i.id)"
        " AS source_of FROM interactions i JOIN sessions s ON s.id = i.session"
        " WHERE binned_at IS NULL AND"
        f" {interactions.within(None if project is None else [project], '+i.project')} ORDER BY i.id"
    )


def _memory(store: Store, memory: Memory, uuids: dict[int, str]) -> Row:
    return {
        **{name: getattr(memory, name) for name in FIELDS},
        "scope": memory.scope,
        "project": uuids[memory.project],
        "saved_from": uuids.get(memory.saved_from),
        "superseded_by": store.value(
            "SELECT uuid FROM memories WHERE id = ?", memory.superseded_by
        ),
        "former_uuids": store.column("SELECT uuid FROM former_uuids WHERE memory = ?", memory.id),
        "versions": record.wordings(store, memory.id),
    }


def _markdown(store: Store, project: int | None, with_interactions: bool) -> Iterator[str]:
    def item(text: str) -> str:
        return "- " + text.replace("<", "\\<").replace("![", "!\\[").replace("\n", "\n  ") + "\n"

    yield f"# Jamwai memories, {store.now()[:10]}\n"
    for scope, name in store.rows(
        f"SELECT id, name FROM projects WHERE {record.in_scope(project, 'id')} ORDER BY id"
    ):
        for kind in record.KINDS:
            where = f"+m.state = 'active' AND +m.project = {scope} AND +m.kind = '{kind}'"
            for place, memory in enumerate(_all(store, where)):
                yield "" if place else f"\n## {name}: {kind}s\n\n"
                notes = [
                    f"#{memory.id}",
                    memory.created_at[:10],
                    *["pinned"] * memory.pinned,
                    *memory.tags,
                ]
                yield item(f"{memory.text} ({', '.join(notes)})")
    if with_interactions:
        yield "\n## History\n\n"
        yield from (
            item(f"{row['time']} {row['kind']}: {row['content']}")
            for row in store.run(_history(project))
        )
