"""Reading OpenCode's history. Its database also holds credentials, so only 3 tables are named."""

import json
import os
import sqlite3
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_operations.tool_calls import interactions_of
from jamwai_operations.wire import Json
from jamwai_protocols import instructions
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.transcript import (
    Entry,
    Found,
    UnknownRow,
    Unreadable,
    foreign_database,
    is_database,
    tables_of,
)
from jamwai_protocols.host_kit.typed import typed_part

from . import adapter

_TABLES = {"session", "message", "part"}
_KNOWN_PARTS = (
    "text tool reasoning file agent subtask step-start step-finish snapshot patch retry compaction"
).split()


def default_paths() -> list[Path]:
    """Return OpenCode's databases on this machine."""
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
    named = data / "opencode" / os.environ.get("OPENCODE_DB", "")
    found = dict.fromkeys([named, *sorted(data.glob("opencode/opencode*.db"))])
    return [path for path in found if path.is_file()]


def recognises(path: Path) -> bool:
    """Return whether the path is a database with OpenCode's tables."""
    if not is_database(path):
        return False
    with foreign_database(path) as db:
        return tables_of(db) >= _TABLES


def read(path: Path, known: list[str]) -> Iterator[Found]:
    """Yield every session. Of a sub-agent's, only the calls are kept."""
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
        if "session_message" in tables_of(db):
            for _ in db.execute("SELECT 1 FROM session_message"):
                yield Unreadable("in the table session_message, which is not read")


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
        for kind in (part["type"] for part in parts if part["type"] not in _KNOWN_PARTS):
            yield Unreadable(str(UnknownRow(kind)))
        yield from chain.from_iterable(calls)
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


def _call(session: str, part: Json, time: str | None) -> list[Interaction]:
    state = part["state"]
    if state["status"] not in ("completed", "error") or part["tool"].startswith(adapter.OUR_TOOLS):
        return []
    status = {
        name: value for name, value in (state.get("metadata") or {}).items() if name == "exit"
    }
    failed = status.get("exit") or part["tool"] == "invalid"
    output = state.get("output", "")
    error = state.get("error") or (output if failed else None)
    call = {**part, **status, "args": state.get("input"), "error": error, "answers": output}
    return interactions_of(adapter.tool_call(session, Payload(call)), time)
