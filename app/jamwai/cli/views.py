"""Commands that read."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import (
    AllProjects,
    AsJson,
    Id,
    Kind,
    Limit,
    Project,
    app,
    emit,
    memory_line,
    memory_lines,
    stale_lines,
)
from .guards import guard_lines

if TYPE_CHECKING:
    from jamwai_core.history.reading import InteractionJson
    from jamwai_operations.events.previews import Tried, Withheld

_EDGE = "#{from} {relation} #{to}"


def _counts(table: dict[str, int]) -> str:
    return (
        one_line(", ".join(f"{name} {count:,}" for name, count in table.items() if count)) or "none"
    )


def _interaction_line(item: "InteractionJson") -> str:
    when, mark = item["time"][:16].replace("T", " "), "(outdated) " if item["outdated"] else ""
    return f"i{item['id']:<5} {when} {item['kind']:<9} {mark}{one_line(item['content'], 200)}"


def _history_lines(items: Sequence["InteractionJson"]) -> Iterator[str]:
    """Yield a line for each interaction, and under a prompt its reply, unless that is listed."""
    listed = {item["content"] for item in items if item["kind"] == "reply"}
    for item in items:
        yield _interaction_line(item)
        if (reply := item.get("reply")) and reply not in listed:
            where = " on ".join(filter(None, [item["host"], item["branch"]]))
            mark = "(outdated) " if item.get("reply_outdated") else ""
            yield f"       ↳ {one_line(where, 60)}: {mark}{one_line(reply)}"


def _beside(title: str, items: Sequence[str]) -> Iterator[str]:
    return (f"{'' if place else title:<12}{one_line(item)}" for place, item in enumerate(items))


@app.command()
def recall(
    query: str,
    *,
    limit: Limit = 8,
    kind: Kind = None,
    tag: Annotated[str | None, typer.Option(help="Only memories with this tag.")] = None,
    related: Annotated[bool, typer.Option("--related", help="Follow links for two hops.")] = False,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Search memories, in any language."""
    jamwai = Jamwai(project=project, all_projects=all_projects)
    found = jamwai.recall(query, limit=limit, kind=kind, tag=tag, related=related)
    lines = [
        memory_line(memory) + (f"  [{_EDGE.format(**memory['via'])}]" if "via" in memory else "")
        for memory in found["results"]
    ]
    if found["weak"]:
        lines.insert(0, "Nothing matches well. These are only the nearest:")
    emit(found, lines or ["No memory matches."], as_json=as_json)


