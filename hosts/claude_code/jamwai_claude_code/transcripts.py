"""Reading Claude Code's transcripts."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_operations.tool_calls import interactions_of
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit import transcript
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.transcript import Entry, Found, UnknownRow
from jamwai_protocols.host_kit.typed import typed_part

from . import adapter

_BOOKKEEPING = re.compile(
    r"attachment|system|summary|progress|api-.*|queue-operation|last-prompt|file-history-.*"
    r"|.*-title|.*mode|agent-.*|.*-state|.*-latch|tag|pr-link|call-.*|tools-used"
)


def _blocks(content: str | list[Json] | None, kind: str) -> list[Json]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    return [block for block in blocks if block.get("type") == kind]


def _text(content: str | list[Json] | None) -> str:
    return "\n".join(block["text"] for block in _blocks(content, "text"))


class _Transcript:
    def __init__(self) -> None:
        self.directory: str | None = None
        self.attended = True
        self.turn = ""
        self.calls: dict[str, Json] = {}
        self.reply: Entry | None = None  # the latest text: the final reply, unless a call follows
        self.reply_id: str | None = None

    def read(self, row: Json) -> Iterator[Entry]:
        queued = row["type"] == "attachment" and row["attachment"].get("type") == "queued_command"
        if row["type"] not in ("user", "assistant") and not queued:
            if not _BOOKKEEPING.fullmatch(row["type"]):
                raise UnknownRow(row["type"])
            return
        if not all(isinstance(row.get(name) or "", str) for name in ("cwd", "promptId", "uuid")):
            raise TypeError("a field is not text")
        self.directory = self.directory or row.get("cwd")
        if str(row.get("entrypoint")).startswith("sdk") or row.get("promptSource") == "sdk":
            self.attended = False
        content = row["attachment"]["prompt"] if queued else row["message"]["content"]
        if row["type"] == "assistant":
            self._assistant(row)
        elif results := _blocks(content, "tool_result"):
            yield from self._results(row, results)
        elif not (row.get("isSidechain") or row.get("isMeta")):
            yield from self.finish()
            if not queued:
                self.turn = row.get("promptId") or row.get("uuid") or str(row.get("timestamp"))
            origin = (row["attachment"] if queued else row).get("origin") or {}
            yield from self._user(row, _text(content), origin.get("kind", "human"))

    def _entry(self, row: Json, item: Interaction) -> Entry:
        item.time = times.parse(row.get("timestamp"))
        item.branch = Payload(row).text("gitBranch") or None
        return Entry(adapter.HOST, str(row["sessionId"]), self.directory, item, self.attended)

    def _assistant(self, row: Json) -> None:
        message = row["message"]
        text = _text(message["content"])
        if text and not (row.get("isSidechain") or row.get("isApiErrorMessage")):
            if self.reply and self.reply_id and self.reply_id == message.get("id"):
                text = f"{self.reply.item.content}\n{text}"
            item = Interaction(InteractionKind.REPLY, text, self.turn or row["uuid"])
            self.reply, self.reply_id = self._entry(row, item), message.get("id")
        for block in _blocks(message["content"], "tool_use"):
            self.reply = None
            if not block["name"].startswith(adapter.OUR_TOOLS):
                self.calls[block["id"]] = block

    def _results(self, row: Json, results: list[Json]) -> Iterator[Entry]:
        for result in results:
            if use := self.calls.pop(result["tool_use_id"], None):
                text = _text(result.get("content"))
                error = text if result.get("is_error") else None
                call = adapter.tool_call(
                    use["id"], use["name"], Payload(use.get("input")), error, "", text
                )
                for item in interactions_of(call):
                    yield self._entry(row, item)

    def _user(self, row: Json, text: str, speaker: str) -> Iterator[Entry]:
        if row.get("isCompactSummary"):
            summary = text.partition("Summary:")[2].partition(
                "If you need specific details from before"
            )[0]
            yield self._entry(row, Interaction(InteractionKind.SUMMARY, summary or text, self.turn))
        elif (
            speaker == "human"
            and (typed := typed_part(text))
            and not text.startswith(("[Request interrupted", "Stop hook feedback:"))
        ):
            yield self._entry(row, Interaction(InteractionKind.PROMPT, typed, self.turn))
        elif "<command-name>/jamwai:" in text:
            self.turn = ""  # what follows is an answer of ours, retold

    def finish(self) -> Iterator[Entry]:
        reply, self.reply = self.reply, None
        if reply and self.turn:
            yield reply


def read(path: Path) -> Iterator[Found]:
    """Yield the prompts, calls, final replies and summaries of one transcript."""
    session = _Transcript()
    yield from transcript.read_rows(transcript.json_rows(path), session.read)
    yield from session.finish()


def is_row(line: str) -> bool:
    """Return whether a line could be a row of a transcript."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(row, dict) and "type" in row and "format" not in row
