"""What the forms do. Each runs one operation, then goes back to a page."""

import re
from typing import TypedDict
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from jamwai_core.errors import InvalidInput
from jamwai_core.files import data_folder
from jamwai_core.memories.memory import ACTION_LISTS, stated
from jamwai_operations import catalogue
from jamwai_protocols.transport import launch

from . import filters
from .view import View

Form = dict[str, str]
_YEAR, _EVERY = 365 * 86_400, 1_000_000
_ON_AN_ID = {
    "pin": catalogue.PIN,
    "unpin": catalogue.UNPIN,
    "promote": catalogue.PROMOTE,
    "demote": catalogue.DEMOTE,
    "forget": catalogue.FORGET,
    "restore": catalogue.RESTORE,
}


class Texts(TypedDict, total=False):
    """Holds the texts of a memory that a form has sent."""

    content: str
    cues: list[str]
    tags: list[str]


async def _form(request: Request) -> Form:
    async with request.form(max_files=0) as fields:
        form = {name: str(value).replace("\r\n", "\n") for name, value in fields.items()}
        return {**form, "ids": " ".join(map(str, fields.getlist("ids")))}


def _back(form: Form, default: str) -> Response:
    """Redirect to the page that the form names, if it is one of ours, or else to the default."""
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
        raise InvalidInput("dashboard.bad_id")
    return int(found[1])


def _act(view: View, memory: int, form: Form) -> str:
    """Carry out a form's action, and return the page to go to."""
    action, runner = form.get("action", ""), view.runner()
    if action == "erase":
        _tell_of_files(view, runner.run(catalogue.ERASE, id=memory)["files"])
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
    return f"/memories/{memory}" + "?done=edit" * (action in ("edit", "move", "link"))


def _tell_of_files(view: View, paths: list[str]) -> None:
    if paths:
        view.flash(view.text("still_shared", paths=", ".join(paths)))


def _judge(view: View, memory: int, form: Form) -> None:
    runner, approves = view.runner(), form["action"] == "approve"
    if runner.run(catalogue.SHOW, id=memory)["state"] == ("active" if approves else "rejected"):
        return  # the button was pressed twice
    if approves:
        runner.run(
            catalogue.JUDGE_CANDIDATES,
            approved=[memory],
            content=form.get("content"),
            version=form.get("version"),
        )
    else:
        runner.run(catalogue.JUDGE_CANDIDATES, rejected=[memory])


def _edit(view: View, memory: int, form: Form) -> None:
    action = form.get("action", "")
    if action in ("wrong", "outdated", "confirmed"):
        view.runner().run(catalogue.EDIT, id=memory, feedback=action)
    elif action == "edit":
        lists = {
            name: [*filter(str.strip, form[name].split("\n"))]
            for name in ACTION_LISTS
            if name in form
        }
        view.runner().run(
            catalogue.EDIT,
            id=memory,
            kind=form.get("kind"),
            actions=stated(**lists),
            version=form.get("version"),
            **_texts(form),
        )
    elif action == "move":
        project, scope = _place(form)
        view.runner(project).run(catalogue.EDIT, id=memory, scope=scope)
    else:
        raise InvalidInput("dashboard.bad_action")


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
    return RedirectResponse(f"/memories/{saved['id']}?done=edit", 303)


def _on_many(view: View, form: Form) -> str:
    """Return the list as it was left, with a word on what was done."""
    query, action = form.get("list", "").partition("?")[2], form.get("action", "")
    ids = [int(id) for id in re.findall(r"\d{1,18}", form["ids"])]
    if "all" in form:
        ids = [
            memory["id"]
            for memory in filters.matching(
                view.runner(), dict(parse_qsl(query)), _EVERY, ranked=False
            )[0]
        ]
    project, scope = _place(form)
    runner = view.runner(project) if action == "move" else view.runner()
    count = runner.run(catalogue.BULK, action=action, ids=ids, scope=scope)["count"]
    return f"/memories?{urlencode([*parse_qsl(query), ('done', 'bulk'), ('count', count)])}"


async def _bulk(request: Request) -> Response:
    return RedirectResponse(
        await run_in_threadpool(_on_many, View(request), await _form(request)), 303
    )


def _on_batches(view: View, form: Form) -> str:
    if "other" in form:
        left = view.runner().run(catalogue.UNDO, batch=_other(form))["left"]
        return f"/batches?done=undo&count={len(left)}"
    for row in view.projects():
        if row["name"] == form.get("project") and row["path"]:
            view.runner_in(row["path"]).run(catalogue.BOOTSTRAP)
            launch.hand_over(data_folder(), start=False)
    return "/batches"


async def _batches(request: Request) -> Response:
    return RedirectResponse(
        await run_in_threadpool(_on_batches, View(request), await _form(request)), 303
    )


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
    Route("/bulk", _bulk, methods=["POST"]),
    Route("/batches", _batches, methods=["POST"]),
    Route("/choices", _choose, methods=["POST"]),
]
