"""Commands for the store as a whole: distilling, projects, and moving data in and out."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core import messages
from jamwai_core.errors import InvalidInput
from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    DryRun,
    Project,
    Yes,
    app,
    confirm,
    conflict_lines,
    emit,
    memory_line,
    offer,
    progress,
)

if TYPE_CHECKING:
    from ..importing.intake import Imported

project_app = typer.Typer(help="List, switch off, merge or erase projects.")
app.add_typer(project_app, name="project")
Name = Annotated[
    str | None, typer.Argument(help="A project's name or folder; this folder's by default.")
]


def _inherited_retention() -> float | str | None:
    """Read th-memory-mcp's variable. Any project may set it, so only a person's distill does."""
    from jamwai_core.settings import load_settings, parse_retention

    value = os.environ.get("RETENTION_DAYS")
    if not value or "retention_days" in load_settings().model_fields_set:
        return None
    try:
        return parse_retention(value)
    except ValueError as error:
        raise InvalidInput("cli.bad_retention_variable", cause=str(error)) from None


@app.command()
def distill(
    *,
    dry_run: DryRun = False,
    scheduled: Annotated[bool, typer.Option("--scheduled", hidden=True)] = False,
    as_json: AsJson = False,
) -> None:
    """Learn from new interactions, then prune what is past its time."""
    with progress("Distilling"):
        days = None if scheduled else _inherited_retention()
        result = Jamwai().distill(dry_run=dry_run, retention_days=days)
    lines = ["Dry run: nothing was changed."] if dry_run else []
    lines += [
        f"Interactions read: {result['read']:,}. New candidates: {result['candidates']}.",
        f"Old interactions pruned: {result['pruned']:,}. Erased from the bin: {result['erased']}."
        f" Demoted: {result['demoted']}.",
    ]
    if result["waiting"]:
        lines.append(f"Waiting for `jamwai review`: {result['waiting']}.")
    emit(result, [*lines, *conflict_lines(result["conflicts"][:5])], as_json=as_json)


@app.command()
def bootstrap(
    directory: Annotated[Path | None, typer.Argument(metavar="DIR")] = None,
    *,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Learn a project's README, docs and rule files."""
    with progress("Reading"):
        result = Jamwai().bootstrap(directory, dry_run=dry_run)
    counts = "{added} added, {updated} updated, {retired} retired, {skipped} skipped".format(
        **result
    )
    lines = [f"Documents read in {result['project']}: {len(result['files'])}. Memories: {counts}."]
    lines += [f"Not read: {entry['cause']}" for entry in result["unread"]]
    lines += [
        f"The guard of #{memory} has ended, as its rule has left the file."
        for memory in result["guards_ended"]
    ]
    lines += [
        f"The rule #{memory} changed, so its guard waits again: jamwai review --approve {memory}"
        for memory in result["guards_proposed"]
    ]
    if result["files"] and not dry_run:
        lines.append(messages.text("first_day.next_distill"))
    if dry_run:
        lines = [
            *(memory_line(memory, 160) for memory in result["results"]),
            *lines,
            "Nothing was changed.",
        ]
    emit(result, [*lines, *_how_to_undo(result["batch"])], as_json=as_json)


def _how_to_undo(batch: int | None) -> list[str]:
    return [f"To take these memories back: jamwai undo {batch}"] if batch else []


