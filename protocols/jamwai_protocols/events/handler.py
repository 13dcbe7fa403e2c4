"""Agent events, in terms that no host owns. A host's package translates its payloads into these.

    start      source: new, compact, resume, or continue (a resume whose opening block the host did not keep)
    prompt     text, ref
    command    name, text
    tools      calls, each with ref, tool, target and, if it failed, error
    reply      text, ref
    summary    text, ref
    notices    nothing: it collects what the user has not been shown
    hot_cache  force
    ping       nothing: `doctor` checks that the hook reaches the store

The reply has `context` for the model and `notice` for the user.
"""

import json
from pathlib import Path
from typing import Any

from jamwai_core import interactions, notices, projects
from jamwai_core.interactions import Interaction
from jamwai_core.memories import hot_cache, record, uses
from jamwai_core.repository import locate
from jamwai_core.search import ranking
from jamwai_core.text.normal import digest, one_line
from jamwai_distill import lessons

from ..operations.call import Call, Json
from . import context, messages
from .context import Block

_TWICE_DAYS = 10 / 86_400
_SHOWN = ("start", "prompt", "command", "tools", "notices", "reply")


def event(
    call: Call,
    kind: str,
    capture: bool | None = None,
    loads: list[list[str]] | None = None,
    copy: str | None = None,
    **details: Any,
) -> Json:
    """`loads` lists groups of instruction files; of each, the host loads the first that exists. `copy` tells two
    installed copies of one plugin apart."""
    store = call.store
    if kind == "ping":
        return {"notice": f"Jamwai: using {store.settings.home}"}
    if store.settings.disable:
        return {}
    if not projects.is_enabled(store, call.project):
        off = {
            "notice": messages.text("off", "en"),
            "context": "Jamwai is off for this project, and did nothing.",
        }
        return off if kind == "command" else {}
    session = call.session
    if session is None or (copy and _is_repeat(call, copy, [kind, details])):
        return {}
    capture = store.settings.capture if capture is None else capture
    ref = details.get("ref") or call.message["id"]
    reply: Json = {}
    if kind == "start":
        reply = _start(call, details.get("source", "new"), _loaded(call, loads))
    elif kind in ("prompt", "command"):
        from .prompt import on_prompt

        reply = on_prompt(
            call, details["text"], ref, capture, _loaded(call, loads), details.get("name")
        )
    elif kind == "tools":
        reply = _tools(call, details["calls"], capture and not session.muted)
    elif kind == "hot_cache":
        reply = _hot_cache(call, details.get("force", False))
    elif kind in ("reply", "summary") and capture and not (session.muted and kind == "reply"):
        with store.write():
            interactions.capture(store, session, Interaction(kind, details["text"], ref))
    shown = [
        reply.get("notice"),
        *(_notices(call, kind) if kind in _SHOWN and call.awaited else ()),
    ]
    return {"context": reply.get("context", ""), "notice": "\n".join(filter(None, shown))}


def _is_repeat(call: Call, copy: str, details: object) -> bool:
    store, key = call.store, f"event:{digest(json.dumps([call.message['session'], details]))}"
    with store.write():
        first = store.value(
            "SELECT reply FROM requests WHERE id = ? AND time > ?", key, store.ago(_TWICE_DAYS)
        )
        if first is None:
            store.run("REPLACE INTO requests VALUES (?, ?, ?)", key, store.now(), digest(copy))
    return first not in (None, digest(copy))


def _loaded(call: Call, groups: list[list[str]] | None) -> set[str]:
    if not groups or not (place := locate(call.directory)):
        return set()
    found = (
        next(filter(None, (list(place.tree.glob(name)) for name in group)), []) for group in groups
    )
    loaded = {path.relative_to(place.tree).as_posix() for paths in found for path in paths}
    for name in list(
        loaded
    ):  # an instruction file may be a link to another, or import it with `@AGENTS.md`
        path = place.tree / name
        if path.is_symlink():
            loaded.add(Path(path.readlink()).as_posix())
        elif (
            name == "CLAUDE.md" and path.is_file() and b"@AGENTS.md" in path.read_bytes()[:100_000]
        ):
            loaded.add("AGENTS.md")
    return loaded


