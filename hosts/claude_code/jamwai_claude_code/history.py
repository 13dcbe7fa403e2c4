"""What `import` can take from Claude Code: its transcripts and its built-in memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from jamwai_core.decoding import open_json, read_text
from jamwai_core.memories.memory import Draft, Kind
from jamwai_distill import markdown
from jamwai_protocols.host_kit.transcript import (
    Entry,
    FileRead,
    Found,
    Note,
    files_in,
    is_database,
    read_files,
)

from . import transcripts
from .setup import config_folder

_KINDS = {"user": Kind.PREFERENCE, "feedback": Kind.PREFERENCE}
_HEAD = 2**20  # characters, by which a file is recognised


def default_paths() -> list[Path]:
    """Return the folder of Claude Code's projects, if it has any."""
    folder = config_folder() / "projects"
    return [folder] if any(folder.glob("*/*")) else []


def recognises(path: Path) -> bool:
    """Return whether the path holds transcripts or memory. Any JSON lines may pass for them."""
    if path.is_dir():
        return any(path.rglob("*.jsonl")) or bool(_memory_folders(path))
    if is_database(path):
        return False
    with open_json(path) as file:
        lines = file.read(_HEAD).lstrip().split("\n")
    if path.suffix != ".jsonl":
        return transcripts.is_row(lines[0])
    return any(map(transcripts.is_row, lines)) or any(
        isinstance(found, Entry) for found in transcripts.read(path)
    )


def read(path: Path, known: list[str]) -> Iterator[Found]:
    """Yield the transcripts under a path, and then the notes of its memory folders."""
    yield from read_files(files_in(path, "*.jsonl"), transcripts.read)
    for folder in _memory_folders(path) if path.is_dir() else ():
        notes = partial(_notes, directory=_project_directory(folder, known))
        for found in read_files(files_in(folder, "*.md"), notes):
            if isinstance(found, FileRead) and found.file.name == "MEMORY.md":
                found.is_empty = False  # an index that only links to the notes has lost nothing
            yield found


def _memory_folders(root: Path) -> list[Path]:
    return [
        folder
        for folder in (root, *root.rglob("memory"))
        if (folder / "MEMORY.md").is_file()
        or (folder.is_dir() and folder.name == "memory" and folder.parent.parent.name == "projects")
    ]


def _project_directory(folder: Path, known: list[str]) -> str | None:
    """Return its path, or failing that a name. None for a folder taken out of `projects/`."""
    slug = folder.parent.name
    rows = read_files(folder.parent.glob("*.jsonl"), transcripts.read)
    launched = (row.directory for row in rows if isinstance(row, Entry) and row.directory)
    if (found := next(launched, None)) or folder.parent.parent.name != "projects":
        return found
    fitting = {path for path in known if _slug(path) == slug}
    fitting = fitting or set(_folders_named(slug, Path(folder.absolute().anchor)))
    return fitting.pop() if len(fitting) == 1 else slug.strip("-")  # several fit, so none is meant


def _slug(path: str) -> str:
    """Name a project's folder as Claude Code does."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _folders_named(slug: str, under: Path) -> Iterator[str]:
    with suppress(OSError):
        for path in under.iterdir():
            if _slug(str(path)) == slug:
                yield str(path)
            elif slug.startswith(f"{_slug(str(path))}-"):
                yield from _folders_named(slug, path)


def _notes(path: Path, directory: str | None) -> Iterator[Note]:
    document = read_text(path)
    kind = markdown.front_matter_field(document, "type")
    for text in markdown.notes(document, one_topic=path.name != "MEMORY.md"):
        draft = Draft(text, _KINDS.get(kind, Kind.FACT), source=f"Claude Code memory: {path.name}")
        yield Note(draft, directory, personal=kind == "user")
