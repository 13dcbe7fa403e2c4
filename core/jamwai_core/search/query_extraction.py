"""What a long prompt asks, without what is pasted into it."""

import re
from collections import Counter

from ..text.normal import language

LONGEST = 600
_SHORT, _BARE = 200, 30
_FEW_LINES, _MANY_LINES = 3, 6
_A_LOG = 3  # lines of one shape
_PASTED = re.compile(
    r"```.*?(?:```|\Z)|<pasted_content\b.*?(?:</pasted_content[^>]{0,40}>|\Z)", re.S
)
_WORD = re.compile(r"[(\"'`]?[^\W\d_]+(?:['’-][^\W\d_]+)*[)\"'`]?[.,:;!?]*")
_COMPLAINT = re.compile(r"(?:Error|Exception)\b|\b(?:error|fatal|panic|ERROR|FATAL|ERR)\b")


def extract_query(prompt: str) -> str:
    """Return the part of a prompt to search by, without pasted code and logs.

    A short prompt comes back whole. If little else is left, the last error line is kept.
    """
    if len(prompt) <= _SHORT:
        return prompt
    lines = [line[:LONGEST] for line in _PASTED.sub("\n", prompt).splitlines() if line.strip()]
    if len(lines) > _FEW_LINES:
        shapes = Counter(map(_shape, lines))
        first, last = lines[0], lines[-1]
        lines = [
            line
            for line in lines
            if shapes[_shape(line)] < _A_LOG
            and _is_prose(line, 0.5 if line in (first, last) else 0.8)
        ]
    if len(lines) > _MANY_LINES:  # a request comes before a paste or after it
        lines = [lines[0], lines[-1]]
    own = "\n".join(line.strip() for line in lines)
    if len(own) < _BARE:  # "fix this" says nothing without the error
        complaint = next(
            (line for line in reversed(prompt.splitlines()) if _COMPLAINT.search(line)), ""
        )
        own = f"{own}\n{complaint.strip()[:_SHORT]}".strip()
    return (own or prompt)[:LONGEST]


def _shape(line: str) -> str:
    """Return a key that is equal for lines of a log that differ only in their numbers."""
    return re.sub(r"\d+", "0", line)[:24]


def _is_prose(line: str, least: float) -> bool:
    words = line.split()
    if line.startswith(("  ", "\t", "[", "$", ">")) or re.match(r"\d+[-:/]\d", line):
        return False
    return language(line) == "th" or sum(
        bool(_WORD.fullmatch(word)) for word in words
    ) >= least * len(words)
