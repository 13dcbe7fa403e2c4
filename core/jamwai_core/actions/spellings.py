"""Reading a command's words by a table of how its program can be spelt.

The table's format is described at the top of `spellings.toml`.
"""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InvalidInput

FILE = "spellings.toml"
_VERSIONED = re.compile(r"(python|pip)[\d.]+")
_SHORT_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LEAVING_OUT = ("--exclude", "--ignore", "--deselect", "-skip")
HELP = frozenset({"--help", "-help"})

Table = Mapping[str, Any]  # as TOML gives it


class Operand(NamedTuple):
    """A word that is no option."""

    text: str
    place: int  # among the command's words
    after: str = ""  # an unknown option just before it, whose value it may be


@dataclass(frozen=True)
class Words:
    """A simple command, or the pattern for one, with each option under its usual name."""

    program: str
    operands: tuple[Operand, ...]  # as they were written
    usual: tuple[Operand, ...]  # with the sub-command under its usual name
    flags: frozenset[str]
    values: tuple[tuple[str, str], ...]  # each option that has a value, with that value
    command: str  # the program with its usual sub-command, such as `git push`
    about: Table = field(compare=False, hash=False)  # what the table says of that command
    typed: frozenset[str] = frozenset()  # its options as they were written, after `--` too
    loose: tuple[Operand, ...] = ()  # options' values that a pattern may name without the option

    @property
    def arguments(self) -> list[str]:
        """The operands that follow the sub-command."""
        return [operand.text for operand in self.usual[self.command.count(" ") :]]

    def values_of(self, key: str) -> list[str]:
        """Return the values of the options that the table lists under a key, such as `text`."""
        options = self.about.get(key, "").split()
        return [value for option, value in self.values if option in options]

    @property
    def idle_flags(self) -> frozenset[str]:
        """The options for which it does nothing, as in a dry run."""
        given = self.flags & {*HELP, *self.about.get("idle", "").split()}
        if not given:
            return given
        is_script = self.about.get("runs_scripts") and self.command.endswith((self.program, " run"))
        if (is_script or self.about.get("passes_on")) and self.arguments:
            return frozenset()  # nobody knows what the other command makes of them
        if any(own.endswith(".sh") for own in (self.program, *self.arguments[:1])):
            given -= HELP
        return given - {option for option, value in self.values if value in ("false", "none")}


class _Option(NamedTuple):
    names: tuple[str, ...]  # the usual name, or the several options that it stands for
    takes_value: bool = False


@dataclass
class _Entry:
    """A program or a sub-command, with all that it takes over from those above it."""

    name: str
    about: Table
    options: dict[str, _Option]
    commands: dict[str, "_Entry"] = field(default_factory=dict)  # by each spelling


def is_flag(word: str) -> bool:
    """Return whether a word is written as an option."""
    return word.startswith("-") and word not in ("-", "--")


def _entry(name: str, table: Table, above: _Entry | None = None) -> _Entry:
    options = dict(above.options) if above else {}
    for group in table.get("options", "").split():
        names = group.removesuffix("=").split("|")
        options.update(dict.fromkeys(names, _Option((names[0],), group.endswith("="))))
    for short, meant in table.get("stands_for", {}).items():
        options[short] = _Option(tuple(meant.split()))
    return _Entry(name, {**(above.about if above else {}), **table}, options)


def _program(name: str, tables: Sequence[Table]) -> _Entry:
    """Return a program's entry. A later table adds to an earlier one."""
    program = _Entry(name, {}, {})
    for table in tables:
        program = _entry(name, table, program)
    commands = program.commands
    for table in tables:
        for spellings, own in table.get("commands", {}).items():
            names = spellings.split("|")
            known = commands.get(names[0])
            above = known or commands.get(names[0].rpartition(" ")[0]) or program
            entry = _entry(known.name if known else f"{name} {names[0]}", own, above)
            names += [other for other, old in commands.items() if old is known]
            commands.update(dict.fromkeys(names, entry))
    return program


class Spellings:
    """The shipped table, with any tables of the user's own."""

    def __init__(self, tables: Sequence[Table]) -> None:
        """Join some tables of spellings, so that a later one extends an earlier one."""
        self._names: dict[str, str] = {}
        self._tables: dict[str, list[Table]] = {}
        for table in tables:
            for spellings, about in table.items():
                names = spellings.split("|")
                usual = self._names.get(names[0], names[0])
                self._names.update(dict.fromkeys(names, usual))
                self._tables.setdefault(usual, []).append(about)
        self._program = lru_cache(maxsize=500)(self._load)
        self.read = lru_cache(maxsize=5000)(self._read)

    def _load(self, name: str) -> _Entry:
        versioned = _VERSIONED.fullmatch(name)
        usual = self._names.get(versioned[1] if versioned else name, name)
        return _program(usual, self._tables.get(usual, []))

    def names_of(self, programs: Set[str]) -> set[str]:
        """Return every name by which one of these programs can be called."""
        meaning = {
            usual
            for usual, tables in self._tables.items()
            if any(table.get("same_as", "").partition(" ")[0] in programs for table in tables)
        }
        names = (name for name, usual in self._names.items() if usual in programs | meaning)
        return {*programs, *names}

    def check(self) -> None:
        """Raise TypeError or AttributeError if a table is not laid out as it should be."""
        for name in self._tables:
            self._program(name)

    def _read(self, words: tuple[str, ...]) -> Words:
        placed = list(enumerate(words))[1:]
        program = self._program(words[0])
        if meant := program.about.get("same_as", "").split():
            program, placed = self._program(meant[0]), [(0, word) for word in meant[1:]] + placed
        return _Reading(program).of(placed)


