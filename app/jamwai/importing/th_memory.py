"""th-memory-mcp's databases and exports, 1.1.0 and later."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.memories import links, validation
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import Draft, Kind, State
from jamwai_core.projects import projects
from jamwai_core.text.normal import digest
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit.transcript import Entry, UnknownRow, Unreadable

from .intake import Intake

NAME = "th-memory-mcp"
Tables = Callable[[str], Iterable[Json]]  # by its name in the database; no rows if it is absent
# Its upgrade copied the old tables into `memories` once, and those copies go stale.
_COPY = re.compile(r"\[\w+\] .+ = .*|Situation: .* \| Mistake: .* \| Correction: .*", re.S)
_KINDS = {"PREFERENCE": Kind.PREFERENCE, "CONSTRAINT": Kind.PREFERENCE, "LESSON": Kind.LESSON}
_STATES = {"superseded": State.SUPERSEDED, "archived": State.RETIRED}
_RELATIONS = {
    "contradicts": Relation.CONTRADICTS,
    "supersedes": Relation.SUPERSEDES,
    "depends_on": Relation.DEPENDS_ON,
    "derived_from": Relation.REFINES,
}


def read(intake: Intake, table: Tables) -> None:
    """Import the preferences, lessons, memories and history, given a way to read a table."""
    with intake.store.write():
        for row in table("preferences"):
            if row["value"] is None or row["key"] is None:
                intake.unreadable("a preference with no key or no value")
                continue
            draft = Draft(
                str(row["value"]),
                Kind.PREFERENCE,
                row["category"],
                str(row["key"]),
                source=NAME,
                confidence=float(row.get("confidence") or 0.5),
                created_at=times.parse(row.get("updated_at")),
            )
            intake.memory(draft)
        for row in table("lessons"):
            parts = (row["situation"], row["mistake"], row["correction"])
            draft = validation.lesson(*(str(part or "").strip() or "-" for part in parts))
            intake.memory(
                replace(draft, source=NAME, created_at=times.parse(row.get("created_at")))
            )
        _later_memories(intake, table)
    intake.take(_entry(intake, row) for row in table("interactions"))


def _valid_until(row: Mapping[str, object]) -> str | None:
    return times.parse(row.get("valid_until") or row.get("validUntil"))


def _state(intake: Intake, row: Json) -> State:
    """Return a row's state here. What that program would no longer show is retired."""
    state, scope = _STATES.get(row.get("status", ""), State.ACTIVE), row.get("scope")
    until = _valid_until(row)
    if scope == "USER":
        intake.note("Some memories were kept for one user there. Here they are all yours.")
    is_over = scope == "SESSION" or (until is not None and until < intake.store.now())
    return State.RETIRED if is_over and state is State.ACTIVE else state


def _later_memories(intake: Intake, table: Tables) -> None:
    ids, edges = {}, []
    for row in table("memories"):
        if row.get("status") == "deleted" or _COPY.fullmatch(row["content"]):
            intake.count("memories", added=False)
            continue
        project = str(row.get("project_id") or row.get("projectId") or "")
        draft = Draft(
            row["content"],
            _KINDS.get(row.get("type", ""), Kind.FACT),
            source=NAME,
            state=_state(intake, row),
            confidence=float(row.get("confidence") or 0.5),
            project=intake.project(project) if project else projects.GLOBAL,
            created_at=times.parse(row.get("created_at") or row.get("validFrom")),
            until=(_valid_until(row) or "").partition("T")[0] or None,
        )
        if memory := intake.memory(draft):
            ids[row["id"]] = memory.id
        edges.append((row["id"], row.get("supersedes_id"), Relation.SUPERSEDES))
    for row in table("memory_links"):
        source = row.get("source_memory_id", row.get("sourceId"))
        target = row.get("target_memory_id", row.get("targetId"))
        edges.append((source, target, _RELATIONS.get(row["relation"], Relation.RELATES_TO)))
    for source, target, relation in edges:
        if source in ids and target in ids:
            links.restate(intake.store, ids[source], ids[target], relation)


def _entry(intake: Intake, row: Json) -> Entry | Unreadable:
    kind, content, time = row.get("kind"), row.get("content"), times.parse(row.get("ts"))
    if kind not in ("prompt", "tool_call", "error"):
        return Unreadable(str(UnknownRow(kind)))
    if not isinstance(content, str):
        return Unreadable()
    try:
        meta = dict(json.loads(row.get("meta") or "{}"))
    except (ValueError, TypeError):
        meta = {}
    item = Interaction(
        InteractionKind(kind),
        content,
        time=time,
        key=digest(NAME, str(row.get("id")), str(time), kind),
    )
    if kind == "tool_call" and (call := re.match(r"tool=(\S+)(?: title=(.*))?", content)):
        item.tool, item.target, item.outcome = (
            call[1],
            call[2],
            "failed" if meta.get("status") == "error" else "ok",
        )
    directory = meta.get("directory") if isinstance(meta.get("directory"), str) else None
    if directory is None:
        where = projects.name_of(intake.store, intake.request.project) or "the home folder"
        intake.note(
            f"{NAME} keeps no projects: its preferences and lessons are global,"
            f" and its history went to {where}."
        )
    return Entry(NAME, str(row.get("session_id") or NAME), directory, item)
