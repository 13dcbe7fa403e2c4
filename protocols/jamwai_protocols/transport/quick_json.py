"""JSON for the hook's warm path, by the C module behind `json`.

`json` itself imports `re`, and the two take nearly as long as starting Python does.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Reading:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def loads(data: bytes) -> Any:
    """Parse UTF-8 JSON. Invalid bytes are replaced, and invalid JSON raises `ValueError`."""
    text = data.decode(errors="replace").removeprefix("\ufeff").strip()
    try:
        value, end = _json.make_scanner(_Reading)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError, RecursionError):  # its own error needs `json` to be loaded
        end = -1
    if end != len(text):
        raise ValueError("It is not JSON.")
    return value


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON.")


def dumps(value: object, *, only_ascii: bool = True) -> str:
    """Return a value as JSON on one line."""
    strings = _json.encode_basestring_ascii if only_ascii else _json.encode_basestring
    sort_keys, skip_keys, allow_nan = False, False, True
    encode = _json.make_encoder(
        {}, _refuse, strings, None, ": ", ", ", sort_keys, skip_keys, allow_nan
    )
    return "".join(encode(value, 0))
