"""The dashboard's server: loopback only, and closed to anyone without its link's token."""

import errno
import hmac
import os
import secrets
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from jamwai_core.errors import InvalidInput, JamwaiError
from jamwai_core.files import data_folder
from jamwai_operations import catalogue
from jamwai_protocols.transport import launch
from jamwai_protocols.transport.runner import Runner

from . import pages, routing, view
from .pages import choices

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def application(token: str, port: int) -> Starlette:
    """Build the web application. It refuses any request without the token or its cookie."""
    cookie = f"jamwai-{port}"

    def matches(given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())

    def is_allowed(request: Request) -> bool:
        host = request.headers.get("host")
        origin = request.headers.get(
            "origin", f"http://{host}" if request.method in ("GET", "HEAD") else None
        )
        # Browsers send a cookie from other ports of localhost too, and say so in this header.
        own_page = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        known = matches(request.query_params.get("token")) or (
            own_page and matches(request.cookies.get(cookie))
        )
        return (
            host in (f"localhost:{port}", f"127.0.0.1:{port}")
            and origin == f"http://{host}"
            and known
        )

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        if not is_allowed(request):
            return PlainTextResponse(view.View(request).text("locked_out"), 403, _HEADERS)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        if "token" in request.query_params:
            response.set_cookie(cookie, token, httponly=True, samesite="strict")
        for name in request.query_params.keys() & {"lang", "theme"}:  # for the pages that follow
            choices.keep(response, name, request.query_params[name])
        return response

    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app = Starlette(
        routes=[*pages.ROUTES, static],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)],
        exception_handlers={JamwaiError: routing.failure, Exception: routing.failure},
    )
    app.state.flashed = None
    return app


def serve(port: int, announce: Callable[[str], None], *, open_browser: bool) -> None:
    """Serve the dashboard on loopback until it is interrupted. `announce` gets its link."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        problem = "cli.port_in_use" if error.errno == errno.EADDRINUSE else "cli.port_unusable"
        raise InvalidInput(problem, port=port, cause=error.strerror) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    runner = Runner(data_folder(), {"directory": os.getcwd()}, starts_service=False)
    runner.run(
        catalogue.PROJECT_LIST, with_this_folder=True
    )  # so that it can be given a first memory
    launch.hand_over(data_folder(), start=True)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    server = uvicorn.Server(
        uvicorn.Config(application(token, port), log_level="critical", lifespan="off")
    )
    url = f"http://localhost:{port}/?token={token}"
    announce(url)
    if open_browser:
        webbrowser.open(url)
    with suppress(KeyboardInterrupt):
        server.run([listener])
