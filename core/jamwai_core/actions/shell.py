"""The simple commands that a line of shell would run. Nothing here runs anything."""

from __future__ import annotations

import posixpath
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from ..errors import Unavailable
from . import programs

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_DEEPEST, _MOST_COMMANDS, _LONGEST_LINE = 60, 2000, 20_000
_WRITING = {">", ">>", ">|", "&>", "&>>", ">&"}
_SEQUENCES = ("program", "subshell", "compound_statement")  # whose status is their last part's
_OWN_FOLDER = ("subshell", "command_substitution", "process_substitution")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-?[ \t]*[\"'\\]?([\w.-]{1,60})[^\n]{0,1000}\n")
_HERE = re.compile(
    r"^\$(?:\{?(?:PWD|\w+_PROJECT_DIR)\b\}?|\(pwd\)|\(git rev-parse --show-toplevel\))"
)
_HOME = re.compile(r"^\$\{?HOME\b\}?")
_LOCK = threading.Lock()  # a parser serves one thread at a time


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]  # the program without its folder, then its arguments
    folder: str = ""  # where `cd` has led, from where the line began
    written: tuple[str, ...] = ()  # by redirection
    read: tuple[str, ...] = ()  # by redirection, and the program's own file
    chain: tuple[tuple[str, ...], ...] = ()  # the words of what has to succeed first, by `&&`
    indirect: bool = False  # a runner such as `npx` or `uv run` starts it
    decisive: bool = False  # the line's success shows that it succeeded, a pipe after it aside


@cache
def _parser() -> Parser:
    try:
        import tree_sitter_bash
        from tree_sitter import Language, Parser
    except ImportError as error:
        raise Unavailable(
            f"The shell parser cannot be loaded ({error}). Install Jamwai again."
        ) from error
    return Parser(Language(tree_sitter_bash.language()))


def _tree(line: str) -> Node:
    if len(line) > _LONGEST_LINE:
        line = _without_documents(line)
    if len(line) > _LONGEST_LINE:  # both ends are where a long line's commands are
        line = f"{line[: _LONGEST_LINE // 2]} {line[-_LONGEST_LINE // 2 :]}"
    with _LOCK:
        return _parser().parse(line.encode(errors="replace")).root_node


def _without_documents(line: str) -> str:
    """Empty the here-documents, which can be whole files and would be slow to parse."""
    kept, position = [], 0
    while opening := _HERE_DOCUMENT.search(line, position):
        closing = re.compile(rf"^\t*{re.escape(opening[1])}\r?$", re.M).search(line, opening.end())
        if closing is None:
            break
        kept.append(line[position : opening.end()])
        position = closing.start()
    return "".join([*kept, line[position:]])


def is_well_formed(line: str) -> bool:
    return not _tree(line).has_error


def commands_in(line: str, *, as_written: bool = False) -> list[Command]:
    """Return every simple command, in lists, pipes, substitutions and sub-shells too.

    Quoted text, comments and here-documents are none. What a wrapper or a runner starts is listed
    after it, unless the commands are wanted `as_written`.
    """
    reader = _Reader(as_written=as_written)
    needed = set(reader.read(_tree(line), (), 0))
    return [replace(one, decisive=one.words in needed) for one in reader.commands]


def anchored(path: str) -> str:
    """One that begins with an expansion could lead anywhere, so it counts as outside."""
    path = _HOME.sub("~", _HERE.sub(".", path))
    return f"/{path}" if path.startswith(("$", "`")) else path


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: Node) -> str:
    """Return a word without its quoting. An expansion stays as it was written."""
    if node.type in ("concatenation", "command_name"):
        return "".join(map(_word, node.children))
    text = _text(node)
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if node.type == "string":
        return re.sub(r'\\([$`"\\])', r"\1", text[1:-1])
    return re.sub(r"\\(.)", r"\1", text)


Chain = tuple[tuple[str, ...], ...]


