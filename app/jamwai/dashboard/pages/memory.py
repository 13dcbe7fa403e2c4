"""One memory's page, and the actions on one memory that any page may offer."""

from collections.abc import Callable

from jamwai_core.choices import choice
from jamwai_core.errors import ChangedMeanwhile
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import Kind, MemoryJson, Scope, State, stated
from jamwai_operations import catalogue
from jamwai_operations.catalogue import undoable

from .. import filters
from ..feedback import Done, UndoForm, undoing
from ..routing import Values, action, page
from ..view import PAGE, View
from . import memories

_MOST_GIVEN, _MOST_STOPS = 8, 3
_ON_AN_ID = {
    "pin": catalogue.PIN,
    "unpin": catalogue.UNPIN,
    "forget": catalogue.FORGET,
    "restore": catalogue.RESTORE,
}


@page("/memories/{id:int}", "memories")
def memory(view: View) -> Values:
    """Gather one memory with its links and stops, and the memories that it could be linked to."""
    runner = view.runner()
    shown = runner.run(catalogue.SHOW, id=view.id())
    seen = view.runner(shown["project"])
    others = filters.matching(seen, {"q": view.parameter("q")}, PAGE).results
    linked = runner.run(catalogue.GRAPH, limit=PAGE, around=[shown["id"]])
    return {
        "memory": shown,
        "relations": list(Relation),
        "kinds": list(Kind),
        "others": [other for other in others if other["id"] != shown["id"]],
        "linked": linked,
        "nodes": {node["id"]: node for node in linked["nodes"]},
        "stops": runner.run(catalogue.STOPS, limit=_MOST_STOPS, memory=shown["id"])["results"],
        "given": runner.run(catalogue.INJECTIONS, limit=_MOST_GIVEN, memory=shown["id"])["results"],
    }


@action("/memories/{id:int}")
def act(view: View) -> Done:
    """Carry out the action that a form names."""
    verb = choice("action", view.parameter("action"), _ACTIONS)
    return _ACTIONS[verb](view, view.runner().run(catalogue.SHOW, id=view.id()), verb)


def _done(view: View, verb: str, before: MemoryJson, after: MemoryJson, batch: int | None) -> Done:
    """Say what was done, and if a guard has ended with it, say that too."""
    said = [view.text(f"done_{verb}")]
    if before["guards"] and before["state"] == State.ACTIVE != after["state"]:
        said.append(view.text("guards_ended"))
    return Done(" ".join(said), [after], undoing(batch))


def _change(view: View, old: MemoryJson, verb: str) -> Done:
    changed, batch = view.runner().run(undoable(_ON_AN_ID[verb]), id=old["id"])
    return _done(view, verb, old, changed, batch)


def _warm_or_cool(view: View, old: MemoryJson, verb: str) -> Done:
    """The hot cache is no part of a memory's version, so each of the two undoes the other."""
    promotes = verb == "promote"
    view.runner().run(catalogue.PROMOTE if promotes else catalogue.DEMOTE, id=old["id"])
    undo = UndoForm(f"/memories/{old['id']}", {"action": "demote" if promotes else "promote"})
    return Done(view.text(f"done_{verb}"), [old], undo)


def _give_feedback(view: View, old: MemoryJson, verb: str) -> Done:
    changed, batch = view.runner().run(undoable(catalogue.EDIT), id=old["id"], feedback=verb)
    is_for_good = verb == "confirmed" and bool(old["stale"])  # the names stay confirmed
    return _done(view, verb, old, changed, None if is_for_good else batch)


def _edit(view: View, old: MemoryJson, verb: str) -> Done:
    form, until = view.form, view.form.get("until")
    changed, batch = view.runner().run(
        undoable(catalogue.EDIT),
        id=old["id"],
        content=view.parameter("content"),
        kind=form.get("kind"),
        cues=view.lines("cues") if "cues" in form else None,
        tags=[*filter(str.strip, form["tags"].split(","))] if "tags" in form else None,
        actions=stated(**{own: view.lines(own) for own in ("commands", "files") if own in form}),
        until=None if until == (old["until"] or "") else until,  # its own day may have passed
        version=form.get("version"),
    )
    return _done(view, verb, old, changed, batch)


def _move(view: View, old: MemoryJson, verb: str) -> Done:
    home, scope = view.chosen_scope()
    changed, batch = view.runner(home).run(undoable(catalogue.EDIT), id=old["id"], scope=scope)
    return _done(view, verb, old, changed, batch)


