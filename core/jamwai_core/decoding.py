"""Text files as people save them."""

from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import TextIO

from .errors import InvalidInput

MAX_BYTES = 2**30
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Without a list to choose from, a short Thai text is taken for another language.
_ENCODINGS = ["ascii", *_UNICODE, "cp874", "cp1252", "cp1251"]
_JSON_HEAD = 4096  # bytes


def check_size(path: Path) -> None:
    """Refuse a file that is over the limit, before any of it is read."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InvalidInput("files.too_large", path=str(path), size=size)


def _encoding(data: bytes, allowed: list[str]) -> str | None:
    """Return the encoding of these bytes, or None if they look binary."""
    import chardet  # it is slow to start, and most hooks read no file

    found = chardet.detect(
        data, include_encodings=allowed, max_bytes=MAX_BYTES, no_match_encoding="utf-8"
    )
    return found["encoding"]


def read_text(path: Path) -> str:
    """Read a whole file, with every kind of line end as a newline."""
    try:
        check_size(path)
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise InvalidInput("files.cannot_read", path=str(path), cause=error.strerror) from error


def decode(data: bytes, name: str) -> str:
    """Return the text of a file's bytes, with every kind of line end as a newline."""
    if not (encoding := _encoding(data, _ENCODINGS)):
        raise InvalidInput("files.not_text", path=name)
    try:
        return TextIOWrapper(BytesIO(data), encoding).read()
    except UnicodeError as error:
        raise InvalidInput("files.mixed_encodings", path=name) from error


def source_text(data: bytes) -> str | None:
    """Return the text of a file in a repository, or None if it is binary."""
    encoding = _encoding(data, _ENCODINGS)
    return data.decode(encoding, "replace") if encoding else None


def open_json(path: Path, errors: str = "replace") -> TextIO:
    """Open JSON or JSON lines for streaming.

    A torn character, or the NUL bytes that a crash leaves, spoil only their own line. A file that
    is used whole or not at all is opened with `errors="strict"`.
    """
    try:
        check_size(path)
        with path.open("rb") as file:
            encoding = _encoding(file.read(_JSON_HEAD), _UNICODE)
        return path.open(encoding=encoding or "utf-8", errors=errors)
    except OSError as error:
        raise InvalidInput("files.cannot_read", path=str(path), cause=error.strerror) from error
