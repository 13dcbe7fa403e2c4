"""Where a repository keeps its shared memories, and which files there count."""

from pathlib import Path

from ..errors import InvalidInput
from ..guards.guard import SHARED_FOLDER

FOLDER = SHARED_FOLDER
MOST_FILES = 1000
LARGEST = 64_000  # bytes


def folder_in(tree: Path) -> Path:
    """Return a checkout's folder of shared memories. A link in its place is refused."""
    folder = tree / FOLDER
    if folder.resolve() != folder:
        raise InvalidInput("memory_fields.file_link", folder=FOLDER)
    return folder


def is_memory_file(name: str) -> bool:
    """Return whether a file of this name in the folder is read as a memory."""
    return name.lower().endswith(".md") and name.lower() != "readme.md"
