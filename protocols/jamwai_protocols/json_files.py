"""Other programs' JSON configuration: reading it, and writing it back as it was laid out."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput

from .wire import Json

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Layout(TypedDict):
    """A file with its strings emptied, from which `laid_out` gives the same bytes again."""

    frame: str
    escaped: bool


def layout_of(path: Path) -> Layout | None:
    if not path.exists():
        return None
    text = path.read_bytes().decode("utf-8", "replace")
    return {"frame": _STRING.sub('""', text), "escaped": "\\u" in text}


def laid_out(value: Json, layout: Layout | None) -> str:
    """Return the value as text, in the old layout if that still fits."""
    if layout:
        strings = iter(_STRING.findall(json.dumps(value, ensure_ascii=layout["escaped"])))
        text = _STRING.sub(lambda _: next(strings, '""'), layout["frame"])
        with suppress(ValueError):
            if json.loads(text.lstrip("\ufeff").strip() or "{}") == value:
                return text
    return json_text(value)


def json_text(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def read_object(path: Path) -> Json:
    advice = "so nothing was changed. Correct it first."
    try:
        found = json.loads(read_text(path).strip() or "{}") if path.exists() else {}
    except ValueError as error:
        raise InvalidInput(f"{path} is not valid JSON ({error}), {advice}") from error
    if not isinstance(found, dict):
        raise InvalidInput(f"{path} does not hold a JSON object, {advice}")
    return found
