"""Reading OpenCode's history. Its database also holds credentials, so only three tables are ever named."""

import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jamwai_core import interactions, times
from jamwai_core.interactions import Interaction
from jamwai_protocols import instructions
from jamwai_protocols.transcript import Entry

from . import adapter

TABLES = {"session", "message", "part"}


def default_paths() -> list[Path]:
    path = (
        Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
        / "opencode"
        / "opencode.db"
    )
    return [path] if path.is_file() else []


def read(db: sqlite3.Connection) -> Iterator[Entry | None]:
    for session in db.execute("SELECT * FROM session ORDER BY time_created").fetchall():
        about = dict(session)
        # `opencode run` forbids the agent's questions, as nobody is there to answer them.
        attended = '"question"' not in str(about.get("permission"))
        for item in _items(db, about["id"], child=bool(about.get("parent_id"))):
            yield (
                Entry(adapter.HOST, about["id"], about["directory"], item, attended)
                if item
                else None
            )


def _items(db: sqlite3.Connection, session: str, child: bool) -> Iterator[Interaction | None]:
    reply, ours = None, False
    listed = (
        "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    )
    for ref, created, data in db.execute(listed, (session,)):
        try:
            message, time = json.loads(data), times.parse(created)
            parts = [
                json.loads(row[0])
                for row in db.execute(
                    "SELECT data FROM part WHERE message_id = ? ORDER BY id", (ref,)
                )
            ]
            texts = (
                []
                if child
                else [
                    part["text"]
                    for part in parts
                    if part["type"] == "text" and not part.get("synthetic")
                ]
            )
            calls = [_call(session, part, time) for part in parts if part["type"] == "tool"]
            role = message["role"]
        except (ValueError, LookupError, TypeError, AttributeError):
            yield None
            continue
        yield from filter(None, calls)
        if texts and role == "user":
            yield from filter(None, [reply])
            reply, ours = None, texts[0].startswith(instructions.COMMAND_OPENING)
            if not ours:
                yield Interaction("prompt", adapter.unquoted("\n".join(texts).strip()), ref, time)
        elif texts and message.get("summary") is True:
            yield Interaction("summary", texts[-1], ref, time)
        elif texts and not ours:
            reply = Interaction("reply", texts[-1], ref, time)
    yield from filter(None, [reply])


def _call(session: str, part: dict[str, Any], time: str | None) -> Interaction | None:
    state = part["state"]
    if state["status"] not in ("completed", "error") or part["tool"].startswith(adapter.OUR_TOOLS):
        return None
    status = (state.get("metadata") or {}).get("exit")
    error = state.get("error") or (
        state.get("output", "") if status or part["tool"] == "invalid" else None
    )
    call = adapter.tool_call(
        session, part["callID"], part["tool"], state.get("input"), error, status
    )
    return interactions.of_tool(**call, time=time)