@app.command()
def undo(
    batch: Annotated[int | None, typer.Argument()] = None,
    *,
    listed: Annotated[bool, typer.Option("--list", help="Show the batches.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take back a bootstrap, an import, a project merge or a bulk action, by default the newest."""
    if listed:
        found = Jamwai().undo(list=True)
        layout = "{id:<4} {time:.16} {name}: {added} added, {changed} changed"
        lines = [layout.format(**row) + " (undone)" * row["undone"] for row in found["results"]]
        emit(found, lines or ["No batches."], as_json=as_json)
        return
    done = Jamwai().undo(batch)
    counts = (
        "was undone already"
        if done["already"]
        else "is undone: {binned} binned, {restored} put back"
    )
    lines = [f"Batch {done['batch']} {counts.format(**done)}."]
    if "rejoined" in done:
        lines.append(one_line(messages.text("workspaces.rejoined", names=done["rejoined"])))
    if done["left"]:
        lines.append(f"Changed since, and left alone: {', '.join(f'#{id}' for id in done['left'])}")
    emit(done, lines, as_json=as_json)


def import_lines(result: "Imported") -> Iterator[str]:
    """Yield the report of an import: its counts, its notes, and how to undo it."""
    yield (
        f"{'Would import' if result['dry_run'] else 'Imported'} from {result['source']}:"
        f" {result['memories']:,} memories and {result['interactions']:,} interactions."
    )
    others = ("updated", "skipped", "unreadable", "candidates")
    if counts := [
        f"{name}: {count:,}" for name, count in result.items() if name in others and count
    ]:
        yield ", ".join(counts).capitalize() + "."
    if result["erased"]:
        verb = "would be" if result["dry_run"] else "are"
        yield f"{result['erased']:,} memories here {verb} erased, as they were erased there."
    if result["interactions"] and not result["dry_run"]:
        yield messages.text("first_day.next_distill")
    yield from (*result["notes"], *_how_to_undo(result["batch"]))


def run_import(path: str | Path, *, dry_run: bool = False) -> "Imported":
    """Import a path while showing progress."""
    with progress("Importing") as report:
        return Jamwai().import_from(path, dry_run=dry_run, progress=report)


@app.command("import")
def import_(
    path: Annotated[Path | None, typer.Argument()] = None,
    *,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Import history, notes, an export or another tool's memories. With no path, look for some."""
    if path:
        result = run_import(path, dry_run=dry_run)
        emit(result, import_lines(result), as_json=as_json)
        return
    from ..importing import discover

    found = discover()
    wanted = (
        place for place in found if yes or offer(f"Import {place['source']} from {place['path']}?")
    )
    done = [run_import(place["path"], dry_run=dry_run) for place in wanted]
    lines = [line for result in done for line in import_lines(result)]
    if not found:
        lines.append("Found nothing to import. Name a file or folder: jamwai import PATH")
    elif not done and not sys.stdin.isatty():
        lines += [f"Found {place['source']}: {place['path']}" for place in found]
        lines.append("Import one with `jamwai import PATH`, or all with `jamwai import --yes`.")
    added, skipped = (
        sum(result["added"] for result in done),
        sum(result["skipped"] for result in done),
    )
    emit(
        {"found": found, "imported": done, "added": added, "skipped": skipped},
        lines,
        as_json=as_json,
    )


@app.command()
def export(
    *,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, in the data folder's exports/.")
    ] = None,
    interactions: Annotated[
        bool, typer.Option("--interactions", help="Include the history.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(help="json, which can be imported, or markdown; by default as the name says."),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Write the memories of all projects to a file."""
    if str(output) == "-":
        raise InvalidInput("cli.export_needs_a_file")
    format = format or ("markdown" if output and output.suffix == ".md" else "json")
    memory = Jamwai(project=None if all_projects else project)
    done = memory.export(output, interactions=interactions, format=format)
    emit(done, [f"Exported {done['memories']:,} memories to {done['path']}"], as_json=as_json)


@project_app.command("list")
def project_list(*, as_json: AsJson = False) -> None:
    """List the projects."""
    result = Jamwai().project_list()
    lines = [
        f"{'*' if row['current'] else ' '} {one_line(row['name'])}"
        f"  ({row['memories']} memories{'' if row['enabled'] else ', off'})  {row['path'] or ''}"
        for row in result["results"]
    ]
    emit(result, lines or ["No projects yet."], as_json=as_json)


@project_app.command("off")
def project_off(name: Name = None, *, project: Project = None, as_json: AsJson = False) -> None:
    """Stop all capture, import and injection for a project."""
    result = Jamwai().project_off(name or project)
    emit(result, [f"Memory is off for {result['project']}."], as_json=as_json)


@project_app.command("on")
def project_on(name: Name = None, *, project: Project = None, as_json: AsJson = False) -> None:
    """Turn memory on again for a project."""
    result = Jamwai().project_on(name or project)
    emit(result, [f"Memory is on for {result['project']}."], as_json=as_json)


@project_app.command("merge")
def project_merge(source: str, target: Name = None, *, as_json: AsJson = False) -> None:
    """Move everything of SOURCE into TARGET."""
    result = Jamwai().project_merge(source, target)
    lines = [f"Merged {result['merged']} into {result['project']}."]
    for memory in result["displaced"]:
        lines.append(f"Superseded by #{memory['superseded_by']}: {memory_line(memory, 120)}")
    if not result["enabled"]:
        lines.append("Memory was off for one of them, and stays off: `jamwai project on`.")
    lines.append(f"To part them again: jamwai undo {result['batch']}")
    emit(result, lines, as_json=as_json)


@project_app.command("erase")
def project_erase(
    name: Name = None, *, project: Project = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Erase a project's memories and history from every file. This cannot be undone."""
    found = Jamwai().project_erase(name or project, dry_run=True)
    question = "Erase {memories} memories and {interactions} interactions of {project}?"
    confirm(question.format(**found), yes=yes)
    result = Jamwai().project_erase(name or project)
    emit(result, [f"Erased {result['project']}. {result['remains']}"], as_json=as_json)
