"""Text to words, and words to search terms."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from snowballstemmer.english_stemmer import EnglishStemmer

from ..decoding import read_text
from .glossary import Glossary, shipped
from .normal import THAI, THAI_RUN, digest, normalise
from .thai import Dictionary

_REVISION = "2"  # raise it when terms change, and every store re-indexes
_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = f"(?:[^\\W_{THAI}{_CJK}]|[\u0300-\u036f\u0900-\u0dff\u0e80-\u0eff])"
_TOKEN = re.compile(
    f"([{THAI}]+)|([{_CJK}]+)|({_LETTER}+(?:(?:[_./\\\\'-]|__|::){_LETTER}+)*(?:\\+\\+|#(?!\\w))?)"
)
_PARTS = re.compile(r"[_./\\:-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTED = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")  # Latin only: Thai marks change the word
_DRAWN_OUT = re.compile(f"([{THAI}])\\1{{2,}}")
_STEMMER, _STEMMER_LOCK = EnglishStemmer(), threading.Lock()
_LONGEST_TERM, _LONGEST_STEMMED, _SHORTEST_PART = 80, 30, 3


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()) or len(word) > _LONGEST_STEMMED:
        return word
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


def _unaccented(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFD", letter[0])[0]


class Analyser:
    """The splitter of Thai, English and code into words and search terms."""

    def __init__(self, own_glossary: str = "") -> None:
        """Read the shipped word lists, and the user's glossary on top of them."""
        sources = [shipped("glossary.txt"), shipped("default_cues.txt"), own_glossary]
        self.glossary = Glossary()
        for source in sources:
            self.glossary.read(source)
        listed = shipped("stop_words.txt")
        self.stop_words = {
            word
            for line in listed.splitlines()
            if not line.startswith("#")
            for word in line.split()
        }
        self.version = digest(_REVISION, listed, *sources)
        self._terms_of = lru_cache(maxsize=50_000)(self._word_terms)
        self._recent = lru_cache(maxsize=256)(
            self._terms
        )  # one request asks for the same text several times

    @cached_property
    def dictionary(self) -> Dictionary:
        """Return the Thai dictionary, which is slow to load and so waits for first use."""
        return Dictionary(
            word for word in (*self.glossary.meanings, *self.stop_words) if not word.isascii()
        )

    def words(self, text: str) -> Iterator[str]:
        """Yield words as written. A path is one word; Chinese and Japanese come in pairs."""
        for thai, cjk, other in _TOKEN.findall(normalise(text)):
            if thai:
                yield from self.dictionary.segment(_DRAWN_OUT.sub(r"\1", thai).replace("ๆ", ""))
            elif cjk:
                yield from (cjk[start : start + 2] for start in range(max(1, len(cjk) - 1)))
            else:
                yield other[:400]

    def terms(self, text: str) -> list[str]:
        """Return what is indexed and asked for. A term's only ASCII is lower case and digits."""
        return list(self._recent(text))

    def _terms(self, text: str) -> list[str]:
        return [term for word in self.words(text) for term in self._terms_of(word)]

    def with_english(self, text: str) -> str:
        """Put loanwords in English for the model, which knows `deploy` but not ดีพลอย."""

        def spelt(word: str) -> str:
            meaning = word in self.dictionary.added and self.glossary.meanings.get(word)
            return f" {meaning} " if meaning else word

        return THAI_RUN.sub(lambda run: "".join(map(spelt, self.dictionary.segment(run[0]))), text)

    def default_cues(self, text: str) -> list[str]:
        """Return up to six requests that the tools and subjects in a text bear on."""
        terms = f" {' '.join(self.terms(text))} "
        cues = [cue for name, requests in self._cue_terms if name in terms for cue in requests]
        return list(dict.fromkeys(cues))[:6]

    @cached_property
    def _cue_terms(self) -> list[tuple[str, list[str]]]:
        named = ((" ".join(self.terms(name)), cues) for name, cues in self.glossary.cues.items())
        return [(f" {name} ", cues) for name, cues in named if name]

    def _word_terms(self, word: str) -> tuple[str, ...]:
        word = word if word.isascii() else _ACCENTED.sub(_unaccented, word)
        lower = word.lower()
        if lower in self.stop_words:
            return ()
        if meaning := self.glossary.meanings.get(lower):
            english = (_stem(_plain(part)) for part in meaning.split())
            return (*english, *self._terms_inside(word))
        if re.match(f"[{THAI}]", word):
            return self._thai_terms(word)
        if re.match(f"[{_CJK}]", word):
            return tuple(dict.fromkeys((word, *word)))
        if "'" in word:
            return self._terms_of(word.removesuffix("'s").replace("'", ""))
        parts = [part for part in _PARTS.split(word) if part]
        whole = _plain(lower)[:_LONGEST_TERM]
        if len(parts) == 1:
            return (_stem(whole),)
        return (_stem(whole), *(term for part in parts for term in self._terms_of(part)))

    def _is_loan(self, word: str) -> bool:
        return word in self.dictionary.added and not word.startswith(("ใบ", "การ", "รหัส", "ค่า"))

    def _terms_inside(self, word: str) -> list[str]:
        """Return the terms of the words in a Thai compound, so that each of them finds it."""
        # A loanword only happens to be spelt like other words.
        if word.isascii() or len(word) < 2 * _SHORTEST_PART or self._is_loan(word):
            return []
        parts = (part for part in self.dictionary.parts(word) if len(part) > _SHORTEST_PART)
        return list(dict.fromkeys(term for part in parts for term in self._terms_of(part)))

    def _thai_terms(self, word: str) -> tuple[str, ...]:
        for prefix in ("การ", "ความ"):  # they only turn a verb into a noun
            if word.startswith(prefix) and word[len(prefix) :] in self.dictionary:
                return self._terms_of(word[len(prefix) :])
        # The dictionary holds many compounds, which would hide the glossary word inside them.
        for head in self.dictionary.prefixes(word)[:-1]:
            tail = word[len(head) :]
            if tail in self.dictionary and min(len(head), len(tail)) >= _SHORTEST_PART:
                inner = [part for part in (head, tail) if part in self.glossary.meanings]
                if inner:
                    terms = (term for part in inner for term in self._terms_of(part))
                    return (word, *dict.fromkeys([*terms, *self._terms_inside(word)]))
        return (word, *self._terms_inside(word)) if len(word) > 1 else ()


def _plain(word: str) -> str:
    return re.sub(r"[^a-z0-9\x80-\U0010ffff]", "", word.replace("++", "pp").replace("#", "sharp"))


def analyser_for(home: Path) -> Analyser:
    """Return the analyser for a data folder, with its `glossary.txt` if it has one."""
    own = home / "glossary.txt"
    return _analyser(read_text(own) if own.exists() else "")


@lru_cache(maxsize=2)
def _analyser(own_glossary: str) -> Analyser:
    return Analyser(own_glossary)
