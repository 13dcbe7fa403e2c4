"""What waits for the user's judgement."""

from jamwai_operations import catalogue

from ..routing import Values, page
from ..view import PAGE, View


@page("/review")
def review(view: View) -> Values:
    """Gather a page of each sort. The next come up as these are judged.

    The search for conflicts is short, unless a thorough one is asked for.
    """
    at_once = not view.parameter("thorough")
    found = view.runner().run(catalogue.REVIEW, limit=PAGE + 1, at_once=at_once)
    sorts = (found["proposed"], found["results"], found["stale"], found["conflicts"])
    return {"found": found, "most": PAGE, "more": any(len(sort) > PAGE for sort in sorts)}
