"""Reading Claude Code's transcripts and its built-in memory."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jamwai_core import interactions, times
from jamwai_core.decoding import open_text, read_text
from jamwai_core.interactions import Interaction
from jamwai_core.memories.record import Memory
from jamwai_distill import markdown
from jamwai_protocols.transcript import Entry

from . import adapter
from .adapter import HOST
from .setup import config_folder

_BOOKKEEPING = re.compile(
    r"attachment|system|summary|progress|api-.*|queue-operation|last-prompt|file-history-.*|.*-title|.*mode"
    r"|agent-.*|.*-state|.*-latch|tag|pr-link|call-.*|tools-used"
)
_KINDS = {"user": "preference", "feedback": "preference"}


def default_paths() -> list[Path]:
    return [folder] if any((folder := config_folder() / "projects").glob("*/*")) else []


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if block.get("type") == "text")


class _Transcript:
    def __init__(self) -> None:
        self.directory: str | None = None
        self.attended = True
        self.turn = ""
        self.calls: dict[str, dict[str, Any]] = {}
        self.reply: Entry | None = (
            None  # the latest text, which is the final reply unless a tool call follows
        )
        self.reply_id = None

    def read(self, row: dict[str, Any]) -> Iterator[Entry]:
        queued = row["type"] == "attachment" and row["attachment"].get("type") == "queued_command"
        if row["type"] not in ("user", "assistant") and not queued:
            if not _BOOKKEEPING.fullmatch(row["type"]):
                raise ValueError("unknown row")
            return
        if not all(isinstance(row.get(name) or "", str) for name in ("cwd", "promptId", "uuid")):
            raise TypeError("a field is not text")
        self.directory = self.directory or row.get("cwd")
        self.attended = (
            not str(row.get("entrypoint")).startswith("sdk")
            and row.get("promptSource") != "sdk"
            and self.attended
        )
        time = times.parse(row.get("timestamp"))

        def entry(item: Interaction) -> Entry:
            return Entry(HOST, str(row["sessionId"]), self.directory, item, self.attended)

        content = row["attachment"]["prompt"] if queued else row["message"]["content"]
        blocks = [] if isinstance(content, str) else content
        text, side = _text(content), row.get("isSidechain")
        if row["type"] == "assistant":
            if text and not side and not row.get("isApiErrorMessage"):
                same = self.reply and self.reply_id == row["message"].get("id") is not None
                whole = f"{self.reply.item.content}\n{text}" if self.reply and same else text
                self.reply, self.reply_id = (
                    entry(Interaction("reply", whole, self.turn or row["uuid"], time)),
                    row["message"].get("id"),
                )
            for block in (block for block in blocks if block.get("type") == "tool_use"):
                self.reply = None
                self.calls[block["id"]] = adapter.tool_call(
                    block["id"], block["name"], block.get("input"), None
                )
            return
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            if (call := self.calls.pop(block["tool_use_id"], None)) and not call["tool"].startswith(
                adapter.OUR_TOOLS
            ):
                error = (
                    adapter.error_text(_text(block.get("content")))
                    if block.get("is_error")
                    else None
                )
                yield entry(
                    interactions.of_tool(call["ref"], call["tool"], call["target"], error, time)
                )
        if results or side or row.get("isMeta"):
            return
        yield from self.finish()
        if not queued:
            self.turn = row.get("promptId") or row.get("uuid") or str(time)
        origin = (row["attachment"] if queued else row).get("origin") or {}
        if row.get("isCompactSummary"):
            summary = text.partition("Summary:")[2].partition(
                "If you need specific details from before"
            )[0]
            yield entry(Interaction("summary", summary or text, self.turn, time))
        elif (
            adapter.is_typed(text)
            and origin.get("kind", "human") == "human"
            and not text.startswith("[Request interrupted")
        ):
            yield entry(Interaction("prompt", text, self.turn, time))
        elif "<command-name>/jamwai:" in text:
            self.turn = ""  # what follows is an answer of ours, retold

    def finish(self) -> Iterator[Entry]:
        reply, self.reply = self.reply, None
        if reply and self.turn:
            yield reply


def read_transcript(path: Path) -> Iterator[Entry | None]:
    transcript = _Transcript()
    with open_text(path) as file:
        for line in filter(str.strip, file):
            try:
                yield from list(transcript.read(json.loads(line.lstrip("\ufeff"))))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                yield None
    yield from transcript.finish()


def is_memory_folder(folder: Path) -> bool:
    return (folder / "MEMORY.md").is_file() or (
        folder.name == "memory" and folder.parent.parent.name == "projects"
    )


def project_directory(folder: Path, known: list[str]) -> str | None:
    """Its path, or failing that a name. None for a folder that was taken out of `projects/`."""
    slug = folder.parent.name
    launched = (
        entry.directory
        for path in folder.parent.glob("*.jsonl")
        for entry in read_transcript(path)
        if entry
    )
    found = next((path for path in known if _slug(path) == slug), None) or next(
        filter(None, launched), None
    )
    if found or folder.parent.parent.name != "projects":
        return found
    return next(_folders_named(slug, Path(folder.absolute().anchor)), slug.strip("-"))


def _slug(path: str) -> str:
    """How Claude Code names a project's folder."""
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _folders_named(slug: str, under: Path) -> Iterator[str]:
    with suppress(OSError):
        for path in under.iterdir():
            if _slug(str(path)) == slug:
                yield str(path)
            elif slug.startswith(f"{_slug(str(path))}-"):
                yield from _folders_named(slug, path)


def read_memory(folder: Path) -> Iterator[tuple[Memory, bool]]:
    """Each with whether it is about the user rather than the project."""
    for path in sorted(folder.glob("*.md")):
        document = read_text(path)
        head, body = markdown.front_matter(document)
        kind = found[1] if (found := re.search(r"^\s*type:\s*[\"']?(\w+)", head, re.M)) else ""
        texts = (
            [body]
            if head
            else [
                note for note in markdown.notes(document) if not re.match(r"\[.*\]\(.*\.md\)", note)
            ]
        )
        for text in filter(str.strip, texts):
            yield (
                Memory(text, _KINDS.get(kind, "fact"), source=f"Claude Code memory: {path.name}"),
                kind == "user",
            )
