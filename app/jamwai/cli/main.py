"""The `jamwai` command's entry point."""

import gc
import io
import os
import sys

from jamwai_core.errors import JamwaiError, UnknownChoice
from jamwai_core.files import data_folder

from .. import hosts

_COLLECT_AFTER = 20_000  # new objects; at Python's 700, collecting takes a seventh of a long audit


def _run(arguments: list[str]) -> int:
    # `setup` writes this option, so that hosts and schedules find the store.
    if arguments[:1] == ["--home"] and arguments[1:]:
        os.environ["JAMWAI_HOME"] = os.environ.get("JAMWAI_HOME") or arguments[1]
        arguments = arguments[2:]
    # A host is waiting, so typer is not loaded.
    if arguments in (["mcp"], ["mcp", "--no-instructions"]):
        from jamwai_protocols.mcp.server import serve

        directory = hosts.launch_directory() or os.getcwd()
        serve(directory, hosts.session_in, with_instructions=arguments == ["mcp"])
        return 0
    if arguments[:1] == ["check"] and not {"-h", "--help"}.intersection(arguments):
        from . import checking

        return checking.main(arguments[1:])
    import typer

    from . import (  # noqa: F401  (for commands)
        data,
        guards,
        machine,
        memories,
        sharing,
        views,
        workspaces,
    )
    from .base import app

    try:
        status = app(arguments or ["--help"], prog_name="jamwai", standalone_mode=False)
    except typer.Abort:
        return _fail(1, "cli.cancelled")
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "jamwai")
        return _fail(
            2, "cli.wrong_usage", cause=error.format_message().rstrip(".?"), command=command
        )
    return status if isinstance(status, int) else 0


def _fail(status: int, key: str, /, **values: object) -> int:
    """Print a message of the catalogue in the terminal's language, and return the exit status."""
    from jamwai_core import messages
    from jamwai_core.privacy.redact import redact
    from jamwai_core.text.normal import one_line

    from .output import terminal_language

    words = messages.text(key, terminal_language() or "en", **values)
    print(f"jamwai: {one_line(redact(words))}", file=sys.stderr)
    return status


def main() -> None:
    """Run a command and exit. Every failure becomes one line on stderr, never a traceback."""
    gc.set_threshold(_COLLECT_AFTER)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = _run(sys.argv[1:])
        sys.stdout.flush()
    except JamwaiError as error:
        key, values = error.message["key"], error.message["values"]
        status = _fail(2 if isinstance(error, UnknownChoice) else 1, key, **values)
    except KeyboardInterrupt:
        status = _fail(130, "cli.interrupted")
    except BrokenPipeError:
        os._exit(0)
    except OSError as error:
        path = error.filename or {"key": "cli.a_file", "values": {}}
        status = _fail(1, "cli.cannot_use", path=path, cause=error.strerror or error)
    except Exception as error:  # noqa: BLE001  (entry point)
        from jamwai_core.log import describe, log

        log(data_folder(), "command", error)
        status = _fail(1, "cli.unexpected", cause=describe(error))
    sys.exit(status)
