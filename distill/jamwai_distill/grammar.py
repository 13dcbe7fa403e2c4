"""The rule files in `languages/`. All of them apply to every text, as developers mix languages."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

_FRAME = {
    "end": r"(?:[ ,]{0,2}(?:{tail})){0,6}(?: ?[.!?;…](?= |\n|$)|[ .!?~]{0,6}(?:\n|$)|(?=, | [—-] ))"
    # Thai ends a sentence with a particle and a space.
    r"|(?: ?(?:{tail})){1,6}(?<=[ก-๎])(?= [ก-๎])",
    "pause": r"{end}|(?= [ก-๎])",
    "last": r"(?:[ ,]{0,2}(?:{tail})){0,6}\W{0,8}$",
    "clause": r"(?:^|[,.;:!—-] ?|(?<=[ก-๎]) )(?:(?:{lead})[ ,]{0,2}){0,3}",
}
_NAME = re.compile(r"\{([a-z_]+)\}")


def _merged(files: list[dict[str, Any]], table: str) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = defaultdict(list)
    for file in files:
        for name, value in file.get(table, {}).items():
            merged[name] += [value] if isinstance(value, str) else value
    return dict(merged)


class Grammar:
    """The wording rules of all languages, as named lists of regular expressions."""

    def __init__(self, folder: Path) -> None:
        """Read and merge the rule files in a folder, without compiling any pattern."""
        self.files = [
            tomllib.loads(path.read_text(encoding="utf-8"))
            for path in sorted(folder.glob("*.toml"))
        ]
        self.words = _merged(self.files, "words")
        self.spellings = {
            wrong: right
            for file in self.files
            for wrong, right in file.get("spellings", {}).items()
        }
        self.keywords = [word for file in self.files for word in file.get("keywords", [])]
        self.other_words = {word for file in self.files for word in file.get("other_words", [])}
        # By whether the text is ASCII, which the rules of another script cannot match.
        chosen = {False: self.files, True: [file for file in self.files if file.get("latin", True)]}
        self._commands = {plain: _merged(files, "commands") for plain, files in chosen.items()}
        self._patterns = {
            plain: {
                **_merged(files, "wording"),
                **{f"doubt {k}": v for k, v in _merged(files, "doubts").items()},
            }
            for plain, files in chosen.items()
        }
        self._compiled: dict[str, re.Pattern[str]] = {}

    def commands(self, text: str) -> dict[str, list[str]]:
        """Return each intent's patterns. For ASCII text, other scripts' are left out."""
        return self._commands[text.isascii()]

    def _expand(self, pattern: str) -> str:
        return _NAME.sub(
            lambda name: (
                f"(?:{self._expand(_FRAME.get(name[1]) or '|'.join(self.words[name[1]]))})"
            ),
            pattern,
        )

    def compile(self, pattern: str) -> re.Pattern[str]:
        """Return a pattern compiled, with each `{name}` in it expanded.

        This is done on first use, as a hook without the service has no time for unneeded rules.
        """
        if pattern not in self._compiled:
            self._compiled[pattern] = re.compile(self._expand(pattern))
        return self._compiled[pattern]

    def patterns(self, name: str, text: str) -> Iterator[re.Pattern[str]]:
        """Yield the compiled patterns of a rule that could match a text's script."""
        return map(self.compile, self._patterns[text.isascii()].get(name, []))

    def find(self, name: str, text: str) -> re.Match[str] | None:
        """Return the match of the first of a rule's patterns that is found in a text."""
        return next(
            filter(None, (pattern.search(text) for pattern in self.patterns(name, text))), None
        )

    def without(self, name: str, text: str) -> str:
        """Return a text with a space in place of each match of a rule."""
        for pattern in self.patterns(name, text):
            text = pattern.sub(" ", text)
        return text

    @cached_property
    def triggers(self) -> re.Pattern[str]:
        """Return a quick pattern that any prompt with a command to Jamwai matches."""
        return re.compile("|".join(word for file in self.files for word in file["triggers"]))


@cache
def grammar() -> Grammar:
    """Return the shipped grammar, which is read once in a process."""
    return Grammar(Path(__file__).with_name("languages"))
