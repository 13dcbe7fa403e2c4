"""Turning a function into a page or a form's action, and an error into an answer."""

from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from jamwai_core.errors import ChangedMeanwhile, InvalidInput, JamwaiError, NotFound
from jamwai_core.files import data_folder
from jamwai_core.log import describe, log

from .feedback import Done, Unconfirmed
from .view import View

ROUTES: list[Route] = []
Values = dict[str, object]  # for a template
Gather = Callable[[View], Values]
Act = Callable[[View], Done]


def endpoint(answer: Callable[[View], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Return an endpoint that reads a request's form, and answers it in a worker thread."""

    async def respond(request: Request) -> Response:
        async with request.form(max_files=0) as form:
            fields = {
                name: "\n".join(map(str, form.getlist(name))).replace("\r\n", "\n") for name in form
            }
        return await run_in_threadpool(answer, View(request, fields))

    return respond


def page(path: str, section: str | None = None) -> Callable[[Gather], Gather]:
    """Serve a function's values with the template of its name. `section` is its menu entry.

    A page also answers POST, as a text that is to be tried may be too long for an address.
    """

    def register(gather: Gather) -> Gather:
        def answer(view: View) -> Response:
            return view.render(
                gather.__name__, 200, name=section or gather.__name__, **gather(view)
            )

        ROUTES.append(Route(path, endpoint(answer), methods=["GET", "POST"]))
        return gather

    return register


def action(path: str) -> Callable[[Act], Act]:
    """Have a function carry out the form that is sent to a path."""

    def register(act: Act) -> Act:
        def answer(view: View) -> Response:
            try:
                done = act(view)
            except Unconfirmed as question:
                if view.is_fetched:
                    return JSONResponse({"question": str(question)})
                return view.render("question", 200, name="question", question=str(question))
            view.flash(done)
            return go_to(view, done.goto or view.back)

        ROUTES.insert(0, Route(path, endpoint(answer), methods=["POST"]))  # before a page's POST
        return act

    return register


def go_to(view: View, address: str) -> Response:
    """Send the browser on to a page, after a form."""
    return JSONResponse({"goto": address}) if view.is_fetched else RedirectResponse(address, 303)


def failure(request: Request, error: Exception) -> Response:
    """Show an error as a page. One that was not expected is also logged."""
    if not isinstance(error, JamwaiError):
        log(data_folder(), "dashboard", error)
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, InvalidInput) else 500
    summary = "changed_meanwhile" if isinstance(error, ChangedMeanwhile) else f"failed_{status}"
    view = View(request)
    cause = describe(error, view.language)
    return view.render("failure", status, name="failure", summary=summary, cause=cause)
