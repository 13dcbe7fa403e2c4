"""Codex's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import json

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads
from jamwai_protocols.payloads import cut, field
from jamwai_protocols.typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_protocols.wire import Envelope, Event, Json, Reply, ToolCall, Traits

HOST = "codex"
PROJECT_VARIABLE = ""  # it starts its programs in the project
TRAITS: Traits = {
    "context_limit": 9900,
    "counts_in": "utf-8",
    "can_ask": False,  # its `ask` lets the call run
    "context_before_tool": True,
    "follows_includes": False,
}
OUR_TOOLS = "mcp__jamwai__"
LOADS = [["AGENTS.override.md", "AGENTS.md"]]
_WITH_CONTEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse")


def tool_call(ref: str, name: str, command: str, error: str | None, folder: str = "") -> ToolCall:
    if name == "apply_patch":
        paths = payloads.patched_paths(command)
        return payloads.tool_call("edit", name, ref=ref, paths=paths, error=error, folder=folder)
    if name == "Bash":
        return payloads.tool_call(
            "shell", name, ref=ref, command=command, error=error, folder=folder
        )
    return payloads.tool_call("mcp" if name.startswith("mcp__") else "other", name, ref=ref)


def failure(item: Json) -> str | None:
    """Return the error of a transcript's `CommandExecution`."""
    code = item.get("exit_code")
    return f"Exit code {code}\n{cut(item.get('aggregated_output'))}" if code else None


def _recorded_failure(payload: Json) -> str | None:
    """A payload has no sign of failure, but the transcript has the exit code already."""
    ref = cut(payload.get("tool_use_id"))
    for line in payloads.last_lines(cut(payload.get("transcript_path"))):
        if ref.encode() in line and b'"CommandExecution"' in line and line.startswith(b"{"):
            try:
                return failure(json.loads(line)["payload"]["item"])
            except (ValueError, LookupError):
                continue
    return None


def _call(payload: Json, *, done: bool) -> ToolCall:
    name = cut(payload.get("tool_name"))
    return tool_call(
        cut(payload.get("tool_use_id")),
        name,
        field(payload.get("tool_input"), "command", limit=payloads.LONGEST_COMMAND),
        _recorded_failure(payload) if done and name == "Bash" else None,
        cut(payload.get("workspace_cwd")),
    )


def _event(name: str, payload: Json) -> Event | None:
    ref, source = cut(payload.get("turn_id")), cut(payload.get("source"))
    if name in ("SessionStart", "SubagentStart"):
        source = source if source in ("resume", "compact") else "new"
        return {"kind": "start", "source": source, "loads": LOADS}
    if name == "UserPromptSubmit":  # with an agent's id, it is a sub-agent's task
        text = "" if payload.get("agent_id") else cut(typed_part(cut(payload.get("prompt"), 10**7)))
        return {"kind": "prompt", "text": text, "ref": ref, "loads": LOADS} if text else None
    if name == "PreToolUse":
        call = _call(payload, done=False)
        return {"kind": "before_tool", "call": call} if call["kind"] in ("shell", "edit") else None
    if name == "PostToolUse":
        call = _call(payload, done=True)
        calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
        return {"kind": "tools", "calls": calls, "loads": LOADS}
    if name == "Stop":
        return {"kind": "reply", "text": cut(payload.get("last_assistant_message")), "ref": ref}
    return {"kind": "ping"} if name == "Ping" else None


def _is_scripted(payload: Json) -> bool:
    try:
        with open(cut(payload.get("transcript_path")), "rb") as file:
            return b'"codex_exec"' in file.read(2000)
    except (OSError, ValueError):
        return not payloads.is_attended()


def envelope_of(payload: Json) -> Envelope | None:
    if (event := _event(cut(payload.get("hook_event_name"), 40), payload)) is None:
        return None
    if not (directory := cut(payload.get("cwd"))):
        raise InvalidInput("Codex's payload names no directory, so its project is unknown.")
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            "name": cut(payload.get("session_id"), 200) or "unknown",
            "agent": cut(payload.get("agent_id"), 100),
            "attended": not _is_scripted(payload),
            "traits": TRAITS,
        },
    }


def output_of(payload: Json, reply: Reply) -> Json:
    """One key that Codex does not know would void all of it."""
    name, specific = payload.get("hook_event_name"), {}
    if reply.get("context") and name in _WITH_CONTEXT:
        specific["additionalContext"] = reply["context"]
    if decision := reply.get("decision"):
        specific.update(permissionDecision="deny", permissionDecisionReason=decision["reason"])
    output: Json = {"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {}
    return {**output, "systemMessage": reply["notice"]} if reply.get("notice") else output
