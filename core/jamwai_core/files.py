"""The data folder and owner-only files. On the hook's warm path, so it avoids even pathlib."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    StrPath = str | os.PathLike[str]

    class ProcessOptions(TypedDict, total=False):
        """Options of `subprocess.Popen`."""

        creationflags: int
        start_new_session: bool


NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0  # subprocess.CREATE_NO_WINDOW


def data_folder() -> str:
    """Return `JAMWAI_HOME`, or else this platform's usual data folder. It may not exist."""
    if chosen := os.environ.get("JAMWAI_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    platform: str = sys.platform
    if platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local")
    elif platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(base, "jamwai")


def private_folder(path: StrPath) -> None:
    """Create a folder and its missing parents, each owner-only."""
    if not os.path.isdir(path):
        private_folder(os.path.dirname(os.path.abspath(path)))
        os.makedirs(path, mode=0o700, exist_ok=True)


def private_opener(path: StrPath, flags: int) -> int:
    """Open a file for `open`, making it owner-only if it is new."""
    return os.open(path, flags, 0o600)


class Replacement:
    """`with Replacement(path) as file:` writes a file whole or not at all, owner-only."""

    def __init__(self, path: StrPath) -> None:
        """Choose a temporary name beside the file, without writing anything."""
        self.path = os.fspath(path)
        self.partial = f"{self.path}.{os.urandom(4).hex()}.partial"

    def __enter__(self) -> Replacement:
        """Create any missing folders, and open the temporary file."""
        private_folder(os.path.dirname(os.path.abspath(self.path)))
        self.file = open(self.partial, "wb", opener=private_opener)
        return self

    def write(self, text: str) -> None:
        """Append text as UTF-8. A character that cannot be encoded becomes `?`."""
        self.file.write(text.encode("utf-8", "replace"))

    def __exit__(self, failure: object, *_: object) -> None:
        """Move the temporary file into place, or delete it if the block failed."""
        try:
            with self.file:
                self.file.flush()
                os.fsync(self.file.fileno())
            if failure is None:
                os.replace(self.partial, self.path)
        finally:
            remove(self.partial)


def write_private(path: StrPath, text: str) -> None:
    """Write an owner-only file, whole or not at all."""
    with Replacement(path) as file:
        file.write(text)


def remove(path: StrPath) -> None:
    """Delete a file if it exists."""
    try:  # noqa: SIM105  (contextlib is slow to import)
        os.unlink(path)
    except FileNotFoundError:
        pass


def is_on(value: str) -> bool:
    """Return whether a setting's value means on. Every word that does not mean off does."""
    return value.strip().lower() not in ("0", "off", "false", "no", "n", "f")


def switch(name: str) -> bool | None:
    """Return the value of an on/off environment variable, or None if it is not set."""
    value = os.environ.get(name, "").strip()
    return is_on(value) if value else None


def detached(platform: str = sys.platform) -> ProcessOptions:
    """Return the options of `subprocess.Popen` for a child that outlives this process."""
    new_group = 0x200  # subprocess.CREATE_NEW_PROCESS_GROUP
    if platform == "win32":
        return {"creationflags": NO_WINDOW | new_group}
    return {"start_new_session": True}


def signature_of(path: StrPath) -> str:
    """Return what changes whenever a file does, or nothing if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
