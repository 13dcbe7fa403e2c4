"""Looking at one file on disk, and at the clock by which the system dates files."""

import os
import stat
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ..decoding import source_text
from ..guards.situation import LARGEST_FILE
from ..projects.git_changes import ABSENT, blob_hash

_COARSE_CLOCK = 5  # Linux's CLOCK_REALTIME_COARSE


class Look(NamedTuple):
    """A file's state, as far as it shows without reading the file."""

    signature: str
    changed_at: int  # nanoseconds; for a file that is gone, when its folder last changed
    size: int = 0
    is_plain: bool = False


class Contents(NamedTuple):
    """What a file holds."""

    digest: str
    text: str | None  # None if it is binary or too large


def now() -> int:
    """Return the time in nanoseconds, by the clock with which a file would be dated now.

    On Linux that clock runs a few milliseconds behind the exact one.
    """
    if sys.platform == "linux":
        return time.clock_gettime_ns(_COARSE_CLOCK)
    return time.time_ns()


def _changed_at(status: os.stat_result) -> int:
    """Unlike the time of modification, the time of change cannot be kept by a copy or a move."""
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def look(path: Path) -> Look:
    """Return a file's signature, and when it last changed."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        folder = next((parent for parent in path.parents if os.path.isdir(parent)), None)
        return Look(ABSENT, _changed_at(folder.stat()) if folder else 0)
    signature = f"{_changed_at(status)} {status.st_mtime_ns} {status.st_size}"
    return Look(signature, _changed_at(status), status.st_size, stat.S_ISREG(status.st_mode))


def read(path: Path, seen: Look) -> Contents:
    """Return a file's hash and text. One that is not read is known by its signature."""
    if not seen.is_plain:
        return Contents(seen.signature, "")
    try:
        data = path.read_bytes() if seen.size <= LARGEST_FILE else None
    except OSError:
        data = None
    if data is None:
        return Contents(seen.signature, None)
    return Contents(blob_hash(data), source_text(data))
