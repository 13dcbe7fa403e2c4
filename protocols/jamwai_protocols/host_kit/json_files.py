"""Other programs' JSON: reading it, and changing one entry while every other byte stays."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_operations.wire import Json

from .plan import Plan

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_TOKEN = re.compile(rf"{_STRING.pattern}|[^\s,:]")
Step = str | re.Pattern[str]  # a key of an object, or what an item of a list holds


class Layout(TypedDict):
    """A file with its strings emptied, from which `laid_out` gives the same bytes again."""

    frame: str
    escaped: bool


class JsonSpan(NamedTuple):
    """Says where a member or an item stands in the text. An item's `start` is its `value`."""

    key: str | None
    start: int
    value: int
    end: int


def laid_out(text: str, layout: Layout) -> bytes:
    """Return the document in an earlier layout, or as it is if that no longer fits."""
    value = json.loads(text)
    strings = iter(_STRING.findall(json.dumps(value, ensure_ascii=layout["escaped"])))
    filled = _STRING.sub(lambda _: next(strings, '""'), layout["frame"])
    with suppress(ValueError):
        if json.loads(filled.lstrip("\ufeff").strip() or "{}") == value:
            text = filled
    return text.encode("utf-8", "surrogateescape")


def json_text(value: Json) -> str:
    """Return the content of a JSON file of our own."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def parse_object(text: str, path: Path) -> Json:
    """Parse the text of a file that has to hold an object. A blank one counts as empty."""
    try:
        found = json.loads(text if text.strip() else "{}")
    except ValueError as error:
        raise InvalidInput("setup.not_json", path=str(path), cause=str(error)) from error
    if not isinstance(found, dict):
        raise InvalidInput("setup.not_a_json_object", path=str(path))
    return found


def read_object(path: Path, *keys: str) -> Json:
    """Return the object under these keys, or an empty one. Comments in the file are skipped."""
    text = Plan().read_text(path)
    text = re.sub(rf"({_STRING.pattern})|//.*|/\*[\s\S]*?\*/", r"\1", text)
    return lookup(parse_object(text, path), *keys)


def lookup(table: Json, *keys: str) -> Json:
    """Return the table under these keys, or an empty one if something else or nothing is there."""
    for key in keys:
        table = table[key] if isinstance(table.get(key), dict) else {}
    return table


def children(text: str, parent: JsonSpan) -> list[JsonSpan]:
    """List the members of an object, or the items of a list, in valid JSON."""
    spans, at = [], parent.value + 1
    while (token := _TOKEN.search(text, at)) and token[0] not in "]}":
        key, start = None, token.start()
        if text[parent.value] == "{":
            key, token = json.loads(token[0]), _TOKEN.search(text, token.end()) or token
        at = json.JSONDecoder().raw_decode(text, token.start())[1]
        spans.append(JsonSpan(key, start, token.start(), at))
    return spans


def trail(text: str, steps: Sequence[Step], path: Path) -> list[JsonSpan]:
    """Return the root and then what each step leads to, as far as the document has them."""
    start = text.index("{")
    spans = [JsonSpan(None, start, start, len(text.rstrip()))]
    for step in steps:
        is_key = isinstance(step, str)
        if text[spans[-1].value] != ("{" if is_key else "["):
            problem = "setup.not_an_object" if is_key else "setup.not_a_list"
            raise InvalidInput(problem, name=spans[-1].key, path=str(path))
        matches = [
            span
            for span in children(text, spans[-1])
            if (span.key == step if isinstance(step, str) else step.search(text, *span[2:]))
        ]
        if not matches:
            break
        spans.append(matches[-1])
    return spans


def _new_line(text: str, depth: int) -> str:
    return ("\r\n" if "\r\n" in text else "\n") + "  " * depth


def rendered(text: str, value: object, depth: int) -> str:
    """Return a value as it is written this many levels deep in the document."""
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", _new_line(text, depth))


def inserted(text: str, spans: list[JsonSpan], steps: Sequence[Step], value: object) -> str:
    """Add the value at the end of the last span, inside whatever tables it still lacks."""
    depth = len(spans)
    for step in reversed(steps[depth:]):
        value = {step: value} if isinstance(step, str) else [value]
    key = f"{json.dumps(steps[depth - 1])}: " if text[spans[-1].value] == "{" else ""
    member = _new_line(text, depth) + key + rendered(text, value, depth)
    if others := children(text, spans[-1]):
        return f"{text[: others[-1].end]},{member}{text[others[-1].end :]}"
    at = spans[-1].value + 1
    return text[:at] + member + _new_line(text, depth - 1) + text[at:]


def removed(text: str, spans: list[JsonSpan]) -> str:
    """Take the last span out of the document. This is the exact inverse of `inserted`."""
    *parents, span = spans
    siblings = children(text, parents[-1])
    if at := siblings.index(span):
        return text[: siblings[at - 1].end] + text[span.end :]
    if len(siblings) > 1:
        return text[: span.start] + text[siblings[1].start :]
    rest = text[span.end :].removeprefix(_new_line(text, len(parents) - 1))
    return text[: parents[-1].value + 1] + rest
