"""Commands that set and list guards, and hold history and changes against them."""

from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core import messages
from jamwai_core.guards.comparing import stopped_by
from jamwai_core.text.normal import one_line
from jamwai_operations import guard_wording

from ..api import Jamwai
from .base import AllProjects, AsJson, Id, Project, app, emit, memory_line, progress
from .output import terminal_language

if TYPE_CHECKING:
    from jamwai_core.memories.memory import MemoryJson

_STOPS_SHOWN = 3
_RULES = "forbid, protect, forbid_text, require_text, require, require_change or confirm."


def guard_lines(memory: "MemoryJson") -> list[str]:
    """Return a line for each of a memory's guards, with the number that `unguard` takes."""
    return [
        f"{number}. {guard.rule}: {'proposed, would stop' if guard.proposed else 'stops'}"
        f" {stopped_by([guard])}"
        for number, guard in enumerate(guard_wording.guards_of(memory), 1)
    ]


@app.command()
def guard(
    id: Id,
    rule: Annotated[str, typer.Argument(metavar="RULE", help=_RULES)],
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATTERN]...", help="Commands, globs or regular expressions."),
    ] = None,
    *,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="C", help="A command, or done, edit or shell. Repeatable."),
    ] = None,
    file: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Only for these files. Repeatable.")
    ] = None,
    branch: Annotated[
        list[str] | None, typer.Option(metavar="B", help="Only on these branches. Repeatable.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="existing|new", help="Protect only such files.")
    ] = None,
    ask: Annotated[
        bool, typer.Option("--ask", help="Put the call to you, instead of refusing it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a guard to a memory, and show what it would have stopped."""
    result = Jamwai().guard(
        id, rule, patterns or (), at=at, files=file, branches=branch, only=only, ask=ask
    )
    lines = [memory_line(result), *guard_wording.outlook(result, result.get("past"))]
    emit(result, lines, as_json=as_json)


@app.command()
def unguard(
    id: Id,
    number: Annotated[
        int | None, typer.Argument(metavar="[N]", help="As `jamwai guards` numbers them.")
    ] = None,
    *,
    as_json: AsJson = False,
) -> None:
    """Remove a memory's Nth guard, or all of its guards. The memory stays."""
    result = Jamwai().unguard(id, number)
    left = [f"      {line}" for line in guard_lines(result) or ["It has no guard now."]]
    emit(result, [memory_line(result), *left], as_json=as_json)


@app.command()
def guards(
    *, project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """List the guards, with what each has stopped lately."""
    result, lines = Jamwai(project=project, all_projects=all_projects).guards(), []
    for memory in result["results"]:
        details = [*guard_lines(memory), f"denials: {memory['denials']}"]
        details += [
            f"  {stop['time'][:16].replace('T', ' ')} {stop['kind'].replace('_', ' '):<10}"
            f" {one_line(stop['subject'] or '', 120)}"
            for stop in memory["recent_stops"][:_STOPS_SHOWN]
        ]
        lines += [memory_line(memory, 120), *(f"      {line}" for line in details)]
    if not result["enforced"]:
        lines.append("Guards are turned off here.")
    empty = "No guards. Add one: jamwai remember 'Use pnpm' --forbid 'npm install'"
    emit(result, lines or [empty], as_json=as_json)


@app.command()
def audit(
    *,
    days: Annotated[float, typer.Option(metavar="N", help="How far to look back.")] = 30,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show which rules were broken lately, by the stored history and the git log."""
    from jamwai_operations import auditing

    with progress("Auditing") as report:
        result = Jamwai(project=project).audit(days=days, progress=report)
    emit(result, auditing.lines(result, terminal_language() or result["language"]), as_json=as_json)


@app.command()
def check(
    *,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="REF", help="Check the commits since REF, by its guards.")
    ] = None,
    message_file: Annotated[
        str | None, typer.Option(metavar="F", help="Check the commit message in this file.")
    ] = None,
    as_json: AsJson = False,
) -> int:
    """Hold a change against the repository's shared guards, by default the working tree.

    The status is 0 if it is clean, 1 if a rule is broken, and 2 if it could not be checked.
    """
    from . import checking

    return checking.run(staged=staged, since=since, message_file=message_file, as_json=as_json)


@app.command()
def publish(
    file: Annotated[str | None, typer.Argument(help="By default AGENTS.md.")] = None,
    *,
    as_json: AsJson = False,
) -> None:
    """Write the shared memories into one block of a rule file, for agents without Jamwai."""
    result = Jamwai().publish(file)
    key = "checking.published" if result["changed"] else "checking.unchanged"
    emit(result, [messages.text(key, terminal_language() or "en", **result)], as_json=as_json)
