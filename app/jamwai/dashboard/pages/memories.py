"""The list of memories: searching it, adding to it, and acting on many at once."""

from urllib.parse import parse_qsl, urlsplit

from jamwai_core.choices import choice
from jamwai_core.errors import InvalidInput
from jamwai_core.memories.memory import Kind, MemoryJson, Origin, Scope, State
from jamwai_operations import bulk, catalogue
from jamwai_operations.catalogue import undoable

from .. import filters
from ..feedback import Done, UndoForm, undoing
from ..routing import Values, action, page
from ..view import PAGE, View, number_in

_EVERY = 1_000_000


@page("/memories")
def memories(view: View) -> Values:
    """Gather a page of the memories that match the filters."""
    runner = view.runner()
    found = filters.matching(runner, view.request.query_params, PAGE, view.offset)
    return {
        "found": found,
        "more": view.offset + PAGE < found.total,
        "filtered": any(map(view.parameter, filters.NAMES)),
        "kinds": list(Kind),
        "states": list(State),
        "scopes": list(Scope),
        "origins": list(Origin),
        "batches": runner.run(catalogue.BATCHES)["results"],
    }


@action("/memories")
def add(view: View) -> Done:
    """Save a new memory, and open it."""
    home, scope = view.chosen_scope()
    saved, batch = view.runner(home).run(
        undoable(catalogue.REMEMBER),
        content=view.parameter("content"),
        kind=view.parameter("kind") or Kind.FACT,
        scope=scope,
        cues=view.lines("cues"),
        until=view.parameter("until"),
    )
    said = view.text(f"done_{saved['outcome']}", old=[f"#{old}" for old in saved["replaced"]])
    return Done(said, [saved], undoing(batch), f"/memories/{saved['id']}")


def _selected(view: View) -> list[MemoryJson]:
    runner = view.runner()
    if "all" in view.form:
        chosen = dict(parse_qsl(urlsplit(view.parameter("list")).query))
        return filters.matching(runner, chosen, _EVERY).results
    ids = [number for line in view.lines("ids") if (number := number_in(line))]
    return runner.run(catalogue.LISTING, state="all", among=ids, limit=_EVERY)["results"]


@action("/bulk")
def act_on_many(view: View) -> Done:
    """Act on the ticked memories. For all that match, or to erase, ask first, with the count."""
    verb = choice("action", view.parameter("action"), bulk.ACTIONS)
    if not (selected := _selected(view)):
        raise InvalidInput("operations.none_selected")
    count, question = len(selected), []
    if "all" in view.form or verb == "erase":
        question.append(view.text(f"ask_{verb}", count=count))
    if verb == "share":
        return share(view, selected, question)
    if question:
        view.confirm(" ".join(question))
    home, scope = view.chosen_scope()
    runner = view.runner(home) if verb == "move" else view.runner()
    ids = [memory["id"] for memory in selected]
    acted = runner.run(catalogue.BULK, action=verb, ids=ids, scope=scope)
    said = [view.text(f"many_{verb}", count=acted["count"])]
    if skipped := count - acted["count"]:
        said.append(view.text("skipped", count=skipped))
    if paths := acted.get("files"):
        said.append(view.text("still_shared", paths=paths))
    return Done(" ".join(said), undo=undoing(acted["batch"]))


def _repository_of(view: View, selected: list[MemoryJson]) -> str:
    """Return the project in whose repository some memories are shared."""
    narrowest = max(selected, key=lambda memory: Scope(memory["scope"]).rank)
    return view.project_seeing(view.home_of(narrowest))


def share(view: View, selected: list[MemoryJson], question: list[str]) -> Done:
    """Write memories into a repository. A global one may be personal, so that is asked first."""
    project = _repository_of(view, selected)
    if personal := sum(memory["scope"] == Scope.GLOBAL for memory in selected):
        question = [*question, view.text("ask_share_global", count=personal, project=project)]
    if question:
        view.confirm(" ".join(question))
    ids = [memory["id"] for memory in selected]
    view.runner(project).run(catalogue.SHARE, ids=ids, also_global=True)
    new = "\n".join(str(memory["id"]) for memory in selected if not memory["shared"])
    undo = UndoForm("/unshare", {"ids": new}) if new else None
    return Done(view.text("many_share", count=len(ids), project=project), undo=undo)


@action("/unshare")
def unshare(view: View) -> Done:
    """Take memories' files out of their repository."""
    if not (selected := _selected(view)):
        raise InvalidInput("operations.none_selected")
    project, ids = _repository_of(view, selected), [memory["id"] for memory in selected]
    view.runner(project).run(catalogue.UNSHARE, ids=ids)
    undo = UndoForm("/bulk", {"action": "share", "ids": "\n".join(map(str, ids))})
    return Done(view.text("many_unshare", count=len(ids), project=project), undo=undo)
