"""The error log that `jamwai doctor` shows. It holds causes and ids, never users' text."""

import os
import sys
import time
import traceback

from .errors import JamwaiError
from .files import private_folder, private_opener
from .messages import render
from .privacy.redact import redact

MAX_BYTES = 256_000


def log_path(home: str | os.PathLike[str]) -> str:
    """Return the path of the error log in a data folder."""
    return os.path.join(home, "logs", "errors.log")


def describe(error: BaseException, language: str = "en") -> str:
    """Return an error as it may be logged.

    Our own and the system's errors are given in full. Any other may quote a user, so only its type
    and place are given.
    """
    if isinstance(error, JamwaiError):
        return render(error.message, language) or type(error).__name__
    if isinstance(error, OSError):
        return str(error) or type(error).__name__
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(
        f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in reversed(frames)
    )
    return f"{type(error).__name__} at {places}"


def log(home: str | os.PathLike[str], where: str, problem: str | BaseException) -> None:
    """Append one redacted line to the error log, or to stderr if the log cannot be written."""
    text = problem if isinstance(problem, str) else describe(problem)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = f"{now} {where}: {' '.join(redact(text).split())[:600]}\n"
    path = log_path(home)
    try:
        private_folder(os.path.dirname(path))
        if os.path.exists(path) and os.path.getsize(path) > MAX_BYTES:
            os.replace(path, path + ".1")
        with open(path, "a", encoding="utf-8", errors="replace", opener=private_opener) as file:
            file.write(line)
    except OSError:
        sys.stderr.write(f"jamwai: {line}")


def recent(home: str | os.PathLike[str], since: str) -> list[str]:
    """Return the lines of the error log from a time onward. A rotated log is not read."""
    try:
        with open(log_path(home), encoding="utf-8", errors="replace") as file:
            return [line.rstrip() for line in file if line >= since]
    except (FileNotFoundError, NotADirectoryError):
        return []
