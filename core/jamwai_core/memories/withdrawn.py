"""The memories that no longer hold, by which history is hidden or marked as outdated."""

from ..projects.projects import in_scope
from ..storage.store import EACH, Store, each
from ..text.normal import fold
from .memory import is_telling

_COMPARED = 500  # with how many of the latest replaced memories history is compared
# SQL for the states, joined by commas, of the memories that the interaction `i` stated.
STATES_STATED = (
    "(SELECT group_concat(state) FROM sources JOIN memories m ON m.id = memory"
    " WHERE interaction = i.id)"
)
# A candidate's words never held, so to polish them before it is approved withdraws nothing.
_ONLY_POLISHED = (
    "m.origin = 'distilled' AND (m.state = 'candidate'"
    " OR ifnull(json_extract(m.stamps, '$.text[0]'), m.updated_at) <= m.state_at)"
)
_STATING_BINNED = (
    "SELECT interaction FROM sources JOIN memories ON id = memory WHERE state = 'binned'"
)


def texts(store: Store, projects: list[int] | None) -> list[tuple[str, str]]:
    """Return the state and folded text of memories and wordings that no longer hold."""
    scope = f"({' OR '.join(map(in_scope, projects))})" if projects else "1"
    twin_scope = in_scope(projects[0] if projects else None, "+twin.project")
    rows = store.rows(
        "SELECT state, content FROM memories m WHERE state IN ('binned', 'superseded', 'retired')"
        f" AND {scope} AND (key IS NULL OR state = 'binned')"
        " AND NOT EXISTS (SELECT 1 FROM memories twin WHERE twin.digest = m.digest"
        f" AND +twin.state = 'active' AND {twin_scope})"
        " ORDER BY state = 'binned' DESC, state_at DESC"
        f" LIMIT {_COMPARED} + (SELECT count(*) FROM memories WHERE state = 'binned')"
    )
    rows += store.rows(
        "SELECT 'superseded', v.content FROM versions v CROSS JOIN memories m ON m.id = v.memory"
        f" WHERE m.key IS NULL AND {scope} AND NOT instr(lower(m.content), lower(v.content))"
        f" AND NOT ({_ONLY_POLISHED}) ORDER BY v.rowid DESC LIMIT {_COMPARED}"
    )
    return [(state, fold(content)) for state, content in rows if is_telling(content)]


def stating_binned(store: Store) -> set[int]:
    """Return every interaction that stated a memory which is now in the bin."""
    return set(store.numbers(_STATING_BINNED))


def stating_binned_among(store: Store, interactions: list[int]) -> set[int]:
    """Return those of the interactions that stated a memory which is now in the bin."""
    return set(store.numbers(f"{_STATING_BINNED} AND interaction IN {EACH}", each(interactions)))
