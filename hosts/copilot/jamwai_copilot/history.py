"""Reading Copilot CLI's sessions."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_operations import NO_ID
from jamwai_operations.tool_calls import interactions_of
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit import transcript
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.transcript import Entry, Found, UnknownRow
from jamwai_protocols.host_kit.typed import typed_part

from . import adapter
from .setup import config_folder

_FILES = "events.jsonl"
# The first word of the types of row that hold nothing to import, unless they are read below.
_BOOKKEEPING = (
    "session assistant tool hook system permission subagent skill abort user_input elicitation"
    " external_tool command exit_plan_mode pending_messages model mcp"
).split()
_NOT_THE_USER = ("skill", "agent", "system")  # how a message's `source` begins


def default_paths() -> list[Path]:
    """Return the folder of Copilot CLI's sessions, if it has any."""
    folder = config_folder() / "session-state"
    return [folder] if any(folder.glob(f"*/{_FILES}")) else []


def recognises(path: Path) -> bool:
    """Return whether the path is a session of Copilot CLI, or a folder that holds one."""
    rows = map(transcript.first_row, transcript.files_in(path, _FILES))
    return any(row.get("type") == "session.start" for row in rows)


class _Session:
    def __init__(self) -> None:
        self.start: Json = {}
        self.calls: dict[str, Payload] = {}
        self.stop_reasons: list[str] = []  # of stop hooks, which come back as the user's messages

    def read(self, row: Json) -> Iterator[Entry]:
        if row["type"] == "session.start":
            self.start = row["data"]
        elif "agentId" not in row:
            folder = Payload(self.start).part("context").first("cwd")
            for item in self._interactions(row["type"], row.get("data", {})):
                item.time = times.parse(row.get("timestamp"))
                item.branch = Payload(self.start).part("context").text("branch") or None
                yield Entry(adapter.HOST, str(self.start["sessionId"]), folder or None, item)

    def _interactions(self, kind: str, data: Json) -> Iterator[Interaction]:
        fields = Payload(data)
        if kind == "user.message":
            yield from self._prompt(data["content"], fields.text("source"))
        elif kind == "assistant.message" and not data.get("toolRequests"):
            yield Interaction(InteractionKind.REPLY, data["content"].strip(), NO_ID)
        elif kind == "session.compaction_complete":
            yield Interaction(InteractionKind.SUMMARY, fields.first("summaryContent"), NO_ID)
        elif kind == "tool.execution_start" and not data["toolName"].startswith(adapter.OUR_TOOLS):
            self.calls[data["toolCallId"]] = fields
        elif kind == "tool.execution_complete" and data["toolCallId"] in self.calls:
            yield from self._call(self.calls.pop(data["toolCallId"]), fields)
        elif kind == "hook.end" and fields.text("hookType") == "agentStop":
            if fields.part("output").text("decision") == "block":
                self.stop_reasons.append(fields.part("output").text("reason").strip())
        elif kind.partition(".")[0] not in _BOOKKEEPING:
            raise UnknownRow(kind)

    def _prompt(self, content: str, source: str) -> Iterator[Interaction]:
        relayed = [reason for reason in self.stop_reasons if reason and reason in content]
        self.stop_reasons = [reason for reason in self.stop_reasons if reason not in relayed]
        if not (relayed or source.startswith(_NOT_THE_USER)) and (text := typed_part(content)):
            yield Interaction(InteractionKind.PROMPT, text, NO_ID)

    def _call(self, begun: Payload, ended: Payload) -> list[Interaction]:
        place, error = Payload(self.start).part("context"), ended.part("error")
        call = adapter.tool_call(
            begun.text("toolName"),
            begun.fields.get("arguments"),
            ended.part("result").text("content", 10**7),
            error.first("message") or None,
            "" if place.text("gitRoot") in ("", place.text("cwd")) else place.text("cwd"),
        )
        if error.text("code") == "rejected":
            call["rejected"] = True
        elif error.text("code") == "denied" and not call.get("rejected"):
            call["denied"] = True
        return interactions_of(call)


def _session(file: Path) -> Iterator[Found]:
    return transcript.read_rows(transcript.json_rows(file), _Session().read)


def read(path: Path, known: list[str]) -> Iterator[Found]:
    """Yield the sessions under a path, without their sub-agents' rows."""
    return transcript.read_files(transcript.files_in(path, _FILES), _session)
