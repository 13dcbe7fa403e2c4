"""The commands by which a host or a scheduler starts Jamwai."""

import os
import re
import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Launcher:
    """Gives absolute commands that name the data folder, as a host's PATH may lack Jamwai."""

    home: Path

    def _command(self, script: str, module: str) -> list[str]:
        path = Path(sysconfig.get_path("scripts"), f"{script}.exe" if os.name == "nt" else script)
        return [str(path)] if path.exists() else [sys.executable, "-P", "-m", module]

    def cli(self, *arguments: str) -> list[str]:
        """Return the command that runs `jamwai` with these arguments."""
        return [*self._command("jamwai", "jamwai"), "--home", str(self.home), *arguments]

    def server(self) -> list[str]:
        """Return the MCP server's command for a host that gets the instructions from a file."""
        return self.cli("mcp", "--no-instructions")

    def hook(self, host: str) -> list[str]:
        """Return the command that handles one of this host's events."""
        return [*self._command("jamwai-hook", "jamwai.hook"), host, "--home", str(self.home)]


def harmless_line(command: list[str]) -> str:
    """Return a shell line that succeeds in silence even once Jamwai has been deleted.

    The command inherits stdin and stdout. A pipe in PowerShell would encode the text again, which
    in Windows PowerShell turns all but ASCII into question marks.
    """
    if os.name == "nt":
        quoted = " ".join("'{}'".format(re.sub("(['‘’‚‛])", r"\1\1", word)) for word in command)
        return f"try {{ & {quoted} }} catch {{}}; exit 0"
    return f"{shlex.join(command)} 2>/dev/null || true"


def in_shell(command: list[str]) -> list[str]:
    """Return what runs the command's `harmless_line` as a host does."""
    line = harmless_line(command)
    return ["powershell", "-NoProfile", "-Command", line] if os.name == "nt" else ["sh", "-c", line]
