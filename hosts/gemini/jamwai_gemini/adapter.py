"""Gemini CLI's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads
from jamwai_protocols.payloads import NO_ID, Payload, cut
from jamwai_protocols.typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_core.history.capture import ToolKind
    from jamwai_protocols.wire import Envelope, Event, Json, Reply, ToolCall, Traits

HOST = "gemini"
PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
TRAITS: Traits = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": False,
    "context_before_tool": False,
    "follows_includes": True,
}
OUR_TOOLS = "mcp_jamwai_"
_KINDS: dict[str, ToolKind] = {
    "run_shell_command": "shell",
    "read_file": "read",
    "write_file": "edit",
    "replace": "edit",
    "glob": "search",
    "grep_search": "search",
    "list_directory": "search",
    "web_fetch": "web",
    "google_web_search": "web",
}
GUARDED_TOOLS = [name for name, kind in _KINDS.items() if kind in ("shell", "edit")]
LOADS = [["GEMINI.md"]]
_OUR_COMMAND, _DONE = "The user ran Jamwai's \"", "\n\nJamwai has"
_LONGEST_TRANSCRIPT = 1 << 26


def tool_call(
    name: str, arguments: Payload, output: str = "", error: str | None = None
) -> ToolCall:
    """A failed command is no error to Gemini: its output has a line with the exit code."""
    kind = "mcp" if name.startswith("mcp_") else _KINDS.get(name, "other")
    text, mark, code = output.rpartition("\nExit Code: ")
    if kind == "shell" and mark and not code.startswith("0"):
        error = f"Exit code {code.split()[0]}\n{text.partition('Output: ')[2][-20_000:]}"
    return payloads.tool_call(
        kind,
        name,
        ref=NO_ID,
        command=arguments.command(),
        paths=[arguments.first("file_path", "absolute_path")],
        subject=arguments.first("pattern", "query"),
        error=error,
        folder=arguments.first("dir_path", "directory") if kind == "shell" else "",
    )


def _call(payload: Payload) -> ToolCall:
    response = payload.part("tool_response")
    output, error = response.text("llmContent", 10**7), response.part("error").first("message")
    return tool_call(payload.text("tool_name"), payload.part("tool_input"), output, error or None)


def _prompt(payload: Payload) -> Event | None:
    text = cut(typed_part(payload.text("prompt", 10**7)))
    if text.startswith(_OUR_COMMAND) and _DONE in text:  # it arrives expanded
        name, _, rest = text.removeprefix(_OUR_COMMAND).partition('" command with:')
        return {"kind": "command", "name": name, "text": rest.partition(_DONE)[0].removeprefix(" ")}
    if not text:
        return None
    # No event follows a compression, but the transcript then strikes out what it replaced.
    lines = payloads.last_lines(payload.text("transcript_path"), _LONGEST_TRANSCRIPT)
    count = sum(line.startswith(b'{"$patch"') and b'"removeIds"' in line for line in lines)
    return {"kind": "prompt", "text": text, "ref": NO_ID, "loads": LOADS, "compactions": count}


def _event(name: str, payload: Payload) -> Event | None:
    if name == "SessionStart":
        source = "resume" if payload.text("source") == "resume" else "new"
        deferred = payload.text("source") == "clear"
        return {"kind": "start", "source": source, "loads": LOADS, "deferred": deferred}
    if name == "BeforeAgent":
        return _prompt(payload)
    if name == "BeforeTool":
        call = _call(payload)
        return {"kind": "before_tool", "call": call} if call["name"] in GUARDED_TOOLS else None
    if name == "AfterTool":
        call = _call(payload)
        calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
        return {"kind": "tools", "calls": calls, "loads": LOADS}
    if name == "AfterAgent":
        return {"kind": "reply", "text": payload.text("prompt_response"), "ref": NO_ID}
    return {"kind": "ping"} if name == "Ping" else None


def envelope_of(payload: Payload) -> Envelope | None:
    if (event := _event(payload.text("hook_event_name", 40), payload)) is None:
        return None
    if not (directory := os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")):
        raise InvalidInput("Gemini CLI's payload names no directory, so its project is unknown.")
    # The session's id can change in mid-session, and its transcript's name does not.
    name = os.path.basename(payload.text("transcript_path")).removesuffix(".jsonl")
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            "name": name or payload.text("session_id", 200) or "unknown",
            "attended": payloads.is_attended(),
            "traits": TRAITS,
        },
    }


def output_of(payload: Payload, reply: Reply) -> Json:
    output: Json = {"systemMessage": reply["notice"]} if reply.get("notice") else {}
    if reply.get("context"):
        name = payload.text("hook_event_name")
        output["hookSpecificOutput"] = {
            "hookEventName": name,
            "additionalContext": reply["context"],
        }
    if decision := reply.get("decision"):
        output.update(decision="deny", reason=decision["reason"])
    return output
