"""Reading Gemini CLI's chats: files of JSON lines, or from older versions, one JSON object."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.decoding import open_json
from jamwai_core.errors import InvalidInput
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_operations import NO_ID
from jamwai_operations.tool_calls import interactions_of
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit import transcript
from jamwai_protocols.host_kit.json_files import read_object
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.transcript import Entry, Found, UnknownRow, Unreadable
from jamwai_protocols.host_kit.typed import typed_part

from . import adapter
from .setup import config_folder

_FILES = ("session-*.jsonl", "session-*.json", "chats/*/*.jsonl")  # the last are sub-agents'
_HEAD = 2**20  # characters, by which a file is recognised
_NOT_TYPED = (
    "<state_snapshot",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_NOTICES = ("info", "warning", "error")
_BLOCKED = "Agent execution blocked: "
_RELAY_SECONDS = 5  # within which a stop hook's reason follows that notice


def default_paths() -> list[Path]:
    """Return the folder of Gemini CLI's projects, if any has a chat."""
    folder = config_folder() / "tmp"
    return [folder] if any(folder.glob("*/chats/session-*.json*")) else []


def _is_chat(file: Path) -> bool:
    if file.suffix.lower() != ".json":
        return "projectHash" in transcript.first_row(file)
    with open_json(file) as text:
        return '"projectHash"' in text.read(_HEAD)


def recognises(path: Path) -> bool:
    """Return whether the path is a chat, or a folder that holds one."""
    return any(map(_is_chat, transcript.files_in(path, *_FILES)))


def _rows(file: Path) -> list[Json | Unreadable]:
    if file.suffix.lower() != ".json":
        return list(transcript.json_rows(file))
    try:
        with open_json(file) as text:
            return [dict(json.load(text))]
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInput("importing.not_a_whole_object", path=str(file)) from error


def _directory(file: Path, hashed: str, known: list[str]) -> str | None:
    """Return the chat's project, given the SHA-256 of its folder's path.

    The chat lies in `tmp/NAME/chats`. `projects.json` has the folder of each name, and older
    versions used the hash as the name.
    """
    own = file.absolute().parent.parent
    named = read_object(own.parent.parent / "projects.json")
    folders = named.get("projects", named)
    for folder in (*folders, *known):
        digest = hashlib.sha256(folder.encode(errors="replace")).hexdigest()
        if folders.get(folder) == own.name or digest == hashed:
            return str(folder)
    is_hash = own.name == hashed and len(hashed) == 2 * hashlib.sha256().digest_size
    return f"gemini-{hashed[:8]}" if is_hash else None  # another project, whose folder is unknown


class _Messages:
    """A chat's messages, once every row that replaces or takes back some has been applied."""

    def __init__(self) -> None:
        self.by_id: dict[str, Json] = {}

    def apply(self, row: Json) -> list[Entry]:
        if "$rewindTo" in row:
            ids = list(self.by_id)
            for later in ids[ids.index(row["$rewindTo"]) :] if row["$rewindTo"] in ids else ():
                del self.by_id[later]
        elif "$patch" in row:
            if "removeIds" in row["$patch"]:
                self._drop_copies()
        elif "$set" in row or "projectHash" in row:
            self._restate(row.get("$set", row).get("messages", []))
        elif "id" in row:
            self.by_id[str(row["id"])] = row
        else:
            raise UnknownRow(row.get("type") or next(iter(row), ""))
        return []

    def _restate(self, messages: list[Json]) -> None:
        """Take a list of all messages. What it leaves out stays, as it was still said."""
        listed = {str(item.get("id", f"#{at}")): item for at, item in enumerate(messages)}
        left_out = [old.get("content") for ref, old in self.by_id.items() if ref not in listed]
        for ref, message in listed.items():
            is_copy = ref not in self.by_id and message.get("content") in left_out
            if not is_copy:
                self.by_id[ref] = message

    def _drop_copies(self) -> None:
        """Drop the summary and the messages that a compression has just written again."""
        moments = [(ref, str(row.get("timestamp"))[:21]) for ref, row in self.by_id.items()]
        for ref, moment in reversed(moments):
            if moment != moments[-1][1]:
                break
            del self.by_id[ref]


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)


class _Chat:
    def __init__(self, name: str, directory: str | None) -> None:
        self.name, self.directory = name, directory
        self.blocked_at: str | None = None  # when a hook last sent the agent back

    def read(self, row: Json) -> Iterator[Entry]:
        time = times.parse(row.get("timestamp"))
        for item in self._interactions(row, time):
            item.time = time
            yield Entry(adapter.HOST, self.name, self.directory, item)

    def _interactions(self, row: Json, time: str | None) -> Iterator[Interaction]:
        if row["type"] == "user":
            text = typed_part(_text(row.get("displayContent") or row["content"]))
            if text and not (text.startswith(_NOT_TYPED) or self._is_relayed(time)):
                yield Interaction(InteractionKind.PROMPT, text, NO_ID)
        elif row["type"] == "gemini":
            if not row.get("toolCalls"):
                yield Interaction(InteractionKind.REPLY, _text(row["content"]), NO_ID)
            for call in row.get("toolCalls") or ():
                yield from self._call(call)
        elif row["type"] not in _NOTICES:
            raise UnknownRow(row["type"])
        elif _text(row.get("content")).startswith(_BLOCKED):
            self.blocked_at = time

    def _is_relayed(self, time: str | None) -> bool:
        blocked_at, self.blocked_at = self.blocked_at, None
        if not (time and blocked_at):
            return False
        return times.seconds(time) - times.seconds(blocked_at) < _RELAY_SECONDS

    def _call(self, call: Json) -> list[Interaction]:
        if not call.get("result") or call["name"].startswith(adapter.OUR_TOOLS):
            return []
        response = Payload(call["result"][0]["functionResponse"]["response"])
        output, error = response.text("output", 10**7), response.text("error") or None
        arguments, root = Payload(call["args"]), self.directory or ""
        return interactions_of(adapter.tool_call(call["name"], arguments, root, output, error))


def _chat(file: Path, known: list[str]) -> Iterator[Found]:
    rows, messages = _rows(file), _Messages()
    header = Payload(next((row for row in rows if isinstance(row, dict)), None))
    if header.text("kind") not in ("", "main"):
        return
    yield from transcript.read_rows(rows, messages.apply)
    chat = _Chat(file.stem, _directory(file, header.text("projectHash"), known))
    yield from transcript.read_rows(messages.by_id.values(), chat.read)


def read(path: Path, known: list[str]) -> Iterator[Found]:
    """Yield the chats under a path, except those of sub-agents.

    Resuming an older chat copies it to a file of JSON lines, and then only that copy is read.
    """
    files = transcript.files_in(path, *_FILES)
    copied = {file.with_suffix(".json") for file in files if file.suffix == ".jsonl"}
    latest = [file for file in files if file not in copied]
    return transcript.read_files(latest, lambda file: _chat(file, known))
