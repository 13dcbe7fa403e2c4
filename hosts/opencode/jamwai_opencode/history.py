"""Reading OpenCode's history. Its database also holds credentials, so only 3 tables are named."""

import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols import instructions
from jamwai_protocols.payloads import Payload
from jamwai_protocols.transcript import (
    Entry,
    Found,
    Unreadable,
    foreign_database,
    interaction_of,
    is_database,
    tables_of,
)
from jamwai_protocols.typed import typed_part
from jamwai_protocols.wire import Json

from . import adapter

_TABLES = {"session", "message", "part"}


def default_paths() -> list[Path]:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
    named = data / "opencode" / os.environ.get("OPENCODE_DB", "")
    found = dict.fromkeys([named, *sorted(data.glob("opencode/opencode*.db"))])
    return [path for path in found if path.is_file()]


def recognises(path: Path) -> bool:
    if not is_database(path):
        return False
    with foreign_database(path) as db:
        return tables_of(db) >= _TABLES


def read(path: Path, known: list[str]) -> Iterator[Found]:

    with foreign_database(path) as db:
        for session in map(
            dict, db.execute("SELECT * FROM session ORDER BY time_created").fetchall()
        ):
            # `opencode run` forbids the agent's questions, as nobody is there to answer them.
            attended = '"question"' not in str(session.get("permission"))
            for item in _items(db, session["id"], child=bool(session.get("parent_id"))):
                if isinstance(item, Unreadable):
                    yield item
                else:
                    yield Entry(adapter.HOST, session["id"], session["directory"], item, attended)


def _items(
    db: sqlite3.Connection, session: str, *, child: bool
) -> Iterator[Interaction | Unreadable]:
    reply, ours = None, False
    listed = (
        "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    )
    for ref, created, data in db.execute(listed, (session,)):
        try:
            message, time = json.loads(data), times.parse(created)
            rows = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (ref,))
            parts = [json.loads(row[0]) for row in rows]
            said = (part for part in parts if part["type"] == "text" and not part.get("synthetic"))
            texts = [] if child else [part["text"] for part in said]
            calls = [_call(session, part, time) for part in parts if part["type"] == "tool"]
            role = message["role"]
        except (ValueError, LookupError, TypeError, AttributeError):
            yield Unreadable()
            continue
        yield from filter(None, calls)
        if texts and role == "user":
            yield from filter(None, [reply])
            reply, ours = None, texts[0].startswith(instructions.COMMAND_OPENING)
            if not ours:
                typed = typed_part(adapter.unquoted("\n".join(texts).strip()))
                yield Interaction(InteractionKind.PROMPT, typed, ref, time)
        elif texts and message.get("summary") is True:
            yield Interaction(InteractionKind.SUMMARY, texts[-1], ref, time)
        elif texts and not ours:
            reply = Interaction(InteractionKind.REPLY, texts[-1], ref, time)
    yield from filter(None, [reply])


def _call(session: str, part: Json, time: str | None) -> Interaction | None:
    state = part["state"]
    if state["status"] not in ("completed", "error") or part["tool"].startswith(adapter.OUR_TOOLS):
        return None
    status = (state.get("metadata") or {}).get("exit")
    failed = status or part["tool"] == "invalid"
    error = state.get("error") or (state.get("output", "") if failed else None)
    call = {**part, "args": state.get("input"), "error": error, "exit": status}
    return interaction_of(adapter.tool_call(session, Payload(call)), time)
