"""Adding and removing a memory's guards, one at a time."""

from collections.abc import Mapping

from jamwai_core.errors import InvalidInput
from jamwai_core.guards import reading

from . import guards, writing
from .request_context import RequestContext
from .writing import Changed


def add(
    request: RequestContext, *, id: int, guard: Mapping[str, object], replacing: int | None = None
) -> Changed:
    """Add a guard, or put it in place of a numbered one. `past` says how it would have done."""
    new, kept = reading.read(guard), list(request.memory(id).guards)
    if replacing is None:
        kept = [*(own for own in kept if own.digest != new.digest), new]
    else:
        kept[_place(id, replacing, len(kept))] = new
    changed = writing.edit(request, id=id, actions={"guards": kept})
    if "past" not in changed:  # it had that guard already
        changed["past"] = guards.tried(request, [new], changed["content"])
    return changed


def remove(request: RequestContext, *, id: int, number: int | None = None) -> Changed:
    """Remove the guard with a number, counted from 1, or all of them. The memory stays."""
    kept = list(request.memory(id).guards)
    if number is None:
        kept.clear()
    else:
        del kept[_place(id, number, len(kept))]
    return writing.edit(request, id=id, actions={"guards": kept})


def _place(memory: int, number: int, count: int) -> int:
    if not 1 <= number <= count:
        raise InvalidInput("guards.no_such", id=memory, number=number)
    return number - 1
