"""The simple commands that a line of shell would run. Nothing here runs anything."""

from __future__ import annotations

import posixpath
import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..errors import Unavailable
from . import heredocs, programs

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

LONGEST_LINE = 100_000  # characters, here-documents aside; of a longer one, both ends are read
_MOST_PIPES = 2000  # on an unfinished pipeline, the parser's time and memory grow with their square
_DEEPEST, _MOST_COMMANDS = 60, 2000
_WRITING = {">", ">>", ">|", "&>", "&>>", ">&"}
_SEQUENCES = ("program", "subshell", "compound_statement")  # whose status is their last part's
_OWN_FOLDER = ("subshell", "command_substitution", "process_substitution")
_VARIABLES = ("simple_expansion", "expansion")
_DOCUMENT = "jamwai-here-document-"  # with its number, the file that stands in for one
_HERE = re.compile(
    r"^\$(?:\{?(?:PWD|\w+_PROJECT_DIR)\b\}?|\(pwd\)|\(git rev-parse --show-toplevel\))"
)
_HOME = re.compile(r"^\$\{?HOME\b\}?")
_LOCK = threading.Lock()  # a parser serves one thread at a time

Needed = frozenset[int]  # the places of the commands that must have succeeded


class Command(NamedTuple):
    """One simple command, or with no words, one redirection."""

    words: tuple[str, ...]  # the program without its folder, then its arguments
    folder: str = ""  # where `cd` has led, from where the line began
    written: tuple[str, ...] = ()  # by redirection
    read: tuple[str, ...] = ()  # by redirection, and the program's own file
    needs: Needed = frozenset()  # it runs only if these succeed, as after `&&`
    stdin: str | None = None  # the text that it is fed, if the line shows that
    appends: bool = False  # a redirection adds to its file
    fed_by: tuple[str, ...] = ()  # the words of the command before it in a pipe
    upstream: range = range(0)  # the places of those that feed it, by pipes or substitutions
    indirect: bool = False  # a runner such as `npx` or `uv run` starts it
    computed: bool = False  # an argument holds an expansion whose value is not known
    piped: bool = False  # a pipe hides its status
    decisive: bool = False  # the line's success shows that it succeeded, a pipe after it aside
    unwatched: bool = False  # it is sent to the background, or runs only if something has failed


@cache
def _parser() -> Parser:
    try:
        import tree_sitter_bash
        from tree_sitter import Language, Parser
    except ImportError as error:
        raise Unavailable("guards.no_parser", cause=str(error)) from error
    return Parser(Language(tree_sitter_bash.language()))


