"""Command patterns, such as `git push --force`.

A pattern's leading words must be the command's, its flags may stand anywhere, and a word may be a
glob. One with several commands, such as `curl | sh`, asks for all of them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from . import programs, shell

ANY_PROGRAM = "*"
_WILD = re.compile(r"[*?[]")
_PLAIN = re.compile(r"[\w./-]*\w(?: [\w./:@*=-]+)*")  # so it needs no parser


@dataclass(frozen=True)
class Words:
    """A simple command, or the pattern for one."""

    program: str
    operands: tuple[str, ...]
    flags: frozenset[str]

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        options = words[1 : words.index("--")] if "--" in words[1:] else words[1:]
        flags: set[str] = set()
        for word in filter(programs.is_flag, options):
            if re.fullmatch(r"-[A-Za-z]{2,4}", word):  # `-rf` is `-r -f`
                flags.update(f"-{letter}" for letter in word[1:])
            else:
                flags.add(word)
        return cls(
            words[0], tuple(words[one] for one in programs.operands(words)), frozenset(flags)
        )

    @property
    def anchors(self) -> list[str]:
        """What a pattern is looked up by, the most exact first."""
        return [*(f"{self.program} {one}" for one in self.operands[:1]), self.program, ANY_PROGRAM]

    def matches(self, command: "Words") -> bool:
        return (
            _fits(self.program, command.program)
            and all(any(_fits_flag(flag, one) for one in command.flags) for flag in self.flags)
            and self._leads(command.operands)
        )

    def _leads(self, operands: Sequence[str]) -> bool:
        rest = iter(operands)
        for word in self.operands:
            # A file can be any of the arguments: `cat *.env` covers `cat a.txt prod.env`.
            if not (
                any(_fits(word, one) for one in rest)
                if _names_files(word)
                else next(rest, None) == word
            ):
                return False
        return True


def _names_files(word: str) -> bool:
    return bool(_WILD.search(word)) or "/" in word or "." in word


def _fits(pattern: str, word: str) -> bool:
    pattern, word = pattern.removeprefix("./"), word.removeprefix("./")
    is_folder = pattern.endswith("/") and pattern != "/"
    return word == pattern or fnmatchcase(word, f"{pattern}*" if is_folder else pattern)


def _fits_flag(pattern: str, flag: str) -> bool:
    return _fits(pattern, flag) or flag.startswith(f"{pattern}=")


@lru_cache(maxsize=20_000)
def parts(pattern: str) -> tuple[Words, ...]:
    if _PLAIN.fullmatch(pattern):
        program, *arguments = pattern.split()
        return (Words.of((programs.name_of(program), *arguments)),)
    found = shell.commands_in(pattern, as_written=True)
    return tuple(Words.of(command.words) for command in found if command.words)


def anchor(pattern: str) -> str:
    """Return one of the `anchors` that every matching command has."""
    if not parts(pattern):
        return ANY_PROGRAM
    last = parts(pattern)[-1]
    plain = (
        one
        for one in last.anchors
        if not _WILD.search(one) and not _names_files(one.partition(" ")[2])
    )
    return next(plain, ANY_PROGRAM)


def specificity(pattern: str) -> int:
    return sum(1 + len(part.operands) + len(part.flags) for part in parts(pattern))


def matching(pattern: str, commands: Sequence[Words]) -> bool:
    wanted = parts(pattern)
    return bool(wanted) and all(any(map(part.matches, commands)) for part in wanted)


def fault(pattern: str) -> str | None:
    """Return why a pattern cannot be used."""
    if not (_PLAIN.fullmatch(pattern) or shell.is_well_formed(pattern)):
        return "it is not a well-formed command"
    found = parts(pattern)
    if found and not any(
        re.search(r"\w", "".join((one.program, *one.operands, *one.flags))) for one in found
    ):
        return "it would match nearly every command"
    return None
