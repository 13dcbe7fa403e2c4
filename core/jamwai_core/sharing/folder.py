"""Where a repository keeps its shared memories, which files count, and how a commit names one."""

import re
from pathlib import Path, PurePosixPath

from ..errors import InvalidInput
from ..guards.guard import SHARED_FOLDER

FOLDER = SHARED_FOLDER
MOST_FILES = 1000
LARGEST = 64_000  # bytes
_TRAILER = re.compile(r"(?im)^Jamwai-Allow:[ \t]*(.+)$")


def folder_in(tree: Path) -> Path:
    """Return a checkout's folder of shared memories. A link in its place is refused."""
    folder = tree / FOLDER
    if folder.resolve() != folder:
        raise InvalidInput("memory_fields.file_link", folder=FOLDER)
    return folder


def is_memory_file(name: str) -> bool:
    """Return whether a file of this name in the folder is read as a memory."""
    return name.lower().endswith(".md") and name.lower() != "readme.md"


def is_excused_by(message: str, file: str) -> bool:
    """Return whether a commit's trailer names a shared file, by its path, its name or its stem."""
    return any(
        re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", named)
        for named in _TRAILER.findall(message)
        for name in (PurePosixPath(file).name, PurePosixPath(file).stem)
    )
