"""Changes to files, gathered so that they can be shown before any is made."""

import codecs
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from jamwai_core.files import Replacement

_MARKS = {codecs.BOM_UTF8: "utf-8", b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


class FileChange(TypedDict):
    """Says that a path is to be created, changed or removed."""

    action: str
    path: str


@dataclass
class Plan:
    """Holds the new content of files. Reading from it gives a file as the plan would leave it."""

    changes: dict[Path, bytes | None] = field(default_factory=dict)  # None removes
    notes: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # removed afterwards if empty
    bundles: list[Path] = field(default_factory=list)  # of many small files, which are not listed

    def read(self, path: Path) -> bytes:
        """Return the file's bytes, which are empty if there is no such file."""
        if path in self.changes:
            return self.changes[path] or b""
        return path.read_bytes() if path.exists() else b""

    def write(self, path: Path, content: str | bytes) -> None:
        """Give the file this content, with text as UTF-8. The same content is no change."""
        data = content.encode() if isinstance(content, str) else content
        self.changes[path] = data
        if path.is_file() and path.read_bytes() == data:
            del self.changes[path]

    def _encoding(self, path: Path) -> tuple[bytes, str]:
        data = self.read(path)
        return next((pair for pair in _MARKS.items() if data.startswith(pair[0])), (b"", "utf-8"))

    def read_text(self, path: Path) -> str:
        """Return the file as text from which `write_text` gives the very same bytes again."""
        mark, encoding = self._encoding(path)
        return self.read(path).removeprefix(mark).decode(encoding, "surrogateescape")

    def write_text(self, path: Path, text: str) -> None:
        """Give the file this text, in the encoding and with the byte-order mark that it has."""
        mark, encoding = self._encoding(path)
        self.write(path, mark + text.encode(encoding, "surrogateescape"))

    def remove(self, path: Path) -> None:
        """Remove a file, or a folder with all that it holds, if it exists."""
        if path.exists():
            self.changes[path] = None

    def described(self) -> list[FileChange]:
        """List the changes in the order in which they will be made."""
        return [{"action": self._action(path), "path": str(path)} for path in self.changes]

    def _action(self, path: Path) -> str:
        if self.changes[path] is None:
            return "remove"
        return "change" if path.exists() else "create"

    def apply(self) -> None:
        """Make the changes. Each file is replaced whole or not at all, and keeps its mode."""
        for path, data in self.changes.items():
            if data is not None:
                real = path.resolve()  # a link into someone's dotfiles stays a link
                mode = real.stat().st_mode if real.exists() else 0o600
                with Replacement(real) as replacement:
                    replacement.file.write(data)
                real.chmod(mode)
            elif path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        for folder in sorted(self.folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
