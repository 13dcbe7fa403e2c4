"""A prompt as the rules read it: spelling unified, and what the user only shows masked out."""

import re
from functools import cache, cached_property, lru_cache
from itertools import accumulate

from jamwai_core.text.normal import normalise

from .grammar import grammar

MASK = "\ufffc"
READ = 2000  # characters; an instruction to us does not come later than this
PASTED = re.compile(
    r"<pasted_content\b.*?(?:</pasted_content[^>]{0,40}>|\Z)"
    r"|<jamwai-memory>.*?(?:</jamwai-memory>|\Z)",
    re.S,
)
_SHOWN = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|^(?:>|    |\t|//|#(?!\d)|/\*|\$ |\[)[^\n]*|`[^`\n]{1,300}`"
    r"|\"[^\"]{1,500}\"|“[^”]{1,500}”|«[^»]{1,500}»|(?<![\w'])['‘][^'‘’\n]{1,300}['’](?![A-Za-z])",
    re.S | re.M,
)
_PIECE = re.compile(
    r"[A-Za-z]+|เเ|[ \t\u00a0\r]+"
    r"|.[\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u200b]*(?:(?<=[\u0e48-\u0e4d])า)?",
    re.S,
)
_MANY_LINES = 5
_SHORT_WORD = 4  # one slip turns a word this short into another real word


class Utterance:
    """A prompt that is prepared for the wording rules.

    The rules read `text`. `original` gives back what the user typed for any part of it.
    """

    def __init__(self, prompt: str) -> None:
        """Drop pastes, mask quotes and code, and unify the spelling of the prompt's start."""
        self.source = PASTED.sub("\n\n", prompt[: READ * 50]).strip()
        head = self.source[:READ]
        masked = _SHOWN.sub(lambda shown: MASK * len(shown[0]), head)
        self._pieces = _PIECE.findall(masked)
        self._unified = "".join(map(_read, self._pieces))
        self.text = _misspelt().sub(lambda found: grammar().spellings[found[0]], self._unified)

    @cached_property
    def _origins(self) -> list[int]:
        """Return where in `source` each character of `text` was typed."""
        starts = list(accumulate(map(len, self._pieces), initial=0))
        origins = [
            start for piece, start in zip(self._pieces, starts, strict=False) for _ in _read(piece)
        ]
        for found in reversed(list(_misspelt().finditer(self._unified))):
            origins[found.start() : found.end()] = [origins[found.start()]] * len(
                grammar().spellings[found[0]]
            )
        return [*origins, starts[-1]]

    def original(self, start: int, end: int | None = None) -> str:
        """Return what the user typed for a span of `text`, or from its start to the end."""
        return self.source[self._origins[start] : None if end is None else self._origins[end]]

    def own_lines(self) -> list[tuple[int, int]]:
        """Return the spans of the lines that the user wrote.

        A host does not always mark a paste, so the lines after a colon do not count, nor the
        middle of many.
        """
        lines = [line.span() for line in re.finditer(r"[^\n]*\S[^\n]*", self.text)]
        for place, (start, end) in enumerate(lines):
            if self.text[start:end].rstrip().endswith(":"):
                return lines[: place + 1][:_MANY_LINES]
        return lines if len(lines) <= _MANY_LINES else lines[:1]

    def sentences(self) -> list[tuple[int, int]]:
        """Return the spans in `text` of the sentences that the user wrote."""
        sentence = re.compile(r"\S.*?(?:[.!?](?= )|$)")
        return [
            found.span()
            for start, end in self.own_lines()
            for found in sentence.finditer(self.text, start, end)
        ]


@cache
def _misspelt() -> re.Pattern[str]:
    return re.compile(
        "|".join(re.escape(wrong) for wrong in grammar().spellings if not wrong.isascii())
    )


@lru_cache(maxsize=20_000)
def _read(piece: str) -> str:
    if not piece.strip(" \t\u00a0\r"):
        return " "
    word, rules = normalise(piece).lower(), grammar()
    if not word.isascii() or word in rules.other_words or word in rules.keywords:
        return word
    from rapidfuzz.distance import OSA  # not at the top: a guard with no service has little time

    slipped = (
        keyword
        for keyword in rules.keywords
        if len(word) > _SHORT_WORD and OSA.distance(word, keyword) <= 1
    )
    return str(rules.spellings.get(word) or next(slipped, word))
