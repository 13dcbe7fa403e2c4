"""hot-memory-mcp's databases. Its audit log, which holds forgotten text, is never read."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from jamwai_core import times
from jamwai_core.memories import links, uses, validation
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import Draft, Kind, State
from jamwai_core.projects import projects
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit.transcript import UnknownRow

from .intake import Intake

NAME = "hot-memory-mcp"
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_KINDS = {
    "preference": Kind.PREFERENCE,
    "lesson": Kind.LESSON,
    "antipattern": Kind.LESSON,
    "landmine": Kind.LESSON,
}


def _project(intake: Intake, name: str | None) -> int:
    if not name:
        return projects.GLOBAL
    forge, _, rest = name.partition("/")
    if forge == "local":
        return projects.for_name(intake.store, rest)
    remote = f"{_FORGES.get(forge, forge)}/{rest}".lower()
    return projects.for_aliases(intake.store, remote, [f"remote:{remote}"])


def read(intake: Intake, table: Callable[[str], Iterable[Json]]) -> None:
    """Import the memories, with their tags and links, given a way to read a table by name."""
    store, ids = intake.store, {}
    tags = defaultdict(list)
    for row in table("memory_tags"):
        tags[row["memory_id"]].append(row["tag"])
    with store.write():
        for row in table("memories"):
            trust = 1 if row.get("trust_score") is None else float(row["trust_score"])
            draft = Draft(
                row["content"],
                _KINDS.get(row.get("category") or "", Kind.FACT),
                row.get("category"),
                tags=tags[row["id"]][: validation.MAX_TAGS],
                source=NAME,
                # What it mined is mostly fragments.
                state=State.CANDIDATE if row.get("source") == "mined" else State.ACTIVE,
                confidence=round(trust / 2, 2),  # its trust starts at 1
                pinned=bool(row.get("is_pinned")),
                project=_project(intake, row.get("project_id")),
                created_at=times.parse(row.get("created_at")),
            )
            if memory := intake.memory(draft):
                ids[row["id"]] = memory.id
                if row.get("is_hot") and memory.is_active:
                    uses.promote(store, memory)
        for row in table("memory_relationships"):
            source, target = ids.get(row["from_memory_id"]), ids.get(row["to_memory_id"])
            if row["relation_type"] not in list(Relation):
                intake.unreadable(f"a link of {UnknownRow(row['relation_type'])}")
            elif source and target:
                links.restate(store, source, target, Relation(row["relation_type"]))
