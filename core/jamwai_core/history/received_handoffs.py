"""The hand-offs that other machines have put in the sync folder."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from ..storage import meta
from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql

_ERASED_AT = "history_erased_at:"  # and the project's id


@dataclass(frozen=True)
class CarriedHandoff:
    """A hand-off as it travels: only the excerpts that are shown, and nothing of one store's."""

    time: str  # at which its session was last active
    host: str
    branch: str
    attended: bool
    requests: list[str]
    files: list[str]
    failure: str
    ending: str
    earlier: str

    def rewritten(self, change: Callable[[str], str]) -> "CarriedHandoff":
        """Return the hand-off with a change made to each text that it quotes."""
        return replace(
            self,
            branch=change(self.branch),
            requests=list(map(change, self.requests)),
            files=list(map(change, self.files)),
            failure=change(self.failure),
            ending=change(self.ending),
            earlier=change(self.earlier),
        )


class Received(NamedTuple):
    """A hand-off, with the project that it is for and the machine that it came from."""

    project: int
    machine: str
    handoff: CarriedHandoff


def _erase_project(store: Store, project: int) -> None:
    """Delete a project's hand-offs, and keep the next sync from bringing them back."""
    store.run("DELETE FROM received_handoffs WHERE project = ?", project)
    meta.put(store, f"{_ERASED_AT}{project}", store.now())


RULES = TableRules(
    tables=("received_handoffs",),
    erase_memory=UNAFFECTED,  # `rewrite` blanks its text
    merge_memories=UNAFFECTED,
    erase_project=_erase_project,
    merge_projects=sql(
        "DELETE FROM received_handoffs WHERE project = :old"
    ),  # sync brings it again
)


def _read(store: Store, where: str, *arguments: int) -> list[Received]:
    rows = store.rows(f"SELECT * FROM received_handoffs WHERE {where} ORDER BY rowid", *arguments)
    return [Received(row[0], row[1], CarriedHandoff(**json.loads(row[2]))) for row in rows]


def of(store: Store, project: int) -> list[Received]:
    """Return each other machine's hand-off for a project."""
    return _read(store, "project = ?", project)


def replace_all(store: Store, received: Iterable[Received]) -> bool:
    """Keep these hand-offs and no others, less any from before its project was erased.

    Returns whether one has gone that no later one replaces.
    """
    kept = [
        row for row in received if row.handoff.time > meta.text(store, f"{_ERASED_AT}{row.project}")
    ]
    if kept != (earlier := _read(store, "1")):
        with store.write():
            store.run("DELETE FROM received_handoffs")
            for project, machine, handoff in kept:
                text = json.dumps(asdict(handoff), ensure_ascii=False)
                store.insert("received_handoffs", project=project, machine=machine, handoff=text)
    return not {row[:2] for row in earlier} <= {row[:2] for row in kept}


def rewrite(store: Store, change: Callable[[str], str]) -> None:
    """Make a change to every text of every hand-off."""
    rows = _read(store, "1")
    replace_all(store, (row._replace(handoff=row.handoff.rewritten(change)) for row in rows))
