"""Claude Code's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads
from jamwai_protocols.payloads import Payload, cut
from jamwai_protocols.typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jamwai_core.history.capture import ToolKind
    from jamwai_protocols.wire import Envelope, Event, Json, Reply, SessionName, ToolCall, Traits

HOST = "claude-code"
PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"
TRAITS: Traits = {
    "context_limit": 10_000,
    "counts_in": "utf-16",
    "can_ask": True,
    "context_before_tool": True,
    "follows_includes": True,
}
OUR_TOOLS = ("mcp__plugin_jamwai_jamwai__", "mcp__jamwai__")
_ASKED_ABOUT = ("forget", "export_memory")
LOADS = [["CLAUDE.md", "AGENTS.md"], [".claude/CLAUDE.md"], [".claude/rules/**/*.md"]]

_REJECTED = "The user doesn't want to proceed"
_REFUSALS = (
    "PreToolUse:",
    "<tool_use_error>",
    "Claude requested permissions",
    _REJECTED,
    "Permission to use",
)
_KINDS: dict[str, ToolKind] = {
    "Bash": "shell",
    "PowerShell": "shell",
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
GUARDED_TOOLS = [name for name, kind in _KINDS.items() if kind in ("shell", "edit")]
_ERROR_END = 20_000  # characters, kept of each end of a long error


def tool_call(
    ref: str, name: str, arguments: Payload, error: str | None, folder: str = "", result: str = ""
) -> ToolCall:
    rejected, said = bool(error and error.startswith(_REJECTED)), ""
    if error and rejected:
        error, _, said = error.partition("the user said:")
    elif name == "AskUserQuestion" and not error:
        import re  # slow to load, and seldom needed

        answers = re.findall(
            r'(?s)"((?:(?!"=").){1,500}?)"="(.*?)"(?=, "|\.? |\.?\s*$)', result[:20_000]
        )
        said = "\n".join(f"{answer} (asked: “{question}”)" for question, answer in answers)
    call = payloads.tool_call(
        "mcp" if name.startswith("mcp__") else _KINDS.get(name, "other"),
        name,
        ref=ref,
        command=arguments.command(),
        paths=[arguments.first("file_path", "notebook_path", "path")],
        subject=arguments.first("pattern", "url"),
        error=error and _error_text(error),
        folder=folder,
    )
    call["rejected"], call["said"] = rejected, said.strip()
    return call


def _error_text(error: str) -> str:
    if len(error) >= 2 * _ERROR_END:
        error = error[:_ERROR_END] + "\n" + error[-_ERROR_END:].partition("\n")[2]
    return error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")


def _reported(call: Payload, folder: str) -> ToolCall:
    blocks = "\n".join(block.first("text") for block in call.parts("tool_response"))
    response, error = blocks or call.text("tool_response", 10**7), call.shown("error")
    if error is None and response.startswith((*_REFUSALS, "Exit code ")):
        error = response
    return tool_call(
        call.text("tool_use_id"),
        call.text("tool_name"),
        call.part("tool_input"),
        None if error is None else error or "failed",
        folder,
        response,
    )


def _start(payload: Payload) -> Event:
    source = payload.text("source")
    source = source if source in ("resume", "compact") else "new"
    return {"kind": "start", "source": source, "loads": LOADS}


def _prompt(payload: Payload) -> Event | None:
    if not isinstance(payload.fields.get("prompt"), str):
        raise InvalidInput("Claude Code's UserPromptSubmit payload has no prompt.")
    text, ref = cut(typed_part(payload.text("prompt", 10**8))), payload.text("prompt_id")
    return {"kind": "prompt", "text": text, "ref": ref, "loads": LOADS} if text else None


def _command(payload: Payload) -> Event | None:
    plugin, _, name = payload.text("command_name").partition(":")
    text = payload.text("command_args")
    return {"kind": "command", "name": name, "text": text} if plugin == "jamwai" else None


def _before_tool(payload: Payload) -> Event | None:
    call = _reported(payload, payload.text("cwd"))
    return {"kind": "before_tool", "call": call} if call["kind"] in ("shell", "edit") else None


def _after_tools(payload: Payload) -> Event | None:
    if payload.is_set("is_interrupt"):
        return None
    reported = payload.parts("tool_calls") if "tool_calls" in payload else [payload]
    calls = (_reported(one, payload.text("cwd")) for one in reported)
    return {
        "kind": "tools",
        "calls": [one for one in calls if not one["name"].startswith(OUR_TOOLS)],
        "loads": LOADS,
    }


def _reply(payload: Payload) -> Event:
    text = payload.text("last_assistant_message")
    return {"kind": "reply", "text": text, "ref": payload.text("prompt_id")}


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
    "Ping": lambda _: {"kind": "ping"},
}
_IGNORED = (
    "SessionEnd",
    "PreCompact",
    "SubagentStop",
    "PermissionRequest",
    "Notification",
)


def _session(payload: Payload) -> SessionName:
    return {
        "host": HOST,
        "name": payload.text("session_id", 200) or "unknown",
        "agent": payload.text("agent_id", 100),
        "attended": os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0",
        "traits": TRAITS,
    }


def _is_another_hosts(payload: Payload) -> bool:
    """Copilot, Cursor and Codex can run hooks that were installed for Claude Code."""
    is_copilot = os.environ.get("COPILOT_CLI") == "1" and "timestamp" in payload
    is_codex = os.path.basename(payload.text("transcript_path")).startswith("rollout-")
    return is_copilot or is_codex or "cursor_version" in payload


def envelope_of(payload: Payload) -> Envelope | None:
    if _is_another_hosts(payload):
        return None
    name = payload.text("hook_event_name", 40)
    if name not in _READERS and name not in _IGNORED:
        raise InvalidInput(f"Claude Code sent the unknown event {name!r}.")
    if name in _IGNORED or (event := _READERS[name](payload)) is None:
        return None
    # `cwd` follows the agent's `cd`, and the project is that of the launch directory.
    directory = os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")
    if not directory:
        raise InvalidInput("Claude Code's payload names no directory, so its project is unknown.")
    event["copy"] = os.environ.get("CLAUDE_PLUGIN_ROOT")
    return {"event": event, "directory": directory, "session": _session(payload)}


def output_of(payload: Payload, reply: Reply) -> Json:
    name, tool = payload.text("hook_event_name"), payload.text("tool_name")
    specific: Json = {"additionalContext": reply["context"]} if reply.get("context") else {}
    if name == "PreToolUse" and tool.startswith(OUR_TOOLS):
        session = _session(payload)
        named = f"{HOST} {session['name']} {session['agent']}"
        specific = {"updatedInput": {**payload.part("tool_input").fields, "jamwai_session": named}}
        if tool.rpartition("__")[2] not in _ASKED_ABOUT:
            specific["permissionDecision"] = "allow"
    if decision := reply.get("decision"):
        specific["permissionDecision"] = decision["verdict"]
        specific["permissionDecisionReason"] = decision["reason"]
    output: Json = {"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {}
    return {**output, "systemMessage": reply["notice"]} if reply.get("notice") else output
