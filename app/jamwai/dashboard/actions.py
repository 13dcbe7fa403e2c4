"""What the forms do. Each runs one operation, then goes back to a page."""

import re
from urllib.parse import parse_qsl, quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from jamwai_core.errors import InvalidInput

from .view import Json, View

_YEAR = 365 * 86_400


async def _form(request: Request) -> dict[str, str]:
    fields = parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True)
    return {name: value.replace("\r\n", "\n") for name, value in fields}


def _back(form: dict[str, str], default: str) -> Response:
    """Only to a page of our own."""
    wanted = form.get("back", "")
    return RedirectResponse(wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else default, 303)


def _texts(form: dict[str, str]) -> Json:
    lists = {
        name: form[name].split(separator)
        for name, separator in (("cues", "\n"), ("tags", ","))
        if name in form
    }
    return {
        "content": form.get("content", ""),
        **{name: [*filter(str.strip, items)] for name, items in lists.items()},
    }


def _place(form: dict[str, str]) -> Json:
    return {
        "scope": "project" if form.get("project") else "global",
        "project": form.get("project") or "global",
    }


def _other(form: dict[str, str]) -> int:
    if not (found := re.fullmatch(r"#?(\d{1,18})", form.get("other", "").strip())):
        raise InvalidInput("An id is a number, such as 12.")
    return int(found[1])


def _act(view: View, memory: int, form: dict[str, str]) -> str:
    action, page = form.get("action", ""), f"/memories/{memory}"
    if action in ("pin", "unpin", "promote", "demote", "forget", "restore"):
        view.run(action, id=memory)
    elif action in ("approve", "reject"):
        if action == "approve" and "content" in form:
            view.run("edit", id=memory, **_texts(form))
        view.run(
            "judge_candidates",
            approve=[memory] * (action == "approve"),
            reject=[memory] * (action == "reject"),
        )
    elif action in ("wrong", "outdated", "confirmed"):
        view.run("edit", id=memory, feedback=action)
    elif action == "edit":
        view.run("edit", id=memory, **_texts(form))
    elif action == "move":
        view.run("edit", id=memory, **_place(form))
    elif action == "replace":
        old = view.run("show", id=memory)
        new = view.run(
            "remember",
            content=form.get("content", ""),
            kind=old["kind"],
            tags=old["tags"],
            cues=old["cues"],
            replaces=memory,
            project=old["project"] or "global",
        )
        page = f"/memories/{new['id']}"
    elif action == "link":
        view.run("link", source=memory, target=_other(form), relation=form.get("relation", ""))
    elif action == "unlink":
        view.run("unlink", source=memory, target=_other(form))
    elif action == "erase":
        view.run("forget", id=memory, erase=True)
        page = "/memories?erased=1"
    else:
        raise InvalidInput("That is not an action on a memory.")
    return page


async def _change(request: Request) -> Response:
    form = await _form(request)
    return _back(
        form, await run_in_threadpool(_act, View(request), request.path_params["id"], form)
    )


async def _add(request: Request) -> Response:
    form = await _form(request)
    saved = await run_in_threadpool(
        View(request).run, "remember", kind=form.get("kind", "fact"), **_texts(form), **_place(form)
    )
    return RedirectResponse(f"/memories/{saved['id']}", 303)


async def _choose(request: Request) -> Response:
    form = await _form(request)
    response = _back(form, "/")
    for name in ("project", "lang", "theme"):
        if name in form:
            response.set_cookie(
                f"jamwai-{name}", quote(form[name]), _YEAR, httponly=True, samesite="strict"
            )
    return response


ROUTES = [
    Route("/memories/{id:int}", _change, methods=["POST"]),
    Route("/memories", _add, methods=["POST"]),
    Route("/choices", _choose, methods=["POST"]),
]
