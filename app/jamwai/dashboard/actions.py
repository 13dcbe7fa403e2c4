"""What the forms do. Each runs one operation, then goes back to a page."""

import re
from typing import TypedDict
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from jamwai_core.errors import InvalidInput
from jamwai_protocols import catalogue

from .view import View

Form = dict[str, str]
_YEAR = 365 * 86_400
_ON_AN_ID = {
    "pin": catalogue.PIN,
    "unpin": catalogue.UNPIN,
    "promote": catalogue.PROMOTE,
    "demote": catalogue.DEMOTE,
    "forget": catalogue.FORGET,
    "restore": catalogue.RESTORE,
}


class Texts(TypedDict, total=False):
    content: str
    cues: list[str]
    tags: list[str]


async def _form(request: Request) -> Form:
    async with request.form(max_files=0) as fields:
        return {name: str(value).replace("\r\n", "\n") for name, value in fields.items()}


def _back(form: Form, default: str) -> Response:
    """Only to a page of our own."""
    wanted = form.get("back", "")
    return RedirectResponse(wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else default, 303)


def _texts(form: Form) -> Texts:
    texts: Texts = {"content": form.get("content", "")}
    if "cues" in form:
        texts["cues"] = [*filter(str.strip, form["cues"].split("\n"))]
    if "tags" in form:
        texts["tags"] = [*filter(str.strip, form["tags"].split(","))]
    return texts


def _place(form: Form) -> tuple[str, str]:
    """Return the project and the scope that a form chose."""
    return (form["project"], "project") if form.get("project") else ("global", "global")


def _other(form: Form) -> int:
    if not (found := re.fullmatch(r"#?(\d{1,18})", form.get("other", "").strip())):
        raise InvalidInput("An id is a number, such as 12.")
    return int(found[1])


def _act(view: View, memory: int, form: Form) -> str:
    """Carry out a form's action, and return the page to go to."""
    action, runner = form.get("action", ""), view.runner()
    if action == "erase":
        runner.run(catalogue.ERASE, id=memory)
        return "/memories?erased=1"
    if action == "replace":
        return f"/memories/{_replace(view, memory, form.get('content', ''))}"
    if action in _ON_AN_ID:
        runner.run(_ON_AN_ID[action], id=memory)
    elif action in ("approve", "reject"):
        _judge(view, memory, form)
    elif action == "link":
        runner.run(
            catalogue.LINK, source=memory, target=_other(form), relation=form.get("relation", "")
        )
    elif action == "unlink":
        runner.run(catalogue.UNLINK, source=memory, target=_other(form))
    else:
        _edit(view, memory, form)
    return f"/memories/{memory}"


def _judge(view: View, memory: int, form: Form) -> None:
    runner = view.runner()
    if form["action"] == "reject":
        runner.run(catalogue.JUDGE_CANDIDATES, rejected=[memory])
        return
    if "content" in form:
        runner.run(catalogue.EDIT, id=memory, **_texts(form))
    runner.run(catalogue.JUDGE_CANDIDATES, approved=[memory])


def _edit(view: View, memory: int, form: Form) -> None:
    action = form.get("action", "")
    if action in ("wrong", "outdated", "confirmed"):
        view.runner().run(catalogue.EDIT, id=memory, feedback=action)
    elif action == "edit":
        view.runner().run(catalogue.EDIT, id=memory, **_texts(form))
    elif action == "move":
        project, scope = _place(form)
        view.runner(project).run(catalogue.EDIT, id=memory, scope=scope)
    else:
        raise InvalidInput("That is not an action on a memory.")


def _replace(view: View, memory: int, content: str) -> int:
    old = view.runner().run(catalogue.SHOW, id=memory)
    new = view.runner(old["project"] or "global").run(
        catalogue.REMEMBER,
        content=content,
        kind=old["kind"],
        tags=old["tags"],
        cues=old["cues"],
        replaces=memory,
    )
    return new["id"]


async def _change(request: Request) -> Response:
    form = await _form(request)
    return _back(
        form, await run_in_threadpool(_act, View(request), request.path_params["id"], form)
    )


async def _add(request: Request) -> Response:
    form = await _form(request)
    project, scope = _place(form)
    runner, kind = View(request).runner(project), form.get("kind", "fact")
    saved = await run_in_threadpool(
        lambda: runner.run(catalogue.REMEMBER, kind=kind, scope=scope, **_texts(form))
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
