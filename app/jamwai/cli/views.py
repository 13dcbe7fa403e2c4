"""Commands that read."""

from collections.abc import Iterator
from typing import Annotated

import typer

from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    Id,
    Json,
    Kind,
    Limit,
    Project,
    app,
    emit,
    memory_line,
    memory_lines,
)


def _counts(table: dict[str, int]) -> str:
    return (
        one_line(", ".join(f"{name} {count:,}" for name, count in table.items() if count)) or "none"
    )


def _interaction_line(item: Json) -> str:
    when = item["time"][:16].replace("T", " ")
    return f"i{item['id']:<5} {when} {item['kind']:<9} {'(outdated) ' * item['outdated']}{one_line(item['content'], 200)}"


@app.command()
def recall(
    query: str,
    limit: Limit = 8,
    kind: Kind = None,
    tag: Annotated[str | None, typer.Option(help="Only memories with this tag.")] = None,
    related: Annotated[bool, typer.Option("--related", help="Follow links for two hops.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Search memories, in any language."""

    def lines(result: Json) -> Iterator[str]:
        for memory in result["results"]:
            yield memory_line(memory) + (
                "  [#{from} {relation} #{to}]".format(**memory["via"]) if "via" in memory else ""
            )
        if not result["results"]:
            yield "No memory matches."

    found = Jamwai(project=project, all_projects=all_projects).recall(
        query, limit=limit, kind=kind, tag=tag, related=related
    )
    emit(found, as_json, lines)


@app.command("list")
def listing(
    state: Annotated[
        str, typer.Option(help="active, candidate, rejected, superseded, retired, binned or all.")
    ] = "active",
    kind: Kind = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many at most: 50, or all with --json."),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """List memories, newest first."""

    def lines(result: Json) -> Iterator[str]:
        yield from memory_lines(
            result["results"],
            "No memories. Tell your agent “remember that …”, or run `jamwai remember`.",
        )
        if more := result["total"] - len(result["results"]):
            yield f"{more:,} more; raise --limit to see them."

    found = Jamwai(project=project, all_projects=all_projects).list(
        state=state, kind=kind, limit=limit or (None if as_json else 50)
    )
    emit(found, as_json, lines)


@app.command()
def show(id: Id, as_json: AsJson = False) -> None:
    """Show one memory with its source, history and links."""

    def lines(memory: Json) -> Iterator[str]:
        yield from (memory_line(memory, 60), "", memory["content"], "")
        yield f"origin      {memory['origin']}{': ' + one_line(memory['source']) if memory['source'] else ''}"
        yield f"saved       {memory['created_at'][:10]}, changed {memory['updated_at'][:10]}"
        yield f"confidence  {memory['confidence']}, uses {memory['uses']}"
        for title, items in (
            ("cues", memory["cues"]),
            ("tags", memory["tags"]),
            ("chain", [memory_line(one, 120) for one in memory["chain"]]),
            (
                "earlier",
                [f"{version['time'][:10]} {version['content']}" for version in memory["versions"]],
            ),
            ("links", ["#{from} {relation} #{to}".format(**edge) for edge in memory["links"]]),
            ("said in", [_interaction_line(item) for item in memory["said_in"]]),
        ):
            yield from (
                f"{'' if place else title:<12}{one_line(item)}" for place, item in enumerate(items)
            )

    emit(Jamwai().show(id), as_json, lines)


@app.command()
def explain(prompt: str, project: Project = None, as_json: AsJson = False) -> None:
    """Show what a prompt would do, and why. It changes nothing."""

    def lines(result: Json) -> Iterator[str]:
        if not result["enabled"]:
            yield "Memory is off for this project, so nothing would happen."
        if result["intent"] != "none":
            yield (
                f"A command: {result['intent']}{' “' + one_line(result['payload']) + '”' if result['payload'] else ''}"
            )
        if result["standing_rule"] and result["intent"] == "none":
            yield "It reads as a standing rule, and would become a candidate."
        if result["replaces"]:
            yield f"It would replace {memory_line(result['replaces'])}"
        yield (
            f"{'Would give' if result['results'] else 'No memory would be given'} (a score of {result['threshold']}"
            " is needed)."
        )
        for title, memories in (("", result["results"]), ("Not given:", result["near_misses"][:3])):
            yield from [title] * bool(title and memories)
            yield from (
                f"  {memory['score']:5.2f} {memory_line(memory, 120)} [{memory['reason']}]"
                for memory in memories
            )

    emit(Jamwai(project=project).explain(prompt), as_json, lines)


@app.command()
def profile(
    project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Show pinned rules, preferences, lessons and topics."""

    def lines(result: Json) -> list[str]:
        groups = [
            [name.title(), *memory_lines(result[name], ""), ""]
            for name in ("pinned", "preferences", "lessons")
            if result[name]
        ]
        counted = [f"{name:<11}{_counts(items)}" for name, items in result["sections"].items()]
        return [*(line for group in groups for line in group), *counted] or [
            "The profile is empty."
        ]

    emit(Jamwai(project=project, all_projects=all_projects).profile(), as_json, lines)


@app.command("hot-cache")
def hot_cache(
    project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Show what the next session gets, whatever its prompt."""

    def lines(result: Json) -> list[str]:
        return [f"{memory['reason']:<10}{memory_line(memory)}" for memory in result["results"]] or [
            "The hot cache is empty."
        ]

    emit(Jamwai(project=project, all_projects=all_projects).hot_cache(), as_json, lines)


@app.command()
def stats(
    project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Count memories and interactions."""

    def lines(result: Json) -> Iterator[str]:
        yield (
            "scope        "
            f" {'all projects' if all_projects else one_line(result['project'] or 'this folder') + ' and global'}"
        )
        yield (
            f"memories      {result['memories']:,} ({_counts(result['kinds'])}), {result['pinned']} pinned,"
            f" {result['promoted']} promoted"
        )
        yield f"states        {_counts(result['states'])}"
        yield f"interactions  {result['interactions']:,} ({_counts(result['interaction_kinds'])})"
        yield f"database      {result['database']}, {result['bytes'] / 1e6:.1f} MB"
        yield (
            "search       "
            f" {'meaning and keywords' if result['semantic'] else 'keywords only. ' + result['why_keywords']}"
        )

    emit(Jamwai(project=project, all_projects=all_projects).stats(), as_json, lines)


@app.command()
def history(
    query: Annotated[str | None, typer.Argument()] = None,
    kind: Annotated[
        str | None, typer.Option(help="prompt, reply, tool_call, error or summary.")
    ] = None,
    limit: Limit = 20,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Search earlier conversations, or list the newest turns."""
    found = Jamwai(project=project, all_projects=all_projects).history(
        query, kind=kind, limit=limit
    )
    emit(
        found,
        as_json,
        lambda result: [*map(_interaction_line, result["results"])] or ["No interactions."],
    )
