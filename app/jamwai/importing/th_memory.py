"""th-memory-mcp's databases and exports, 1.1.0 and later."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from jamwai_core import projects, times
from jamwai_core.interactions import Interaction
from jamwai_core.memories import gate, links, record
from jamwai_core.memories.record import Memory
from jamwai_core.text.normal import digest
from jamwai_protocols.transcript import Entry

from .intake import Intake

NAME = "th-memory-mcp"
Row = dict[str, Any]
# Its upgrade copied the old tables into `memories` once, and those copies go stale.
_COPY = re.compile(r"\[\w+\] .+ = .*|Situation: .* \| Mistake: .* \| Correction: .*", re.S)
_KINDS = {"PREFERENCE": "preference", "CONSTRAINT": "preference", "LESSON": "lesson"}
_STATES = {"superseded": "superseded", "archived": "retired"}
_RELATIONS = {
    "contradicts": "contradicts",
    "supersedes": "supersedes",
    "depends_on": "depends_on",
    "derived_from": "refines",
}


def read(intake: Intake, table: Callable[[str], Iterable[Row]]) -> None:
    """`table` gives the rows of a table by its name in the database, and none for a table that is absent."""
    with intake.store.write():
        for row in table("preferences"):
            draft = Memory(
                str(row["value"]), "preference", row["category"], str(row["key"]), source=NAME
            )
            draft.confidence, draft.created_at = (
                float(row.get("confidence") or 0.5),
                times.parse(row.get("updated_at")) or "",
            )
            intake.memory(draft)
        for row in table("lessons"):
            draft = gate.lesson(
                *(
                    str(row[part] or "").strip() or "-"
                    for part in ("situation", "mistake", "correction")
                )
            )
            draft.source, draft.created_at = NAME, times.parse(row.get("created_at")) or ""
            intake.memory(draft)
        _later_memories(intake, table)
    intake.history(_entry(intake, row) for row in table("interactions"))


def _later_memories(intake: Intake, table: Callable[[str], Iterable[Row]]) -> None:
    store, ids, edges = intake.store, {}, []
    for row in table("memories"):
        if row.get("status") == "deleted" or _COPY.fullmatch(row["content"]):
            intake.count("memories", False)
            continue
        draft = Memory(row["content"], _KINDS.get(row.get("type", ""), "fact"), source=NAME)
        draft.state, draft.confidence = (
            _STATES.get(row.get("status", ""), "active"),
            float(row.get("confidence") or 0.5),
        )
        draft.created_at = times.parse(row.get("created_at") or row.get("validFrom")) or ""
        if name := str(row.get("project_id") or row.get("projectId") or ""):
            draft.project = intake.project(name)
        if memory := intake.memory(draft):
            ids[row["id"]] = memory.id
        edges.append((row["id"], row.get("supersedes_id"), "supersedes"))
    for row in table("memory_links"):
        ends = (
            row.get("source_memory_id", row.get("sourceId")),
            row.get("target_memory_id", row.get("targetId")),
        )
        edges.append((*ends, _RELATIONS.get(row["relation"], "relates_to")))
    for source, target, relation in edges:
        if source in ids and target in ids:
            links.restate(
                store, record.get(store, ids[source]), record.get(store, ids[target]), relation
            )


def _entry(intake: Intake, row: Row) -> Entry | None:
    kind, content, time = row.get("kind"), row.get("content"), times.parse(row.get("ts"))
    if kind not in ("prompt", "tool_call", "error") or not isinstance(content, str):
        return None
    try:
        meta = dict(json.loads(row.get("meta") or "{}"))
    except (ValueError, TypeError):
        meta = {}
    item = Interaction(
        kind, content, time=time, key=digest(NAME, str(row.get("id")), str(time), kind)
    )
    if kind == "tool_call" and (call := re.match(r"tool=(\S+)(?: title=(.*))?", content)):
        item.tool, item.target, item.outcome = (
            call[1],
            call[2],
            "failed" if meta.get("status") == "error" else "ok",
        )
    directory = meta.get("directory") if isinstance(meta.get("directory"), str) else None
    if directory is None:
        where = projects.name_of(intake.store, intake.call.project) or "the home folder"
        intake.note(
            f"{NAME} keeps no projects: its preferences and lessons are global, and its history went to {where}."
        )
    return Entry(NAME, str(row.get("session_id") or NAME), directory, item)