def _start(call: Call, source: str, loaded: set[str]) -> Json:
    store = call.store
    projects.note_root_commit(store, call.project, call.directory)
    with store.write():
        uses.demote_unused(store)
        if source != "resume":
            context.clear(call, only_opening=source == "continue")
    text = context.hand_over(call, *context.reopening(call, loaded))
    left_out = not call.agent and source == "new" and context.pins_left_out(store, call.project)
    return {
        "context": text,
        "notice": left_out and messages.text("pins", _language(call), count=left_out),
    }


def _tools(call: Call, calls: list[Json], capture: bool) -> Json:
    store, block, failure = call.store, Block(context.FAILURE), None
    assert call.session
    for place, one in enumerate(calls):
        ref = one.get("ref") or f"{call.message['id']}:{place}"
        item = interactions.of_tool(ref, one["tool"], one.get("target", ""), one.get("error"))
        with store.write():
            row = interactions.capture(store, call.session, item) if capture else None
        if item.kind == "error" and (row or not capture):
            query = lessons.query(item.target or one["tool"], item.content.partition("\n")[2])
            held = context.given(call)
            found = ranking.search(store, call.project, query, kind="lesson", limit=2)
            for hit in found.for_an_error():
                if hit.memory.id not in held and len(block.items) < 2:
                    failure = row
                    block.give(
                        "A lesson from the user's long-term memory may apply:",
                        hit.memory,
                        hit.reason,
                        hit.score,
                        300,
                    )
    return {"context": context.hand_over(call, block, "error", failure)}


def _hot_cache(call: Call, force: bool) -> Json:
    if force:
        context.clear(call)
    block, held = Block(context.START, {"": []}), context.given(call)
    context.follow_changes(call, block, held)
    for memory, reason in hot_cache.items(call.store, call.project):
        if memory.id not in held and context.is_wanted(call.store, memory, call.project, set()):
            block.give("From the user's long-term memory, often needed:", memory, reason, width=300)
    return {"context": context.hand_over(call, block, "hot_cache")}


def _language(call: Call) -> str:
    """Before a session's first prompt, that of the latest one."""
    spoken = (
        "SELECT language FROM sessions s WHERE id = ? AND language != '' UNION ALL SELECT * FROM (SELECT language"
        " FROM sessions WHERE language != '' ORDER BY id DESC LIMIT 1)"
    )
    return str(call.store.value(spoken, call.session_id) or "en")


def _notices(call: Call, kind: str) -> list[str]:
    store, tongue, lines = call.store, _language(call), []
    for notice in notices.drain(store, call.project, call.session_id or 0):
        memory = notice.memory
        scope = messages.text(memory.scope, tongue, name=one_line(memory.project_name or "", 40))
        scope += messages.text("pin", tongue) * (memory.pinned and notice.event != "pinned")
        lines.append(
            messages.text(
                notice.event,
                tongue,
                id=memory.id,
                other=notice.other,
                scope=scope,
                text=one_line(memory.text, 70),
            )
        )
        if memory.pinned and (left_out := context.pins_left_out(store, call.project)):
            lines.append(messages.text("pins", tongue, count=left_out))
    if kind == "prompt" and (problem := call.message.get("problem")):
        if store.run(
            "INSERT OR IGNORE INTO requests VALUES (?, ?, '')",
            f"warned:{call.session_id}",
            store.now(),
        ).rowcount:
            lines.append(messages.text("keywords", tongue, cause=problem))
    elif kind == "start" and not call.agent and store.meta("reminded_at", "") < store.ago(7):
        waiting = f"SELECT count(*) FROM memories m WHERE state = 'candidate' AND {record.in_scope(call.project)}"
        if call.session and call.session.attended and (count := store.value(waiting)):
            store.set_meta("reminded_at", store.now())
            lines.append(messages.text("candidates", tongue, count=count))
    return lines
