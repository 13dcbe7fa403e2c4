"""Learning from a project's recent sessions how likely it is to need each memory, and when.

A session counts for a memory as far as its calls fire the memory's triggers and its words are the
memory's, whether or not the memory was given. Learning never runs while a prompt waits.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from operator import mul

from ..actions.action import Checkout, action_of
from ..history import interactions
from ..indexes import Indexed, habits, keywords, triggers, worth
from ..indexes.triggers import Lookup, Role, Trigger
from ..projects import projects
from ..storage.store import Store
from . import upkeep

_SESSIONS, _MOST_ROWS, _BATCH = 30, 1500, 500
_ACTIVE_DAYS = 30
_LEAST, _WITHOUT_TRIGGERS = 0.02, 0.2  # shares of sessions
_PRIOR_SESSIONS = 1  # so that a first session does not decide everything
_FADING = 0.9  # what a session counts for, against the one after it
_UNTOUCHED = 0.4  # what is left of a memory whose files no session has touched
_SOON = 3  # a command follows another if it is among this many next ones
_USUALLY, _SEEN_AT_LEAST = 0.4, 2  # the share of the times that it has to, and their number
_MOST_HABITS = 300  # the most frequent successions, which alone are looked at
_PRIOR_RUNS = 2  # without a follower, so that a rare command has no habits


@dataclass
class _Footprint:
    terms: set[str]
    calls: Lookup
    runs: Counter[str]  # of each command, by its name
    successions: Counter[tuple[str, str]]  # how often the second of two soon followed the first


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
    following = _habits(store, project, sessions) if ids else {}
    for start in range(0, len(ids), _BATCH):
        batch, own = ids[start : start + _BATCH], defaultdict(list)
        for trigger in triggers.of(store, batch):
            own[trigger.memory].append(trigger)
        found = {
            memory: _likelihood(set(terms), own[memory], sessions)
            for memory, terms in keywords.terms_of(store, Indexed.MEMORY, batch).items()
        }
        earlier = {memory: _preceding(own[memory], following) for memory in found}
        with store.write():
            worth.learn(store, project, found)
            habits.put(store, project, earlier)
        if ids[start + _BATCH :]:
            store.give_way()
    worth.set_learned_to(store, project, interaction, weighing)


def _share(values: list[float]) -> float:
    """Return the mean of one value for each session, the latest first, which counts the most."""
    weights = [_FADING**age for age in range(len(values))]
    return sum(map(mul, values, weights)) / sum(weights)


def _likelihood(terms: set[str], own: list[Trigger], sessions: list[_Footprint]) -> float:
    words = _share([len(terms & session.terms) for session in sessions]) / max(1, len(terms))
    fired = _share([any(map(session.calls.fires, own)) for session in sessions])
    if all(trigger.derived for trigger in own):  # a rule that names a tool holds without it too
        fired = max(fired, _WITHOUT_TRIGGERS)
    seen = math.sqrt(words * (_LEAST + fired))
    files = [trigger for trigger in own if trigger.role == Role.FILE]
    if files and not any(any(map(session.calls.fires, files)) for session in sessions):
        seen *= _UNTOUCHED
    count = len(sessions)
    return (seen * count + worth.UNKNOWN * _PRIOR_SESSIONS) / (count + _PRIOR_SESSIONS)


def _habits(store: Store, project: int, sessions: list[_Footprint]) -> dict[str, Lookup]:
    """Return the commands that usually follow each command, by the name of that."""
    runs: Counter[str] = Counter()
    successions: Counter[tuple[str, str]] = Counter()
    for session in sessions:
        runs.update(session.runs)
        successions.update(session.successions)
    checkout, following = _checkout(store, project), defaultdict(list)
    for (first, second), count in successions.most_common(_MOST_HABITS):
        if count >= max(_SEEN_AT_LEAST, _USUALLY * (runs[first] + _PRIOR_RUNS)):
            following[first].append(action_of(checkout, "shell", second, []))
    return {name: Lookup(actions) for name, actions in following.items()}


def _preceding(own: list[Trigger], following: dict[str, Lookup]) -> list[str]:
    """Return the names of the commands after which one of these triggers usually fires."""
    commands = [trigger for trigger in own if trigger.role == Role.COMMAND]
    if not commands:
        return []
    return [name for name, later in following.items() if any(map(later.fires, commands))]


def _checkout(store: Store, project: int) -> Checkout:
    return Checkout(projects.path_of(store, project) or "/")


def _recent(store: Store, project: int, up_to: int) -> list[_Footprint]:
    checkout = _checkout(store, project)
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
    calls = [(row.tool_kind, row.target) for row in rows if row.tool_kind and row.target]
    actions = {
        (kind, target): action_of(checkout, kind, target, target.split("\n"))
        for kind, target in set(calls)
    }
    names = {call: habits.names_in(action) for call, action in actions.items()}
    steps = [names[call] for call in calls if names[call]]
    return _Footprint(
        {term for own in terms.values() for term in own},
        Lookup(actions.values()),
        Counter(name for step in steps for name in step),
        Counter(_successions(steps)),
    )


def _successions(steps: list[set[str]]) -> Iterator[tuple[str, str]]:
    """Yield each command with each other one that a later call soon ran."""
    for place, step in enumerate(steps, 1):
        later = set().union(*steps[place : place + _SOON]) - step
        yield from product(sorted(step), sorted(later))
