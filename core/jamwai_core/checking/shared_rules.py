"""A repository's shared memories, read straight from its files or from a commit."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath

from .. import decoding
from ..errors import InvalidInput
from ..guards.guard import Guard
from ..messages import Message
from ..projects.repository import Place, required_git
from ..sharing import parsing
from ..sharing.folder import FOLDER, LARGEST, MOST_FILES, folder_in, is_memory_file


@dataclass(frozen=True)
class SharedRule:
    """One shared file. `problem` says why a guard of it, or with no `content` all, is lost."""

    file: str  # from the repository's root
    content: str = ""
    guards: Sequence[Guard] = ()
    problem: Message | None = None
    until: str | None = None  # after that day it has no guards


def _rule(name: str, data: bytes) -> SharedRule:
    file = f"{FOLDER}/{name}"
    try:
        if len(data) > LARGEST:
            raise InvalidInput("memory_fields.file_too_large", most=LARGEST)
        parsed = parsing.parse(decoding.decode(data, file))
        guards, until = parsed.all_guards(), parsed.until()
        has_ended = until is not None and until < date.today().isoformat()
        in_force = () if has_ended else guards
        return SharedRule(file, parsed.content, in_force, parsed.guard_slip, until)
    except InvalidInput as error:
        return SharedRule(file, problem=error.message)


def _limited(names: list[str]) -> list[str]:
    if len(names) > MOST_FILES:
        raise InvalidInput("checking.too_many_files", folder=FOLDER, most=MOST_FILES)
    return sorted(names)


def on_disk(tree: Path) -> list[SharedRule]:
    """Return the shared memories of a checkout, in the order of their files' names."""
    folder = folder_in(tree)
    paths = (path for path in folder.glob("*") if is_memory_file(path.name) and path.is_file())
    names = [path.name for path in paths if path.resolve().parent == folder.resolve()]
    rules = []
    for name in _limited(names):
        with open(folder / name, "rb") as file:
            rules.append(_rule(name, file.read(LARGEST + 1)))
    return rules


def at_commit(place: Place, commit: str) -> list[SharedRule]:
    """Return the shared memories that a commit holds."""
    listed = required_git(place, "ls-tree", "-z", commit, "--", f"{FOLDER}/")
    blobs = {}
    for entry in filter(None, listed.decode(errors="replace").split("\0")):
        about, _, path = entry.partition("\t")
        if about.startswith("100") and is_memory_file(name := PurePosixPath(path).name):
            blobs[name] = about.split()[2]
    names = _limited(list(blobs))
    wanted = "".join(f"{blobs[name]}\n" for name in names).encode()
    output, start, rules = required_git(place, "cat-file", "--batch", given=wanted), 0, []
    for name in names:
        head_end = output.index(b"\n", start)
        end = head_end + 1 + int(output[start:head_end].split()[2])
        rules.append(_rule(name, output[head_end + 1 : end]))
        start = end + 1
    return rules
