"""A project's run of "distill memory": its batch, and the page that was shown last."""

import json
from dataclasses import asdict, dataclass, field

from ..storage.store import Store
from ..storage.table_rules import UNAFFECTED, TableRules, sql

BATCH = "distill"
_IDLE_DAYS = 1 / 48  # half an hour, after which a run is over even if no hook has said so
_FORGET = sql("DELETE FROM distill_runs WHERE project = :old")

RULES = TableRules(
    tables=("distill_runs",),
    erase_memory=UNAFFECTED,  # a run holds ids and digests, and no text
    merge_memories=UNAFFECTED,
    erase_project=_FORGET,
    merge_projects=_FORGET,  # its last page is then shown again
)


@dataclass
class DistillRun:
    """A run, and what outlasts it so that the next can resume."""

    batch: int = 0
    session: int | None = None  # whose turn it lasts for, if that is known
    active_at: str = ""  # empty once the run is over
    pages_read: int = 0
    has_compared: bool = False  # no conflict is left to show, so the search is not repeated
    token: str = ""  # that ended the page which is not yet read
    read_token: str = ""  # that ended the page before it
    prompts: list[int] = field(default_factory=list)  # on that page
    memories: list[tuple[int, str, str]] = field(default_factory=list)  # id, topic and digest
    saved: list[int] = field(default_factory=list)  # since that page was shown

    def is_open(self, store: Store) -> bool:
        """Return whether the run is under way."""
        return self.active_at >= store.ago(_IDLE_DAYS)

    def is_of(self, session: int | None) -> bool:
        """Return whether the run may be a session's. Not every host says who calls a tool."""
        return self.session is None or session in (None, self.session)


def of(store: Store, project: int) -> DistillRun | None:
    """Return a project's latest run, if it has had one."""
    state = store.text("SELECT state FROM distill_runs WHERE project = ?", project)
    return DistillRun(**json.loads(state)) if state else None


def put(store: Store, project: int, run: DistillRun) -> None:
    """Store a project's run."""
    store.run("REPLACE INTO distill_runs VALUES (?, ?)", project, json.dumps(asdict(run)))


def is_saving(store: Store) -> bool:
    """Return whether what is saved through this view of the store belongs to a run."""
    return store.batch is not None and store.batch.name == BATCH


def latest_session(store: Store, project: int) -> int | None:
    """Return the session in which the user has just spoken, if there is one."""
    latest = "SELECT id FROM sessions WHERE project = ? AND last_at >= ? AND turns"
    ordered = f"{latest} ORDER BY last_at DESC, id DESC LIMIT 1"
    return store.number(ordered, project, store.ago(_IDLE_DAYS)) or None