class _Reader:
    """Each method takes what must have succeeded before a node, and returns the same for after."""

    def __init__(self, *, as_written: bool) -> None:
        self.commands: list[Command] = []
        self._as_written = as_written
        self._folder = ""
        self._left: list[str] = []  # the folders that `cd -` and `popd` go back to
        self._trailing: dict[int, list[str]] = {}  # arguments that stand after a redirection

    def read(self, node: Node, chain: Chain, depth: int) -> Chain:
        if depth > _DEEPEST or len(self.commands) > _MOST_COMMANDS:
            return chain
        if node.type == "list":
            return self._list(node, chain, depth + 1)
        if node.type == "command":
            return self._command(node, chain, depth + 1)
        if node.type == "redirected_statement":
            self._note_trailing(node)
        folder, done = self._folder, chain
        for child in node.named_children:
            after = self.read(child, chain, depth + 1)
            is_sequel = node.type in _SEQUENCES and child.type != "comment"
            done = after if is_sequel else (*done, *after[len(chain) :])
        if node.type == "file_redirect":
            self._redirection(node, chain)
        elif node.type in _OWN_FOLDER:
            self._folder = folder
        return chain if node.type == "negated_command" else done

    def _list(self, node: Node, chain: Chain, depth: int) -> Chain:
        rest = []
        while node.type == "list":  # it nests to the left, once for each operator
            rest.append((any(one.type == "&&" for one in node.children), node.named_children[-1]))
            node = node.named_children[0]
        done = self.read(node, chain, depth)
        for needs_success, part in reversed(rest):
            after = self.read(part, done if needs_success else chain, depth)
            done = after if needs_success else chain
        return done

    def _note_trailing(self, statement: Node) -> None:
        """The grammar gives `--force` in `git push >log --force` to the redirection."""
        body = statement.child_by_field_name("body")
        while body and body.type in ("list", "pipeline"):
            body = body.named_children[-1]
        for redirection in statement.children_by_field_name("redirect") if body else ():
            later = redirection.children_by_field_name("destination")[1:]
            later += redirection.children_by_field_name("argument")
            self._trailing.setdefault(body.id if body else 0, []).extend(map(_word, later))

    def _redirection(self, node: Node, chain: Chain) -> None:
        target = node.child_by_field_name("destination")
        if target is None or target.type in ("number", "process_substitution"):
            return
        command = Command((), self._folder, chain=chain)
        if any(child.type in _WRITING for child in node.children):
            self.commands.append(replace(command, written=(_word(target),)))
        else:
            self.commands.append(replace(command, read=(_word(target),)))

    def _command(self, node: Node, chain: Chain, depth: int) -> Chain:
        for child in node.named_children:  # substitutions run first
            self.read(child, chain, depth)
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [*map(_word, parts), *self._trailing.get(node.id, ())]
        started = list(self._started(words, chain, depth))
        self.commands += started
        match words:
            case ["cd", "-"] | ["popd"]:
                self._folder = self._left.pop() if self._left else ""
            case ["cd" | "pushd", *_, folder]:
                self._left.append(self._folder)
                self._folder = posixpath.join(self._folder, anchored(folder))
        done = (*chain, *(command.words for command in started))
        for script in () if self._as_written else programs.scripts_in(one.words for one in started):
            folder = self._folder
            done += self.read(_tree(script), chain, depth + _DEEPEST // 6)[len(chain) :]
            self._folder = folder
        return done

    def _started(self, words: list[str], chain: Chain, depth: int) -> Iterator[Command]:
        """Yield a command, then the one that it starts, and so on."""
        indirect = False
        for _ in range(_DEEPEST - depth if words else 0):
            path, arguments = words[0], words[1:]
            own = (programs.name_of(path), *arguments)
            file = (path,) if "/" in path else ()
            yield Command(own, self._folder, read=file, chain=chain, indirect=indirect)
            words, by_runner = programs.started_by(own)
            indirect = indirect or by_runner
            if self._as_written or not words:
                return
