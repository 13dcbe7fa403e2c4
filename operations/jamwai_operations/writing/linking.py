"""Linking memories, and having one replace another."""

from typing import TypedDict

from jamwai_core.choices import choice, optional_choice
from jamwai_core.memories import (
    links,
    saving,
)
from jamwai_core.memories.links import Edge, Relation
from jamwai_core.memories.memory import (
    Memory,
)

from .. import sharing
from ..request_context import RequestContext

Unlinked = TypedDict("Unlinked", {"from": int, "to": int, "removed": int})


def link(request: RequestContext, *, source: int, target: int, relation: str) -> Edge:
    """Link two memories. With the relation `supersedes`, the source replaces the target."""

    def write() -> Edge:
        chosen = choice("relation", relation, Relation)
        if chosen is Relation.SUPERSEDES:
            supersede(request, request.memory(source), request.memory(target))
        else:
            links.link(request.store, request.memory(source), request.memory(target), chosen)
        return {"from": source, "to": target, "relation": chosen}

    return request.once("link", write)


def unlink(
    request: RequestContext, *, source: int, target: int, relation: str | None = None
) -> Unlinked:
    """Remove the link of one relation between two memories, or all their links."""

    def write() -> Unlinked:
        chosen = optional_choice("relation", relation, Relation)
        removed = links.unlink(
            request.store, request.memory(source), request.memory(target), chosen
        )
        return {"from": source, "to": target, "removed": removed}

    return request.once("unlink", write)


def supersede(request: RequestContext, new: Memory, old: Memory) -> None:
    """Have one stored memory replace another, and take over its guards and its shared file."""
    links.link(request.store, new, old, Relation.SUPERSEDES)
    heir = saving.inherit_guards(request.store, new, [old])
    sharing.follow_edit(request, new, heir)
    sharing.follow_replacement(request, old, heir)
    request.announce("superseded", new.id, old.id)
