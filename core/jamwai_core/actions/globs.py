"""File patterns, which read as in `.gitignore`, with `{a,b}` for alternatives.

One with a slash starts at the project's root, one without matches at any depth, and a folder
covers all that is in it.
"""

import re
from fnmatch import fnmatchcase
from functools import lru_cache

import bracex

ANY_FILE = "*"
_WILD = re.compile(r"[*?[]")
_MOST_ALTERNATIVES = 64
Segments = tuple[str, ...]


@lru_cache(maxsize=20_000)
def _alternatives(pattern: str) -> tuple[Segments, ...]:
    found = []
    for one in bracex.expand(pattern.replace("\\", "/"), limit=_MOST_ALTERNATIVES):
        segments = tuple(part for part in one.split("/") if part not in ("", "."))
        found.append(segments if "/" in one.rstrip("/") else ("**", *segments))
    return tuple(found)


def _fits(pattern: str, name: str) -> bool:
    return pattern == name or fnmatchcase(name, pattern)  # `[id]` may be a folder's real name


def _reached(pattern: Segments, path: list[str]) -> list[set[int]]:
    """Return how far into the pattern one can be, before the path and after each of its parts."""

    def past_stars(places: set[int]) -> set[int]:
        for place, part in enumerate(pattern):
            if part == "**" and place in places:
                places.add(place + 1)
        return places

    steps = [past_stars({0})]
    for name in path:
        open_places = [place for place in steps[-1] if place < len(pattern)]
        staying = {place for place in open_places if pattern[place] == "**"}
        moving = {place + 1 for place in open_places if _fits(pattern[place], name)}
        steps.append(past_stars(staying | moving))
    return steps


def matches(pattern: str, path: str) -> bool:
    """`path` is from the project's root, with forward slashes, or absolute if it lies outside."""
    names = path.strip("/").split("/")
    for segments in _alternatives(pattern):
        if path.startswith(("/", "~")) and not pattern.startswith(("/", "~")):
            continue
        if any(len(segments) in places for places in _reached(segments, names)[1:]):
            return True
    return False


def lies_under(pattern: str, folder: str) -> bool:
    """Return whether the pattern names something inside this folder, and nowhere else."""
    names = [name for name in folder.strip("/").split("/") if name != "."]
    return any(
        len(segments) > len(names)
        and "**" not in segments[: max(1, len(names))]
        and all(
            _fits(part, name) or _fits(name, part)
            for part, name in zip(segments, names, strict=False)
        )
        for segments in _alternatives(pattern)
    )


def anchors(pattern: str) -> set[str]:
    """Return what a pattern is looked up by: each path that matches has one of these."""

    def of(segments: Segments) -> str:
        plain = [part for part in segments if not _WILD.search(part)]
        suffix = re.search(r"\.\w+$", segments[-1]) if segments else None
        return plain[-1] if plain else f"*{suffix[0]}" if suffix else ANY_FILE

    return set(map(of, _alternatives(pattern)))


def anchors_of_path(path: str) -> set[str]:
    names = path.split("/")
    return {*names, *(f"*.{name.rpartition('.')[2]}" for name in names if "." in name), ANY_FILE}


def specificity(pattern: str) -> int:
    """Count the named parts. A named file counts for more than its folders."""
    segments = _alternatives(pattern)[0]
    named = sum(bool(re.search(r"\w", part.partition("*.")[0])) for part in segments)
    return (
        named + 2 if segments and "." in segments[-1] and not _WILD.search(segments[-1]) else named
    )


def fault(pattern: str) -> str | None:
    """Return why a pattern cannot be used."""
    if pattern.count("[") != pattern.count("]") or pattern.count("{") != pattern.count("}"):
        return "a bracket or a brace is not closed"
    try:
        alternatives = _alternatives(pattern)
    except bracex.ExpansionLimitException:
        return f"it has over {_MOST_ALTERNATIVES} alternatives"
    if any(not "".join(segments).strip("*?.") for segments in alternatives):
        return "it would match nearly every file"
    return None
