"""The profile: what an agent should know of a person and a project before any prompt."""

from dataclasses import dataclass

from .memories import hot_cache, record
from .memories.record import Memory
from .store import EACH, Store, each
from .text.normal import fold

SECTIONS = ("topics", "languages", "tools", "commands", "activity")
_TOP, _NEWEST, _LESSONS = 10, 5, 3
_LEAST = {"topics": 3}  # a word used once or twice is no topic


@dataclass
class Profile:
    pinned: list[Memory]
    preferences: list[Memory]
    lessons: list[Memory]
    sections: dict[str, dict[str, int]]


def of(store: Store, project: int | None) -> Profile:
    def chosen(kind: str, order: str, count: int) -> list[Memory]:
        # Only the latest are compared, so that a session starts as fast in a large store as in a small one.
        latest = (
            "SELECT id FROM memories WHERE state = 'active' AND project = ? AND kind = ? ORDER BY updated_at DESC"
            " LIMIT 300"
        )
        scopes = store.column("SELECT id FROM projects") if project is None else {0, project}
        ids = [one for scope in scopes for one in store.column(latest, scope, kind)]
        trusted = (
            f"confidence > 0.5 AND kind = ? AND state = 'active' AND {record.in_scope(project)}"
        )
        ids += store.column(
            f"SELECT id FROM memories m WHERE {trusted} ORDER BY confidence DESC LIMIT 50", kind
        )
        where = f"id IN {EACH} AND origin != 'file' AND NOT pinned ORDER BY {order}, id DESC LIMIT {count}"
        return record.served_among(
            store, project, store.column(f"SELECT id FROM memories WHERE {where}", each(ids))
        )

    newest = chosen("preference", "created_at DESC", _NEWEST)
    top = chosen(
        "preference", "confidence DESC, project != 0 DESC, created_at DESC", _TOP + _NEWEST
    )
    preferences = list({memory.id: memory for memory in (*newest, *top)}.values())[: _TOP + _NEWEST]
    preferences.sort(key=lambda memory: not memory.project)
    pinned = [memory for memory in hot_cache.pinned(store, project) if memory.origin != "file"]
    return Profile(
        pinned, preferences, chosen("lesson", "created_at DESC", _LESSONS), sections(store, project)
    )


def sections(store: Store, project: int | None) -> dict[str, dict[str, int]]:
    """The distiller's counts. A person who looks at all projects also gets a section that compares them."""
    own = "SELECT item, count FROM profile WHERE project = ? AND section = ? AND count >= ? ORDER BY count DESC LIMIT 12"
    summed = (
        "SELECT item, sum(count) FROM profile WHERE section = ? GROUP BY 1 HAVING sum(count) >= ? ORDER BY 2 DESC"
        " LIMIT 12"
    )
    found = {}
    for name in SECTIONS:
        least = _LEAST.get(name, 1)
        found[name] = (
            store.pairs(summed, name, least)
            if project is None
            else store.pairs(own, project, name, least)
        )
    binned = f"SELECT content FROM memories m WHERE state = 'binned' AND {record.in_scope(project)}"
    forgotten = fold("\0".join(store.column(binned))).replace(" ", "")
    found["topics"] = {
        item: n for item, n in found["topics"].items() if item.replace(" ", "") not in forgotten
    }
    found["projects"] = store.pairs(
        "SELECT name, count FROM profile JOIN projects p ON p.id = project WHERE section = 'activity'"
        " AND item = 'prompts' AND project = ifnull(?, project) AND project > 0 ORDER BY count DESC LIMIT 12",
        project,
    )
    return {name: items for name, items in found.items() if items}