@app.command("list")
def listing(
    *,
    state: Annotated[
        str, typer.Option(help="active, candidate, rejected, superseded, retired, binned or all.")
    ] = "active",
    kind: Kind = None,
    stale: Annotated[
        bool, typer.Option("--stale", help="Only those that may be out of date.")
    ] = False,
    batch: Annotated[
        int | None, typer.Option(metavar="N", help="Only those that a batch added or changed.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="How many at most: 50, or all with --json."),
    ] = None,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """List memories, newest first."""
    jamwai = Jamwai(project=project, all_projects=all_projects)
    found = jamwai.list(
        state=state, kind=kind, limit=limit or (None if as_json else 50), stale=stale, batch=batch
    )
    empty = "No memories. Tell your agent “remember that …”, or run `jamwai remember`."
    lines = stale_lines(found["results"]) if stale else []
    lines = lines or memory_lines(found["results"], "No memory is stale." if stale else empty)
    if more := found["total"] - len(found["results"]):
        lines.append(f"{more:,} more; raise --limit to see them.")
    emit(found, lines, as_json=as_json)


@app.command()
def show(id: Id, *, as_json: AsJson = False) -> None:
    """Show one memory with its source, history and links."""
    memory = Jamwai().show(id)
    details = {
        "origin": [": ".join(filter(None, [memory["origin"], memory["source"]]))],
        "saved": [f"{memory['created_at'][:10]}, changed {memory['updated_at'][:10]}"],
        "confidence": [f"{memory['confidence']}, uses {memory['uses']}"],
        "cues": memory["cues"],
        "tags": memory["tags"],
        "commands": memory["commands"],
        "files": memory["files"] or memory["source_files"],
        "guards": guard_lines(memory),
        "chain": [memory_line(version, 120) for version in memory["chain"]],
        "earlier": [
            f"{version['time'][:10]} {version['content']}" for version in memory["versions"]
        ],
        "links": [_EDGE.format(**edge) for edge in memory["links"]],
        "said in": [_interaction_line(item) for item in memory["said_in"]],
    }
    lines = [memory_line(memory, 60), "", memory["content"], ""]
    lines += [line for title, items in details.items() for line in _beside(title, items)]
    emit(memory, lines, as_json=as_json)


@app.command()
def opening(*, project: Project = None, as_json: AsJson = False) -> None:
    """Show what a new session would be given, and what is left out."""
    result = Jamwai(project=project).opening()
    lines = [*result["text"].splitlines()[1:-1], ""] if result["text"] else []
    if not result["enabled"]:
        lines.append("Memory is off for this project.")
    given, left_out = len(result["results"]), result["left_out"]
    lines.append(
        f"{given} memories in {result['characters']:,} of {result['budget']:,} characters."
    )
    if left_out:
        lines.append(f"Left out: {result['total_left_out']:,}. The next in line:")
        lines += [
            f"  {memory_line(omitted, 80)} [{omitted['reason']}]" for omitted in left_out[:10]
        ]
    emit(result, lines, as_json=as_json)


@app.command()
def handoff(
    *,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="A session's name or id.")
    ] = None,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show where the last session in this project stopped."""
    result = Jamwai(project=project).handoff(session)
    emit(result, result["text"].splitlines()[1:-1] or ["No session to take up."], as_json=as_json)


def _withheld_lines(withheld: Sequence["Withheld"]) -> Iterator[str]:
    for memory in withheld:
        yield f"#{memory['id']} is not given in {', '.join(memory['hosts'])}: {memory['reason']}."


def _tried_lines(result: "Tried") -> Iterator[str]:
    if not result["enabled"]:
        yield "Memory is off for this project, so nothing would happen."
    elif result["decision"] == "ask":
        yield "The call would be put to you, or denied in a host that cannot ask:"
        yield from () if result["results"] else ["  It could lift or weaken a guard."]
    elif result["decision"]:
        yield "The call would be denied:"
    else:
        yield "No guard stops it. " + ("Would give:" if result["results"] else "No trigger fires.")
    yield from (f"  {memory_line(given, 120)} [{given['reason']}]" for given in result["results"])
    yield from _withheld_lines(result["withheld"])
    if result["left_out"]:
        yield "Not given:"
        yield from (
            f"  {memory_line(omitted, 120)} [{omitted['reason']}]"
            for omitted in result["left_out"][:10]
        )


@app.command()
def explain(
    prompt: Annotated[str | None, typer.Argument()] = None,
    *,
    command: Annotated[
        str | None, typer.Option(metavar="C", help="Try a shell command. It is not run.")
    ] = None,
    file: Annotated[str | None, typer.Option(metavar="F", help="Try reading a file.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Try changing that file.")] = False,
    project: Project = None,
    as_json: AsJson = False,
) -> None:
    """Show what a prompt, a command or a file would bring or stop, and why. It changes nothing."""
    if sum(value is not None for value in (prompt, command, file)) != 1 or (edit and file is None):
        raise typer.BadParameter("give one of a prompt, --command and --file [--edit]")
    if prompt is None:
        tried = Jamwai(project=project).explain(command=command, file=file, edit=edit)
        emit(tried, _tried_lines(tried), as_json=as_json)
        return
    result, lines = Jamwai(project=project).explain(prompt), []
    if not result["enabled"]:
        lines.append("Memory is off for this project, so nothing would happen.")
    if result["intent"] != "none":
        payload = f" “{one_line(result['payload'])}”" if result["payload"] else ""
        lines.append(f"A command: {result['intent']}{payload}")
    elif result["standing_rule"]:
        lines.append("It reads as a standing rule, and would become a candidate.")
    if result["intent"] == "handoff":
        lines += result["context"].splitlines()[1:-1]
    if result["replaces"]:
        lines.append(f"It would replace {memory_line(result['replaces'])}")
    head = "Would give" if result["results"] else "No memory would be given"
    lines.append(f"{head} (a score of {result['threshold']} is needed).")
    for title, memories in (("", result["results"]), ("Not given:", result["near_misses"][:3])):
        if title and memories:
            lines.append(title)
        lines += [
            f"  {ranked['score']:5.2f} {memory_line(ranked, 120)} [{ranked['reason']}]"
            for ranked in memories
        ]
    emit(result, [*lines, *_withheld_lines(result["withheld"])], as_json=as_json)


@app.command()
def profile(
    *, project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Show pinned rules, preferences, lessons and topics."""
    result, lines = Jamwai(project=project, all_projects=all_projects).profile(), []
    groups = {
        "Pinned": result["pinned"],
        "Preferences": result["preferences"],
        "Lessons": result["lessons"],
    }
    for title, memories in groups.items():
        if memories:
            lines += [title, *map(memory_line, memories), ""]
    lines += [f"{name:<11}{_counts(items)}" for name, items in result["sections"].items()]
    emit(result, lines or ["The profile is empty."], as_json=as_json)


@app.command("hot-cache")
def hot_cache(
    *, project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Show the memories that are pinned or often needed."""
    result = Jamwai(project=project, all_projects=all_projects).hot_cache()
    lines = [f"{memory['reason']:<10}{memory_line(memory)}" for memory in result["results"]]
    emit(result, lines or ["The hot cache is empty."], as_json=as_json)


@app.command()
def stats(
    *, project: Project = None, all_projects: AllProjects = False, as_json: AsJson = False
) -> None:
    """Count memories and interactions."""
    result = Jamwai(project=project, all_projects=all_projects).stats()
    here, why = one_line(result["project"] or "this folder"), result.get("why_keywords")
    lines = [
        f"scope         {'all projects' if all_projects else f'{here} and global'}",
        f"memories      {result['memories']:,} ({_counts(result['kinds'])}),"
        f" {result['pinned']} pinned, {result['promoted']} promoted",
        f"states        {_counts(result['states'])}",
        f"interactions  {result['interactions']:,} ({_counts(result['interaction_kinds'])})",
        f"database      {result['database']}, {result['bytes'] / 1e6:.1f} MB",
        f"search        {f'keywords only. {why}' if why else 'meaning and keywords'}",
    ]
    emit(result, lines, as_json=as_json)


@app.command()
def history(
    query: Annotated[str | None, typer.Argument()] = None,
    *,
    kind: Annotated[
        str | None, typer.Option(help="prompt, reply, tool_call, error or summary.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="From 2026-03-14, or “last month”.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to and including.")] = None,
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where this file or folder was changed.")
    ] = None,
    around: Annotated[
        str | None, typer.Option(metavar="ID", help="Open an exchange with its neighbours.")
    ] = None,
    limit: Limit = 20,
    project: Project = None,
    all_projects: AllProjects = False,
    as_json: AsJson = False,
) -> None:
    """Search earlier conversations, or list the newest turns."""
    found = Jamwai(project=project, all_projects=all_projects).history(
        query, kind=kind, limit=limit, since=since, until=until, file=file, around=around
    )
    emit(found, [*_history_lines(found["results"])] or ["No interactions."], as_json=as_json)
