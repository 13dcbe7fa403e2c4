"""What every host's set-up shares: our commands, and changes that can be shown first."""

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

from jamwai_core.decoding import read_text
from jamwai_core.files import write_private
from jamwai_core.text.normal import digest

from . import instructions
from .wire import Json


@dataclass(frozen=True)
class Launcher:
    """Absolute commands, as a host's PATH may lack Jamwai."""

    home: Path

    def _command(self, script: str, module: str) -> list[str]:
        path = Path(sysconfig.get_path("scripts"), f"{script}.exe" if os.name == "nt" else script)
        return [str(path)] if path.exists() else [sys.executable, "-P", "-m", module]

    def cli(self, *arguments: str) -> list[str]:
        return [*self._command("jamwai", "jamwai"), "--home", str(self.home), *arguments]

    def hook(self, host: str) -> list[str]:
        return [*self._command("jamwai-hook", "jamwai.hook"), host, "--home", str(self.home)]


def harmless_line(command: list[str]) -> str:
    """Return a shell line that succeeds in silence even once Jamwai has been deleted."""
    if os.name == "nt":
        quoted = " ".join("'{}'".format(word.replace("'", "''")) for word in command)
        return f"try {{ $input | & {quoted} }} catch {{}}; exit 0"
    return f"{shlex.join(command)} 2>/dev/null || true"


def in_shell(line: str) -> list[str]:
    return ["powershell", "-NoProfile", "-Command", line] if os.name == "nt" else ["sh", "-c", line]


class Change(TypedDict):
    action: str
    path: str


@dataclass
class Plan:
    changes: dict[Path, bytes | None] = field(default_factory=dict)  # None removes
    notes: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)  # removed afterwards if empty
    bundles: list[Path] = field(default_factory=list)  # of many small files, which are not listed

    def write(self, path: Path, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        if not path.is_file() or path.read_bytes() != data:
            self.changes[path] = data

    def remove(self, path: Path) -> None:
        if path.exists():
            self.changes[path] = None

    def described(self) -> list[Change]:
        return [{"action": self._action(path), "path": str(path)} for path in self.changes]

    def _action(self, path: Path) -> str:
        if self.changes[path] is None:
            return "remove"
        return "change" if path.exists() else "create"

    def apply(self) -> None:
        for path, data in self.changes.items():
            if data is not None:
                real = path.resolve()  # a link into someone's dotfiles stays a link
                mode = real.stat().st_mode if real.exists() else 0o600
                write_private(real, data.decode())
                real.chmod(mode)
            elif path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        for folder in self.folders:
            with suppress(OSError):
                folder.rmdir()


def _is_edited(path: Path, record: Json) -> bool:
    ours = {
        record.get("instructions"),
        *(digest(instructions.text(one)) for one in instructions.LANGUAGES),
    }
    return path.exists() and digest(read_text(path)) not in ours


def usual_language() -> str:
    locale = os.environ.get("LC_ALL") or os.environ.get("LANG") or ""
    return "th" if locale.startswith("th") else "en"


def install_instructions(plan: Plan, path: Path, record: Json, language: str | None) -> None:
    """`record` remembers what we wrote, which tells an upgrade from a user's edit."""
    record["language"] = language or record.get("language") or usual_language()
    if _is_edited(path, record):
        plan.notes.append(
            f"Kept your edited {path}. `jamwai setup --print` shows the current text."
        )
    else:
        text = instructions.text(record["language"])
        plan.write(path, text)
        record["instructions"] = digest(text)


def uninstall_instructions(plan: Plan, path: Path, record: Json) -> None:
    if _is_edited(path, record):
        plan.notes.append(f"Your edited {path} remains.")
    else:
        plan.remove(path)


ASKED_ABOUT = ("forget", "export_memory")  # the tools that keep the host's permission prompt
NO_GUARD_HOOK = "The hook that runs before a tool call is missing, so guards are off."
