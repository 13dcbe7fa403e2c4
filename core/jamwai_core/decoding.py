"""Text files as people save them."""

import json
from pathlib import Path
from typing import TextIO

from .errors import InvalidInput

MAX_BYTES = 2**30
# Without a list to choose from, a short Thai text is taken for another language.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp874", "cp1252", "cp1251"]


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InvalidInput(f"{path} is {size:,} bytes and the limit is 1 GB. Split it first.")


def read_text(path: Path) -> str:
    """Read a whole file, with every kind of line end as a newline."""
    from charset_normalizer import from_path

    try:
        check_size(path)
        found = from_path(path, cp_isolation=_ENCODINGS).best()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error
    if found is None:
        raise InvalidInput(f"{path} is not a text file.")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")


def open_json(path: Path) -> TextIO:
    """Open JSON or JSON lines for streaming. A torn character does not spoil the rest."""
    try:
        check_size(path)
        with path.open("rb") as file:
            head = file.read(4)
        encoding = json.detect_encoding(head) if any(head) else "utf-8"  # a crash leaves NULs
        return path.open(encoding=encoding, errors="replace")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error
