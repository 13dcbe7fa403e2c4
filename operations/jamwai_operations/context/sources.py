"""Where memories come from. A source offers its best first, and `SOURCES` says when it is asked."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from jamwai_core.actions import ecosystems
from jamwai_core.history.injections import Moment
from jamwai_core.memories import hot_cache, pool, record
from jamwai_core.memories.memory import Origin
from jamwai_core.search import ranking
from jamwai_core.search.ranking import Hit, Ranking
from jamwai_core.storage.store import Store

from ..rendering import MemoryLine, shown_whole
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
from .triggering import foreseen, triggered

Source = Callable[[Store, SelectionRequest, Seen], Iterator[Choice | Omission]]
_MOST_RELEVANT, _MOST_LESSONS, _MOST_RETRACTED = 3, 2, 40
_WIDTH = 600  # characters of one memory in an opening
_SHORTEST_LINE, _PAGE = 12, 60
_OF_A_DOCUMENT = 0.04
# What a match has to score beyond the usual threshold after a long opening.
_AT_THE_FIRST_PROMPT, _AT_LATER_PROMPTS, _BY_KEYWORDS = 0.06, 0.18, 0.06
_PER_WORTH, _USUAL_WORTH = 0.06, 0.06
_CLEAR = 0.5  # a score that is always enough
_LOOKED_AT = 200  # with more memories left than this, one is taken to be of use


def notes(store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer the notes of a phrase or a command, and mark the memories that they show as given."""
    ids = shown_whole(request.notes)
    shown = {own.id: own for own in record.served_among(store, request.project, ids)} if ids else {}
    for line in request.notes:
        memory = shown.get(line.memory) if isinstance(line, MemoryLine) else None
        yield Choice(Section.NOTES, line, memory, "phrase" if memory else "")
    yield from (Choice(Section.NOTES, "", memory, "phrase") for memory in request.known)


def closing_notes(_store: Store, request: SelectionRequest, _seen: Seen) -> Iterator[Choice]:
    """Offer the request's notes as the last lines of an opening."""
    yield from (Choice(Section.CLOSING, line) for line in request.notes)


def changes(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice]:
    """Retract what was given and is no longer served, and give again what has been reworded."""
    current = {
        memory.id: memory
        for project in (request.project, *seen.elsewhere)
        for memory in record.served_among(store, project, seen.held)
    }
    lost = [id for id in seen.held if id not in current]
    if said := [id for id in lost if id in request.ended]:
        yield Choice(Section.NOTES, "", retracts=said)
    if gone := [id for id in lost if id not in said][:_MOST_RETRACTED]:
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
    ids = pool.worthiest(
        store, request.project, store.settings.opening_characters // _SHORTEST_LINE
    )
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


def _best_hits(
    store: Store, request: SelectionRequest, seen: Seen, found: Ranking, hits: list[Hit]
) -> list[Hit]:
    """Return the few hits that are to be given unasked, with those that the model has already."""
    least = _least_scores(store, request, seen, found)
    good = [
        hit
        for hit in (hits if seen.had_long_opening else ranking.near_the_best(hits))
        if _as_a_match(hit).score >= least(hit)
    ]
    best = [*(hit for hit in hits if hit.settles and hit not in good), *good]
    first = best[:_MOST_RELEVANT]
    if not seen.had_long_opening:
        return first
    # Most of the best hits were in the opening, and must not take the places of the others.
    lacking = [hit for hit in best if hit.memory.id not in seen.held][:_MOST_RELEVANT]
    return [hit for hit in best if hit in first or hit in lacking]


def _least_scores(
    store: Store, request: SelectionRequest, seen: Seen, found: Ranking
) -> Callable[[Hit], float]:
    """Return what each hit has to score to be given unasked.

    A memory that missed a long opening is seldom needed, so it has to match better, and the more
    so the less it is worth. The first prompt says what the session is about, so it is believed
    sooner, and a long one is not held against it.
    """
    if not seen.had_long_opening:
        return lambda _: found.threshold
    if not found.semantic:
        return lambda _: found.threshold + _BY_KEYWORDS
    margin = _AT_THE_FIRST_PROMPT if request.sets_the_task else _AT_LATER_PROMPTS
    worths = pool.worth_of(store, request.project, (hit.memory.id for hit in found.hits))

    def least(hit: Hit) -> float:
        credit = _PER_WORTH * math.log(worths.get(hit.memory.id, _USUAL_WORTH) / _USUAL_WORTH)
        return min(found.usual_threshold + margin - credit, _CLEAR)

    return least


def _as_a_match(hit: Hit) -> Hit:
    """Take a little from the score of a document's text, which was not written to be a memory."""
    is_document = hit.memory.origin is Origin.FILE and not hit.memory.shared
    return replace(hit, score=hit.score - _OF_A_DOCUMENT) if is_document else hit


def relevant(store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice | Omission]:
    """Offer the memories that match the prompt well enough, and name the rest as omitted."""
    for found in request.searches:
        hits = [hit for hit in found.hits if hit.memory not in request.known]
        against = {
            hit.memory.id: seen.objection(store, hit.memory, request.project) for hit in hits
        }
        fitting = [hit for hit in hits if not against[hit.memory.id]]
        chosen = ranking.precedence(store, _best_hits(store, request, seen, found, fitting))
        chosen.sort(key=lambda hit: bool(hit.memory.stale))
        for hit in (*chosen, *(hit for hit in hits if hit not in chosen)):
            is_use = hit in chosen and found.is_strong(hit)
            choice = offer(Section.RELEVANT, hit.memory, hit.reason, 380, hit.score, is_use=is_use)
            yield (
                choice
                if hit in chosen
                else Omission(choice, against[hit.memory.id] or OmissionReason.WEAK)
            )


def could_add(store: Store, project: int | None, seen: Seen) -> bool:
    """Return whether any memory is left that a prompt could bring into a context."""
    ids = pool.other_than(store, project, seen.held, _LOOKED_AT + 1)
    if len(ids) > _LOOKED_AT:
        return True
    pages = (record.served_among(store, project, page) for page in (ids[:1], ids[1:]))
    return any(not seen.objection(store, memory, project) for page in pages for memory in page)


def lessons(_store: Store, request: SelectionRequest, seen: Seen) -> Iterator[Choice]:
    """Offer the lessons that match a failed call's error, less those already given."""
    hits = {hit.memory.id: hit for found in request.searches for hit in found.for_an_error()}
    fresh = [hit for hit in hits.values() if hit.memory.id not in seen.held]
    for hit in fresh[:_MOST_LESSONS]:
        yield offer(Section.FOR_AN_ERROR, hit.memory, hit.reason, 300, hit.score)


# The earlier a source stands, the earlier it gets its share of the budget.
SOURCES: dict[Moment, tuple[Source, ...]] = {
    Moment.START: (pins, closing_notes, standing),
    Moment.PROMPT: (notes, changes, relevant, foreseen, hot),
    Moment.ERROR: (notes, lessons, triggered, foreseen),
    Moment.TRIGGER: (notes, triggered, foreseen, first_touch),
    Moment.HOT_CACHE: (changes, hot),
}
