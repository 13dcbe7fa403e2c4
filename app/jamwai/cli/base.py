"""What the commands share: the app, their common options, and how results are printed."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core import __version__
from jamwai_core.errors import InvalidInput
from jamwai_core.memories.memory import readable
from jamwai_core.text.normal import one_line
from jamwai_operations.rendering import last_day

from .output import emit as emit

if TYPE_CHECKING:
    from jamwai_core.memories.memory import MemoryJson
    from jamwai_distill.review import Pair

_REPORT_SECONDS = 5
app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def memory_id(text: str) -> int:
    """Parse a memory's id, with or without its `#`."""
    if not re.fullmatch(r"#?\d{1,18}", text):
        raise typer.BadParameter("an id is a number, such as 12")
    return int(text.lstrip("#"))


AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="Another project than this folder's.")
]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Every project.")]
Id = Annotated[int, typer.Argument(parser=memory_id, metavar="ID")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Limit = Annotated[int, typer.Option(min=1, metavar="N", help="How many at most.")]
Kind = Annotated[str | None, typer.Option(help="preference, lesson, decision or fact.")]


def _version(wanted: bool) -> None:  # noqa: FBT001  (typer passes it by position)
    if wanted:
        print(f"jamwai {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    *,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Long-term memory for coding agents, in Thai and English."""


def confirm(question: str, *, yes: bool) -> None:
    """Ask before what cannot be undone, and raise without a yes. The answer may be piped in."""
    if not yes:
        print(f"{one_line(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
            raise InvalidInput("cli.not_confirmed")


def offer(question: str) -> bool:
    """Ask a question whose default is yes. Without a terminal, the answer is no."""
    return bool(sys.stdin and sys.stdin.isatty()) and typer.confirm(
        one_line(question), default=True, err=True
    )


@contextmanager
def progress(title: str) -> Iterator[Callable[[str], None]]:
    """Show progress on stderr: a spinner at a terminal, and otherwise a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(title) as status:
            yield lambda text: status.update(Text(f"{title}: {text}"))
        return
    import time

    last = [time.monotonic()]

    def report(text: str) -> None:
        if time.monotonic() - last[0] > _REPORT_SECONDS:
            last[0] = time.monotonic()
            print(f"{title}: {text}", file=sys.stderr)

    yield report


def place_of(memory: MemoryJson) -> str:
    """Return the name of a memory's project or workspace, or "global"."""
    if memory["workspace"]:
        return one_line(f"workspace {memory['workspace']}")
    return one_line(memory["project"] or "global")


def memory_line(memory: MemoryJson, limit: int | None = 300) -> str:
    """Return a memory on one line, with its id first and its labels last."""
    marks = [memory["kind"], place_of(memory)]
    if memory["pinned"]:
        marks.append("pinned")
    if memory["guards"]:
        marks.append(
            "proposed guard" if all(own["proposed"] for own in memory["guards"]) else "guard"
        )
    marks += ["shared"] * memory["shared"] + [f"stale: {memory['stale']}"] * bool(memory["stale"])
    if memory["until"]:
        marks.append(last_day(memory))
    if memory["promoted"]:
        marks.append("promoted")
    if memory["state"] != "active":
        marks.append(memory["state"])
    if memory["origin"] == "file":
        marks.append(f"from {memory['source']}")
    text = readable(memory["key"], memory["content"])
    return f"#{memory['id']:<4} {one_line(text, limit)}  ({one_line(', '.join(marks))})"


def memory_lines(memories: Sequence[MemoryJson], empty: str) -> list[str]:
    """Return a line for each memory, or the line `empty` if there are none."""
    return [memory_line(memory) for memory in memories] or [empty]


def conflict_lines(pairs: list[Pair]) -> Iterator[str]:
    """Yield each likely conflict, with the commands that settle it."""
    for pair in pairs:
        newer, older = pair["newer"], pair["older"]
        yield from (
            "",
            f"Possible {pair['kind']}:",
            f"  {memory_line(newer)}",
            f"  {memory_line(older)}",
        )
        yield (
            f"  Keep the newer: jamwai link {newer['id']} {older['id']} supersedes."
            " Keep both: the same with relates_to."
        )


def stale_lines(memories: Sequence[MemoryJson]) -> list[str]:
    """Return a line for each stale memory, and the command that mends it if there is one."""
    lines = []
    for memory in memories:
        lines.append(memory_line(memory))
        if memory["mended"]:
            mended = shlex.quote(one_line(memory["mended"]))
            lines.append(f"      to mend it: jamwai edit {memory['id']} --content {mended}")
    return lines
