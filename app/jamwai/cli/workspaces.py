"""Commands that group projects into workspaces."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from jamwai_core import messages
from jamwai_core.text.normal import one_line

from ..api import Jamwai
from .base import AsJson, app, emit

if TYPE_CHECKING:
    from jamwai_operations.workspaces import Removed, WorkspaceRow

workspace_app = typer.Typer(help="Group projects that share memories.")
app.add_typer(workspace_app, name="workspace")
Folders = Annotated[
    list[str] | None, typer.Argument(metavar="[DIR]...", help="Projects' folders or names.")
]


def _said(key: str, **values: object) -> str:
    return one_line(messages.text(f"workspaces.{key}", **values))


def _rows(row: "WorkspaceRow") -> Iterator[str]:
    mark = "*" if row["current"] else " "
    yield f"{mark} {_said('row', name=row['name'], count=row['memories'])}"
    for member in row["members"]:
        yield f"    {one_line(member['name'])}  {one_line(member['path'] or _said('elsewhere'))}"


@workspace_app.command("add")
def workspace_add(name: str, folders: Folders = None, *, as_json: AsJson = False) -> None:
    """Put projects in workspace NAME, by default this folder's."""
    result = Jamwai().workspace_add(name, folders or ())
    key = "added" if result["added"] else "nothing_added"
    emit(result, [_said(key, **result), _said("how_to_save")], as_json=as_json)


def _outcome(result: "Removed") -> Iterator[str]:
    if not result["ended"]:
        yield _said("left", **result)
    else:
        yield _said("ended", **result)
        if result["moved"]:
            moved = [f"#{memory}" for memory in result["moved"]]
            yield _said("handed_down", ids=moved, copies=len(result["copies"]))
        if result["outranked"]:
            yield _said("outranked", ids=[f"#{memory}" for memory in result["outranked"]])
    yield _said("how_to_undo", batch=result["batch"])


@workspace_app.command("remove")
def workspace_remove(name: str, folders: Folders = None, *, as_json: AsJson = False) -> None:
    """Take projects out of workspace NAME. With none named, remove the workspace."""
    result = Jamwai().workspace_remove(name, folders or ())
    emit(result, list(_outcome(result)), as_json=as_json)


@workspace_app.command("list")
def workspace_list(*, as_json: AsJson = False) -> None:
    """List the workspaces and their projects."""
    result = Jamwai().workspace_list()
    lines = [line for row in result["results"] for line in _rows(row)]
    emit(result, lines or [_said("none_yet")], as_json=as_json)
