"""Text files as people save them: UTF-8, with a BOM, UTF-16, UTF-32, Thai Windows-874 or Western Windows-1252."""

import codecs
import re
from pathlib import Path
from typing import TextIO

from .errors import InvalidInput

MAX_BYTES = 2**30
_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InvalidInput(f"{path} is {size:,} bytes and the limit is 1 GB. Split it first.")


def open_text(path: Path) -> TextIO:
    """Open for streaming, with every kind of line end read as a newline."""
    try:
        check_size(path)
        return path.open(encoding=_encoding(path), errors="replace")
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        block = file.read(2**18)
        for mark, name in _BOMS:
            if block.startswith(mark):
                return name
        if b"\0" in block[:4096] and not block.lstrip(b"\0\n").startswith(
            b'{"'
        ):  # a crash leaves NULs in a log
            return _wide(path, block[:4096])
        while block and block.isascii():  # the first byte that tells may be far in
            block = file.read(2**18)
        block += file.read(4096)
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(block)
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    if sound >= broken:  # one torn character does not make a file another encoding
        return "utf-8"
    # Thai letters come in runs; Western accented letters stand alone among ASCII ones.
    runs = re.findall(rb"[\xa1-\xfb]+", block)
    return (
        "cp874"
        if sum(len(run) for run in runs if len(run) > 2) * 2 > sum(map(len, runs))
        else "cp1252"
    )


def _wide(path: Path, head: bytes) -> str:
    """UTF-16 without a BOM: in Latin and Thai text nearly every second byte is 0x00 or 0x0E."""
    for name, high, low in (
        ("utf-16-le", head[1::2], head[0::2]),
        ("utf-16-be", head[0::2], head[1::2]),
    ):
        if high.count(0) + high.count(0x0E) > 0.7 * len(high) and low.count(0) < 0.05 * len(low):
            return name
    raise InvalidInput(f"{path} is not a text file.")
