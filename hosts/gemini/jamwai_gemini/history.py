"""Reading Gemini CLI's chats."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols import transcript
from jamwai_protocols.host_kit.json_files import read_object
from jamwai_protocols.payloads import NO_ID, Payload
from jamwai_protocols.transcript import Entry, Found, Unreadable
from jamwai_protocols.typed import typed_part
from jamwai_protocols.wire import Json

from . import adapter
from .setup import config_folder


def default_paths() -> list[Path]:
    folder = config_folder() / "tmp"
    return [folder] if any(folder.glob("*/chats/session-*.jsonl")) else []


def _files(path: Path) -> list[Path]:
    return sorted(path.rglob("session-*.jsonl")) if path.is_dir() else [path]


def recognises(path: Path) -> bool:
    return any("projectHash" in transcript.first_row(one) for one in _files(path))


def _directory(file: Path) -> str | None:
    """The chat lies in `tmp/NAME/chats`, and `projects.json` says which folder has that name."""
    own = file.absolute().parent.parent
    named = read_object(own.parent.parent / "projects.json")
    folders = named.get("projects", named)
    return next((folder for folder, name in folders.items() if name == own.name), None)


def _messages(file: Path) -> Iterator[Json | Unreadable]:
    """A repeated id replaces its row, and a compression writes some rows again under new ids."""
    rows: dict[str, Json] = {}
    fresh: list[str] = []
    for row in transcript.json_rows(file):
        if isinstance(row, Unreadable):
            yield row
        elif "id" in row:
            fresh += [] if str(row["id"]) in rows else [str(row["id"])]
            rows[str(row["id"])] = row
        elif "removeIds" in row.get("$patch", {}):
            # The copies and the summary were written together, just before.
            last = str(rows[fresh[-1]].get("timestamp"))[:21] if fresh else ""
            while fresh and str(rows[fresh[-1]].get("timestamp"))[:21] == last:
                del rows[fresh.pop()]
    yield from rows.values()


def _text(content: str | list[Json] | None) -> str:
    return (
        content
        if isinstance(content, str)
        else "\n".join(one["text"] for one in content or () if "text" in one)
    )


def _interactions(row: Json) -> Iterator[Interaction]:
    if row["type"] == "user":
        text = typed_part(_text(row.get("displayContent") or row["content"]))
        if text and not text.startswith("<state_snapshot"):
            yield Interaction(InteractionKind.PROMPT, text, NO_ID)
    elif row["type"] == "gemini" and not row.get("toolCalls"):
        yield Interaction(InteractionKind.REPLY, _text(row["content"]), NO_ID)
    for one in row.get("toolCalls", ()):
        response = one["result"][0]["functionResponse"]["response"] if one.get("result") else None
        if (
            response
            and not one["name"].startswith(adapter.OUR_TOOLS)
            and "Jamwai stopped" not in response.get("error", "")
        ):
            call = adapter.tool_call(
                one["name"], Payload(one["args"]), response.get("output", ""), response.get("error")
            )
            yield transcript.interaction_of(call)


def read(path: Path, known: list[str]) -> Iterator[Found]:
    for file in _files(path):
        if transcript.first_row(file).get("kind", "main") == "main":
            yield from _chat(file)


def _chat(file: Path) -> Iterator[Found]:
    directory = _directory(file)

    def entries(row: Json) -> Iterator[Entry]:
        for item in _interactions(row):
            item.time = times.parse(row.get("timestamp"))
            yield Entry(adapter.HOST, file.stem, directory, item)

    return transcript.read_rows(_messages(file), entries)
