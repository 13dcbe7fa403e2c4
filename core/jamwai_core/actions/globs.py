"""File patterns, which read as in `.gitignore`, with `{a,b}` for alternatives.

One with a slash starts at the project's root, one without matches at any depth, and a folder
covers all that is in it. In a list, `!` leaves files out, and the last match decides.
"""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import lru_cache

import bracex

from ..messages import Message, message

ANY_FILE = "*"
_WILD = re.compile(r"[*?[]")
_PIECE = re.compile(r"(?P<stars>\*+)(?P<next>[^*]*)|\[!?\]?[^\]]*\]|.", re.S)
_EXPRESSION = re.compile(r"^!?\^|\w\$$|[*+]\\\.|\||\.\+")
_END = translate("x").removeprefix("(?s:x)")  # what `translate` closes an expression with
_MOST_ALTERNATIVES, _MOST_DOUBLE_STARS = 64, 4
Segments = tuple[str, ...]


def spelt_out(pattern: str) -> list[str]:
    """Return the patterns that one with `{a,b}` stands for."""
    return bracex.expand(pattern, limit=_MOST_ALTERNATIVES) if "{" in pattern else [pattern]


@lru_cache(maxsize=20_000)
def _alternatives(pattern: str) -> tuple[Segments, ...]:
    found = []
    for spelt in spelt_out(pattern.replace("\\", "/")):
        whole = os.path.expanduser(spelt).replace("\\", "/")
        segments = tuple(part for part in whole.split("/") if part not in ("", "."))
        found.append(segments if "/" in whole.rstrip("/") else ("**", *segments))
    return tuple(found)


def _fits(pattern: str, name: str) -> bool:
    return pattern == name or fnmatchcase(name, pattern)  # `[id]` may be a folder's real name


def _expression(part: str) -> str:
    """Return the regular expression for one part of a pattern, with the slash that ends it."""
    if part == "**":
        return "(?:[^/]+/)*"
    return f"(?:{re.escape(part)}|{_PIECE.sub(_piece, part)})/"  # `[id]` may be a folder's name


def _piece(found: re.Match[str]) -> str:
    piece = found[0]
    if found["stars"]:  # taking the nearest match for good keeps the time linear
        following = _PIECE.sub(_piece, found["next"])
        return f"[^/]*{following}" if found.end() == len(found.string) else f"(?>[^/]*?{following})"
    if piece.startswith("[") and piece != "[":
        return f"(?!/){translate(piece).removesuffix(_END)}"
    return "[^/]" if piece == "?" else re.escape(piece)


@lru_cache(maxsize=20_000)
def _compiled(pattern: str) -> re.Pattern[str]:
    spelt = ("".join(map(_expression, segments)) for segments in _alternatives(pattern))
    return re.compile("|".join(spelt))


def matches(pattern: str, path: str) -> bool:
    """Return whether one pattern covers a path.

    `path` is from the project's root, with forward slashes, or absolute if it lies outside.
    """
    if path.startswith(("/", "~")) and not pattern.startswith(("/", "~")):
        return False
    return bool(_compiled(pattern).match(f"{path.strip('/')}/"))


def positive(patterns: Sequence[str]) -> list[str]:
    """Return the patterns of a list that take files in."""
    return [pattern for pattern in patterns if not pattern.startswith("!")]


def covers(patterns: Sequence[str], path: str) -> bool:
    """Return whether a list covers a path. One that takes nothing in starts from every file."""
    for pattern in reversed(patterns):
        if matches(pattern.removeprefix("!"), path):
            return not pattern.startswith("!")
    return not positive(patterns) and not path.startswith("/")


class PathIndex:
    """Paths, arranged so that a pattern is tried only on those that could match it."""

    def __init__(self, paths: Iterable[str]) -> None:
        """File each path under the anchors by which a glob can find it."""
        self._paths: dict[str, list[str]] = {}
        for path in paths:
            for anchor in anchors_of_path(path):
                self._paths.setdefault(anchor, []).append(path)

    def covered_by(self, patterns: Sequence[str]) -> list[str]:
        """Return the paths that a list of patterns covers, in order of name."""
        wanted = _anchors_of_list(tuple(patterns))
        if self._paths.keys().isdisjoint(wanted):
            return []
        near = {path for anchor in wanted for path in self._paths.get(anchor, ())}
        return sorted(path for path in near if covers(patterns, path))


@lru_cache(maxsize=2000)
def _anchors_of_list(patterns: tuple[str, ...]) -> set[str]:
    return {own for pattern in positive(patterns) for own in anchors(pattern)} or {ANY_FILE}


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


@lru_cache(maxsize=20_000)
def anchors(pattern: str) -> set[str]:
    """Return what a pattern is looked up by: each path that matches has one of these."""

    def of(segments: Segments) -> str:
        plain = [part for part in segments if not _WILD.search(part)]
        suffix = re.search(r"\.\w+$", segments[-1]) if segments else None
        return plain[-1] if plain else f"*{suffix[0]}" if suffix else ANY_FILE

    return set(map(of, _alternatives(pattern)))


def anchors_of_path(path: str) -> set[str]:
    """Return the `anchors` of every pattern that could match a path."""
    names = path.split("/")
    return {*names, *(f"*.{name.rpartition('.')[2]}" for name in names if "." in name), ANY_FILE}


def specificity(pattern: str) -> int:
    """Count the named parts. A named file counts for more than its folders."""
    segments = _alternatives(pattern)[0]
    named = sum(bool(re.search(r"\w", part.partition("*.")[0])) for part in segments)
    return (
        named + 2 if segments and "." in segments[-1] and not _WILD.search(segments[-1]) else named
    )


def is_expression(pattern: str) -> bool:
    """Return whether a glob was meant as a regular expression, and so would never match."""
    return bool(_EXPRESSION.search(pattern))


def fault(pattern: str) -> Message | None:
    """Return why a pattern cannot be used."""
    if pattern.count("[") != pattern.count("]") or pattern.count("{") != pattern.count("}"):
        return message("patterns.unclosed")
    try:
        alternatives = _alternatives(pattern.removeprefix("!"))
    except bracex.ExpansionLimitException:
        return message("patterns.alternatives", most=_MOST_ALTERNATIVES)
    if any(segments.count("**") > _MOST_DOUBLE_STARS for segments in alternatives):
        return message("patterns.double_stars", most=_MOST_DOUBLE_STARS)
    if any(not "".join(segments).strip("*?.") for segments in alternatives):
        return message("patterns.every_file")
    return None
