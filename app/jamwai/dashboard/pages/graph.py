"""The links between memories: one memory between its neighbours, and a table of links."""

from jamwai_operations import catalogue

from .. import filters
from ..routing import Values, page
from ..view import PAGE, View, number_in

_MOST_NEIGHBOURS = 12  # beside the memory; the table has them all


@page("/graph")
def graph(view: View) -> Values:
    """Gather the memories that a search finds, or else the links of one memory or of all."""
    runner, query = view.runner(), view.parameter("q")
    named = number_in(query) if query.startswith("#") else None
    if query and not named:
        found = filters.matching(runner, {"q": query}, PAGE, view.offset)
        around, offset, total = [memory["id"] for memory in found.results], 0, found.total
        links = runner.run(catalogue.GRAPH, limit=PAGE * PAGE, around=around)
    else:
        found, offset = None, view.offset
        around_named = [named] if named else None
        links = runner.run(catalogue.GRAPH, limit=PAGE, offset=offset, around=around_named)
        total = links["total"]
    ends = [end for edge in links["edges"] for end in (edge["from"], edge["to"])]
    centre = named or (0 if found else max(ends, key=ends.count, default=0))
    near = runner.run(catalogue.GRAPH, limit=_MOST_NEIGHBOURS, around=[centre])
    nodes = {node["id"]: node for node in (*links["nodes"], *near["nodes"])}
    return {
        "found": found,
        "links": links,
        "centre": nodes.get(centre),
        "near": near,
        "nodes": nodes,
        "more": view.offset + PAGE < total,
    }
