"""Finding erased sentences in text that is being imported. Only their salted hashes are known."""

import re
from collections.abc import Iterator

from ..store import Store
from ..text.normal import digest, fold
from . import tombstones

BLANK = "[erased]"
_WORD = re.compile(r"(?:(?<=ว่า)|(?<!\S))(?:(?!ว่า)\S)+(?:ว่า)?|\S+")
_EDGES = "\"'`“”‘’()[]*,;:?"
_LONGEST, _READ, _SHORTEST = 50, 6000, 8  # words, characters and characters


class ErasedText:
    def __init__(self, store: Store) -> None:
        self._hashes: dict[str, set[str]] = {}
        for stone in tombstones.every(store, None):
            self._hashes.setdefault(stone.salt, set()).add(stone.hash)

    def is_in(self, text: str) -> bool:
        return self._is_erased(text) or self.blank(text) != text

    def _is_erased(self, text: str) -> bool:
        folded = fold(text) if self._hashes else ""
        return any(digest(salt, folded) in hashes for salt, hashes in self._hashes.items())

    def blank(self, text: str) -> str:
        kept, position = [], 0
        for start, end in self._spans(text[:_READ]) if self._hashes else ():
            piece = text[start:end]
            if (
                start >= position
                and len(piece) >= _SHORTEST
                and any(map(self._is_erased, {piece, piece.strip(_EDGES)}))
            ):
                kept += [text[position:start], BLANK]
                position = end
        return "".join([*kept, text[position:]])

    @staticmethod
    def _spans(text: str) -> Iterator[tuple[int, int]]:
        """Yield runs of words, longest first. In a long text, only those at a clause's edge."""
        words = [word.span() for word in _WORD.finditer(text)]
        ends = {
            place
            for place, (_, end) in enumerate(words)
            if text[end - 1] in ".,;:!?\"'`”)" or text[end : end + 1] in ("", "\n")
        }
        for first, (start, _) in enumerate(words):
            is_open = len(words) <= _LONGEST or first == 0 or first - 1 in ends
            for last in reversed(range(first, min(first + _LONGEST, len(words)))):
                if is_open or last in ends:
                    yield start, words[last][1]
