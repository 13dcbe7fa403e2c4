"""Commands that change memories."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_operations import guard_wording
from jamwai_operations.rendering import last_day

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    Id,
    Kind,
    Project,
    app,
    conflict_lines,
    emit,
    memory_id,
    memory_line,
    place_of,
    stale_lines,
)

if TYPE_CHECKING:
    from jamwai_operations.writing import Changed

Cues = Annotated[
    list[str] | None,
    typer.Option("--cue", metavar="TEXT", help="A request at which it should come up. Repeatable."),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME", help="Repeatable.")]


def _patterns(flag: str, metavar: str, meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        flag, metavar=metavar, help=f"{meaning} Repeatable."
    )
    return option


Commands = Annotated[
    list[str] | None, _patterns("--command", "C", "A command at which it should come up.")
]
Files = Annotated[
    list[str] | None, _patterns("--file", "GLOB", "Files at which it should come up.")
]
Forbids = Annotated[list[str] | None, _patterns("--forbid", "C", "Stop this command.")]
Protects = Annotated[
    list[str] | None, _patterns("--protect", "GLOB", "Stop changes to these files.")
]
Requires = Annotated[
    list[str] | None, _patterns("--require", "C", "Stop its --command until this has passed.")
]
Scope = Annotated[str | None, typer.Option(help="global, workspace or project.")]
Until = Annotated[
    str | None,
    typer.Option(metavar="DATE", help='Its last day: 2027-03-31, Friday, "end of month" or never.'),
]
First = Annotated[int, typer.Argument(parser=memory_id, metavar="A")]
Second = Annotated[int, typer.Argument(parser=memory_id, metavar="B")]


class Clearable(StrEnum):
    """The fields of a memory that `edit --clear` can empty."""

    CUES = "cues"
    TAGS = "tags"
    COMMANDS = "commands"
    FILES = "files"
    FORBIDS = "forbids"
    PROTECTS = "protects"
    REQUIRES = "requires"
    GUARDS = "guards"
    UNTIL = "until"


def _replaced(result: "Changed") -> list[str]:
    lines = [
        f"It replaces #{old_id}. To undo: jamwai restore {old_id}" for old_id in result["replaced"]
    ]
    return [*lines, *guard_wording.outlook(result, result.get("past"))]


def _show_changed(result: "Changed", *, as_json: bool) -> None:
    emit(result, [memory_line(result), *_replaced(result)], as_json=as_json)


@app.command()
def remember(
    text: str,
    *,
    kind: Annotated[
        str, typer.Option(help="preference (global by default), lesson, decision or fact.")
    ] = "fact",
    key: Annotated[str | None, typer.Option(help="A new value for a key replaces the old.")] = None,
    cue: Cues = None,
    tag: Tags = None,
    scope: Scope = None,
    replaces: Annotated[
        int | None,
        typer.Option(parser=memory_id, metavar="ID", help="The memory that this makes outdated."),
    ] = None,
    pin: Annotated[
        bool, typer.Option("--pin", help="Give it at the start of every session.")
    ] = False,
    command: Commands = None,
    file: Files = None,
    forbid: Forbids = None,
    protect: Protects = None,
    require: Requires = None,
    until: Until = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Save a memory."""
    saved = Jamwai(project=project).remember(
        text,
        kind=kind,
        key=key,
        cues=cue or (),
        tags=tag or (),
        scope=scope,
        replaces=replaces,
        pin=pin,
        commands=command,
        files=file,
        forbids=forbid,
        protects=protect,
        requires=require,
        until=until,
    )
    verb = "Reinforced" if saved["outcome"] == "reinforced" else "Saved"
    marks = f"{saved['kind']}, {place_of(saved)}{', pinned' if saved['pinned'] else ''}"
    marks += f", {last_day(saved)}" if saved["until"] else ""
    lines = [f"{verb} #{saved['id']} ({marks}).", *_replaced(saved)]
    if saved["similar"]:
        lines.append(f"Close to these. If it replaces one: jamwai link {saved['id']} ID supersedes")
        lines += [f"  {memory_line(memory, 120)}" for memory in saved["similar"][:3]]
    emit(saved, lines, as_json=as_json)


