"""What every page shares: the chosen project, language and theme, and the way to operations."""

import os
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from jamwai_core import messages
from jamwai_core.errors import ChangedMeanwhile, InvalidInput, JamwaiError, NotFound
from jamwai_core.files import data_folder
from jamwai_core.log import describe, log
from jamwai_core.text.normal import language, printable
from jamwai_operations import catalogue
from jamwai_operations.projects import ProjectRow
from jamwai_protocols.transport.runner import Runner

_ONCE = ("token", "done", "count", "erased")  # parameters that a page's own links leave out
_LONGEST_NUMBER = 7  # digits
_HERE = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    moment=lambda time: datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M"),
    number=lambda count: f"{count:,}",
    printable=printable,
    # A browser breaks Thai lines by its dictionary when it is told the language.
    language=lambda text: language(text[:300]),
)


class View:
    """Gives a page its request, the user's choices, its words and the operations."""

    def __init__(self, request: Request) -> None:
        """Read the chosen language, theme and project from the address and the cookies."""
        self.request = request
        thai = request.headers.get("accept-language", "").startswith("th")
        self.language = self._chosen("lang", ("en", "th")) or ("th" if thai else "en")
        self.theme = self._chosen("theme", ("light", "dark"))
        self.project = unquote(request.cookies.get("jamwai-project", ""))

    def _chosen(self, name: str, allowed: tuple[str, ...]) -> str | None:
        value = self.request.query_params.get(name) or self.request.cookies.get(f"jamwai-{name}")
        return value if value in allowed else None

    def runner(self, project: str | None = None) -> Runner:
        """Return a runner for the named project, or the chosen one, or else for all projects."""
        chosen = project or self.project or None
        return Runner(
            data_folder(),
            {"directory": os.getcwd(), "project": chosen, "all_projects": not chosen},
            starts_service=False,
        )

    def runner_in(self, folder: str) -> Runner:
        """Return a runner that works as a command in this folder would."""
        return Runner(data_folder(), {"directory": folder}, starts_service=False)

    def projects(self) -> list[ProjectRow]:
        """List the projects. If the chosen one was merged into another, choose that one."""
        chosen, self.project = self.project, ""
        found = self.runner().run(catalogue.PROJECT_LIST)["results"]
        names = [row["name"] for row in found if row["name"] == chosen]
        names += [row["name"] for row in found if f"was:{chosen}" in row["aliases"]]
        self.project = next(iter(names), "")
        return found

    def parameter(self, name: str, default: str = "") -> str:
        """Return a parameter of the address, without surrounding spaces."""
        return self.request.query_params.get(name, default).strip()

    @property
    def page(self) -> int:
        """The number of the page of a list, counted from 1."""
        text = self.parameter("page")
        return max(1, int(text)) if text.isdecimal() and len(text) <= _LONGEST_NUMBER else 1

    def url(self, **changes: object) -> str:
        """Return this page's address with some parameters changed."""
        kept = {
            name: value for name, value in self.request.query_params.items() if name not in _ONCE
        }
        query = urlencode({**kept, **changes})
        return f"{self.request.url.path}?{query}" if query else self.request.url.path

    def text(self, key: str, **values: object) -> str:
        """Return the dashboard's words for a key, or the key itself if it has none."""
        return messages.text(f"dashboard.{key}", self.language, **values).removeprefix("dashboard.")

    def say(self, said: messages.Message) -> str:
        """Return a message of the catalogue in the page's language."""
        return messages.render(said, self.language)

    def why_stale(self, memory_id: int) -> str:
        """Return the reasons why a memory is stale, in the page's language."""
        shown = self.runner().run(catalogue.SHOW, id=memory_id)
        return "; ".join(map(self.say, shown["stale_reasons"]))

    def flash(self, message: str) -> None:
        """Show a message on the next page. It stays out of the address, which browsers keep."""
        self.request.app.state.flashed.append(message)

    def flashed(self) -> list[str]:
        """Return the messages that wait to be shown, and drop them."""
        state = self.request.app.state
        waiting, state.flashed = state.flashed, []
        return list(waiting)

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        """Render a template, with this view as `view` and `text` as `t`."""
        return HTMLResponse(
            _TEMPLATES.get_template(f"{template}.html").render(view=self, t=self.text, **values),
            status,
        )


def failure(request: Request, error: Exception) -> Response:
    """Show an error as a page. One that was not expected is also logged."""
    if not isinstance(error, JamwaiError):
        log(data_folder(), "dashboard", error)
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, InvalidInput) else 500
    summary = "changed_meanwhile" if isinstance(error, ChangedMeanwhile) else f"failed_{status}"
    # Only then is it sure that nothing was changed: a page may fail after its form has worked.
    refused = request.method == "POST" and isinstance(error, InvalidInput)
    view = View(request)
    cause = view.say(error.message) if isinstance(error, JamwaiError) else describe(error)
    values = {"summary": summary, "cause": cause, "refused": refused}
    return view.render("failure", status, name="failure", projects=[], **values)
