"""Developers' terms in Thai and English. The format is described at the top of `glossary.txt`."""

from dataclasses import dataclass, field
from pathlib import Path

from .normal import normalise


@dataclass
class Glossary:
    """The English meanings of developers' terms, and the default cues of tools."""

    meanings: dict[str, str] = field(
        default_factory=dict
    )  # a spelling -> the English that it stands for
    cues: dict[str, list[str]] = field(default_factory=dict)  # a name -> requests that it bears on

    def read(self, text: str) -> None:
        """Add the entries of a glossary file. A later meaning replaces an earlier one."""
        for line in normalise(text).splitlines():
            line = line.strip()
            if line.startswith("#"):
                continue
            if "->" in line:
                names, _, requests = line.partition("->")
                for name in _items(names.lower(), ","):
                    self.cues.setdefault(name, []).extend(_items(requests, "|"))
            else:
                english, _, spellings = line.lower().partition("=")
                for spelling in _items(spellings or english, ","):
                    self.meanings[spelling] = english.strip()


def _items(text: str, separator: str) -> list[str]:
    return [item.strip() for item in text.split(separator) if item.strip()]


def shipped(name: str) -> str:
    """Return the text of a word list that is shipped in this package."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
