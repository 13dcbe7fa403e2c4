"""Finding the memories that name a path, a package script or a make target which is gone.

Git says what once existed, so a name that never did is left alone. It never runs while a prompt
waits.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from jamwai_core.memories import lookup, staleness
from jamwai_core.memories.memory import Memory
from jamwai_core.memories.staleness import Loss, StaleMark
from jamwai_core.projects import projects, repository
from jamwai_core.projects.repository import Place
from jamwai_core.storage.store import Store

from .grammar import grammar

_PATH = re.compile(
    r"(?<![\w:/.@~$*-])(?:\./)?"
    r"((?:[\w.-]+/)+[\w-]*[ก-๎][\wก-๎/-]*\.[a-z]{1,6}"  # Thai in a name ends with its extension
    r"|[\w.-]+(?:/[\w.-]+)+/?|[\w-]+/|[\w.-]*\w\.[a-z]{1,6})(?![\w/*])",
    re.A,
)
_TASKS = {
    "script": (
        re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)? (?!run\b)([a-z][\w:-]*)", re.A),
        ["*package.json"],
        r'^{}\s*"([\w:-]+)" *: *"(?![\^~\d]|workspace:)',
    ),
    "make target": (
        re.compile(r"\bmake ([a-z][\w-]*)", re.A),
        ["*Makefile", "*makefile", "*.mk"],
        r"^{}([\w -]+?)\s*:(?!=)",
    ),
}
_OWN_VERBS = ("install", "add", "remove", "update", "ci", "publish", "exec", "audit", "version")
_WORDS_BESIDE, _IGNORED_TRIED = 5, 20
_WILD_PART = re.compile(r"(?:^|/)[^/]*[*?[{].*")
_COMMITS, _SECONDS = "--max-count=5000", 20


class _NoAnswer(Exception):
    """Git did not answer, so nothing can be said."""


class _Checkout:
    def __init__(self, place: Place) -> None:
        self._place = place
        self._tasks: dict[str, set[str]] = {}

    def _git(self, *arguments: str) -> str:
        output = repository.git(
            self._place, "-c", "core.quotepath=off", *arguments, seconds=_SECONDS
        )
        if output is None:
            raise _NoAnswer
        return output

    @cached_property
    def _moves(self) -> dict[str, str | None]:
        """Each path that has been taken away, with where it went."""
        listing = ("--name-status", "--find-renames", "--diff-filter=DR")
        changes = self._git("diff", *listing, "HEAD", "--")
        changes += "\n" + self._git("log", _COMMITS, "--format=", *listing, "HEAD", "--")
        rows = (line.split("\t") for line in reversed(changes.splitlines()) if line)
        return {old: new[0] if new else None for _, old, *new in rows}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._moves:
            for name in path.split("/"):
                found.setdefault(name, []).append(path)
        return found

    @cached_property
    def _tracked(self) -> str:
        present = (
            path
            for path in self._git("ls-files").splitlines()
            if path not in self._moves or self._exists(path)
        )
        return "".join(f"/{path}/\n" for path in present)

    def _exists(self, path: str) -> bool:
        return (self._place.tree / path).exists()

    def _now_at(self, path: str) -> str | None:
        seen = {path}
        while not self._exists(path):
            path = self._moves.get(path) or ""
            if not path or path in seen:
                return None
            seen.add(path)
        return path

    def fate_of_path(self, name: str) -> tuple[bool, str | None]:
        """Return whether a file or a folder is gone, and its new path. It may lack its folders."""
        name = name.strip("/")
        once = [
            removed_path
            for removed_path in self._by_name.get(name.rpartition("/")[2], ())
            if f"/{name}/" in f"/{removed_path}/"
        ]
        exact = [removed_path for removed_path in once if f"{removed_path}/".startswith(f"{name}/")]
        if (
            not once
            or self._exists(name)
            or (not (exact and "/" in name) and f"/{name}/" in self._tracked)
            # Each developer keeps their own copy of a file that git now ignores.
            or self._git("check-ignore", "--no-index", "--", *(exact or once)[:_IGNORED_TRIED])
        ):
            return False, None
        places = set()
        for old in exact or once:
            inside = f"/{old}".partition(f"/{name}")[2]
            if (new := self._now_at(old)) and new.endswith(inside):
                places.add(new.removesuffix(inside))
        return True, places.pop() if len(places) == 1 else None

    def is_task_gone(self, kind: str, name: str) -> bool:
        if kind not in self._tasks:
            _, files, line = _TASKS[kind]
            past = self._git("diff", "HEAD", "--", *files)
            past += "\n" + self._git(
                "log", "--max-count=300", "-p", "--format=", "HEAD", "--", *files
            )
            now = self._git("grep", "-h", "--untracked", "-e", ":", "--", *files)
            # A manifest that is written on one line has all of its entries in that line.
            past = re.sub(
                r"(?m)^-.*",
                lambda removed_line: re.sub(r'[{,](?=\s*")', "\n-", removed_line[0]),
                past,
            )
            now = re.sub(r'[{,](?=\s*")', "\n", now)
            removed, present = (
                {
                    word
                    for names in re.findall(line.format(sign), text, re.M)
                    for word in names.split()
                }
                for sign, text in (("-", past), ("", now))
            )
            self._tasks[kind] = removed - present
        return name in self._tasks[kind]


def _is_unwanted(text: str, start: int, end: int) -> bool:
    """Return whether the words beside a name say that it is gone, or warn against using it."""
    before, after = text[:start].split(" ")[-_WORDS_BESIDE:], text[end:].split(" ")[:_WORDS_BESIDE]
    leading = " ".join(before).lower().rstrip("`\"' ")
    around = " ".join([*before, *after]).lower()
    rules = grammar()
    return bool(rules.find("removed_already", around) or rules.find("warned_against", leading))


def _losses(checkout: _Checkout, text: str) -> Iterator[Loss]:
    wanted = (found for found in _PATH.finditer(text) if not _is_unwanted(text, *found.span()))
    for name in dict.fromkeys(found[1].rstrip("./") for found in wanted):
        is_gone, new = checkout.fate_of_path(name) if name else (False, None)
        if is_gone and not (new and new in text):
            yield Loss(name, new)
    for kind, (mention, _, _) in _TASKS.items():
        for found in mention.finditer(text):
            is_own = kind == "script" and found[1] in _OWN_VERBS
            is_wanted = not (is_own or _is_unwanted(text, *found.span()))
            if is_wanted and checkout.is_task_gone(kind, found[1]):
                yield Loss(found[0], None)


def _moved_patterns(checkout: _Checkout, memory: Memory) -> Iterator[Loss]:
    """A guard on a file that has moved guards nothing, but one on a deleted file keeps it away."""
    for word in dict.fromkeys(word for pattern in memory.patterns for word in pattern.split()):
        name = _WILD_PART.sub("", word).lstrip("!").removeprefix("./").strip("/")
        if ("/" in word or "." in name) and name and (new := checkout.fate_of_path(name)[1]):
            yield Loss(name, new)


def _mark(store: Store, checkout: _Checkout, memory: Memory) -> StaleMark | None:
    text = memory.content
    every = dict.fromkeys([*_losses(checkout, text), *_moved_patterns(checkout, memory)])
    losses = [loss for loss in every if not staleness.is_confirmed(store, memory.id, loss.name)]
    moved = {name: new for name, new in losses if new}

    def mend(found: re.Match[str]) -> str:
        name = found[1].rstrip("./")
        if _is_unwanted(text, *found.span()):
            return found[0]
        return found[0].replace(name, moved.get(name, name), 1)

    return StaleMark(losses, _PATH.sub(mend, text) if moved else None) if losses else None


def check(store: Store, *, only_moved: bool = False) -> None:
    """Check each checkout by itself, or only those whose HEAD has moved."""
    for project, tree, checked in projects.checkouts(store):
        place = repository.locate(tree) if Path(tree).is_dir() else None
        if place is None or place.common is None or not projects.is_enabled(store, project):
            continue
        commit = repository.head(place)[1]
        if only_moved and commit == checked:
            continue
        memories = [memory for memory in lookup.of_project(store, project) if memory.is_active]
        marks, checkout = {}, _Checkout(place)
        with suppress(_NoAnswer):
            if commit and not (place.common / "shallow").exists():
                marks = {
                    memory.id: mark
                    for memory in memories
                    if (mark := _mark(store, checkout, memory))
                }
        with store.write():
            staleness.put(store, tree, marks, {memory.id: memory.digest for memory in memories})
            projects.note_check(store, tree, commit)
