"""Batches: previewing and running a bootstrap, and undoing."""

from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder
from jamwai_operations import catalogue
from jamwai_protocols.transport import launch

from ..feedback import Done, undoing
from ..routing import Values, action, page
from ..view import View

_MOST_NAMED = 5  # of the memories that an undo leaves, with their text


def _folder_of(view: View, project: str) -> str | None:
    return next((row["path"] for row in view.projects if row["name"] == project), None)


@page("/batches")
def batches(view: View) -> Values:
    """Gather the batches, and a preview of a bootstrap if one is asked for."""
    folder, preview = _folder_of(view, view.one_project), None
    if folder and view.parameter("preview"):
        preview = view.runner_in(folder).run(catalogue.BOOTSTRAP, dry_run=True)
    return {"found": view.runner().run(catalogue.BATCHES), "folder": folder, "preview": preview}


@action("/bootstrap")
def bootstrap(view: View) -> Done:
    """Read a project's documents into memories."""
    if not (folder := _folder_of(view, project := view.parameter("project"))):
        raise InvalidInput("dashboard.no_folder", project=project)
    done = view.runner_in(folder).run(catalogue.BOOTSTRAP)
    launch.hand_over(data_folder(), start=False)
    changed = done["updated"] + done["retired"]
    said = view.text("done_bootstrap", added=done["added"], changed=changed)
    return Done(said, undo=undoing(done["batch"]), goto="/batches")


@action("/batches/{id:int}/undo")
def undo(view: View) -> Done:
    """Take a batch back, and name the memories that are left as they are."""
    runner = view.runner()
    undone = runner.run(catalogue.UNDO, batch=view.id())
    if undone["already"]:
        return Done(view.text("done_already"))
    said, left = [view.text("done_undo")], undone["left"]
    if undone["binned"]:
        said.append(view.text("many_forget", count=undone["binned"]))
    if undone["restored"]:
        said.append(view.text("put_back", count=undone["restored"]))
    if rejoined := undone.get("rejoined"):
        said.append(view.text("rejoined", projects=rejoined))
    if left:
        said.append(view.text("left_alone", ids=[f"#{memory}" for memory in left]))
    return Done(" ".join(said), [runner.run(catalogue.SHOW, id=own) for own in left[:_MOST_NAMED]])
