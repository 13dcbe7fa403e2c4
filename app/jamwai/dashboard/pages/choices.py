"""The choice of project, language and theme, which is kept in cookies."""

from urllib.parse import quote

from starlette.responses import Response
from starlette.routing import Route

from jamwai_core import times

from ..routing import ROUTES, endpoint, go_to
from ..view import View, without

_KEPT_SECONDS = int(365 * times.DAY)


def keep(response: Response, name: str, value: str) -> None:
    """Have the browser keep a choice."""
    response.set_cookie(
        f"jamwai-{name}", quote(value), _KEPT_SECONDS, httponly=True, samesite="strict"
    )


def choose(view: View) -> Response:
    """Keep the choices, and return to the same page with the same filters."""
    other_project = view.form.get("project", view.project) != view.project
    address = without(view.back, "lang", "theme")
    response = go_to(view, without(address, "page") if other_project else address)
    for name in view.form.keys() & {"project", "lang", "theme"}:
        keep(response, name, view.form[name])
    return response


ROUTES.append(Route("/choices", endpoint(choose), methods=["POST"]))
