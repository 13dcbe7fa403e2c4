"""Where memories come from. A source offers its best first, and `SOURCES` says when it is asked."""

from collections.abc import Callable, Iterator

from jamwai_core.actions import ecosystems
from jamwai_core.history.injections import Moment
from jamwai_core.indexes import triggers, worth
from jamwai_core.memories import hot_cache, record
from jamwai_core.memories.memory import Origin, Scope
from jamwai_core.search import ranking
from jamwai_core.storage.store import Store

from .choices import (
    Choice,
    Omission,
    OmissionReason,
    Section,
    Seen,
    SelectionRequest,
    group_of,
    offer,
)

Source = Callable[[Store, SelectionRequest, Seen], Iterator[Choice | Omission]]
_MOST_RELEVANT, _MOST_LESSONS, _MOST_RETRACTED = 3, 2, 40
_WIDTH = 600  # characters of one memory in an opening
_SHORTEST_LINE, _PAGE = 12, 60
_MANY, _AFTER_AN_OPENING, _OF_A_DOCUMENT = 25, 0.05, 0.04
_MOST_TRIGGERED = 3  # for one call


def notes(_store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer the notes of a phrase or a command, and mark the memories that they show as given."""
    yield from (Choice(Section.NOTES, line) for line in request.notes)
    yield from (Choice(Section.NOTES, "", memory, "phrase") for memory in request.known)


def closing_notes(_store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer the request's notes as the last lines of an opening."""
    yield from (Choice(Section.CLOSING, line) for line in request.notes)


def changes(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice]:
    """Retract what was given and is no longer served, and give again what has been reworded."""
    current = {
        memory.id: memory for memory in record.served_among(store, request.project, seen.held)
    }
    if gone := [id for id in seen.held if id not in current][:_MOST_RETRACTED]:
        ids = ", ".join(f"#{id}" for id in gone)
        yield Choice(Section.NOTES, f"No longer true, disregard: {ids}", retracts=gone)
    for memory in current.values():
        if memory.digest != seen.held[memory.id]:
            yield offer(Section.REWORDED, memory, "reworded", 400)


def pins(store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer every pinned memory."""
    for memory in hot_cache.pinned(store, request.project):
        yield offer(Section.PINNED, memory, "pinned", _WIDTH)


def hot(store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer the hot cache, unless the user is asking to forget something."""
    if not request.forgetting:
        for memory, reason in hot_cache.items(store, request.project):
            yield offer(Section.HOT, memory, reason, 200)


def standing(store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice | Omission]:
    """Offer the hot cache, and then every other memory in order of its worth."""
    for memory, reason in hot_cache.items(store, request.project):
        if memory.origin is not Origin.FILE and not memory.pinned:
            yield offer(group_of(memory), memory, reason, _WIDTH)
    ids = worth.ranked(store, request.project, store.settings.opening_characters // _SHORTEST_LINE)
    for start in range(0, len(ids), _PAGE):
        for memory in record.served_among(store, request.project, ids[start : start + _PAGE]):
            choice = offer(group_of(memory), memory, "worth", _WIDTH)
            named = set() if memory.project else ecosystems.named_in(memory.text)
            if named and request.ecosystems and named.isdisjoint(request.ecosystems):
                yield Omission(choice, OmissionReason.OTHER_TOOLS)
            elif not memory.pinned:
                yield choice


def first_touch(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice | Omission]:
    """Offer what would open a session in a repository, less the global memories."""
    for source in (pins, standing) if request.is_first_touch else ():
        for offered in source(store, request, seen):
            if isinstance(offered, Choice) and offered.memory and offered.memory.project:
                yield offered


def triggered(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice | Omission]:
    """Offer the memories that the calls' commands and files trigger.

    Stated triggers come before derived ones, then the more specific, then the worthier memory.
    """
    project, taken = request.project or 0, set(seen.held)
    for action in request.actions:
        fired = [
            firing
            for firing in triggers.fired_by(store, project, action)
            if firing.memory not in taken
        ]
        worths = worth.of(store, project, (firing.memory for firing in fired))
        fired.sort(
            key=lambda firing: (firing.derived, -firing.specificity, -worths.get(firing.memory, 0))
        )
        best = {firing.memory: firing for firing in reversed(fired)}
        given = 0
        for memory in record.served_among(
            store, project, [firing.memory for firing in fired][:_PAGE]
        ):
            if memory.scope is Scope.PROJECT and memory.project != project:
                continue  # a parent folder sees it, but only calls in its own repository fire it
            choice = offer(Section.TRIGGERED, memory, str(best[memory.id]), 480)
            objection = seen.objection(store, memory, project)
            if objection or given == _MOST_TRIGGERED:
                yield Omission(choice, objection or OmissionReason.OUTRANKED)
            else:
                given += 1
                taken.add(memory.id)
                yield choice


def relevant(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice | Omission]:
    """Offer the memories that match the prompt well enough, and name the rest as omitted."""
    for found in request.searches:
        hits = [hit for hit in found.hits if hit.memory not in request.known]
        against = {
            hit.memory.id: seen.objection(store, hit.memory, request.project) for hit in hits
        }
        fitting = [hit for hit in hits if not against[hit.memory.id]]
        # A memory that missed a long opening is seldom needed, so it has to match better.
        least = found.threshold + (_AFTER_AN_OPENING if len(seen.held) > _MANY else 0)
        best = [
            hit
            for hit in found.worth_saying(fitting)
            if hit.score
            >= least + _OF_A_DOCUMENT * (hit.memory.origin is Origin.FILE and not hit.memory.shared)
        ]
        best = [*(hit for hit in fitting if hit.settles and hit not in best), *best]
        chosen = ranking.precedence(store, best[:_MOST_RELEVANT])
        chosen.sort(key=lambda hit: bool(hit.memory.stale))
        for hit in (*chosen, *(hit for hit in hits if hit not in chosen)):
            is_use = hit in chosen and found.is_strong(hit)
            choice = offer(Section.RELEVANT, hit.memory, hit.reason, 380, hit.score, is_use=is_use)
            yield (
                choice
                if hit in chosen
                else Omission(choice, against[hit.memory.id] or OmissionReason.WEAK)
            )


def lessons(_store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice]:
    """Offer the lessons that match a failed call's error, less those already given."""
    hits = {hit.memory.id: hit for found in request.searches for hit in found.for_an_error()}
    fresh = [hit for hit in hits.values() if hit.memory.id not in seen.held]
    for hit in fresh[:_MOST_LESSONS]:
        yield offer(Section.FOR_AN_ERROR, hit.memory, hit.reason, 300, hit.score)


# The earlier a source stands, the earlier it gets its share of the budget.
SOURCES: dict[Moment, tuple[Source, ...]] = {
    Moment.START: (pins, closing_notes, standing),
    Moment.PROMPT: (notes, changes, relevant, hot),
    Moment.ERROR: (notes, lessons, triggered),
    Moment.TRIGGER: (notes, triggered, first_touch),
    Moment.HOT_CACHE: (changes, hot),
}
