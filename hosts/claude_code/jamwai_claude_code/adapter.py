"""Claude Code's hook payloads as neutral events, and the replies as its hook output. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.errors import InvalidInput
from jamwai_protocols.delivery import cut

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_protocols.client import Json

HOST = "claude-code"
OUR_TOOLS = ("mcp__plugin_jamwai_jamwai__", "mcp__jamwai__")
_ASKED_ABOUT = ("forget", "export_memory")
_LOADS = [["CLAUDE.md", "AGENTS.md"], [".claude/CLAUDE.md"], [".claude/rules/**/*.md"]]
_NOT_TYPED = (
    "<task-notification>",
    "<command-",
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<teammate-message",
)
_TARGETS = ("command", "file_path", "notebook_path", "path", "pattern", "url")
_SOURCES = {"resume": "resume", "compact": "compact"}
_IGNORED = ("SessionEnd", "PreCompact", "SubagentStop", "PermissionRequest", "Notification")
_REFUSALS = (
    "<tool_use_error>",
    "Claude requested permissions",
    "The user doesn't want to proceed",
    "Permission to use",
)


def is_typed(prompt: str) -> bool:
    """Whether these are the user's own words, and not a notification or a slash command."""
    text = prompt.lstrip()
    first = text[:200].split(maxsplit=1)[0] if text else ""
    return (
        bool(text)
        and not text.startswith(_NOT_TYPED)
        and not (first.startswith("/") and "/" not in first[1:])
    )


def tool_call(ref: object, name: object, given: object, error: str | None) -> Json:
    """Only the command or the path is kept: the rest may be a whole file."""
    fields = given if isinstance(given, dict) else {}
    target = next(
        (cut(fields[key])[:8000] for key in _TARGETS if isinstance(fields.get(key), str)), ""
    )
    return {
        "ref": cut(ref),
        "tool": cut(name) or "tool",
        "target": target,
        "error": error and error_text(error),
    }


def error_text(error: str) -> str:
    whole = (
        error
        if len(error) < 40_000
        else f"{error[:20_000]}\n{error[-20_000:].partition(chr(10))[2]}"
    )
    return whole.replace("<tool_use_error>", "").replace("</tool_use_error>", "")


def summary_text(text: str) -> str:
    return text.rpartition("<summary>")[2].partition("</summary>")[0]


def _reported(call: Json, error: object = None) -> Json:
    response = call.get("tool_response")
    if (
        error is None
        and isinstance(response, str)
        and response.startswith((*_REFUSALS, "Exit code "))
    ):
        error = response
    return tool_call(
        call.get("tool_use_id"),
        call.get("tool_name"),
        call.get("tool_input"),
        None if error is None else str(error) or "failed",
    )


def _details(name: str, payload: Json) -> Json | None:
    ref = cut(payload.get("prompt_id"))
    if name in ("SessionStart", "SubagentStart"):
        return {
            "kind": "start",
            "source": _SOURCES.get(cut(payload.get("source")), "new"),
            "loads": _LOADS,
        }
    if name == "UserPromptSubmit":
        if not isinstance(payload.get("prompt"), str):
            raise InvalidInput("Claude Code's UserPromptSubmit payload has no prompt.")
        text = cut(payload["prompt"])
        return (
            {"kind": "prompt", "text": text, "ref": ref, "loads": _LOADS}
            if is_typed(text)
            else None
        )
    if name == "UserPromptExpansion":
        plugin, _, command = cut(payload.get("command_name")).partition(":")
        return (
            {"kind": "command", "name": command, "text": cut(payload.get("command_args"))}
            if plugin == "jamwai"
            else None
        )
    if name in ("PostToolUse", "PostToolUseFailure", "PostToolBatch"):
        if payload.get("is_interrupt"):
            return None
        calls = [_reported(one, one.get("error")) for one in payload.get("tool_calls", [payload])]
        return {
            "kind": "tools",
            "calls": [one for one in calls if not one["tool"].startswith(OUR_TOOLS)],
        }
    if name == "Stop":
        return {"kind": "reply", "text": cut(payload.get("last_assistant_message")), "ref": ref}
    if name == "PostCompact":
        return {
            "kind": "summary",
            "text": summary_text(cut(payload.get("compact_summary"))),
            "ref": ref,
        }
    if name == "Ping":
        return {"kind": "ping"}
    if name not in (*_IGNORED, "PreToolUse"):
        raise InvalidInput(f"Claude Code sent the unknown event {name[:40]!r}.")
    return None


def _session(payload: Json) -> Json:
    attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"
    name = cut(payload.get("session_id"))[:200] or "unknown"
    return {
        "host": HOST,
        "name": name,
        "agent": cut(payload.get("agent_id"))[:100],
        "attended": attended,
    }


def event_of(payload: Json) -> Json | None:
    details = _details(cut(payload.get("hook_event_name")), payload)
    if details is None:
        return None
    # `cwd` follows the agent's `cd`, and the project is that of the launch directory.
    directory = os.environ.get("CLAUDE_PROJECT_DIR") or cut(payload.get("cwd"))
    if not directory:
        raise InvalidInput("Claude Code's payload names no directory, so its project is unknown.")
    return {
        **details,
        "directory": directory,
        "session": _session(payload),
        "copy": os.environ.get("CLAUDE_PLUGIN_ROOT"),
    }


def output_of(payload: Json, reply: Json) -> Json:
    name, tool = payload.get("hook_event_name"), cut(payload.get("tool_name"))
    specific: Json = {"additionalContext": reply["context"]} if reply.get("context") else {}
    if name == "PreToolUse" and tool.startswith(OUR_TOOLS):
        session = _session(payload)
        named = f"{HOST} {session['name']} {session['agent']}"
        specific = {"updatedInput": {**payload.get("tool_input", {}), "jamwai_session": named}}
        if tool.rpartition("__")[2] not in _ASKED_ABOUT:
            specific["permissionDecision"] = "allow"
    output: Json = {"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {}
    return {**output, "systemMessage": reply["notice"]} if reply.get("notice") else output
