"""Regular expressions. They run on RE2, in linear time, since a repository can supply them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from ..errors import Unavailable
from ..messages import Message, message
from .changes import Line

_LARGEST_PROGRAM = 4000  # RE2's instructions; time grows with this, times the text's length
_CHUNK = 3000  # characters that are searched at once, between looks at the clock
_OVERLAP = 300  # of two pieces of a line that is longer than that


class _Compiled(Protocol):
    programsize: int

    def search(self, text: bytes) -> object: ...


@lru_cache(maxsize=2000)
def _compiled(pattern: str) -> _Compiled:
    """Raise ValueError for a pattern that RE2 refuses."""
    try:
        import re2  # only some guards need it, and musl has no wheel of it
    except ImportError as error:
        raise Unavailable("patterns.no_re2") from error

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        compiled: _Compiled = re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        cause = error.args[0]
        raise ValueError(
            cause.decode(errors="replace") if isinstance(cause, bytes) else cause
        ) from None
    return compiled


def fault(pattern: str) -> Message | None:
    """Return why a regular expression cannot be used."""
    try:
        compiled = _compiled(pattern)
    except ValueError as error:
        return message("patterns.not_re2", cause=str(error))
    if compiled.programsize > _LARGEST_PROGRAM:
        return message("patterns.too_large")
    is_empty = compiled.search(b"") and compiled.search(b"any text")
    return message("patterns.every_text") if is_empty else None


def _is_in(pattern: str, text: str) -> bool:
    return bool(_compiled(pattern).search(text.encode(errors="replace")))


def first_match(patterns: Sequence[str], text: str, has_time: Callable[[], bool]) -> str | None:
    """Return the first pattern that is found in a text, where `^` is the start of the text.

    A long text is searched in pieces, so that the search can end when time is up.
    """
    for start in range(0, max(1, len(text) - _OVERLAP), _CHUNK - _OVERLAP):
        end = start + _CHUNK
        # The marks keep `^` and `$` from matching where a piece was cut.
        piece = ("\0" if start else "") + text[start:end] + ("\0" if end < len(text) else "")
        for pattern in patterns:
            if not has_time():
                return None
            if _is_in(pattern, piece):
                return pattern
    return None


def matching_lines(
    patterns: Sequence[str], lines: Sequence[Line], has_time: Callable[[], bool]
) -> Iterator[tuple[Line, str]]:
    """Yield each line in which a pattern is found, with that pattern."""
    for chunk in _chunks(lines):
        text = "\n".join(line.text for line in chunk)
        likely = [
            pattern
            for pattern in patterns
            if len(chunk) == 1
            or "\\A" in pattern
            or "\\z" in pattern
            or (has_time() and _is_in(f"(?m){pattern}", text))
        ]
        for line in chunk if likely else ():
            if found := first_match(likely, line.text, has_time):
                yield line, found


def _chunks(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    start = size = 0
    for place, line in enumerate(lines):
        if size and size + len(line.text) > _CHUNK:
            yield lines[start:place]
            start, size = place, 0
        size += len(line.text) + 1
    if lines:
        yield lines[start:]
