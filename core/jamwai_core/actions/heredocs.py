"""Here-documents, found by Bash's own rule.

The shell parser misreads some of them, and a body can be a whole file. So bodies are cut out of a
command line before it is parsed or stored.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(r"\\.|<<<|<<-?|\$\(\(|\$\(|\$'|\(\(|[()'\"`#\n]", re.S)
_DELIMITER = re.compile(r"""[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"`\\])+)""")
_ANSI_QUOTED = re.compile(r"(?:\\.|[^'\\])*'", re.S)
_QUOTING = re.compile(r"""['"\\]""")
_WORD_BREAKS = " \t\n;&|("
# Text that `echo` or `printf` writes to a file, and PowerShell's and Bash's here-strings.
_QUOTED = r"""(?:'[^']*'|"(?:\\.|[^"\\])*")"""
_PRINTED = re.compile(
    rf"""\b(echo|printf)(?: +(?:{_QUOTED}|[^\s;&|<>'"])++){{1,200}}+"""
    r""" *(?=>(?!&)|\| *(?:sudo )?tee\b)""",
    re.S,
)
_HERE_STRING = re.compile(rf"""(?<=<<<) *{_QUOTED}|@(['"])\r?\n.*?(?:\n\1@|\Z)""", re.S)


class HereDocument(NamedTuple):
    """A here-document's place in a command line."""

    operator: slice  # `<<EOF`
    body: slice
    end: int  # past the line that closes it
    expands: bool  # its delimiter is not quoted, so substitutions in the body run


class _Opened(NamedTuple):
    operator: slice
    delimiter: str
    strips_tabs: bool


def find(line: str) -> Iterator[HereDocument]:
    """Yield the here-documents of a command line, in order. An unclosed one runs to the end."""
    opened: list[_Opened] = []
    nesting: list[str] = []  # the quotes and brackets that are open
    position = 0 if "<<" in line else len(line)
    while token := _TOKEN.search(line, position):
        text, position = token[0], token.end()
        is_code = nesting[-1:] != ['"'] and "((" not in nesting[-3:]
        if is_code and text in ("<<", "<<-") and (word := _DELIMITER.match(line, position)):
            position = word.end()
            opened.append(_Opened(slice(token.start(), position), word[1], text == "<<-"))
        elif is_code and text == "\n":
            for start in opened:
                document = _read_body(line, position, start)
                position = document.end
                yield document
            opened.clear()
        else:
            position = _follow_quoting(line, token, nesting)


def _follow_quoting(line: str, token: re.Match[str], nesting: list[str]) -> int:
    """Open or close a quote or a bracket, and return where the next token may start."""
    text, position = token[0], token.end()
    in_quotes = nesting[-1:] == ['"']
    if text in ('"', "`") and nesting[-1:] == [text]:
        nesting.pop()
    elif text in ('"', "`", "$(") or (text == "(" and not in_quotes):
        nesting.append(text)
    elif text == "$((" or (text == "((" and not in_quotes):
        nesting += ["((", "("]
    elif in_quotes:
        pass
    elif text == ")":
        del nesting[-1:]
    elif text == "'":
        return line.find("'", position) + 1 or len(line)
    elif text == "$'":
        quoted = _ANSI_QUOTED.match(line, position)
        return quoted.end() if quoted else len(line)
    elif text == "#" and line[token.start() - 1 : token.start()] in _WORD_BREAKS:
        return end if (end := line.find("\n", position)) >= 0 else len(line)
    return position


def _read_body(line: str, position: int, start: _Opened) -> HereDocument:
    word = re.escape(_QUOTING.sub("", start.delimiter))
    tabs = r"\t*" if start.strips_tabs else ""
    # Inside `$(…)`, Bash also takes `EOF)` for the end.
    closing = re.compile(rf"^{tabs}{word}(?:\r?\n|\Z|(?=\)))", re.M).search(line, position)
    body_end, end = closing.span() if closing else (len(line), len(line))
    expands = not _QUOTING.search(start.delimiter)
    return HereDocument(start.operator, slice(position, body_end), end, expands)


def without_contents(line: str) -> str:
    """Return a command line without the text that it feeds to a program or writes to a file."""
    kept, position = [], 0
    for document in find(line):
        kept.append(line[position : document.body.start])
        position = document.body.stop
    bare = _HERE_STRING.sub(" …", "".join([*kept, line[position:]]))
    return _PRINTED.sub(r"\1 … ", bare)
