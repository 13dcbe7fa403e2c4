"""Commands that change memories."""

from collections.abc import Iterator
from typing import Annotated

import typer

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    Id,
    Json,
    Project,
    app,
    conflict_lines,
    emit,
    memory_id,
    memory_line,
    place_of,
)

Cues = Annotated[
    list[str] | None,
    typer.Option("--cue", metavar="TEXT", help="A request at which it should come up. Repeatable."),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME", help="Repeatable.")]
Scope = Annotated[str | None, typer.Option(help="global or project.")]


def _replaced(result: Json) -> Iterator[str]:
    return (f"It replaces #{one}. To undo: jamwai restore {one}" for one in result["replaced"])


@app.command()
def remember(
    text: str,
    kind: Annotated[
        str, typer.Option(help="preference (global by default), lesson or fact.")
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
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Save a memory."""

    def lines(result: Json) -> Iterator[str]:
        verb = "Reinforced" if result["outcome"] == "reinforced" else "Saved"
        yield f"{verb} #{result['id']} ({result['kind']}, {place_of(result)}{', pinned' * result['pinned']})."
        yield from _replaced(result)
        if result["similar"]:
            yield f"Close to these. If it replaces one: jamwai link {result['id']} ID supersedes"
            yield from (f"  {memory_line(memory, 120)}" for memory in result["similar"][:3])

    saved = Jamwai(project=project).remember(
        text,
        kind=kind,
        key=key,
        cues=cue or (),
        tags=tag or (),
        scope=scope,
        replaces=replaces,
        pin=pin,
    )
    emit(saved, as_json, lines)


@app.command()
def edit(
    id: Id,
    content: Annotated[
        str | None, typer.Option(help="New wording. The old one is kept as history.")
    ] = None,
    cue: Cues = None,
    tag: Tags = None,
    scope: Scope = None,
    feedback: Annotated[
        str | None, typer.Option(help="used, confirmed, outdated or wrong.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Change a memory. Cues and tags replace those it had."""
    edited = Jamwai().edit(
        id, content=content, cues=cue or None, tags=tag or None, scope=scope, feedback=feedback
    )
    emit(edited, as_json, lambda result: [memory_line(result)])


@app.command()
def forget(
    id: Id,
    erase: Annotated[
        bool, typer.Option("--erase", help="Erase it from every file now. This cannot be undone.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Move a memory to the bin, where it stays for 7 days."""
    binned = f"Forgot #{id}. To undo within 7 days: jamwai restore {id}"
    emit(
        Jamwai().forget(id, erase=erase),
        as_json,
        lambda result: [f"Erased #{id}. {result['remains']}" if erase else binned],
    )


@app.command()
def restore(id: Id, as_json: AsJson = False) -> None:
    """Undo a forget or a replacement."""
    emit(Jamwai().restore(id), as_json, lambda result: [memory_line(result), *_replaced(result)])


def _switch(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(id: Id, as_json: AsJson = False) -> None:
        emit(getattr(Jamwai(), name)(id), as_json, lambda result: [memory_line(result)])


_switch("promote", "Put a memory in the hot cache until it goes unused.")
_switch("demote", "Take a memory's promotion away.")
_switch("pin", "Give a memory at the start of every session.")
_switch("unpin", "Stop giving a memory at the start of every session.")

First = Annotated[int, typer.Argument(parser=memory_id, metavar="A")]
Second = Annotated[int, typer.Argument(parser=memory_id, metavar="B")]


@app.command()
def link(source: First, target: Second, relation: str, as_json: AsJson = False) -> None:
    """Link A to B. RELATION is relates_to, depends_on, supersedes, refines, contradicts, elaborates or mentions."""
    emit(
        Jamwai().link(source, target, relation),
        as_json,
        lambda _: [f"#{source} {relation} #{target}"],
    )


@app.command()
def unlink(source: First, target: Second, as_json: AsJson = False) -> None:
    """Remove the links between two memories."""
    emit(
        Jamwai().unlink(source, target),
        as_json,
        lambda result: [f"Links removed: {result['removed']}."],
    )


@app.command()
def review(
    approve: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Make a candidate a memory. Repeatable.")
    ] = None,
    reject: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Drop a candidate for good. Repeatable.")
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Judge what the distiller found."""

    def lines(result: Json) -> Iterator[str]:
        yield from (
            f"{verb.title()} #{memory['id']}."
            for verb in ("approved", "rejected")
            for memory in result.get(verb, ())
        )
        for memory in result["results"]:
            yield memory_line(memory)
            if memory["source"] and memory["source"] != memory["content"]:
                yield f"      from: {' '.join(memory['source'].split())}"
        yield (
            "Judge them with --approve ID or --reject ID."
            if result["results"]
            else "No candidates are waiting."
        )
        yield from conflict_lines(result["conflicts"])

    emit(
        Jamwai(project=project, all_projects=all_projects).review(
            approve=approve or (), reject=reject or ()
        ),
        as_json,
        lines,
    )
