"""Commands that share memories with a team, and between machines."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from jamwai_core import messages
from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import AsJson, Yes, app, confirm, emit, memory_id

Ids = Annotated[list[int], typer.Argument(parser=memory_id, metavar="ID...")]


@app.command()
def share(ids: Ids, *, yes: Yes = False, as_json: AsJson = False) -> None:
    """Write memories into this repository's .jamwai/memories, for you to commit."""
    jamwai = Jamwai()
    for memory in map(jamwai.show, ids):
        if memory["scope"] == "global":
            text = one_line(memory["content"], 80)
            confirm(f"#{memory['id']} is global, and may be personal: {text} Share it?", yes=yes)
    result = jamwai.share(ids, yes=True)
    emit(result, [*result["paths"], "Commit to pass this on."], as_json=as_json)


@app.command()
def unshare(ids: Ids, *, as_json: AsJson = False) -> None:
    """Delete shared memories' files. The memories stay, as your own."""
    result = Jamwai().unshare(ids)
    emit(result, [f"Deleted {path}" for path in result["paths"]], as_json=as_json)


@app.command()
def sync(
    folder: Annotated[Path | None, typer.Argument()] = None,
    *,
    off: Annotated[bool, typer.Option("--off", help="Stop syncing. Memories stay there.")] = False,
    handoffs: Annotated[
        bool | None,
        typer.Option(
            "--handoffs/--no-handoffs",
            help="Also carry each project's latest hand-off, which quotes prompts. Remembered.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Sync with your other machines through FOLDER, now and from then on."""
    result = Jamwai().sync(folder, off=off, handoffs=handoffs)
    done = "Synced with {folder}: {added} added, {updated} updated, {erased} erased."
    lines = ["Sync is off." if off else done.format(**result)]
    lines += [
        f"Skipped {peer['name']}. {peer['problem']}" for peer in result["peers"] if peer["problem"]
    ]
    for name in result.get("unread_handoffs", []):
        lines.append(messages.text("sync_folder.handoffs_unread", name=one_line(name)))
    if "handoffs_left_in" in result:
        lines.append(messages.text("sync_folder.handoffs_left", folder=result["handoffs_left_in"]))
    if not off and (folder or handoffs is not None):
        lines.append(messages.text(f"sync_folder.handoffs_{'on' if result['handoffs'] else 'off'}"))
    for theirs, ours in result.get("namesakes", []):
        lines.append(
            one_line(
                f"Another machine's {theirs} is kept apart from {ours}. If they are one project:"
                f" jamwai project merge {shlex.quote(theirs)} {shlex.quote(ours)}"
            )
        )
    emit(result, lines, as_json=as_json)