def _replace(view: View, old: MemoryJson, _verb: str) -> Done:
    new, batch = view.runner(view.home_of(old)).run(
        undoable(catalogue.REMEMBER),
        content=view.parameter("content"),
        kind=old["kind"],
        tags=old["tags"],
        cues=old["cues"],
        replaces=old["id"],
    )
    said = view.text("done_superseded", old=f"#{old['id']}")
    return Done(said, [new], undoing(batch), f"/memories/{new['id']}")


def _erase(view: View, old: MemoryJson, _verb: str) -> Done:
    view.confirm(view.text("ask_erase", count=1))
    said = [view.text("was_erased")]
    if paths := view.runner().run(catalogue.ERASE, id=old["id"])["files"]:
        said.append(view.text("still_shared", paths=paths))
    return Done(" ".join(said), goto="/memories")


def _share(view: View, old: MemoryJson, _verb: str) -> Done:
    return memories.share(view, [old], [])


def _judge(view: View, old: MemoryJson, verb: str) -> Done:
    """Approve or reject a candidate."""
    runner, ids = view.runner(), [old["id"]]
    if old["state"] == (State.ACTIVE if verb == "approve" else State.REJECTED):
        return Done(view.text("done_already"), [old])
    if verb == "reject":
        judged, batch = runner.run(undoable(catalogue.JUDGE_CANDIDATES), rejected=ids)
    else:
        content, version = view.form.get("content"), view.form.get("version")
        judged, batch = runner.run(
            undoable(catalogue.JUDGE_CANDIDATES), approved=ids, content=content, version=version
        )
    return Done(view.text(f"done_{verb}"), judged["approved"] or judged["rejected"], undoing(batch))


def _judge_guards(view: View, old: MemoryJson, verb: str) -> Done:
    """Approve or refuse a memory's proposed guards, if they are still those that were shown."""
    if not any(guard["proposed"] for guard in old["guards"]):
        return Done(view.text("done_already"), [old])
    if view.parameter("version") != old["version"]:
        raise ChangedMeanwhile("dashboard.guard_changed")
    ids, approves = [old["id"]], verb == "approve_guards"
    batch = view.runner().run(
        undoable(catalogue.JUDGE_CANDIDATES),
        approved=ids if approves else [],
        rejected=[] if approves else ids,
    )[1]
    return Done(view.text(f"done_{verb}"), [old], undoing(batch))


def _link(view: View, source: MemoryJson, _verb: str) -> Done:
    runner, relation = view.runner(), view.parameter("relation")
    target = runner.run(catalogue.SHOW, id=view.id("other"))
    replaces = relation == Relation.SUPERSEDES
    if replaces and Scope(target["scope"]).rank < Scope(source["scope"]).rank:
        view.confirm(view.text(f"ask_replace_{target['scope']}"))
    batch = runner.run(
        undoable(catalogue.LINK), source=source["id"], target=target["id"], relation=relation
    )[1]
    if replaces:
        return Done(view.text("done_kept", old=f"#{target['id']}"), [source], undoing(batch))
    return _linked(view, "link", source, "unlink")


def _unlink(view: View, source: MemoryJson, _verb: str) -> Done:
    target, relation = view.id("other"), view.parameter("relation")
    view.runner().run(catalogue.UNLINK, source=source["id"], target=target, relation=relation)
    return _linked(view, "unlink", source, "link")


def _linked(view: View, verb: str, source: MemoryJson, opposite: str) -> Done:
    target, relation = view.id("other"), view.parameter("relation")
    link = f"#{source['id']} {view.text(relation)} #{target}"
    fields = {"action": opposite, "other": target, "relation": relation}
    undo = UndoForm(f"/memories/{source['id']}", fields)
    return Done(view.text(f"done_{verb}", link=link), undo=undo)


_ACTIONS: dict[str, Callable[[View, MemoryJson, str], Done]] = {
    **dict.fromkeys(_ON_AN_ID, _change),
    **dict.fromkeys(("promote", "demote"), _warm_or_cool),
    **dict.fromkeys(("wrong", "outdated", "confirmed"), _give_feedback),
    **dict.fromkeys(("edit", "mend"), _edit),
    **dict.fromkeys(("approve", "reject"), _judge),
    **dict.fromkeys(("approve_guards", "refuse_guards"), _judge_guards),
    "move": _move,
    "replace": _replace,
    "erase": _erase,
    "share": _share,
    "link": _link,
    "unlink": _unlink,
}
