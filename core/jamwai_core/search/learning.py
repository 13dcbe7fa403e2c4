"""Learning how likely a project is to need each memory, from its recent sessions.

A session counts for a memory as far as its calls fire the memory's triggers and its words are the
memory's, whether or not the memory was given. It never runs while a prompt waits.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from ..actions.action import Checkout, action_of
from ..history import interactions
from ..indexes import Indexed, keywords, triggers, worth
from ..indexes.triggers import Lookup, Trigger
from ..projects import projects
from ..storage.store import Store
from . import upkeep

_SESSIONS, _MOST_ROWS, _BATCH = 30, 1500, 500
_ACTIVE_DAYS = 30
_LEAST, _WITHOUT_TRIGGERS = 0.1, 0.2  # shares of sessions
_PRIOR_SESSIONS = 1  # so that a first session does not decide everything


@dataclass
class _Footprint:
    terms: set[str]
    calls: Lookup


# Of the project that was learned last, by session and its latest interaction.
_footprints: dict[tuple[str, int, int, int], _Footprint] = {}


def _marks(store: Store, project: int) -> tuple[int, int]:
    return interactions.last_finished(store, project), worth.latest(store)


def due(store: Store) -> list[int]:
    """Return the projects in use whose sessions or memories have changed."""
    active = interactions.projects_since(store, store.ago(_ACTIVE_DAYS))
    return [
        project for project in active if worth.learned_to(store, project) != _marks(store, project)
    ]


def catch_up(store: Store) -> None:
    """Bring the likelihoods of every project in use up to date."""
    upkeep.derive(store)
    for project in due(store):
        refresh(store, project)


def refresh(store: Store, project: int) -> None:
    """Work out a project's likelihoods again, if its sessions or memories have changed."""
    before, (interaction, weighing) = worth.learned_to(store, project), _marks(store, project)
    if before == (interaction, weighing):
        return
    sessions = _recent(store, project, interaction)
    ids = (
        worth.eligible(store, project, only_unlearned=before[0] == interaction) if sessions else []
    )
    for start in range(0, len(ids), _BATCH):
        batch, own = ids[start : start + _BATCH], defaultdict(list)
        for trigger in triggers.of(store, batch):
            own[trigger.memory].append(trigger)
        found = {
            memory: _likelihood(set(terms), own[memory], sessions)
            for memory, terms in keywords.terms_of(store, Indexed.MEMORY, batch).items()
        }
        with store.write():
            worth.learn(store, project, found)
        if ids[start + _BATCH :]:
            store.give_way()
    worth.set_learned_to(store, project, interaction, weighing)


def _likelihood(terms: set[str], own: list[Trigger], sessions: list[_Footprint]) -> float:
    count = len(sessions)
    words = sum(len(terms & session.terms) for session in sessions) / max(1, len(terms)) / count
    fired = sum(any(map(session.calls.fires, own)) for session in sessions) / count
    seen = math.sqrt(words) * (_LEAST + (fired if own else _WITHOUT_TRIGGERS))
    return (seen * count + worth.UNKNOWN * _PRIOR_SESSIONS) / (count + _PRIOR_SESSIONS)


def _recent(store: Store, project: int, up_to: int) -> list[_Footprint]:
    checkout = Checkout(projects.path_of(store, project) or "/")
    found = {}
    for session, last, count in interactions.recent_sessions(store, project, up_to, _SESSIONS):
        key = str(store.settings.database), session, last, count
        found[key] = _footprints.get(key) or _footprint(store, checkout, session, last)
    _footprints.clear()
    _footprints.update(found)
    return list(found.values())


def _footprint(store: Store, checkout: Checkout, session: int, last: int) -> _Footprint:
    rows = interactions.of_session(store, session, last, _MOST_ROWS)
    terms = keywords.terms_of(store, Indexed.INTERACTION, [row.id for row in rows])
    calls = {(row.tool_kind, row.target) for row in rows if row.tool_kind and row.target}
    actions = (action_of(checkout, kind, target, target.split("\n")) for kind, target in calls)
    return _Footprint({term for own in terms.values() for term in own}, Lookup(actions))
