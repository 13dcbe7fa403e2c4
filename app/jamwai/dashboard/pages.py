"""The pages. Each gathers its data from the operations, for the template of the same name."""

import time
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from jamwai_core import log, times
from jamwai_core.files import data_folder
from jamwai_core.memories.links import RELATIONS
from jamwai_core.memories.record import KINDS, STATES
from jamwai_core.text.normal import one_line
from jamwai_protocols.service import control

from .view import Json, View

ROUTES: list[Route] = []
_PAGE, _TIMELINE, _EDGES = 25, 150, 250
_SOON_DAYS = 4
Gather = Callable[[View, list[Json]], Json]


def _page(path: str, name: str | None = None) -> Callable[[Gather], Gather]:
    def register(gather: Gather) -> Gather:
        def endpoint(request: Request) -> Response:
            view = View(request)
            projects = view.projects()
            return view.render(
                gather.__name__,
                name=name or gather.__name__,
                projects=projects,
                **gather(view, projects),
            )

        ROUTES.append(Route(path, endpoint))
        return gather

    return register


def _paged(view: View, operation: str, **arguments: Any) -> Json:
    found = view.run(operation, limit=_PAGE + 1, offset=(view.page - 1) * _PAGE, **arguments)
    return {**found, "results": found["results"][:_PAGE], "more": len(found["results"]) > _PAGE}


def _one_project(view: View, projects: list[Json]) -> str:
    """A session is in one project: the chosen one, else the folder's in which the dashboard was started."""
    return view.project or next((row["name"] for row in projects if row["current"]), "global")


@_page("/")
def overview(view: View, _: list[Json]) -> Json:
    return {
        "stats": view.run("stats"),
        "daily": view.run("daily"),
        "profile": view.run("profile"),
        "service": control.status(data_folder()),
        "errors": log.recent(data_folder(), times.iso(time.time() - 7 * times.DAY))[-5:],
    }


@_page("/memories")
def memories(view: View, _: list[Json]) -> Json:
    query, state = view.parameter("q"), view.parameter("state") or "active"
    filters = {"kind": view.parameter("kind") or None, "tag": view.parameter("tag") or None}
    if query and state == "active":
        # What is typed so far may end in half a word, which only a plain comparison finds.
        wanted = view.page * _PAGE + 1
        ranked = view.run("recall", query=query, limit=wanted, use=False, **filters)["results"]
        holding = view.run("listing", holding=query, limit=wanted, **filters)["results"]
        exact = {memory["id"] for memory in holding}
        ordered = [*(memory for memory in ranked if memory["id"] in exact), *holding, *ranked]
        results = list({memory["id"]: memory for memory in ordered}.values())[
            (view.page - 1) * _PAGE :
        ]
        found = {"results": results[:_PAGE], "more": len(results) > _PAGE, "total": None}
    else:
        found = _paged(view, "listing", state=state, holding=query or None, **filters)
    return {"found": found, "kinds": KINDS, "states": STATES}


@_page("/memories/{id:int}", "memories")
def memory(view: View, _: list[Json]) -> Json:
    return {"memory": view.run("show", id=view.request.path_params["id"]), "relations": RELATIONS}


@_page("/hot-cache")
def hot_cache(view: View, projects: list[Json]) -> Json:
    project = _one_project(view, projects)
    found = view.run("hot_cache", project=project)
    soon = times.iso(time.time() + _SOON_DAYS * times.DAY)
    return {
        "found": found,
        "project": project,
        "cooling": [one for one in found["promoted"] if (one["demotes_at"] or "~") < soon],
    }


@_page("/injections")
def injections(view: View, _: list[Json]) -> Json:
    return {"found": _paged(view, "injections")}


@_page("/try")
def trial(view: View, projects: list[Json]) -> Json:
    prompt, project = view.parameter("q"), _one_project(view, projects)
    return {
        "found": prompt and view.run("explain", project=project, prompt=prompt),
        "project": project,
    }


@_page("/review")
def review(view: View, _: list[Json]) -> Json:
    return {"found": view.run("review", limit=50)}


@_page("/sessions")
def sessions(view: View, _: list[Json]) -> Json:
    return {"found": _paged(view, "sessions", host=view.parameter("host") or None)}


@_page("/sessions/{id:int}", "sessions")
def session(view: View, _: list[Json]) -> Json:
    wanted = min(view.request.path_params["id"], 2**62)
    return {
        "found": view.run(
            "timeline", id=wanted, limit=_TIMELINE, offset=(view.page - 1) * _TIMELINE
        )
    }


@_page("/graph")
def graph(view: View, _: list[Json]) -> Json:
    found = view.run("graph", limit=_EDGES)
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
            "source": str(edge["source"]),
            "target": str(edge["target"]),
            "label": view.text(edge["relation"]),
        }
        for edge in found["edges"]
    ]
    return {
        "found": found,
        "elements": [{"data": one} for one in (*nodes, *edges)],
        "capped": len(edges) == _EDGES,
    }