def _tree(line: str) -> Node:
    if len(line) > LONGEST_LINE:  # both ends are where a long line's commands are
        line = f"{line[: LONGEST_LINE // 2]} {line[-LONGEST_LINE // 2 :]}"
    if len(pieces := line.split("|")) > _MOST_PIPES:
        line = "|".join(pieces[: _MOST_PIPES // 2] + pieces[-_MOST_PIPES // 2 :])
    with _LOCK:
        return _parser().parse(line.encode(errors="replace")).root_node


def is_well_formed(line: str) -> bool:
    """Return whether Bash could parse a line."""
    return not _tree(line).has_error


def commands_in(line: str, *, as_written: bool = False) -> list[Command]:
    """Return every simple command, in lists, pipes, substitutions and sub-shells too.

    Quoted text, comments and here-documents are none. What a wrapper or a runner starts is listed
    after it, unless the commands are wanted `as_written`.
    """
    reader = _Reader(as_written=as_written)
    needed = reader.script(line, frozenset(), 0)
    return [
        command._replace(decisive=True) if place in needed else command
        for place, command in enumerate(reader.commands)
    ]


def anchored(path: str) -> str:
    """Resolve a path's leading expansion. An unknown one could lead anywhere, so it is outside."""
    path = _HOME.sub("~", _HERE.sub(".", path))
    return f"/{path}" if path.startswith(("$", "`")) else path


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _last_command(node: Node | None) -> Node | None:
    """Return the command that a redirection after this node belongs to."""
    while node and node.type in ("list", "pipeline"):
        node = node.named_children[-1]
    return node


class _Reader:
    """Each method takes what must have succeeded before a node, and returns the same for after."""

    def __init__(self, *, as_written: bool) -> None:
        self.commands: list[Command] = []
        self._as_written = as_written
        self._folder = ""
        self._left: list[str] = []  # the folders that `cd -` and `popd` go back to
        self._documents: dict[str, str] = {}
        self._redirections: dict[int, list[Node]] = {}  # that follow a command, by its node
        self._values: dict[int | str, str] = {}  # of substitutions by node, and of variables
        self._options: set[str] = set()  # of `set`
        self._fed: Command | None = None  # the command before this one in a pipe
        self._computed = False

    def script(self, line: str, needs: Needed, depth: int) -> Needed:
        kept, position = [], 0
        for span, text in sorted(
            self._without_documents(line, needs, depth), key=lambda cut: cut[0].start
        ):
            kept += [line[position : span.start], text]
            position = span.stop
        return self._read(_tree("".join([*kept, line[position:]])), needs, depth)

    def _without_documents(
        self, line: str, needs: Needed, depth: int
    ) -> Iterator[tuple[slice, str]]:
        """Yield the replacements that turn each here-document into a plain redirection."""
        for document in heredocs.find(line):
            name, body = f"{_DOCUMENT}{len(self._documents)}", line[document.body]
            self._documents[name] = body
            if document.expands and ("$(" in body or "`" in body):  # these run as it is read
                quoted = re.sub(r'(\\.)|"', lambda found: found[1] or "", body)
                self._read(_tree(f'"{quoted}"').named_children[0].children[0], needs, depth + 1)
            yield document.operator, f"< {name} "
            yield slice(document.body.start, document.end), ""

    def _read(self, node: Node, needs: Needed, depth: int) -> Needed:
        if not node.named_child_count or depth > _DEEPEST or len(self.commands) > _MOST_COMMANDS:
            return needs
        if node.type == "list":
            return self._list(node, needs, depth + 1)
        if node.type == "pipeline":
            return self._pipeline(node, needs, depth + 1)
        if node.type == "command":
            return self._command(node, needs, depth + 1)
        if node.type == "redirected_statement" and (
            body := _last_command(node.child_by_field_name("body"))
        ):
            self._redirections[body.id] = node.children_by_field_name("redirect")
        folder, count = self._folder, len(self.commands)
        done = self._children(node, needs, depth + 1)
        self._note(node, needs, count)
        if node.type in _OWN_FOLDER:
            self._folder = folder
        return needs if node.type == "negated_command" else done

    def _children(self, node: Node, needs: Needed, depth: int) -> Needed:
        done, conditions = needs, node.children_by_field_name("condition")
        tested = needs  # what has succeeded if the condition of an `if` holds
        for child in node.named_children:
            if child in conditions:
                tested = self._read(child, needs, depth)
                continue
            stops_at_failure, start = "e" in self._options, len(self.commands)
            before = done if stops_at_failure else needs
            if node.type == "if_statement" and not child.type.endswith("_clause"):
                after = self._read(child, before | tested, depth) - (tested - needs)
            else:
                after = self._read(child, before, depth)
            if child.next_sibling and child.next_sibling.type == "&":
                after = needs  # it goes to the background, where nobody sees its status
                self._unwatch(start)
            is_sequel = node.type in _SEQUENCES and child.type != "comment"
            done = after if is_sequel and not stops_at_failure else done | after
        return done

    def _unwatch(self, start: int) -> None:
        self.commands[start:] = [own._replace(unwatched=True) for own in self.commands[start:]]

    def _note(self, node: Node, needs: Needed, count: int) -> None:
        """Keep what a node leaves behind. `count` commands came before it."""
        if node.type == "file_redirect":
            self._redirection(node, needs)
        elif node.type == "command_substitution":
            if self.commands[count:] and (printed := self._printed()) is not None:
                self._values[node.id] = printed.rstrip("\n")
        elif node.type == "variable_assignment" and (name := node.child_by_field_name("name")):
            value, self._computed = node.child_by_field_name("value"), False
            self._values[_text(name)] = self._word(value) if value else ""
            if self._computed:
                del self._values[_text(name)]

    def _printed(self) -> str | None:
        last = next((command for command in reversed(self.commands) if command.words), None)
        return programs.printed_by(last.words, last.stdin) if last and not last.computed else None

    def _list(self, node: Node, needs: Needed, depth: int) -> Needed:
        rest = []
        while node.type == "list":  # it nests to the left, once for each operator
            needs_success = any(child.type == "&&" for child in node.children)
            rest.append((needs_success, node.named_children[-1]))
            node = node.named_children[0]
        done = self._read(node, needs, depth)
        for needs_success, part in reversed(rest):
            start = len(self.commands)
            after = self._read(part, done if needs_success else needs, depth)
            if not needs_success:
                self._unwatch(start)
            leaves = any(own.words[:1] == ("exit",) for own in self.commands[-1:])
            done = after if needs_success else done if leaves else needs
        return done

    def _pipeline(self, node: Node, needs: Needed, depth: int) -> Needed:
        done, first = needs, len(self.commands)
        start = first
        for place, part in enumerate(node.named_children):
            if place:
                earlier = self.commands[start:]
                self._fed = next((own for own in reversed(earlier) if own.words), None)
                if "pipefail" not in self._options:
                    self.commands[start:] = [own._replace(piped=True) for own in earlier]
                start = len(self.commands)
            done |= self._read(part, needs, depth)
            if place:
                self.commands[start:] = [
                    own._replace(upstream=range(first, max(start, own.upstream.stop)))
                    for own in self.commands[start:]
                ]
        self._fed = None
        return done

    def _redirection(self, node: Node, needs: Needed) -> None:
        target = node.child_by_field_name("destination")
        if target is None or target.type in ("number", "process_substitution"):
            return
        command, name = Command((), self._folder, needs=needs), self._word(target)
        operators = {child.type for child in node.children}
        if operators & _WRITING:
            text = None if node.child_by_field_name("descriptor") else self._printed()
            appends = bool(operators & {">>", "&>>"})
            self.commands.append(command._replace(written=(name,), stdin=text, appends=appends))
        elif name not in self._documents:
            self.commands.append(command._replace(read=(name,)))

    def _word(self, node: Node) -> str:
        """Return a word without its quoting. An unknown expansion stays as it was written."""
        if node.type in ("concatenation", "command_name"):
            return "".join(map(self._word, node.children))
        text = _text(node).lstrip()
        if node.type in ("raw_string", "ansi_c_string"):
            return text[1:-1] if text[0] == "'" else text[2:-1].replace("\\n", "\n")
        if node.type == "string":
            return self._string(node)
        if node.type in (*_VARIABLES, "command_substitution"):
            key = node.id if node.type == "command_substitution" else text.strip("${}")
            self._computed |= key not in self._values
            return self._values.get(key, text)
        return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text

    def _string(self, node: Node) -> str:
        source, pieces, position = node.text or b"", [], 1

        def literal(end: int) -> str:
            text = source[position:end].decode(errors="replace")
            return re.sub(r'\\([$`"\\])', r"\1", text)

        for child in node.named_children:
            if child.type != "string_content":
                # The parser may count the space before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip())
                pieces += [literal(start - node.start_byte), self._word(child)]
                position = child.end_byte - node.start_byte
        return "".join([*pieces, literal(-1)])

    def _command(self, node: Node, needs: Needed, depth: int) -> Needed:
        fed, self._fed, count = self._fed, None, len(self.commands)
        for child in node.named_children:  # substitutions run first
            self._read(child, needs, depth)
        redirections = node.children_by_field_name("redirect") + self._redirections.get(node.id, [])
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        # The grammar gives `--force` in `git push >log --force` to the redirection.
        parts += [
            word for own in redirections for word in own.children_by_field_name("destination")[1:]
        ]
        self._computed = False
        words = [*map(self._word, parts)]
        stdin = self._stdin(redirections, fed)
        first = Command(
            (),
            self._folder,
            needs=needs,
            stdin=stdin,
            fed_by=fed.words if fed else (),
            upstream=range(count, len(self.commands)),
            computed=self._computed,
        )
        started = list(self._started(words, first, depth))
        done = needs.union(range(len(self.commands), len(self.commands) + len(started)))
        self.commands += started
        self._follow(words)
        scripts = programs.scripts_in((command.words for command in started), stdin)
        for script in () if self._as_written else scripts:
            folder = self._folder
            done |= self.script(script, needs, depth + _DEEPEST // 6)
            self._folder = folder
        return done

    def _stdin(self, redirections: list[Node], fed: Command | None) -> str | None:
        for redirection in redirections:
            if redirection.type == "herestring_redirect" and redirection.named_children:
                return self._word(redirection.named_children[-1])
            target = redirection.child_by_field_name("destination")
            if target and _text(target) in self._documents:
                return self._documents[_text(target)]
        return programs.printed_by(fed.words, fed.stdin) if fed and not fed.computed else None

    def _follow(self, words: list[str]) -> None:
        """Follow what a command changes in the shell itself."""
        match words:
            case ["cd", "-"] | ["popd"]:
                self._folder = self._left.pop() if self._left else ""
            case ["cd" | "pushd", *_, folder]:
                self._left.append(self._folder)
                self._folder = posixpath.join(self._folder, anchored(folder))
            case ["set", *options]:
                letters = (letter for word in options if word[:1] == "-" for letter in word)
                self._options.update(options, letters)

    def _started(self, words: list[str], first: Command, depth: int) -> Iterator[Command]:
        """Yield a command, then the one that it starts, and so on."""
        indirect = False
        for _ in range(_DEEPEST - depth if words else 0):
            path, arguments = words[0], words[1:]
            own = (programs.name_of(path), *arguments)
            yield first._replace(words=own, read=(path,) if "/" in path else (), indirect=indirect)
            words, by_runner = programs.started_by(own)
            indirect = indirect or by_runner
            if self._as_written or not words:
                return
