"""A JSON document read as a stream, whatever its encoding."""

from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import ijson

from jamwai_core.decoding import open_json
from jamwai_core.errors import InvalidInput
from jamwai_operations.wire import Json

_DEEPEST = 100


class _Utf8:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        return self._file.read(size).encode("utf-8", "replace")


def outline(path: Path) -> Json:
    """Return the top-level keys, with their values if plain. A torn file fails here."""
    top: Json = {}
    try:
        with open_json(path, errors="strict") as file:
            depth, key = 0, ""
            for event, value in ijson.basic_parse(_Utf8(file), use_float=True):
                if depth == 1 and event == "map_key":
                    key = value
                elif depth == 1 and not event.startswith("end_"):
                    top[key] = value
                depth += event.startswith("start_") - event.startswith("end_")
                if depth > _DEEPEST:
                    raise InvalidInput("importing.too_deep", path=str(path), levels=_DEEPEST)
    except UnicodeError:
        raise InvalidInput("files.mixed_encodings", path=str(path)) from None
    except (ijson.JSONError, OverflowError) as error:
        said = error.args[0]  # bytes, when the parser's excerpt ends inside a character
        cause = (
            (said.decode(errors="replace") if isinstance(said, bytes) else str(said))
            .splitlines()[0]
            .rstrip(".")
        )
        raise InvalidInput("importing.torn_json", path=str(path), cause=cause) from None
    return top


def rows(path: Path, table: str) -> Iterator[Json]:
    """Yield the items of the list at a dotted path, without loading the whole file."""
    with open_json(path) as file:
        yield from ijson.items(_Utf8(file), f"{table}.item", use_float=True)
