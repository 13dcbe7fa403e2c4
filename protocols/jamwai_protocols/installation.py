"""What every host's set-up shares: the commands to call, and changes that can be shown before they are made."""

import json
import os
import re
import shutil
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.files import write_private
from jamwai_core.text.normal import digest

from . import instructions

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Launcher:
    """Absolute commands, as a host's PATH may lack Jamwai."""

    home: Path

    def _command(self, script: str, module: str) -> list[str]:
        path = Path(sysconfig.get_path("scripts"), script + ".exe" * (os.name == "nt"))
        return [str(path)] if path.exists() else [sys.executable, "-P", "-m", module]

    def cli(self, *arguments: str) -> list[str]:
        return [*self._command("jamwai", "jamwai"), "--home", str(self.home), *arguments]

    def hook(self, host: str) -> list[str]:
        return [*self._command("jamwai-hook", "jamwai.hook"), host, "--home", str(self.home)]


@dataclass
class Plan:
    changes: dict[Path, bytes | None] = field(default_factory=dict)  # None removes
    notes: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # removed afterwards if empty

    def write(self, path: Path, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        if not path.is_file() or path.read_bytes() != data:
            self.changes[path] = data

    def remove(self, path: Path) -> None:
        if path.exists():
            self.changes[path] = None

    def described(self) -> list[dict[str, str]]:
        return [
            {
                "action": "remove" if data is None else "change" if path.exists() else "create",
                "path": str(path),
            }
            for path, data in self.changes.items()
        ]

    def apply(self) -> None:
        for path, data in self.changes.items():
            if data is None:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
                continue
            real = path.resolve()  # a link into someone's dotfiles stays a link
            mode = real.stat().st_mode if real.exists() else 0o600
            write_private(real, data.decode())
            real.chmod(mode)
        for folder in self.folders:
            with suppress(OSError):
                folder.rmdir()


class Host(Protocol):
    """A host package's `setup` module."""

    NAME: str

    def is_present(self) -> bool: ...
    def install(self, plan: Plan, launcher: Launcher, language: str | None) -> None: ...
    def uninstall(self, plan: Plan) -> None: ...
    def probe(self) -> tuple[list[str], dict[str, Any]] | None:
        """The installed hook's command, and a payload that pings through it. None if Jamwai is not set up there."""


def layout_of(path: Path) -> dict[str, Any] | None:
    """A JSON file with its strings emptied, from which `laid_out` gives the same bytes again."""
    if not path.exists():
        return None
    text = path.read_bytes().decode("utf-8", "replace")
    return {"frame": _STRING.sub('""', text), "escaped": "\\u" in text}


def laid_out(value: dict[str, Any], layout: dict[str, Any] | None) -> str:
    """In the old layout if that still fits."""
    if layout:
        strings = iter(_STRING.findall(json.dumps(value, ensure_ascii=layout["escaped"])))
        text = _STRING.sub(lambda _: next(strings, '""'), layout["frame"])
        with suppress(ValueError):
            if json.loads(text.lstrip("\ufeff").strip() or "{}") == value:
                return text
    return json_text(value)


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def read_object(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_text(path).strip() or "{}") if path.exists() else {}
    except ValueError as error:
        raise InvalidInput(
            f"{path} is not valid JSON ({error}), so nothing was changed. Correct it first."
        ) from error
    if not isinstance(found, dict):
        raise InvalidInput(
            f"{path} does not hold a JSON object, so nothing was changed. Correct it first."
        )
    return found


def _is_edited(path: Path, record: dict[str, Any]) -> bool:
    ours = {
        record.get("instructions"),
        *(digest(instructions.text(one)) for one in instructions.LANGUAGES),
    }
    return path.exists() and digest(read_text(path)) not in ours


def install_instructions(
    plan: Plan, path: Path, record: dict[str, Any], language: str | None
) -> None:
    """`record` remembers what we wrote, which tells an upgrade from a user's edit."""
    thai = (os.environ.get("LC_ALL") or os.environ.get("LANG") or "").startswith("th")
    record["language"] = language or record.get("language") or ("th" if thai else "en")
    if _is_edited(path, record):
        plan.notes.append(
            f"Kept your edited {path}. `jamwai setup --print` shows the current text."
        )
    else:
        text = instructions.text(record["language"])
        plan.write(path, text)
        record["instructions"] = digest(text)


def uninstall_instructions(plan: Plan, path: Path, record: dict[str, Any]) -> None:
    if _is_edited(path, record):
        plan.notes.append(f"Your edited {path} remains.")
    else:
        plan.remove(path)
