"""What a search needs: the store, and the model if this process has it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..storage.store import Store

if TYPE_CHECKING:
    from ..semantic.engine import Engine


@dataclass(frozen=True)
class Searcher:
    """A store and its engine. Without one, or while its index is down, search is by keywords."""

    store: Store
    engine: Engine | None = None

    @property
    def ready_engine(self) -> Engine | None:
        """Return the engine if it can answer now, or else None."""
        return self.engine if self.engine and self.engine.ready else None
