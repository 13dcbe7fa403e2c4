"""Claude Code's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.errors import InvalidInput
from jamwai_operations import OUR_QUESTION
from jamwai_protocols.host_kit import adapters, payloads, tool_calls
from jamwai_protocols.host_kit.payloads import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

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

HOST = "claude-code"
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
CAPABILITIES: HostCapabilities = {
    "context_limit": 10_000,
    "counts_in": "utf-16",
    "can_ask": True,
    "context_before_tool": True,
    "follows_includes": True,
}
OUR_TOOLS = ("mcp__plugin_jamwai_jamwai__", "mcp__jamwai__")
_ASKED_ABOUT = ("forget", "export_memory")
LOADS = [["CLAUDE.md", "AGENTS.md"], [".claude/CLAUDE.md"], [".claude/rules/**/*.md"]]

_ENDINGS = tool_calls.Endings(
    rejected=(
        "The user doesn't want to proceed",
        "The user doesn't want to take this action",
        "Permission for this tool use was denied. The tool use was rejected",
    ),
    denied=(
        "PreToolUse:",
        "Claude requested permissions to ",
        "This command requires approval",
        "Permission to use ",
        "Permission for this action ",
        "Permission for this command was denied",
        "Permission for this tool use was denied",
    ),
    stopped=("[Request interrupted by user",),
    feedback="the user said:",
)
_IN_BACKGROUND = (
    "Command running in background",
    "Command did not complete",
    "Command was manually backgrounded",
)
_KINDS: dict[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "shell",
    "Monitor": "shell",
    "Read": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "Write": "edit",
    "NotebookEdit": "edit",
    "Grep": "search",
    "Glob": "search",
    "WebFetch": "web",
    "WebSearch": "web",
}
GUARDED_TOOLS = [  # as regular expressions
    *(name for name, kind in _KINDS.items() if kind in ("shell", "edit")),
    f"mcp__{tool_calls.GUARDED_NAMES}",
]
_ERROR_END = 20_000  # characters, kept of each end of a long error


def tool_call(
    ref: str, name: str, arguments: Payload, error: str | None, folder: str = "", result: str = ""
) -> ToolCall:
    """Return a call, given its error if it has one, and otherwise the text of its result."""
    error = error and _error_text(error)
    if name in _KINDS:
        call = payloads.tool_call(
            _KINDS[name],
            name,
            ref=ref,
            command=arguments.command(),
            paths=[arguments.first("file_path", "notebook_path", "path")],
            subject=arguments.first("pattern", "url"),
            error=error,
            folder=folder,
        )
    else:
        kind: ToolKind = "mcp" if name.startswith("mcp__") else "other"
        call = tool_calls.unlisted(kind, name, arguments, ref, error, folder)
    if error is None and call["kind"] == "shell":
        was_moved = any(line.startswith(_IN_BACKGROUND) for line in result.split("\n"))
        was_sent = name == "Monitor" or arguments.is_set("run_in_background")
        call["unfinished"] = was_moved or was_sent
        call = tool_calls.with_output(call, result)
    if error is None and name == "AskUserQuestion":
        call["said"] = tool_calls.quoted_answers(result)
    return _ENDINGS.apply(call)


def _error_text(error: str) -> str:
    if len(error) >= 2 * _ERROR_END:
        error = error[:_ERROR_END] + "\n" + error[-_ERROR_END:].partition("\n")[2]
    return error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")


def _reads_as_error(name: str, result: str) -> bool:
    """Return whether a result has the very form of one of Claude Code's errors.

    A batch gives errors and results alike as text, before the transcript tells them apart.
    """
    first_line = result.partition("\n")[0]
    if first_line.startswith("Exit code "):
        code = first_line.removeprefix("Exit code ")
        return _KINDS.get(name) == "shell" and code.lstrip("-").isdigit() and code != "0"
    if result.startswith("Permission to use "):
        return result.startswith(f"Permission to use {name} ") and " denied" in result
    if result.startswith("PreToolUse:"):
        return result.startswith(f"PreToolUse:{name} hook ")
    if result.startswith("<tool_use_error>"):
        return "</tool_use_error>" in result
    return result.startswith((*_ENDINGS.rejected, *_ENDINGS.denied, OUR_QUESTION))


def _reported(call: Payload, payload: Payload) -> ToolCall:
    blocks = "\n".join(block.first("text") for block in call.parts("tool_response"))
    result, error = blocks or call.text("tool_response", 10**7), call.shown("error")
    streams = (call.part("tool_response").text(name, 10**7) for name in ("stdout", "stderr"))
    if (
        error is None
        and "tool_calls" in payload
        and _reads_as_error(call.text("tool_name"), result)
    ):
        error = result
    found = tool_call(
        call.text("tool_use_id"),
        call.text("tool_name"),
        call.part("tool_input"),
        None if error is None else error or "failed",
        payload.text("cwd"),
        result or "\n".join(streams),
    )
    if any(map(call.part("tool_response").is_set, ("backgroundTaskId", "interrupted"))):
        found["unfinished"] = True
    return found


def _start(payload: Payload) -> Event:
    return adapters.start_event(payload, LOADS)


def _prompt(payload: Payload) -> Event | None:
    if not isinstance(payload.fields.get("prompt"), str):
        raise InvalidInput("Claude Code's UserPromptSubmit payload has no prompt.")
    return adapters.prompt_event(adapters.typed_prompt(payload), payload.text("prompt_id"), LOADS)


def _command(payload: Payload) -> Event | None:
    plugin, _, name = payload.text("command_name").partition(":")
    text = payload.text("command_args")
    return {"kind": "command", "name": name, "text": text} if plugin == "jamwai" else None


def _before_tool(payload: Payload) -> Event | None:
    call = tool_calls.as_guarded(_reported(payload, payload), payload.part("tool_input"))
    return adapters.before_event(call)


def _after_tools(payload: Payload) -> Event | None:
    if payload.is_set("is_interrupt"):
        return None
    reported = payload.parts("tool_calls") if "tool_calls" in payload else [payload]
    return adapters.after_event([_reported(call, payload) for call in reported], OUR_TOOLS, LOADS)


def _reply(payload: Payload) -> Event:
    text = payload.text("last_assistant_message")
    return adapters.reply_event(payload, text, payload.text("prompt_id"))


def _summary(payload: Payload) -> Event:
    text = payload.text("compact_summary").rpartition("<summary>")[2].partition("</summary>")[0]
    return {"kind": "summary", "text": text, "ref": payload.text("prompt_id")}


_READERS: dict[str, Callable[[Payload], Event | None]] = {
    "SessionStart": _start,
    "SubagentStart": _start,
    "UserPromptSubmit": _prompt,
    "UserPromptExpansion": _command,
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tools,
    "PostToolUseFailure": _after_tools,
    "PostToolBatch": _after_tools,
    "Stop": _reply,
    "PostCompact": _summary,
    "SessionEnd": lambda _: {"kind": "end"},
    "Ping": lambda _: {"kind": "ping"},
}
_IGNORED = ("PreCompact", "SubagentStop", "PermissionRequest", "Notification")


def _session(payload: Payload) -> SessionName:
    return {
        "host": HOST,
        "name": payload.text("session_id", 200) or "unknown",
        "agent": payload.text("agent_id", 100),
        "attended": os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0",
        "traits": CAPABILITIES,
    }


def _is_another_hosts(payload: Payload) -> bool:
    """Copilot, Cursor and Codex can run hooks that were installed for Claude Code."""
    is_copilot = os.environ.get("COPILOT_CLI") == "1" and "timestamp" in payload
    is_codex = os.path.basename(payload.text("transcript_path")).startswith("rollout-")
    return is_copilot or is_codex or "cursor_version" in payload


def envelope_of(payload: Payload) -> Envelope | None:
    """Return the event that a payload reports, or None if it is of no use or not ours."""
    if _is_another_hosts(payload):
        return None
    name = payload.text("hook_event_name", 40)
    if name not in _READERS and name not in _IGNORED:
        raise InvalidInput(f"Claude Code sent the unknown event {name!r}.")
    if name in _IGNORED or (event := _READERS[name](payload)) is None:
        return None
    # `cwd` follows the agent's `cd`, and the project is that of the launch directory.
    directory = os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")
    event["copy"] = os.environ.get("CLAUDE_PLUGIN_ROOT")
    return adapters.envelope("Claude Code", event, directory, _session(payload))


def output_of(payload: Payload, reply: Reply) -> Json:
    """Return what the hook prints. A call of our own tools is allowed, and told its session."""
    name, tool = payload.text("hook_event_name"), payload.text("tool_name")
    if name == "Stop":
        return adapters.hook_output(payload, reply, {}) | adapters.refusal_fields(reply)
    specific = adapters.context_fields(reply)
    if name == "PreToolUse" and tool.startswith(OUR_TOOLS):
        told = adapters.with_session(payload.part("tool_input"), _session(payload))
        specific = {"updatedInput": told}
        if tool.rpartition("__")[2] not in _ASKED_ABOUT:
            specific["permissionDecision"] = "allow"
    return adapters.hook_output(payload, reply, specific | adapters.permission_fields(reply))
