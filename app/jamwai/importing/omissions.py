"""What an import left out, counted by cause and told to the user at its end."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal

Unit = Literal["row", "file"]
_MOST_CAUSES, _MOST_FILES = 20, 5


class Omissions:
    """The rows and files that were left out, with their causes and places."""

    def __init__(self) -> None:
        """Begin with nothing left out."""
        self._counts: Counter[tuple[Unit, str]] = Counter()
        self._files: defaultdict[tuple[Unit, str], set[Path]] = defaultdict(set)
        self._remarks: list[str] = []

    def add(self, unit: Unit, cause: str, file: Path | None) -> None:
        """Count one row or file."""
        self._counts[unit, cause] += 1
        if file:
            self._files[unit, cause].add(file)

    def remark(self, sentence: str) -> None:
        """Add a line about something that is left out by design."""
        self._remarks.append(sentence)

    def lines(self) -> list[str]:
        """Return a line for each cause, the commonest first. The rarest share one line."""
        causes, lines = self._counts.most_common(), []
        for (unit, cause), count in causes[:_MOST_CAUSES]:
            files = sorted(self._files[unit, cause])
            places = ", ".join(map(str, files[:_MOST_FILES]))
            if len(files) > _MOST_FILES:
                places += f" and {len(files) - _MOST_FILES:,} more"
            units = unit if count == 1 else f"{unit}s"
            line = f"Left out {count:,} {units} ({cause.rstrip('.')})"
            lines.append(f"{line}: {places}" if places else f"{line}.")
        if rest := sum(count for _, count in causes[_MOST_CAUSES:]):
            lines.append(f"Left out {rest:,} more, for other causes.")
        return [*lines, *self._remarks]
