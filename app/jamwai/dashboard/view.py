"""What every page shares: the chosen project, language and theme, and the way to operations."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from jamwai_core import messages
from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder
from jamwai_core.guards import comparing
from jamwai_core.guards.guard import Guard, GuardJson
from jamwai_core.memories.memory import MemoryJson, Scope
from jamwai_core.text.normal import language, printable
from jamwai_operations import catalogue
from jamwai_operations.projects import ProjectRow
from jamwai_operations.workspaces import WorkspaceRow
from jamwai_protocols.transport.runner import Runner

from .feedback import Done, Unconfirmed

PAGE = 25  # rows
_NUMBER = re.compile(r"#?([0-9]{1,15})")
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_LAST_PAGE = 10**7
_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    moment=lambda time: datetime.fromisoformat(time).astimezone().strftime("%Y-%m-%d %H:%M"),
    number=lambda count: f"{count:,}",
    printable=printable,
    digest=lambda guard: Guard.of(guard).digest,
    # A browser breaks Thai lines by its dictionary when it is told the language.
    language=lambda text: language(text[:300]),
)


def without(address: str, *names: str) -> str:
    """Return the path and the query of an address, less some parameters."""
    parts = urlsplit(address)
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair[0] not in names])
    return f"{parts.path}?{query}" if query else parts.path


def number_in(text: str) -> int | None:
    """Return the number that a text such as "12" or "#12" is, or None."""
    return int(found[1]) if (found := _NUMBER.fullmatch(text.strip())) else None


def paged(results: Sequence[object]) -> dict[str, object]:
    """Return a page of results, and whether more follow. Give it one more than a page."""
    return {"results": results[:PAGE], "more": len(results) > PAGE}


class View:
    """Gives a page its request, the user's choices, its words and the operations."""

    def __init__(self, request: Request, form: Mapping[str, str] | None = None) -> None:
        """Read the chosen language and theme from the address and the cookies."""
        self.request, self.form = request, form or {}
        thai = request.headers.get("accept-language", "").startswith("th")
        self.language = self._chosen("lang", ("en", "th")) or ("th" if thai else "en")
        self.theme = self._chosen("theme", ("light", "dark"))
        self.is_fetched = "x-jamwai-fetch" in request.headers  # by page.js, which shows the answer

    def _chosen(self, name: str, allowed: tuple[str, ...]) -> str | None:
        value = self.request.query_params.get(name) or self.request.cookies.get(f"jamwai-{name}")
        return value if value in allowed else None

    @cached_property
    def projects(self) -> list[ProjectRow]:
        """Every project."""
        return self.runner_in(os.getcwd()).run(catalogue.PROJECT_LIST)["results"]

    @cached_property
    def workspaces(self) -> list[WorkspaceRow]:
        """Every workspace."""
        return self.runner_in(os.getcwd()).run(catalogue.WORKSPACE_LIST)["results"]

    @cached_property
    def project(self) -> str:
        """The chosen project, or the one that it was merged into. It is empty for all projects."""
        chosen = unquote(self.request.cookies.get("jamwai-project", ""))
        names = [row["name"] for row in self.projects if row["name"] == chosen]
        names += [row["name"] for row in self.projects if f"was:{chosen}" in row["aliases"]]
        return next(iter(names), "")

    @property
    def one_project(self) -> str:
        """The chosen project, or else that of the dashboard's folder, for what needs just one."""
        current = (row["name"] for row in self.projects if row["current"])
        return self.project or next(current, Scope.GLOBAL)

    def title_of(self, project: str | None) -> str:
        """Return what to call the project of a session, which may be in none."""
        return project if project and project != Scope.GLOBAL else self.text("home")

    def home_of(self, memory: MemoryJson) -> str:
        """Return the name by which an operation knows a memory's scope."""
        uuids = (row["uuid"] for row in self.workspaces if row["name"] == memory["workspace"])
        return memory["project"] or next(uuids, Scope.GLOBAL)

    def project_seeing(self, home: str) -> str:
        """Return a project in which a scope's memories hold, if possible `one_project`."""
        for row in self.workspaces:
            if row["uuid"] == home and (members := [own["name"] for own in row["members"]]):
                return self.one_project if self.one_project in members else members[0]
        return self.one_project if home == Scope.GLOBAL else home

    def chosen_scope(self) -> tuple[str, Scope]:
        """Return the name and the kind of the scope that the form has chosen."""
        if not (name := self.form.get("project")):
            return Scope.GLOBAL, Scope.GLOBAL
        is_workspace = any(row["uuid"] == name for row in self.workspaces)
        return name, Scope.WORKSPACE if is_workspace else Scope.PROJECT

    def runner(self, project: str | None = None) -> Runner:
        """Return a runner for the named scope, or the chosen project, or else for all projects."""
        chosen = project or self.project or None
        return Runner(
            data_folder(),
            {
                "directory": os.getcwd(),
                "project": chosen,
                "all_projects": not chosen,
                "language": self.language,
            },
            starts_service=False,
        )

    def runner_in(self, folder: str) -> Runner:
        """Return a runner that works as a command in this folder would."""
        return Runner(data_folder(), {"directory": folder}, starts_service=False)

    def parameter(self, name: str) -> str:
        """Return a field of the form or a parameter of the address, without surrounding spaces."""
        return self.form.get(name, self.request.query_params.get(name, "")).strip()

    def lines(self, name: str) -> list[str]:
        """Return the lines of a field or a parameter that are not blank."""
        text = self.form.get(name, self.request.query_params.get(name, ""))
        return [line for line in text.split("\n") if line.strip()]

    def id(self, name: str = "id") -> int:
        """Return an id from the path, the form or the address."""
        given = self.request.path_params.get(name, self.parameter(name))
        if (number := number_in(str(given))) is None:
            raise InvalidInput("dashboard.bad_id")
        return number

    @property
    def page(self) -> int:
        """The number of the page of a list, counted from 1."""
        return min(number_in(self.parameter("page")) or 1, _LAST_PAGE)

    @property
    def offset(self) -> int:
        """How many rows of a list come before this page."""
        return (self.page - 1) * PAGE

    def url(self, **changes: object) -> str:
        """Return this page's address with some parameters changed."""
        query = urlencode({**self.request.query_params, **changes})
        return without(f"{self.request.url.path}?{query}", "token")

    @property
    def back(self) -> str:
        """The address of the page from which a form was sent."""
        address = self.form.get("back") or self.request.headers.get("referer", "")
        return own if _OWN_PATH.fullmatch(own := without(address, "token")) else "/"

    def text(self, key: str, **values: object) -> str:
        """Return the dashboard's words for a key, or the key itself if it has none.

        With a `count` of 1, the entry that ends in `_one` is used if there is one.
        """
        entries = messages.sections()["dashboard"].entries
        if values.get("count") == 1 and f"{key}_one" in entries:
            key += "_one"
        return messages.text(f"dashboard.{key}", self.language, **values) if key in entries else key

    def say(self, said: messages.Message) -> str:
        """Return a message of the catalogue in the page's language."""
        return messages.render(said, self.language)

    def stopped_by(self, guard: GuardJson) -> str:
        """Say what a guard stops, in the page's language."""
        return self.say(comparing.description(Guard.of(guard)))

    def why_stale(self, memory_id: int) -> str:
        """Return the reasons why a memory is stale, in the page's language."""
        shown = self.runner().run(catalogue.SHOW, id=memory_id)
        return "; ".join(map(self.say, shown["stale_reasons"]))

    def confirm(self, question: str) -> None:
        """End the action with a question, unless the form says that the user agreed to just it."""
        if self.form.get("agreed") != question:
            raise Unconfirmed(question)

    def flash(self, done: Done) -> None:
        """Show on the next page what was done. It stays out of the address, which browsers keep."""
        self.request.app.state.flashed = done

    def flashed(self) -> Done | None:
        """Return what waits to be shown, once."""
        if self.is_fetched:
            return None
        done: Done | None = self.request.app.state.flashed
        self.request.app.state.flashed = None
        return done

    def render(self, template: str, status: int, **values: object) -> Response:
        """Render a template, with this view as `view` and `text` as `t`."""
        return HTMLResponse(
            _TEMPLATES.get_template(f"{template}.html").render(view=self, t=self.text, **values),
            status,
        )
