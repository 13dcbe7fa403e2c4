"""Guards: their list, the form that adds and edits one, and the stops that they have made."""

from jamwai_core.choices import choice
from jamwai_core.errors import ChangedMeanwhile, InvalidInput
from jamwai_core.guards import reading
from jamwai_core.guards.guard import Guard, GuardJson
from jamwai_core.guards.kinds import KINDS
from jamwai_core.memories.memory import MemoryJson, State
from jamwai_operations import catalogue
from jamwai_operations.catalogue import undoable

from ..feedback import Done, undoing
from ..routing import Values, action, page
from ..view import PAGE, View, number_in, paged


@page("/guards")
def guards(view: View) -> Values:
    """Gather the proposed guards, and a page of the memories whose guards are in force."""
    runner = view.runner()
    found = runner.run(catalogue.GUARDS)
    in_force = [memory for memory in found["results"] if memory["stops"]]
    return {
        "found": paged(in_force[view.offset :]),
        "enforced": found["enforced"],
        "proposed": runner.run(catalogue.PROPOSED_GUARDS)["results"],
    }


def _memory_named(view: View) -> MemoryJson | None:
    is_named = view.parameter("memory")
    return view.runner().run(catalogue.SHOW, id=view.id("memory")) if is_named else None


def _place_of(memory: MemoryJson, digest: str | None) -> int | None:
    """Return where a guard stands among a memory's, counted from 1."""
    digests = [Guard.of(guard).digest for guard in memory["guards"]]
    return digests.index(digest) + 1 if digest in digests else None


def _number_named(view: View, memory: MemoryJson) -> int:
    """Return the place of the guard that the page showed, unless it has changed since."""
    if (number := _place_of(memory, view.parameter("guard"))) is None:
        raise ChangedMeanwhile("dashboard.guard_changed")
    return number


def _form_values(memory: MemoryJson | None, number: int | None) -> Values:
    edited: GuardJson | None = memory["guards"][number - 1] if memory and number else None
    return {"memory": memory, "edited": edited, "rules": KINDS}


@page("/guards/form", "guards")
def guard_form(view: View) -> Values:
    """Gather a guard to edit, or the memory to add one to. With neither, both are new."""
    memory = _memory_named(view)
    number = _number_named(view, memory) if memory and view.parameter("guard") else None
    return _form_values(memory, number)


def _guard_in_form(view: View) -> dict[str, object]:
    """Return what the form says. The fields that its kind of rule does not take are hidden."""
    kind = KINDS[choice("rule", view.parameter("rule"), KINDS)]
    guard: dict[str, object] = {"rule": kind.name, "branches": view.lines("branches")}
    guard["ask"] = "ask" in view.form
    if kind.pattern_type != "none":
        guard["patterns"] = view.lines("patterns")
    for name in kind.takes:
        guard[name] = view.parameter(name) if name == "only" else view.lines(name)
    return guard


@page("/guards/preview", "guards")
def guard_preview(view: View) -> Values:
    """Gather what the form's guard would stop and would have stopped, or what is wrong with it."""
    written, memory = _guard_in_form(view), _memory_named(view)
    if written.get("patterns") == []:
        return {"guard": None, "fault": None}
    try:
        guard = reading.read(written).json()
    except InvalidInput as error:
        return {"guard": None, "fault": _fault_of(view, error)}
    project = view.project_seeing(view.home_of(memory) if memory else view.chosen_scope()[0])
    content = memory["content"] if memory else view.parameter("content")
    past = view.runner(project).run(catalogue.TRY_GUARDS, guards=[guard], content=content)
    stop = number_in(view.parameter("stop"))
    still = view.runner().run(catalogue.STOP, id=stop, trying=guard)["would_stop"] if stop else None
    return {"guard": guard, "fault": None, "past": past, "project": project, "still": still}


def _fault_of(view: View, error: InvalidInput) -> str:
    """Say what is wrong with a guard, without the JSON that a form's user never writes."""
    fault = error.message["values"].get("fault")
    return view.text("guard_fault", fault=fault) if fault else view.say(error.message)


@action("/guards/save")
def save(view: View) -> Done:
    """Add the form's guard to a memory or to a new one, or put it in place of the edited one."""
    guard, memory = _guard_in_form(view), _memory_named(view)
    try:
        stops = view.stopped_by(reading.read(guard).json())
    except InvalidInput as error:
        raise InvalidInput(_fault_of(view, error)) from error
    changed: MemoryJson
    if memory:
        replacing = _number_named(view, memory) if view.parameter("guard") else None
        changed, batch = view.runner().run(
            undoable(catalogue.GUARD), id=memory["id"], guard=guard, replacing=replacing
        )
    else:
        home, scope = view.chosen_scope()
        content = view.parameter("content")
        changed, batch = view.runner(home).run(
            undoable(catalogue.REMEMBER), content=content, scope=scope, actions={"guards": [guard]}
        )
    goto = None if view.parameter("stop") else f"/memories/{changed['id']}"
    said = "done_guard" if changed["state"] == State.ACTIVE else "memory_ended"
    return Done(view.text(said, what=stops), [changed], undoing(batch), goto)


@action("/guards/lift")
def lift(view: View) -> Done:
    """Remove a guard. Its memory stays."""
    runner = view.runner()
    memory = runner.run(catalogue.SHOW, id=view.id("memory"))
    number = _number_named(view, memory)
    changed, batch = runner.run(undoable(catalogue.UNGUARD), id=memory["id"], number=number)
    said = view.text("done_lift", what=view.stopped_by(memory["guards"][number - 1]))
    return Done(said, [changed], undoing(batch))


@page("/stops")
def stops(view: View) -> Values:
    """Gather a page of stops, of one memory or of all."""
    memory = number_in(view.parameter("memory"))
    found = view.runner().run(catalogue.STOPS, limit=PAGE + 1, offset=view.offset, memory=memory)
    return {"found": paged(found["results"]), "memory": memory}


@page("/stops/{id:int}", "stops")
def stop(view: View) -> Values:
    """Gather one stop, and its guard if that still stands."""
    found = view.runner().run(catalogue.STOP, id=view.id())
    memory = found["guarded_by"]
    is_active = memory["state"] == State.ACTIVE
    number = _place_of(memory, found["guard"]) if is_active else None
    return {"stop": found, **_form_values(memory, number)}
