"""Reading Copilot CLI's sessions."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols import transcript
from jamwai_protocols.payloads import NO_ID, Payload
from jamwai_protocols.transcript import Entry, Found
from jamwai_protocols.typed import typed_part
from jamwai_protocols.wire import Json

from . import adapter
from .setup import config_folder


def default_paths() -> list[Path]:
    folder = config_folder() / "session-state"
    return [folder] if any(folder.glob("*/events.jsonl")) else []


def _files(path: Path) -> list[Path]:
    return sorted(path.rglob("events.jsonl")) if path.is_dir() else [path]


def recognises(path: Path) -> bool:
    return any(transcript.first_row(one).get("type") == "session.start" for one in _files(path))


class _Session:
    def __init__(self) -> None:
        self.start: Json = {}
        self.calls: dict[str, Json] = {}

    def read(self, row: Json) -> Iterator[Entry]:
        if row["type"] == "session.start":
            self.start = row["data"]
        elif "agentId" not in row and (item := self._interaction(row["type"], row.get("data", {}))):
            item.time, folder = (
                times.parse(row.get("timestamp")),
                Payload(self.start).part("context").first("cwd"),
            )
            yield Entry(adapter.HOST, str(self.start["sessionId"]), folder or None, item)

    def _interaction(self, kind: str, data: Json) -> Interaction | None:
        if kind == "user.message":
            return Interaction(InteractionKind.PROMPT, typed_part(data["content"]), NO_ID)
        if kind == "assistant.message" and not data.get("toolRequests"):
            return Interaction(InteractionKind.REPLY, data["content"], NO_ID)
        if kind == "session.compaction_complete":
            return Interaction(
                InteractionKind.SUMMARY, Payload(data).first("summaryContent"), NO_ID
            )
        if kind == "tool.execution_start" and not data["toolName"].startswith(adapter.OUR_TOOLS):
            self.calls[data["toolCallId"]] = data
        if kind != "tool.execution_complete" or not (
            begun := self.calls.pop(data["toolCallId"], None)
        ):
            return None
        if Payload(data).part("error").first("code") == "denied":
            return None
        output, error = (
            Payload(data).part("result").text("content", 10**7),
            Payload(data).part("error").first("message"),
        )
        call = adapter.tool_call(begun["toolName"], begun.get("arguments"), output, error or None)
        return transcript.interaction_of(call)


def read(path: Path, known: list[str]) -> Iterator[Found]:
    for file in _files(path):
        yield from transcript.read_rows(transcript.json_rows(file), _Session().read)
