"""The overview: what was stopped lately, what the context cost, and what waits for the user."""

import time

from jamwai_core import log, times
from jamwai_core.files import data_folder
from jamwai_operations import catalogue
from jamwai_protocols.service import control

from ..routing import Values, page
from ..view import View

_WEEK = 7  # days
_MOST_STOPS, _MOST_ERRORS = 4, 5
_CHARACTERS_A_TOKEN = 4  # of English and code; the hosts do not report their counts


@page("/")
def overview(view: View) -> Values:
    """Gather the three answers, the first day's steps and the health of the store."""
    runner = view.runner()
    daily, stats = runner.run(catalogue.DAILY), runner.run(catalogue.STATS)
    series, waiting = daily["series"], runner.run(catalogue.WAITING)
    tokens = [round(count / _CHARACTERS_A_TOKEN) for count in series["characters"]]
    is_in_use = bool(stats["memories"] and any(tokens))
    steps_done = {
        "setup": bool(any(tokens) or stats["interactions"]),
        "distill": bool(waiting["guards"]),
        "approve": False,
    }
    return {
        "stats": stats,
        "days": daily["days"],
        "series": {**series, "tokens": tokens},
        "week": _WEEK,
        "stops": runner.run(catalogue.STOPS, limit=_MOST_STOPS)["results"],
        "waiting": waiting,
        "first_day": {} if is_in_use else steps_done,
        "profile": runner.run(catalogue.PROFILE),
        "service": control.status(data_folder()),
        "errors": log.recent(data_folder(), times.iso(time.time() - _WEEK * times.DAY))[
            -_MOST_ERRORS:
        ],
    }
