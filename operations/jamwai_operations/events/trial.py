"""Trying a prompt as the hook would take it in a new session, without changing anything."""

from collections.abc import Mapping
from typing import TypedDict, final

from jamwai_core.memories import lookup
from jamwai_core.memories.memory import Memory, MemoryJson
from jamwai_core.projects import projects
from jamwai_core.search import learning
from jamwai_core.search.ranking import HitJson
from jamwai_distill import changes, statements
from jamwai_distill.phrases import Intent

from ..context.choices import OmissionReason, Section
from ..context.selection import Selection
from ..request_context import RequestContext
from ..wire import Reply
from . import prompt as prompts
from . import wording
from .previews import Withheld, withheld
from .rehearsal import HostTraits, rehearsing

# The other phrases write a file or start long work, which no rollback would take back.
_TRIED = (
    *(Intent.NONE, Intent.REMEMBER, Intent.FORGET, Intent.RESTORE, Intent.ALLOW, Intent.APPROVE),
    *(Intent.HANDOFF, Intent.STATUS, Intent.SEARCH_HISTORY),
)


@final
class Miss(MemoryJson):
    """A memory that matches a prompt and would not be given."""

    score: float
    reason: str  # why it matches
    why_not: str


class Explained(TypedDict):
    """What a prompt would be taken for, and what it would bring."""

    intent: str
    payload: str | None
    standing_rule: bool
    replaces: MemoryJson | None
    results: list[HitJson]  # what the prompt itself brings
    near_misses: list[Miss]
    withheld: list[Withheld]
    context: str  # all that would be given, with the hot cache
    tried: bool  # if not, `context` is not known
    threshold: float
    semantic: bool
    enabled: bool


def explain(
    request: RequestContext,
    *,
    prompt: str,
    host: HostTraits | None = None,
    hosts: Mapping[str, HostTraits] | None = None,
    after_opening: bool = False,
) -> Explained:
    """Try a prompt as a session's first. Without `after_opening` its context holds nothing yet."""
    reading, newest = prompts.read(request, prompt), lookup.last_id(request.store)
    # This embeds the prompt before the rehearsal takes the write lock.
    found = prompts.search(request, reading.text)
    semantic = found.semantic  # the hook spares the model when there is nothing left to add
    is_tried = reading.phrase.intent in _TRIED
    reply, opened, chosen = (
        _rehearse(request, prompt, host, after_opening=after_opening)
        if is_tried
        else (Reply(), [], [])
    )
    old = _replaced(request, reading)
    replaced = [hit for hit in found.hits if hit.memory == old]  # the rehearsal no longer finds it
    found = next((search for own in chosen for search in own.occasion.searches), found)
    hits = {
        hit.memory.id: hit.json() for hit in (*replaced, *found.hits) if hit.memory.id <= newest
    }
    results = [hits.pop(memory.id) for memory in _brought(chosen) if memory.id in hits]
    reasons = {
        omission.choice.memory.id: omission.why
        for selection in chosen
        for omission in selection.left_out
        if omission.choice.memory
    }
    reasons |= {memory.id: OmissionReason.HELD for own in opened for memory in own.memories}
    reasons |= {hit.memory.id: OmissionReason.REPLACED for hit in replaced}
    given = [memory for own in chosen for memory in own.memories]
    return {
        "intent": reading.phrase.intent,
        "payload": reading.phrase.payload or None,
        "standing_rule": statements.standing_rule(reading.said) is not None,
        "replaces": old.json() if old else None,
        "results": results,
        "near_misses": [
            {**hit, "why_not": reasons.get(memory, OmissionReason.WEAK)}
            for memory, hit in hits.items()
        ],
        "withheld": withheld(request, given, hosts or {}),
        "context": reply.get("context", ""),
        "tried": is_tried,
        "threshold": round(found.threshold, 3),
        "semantic": semantic,
        "enabled": projects.is_enabled(request.store, request.here, request.folder),
    }


def _rehearse(
    request: RequestContext, prompt: str, host: HostTraits | None, *, after_opening: bool
) -> tuple[Reply, list[Selection], list[Selection]]:
    """Return the reply to a prompt, the selections of the opening, and those for the prompt."""
    if after_opening:
        learning.refresh(request.store, request.here)
    with rehearsing(request, host) as session:
        opened = session.start()[1] if after_opening else []
        reply, chosen = session.send({"kind": "prompt", "text": prompt, "loads": session.loads})
    return reply, opened, chosen


def _brought(selections: list[Selection]) -> list[Memory]:
    """Return the memories that a prompt's own words bring, which the hot cache is not among."""
    known = [memory for selection in selections for memory in selection.occasion.known]
    choices = (choice for selection in selections for choice in selection.given)
    return known + [own.memory for own in choices if own.memory and own.section is not Section.HOT]


def _replaced(request: RequestContext, reading: prompts.Reading) -> Memory | None:
    if reading.phrase.intent is Intent.NONE:
        return wording.replaced(request, reading.said)
    if reading.phrase.intent is not Intent.REMEMBER:
        return None
    statement = reading.phrase.payload
    change = changes.replaced_by(
        request.store, statement, request.here, also_global_from=request.here
    )
    return change.old if change and change.certain else None
