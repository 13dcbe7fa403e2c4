"""The pages, each with the actions of its forms. Importing a module adds its routes."""

from ..routing import ROUTES
from . import (
    audit,
    batches,
    choices,
    context,
    graph,
    guards,
    history,
    memories,
    memory,
    overview,
    review,
)

__all__ = [
    "ROUTES",
    "audit",
    "batches",
    "choices",
    "context",
    "graph",
    "guards",
    "history",
    "memories",
    "memory",
    "overview",
    "review",
]