class _Reading:
    def __init__(self, program: _Entry) -> None:
        self._program = self._entry = program
        self._operands: list[Operand] = []
        self._path: list[str] | None = []  # the sub-command's words, until it is known to be whole
        self._used = 0  # how many operands the sub-command takes up
        self._flags: set[str] = set()
        self._values: list[tuple[str, str]] = []
        self._typed: set[str] = set()
        self._loose: list[Operand] = []

    def of(self, placed: list[tuple[int, str]]) -> Words:
        rest, unknown = iter(placed), ""
        for place, word in rest:
            if word == "--":
                self._flags.add(word)
                handed_on = [Operand(text, later) for later, text in rest]
                self._operands += handed_on
                self._typed.update(own.text for own in handed_on if is_flag(own.text))
            elif is_flag(word):
                unknown = self._option(word, rest)
            else:
                self._operand(Operand(word, place, unknown))
                unknown = ""
        usual = self._usual()
        return Words(
            self._program.name,
            tuple(self._operands),
            usual,
            frozenset(self._flags),
            tuple(self._values),
            self._entry.name,
            self._entry.about,
            frozenset(self._typed),
            tuple(self._loose),
        )

    def _option(self, word: str, rest: Iterator[tuple[int, str]]) -> str:
        """Note an option with its value. Returns its name if the next word may be its value."""
        options, has_one_dash = self._entry.options, self._entry.about.get("single_dash")
        name, equals, value = word.partition("=")
        if has_one_dash:
            name = "-" + name.lstrip("-")
        is_cluster = name[1:2] != "-" and (name[:2] in options or _SHORT_CLUSTER.fullmatch(word))
        if is_cluster and name not in options and not has_one_dash:
            for place, letter in enumerate(word[1:], 2):
                if options.get(f"-{letter}", _Option(())).takes_value and word[place:]:
                    return self._option(f"-{letter}={word[place:].removeprefix('=')}", rest)
                unknown = self._option(f"-{letter}", rest) if letter != "-" else ""
            return unknown
        option = options.get(name, _Option((name,)))
        self._flags.update(option.names)
        self._typed.add(name)
        if equals:
            self._values.append((option.names[0], value))
        elif option.takes_value:
            for place, text in islice(rest, 1):
                self._values.append((option.names[0], text))
                if self._names_a_subject(option.names[0]):
                    self._loose.append(Operand(text, place, option.names[0]))
        return "" if equals or name in options else name

    def _names_a_subject(self, option: str) -> bool:
        """Return whether an option's value is what the command works on, as in `apply -f FILE`."""
        about = self._entry.about
        others = f"{about.get('text', '')} {about.get('folder', '')}".split()
        could_be_a_command = self._program.commands and not self._operands
        return not (could_be_a_command or option in others or option.startswith(_LEAVING_OUT))

    def _operand(self, operand: Operand) -> None:
        name, commands = self._program.name, self._program.commands
        is_setting = name in ("make", "env", "cross-env", "sudo") and _ASSIGNMENT.match(
            operand.text
        )
        if is_setting or (name == "cargo" and operand.text.startswith("+")):
            return
        path = " ".join([*(self._path or ()), operand.text])
        if self._path is not None and any(f"{own} ".startswith(f"{path} ") for own in commands):
            self._path.append(operand.text)
            self._operands.append(operand._replace(after=""))
            if path in commands:
                self._entry, self._used = commands[path], len(self._operands)
            return
        if operand.after:
            self._values.append((operand.after, operand.text))
        else:
            self._path = None
        self._operands.append(operand)

    def _usual(self) -> tuple[Operand, ...]:
        program, rest = self._program, self._operands[self._used :]
        if not (self._operands or self._flags & {"--version", "-v", *HELP}):
            self._entry = program.commands.get(program.about.get("default", ""), program)
        if self._entry.name == f"{program.name} run" and rest:
            script = program.commands.get(rest[0].text)
            if script.about.get("script") if script else program.about.get("runs_scripts"):
                self._entry = program  # `pnpm run build` is `pnpm build`
        return (*(Operand(word, 0) for word in self._entry.name.split()[1:]), *rest)


@cache
def _shipped_table() -> Table:
    return tomllib.loads(Path(__file__).with_name(FILE).read_text(encoding="utf-8"))


@cache
def shipped() -> Spellings:
    """Return the spellings that come with Jamwai."""
    return Spellings([_shipped_table()])


def with_own(home: Path) -> Spellings:
    """Return the shipped spellings, with those in the data folder's own table."""
    path = home / FILE
    try:
        return _with_own(path.read_bytes()) if path.exists() else shipped()
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InvalidInput("guards.bad_spellings", path=str(path), cause=str(error)) from error


@lru_cache(maxsize=1)
def _with_own(data: bytes) -> Spellings:
    spellings = Spellings(
        [_shipped_table(), tomllib.loads(data.decode(json.detect_encoding(data)))]
    )
    spellings.check()
    return spellings
