"""What a memory is worth in an opening: its weight, times how likely a project is to need it."""

import re
from collections.abc import Mapping

from ..projects import projects
from ..storage.store import Store
from ..storage.table_rules import CASCADES, TableRules, sql

_KINDS = {"preference": 1.0, "lesson": 0.4, "fact": 0.4, "decision": 0.15}
_FIRM = re.compile(
    r"(?i)\b(?:never|always|must|do not|don['’]t|before)\b|ห้าม|อย่า(?!ง)|ต้อง|เสมอ|ทุกครั้ง"
)
_FIRMNESS = 1.1
# A path, an identifier or a number. A memory with several is about one corner of a project.
_PARTICULAR = re.compile(r"\b\w+[_./]\w+|\b[A-Z]?[a-z]+[A-Z]\w*|\d+", re.A)
_PER_PARTICULAR, _MOST_PARTICULARS = 0.8, 3
_SHORTEST, _LONGEST = 100, 600  # characters; a length outside these counts as the nearer one
_LENGTH_EFFECT = 0.6  # under 1, as a longer memory tends to hold more
_CONTENDERS = 2500
UNKNOWN = 0.4  # the likelihood of a memory that has not been compared with any session yet
_FORGET_PROJECT = sql(
    "DELETE FROM likelihoods WHERE project = :old", "DELETE FROM learned WHERE project = :old"
)
# SQL for the weights `w` with their likelihoods in a project, and for the worth of a memory `m`.
WEIGHED = "weights w LEFT JOIN likelihoods l ON l.memory = w.memory AND l.project = ?"
WORTH = f"weight * (0.5 + m.confidence) * ifnull(likelihood, {UNKNOWN})"

RULES = TableRules(
    tables=("weights", "likelihoods", "learned"),
    erase_memory=CASCADES,
    merge_memories=CASCADES,
    erase_project=_FORGET_PROJECT,
    merge_projects=_FORGET_PROJECT,
)


def drop(store: Store, memory: int) -> None:
    """Delete a memory's weight and likelihoods, so that no opening includes it."""
    store.run("DELETE FROM weights WHERE memory = ?", memory)
    store.run("DELETE FROM likelihoods WHERE memory = ?", memory)


def put(store: Store, memory: int, project: int, kind: str, text: str) -> None:
    """Make a memory eligible for openings, weighted by its kind, firmness, breadth and brevity.

    A recent memory does not rank above an older one.
    """
    weight = _KINDS[kind] * (_FIRMNESS if _FIRM.search(text) else 1)
    weight *= _PER_PARTICULAR ** min(len(_PARTICULAR.findall(text)), _MOST_PARTICULARS)
    length = min(max(len(text), _SHORTEST), _LONGEST)
    store.insert(
        "weights",
        memory=memory,
        project=project,
        weight=weight * (_SHORTEST / length) ** _LENGTH_EFFECT,
    )


def contenders(store: Store, project: int | None) -> str:
    """Return SQL that keeps only each scope's heaviest memories, to bound the work."""
    if project is None:
        return "1"
    top = (
        "SELECT * FROM (SELECT memory FROM weights WHERE project = {:d}"
        " ORDER BY weight DESC, memory LIMIT {})"
    )
    scopes = " UNION ".join(
        top.format(scope, _CONTENDERS) for scope in projects.scopes(store, project)
    )
    return f"w.memory IN ({scopes})"


def eligible(store: Store, project: int, *, only_unlearned: bool) -> list[int]:
    """Return the ids of the memories that compete for a project's opening.

    With `only_unlearned`, those that already have a likelihood are left out.
    """
    fresh = " AND likelihood IS NULL" if only_unlearned else ""
    return store.numbers(
        f"SELECT w.memory FROM {WEIGHED} WHERE {contenders(store, project)}{fresh}", project
    )


def latest(store: Store) -> int:
    """Return a number that grows whenever a memory is weighed anew."""
    return store.number("SELECT max(id) FROM weights")


def learn(store: Store, project: int, likelihoods: Mapping[int, float]) -> None:
    """Store how likely a project is to need each of these memories."""
    store.db.executemany(
        "REPLACE INTO likelihoods SELECT memory, ?, ? FROM weights WHERE memory = ?",
        ((project, value, memory) for memory, value in likelihoods.items()),
    )


def learned_to(store: Store, project: int) -> tuple[int, int]:
    """Return the interaction and the weighing up to which a project's likelihoods are known."""
    rows = store.rows("SELECT interaction, weighing FROM learned WHERE project = ?", project)
    return (rows[0][0], rows[0][1]) if rows else (0, 0)


def set_learned_to(store: Store, project: int, interaction: int, weighing: int) -> None:
    """Record the interaction and the weighing up to which a project has been learned."""
    store.run("REPLACE INTO learned VALUES (?, ?, ?)", project, interaction, weighing)
