"""Gemini CLI's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os
import time

from jamwai_operations import NO_ID
from jamwai_protocols.host_kit import adapters, payloads, tool_calls
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.typed import typed_part
from jamwai_protocols.transport import quick_json

from .paths import corrected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_core.history.capture import ToolKind
    from jamwai_operations.wire import (
        Envelope,
        Event,
        HostCapabilities,
        Json,
        Reply,
        SessionName,
        ToolCall,
    )

HOST = "gemini"
PROJECT_VARIABLE = "GEMINI_PROJECT_DIR"
CAPABILITIES: HostCapabilities = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": True,  # except in a headless run, which asking would end
    "context_before_tool": False,
    "follows_includes": True,
    "relays_stop_hooks": True,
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
GUARDED_TOOLS = [  # as regular expressions
    *(name for name, kind in _KINDS.items() if kind in ("shell", "edit")),
    f"mcp_{tool_calls.GUARDED_NAMES}",
]
LOADS = [["GEMINI.md"]]
_OUR_COMMAND, _DONE = "The user ran Jamwai's \"", "\n\nJamwai has"
_LONGEST_TRANSCRIPT = 1 << 26
_ENDINGS = tool_calls.Endings(
    rejected=(
        "[Operation Cancelled] Reason: User denied",
        "[Operation Cancelled] Reason: User did",
    ),
    denied=("Tool execution blocked", "Tool execution denied", "Tool execution for "),
    stopped=("[Operation Cancelled]",),
)
_UNFINISHED = (
    "Command moved to background",
    "Command is running in background",
    "Command was automatically cancelled",
    "Command was cancelled by user",
)
_AFTER_THE_STATUS = ("Background PIDs: ", "Process Group PGID: ", "</untrusted_context>")
_JUST_TYPED_SECONDS = 30


def tool_call(
    name: str, arguments: Payload, root: str, output: str = "", error: str | None = None
) -> ToolCall:
    """Return a call in the project at `root`, with its path as Gemini corrects it."""
    if name in _KINDS:
        path = arguments.first("file_path", "absolute_path")
        searches = name == "replace" and arguments.fields.get("old_string") != ""
        call = payloads.tool_call(
            _KINDS[name],
            name,
            ref=NO_ID,
            command=arguments.command(),
            paths=corrected(path, root, searches=searches),
            subject=arguments.first("pattern", "query"),
            error=error,
            folder=arguments.first("dir_path", "directory") if _KINDS[name] == "shell" else "",
        )
    else:
        kind: ToolKind = "mcp" if name.startswith("mcp_") else "other"
        call = tool_calls.unlisted(kind, name, arguments, NO_ID, error)
    if call["kind"] == "shell":
        call = _as_it_ended(call, arguments, output)
    if name == "ask_user":
        given = Payload.of(output[output.find("{") : output.rfind("}") + 1]).part("answers")
        call["said"] = tool_calls.answers(
            (asked.text("question"), given.text(str(place)))
            for place, asked in enumerate(arguments.parts("questions"))
        )
    return _ENDINGS.apply(call)


def _as_it_ended(call: ToolCall, arguments: Payload, output: str) -> ToolCall:
    """A failed command is no error to Gemini: a line after its output has the exit code."""
    own = output.partition("\n\n<hook_context>")[0]  # a chat also holds what hooks added
    lines = own.removeprefix("<untrusted_context>").strip().split("\n")
    if lines[0].startswith(_UNFINISHED):
        return {**call, "error": None, "unfinished": True}
    while len(lines) > 1 and lines[-1].startswith(_AFTER_THE_STATUS):
        lines.pop()
    label, _, code = lines[-1].partition(": ")
    if label in ("Exit Code", "Signal") and code.lstrip("-").isdigit() and code != "0":
        text = "\n".join(lines[:-1]).partition("Output: ")[2][-20_000:]
        return {**call, "error": f"{label.capitalize()} {code}\n{text}"}
    if call["error"] is None and arguments.is_set("is_background"):
        return {**call, "unfinished": True}
    return tool_calls.with_output(call, "\n".join(lines).replace("Output: ", "\n", 1))


def _directory(payload: Payload) -> str:
    return os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")


def _call(payload: Payload) -> ToolCall:
    response = payload.part("tool_response")
    return tool_call(
        payload.text("tool_name"),
        payload.part("tool_input"),
        _directory(payload),
        response.text("llmContent", 10**7),
        response.part("error").first("message") or None,
    )


def _last_typed(payload: Payload) -> tuple[str, float] | None:
    """Return the session's last line in the log that only the terminal interface keeps.

    With it comes the time at which the log was last written.
    """
    chats = os.path.dirname(payload.text("transcript_path"))
    log = os.path.join(os.path.dirname(chats), "logs.json")
    try:
        with open(log, "rb") as file:
            rows = Payload({"rows": quick_json.loads(file.read())}).parts("rows")
        written = os.path.getmtime(log)
    except (OSError, ValueError):
        return None
    own = (row for row in reversed(rows) if row.text("sessionId") == payload.text("session_id"))
    return next(((row.text("message"), written) for row in own), None)


def _prompt(payload: Payload) -> Event | None:
    text = adapters.typed_prompt(payload)
    if text.startswith(_OUR_COMMAND) and _DONE in text:  # it arrives expanded
        name, _, rest = text.removeprefix(_OUR_COMMAND).partition('" command with:')
        return {"kind": "command", "name": name, "text": rest.partition(_DONE)[0].removeprefix(" ")}
    line, written = _last_typed(payload) or ("", 0.0)
    if text and line.startswith("/") and time.time() - written < _JUST_TYPED_SECONDS:
        text = typed_part(line) or text  # so does any other command, and the user typed only this
    if not text:
        return None
    # No event follows a compression, but the transcript then strikes out what it replaced.
    rows = payloads.recent_rows(payload.text("transcript_path"), '"removeIds"', _LONGEST_TRANSCRIPT)
    count = sum("removeIds" in row.part("$patch") for row in rows)
    return {"kind": "prompt", "text": text, "ref": NO_ID, "loads": LOADS, "compactions": count}


def _event(name: str, payload: Payload) -> Event | None:
    if name == "SessionStart":
        source = "resume" if payload.text("source") == "resume" else "new"
        deferred = payload.text("source") == "clear"
        return {"kind": "start", "source": source, "loads": LOADS, "deferred": deferred}
    if name == "BeforeAgent":
        return _prompt(payload)
    if name == "BeforeTool":
        call = tool_calls.as_guarded(_call(payload), payload.part("tool_input"))
        return adapters.before_event(call)
    if name == "AfterTool":
        return adapters.after_event([_call(payload)], OUR_TOOLS, LOADS)
    if name == "AfterAgent":
        return adapters.reply_event(payload, payload.text("prompt_response"), NO_ID)
    if name == "SessionEnd":
        return {"kind": "end"}
    return {"kind": "ping"} if name == "Ping" else None


def _session(payload: Payload) -> SessionName:
    """The session's id can change in mid-session, and its transcript's name does not."""
    name = os.path.basename(payload.text("transcript_path")).removesuffix(".jsonl")
    return {"host": HOST, "name": name or payload.text("session_id", 200)}


def envelope_of(payload: Payload) -> Envelope | None:
    """Return the event that a payload reports, or None if it is of no use."""
    if (event := _event(payload.text("hook_event_name", 40), payload)) is None:
        return None
    attended = can_ask = adapters.is_attended("gemini")
    has_chat = payload.is_set("transcript_path")
    if event["kind"] == "before_tool" and has_chat and not _last_typed(payload):
        can_ask = False  # the chat's prompt was not typed at a terminal
    session: SessionName = {
        **_session(payload),
        "attended": attended,
        "traits": {**CAPABILITIES, "can_ask": can_ask},
    }
    return adapters.envelope("Gemini CLI", event, _directory(payload), session)


def output_of(payload: Payload, reply: Reply) -> Json:
    """Return what the hook prints. When Gemini asks the user, it shows only `systemMessage`."""
    specific = adapters.context_fields(reply)
    is_ours = payload.text("tool_name").startswith(OUR_TOOLS)
    if is_ours and payload.text("hook_event_name") == "BeforeTool":
        specific["tool_input"] = adapters.with_session(
            payload.part("tool_input"), _session(payload)
        )
    output = adapters.hook_output(payload, reply, specific)
    if decision := reply.get("decision"):
        output.update(decision=decision["verdict"], reason=decision["reason"])
        if decision["verdict"] == "ask":
            output["systemMessage"] = decision["reason"]
    return output
