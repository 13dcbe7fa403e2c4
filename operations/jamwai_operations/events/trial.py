"""Trying a prompt as the hook would take it in a new context, without changing anything."""

from collections.abc import Mapping
from typing import TypedDict

from jamwai_core.memories.memory import Memory, MemoryJson
from jamwai_core.projects import projects
from jamwai_core.search.ranking import HitJson
from jamwai_distill import changes, statements
from jamwai_distill.phrases import Intent

from ..context.choices import Section
from ..context.selection import PROMPT, Budget, select
from ..request_context import RequestContext
from . import prompt as prompts
from . import wording
from .commands import CommandResult
from .previews import Reader, Withheld, seen_by, withheld


class Explained(TypedDict):
    intent: str
    payload: str | None
    standing_rule: bool
    replaces: MemoryJson | None
    results: list[HitJson]  # what the prompt itself brings
    near_misses: list[HitJson]
    withheld: list[Withheld]
    context: str  # all that would be given, with the hot cache
    threshold: float
    semantic: bool
    enabled: bool


def explain(
    request: RequestContext,
    *,
    prompt: str,
    host: Reader | None = None,
    hosts: Mapping[str, Reader] | None = None,
) -> Explained:
    reading, enabled = (
        prompts.read(request, prompt),
        projects.is_enabled(request.store, request.here, request.folder),
    )
    old = _replaced(request, reading)
    is_ordinary = reading.phrase.intent is Intent.NONE and old is None
    outcome = wording.doubt_about(request, reading.said) if is_ordinary else CommandResult([])
    occasion = prompts.occasion_of(request, reading, outcome)
    selection = select(
        request.store, occasion, seen_by(request, host), Budget(PROMPT if enabled else 0)
    )
    found = occasion.searches[0] if occasion.searches else prompts.search(request, reading.text)
    hits = {hit.memory.id: hit.json() for hit in found.hits}
    brought = [one.memory for one in selection.given if one.section is Section.RELEVANT]
    results = [hits.pop(one.id) for one in (*occasion.known, *brought) if one and one.id in hits]
    return {
        "intent": reading.phrase.intent,
        "payload": reading.phrase.payload or None,
        "standing_rule": statements.standing_rule(reading.said) is not None,
        "replaces": old.json() if old else None,
        "results": results,
        "near_misses": list(hits.values()),
        "withheld": withheld(request, selection.memories, hosts or {}),
        "context": selection.text,
        "threshold": round(found.threshold, 3),
        "semantic": found.semantic,
        "enabled": enabled,
    }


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
