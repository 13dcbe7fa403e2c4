"""Several saves or updates in one call. Each stands by itself, so a bad one spoils no other."""

from collections.abc import Callable
from dataclasses import replace

from jamwai_core.errors import InvalidInput, NotFound

from ..rendering import StoredText, safe
from ..request_context import RequestContext
from . import schemas

_LISTS = {"memories", "updates"}
_MOST_ITEMS = 100
_ROOM_FOR_DETAILS = 4000  # characters, beyond each item's first line


def items_of(tool: schemas.Tool) -> list[object] | None:
    """Return the items of a call's list, or None if it has none."""
    if isinstance(tool, schemas.Remember):
        return tool.memories if tool.memories or not (tool.content or tool.value) else None
    if isinstance(tool, schemas.UpdateMemory):
        return tool.updates if tool.updates or tool.id is None else None
    return None


def run_each(
    tool: schemas.Tool,
    items: list[object],
    request: RequestContext,
    act: Callable[[schemas.Tool, RequestContext], list[str]],
) -> list[str]:
    """Run each item as a call of its own, and say how each went. It is an error if all fail."""
    if len(items) > _MOST_ITEMS:
        raise InvalidInput(f"Nothing was changed. Give at most {_MOST_ITEMS} items in one call.")
    beside = tool.model_dump(exclude_unset=True, exclude=_LISTS)
    if beside.keys() & {"content", "value", "id"}:  # so it is an item too, and no default
        items, beside = [*items, beside], {}
    lines: list[str] = []
    room, failures = _ROOM_FOR_DETAILS, 0
    for number, item in enumerate(items, 1):
        try:
            own, unused = _checked(tool.name, beside, item)
            head, *details = act(own, replace(request, id=f"{request.id}:{number}"))
        except (InvalidInput, NotFound) as error:
            lines.append(f"Item {number} was not carried out: {safe(str(error), 600)}")
            failures += 1
            continue
        details = _brief(details, is_save=tool.name == schemas.Remember.name)
        room -= sum(map(len, details))
        head += f" Not used: {safe(', '.join(unused), 80)}." if unused else ""
        lines += [head, *(details if room > 0 else ())]
    if items and failures == len(items):
        raise InvalidInput(" ".join(lines))
    return lines or ["The list is empty, so nothing was changed."]


def _checked(name: str, beside: dict[str, object], item: object) -> tuple[schemas.Tool, list[str]]:
    """Read an item, with what stood beside the list as its defaults."""
    if isinstance(item, str) and name == schemas.Remember.name:
        item = {"content": item}
    if not isinstance(item, dict) or item.keys() & _LISTS:
        raise InvalidInput("Each item is an object with the fields of a single call.")
    if name == schemas.Remember.name and "correction" in item:
        name = schemas.SaveLesson.name
    tool = schemas.checked(name, {**beside, **item})
    return tool, schemas.unused(tool, item)


def _brief(details: list[str], *, is_save: bool) -> list[str]:
    """Leave out an updated memory's own text, and all but the closest to a saved one."""
    memories = [line for line in details if isinstance(line, StoredText) and line.startswith("#")]
    dropped = memories[1:] if is_save else memories
    return [line for line in details if line not in dropped]
