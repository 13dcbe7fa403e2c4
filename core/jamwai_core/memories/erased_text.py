"""Finding erased sentences in text that is being imported. Only their salted hashes are known."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from ..storage.store import Store
from ..text.normal import digest, fold, normalise
from . import tombstones
from .tombstones import EDGES, WORD

BLANK = "[erased]"
_LONGEST, _READ, _SHORTEST = 50, 6000, 8  # words, characters and characters


class ErasedText:
    """A finder of erased sentences. It does not see erasures that come after it is made."""

    def __init__(self, store: Store) -> None:
        """Read all of the store's tombstones."""
        self._hashes: dict[str, set[str]] = defaultdict(set)
        self._lengths: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._has_unhinted = False
        for stone in tombstones.every(store, None):
            self._hashes[stone.salt].add(stone.hash)
            if stone.hint:
                initial, _, length = stone.hint.partition(":")
                self._lengths[stone.salt, initial].add(int(length))
            else:
                self._has_unhinted = True
        self._lengths_from = lru_cache(maxsize=50_000)(self._hinted_lengths)

    def is_in(self, text: str) -> bool:
        """Return whether a text is an erased one, or holds one."""
        return bool(self._hashes) and (self._is_erased(fold(text)) or self.blank(text) != text)

    def _is_erased(self, folded: str) -> bool:
        for salt, hashes in self._hashes.items():  # noqa: SIM110  (`any` takes half as long again)
            if digest(salt, folded) in hashes:
                return True
        return False

    def blank(self, text: str) -> str:
        """Return a text with a mark in place of each erased sentence."""
        kept, position = [], 0
        is_plain = " ".join(normalise(text).casefold().split()) == text.lower()
        for start, end in self._spans(text[:_READ]) if self._hashes else ():
            if start < position or end - start < _SHORTEST:
                continue
            piece = text[start:end]
            for form in {piece, piece.strip(EDGES)}:
                if self._is_erased(
                    form.lower().strip().rstrip(".!。 ") if is_plain else fold(form)
                ):
                    kept += [text[position:start], BLANK]
                    position = end
                    break
        return "".join([*kept, text[position:]])

    def _hinted_lengths(self, word: str) -> set[int]:
        """Return the lengths, in words, of the erased texts that may begin with a word."""
        hints = ((salt, tombstones.initial(salt, word)) for salt in self._hashes)
        return {length for hint in hints for length in self._lengths.get(hint, ()) if length}

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the runs of words that may be erased text, longest first.

        A tombstone without a hint may be of any run, or in a long text of any at a clause's edge.
        """
        words = [word.span() for word in WORD.finditer(text)]
        ends = {
            place
            for place, (_, end) in enumerate(words)
            if text[end - 1] in ".,;:!?\"'`”)" or text[end : end + 1] in ("", "\n")
        }
        for first, (start, end) in enumerate(words):
            lasts = {first + length - 1 for length in self._lengths_from(text[start:end])}
            if self._has_unhinted:
                is_open = len(words) <= _LONGEST or first == 0 or first - 1 in ends
                reach = range(first, min(first + _LONGEST, len(words)))
                lasts.update(reach if is_open else ends.intersection(reach))
            for last in sorted(lasts, reverse=True):
                if last < len(words):
                    yield start, words[last][1]
