"""`setup` and `uninstall`, across the hosts."""

import glob
import os
import shutil
import sys
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import TypedDict

from jamwai_core.choices import choice, optional_choice
from jamwai_core.config import config_with
from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder
from jamwai_core.settings import Settings, load_settings
from jamwai_core.storage.database import is_ours
from jamwai_protocols import instructions
from jamwai_protocols.host_kit.launcher import Launcher
from jamwai_protocols.host_kit.plan import FileChange, Plan
from jamwai_protocols.service import control

from . import hosts, schedule

_NOT_RECORDED = ("home", "capture", "disable", "guards", "handoff", "reminders")
# The data folder may be one that holds other things too, so only these are ever erased from it.
# Exports, and copies that the user has made beside the database or its snapshots, are not.
_OWN_FILES = (
    "config.toml glossary.txt index logs spool snapshots/memory-*.db snapshots/*.last-id"
    " spellings.toml"
    " snapshots/*.partial* service.json service.lock service.sock service.starting"
    " migration.lock distill.lock sync.lock"
).split()
_MOST_NAMED = 50  # of the files that erasing has kept
_DATABASE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".restoring", ".damaged-*")


class Server(TypedDict):
    """Gives the command of the MCP server, as a client's configuration lists it."""

    command: str
    args: list[str]


class ClientSetup(TypedDict):
    """Holds what any MCP client needs: the server's entry and the agent's instructions."""

    mcpServers: dict[str, Server]
    instructions: str


class Uninstalled(TypedDict):
    """Lists the files that uninstalling changed, and what remains on the machine."""

    changes: list[FileChange]
    erased: bool
    remains: list[str]


def for_other_clients(language: str | None) -> ClientSetup:
    """Return the configuration for an MCP client that is none of the hosts."""
    command, *arguments = Launcher(Path(data_folder())).cli("mcp")
    text = instructions.text(choice("language", language or "en", instructions.LANGUAGES))
    return {"mcpServers": {"jamwai": {"command": command, "args": arguments}}, "instructions": text}


def plan_setup(
    names: list[str] | None, language: str | None
) -> tuple[Plan, list[str], Path | None]:
    """Return the plan, the hosts that it covers, and another program's database to import."""
    settings, plan, known = load_settings(), Plan(), hosts.declared()
    chosen = [choice("host", name, known) for name in names or ()]
    chosen = chosen or [name for name, host in known.items() if host.setup.is_present()]
    values = {
        name: str(getattr(settings, name))
        for name in Settings.model_fields
        if name not in _NOT_RECORDED and os.environ.get(f"JAMWAI_{name.upper()}")
    }
    inherited = (
        Path(os.environ["MEMORY_DB_PATH"]).expanduser().absolute()
        if os.environ.get("MEMORY_DB_PATH")
        else None
    )
    foreign = inherited if inherited and _is_foreign(inherited) else None
    if inherited and not foreign and not settings.db_path:
        if settings.database.exists() and settings.database != inherited:
            plan.notes.append(
                f"MEMORY_DB_PATH was not taken up, as your memories are in {settings.database}."
            )
        else:
            values["db_path"] = str(inherited)
    if values:
        config = settings.home / "config.toml"
        plan.write(config, config_with(read_text(config) if config.exists() else "", values))
    tongue = optional_choice("language", language, instructions.LANGUAGES)
    for name in dict.fromkeys(chosen):
        known[name].setup.install(plan, Launcher(settings.home), tongue)
    return plan, chosen, foreign


def _is_foreign(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and not is_ours(path)


def uninstall(*, erase: bool) -> Uninstalled:
    """Take Jamwai out of every host, and list what remains. Erasing keeps the user's exports."""
    plan, home = Plan(), Path(data_folder())
    for host in hosts.declared().values():
        host.setup.uninstall(plan, Launcher(home))
    changes = plan.described()
    plan.apply()
    schedule.off()
    control.stop(str(home))
    settings = None
    with suppress(InvalidInput):  # bad settings must not keep anyone from leaving
        settings = load_settings()
    if erase:
        _erase(home, settings)
    remains = list(plan.notes)
    if erase:
        kept = sorted(path for path in home.rglob("*") if not path.is_dir())
        remains += [f"Your file, {path}" for path in kept[:_MOST_NAMED]]
        if kept[_MOST_NAMED:]:
            remains.append(f"{len(kept) - _MOST_NAMED:,} more of your files, in {home}")
    elif home.exists():
        remains.append(f"Your data, in {home} (`jamwai uninstall --erase` erases it)")
    if settings and settings.db_path and settings.db_path.exists():
        remains.append(f"Your database, {settings.db_path}")
    if settings and settings.cache_dir.exists():
        remains.append(
            f"Converted models, in {settings.cache_dir},"
            f" and their downloads in Hugging Face's cache"
        )
    if settings and settings.chroma_url:
        remains.append("Vectors, without text, in the jamwai-* collections of your Chroma server")
    links = (Path.home() / ".local/bin").glob("jamwai*")
    if commands := sorted(str(link) for link in links if link.stem in ("jamwai", "jamwai-hook")):
        remains.append(
            f"The commands {' and '.join(commands)}, and any line in your shell's profile"
            " that is marked as added by Jamwai's installer"
        )
    return {
        "changes": changes,
        "erased": erase,
        "remains": [*remains, f"The program, in {sys.prefix}"],
    }


def _erase(home: Path, settings: Settings | None) -> None:
    paths = [path for pattern in _OWN_FILES for path in home.glob(pattern)]
    databases = [home / "memory.db"]
    if settings and settings.db_path and not _is_foreign(settings.db_path):
        databases.append(settings.db_path)
    for database, suffix in product(databases, _DATABASE_SUFFIXES):
        paths += database.parent.glob(glob.escape(database.name) + suffix)
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for folder in (home / "snapshots", home / "exports", home):
        with suppress(OSError):
            folder.rmdir()
