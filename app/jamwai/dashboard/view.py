"""What every page shares: the chosen project, language and theme, and the way to the operations."""

import os
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from jamwai_core.errors import InvalidInput, JamwaiError, NotFound
from jamwai_core.files import data_folder
from jamwai_core.log import describe, log
from jamwai_core.text.normal import language, printable
from jamwai_protocols import client

Json = dict[str, Any]
_HERE = Path(__file__).parent
_STRINGS = tomllib.loads((_HERE / "strings.toml").read_text(encoding="utf-8"))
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
    language=lambda text: language(
        text[:300]
    ),  # a browser breaks Thai lines by its dictionary when it is told
)


class View:
    def __init__(self, request: Request) -> None:
        self.request = request
        thai = request.headers.get("accept-language", "").startswith("th")
        self.language = self._chosen("lang", ("en", "th")) or ("th" if thai else "en")
        self.theme = self._chosen("theme", ("light", "dark"))
        self.project = unquote(request.cookies.get("jamwai-project", ""))

    def _chosen(self, name: str, allowed: tuple[str, ...]) -> str | None:
        value = self.request.query_params.get(name) or self.request.cookies.get(f"jamwai-{name}")
        return value if value in allowed else None

    def run(self, operation: str, /, *, project: str | None = None, **arguments: object) -> Json:
        chosen = project or self.project or None
        message = client.request(
            operation, arguments, directory=os.getcwd(), project=chosen, all_projects=not chosen
        )
        return client.call(data_folder(), message, 120, start=False)

    def projects(self) -> list[Json]:
        """Also drops a chosen project that has since been merged away."""
        chosen, self.project = self.project, ""
        found: list[Json] = self.run("project_list")["results"]
        self.project = chosen if any(row["name"] == chosen for row in found) else ""
        return found

    def parameter(self, name: str, default: str = "") -> str:
        return self.request.query_params.get(name, default).strip()

    @property
    def page(self) -> int:
        text = self.parameter("page")
        return max(1, int(text)) if text.isdecimal() and len(text) < 8 else 1

    def url(self, **changes: object) -> str:
        kept = {name: value for name, value in self.request.query_params.items() if name != "token"}
        query = urlencode({**kept, **changes})
        return self.request.url.path + f"?{query}" * bool(query)

    def text(self, key: str, **values: object) -> str:
        return (
            str(_STRINGS[key][self.language == "th"].format(**values)) if key in _STRINGS else key
        )

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        return HTMLResponse(
            _TEMPLATES.get_template(f"{template}.html").render(view=self, t=self.text, **values),
            status,
        )


def failure(request: Request, error: Exception) -> Response:
    if not isinstance(error, JamwaiError):
        log(data_folder(), "dashboard", error)
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, InvalidInput) else 500
    return View(request).render(
        "failure", status, name="failure", projects=[], message=describe(error)
    )
