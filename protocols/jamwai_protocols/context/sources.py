"""Where memories come from. A source offers its best first, and `SOURCES` says when it is asked."""

from collections.abc import Callable, Iterator

from jamwai_core import profile
from jamwai_core.history.injections import Moment
from jamwai_core.memories import hot_cache, record
from jamwai_core.search import ranking
from jamwai_core.store import Store

from ..rendering import sections_line
from .occasion import Choice, Occasion, Omission, Section, Seen, Why, offer

Source = Callable[[Store, Occasion, Seen], Iterator[Choice | Omission]]
_MOST_RELEVANT, _MOST_LESSONS, _MOST_RETRACTED, _NEWEST = 3, 2, 40, 5


def notes(_store: Store, occasion: Occasion, _seen: Seen) -> Iterator[Choice]:
    yield from (Choice(Section.NOTES, line) for line in occasion.notes)
    yield from (Choice(Section.NOTES, "", memory, "phrase") for memory in occasion.known)


def changes(store: Store, occasion: Occasion, seen: Seen) -> Iterator[Choice]:
    """Retract what was given and is no longer served, and give again what has been reworded."""
    current = {one.id: one for one in record.served_among(store, occasion.project, seen.held)}
    if gone := [one for one in seen.held if one not in current][:_MOST_RETRACTED]:
        ids = ", ".join(f"#{one}" for one in gone)
        yield Choice(Section.NOTES, f"No longer true, disregard: {ids}", retracts=gone)
    for memory in current.values():
        if memory.digest != seen.held[memory.id]:
            yield offer(Section.REWORDED, memory, "reworded", 400)


def pins(store: Store, occasion: Occasion, _seen: Seen) -> Iterator[Choice]:
    for memory in hot_cache.pinned(store, occasion.project):
        yield offer(Section.PINNED, memory, "pinned", 400)


def hot(store: Store, occasion: Occasion, _seen: Seen) -> Iterator[Choice]:
    if not occasion.forgetting:
        for memory, reason in hot_cache.items(store, occasion.project):
            yield offer(Section.HOT, memory, reason, 200)


def standing(store: Store, occasion: Occasion, seen: Seen) -> Iterator[Choice]:
    """The profile, with the hot cache after its newest preferences."""
    known = profile.of(store, occasion.project)
    by_age = sorted(known.preferences, key=lambda one: (one.created_at, one.id), reverse=True)
    for memory in known.preferences:
        if memory in by_age[:_NEWEST]:
            yield offer(Section.PREFERENCES, memory, "profile", 240)
    yield from hot(store, occasion, seen)
    yield from (offer(Section.LESSONS, memory, "profile", 300) for memory in known.lessons)
    yield from (offer(Section.PREFERENCES, memory, "profile", 240) for memory in known.preferences)
    if occasion.moment is Moment.START and (line := sections_line(known.sections)):
        yield Choice(Section.TOPICS, line)


def relevant(store: Store, occasion: Occasion, seen: Seen) -> Iterator[Choice | Omission]:
    """What bears on the prompt."""
    for found in occasion.searches:
        hits = [hit for hit in found.hits if hit.memory not in occasion.known]
        against = {
            hit.memory.id: seen.objection(store, hit.memory, occasion.project) for hit in hits
        }
        best = found.worth_saying([hit for hit in hits if not against[hit.memory.id]])
        chosen = ranking.precedence(store, best[:_MOST_RELEVANT])
        for hit in (*chosen, *(hit for hit in hits if hit not in chosen)):
            is_use = hit in chosen and found.is_strong(hit)
            choice = offer(Section.RELEVANT, hit.memory, hit.reason, 380, hit.score, is_use=is_use)
            yield choice if hit in chosen else Omission(choice, against[hit.memory.id] or Why.WEAK)


def lessons(_store: Store, occasion: Occasion, seen: Seen) -> Iterator[Choice]:
    """What bears on a failed call."""
    hits = {hit.memory.id: hit for found in occasion.searches for hit in found.for_an_error()}
    fresh = [hit for hit in hits.values() if hit.memory.id not in seen.held]
    for hit in fresh[:_MOST_LESSONS]:
        yield offer(Section.FOR_AN_ERROR, hit.memory, hit.reason, 300, hit.score)


# The earlier a source stands, the earlier it gets its share of the budget.
SOURCES: dict[Moment, tuple[Source, ...]] = {
    Moment.START: (pins, standing),
    Moment.RESUME: (pins, standing),
    Moment.PROMPT: (notes, changes, relevant, hot),
    Moment.ERROR: (lessons,),
    Moment.HOT_CACHE: (changes, hot),
}
