"""What an agent is given: the opening, the hot cache, past injections, and a trial."""

import time

from jamwai_core import times
from jamwai_operations import catalogue
from jamwai_operations.events.rehearsal import HostTraits
from jamwai_protocols.host_kit.payloads import LONGEST_COMMAND, cut
from jamwai_protocols.host_kit.typed import typed_part

from ... import hosts
from ..routing import Values, page
from ..view import PAGE, View, paged

_SOON_DAYS = 4


def _chosen_host(view: View) -> HostTraits:
    known = hosts.readers()
    return known.get(view.parameter("host")) or next(iter(known.values()))


@page("/opening")
def opening(view: View) -> Values:
    """Gather what a host's new session would be given, and a page of what would be left out."""
    found = view.runner(view.one_project).run(
        catalogue.OPENING, host=_chosen_host(view), most_left_out=PAGE + 1, offset=view.offset
    )
    return {"found": found, "left_out": paged(found["left_out"]), "hosts": hosts.PACKAGES}


@page("/hot-cache")
def hot_cache(view: View) -> Values:
    """Gather the hot cache, and the memories that will soon leave it."""
    found = view.runner(view.one_project).run(catalogue.HOT_CACHE)
    soon = times.iso(time.time() + _SOON_DAYS * times.DAY)
    cooling = [own for own in found["promoted"] if own["demotes_at"] and own["demotes_at"] < soon]
    is_off = any(row["name"] == view.one_project and not row["enabled"] for row in view.projects)
    return {"found": found, "cooling": cooling, "is_off": is_off}


@page("/injections")
def injections(view: View) -> Values:
    """Gather a page of what was sent to agents."""
    found = view.runner().run(catalogue.INJECTIONS, limit=PAGE + 1, offset=view.offset)
    return {"found": paged(found["results"])}


@page("/try")
def trial(view: View) -> Values:
    """Gather what a prompt, a command or a file would bring about. Nothing is changed."""
    text, way = view.parameter("q"), view.parameter("as")
    runner, host = view.runner(view.one_project), _chosen_host(view)
    after_opening = not view.parameter("bare")
    values: Values = {"found": None, "tried": None, "hosts": hosts.PACKAGES}
    if text and way in ("command", "read", "edit"):
        values["tried"] = runner.run(
            catalogue.TRY_CALL,
            command=text[:LONGEST_COMMAND] if way == "command" else None,
            file=None if way == "command" else text,
            edit=way == "edit",
            host=host,
            after_opening=after_opening,
        )
    elif typed := cut(typed_part(text)):
        values["found"] = runner.run(
            catalogue.EXPLAIN, prompt=typed, host=host, after_opening=after_opening
        )
    return values
