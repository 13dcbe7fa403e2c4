"""The files that `find` would hand to `-delete`, `-exec` or `xargs`."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch, fnmatchcase
from itertools import islice, pairwise, takewhile

from .spellings import is_flag

_MOST_ENTRIES = 20_000
_NOT_WALKED = (".git", "node_modules", ".venv")
# With one of these, names alone do not tell what is found. The check on disk then decides.
_UNCLEAR = {"-not", "!", "-prune", "-empty", "-regex", "-iregex", "-newer", "-size", "-mtime"}


def roots(words: Sequence[str]) -> list[str]:
    """Return the folders in which a `find` command looks."""
    return list(takewhile(lambda word: not is_flag(word) and word != "(", words[1:])) or ["."]


def found(words: Sequence[str], folder: str) -> Iterator[str]:
    """Yield what a `find` command that runs in a folder would find, as it would name them."""
    if _UNCLEAR.intersection(words):
        return
    options = list(pairwise(words))
    tests = [(test, glob) for test, glob in options if test in ("-name", "-iname", "-path")]
    settings = dict(options)
    deepest = int(depth) if (depth := settings.get("-maxdepth", "")).isdigit() else _MOST_ENTRIES
    combine = any if {"-o", "-or"}.intersection(words) else all
    entries = (entry for root in roots(words) for entry in _walk(folder, root, deepest))
    for path, is_folder in islice(entries, _MOST_ENTRIES):
        is_of_type = settings.get("-type") != ("f" if is_folder else "d")
        if is_of_type and combine(_passes(path, test, glob) for test, glob in tests):
            yield path


def _passes(path: str, test: str, glob: str) -> bool:
    if test == "-iname":
        return fnmatch(os.path.basename(path).lower(), glob.lower())
    return fnmatchcase(path if test == "-path" else os.path.basename(path), glob)


def _walk(folder: str, path: str, depth: int) -> Iterator[tuple[str, bool]]:
    try:
        entries = list(os.scandir(os.path.join(folder, path))) if depth else []
    except (OSError, ValueError):
        return
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        yield f"{path}/{entry.name}", is_folder
        if is_folder and entry.name not in _NOT_WALKED:
            yield from _walk(folder, f"{path}/{entry.name}", depth - 1)