@app.command()
def edit(
    id: Id,
    *,
    content: Annotated[
        str | None, typer.Option(help="New wording. The old one is kept as history.")
    ] = None,
    cue: Cues = None,
    tag: Tags = None,
    scope: Scope = None,
    feedback: Annotated[
        str | None, typer.Option(help="used, confirmed, outdated or wrong.")
    ] = None,
    kind: Kind = None,
    command: Commands = None,
    file: Files = None,
    forbid: Forbids = None,
    protect: Protects = None,
    require: Requires = None,
    until: Until = None,
    clear: Annotated[
        list[Clearable] | None, typer.Option(help="Empty one of its fields. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change a memory. Each list replaces the one that it had."""

    def listed(name: Clearable, given: list[str] | None) -> list[str] | None:
        return given or ([] if name in (clear or ()) else None)

    edited = Jamwai().edit(
        id,
        content=content,
        cues=listed(Clearable.CUES, cue),
        tags=listed(Clearable.TAGS, tag),
        scope=scope,
        feedback=feedback,
        kind=kind,
        commands=listed(Clearable.COMMANDS, command),
        files=listed(Clearable.FILES, file),
        forbids=listed(Clearable.FORBIDS, forbid),
        protects=listed(Clearable.PROTECTS, protect),
        requires=listed(Clearable.REQUIRES, require),
        until="never" if until is None and Clearable.UNTIL in (clear or ()) else until,
        guards=[] if Clearable.GUARDS in (clear or ()) else None,
    )
    _show_changed(edited, as_json=as_json)


@app.command()
def forget(
    id: Id,
    *,
    erase: Annotated[
        bool, typer.Option("--erase", help="Erase it from every file now. This cannot be undone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Move a memory to the bin, where it stays for 7 days."""
    result = Jamwai().forget(id, erase=erase)
    binned = f"Forgot #{id}. To undo within 7 days: jamwai restore {id}"
    if str(result.get("source")).startswith(".jamwai/memories/"):
        binned = f"Muted #{id} on this machine; its file stays. To undo: jamwai restore {id}"
    emit(result, [f"Erased #{id}. {result.get('remains')}" if erase else binned], as_json=as_json)


@app.command()
def restore(id: Id, *, as_json: AsJson = False) -> None:
    """Undo a forget or a replacement."""
    _show_changed(Jamwai().restore(id), as_json=as_json)


@app.command()
def promote(id: Id, *, as_json: AsJson = False) -> None:
    """Put a memory in the hot cache until it goes unused."""
    _show_changed(Jamwai().promote(id), as_json=as_json)


@app.command()
def demote(id: Id, *, as_json: AsJson = False) -> None:
    """Take a memory's promotion away."""
    _show_changed(Jamwai().demote(id), as_json=as_json)


@app.command()
def pin(id: Id, *, as_json: AsJson = False) -> None:
    """Give a memory at the start of every session."""
    _show_changed(Jamwai().pin(id), as_json=as_json)


@app.command()
def unpin(id: Id, *, as_json: AsJson = False) -> None:
    """Let a memory take its chance with the others again."""
    _show_changed(Jamwai().unpin(id), as_json=as_json)


@app.command()
def link(source: First, target: Second, relation: str, *, as_json: AsJson = False) -> None:
    """Link A to B.

    RELATION is relates_to, depends_on, supersedes, refines, contradicts, elaborates or mentions.
    """
    result = Jamwai().link(source, target, relation)
    emit(result, [f"#{source} {relation} #{target}"], as_json=as_json)


@app.command()
def unlink(source: First, target: Second, *, as_json: AsJson = False) -> None:
    """Remove the links between two memories."""
    result = Jamwai().unlink(source, target)
    emit(result, [f"Links removed: {result['removed']}."], as_json=as_json)


@app.command()
def review(
    *,
    approve: Annotated[
        list[int] | None,
        typer.Option(
            parser=memory_id,
            metavar="ID",
            help="Approve a candidate or a proposed guard. Repeatable.",
        ),
    ] = None,
    reject: Annotated[
        list[int] | None,
        typer.Option(
            parser=memory_id, metavar="ID", help="Drop a candidate or a proposed guard. Repeatable."
        ),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Judge what the distiller found, and the guards that were proposed."""
    jamwai = Jamwai(project=project, all_projects=all_projects)
    result = jamwai.review(approve=approve or (), reject=reject or ())
    lines = [f"Approved #{memory['id']}." for memory in result["approved"]]
    lines += [f"Rejected #{memory['id']}." for memory in result["rejected"]]
    for memory in result["results"]:
        lines.append(memory_line(memory))
        if memory["source"] and memory["source"] != memory["content"]:
            lines.append(f"      from: {' '.join(memory['source'].split())}")
    for waiting in result["proposed"]:
        lines += [memory_line(waiting), f"      It would stop {waiting['would_stop']}."]
        lines.append(f"      {guard_wording.of_past(waiting['past'])}")
    if result["results"] or result["proposed"]:
        lines.append("Judge them with --approve ID or --reject ID.")
    else:
        lines.append("No candidates are waiting.")
    emit(
        result,
        [*lines, *stale_lines(result["stale"]), *conflict_lines(result["conflicts"])],
        as_json=as_json,
    )
