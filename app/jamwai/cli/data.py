"""Commands for the store as a whole: distilling, projects, and moving data in and out."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from jamwai_core.errors import InvalidInput
from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    DryRun,
    Json,
    Project,
    Yes,
    app,
    confirm,
    conflict_lines,
    emit,
    offer,
    progress,
)

project_app = typer.Typer(help="List, switch off, merge or erase projects.")
app.add_typer(project_app, name="project")
Name = Annotated[
    str | None, typer.Argument(help="A project's name or folder; this folder's by default.")
]


def _inherited_retention() -> float | str | None:
    """th-memory-mcp's variable. Any project may set it for its own ends, so only a person's own distill reads it."""
    from jamwai_core.settings import load_settings, parse_retention

    if (
        not (value := os.environ.get("RETENTION_DAYS"))
        or "retention_days" in load_settings().model_fields_set
    ):
        return None
    try:
        return parse_retention(value)
    except ValueError as error:
        raise InvalidInput(f"RETENTION_DAYS {error}. Correct or unset it.") from None


@app.command()
def distill(
    dry_run: DryRun = False,
    scheduled: Annotated[bool, typer.Option("--scheduled", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Learn from new interactions, then prune what is past its time."""

    def lines(result: Json) -> Iterator[str]:
        yield from ["Dry run: nothing was changed."] * dry_run
        yield f"Interactions read: {result['read']:,}. New candidates: {result['candidates']}."
        yield (
            f"Old interactions pruned: {result['pruned']:,}. Erased from the bin: {result['erased']}. Demoted:"
            f" {result['demoted']}."
        )
        yield from [f"Waiting for `jamwai review`: {result['waiting']}."] * bool(result["waiting"])
        yield from conflict_lines(result["conflicts"][:5])

    with progress("Distilling"):
        result = Jamwai().distill(
            dry_run=dry_run, retention_days=None if scheduled else _inherited_retention()
        )
    emit(result, as_json, lines)


@app.command()
def bootstrap(
    directory: Annotated[Path | None, typer.Argument(metavar="DIR")] = None, as_json: AsJson = False
) -> None:
    """Learn a project's README, docs and rule files."""

    def lines(result: Json) -> Iterator[str]:
        counts = ", ".join(
            f"{result[name]} {name}" for name in ("added", "updated", "retired", "skipped")
        )
        yield f"Documents read in {result['project']}: {len(result['files'])}. Memories: {counts}."
        yield from (f"Not read: {entry['cause']}" for entry in result["unread"])

    with progress("Reading"):
        result = Jamwai().bootstrap(directory)
    emit(result, as_json, lines)


def import_lines(result: Json) -> Iterator[str]:
    verb = "Would import" if result["dry_run"] else "Imported"
    yield (
        f"{verb} from {result['source']}: {result['memories']:,} memories and {result['interactions']:,} interactions."
    )
    extra = {
        name: result[name]
        for name in ("updated", "skipped", "unreadable", "candidates")
        if result[name]
    }
    yield from [
        ", ".join(f"{name}: {count:,}" for name, count in extra.items()).capitalize() + "."
    ] * bool(extra)
    yield from result["notes"]


def run_import(path: str | Path, dry_run: bool = False) -> Json:
    with progress("Importing") as report:
        return Jamwai().import_from(path, dry_run=dry_run, progress=report)


@app.command("import")
def import_(
    path: Annotated[Path | None, typer.Argument()] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Import history, notes, an export or another tool's memories. With no path, look on this machine."""
    if path:
        emit(run_import(path, dry_run), as_json, import_lines)
        return
    from ..importing import discover

    found = discover()
    done = [
        run_import(one["path"], dry_run)
        for one in found
        if yes or offer(f"Import {one['source']} from {one['path']}?")
    ]

    def lines(_: Json) -> Iterator[str]:
        yield from (line for result in done for line in import_lines(result))
        if not found:
            yield "Found nothing to import. Name a file or folder: jamwai import PATH"
        elif not done and not sys.stdin.isatty():
            yield from (f"Found {one['source']}: {one['path']}" for one in found)
            yield "Import one with `jamwai import PATH`, or all with `jamwai import --yes`."

    totals = {name: sum(result[name] for result in done) for name in ("added", "skipped")}
    emit({"found": found, "imported": done, **totals}, as_json, lines)


@app.command()
def export(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, in the data folder's exports/.")
    ] = None,
    interactions: Annotated[
        bool, typer.Option("--interactions", help="Include the history.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(
            help="json, which can be imported, or markdown; by default as the file's name says."
        ),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Write the memories of all projects to a file."""
    if str(output) == "-":
        raise InvalidInput("An export goes to a file. Give its name.")
    format = format or ("markdown" if output and output.suffix == ".md" else "json")
    done = Jamwai(project=None if all_projects else project).export(
        output, interactions=interactions, format=format
    )
    emit(
        done,
        as_json,
        lambda result: [f"Exported {result['memories']:,} memories to {result['path']}"],
    )


@project_app.command("list")
def project_list(as_json: AsJson = False) -> None:
    """List the projects."""

    def line(row: Json) -> str:
        state = "" if row["enabled"] else ", off"
        return (
            f"{'*' if row['current'] else ' '} {one_line(row['name'])}  ({row['memories']} memories{state}) "
            f" {row['path'] or ''}"
        )

    emit(
        Jamwai().project_list(),
        as_json,
        lambda result: [*map(line, result["results"])] or ["No projects yet."],
    )


@project_app.command("off")
def project_off(name: Name = None, project: Project = None, as_json: AsJson = False) -> None:
    """Stop all capture, import and injection for a project."""
    emit(
        Jamwai().project_off(name or project),
        as_json,
        lambda result: [f"Memory is off for {result['project']}."],
    )


@project_app.command("on")
def project_on(name: Name = None, project: Project = None, as_json: AsJson = False) -> None:
    """Turn memory on again for a project."""
    emit(
        Jamwai().project_on(name or project),
        as_json,
        lambda result: [f"Memory is on for {result['project']}."],
    )


@project_app.command("merge")
def project_merge(source: str, target: Name = None, as_json: AsJson = False) -> None:
    """Move everything of SOURCE into TARGET."""
    emit(
        Jamwai().project_merge(source, target),
        as_json,
        lambda result: [
            f"Merged {result['merged']} into {result['project']}.",
            *["Memory was off for one of them, and stays off: `jamwai project on`."]
            * (not result["enabled"]),
        ],
    )


@project_app.command("erase")
def project_erase(
    name: Name = None, project: Project = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Erase a project's memories and history from every file. This cannot be undone."""
    found = Jamwai().project_erase(name or project, dry_run=True)
    confirm(
        f"Erase {found['memories']} memories and {found['interactions']} interactions of {found['project']}?",
        yes,
    )
    emit(
        Jamwai().project_erase(name or project),
        as_json,
        lambda result: [f"Erased {result['project']}. {result['remains']}"],
    )
