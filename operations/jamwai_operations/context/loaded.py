"""The instruction files that a host has loaded by itself, whose text needs no repeating."""

import re
from contextlib import suppress
from pathlib import Path

from jamwai_core.errors import InvalidInput
from jamwai_core.projects.repository import locate
from jamwai_core.sharing import published

from ..wire import Loads

_INCLUDE = re.compile(rb"(?<![\w`])@(?:\./)?([\w./-]+\.md)")
_READ = 100_000  # bytes


def loaded_files(directory: str, groups: Loads, *, with_includes: bool) -> set[str]:
    """Return the instruction files that a host loads, as paths from the checkout's root.

    Each item that `publish` has written into one of them is in the set too.
    """
    if not groups or not (place := locate(directory)):
        return set()
    paths = [path for group in groups for path in _first_that_exists(place.tree, group)]
    loaded = {path.relative_to(place.tree).as_posix() for path in paths}
    for path in paths:
        if path.is_symlink():
            loaded.add(path.readlink().as_posix())
        elif with_includes and path.is_file():
            folder = path.parent.relative_to(place.tree)
            names = _INCLUDE.findall(path.read_bytes()[:_READ])
            loaded.update((folder / name.decode()).as_posix() for name in names)
    for path in [place.tree / name for name in loaded]:
        with suppress(OSError, InvalidInput):  # a host cannot load what cannot be read
            loaded |= published.items_in(published.read(path)) if path.is_file() else set()
    return loaded


def _first_that_exists(root: Path, patterns: list[str]) -> list[Path]:
    return next(filter(None, (list(root.glob(pattern)) for pattern in patterns)), [])
