"""Thai word breaks: PyThaiNLP's `newmm` over its own dictionary plus the glossary's words."""

import os
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")  # or it makes a folder in the user's home
_LONGEST_RUN = 300  # newmm slows down on long ambiguous runs; real ones end well before this


class Dictionary:
    """A sorted list of Thai words that stands in for the trie which newmm expects.

    It is ten times faster to load, and takes 70 MB less.
    """

    def __init__(self, extra: Iterable[str]) -> None:
        """Load PyThaiNLP's words, and add the extra ones."""
        from pythainlp.corpus import thai_words

        self.added = frozenset(extra) - thai_words()
        self._listed = thai_words()
        self.words = sorted([*self._listed, *self.added])
        self._recent = lru_cache(maxsize=2048)(self._segment)  # one text is split for several ends

    def __contains__(self, word: str) -> bool:
        """Return whether a word is known."""
        return word in self._listed or word in self.added

    def prefixes(self, text: str, start: int = 0) -> list[str]:
        """Return the known words that begin at a position in a text, shortest first."""
        found, low = [], 0
        for end in range(start + 1, len(text) + 1):
            prefix = text[start:end]
            low = bisect_left(self.words, prefix, low)
            if low == len(self.words) or not self.words[low].startswith(prefix):
                break
            if self.words[low] == prefix:
                found.append(prefix)
        return found

    def parts(self, compound: str) -> list[str]:
        """Return a compound's words, in every way of dividing it in two or three."""
        found = []
        for head in self._heads(compound):
            rest = compound[len(head) :]
            splits = [[rest], *([middle, rest[len(middle) :]] for middle in self._heads(rest))]
            for split in splits:
                if split[-1] in self and len(split[-1]) > 1:
                    found += [head, *split]
        return list(dict.fromkeys(found))

    def _heads(self, word: str) -> list[str]:
        return [prefix for prefix in self.prefixes(word) if 1 < len(prefix) < len(word)]

    def segment(self, run: str) -> list[str]:
        """Split a run of Thai letters into words."""
        pieces = (run[start : start + _LONGEST_RUN] for start in range(0, len(run), _LONGEST_RUN))
        return [word for piece in pieces for word in self._recent(piece)]

    def _segment(self, piece: str) -> tuple[str, ...]:
        from pythainlp.tokenize.newmm import segment

        return tuple(segment(piece, self))


def number(words: str) -> int:
    """Return the value of a number that is written in Thai words."""
    from pythainlp.util import thaiword_to_num

    return int(thaiword_to_num(words))
