"""The pages. Each gathers its data from the operations, for the template of the same name."""

import re
import time
from collections.abc import Callable, Sequence

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from jamwai_core import log, times
from jamwai_core.errors import NotFound
from jamwai_core.files import data_folder
from jamwai_core.history.injections import Moment
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import ACTION_LISTS, Kind, Origin, State
from jamwai_core.text.normal import one_line
from jamwai_operations import catalogue
from jamwai_operations.projects import ProjectRow
from jamwai_protocols.service import control

from .. import hosts
from . import filters
from .view import View

ROUTES: list[Route] = []
_PAGE, _TIMELINE, _LINKABLE = 25, 150, 30
_EDGES = 30  # with more, the lines cannot be followed
_KINDS = tuple(map(str, Kind))
_FILTERS = "q kind state tag origin source batch stale shared guard".split()
_SOON_DAYS = 4
Values = dict[str, object]  # for a template
Gather = Callable[[View, list[ProjectRow]], Values]


def _page(path: str, name: str | None = None) -> Callable[[Gather], Gather]:
    def register(gather: Gather) -> Gather:
        def endpoint(request: Request) -> Response:
            view = View(request)
            projects = view.projects()
            values = {
                "name": name or gather.__name__,
                "projects": projects,
                **gather(view, projects),
            }
            return view.render(gather.__name__, 200, **values)

        ROUTES.append(Route(path, endpoint))
        return gather

    return register


def _offset(view: View) -> int:
    return (view.page - 1) * _PAGE


def _paged(results: Sequence[object]) -> Values:
    """Give it one more than a page, if there is one."""
    return {"results": results[:_PAGE], "more": len(results) > _PAGE}


def _one_project(view: View, projects: list[ProjectRow]) -> str:
    """A session is in one project: the chosen one, or that of the dashboard's folder."""
    return view.project or next((row["name"] for row in projects if row["current"]), "global")


@_page("/")
def overview(view: View, _: list[ProjectRow]) -> Values:
    """Gather the counts, the activity and the health of the store."""
    runner = view.runner()
    daily = runner.run(catalogue.DAILY)
    return {
        "stats": runner.run(catalogue.STATS),
        "daily": {"days": daily["days"], **daily["series"]},
        "profile": runner.run(catalogue.PROFILE),
        "service": control.status(data_folder()),
        "errors": log.recent(data_folder(), times.iso(time.time() - 7 * times.DAY))[-5:],
    }


@_page("/memories")
def memories(view: View, _: list[ProjectRow]) -> Values:
    """Gather a page of the memories that match the filters."""
    runner = view.runner()
    results, total = filters.matching(runner, view.request.query_params, _PAGE + 1, _offset(view))
    return {
        "found": {**_paged(results), "total": total},
        "filtered": any(view.parameter(name) for name in _FILTERS),
        "kinds": _KINDS,
        "states": tuple(map(str, State)),
        "origins": tuple(map(str, Origin)),
        "batches": runner.run(catalogue.BATCHES)["results"],
    }


@_page("/memories/{id:int}", "memories")
def memory(view: View, _: list[ProjectRow]) -> Values:
    """Gather one memory, where it was given, and the memories that it could be linked to."""
    runner, query = view.runner(), view.parameter("q")
    shown = runner.run(catalogue.SHOW, id=view.request.path_params["id"])
    others = filters.matching(view.runner(shown["project"]), {"q": query}, _LINKABLE)[0]
    return {
        "memory": shown,
        "relations": list(map(str, Relation)),
        "kinds": _KINDS,
        "lists": ACTION_LISTS,
        "others": [other for other in others if other["id"] != shown["id"]],
        "given": runner.run(catalogue.INJECTIONS, limit=8, memory=shown["id"])["results"],
    }


@_page("/opening")
def opening(view: View, projects: list[ProjectRow]) -> Values:
    """Gather what a new session would be given, and what would be left out."""
    project = _one_project(view, projects)
    found = view.runner(project).run(catalogue.OPENING, most_left_out=_PAGE)
    return {"found": found, "project": project}


@_page("/guards")
def guards(view: View, _: list[ProjectRow]) -> Values:
    """Gather the guards, and the calls that they stopped."""
    runner = view.runner()
    denials = runner.run(
        catalogue.INJECTIONS, limit=_PAGE + 1, offset=_offset(view), moment=Moment.GUARD
    )
    return {"found": runner.run(catalogue.GUARDS), "denials": _paged(denials["results"])}


