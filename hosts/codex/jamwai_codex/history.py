"""Reading Codex's rollouts.

Since about 0.147 a rollout has an `item_completed` event for each message and call. Older ones have
only an event of its own for each kind, and the model's raw calls. Newer ones hold both forms.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.errors import InvalidInput
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_operations.tool_calls import interactions_of
from jamwai_operations.wire import Json
from jamwai_protocols.host_kit import transcript
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.transcript import Entry, Found, UnknownRow
from jamwai_protocols.host_kit.typed import typed_part

from . import adapter
from .recorded_calls import RecordedCalls
from .setup import config_folder

_FILES = ("rollout-*.jsonl", "rollout-*.jsonl.zst")
# Types of row, event and item that repeat another or hold nothing to import. A `message` repeats a
# prompt or a reply, or holds instructions under the user's role.
_BOOKKEEPING = re.compile(
    r"session_meta|turn_.*|task_.*|thread_.*|token_.*|world_state|message|item_started|.*_begin"
    r"|.*reasoning.*|.*compact.*|.*search.*|.*image.*|.*review.*|collab.*|.*snapshot|plan.*|hook.*"
    r"|sub_?agent.*|inter_agent.*|error|warning|undo_.*|dynamic_?tool.*|guardian.*",
    re.I,
)


def default_paths() -> list[Path]:
    """Return the folders of current and of archived sessions, if they hold any."""
    folders = (config_folder() / name for name in ("sessions", "archived_sessions"))
    return [path for path in folders if path.is_dir() and transcript.files_in(path, *_FILES)]


def recognises(path: Path) -> bool:
    """Return whether the path is a rollout, or a folder that holds one."""
    rows = map(transcript.first_row, transcript.files_in(path, *_FILES))
    return any(row.get("type") == "session_meta" for row in rows)


class _Rollout:
    def __init__(self, meta: Payload) -> None:
        self.meta = meta
        self.name = meta.first("session_id", "id")
        self.calls = RecordedCalls(meta.text("cwd"))
        self.time: str | None = None
        self.turn = ""  # Codex's id for it, if the rollout has any
        self.prompts = 0
        self.unpaired: tuple[str, str] | None = None  # a prompt's form and text, as yet seen once
        self.reply: Entry | None = None  # the final one, unless a call follows

    def _entry(self, item: Interaction) -> Entry:
        item.time, item.branch = self.time, self.meta.part("git").text("branch") or None
        attended = self.meta.text("source") != "exec"
        return Entry(adapter.HOST, self.name, self.meta.text("cwd") or None, item, attended)

    def _said(self, kind: InteractionKind, text: str) -> Entry:
        return self._entry(Interaction(kind, text, self.turn or f"{self.name} {self.prompts}"))

    def read(self, row: Json) -> Iterator[Entry]:
        kind, body = row["type"], row["payload"]
        self.time = times.parse(row.get("timestamp"))
        if kind in ("event_msg", "response_item"):
            kind = body["type"]
        if kind in ("item_completed", "task_started", "turn_context"):
            self.turn = Payload(body).text("turn_id") or self.turn
        if kind == "item_completed":
            kind, body = body["item"]["type"], body["item"]
        if kind == "compacted":
            summary = body["message"].partition("\n")[2] or body["message"]
            yield self._entry(Interaction(InteractionKind.SUMMARY, summary))
        elif kind in ("UserMessage", "user_message", "AgentMessage", "agent_message"):
            if row["type"] == "event_msg":  # else it is one agent's to another
                yield from self._message(kind, body)
        elif kind == "task_complete":
            yield from self._final_reply()
        else:
            yield from self._call(kind, Payload(body))

    def _message(self, kind: str, body: Json) -> Iterator[Entry]:
        parts = [{"text": body["message"]}] if "message" in body else body["content"]
        text = "\n".join(part["text"] for part in parts if "text" in part)
        if kind in ("AgentMessage", "agent_message"):
            self.unpaired = None
            if body.get("phase") != "commentary":
                self.reply = self._said(InteractionKind.REPLY, text)
        elif self.unpaired and self.unpaired[0] != kind and self.unpaired[1] == text:
            self.unpaired = None
        else:
            yield from self._final_reply()
            self.unpaired, self.prompts = (kind, text), self.prompts + 1
            if typed := typed_part(text):
                yield self._said(InteractionKind.PROMPT, typed)

    def _call(self, kind: str, body: Payload) -> Iterator[Entry]:
        if not self.calls.reads(kind):
            if not _BOOKKEEPING.fullmatch(kind):
                raise UnknownRow(kind)
            return
        if self.calls.is_new(body):
            self.reply = None
        for call in self.calls.read(kind, body):
            yield from map(self._entry, interactions_of(call))

    def _final_reply(self) -> list[Entry]:
        reply, self.reply = self.reply, None
        return [reply] if reply else []

    def finish(self) -> Iterator[Entry]:
        for call in self.calls.unfinished():
            yield from map(self._entry, interactions_of(call))
        yield from self._final_reply()


def _rollout(file: Path) -> Iterator[Found]:
    meta = Payload(transcript.first_row(file)).part("payload")
    if not meta.first("session_id", "id"):
        raise InvalidInput("importing.not_a_rollout", path=str(file))
    if meta.text("thread_source") != "subagent" and "subagent" not in meta.part("source"):
        rollout = _Rollout(meta)
        yield from transcript.read_rows(transcript.json_rows(file), rollout.read)
        yield from rollout.finish()


def read(path: Path, known: list[str]) -> Iterator[Found]:
    """Yield the rollouts under a path, compressed or not, except those of sub-agents."""
    return transcript.read_files(transcript.files_in(path, *_FILES), _rollout)
