"""A guard: one rule that a memory enforces."""

import hashlib
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import TypedDict

# The moments that `at` may name beside commands.
DONE, EDIT, SHELL = "done", "edit", "shell"
MOMENTS = (DONE, EDIT, SHELL)
COMMIT = "git commit"
EXISTING, NEW = "existing", "new"
SHARED_FOLDER = ".jamwai/memories"  # where a repository states its rules


class GuardJson(TypedDict):
    """A guard as programs are shown it, and as it is stored."""

    rule: str
    patterns: list[str]
    files: list[str]
    at: list[str]
    branches: list[str]
    only: str | None
    ask: bool
    proposed: bool


@dataclass(frozen=True)
class Guard:
    """One rule. What its patterns are, and which other fields it takes, depends on its kind."""

    rule: str
    patterns: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    at: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    only: str | None = None
    ask: bool = False
    proposed: bool = False  # it stops nothing until the user approves it

    @classmethod
    def of(cls, stored: GuardJson) -> "Guard":
        """Return the guard that `json` gave this for."""
        return cls(
            stored["rule"],
            patterns=tuple(stored["patterns"]),
            files=tuple(stored["files"]),
            at=tuple(stored["at"]),
            branches=tuple(stored["branches"]),
            only=stored["only"],
            ask=stored["ask"],
            proposed=stored["proposed"],
        )

    def json(self) -> GuardJson:
        """Return every field, as JSON values."""
        return {
            "rule": self.rule,
            "patterns": list(self.patterns),
            "files": list(self.files),
            "at": list(self.at),
            "branches": list(self.branches),
            "only": self.only,
            "ask": self.ask,
            "proposed": self.proposed,
        }

    def brief(self) -> dict[str, object]:
        """Return the fields that are set, as a person would write them."""
        return {name: value for name, value in self.json().items() if value}

    @property
    def approved(self) -> "Guard":
        """The same guard, in force."""
        return replace(self, proposed=False)

    @cached_property
    def digest(self) -> str:
        """A short name for what the guard says, whether or not it is approved."""
        return hashlib.sha256(repr(astuple(self.approved)).encode(errors="replace")).hexdigest()[
            :16
        ]

    @property
    def texts(self) -> tuple[str, ...]:
        """Every pattern, glob, command and branch that it names."""
        return (*self.patterns, *self.files, *self.at, *self.branches)
