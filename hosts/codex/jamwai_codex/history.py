"""Reading Codex's rollouts."""

from collections.abc import Iterator
from pathlib import Path

from jamwai_core import times
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_protocols import payloads, transcript
from jamwai_protocols.payloads import Payload
from jamwai_protocols.transcript import Entry, Found
from jamwai_protocols.typed import typed_part
from jamwai_protocols.wire import Json

from . import adapter
from .setup import config_folder


def default_paths() -> list[Path]:
    return [config_folder() / "sessions"]


def _files(path: Path) -> list[Path]:
    return sorted(path.rglob("rollout-*.jsonl")) if path.is_dir() else [path]


def recognises(path: Path) -> bool:
    return any(transcript.first_row(one).get("type") == "session_meta" for one in _files(path))


class _Rollout:
    def __init__(self, meta: Json) -> None:
        self.meta = meta
        self.reply: Entry | None = None  # the final one, unless a call follows

    def _entry(self, row: Json, item: Interaction) -> Entry:
        meta, item.time = self.meta, times.parse(row.get("timestamp"))
        name = str(meta.get("session_id") or meta["id"])
        return Entry(adapter.HOST, name, meta.get("cwd"), item, meta.get("source") != "exec")

    def read(self, row: Json) -> Iterator[Entry]:
        payload = row["payload"]
        if row["type"] == "compacted":
            summary = payload["message"].partition("\n")[2] or payload["message"]
            yield self._entry(row, Interaction(InteractionKind.SUMMARY, summary))
        elif row["type"] == "event_msg" and payload["type"] == "item_completed":
            yield from self._item(row, payload["item"], payload.get("turn_id", ""))

    def _item(self, row: Json, item: Json, turn: str) -> Iterator[Entry]:
        kind = item["type"]
        if kind in ("UserMessage", "AgentMessage"):
            text = "\n".join(part["text"] for part in item["content"] if "text" in part)
            if kind == "AgentMessage":
                self.reply = self._entry(row, Interaction(InteractionKind.REPLY, text, turn))
                return
            yield from self.finish()
            yield self._entry(row, Interaction(InteractionKind.PROMPT, typed_part(text), turn))
        elif kind == "CommandExecution":
            call = adapter.tool_call(
                item["id"], "Bash", item["command"][-1], adapter.failure(Payload(item))
            )
            self.reply = None
            yield self._entry(row, transcript.interaction_of(call))
        elif kind == "FileChange":
            error = None if item.get("status") == "completed" else item.get("stderr") or "failed"
            paths = list(item["changes"])
            call = payloads.tool_call(
                "edit", "apply_patch", ref=item["id"], paths=paths, error=error
            )
            self.reply = None
            yield self._entry(row, transcript.interaction_of(call))

    def finish(self) -> list[Entry]:
        reply, self.reply = self.reply, None
        return [reply] if reply else []


def read(path: Path, known: list[str]) -> Iterator[Found]:
    for file in _files(path):
        meta = transcript.first_row(file).get("payload")
        if not isinstance(meta, dict):
            yield transcript.Unreadable(f"{file} is no rollout of Codex.")
        elif meta.get("thread_source") != "subagent":
            rollout = _Rollout(meta)
            yield from transcript.read_rows(transcript.json_rows(file), rollout.read)
            yield from rollout.finish()
