"""hot-memory-mcp's databases. Its audit log, which holds forgotten text, is never read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from jamwai_core import projects, times
from jamwai_core.memories import gate, links, record, uses
from jamwai_core.memories.record import Memory

from .intake import Intake

NAME = "hot-memory-mcp"
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_KINDS = {
    "preference": "preference",
    "lesson": "lesson",
    "antipattern": "lesson",
    "landmine": "lesson",
}


def _project(intake: Intake, name: str | None) -> int:
    if not name:
        return projects.GLOBAL
    forge, _, rest = name.partition("/")
    if forge == "local":
        return projects.for_name(intake.store, rest)
    remote = f"{_FORGES.get(forge, forge)}/{rest}".lower()
    return projects.for_aliases(intake.store, remote, [f"remote:{remote}"])


def read(intake: Intake, table: Callable[[str], Iterable[dict[str, Any]]]) -> None:
    store, ids = intake.store, {}
    tags = defaultdict(list)
    for row in table("memory_tags"):
        tags[row["memory_id"]].append(row["tag"])
    with store.write():
        for row in table("memories"):
            draft = Memory(
                row["content"],
                _KINDS.get(row.get("category") or "", "fact"),
                row.get("category"),
                source=NAME,
            )
            draft.tags, draft.pinned = tags[row["id"]][: gate.MAX_TAGS], bool(row.get("is_pinned"))
            draft.project, draft.created_at = (
                _project(intake, row.get("project_id")),
                times.parse(row.get("created_at")) or "",
            )
            draft.confidence = round(
                0.5 * float(1 if row.get("trust_score") is None else row["trust_score"]), 2
            )  # its trust starts at 1
            draft.state = (
                "candidate" if row.get("source") == "mined" else "active"
            )  # mostly fragments
            if memory := intake.memory(draft):
                ids[row["id"]] = memory.id
                if row.get("is_hot") and memory.state == "active":
                    uses.promote(store, memory)
        for row in table("memory_relationships"):
            source, target = ids.get(row["from_memory_id"]), ids.get(row["to_memory_id"])
            if source and target and row["relation_type"] in links.RELATIONS:
                links.restate(
                    store,
                    record.get(store, source),
                    record.get(store, target),
                    row["relation_type"],
                )
