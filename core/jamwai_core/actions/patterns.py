"""Command patterns, such as `git push --force`.

A pattern's leading words must be the command's, its options may stand anywhere, and a word may be
a glob or have `{a,b}` in it. One with several commands, such as `curl | sh`, asks for all of them.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

import bracex

from ..messages import Message, message
from . import programs, shell, spellings
from .spellings import Operand, Spellings, Words

ANY_PROGRAM = "*"
_WILD = re.compile(r"[*?[{]")
_PLAIN = re.compile(r"[\w./-]*\w(?: [\w./:@*=-]+)*")  # so it needs no parser
# What only a regular expression has. `cat .env.*`, `rm -rf $HOME` and `curl | sh` have none of it.
_EXPRESSION = re.compile(
    r"^(?:\^|\(\?|\.\*\w|\\b)|\w\$$|\\[sSdw][*+]|\*\\\.|\.\+| \.\* ?-|\w\|(?!\w*sh\b)\w"
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*["]""")
_FILE_NAME = re.compile(r"[\w.-]*\.[A-Za-z]\w*")  # which stands for that file in any folder
_MOST_ALTERNATIVES = 64


def anchors(words: Words) -> list[str]:
    """Return what a pattern for a command is looked up by, the most exact first."""
    firsts = (
        operand.text for operands in (words.usual, words.operands) for operand in operands[:1]
    )
    exact = dict.fromkeys(f"{words.program} {first}" for first in firsts)
    return [*exact, words.program, ANY_PROGRAM]


def is_match(pattern: Words, command: Words) -> bool:
    """Return whether a simple command is one that a simple pattern means, in any spelling."""
    if not (
        _fits(pattern.program, command.program)
        and all(
            any(_fits(wanted, flag) for flag in command.flags | command.typed)
            for wanted in pattern.flags - {"--"}
        )
    ):
        return False
    shorter, longer = sorted((pattern.command, command.command), key=len)
    # A bare `yarn` runs `yarn install`, but as a pattern it stands for the whole program.
    if pattern.operands and " " in shorter and " " in longer and not longer.startswith(shorter):
        return False  # they are other sub-commands
    # A word after an unknown option is either that option's value, or an operand.
    guessed = {(operand.after, operand.text) for operand in pattern.operands}
    unmet = [
        (option, wanted)
        for option, wanted in pattern.values
        if not any(own == option and _fits(wanted, value) for own, value in command.values)
    ]
    if not guessed.issuperset(unmet):
        return False
    with_values = sorted((*command.usual, *command.loose), key=lambda own: own.place)
    forms = ((pattern.usual, with_values), (pattern.operands, command.operands))
    return any(
        _leads(
            [own.text for own in ours if not own.after or (own.after, own.text) in unmet],
            theirs,
            command,
        )
        for ours, theirs in forms
    )


def is_harmless(pattern: Words, command: Words) -> bool:
    """Return whether a matching command only prints its help, or is a dry run.

    A pattern that names such an option means it, and one for a whole program means dry runs too.
    """
    idle = command.idle_flags
    if not (pattern.operands or pattern.flags):
        idle &= spellings.HELP
    return bool(idle) and idle.isdisjoint(pattern.flags)


def _leads(wanted: Sequence[str], operands: Sequence[Operand], command: Words) -> bool:
    """Return whether the operands begin with the wanted words.

    A file can be any of the arguments, so `cat *.env` covers `cat a.txt prod.env`. So can any word
    after a sub-command that takes a list.
    """
    rest = iter(operands)
    list_starts = command.command.count(" ") if command.about.get("many") else len(wanted)
    for place, word in enumerate(wanted):
        anywhere = place >= list_starts or _names_files(word)
        found = next(
            (own for own in rest if _fits(word, own.text) or not (anywhere or own.after)), None
        )
        if found is None or not _fits(word, found.text):
            return False
    return True


def _names_files(word: str) -> bool:
    return bool(re.search(r"[*?[/.]", word))


def _fits(pattern: str, word: str) -> bool:
    if pattern == word:
        return True
    word = word.removeprefix("./") or "."
    name = "" if pattern.startswith("./") else word.rpartition("/")[2]
    return any(
        word == own or fnmatchcase(word, own) or (name == own and bool(_FILE_NAME.fullmatch(own)))
        for own in _alternatives(pattern)
    )


@lru_cache(maxsize=20_000)
def _alternatives(pattern: str) -> list[str]:
    """A folder stands for all that is in it."""
    spelt = bracex.expand(pattern, limit=_MOST_ALTERNATIVES) if "{" in pattern else [pattern]
    bare = (own.removeprefix("./") or "." for own in spelt)
    return [f"{own}*" if own.endswith("/") and own != "/" else own for own in bare]


@lru_cache(maxsize=20_000)
def parts(pattern: str, table: Spellings | None = None) -> tuple[Words, ...]:
    """Return the simple commands that a pattern asks for."""
    read = (table or spellings.shipped()).read
    if _PLAIN.fullmatch(pattern):
        program, *arguments = pattern.split()
        words = (programs.name_of(program), *arguments)
        return (read(programs.without_interpreter(words)),)
    found = shell.commands_in(pattern, as_written=True)
    return tuple(read(programs.without_interpreter(own.words)) for own in found if own.words)


@lru_cache(maxsize=20_000)
def is_pipeline(pattern: str) -> bool:
    """Return whether a pattern's last command reads from a pipe, as in `curl | sh`."""
    found = shell.commands_in(pattern, as_written=True) if "|" in pattern else []
    last = next((own for own in reversed(found) if own.words), None)
    return bool(last and last.fed_by)


def anchor(pattern: str) -> str:
    """Return one of the `anchors` that every matching command has."""
    if not parts(pattern):
        return ANY_PROGRAM
    plain = (
        own
        for own in anchors(parts(pattern)[-1])
        if not _WILD.search(own) and not _names_files(own.partition(" ")[2])
    )
    return next(plain, ANY_PROGRAM)


def specificity(pattern: str) -> int:
    """Count a pattern's programs, operands and options."""
    return sum(1 + len(part.operands) + len(part.flags) for part in parts(pattern))


def matching(pattern: str, commands: Sequence[Words], table: Spellings | None = None) -> bool:
    """Return whether each part of a pattern matches one of the commands."""
    wanted = parts(pattern, table)
    return bool(wanted) and all(
        any(is_match(part, command) for command in commands) for part in wanted
    )


def is_expression(pattern: str) -> bool:
    """Return whether a pattern was meant as a regular expression, and so would never match."""
    if _EXPRESSION.search(_QUOTED.sub("", pattern)):
        return True
    # As a glob, `.*` would spoil the name of a known program, of its sub-command or of an option.
    bare = re.sub(r"(?<!\d)\.\*", " ", pattern)
    return bare != pattern and any(
        (meant.about and own.command != meant.command) or any(".*" in flag for flag in own.flags)
        for own, meant in zip(parts(pattern), parts(bare), strict=False)
    )


def fault(pattern: str) -> Message | None:
    """Return why a pattern cannot be used."""
    if not (_PLAIN.fullmatch(pattern) or shell.is_well_formed(pattern)):
        return message("patterns.malformed")
    try:
        _alternatives(pattern)
    except bracex.ExpansionLimitException:
        return message("patterns.alternatives", most=_MOST_ALTERNATIVES)
    texts = (
        text
        for part in parts(pattern)
        for text in (part.program, *(operand.text for operand in part.operands), *part.flags)
    )
    if parts(pattern) and not re.search(r"\w", "".join(texts)):
        return message("patterns.every_command")
    return None
