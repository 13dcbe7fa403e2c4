"""The pages. Each gathers its data from the operations, for the template of the same name."""

import time
from collections.abc import Callable, Sequence

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from jamwai_core import log, times
from jamwai_core.files import data_folder
from jamwai_core.memories.links import Relation
from jamwai_core.memories.memory import Kind, MemoryJson, State
from jamwai_core.text.normal import one_line
from jamwai_protocols import catalogue
from jamwai_protocols.operations.projects import ProjectRow
from jamwai_protocols.service import control

from .view import View

ROUTES: list[Route] = []
_PAGE, _TIMELINE, _EDGES = 25, 150, 250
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
    runner = view.runner()
    daily = runner.run(catalogue.DAILY)
    return {
        "stats": runner.run(catalogue.STATS),
        "daily": {"days": daily["days"], **daily["series"]},
        "profile": runner.run(catalogue.PROFILE),
        "service": control.status(data_folder()),
        "errors": log.recent(data_folder(), times.iso(time.time() - 7 * times.DAY))[-5:],
    }


def _matching(view: View, query: str, kind: str | None, tag: str | None) -> list[MemoryJson]:
    """What is typed so far may end in half a word, which only a plain comparison finds."""
    runner, wanted = view.runner(), view.page * _PAGE + 1
    ranked = runner.run(catalogue.RECALL, query=query, limit=wanted, use=False, kind=kind, tag=tag)
    holding = runner.run(catalogue.LISTING, holding=query, limit=wanted, kind=kind, tag=tag)
    exact = {memory["id"] for memory in holding["results"]}
    both = [memory for memory in ranked["results"] if memory["id"] in exact]
    return list(
        {one["id"]: one for one in (*both, *holding["results"], *ranked["results"])}.values()
    )


@_page("/memories")
def memories(view: View, _: list[ProjectRow]) -> Values:
    query, state = view.parameter("q"), view.parameter("state") or State.ACTIVE
    kind, tag = view.parameter("kind") or None, view.parameter("tag") or None
    if query and state == State.ACTIVE:
        found = {**_paged(_matching(view, query, kind, tag)[_offset(view) :]), "total": None}
    else:
        listed = view.runner().run(
            catalogue.LISTING,
            state=state,
            holding=query or None,
            kind=kind,
            tag=tag,
            limit=_PAGE + 1,
            offset=_offset(view),
        )
        found = {**_paged(listed["results"]), "total": listed["total"]}
    return {"found": found, "kinds": tuple(map(str, Kind)), "states": tuple(map(str, State))}


@_page("/memories/{id:int}", "memories")
def memory(view: View, _: list[ProjectRow]) -> Values:
    shown = view.runner().run(catalogue.SHOW, id=view.request.path_params["id"])
    return {"memory": shown, "relations": list(map(str, Relation))}


@_page("/hot-cache")
def hot_cache(view: View, projects: list[ProjectRow]) -> Values:
    project = _one_project(view, projects)
    found = view.runner(project).run(catalogue.HOT_CACHE)
    soon = times.iso(time.time() + _SOON_DAYS * times.DAY)
    cooling = [one for one in found["promoted"] if one["demotes_at"] and one["demotes_at"] < soon]
    return {"found": found, "project": project, "cooling": cooling}


@_page("/injections")
def injections(view: View, _: list[ProjectRow]) -> Values:
    found = view.runner().run(catalogue.INJECTIONS, limit=_PAGE + 1, offset=_offset(view))
    return {"found": _paged(found["results"])}


@_page("/try")
def trial(view: View, projects: list[ProjectRow]) -> Values:
    prompt, project = view.parameter("q"), _one_project(view, projects)
    found = view.runner(project).run(catalogue.EXPLAIN, prompt=prompt) if prompt else None
    return {"found": found, "project": project}


@_page("/review")
def review(view: View, _: list[ProjectRow]) -> Values:
    return {"found": view.runner().run(catalogue.REVIEW, limit=50)}


@_page("/sessions")
def sessions(view: View, _: list[ProjectRow]) -> Values:
    host = view.parameter("host") or None
    found = view.runner().run(catalogue.SESSIONS, host=host, limit=_PAGE + 1, offset=_offset(view))
    return {"found": {**_paged(found["results"]), "hosts": found["hosts"]}}


@_page("/sessions/{id:int}", "sessions")
def session(view: View, _: list[ProjectRow]) -> Values:
    wanted, offset = min(view.request.path_params["id"], 2**62), (view.page - 1) * _TIMELINE
    return {
        "found": view.runner().run(catalogue.TIMELINE, id=wanted, limit=_TIMELINE, offset=offset)
    }


@_page("/graph")
def graph(view: View, _: list[ProjectRow]) -> Values:
    found = view.runner().run(catalogue.GRAPH, limit=_EDGES)
    nodes = [
        {
            "id": str(node["id"]),
            "label": f"#{node['id']} {one_line(node['content'], 34)}",
            "kind": node["kind"],
            "state": node["state"],
        }
        for node in found["nodes"]
    ]
    edges = [
        {
            "source": str(edge["from"]),
            "target": str(edge["to"]),
            "label": view.text(edge["relation"]),
        }
        for edge in found["edges"]
    ]
    elements = [{"data": one} for one in (*nodes, *edges)]
    return {"found": found, "elements": elements, "capped": len(edges) == _EDGES}