@_page("/batches")
def batches(view: View, projects: list[ProjectRow]) -> Values:
    """Gather the batches, and a preview of a bootstrap if one is asked for."""
    project = _one_project(view, projects)
    folder = next((row["path"] for row in projects if row["name"] == project), None)
    wanted = folder and view.parameter("preview")
    preview = (
        view.runner_in(folder).run(catalogue.BOOTSTRAP, dry_run=True) if folder and wanted else None
    )
    found = view.runner().run(catalogue.BATCHES)
    return {"found": found, "project": folder and project, "preview": preview}


@_page("/hot-cache")
def hot_cache(view: View, projects: list[ProjectRow]) -> Values:
    """Gather the hot cache, and the memories that will soon leave it."""
    project = _one_project(view, projects)
    found = view.runner(project).run(catalogue.HOT_CACHE)
    soon = times.iso(time.time() + _SOON_DAYS * times.DAY)
    cooling = [
        memory
        for memory in found["promoted"]
        if memory["demotes_at"] and memory["demotes_at"] < soon
    ]
    given = view.runner(project).run(catalogue.OPENING, most_left_out=0)
    return {"found": found, "project": project, "cooling": cooling, "opening": given}


@_page("/injections")
def injections(view: View, _: list[ProjectRow]) -> Values:
    """Gather a page of what was sent to agents."""
    found = view.runner().run(catalogue.INJECTIONS, limit=_PAGE + 1, offset=_offset(view))
    return {"found": _paged(found["results"])}


@_page("/try")
def trial(view: View, projects: list[ProjectRow]) -> Values:
    """Gather what a prompt, a command or a file would bring about. Nothing is changed."""
    text, project, way = view.parameter("q"), _one_project(view, projects), view.parameter("as")
    name = (
        view.parameter("host")
        if view.parameter("host") in hosts.PACKAGES
        else next(iter(hosts.PACKAGES))
    )
    runner, host = view.runner(project), hosts.readers()[name]
    values: Values = {"found": None, "tried": None, "project": project, "hosts": hosts.PACKAGES}
    if text and way == "command":
        values["tried"] = runner.run(catalogue.TRY_CALL, command=text, host=host)
    elif text and way in ("read", "edit"):
        values["tried"] = runner.run(catalogue.TRY_CALL, file=text, edit=way == "edit", host=host)
    elif text:
        values["found"] = runner.run(catalogue.EXPLAIN, prompt=text, host=host)
    return values


@_page("/review")
def review(view: View, _: list[ProjectRow]) -> Values:
    """Gather the candidates, conflicts and stale memories."""
    return {"found": view.runner().run(catalogue.REVIEW, limit=50, at_once=True)}


@_page("/sessions")
def sessions(view: View, _: list[ProjectRow]) -> Values:
    """Gather a page of sessions."""
    host = view.parameter("host") or None
    found = view.runner().run(catalogue.SESSIONS, host=host, limit=_PAGE + 1, offset=_offset(view))
    return {"found": {**_paged(found["results"]), "hosts": found["hosts"]}}


@_page("/sessions/{id:int}", "sessions")
def session(view: View, _: list[ProjectRow]) -> Values:
    """Gather one session's timeline and its hand-off."""
    wanted, offset = min(view.request.path_params["id"], 2**62), (view.page - 1) * _TIMELINE
    found = view.runner().run(catalogue.TIMELINE, id=wanted, limit=_TIMELINE, offset=offset)
    try:
        there = view.runner(found["project"] or "global")
        return {
            "found": found,
            "handoff": there.run(catalogue.HANDOFF, session=found["name"])["text"],
        }
    except NotFound:  # nothing of it was captured
        return {"found": found, "handoff": ""}


@_page("/graph")
def graph(view: View, _: list[ProjectRow]) -> Values:
    """Gather the links to draw."""
    runner, query = view.runner(), view.parameter("q")
    if by_id := re.fullmatch(r"#(\d{1,15})", query):
        around = [int(by_id[1])]
    else:
        around = (
            [memory["id"] for memory in filters.matching(runner, {"q": query}, 2)[0]]
            if query
            else []
        )
    found = runner.run(catalogue.GRAPH, limit=_EDGES, around=around if query else None)
    nodes = [
        {
            "id": str(node["id"]),
            "label": f"#{node['id']} {one_line(node['content'], 34)}",
            "kind": node["kind"],
            "state": node["state"],
            "found": node["id"] in around,
        }
        for node in found["nodes"]
    ]
    edges = [
        {
            "source": str(edge["from"]),
            "target": str(edge["to"]),
            "label": "" if edge["relation"] == Relation.RELATES_TO else view.text(edge["relation"]),
        }
        for edge in found["edges"]
    ]
    elements = [{"data": element} for element in (*nodes, *edges)]
    return {"found": found, "elements": elements}
