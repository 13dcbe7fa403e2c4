"""Finding any of many known texts in another, at a cost that does not grow with their number."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

_RUNS = re.compile(r"([a-z0-9]+)|([^\x00-\x7f\s]{4,})")
_GRAM = 4  # characters, for scripts that put no space between words


def words_of(text: str) -> list[str]:
    """Return the words that must appear in sequence for a text to count as found."""
    return text.rstrip(".!。 ").split()


def _features(text: str) -> set[str]:
    found = set()
    for word, run in _RUNS.findall(text.lower()):
        if word:
            found.add(word)
        else:
            found.update(run[start : start + _GRAM] for start in range(len(run) - _GRAM + 1))
    return found


class Wordings:
    """Texts that are found wherever they stand as whole words, whatever their case and spacing."""

    def __init__(self, texts: Iterable[str]) -> None:
        """Index each text by its rarest word. Texts without words are dropped."""
        self.texts = [text for text in dict.fromkeys(texts) if words_of(text)]
        self._features = {text: _features(" ".join(words_of(text))) for text in self.texts}
        counts = Counter(feature for own in self._features.values() for feature in own)
        self._by_rarest: dict[str, list[str]] = defaultdict(list)
        for text, own in self._features.items():
            rarest = min(own, key=lambda feature: (counts[feature], -len(feature)), default="")
            self._by_rarest[rarest].append(text)
        self._pattern = cache(_whole_words)

    def found_in(self, row: str) -> list[str]:
        """Return the texts that a row holds, longest first."""
        held = _features(row) | {""}
        likely = (
            text for feature in self._by_rarest.keys() & held for text in self._by_rarest[feature]
        )
        found = [
            text
            for text in likely
            if self._features[text] <= held and self._pattern(text).search(row)
        ]
        return sorted(found, key=len, reverse=True)

    def replace(self, row: str, mark: str) -> str:
        """Return a row with a mark in place of each of the texts."""
        for text in self.found_in(row):
            row = self._pattern(text).sub(mark, row)
        return row


def _whole_words(text: str) -> re.Pattern[str]:
    spaced = r"\s+".join(map(re.escape, words_of(text)))
    return re.compile(rf"(?<![A-Za-z0-9]){spaced}(?![A-Za-z0-9])", re.I)
