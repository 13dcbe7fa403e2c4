"""Codex's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads, quick_json
from jamwai_protocols.payloads import Payload, cut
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


def failure(item: Payload) -> str | None:
    """Return the error of a transcript's `CommandExecution`."""
    if not item.is_set("exit_code"):
        return None
    return f"Exit code {item.shown('exit_code')}\n{item.text('aggregated_output')}"


def _recorded_failure(payload: Payload) -> str | None:
    """A payload has no sign of failure, but the transcript has the exit code already."""
    ref = payload.text("tool_use_id")
    for line in payloads.last_lines(payload.text("transcript_path")):
        if ref.encode() in line and b'"CommandExecution"' in line and line.startswith(b"{"):
            try:
                return failure(Payload(quick_json.loads(line)).part("payload").part("item"))
            except ValueError:
                continue
    return None


def _call(payload: Payload, *, done: bool) -> ToolCall:
    name = payload.text("tool_name")
    return tool_call(
        payload.text("tool_use_id"),
        name,
        payload.part("tool_input").command(),
        _recorded_failure(payload) if done and name == "Bash" else None,
        payload.text("workspace_cwd"),
    )


def _event(name: str, payload: Payload) -> Event | None:
    ref, source = payload.text("turn_id"), payload.text("source")
    if name in ("SessionStart", "SubagentStart"):
        source = source if source in ("resume", "compact") else "new"
        return {"kind": "start", "source": source, "loads": LOADS}
    if name == "UserPromptSubmit":  # with an agent's id, it is a sub-agent's task
        text = "" if payload.is_set("agent_id") else cut(typed_part(payload.text("prompt", 10**7)))
        return {"kind": "prompt", "text": text, "ref": ref, "loads": LOADS} if text else None
    if name == "PreToolUse":
        call = _call(payload, done=False)
        return {"kind": "before_tool", "call": call} if call["kind"] in ("shell", "edit") else None
    if name == "PostToolUse":
        call = _call(payload, done=True)
        calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
        return {"kind": "tools", "calls": calls, "loads": LOADS}
    if name == "Stop":
        return {"kind": "reply", "text": payload.text("last_assistant_message"), "ref": ref}
    return {"kind": "ping"} if name == "Ping" else None


def _is_scripted(payload: Payload) -> bool:
    try:
        with open(payload.text("transcript_path"), "rb") as file:
            return b'"codex_exec"' in file.read(2000)
    except (OSError, ValueError):
        return not payloads.is_attended()


def envelope_of(payload: Payload) -> Envelope | None:
    if (event := _event(payload.text("hook_event_name", 40), payload)) is None:
        return None
    if not (directory := payload.text("cwd")):
        raise InvalidInput("Codex's payload names no directory, so its project is unknown.")
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            "name": payload.text("session_id", 200) or "unknown",
            "agent": payload.text("agent_id", 100),
            "attended": not _is_scripted(payload),
            "traits": TRAITS,
        },
    }


def output_of(payload: Payload, reply: Reply) -> Json:
    """One key that Codex does not know would void all of it."""
    name, specific = payload.text("hook_event_name"), {}
    if reply.get("context") and name in _WITH_CONTEXT:
        specific["additionalContext"] = reply["context"]
    if decision := reply.get("decision"):
        specific.update(permissionDecision="deny", permissionDecisionReason=decision["reason"])
    output: Json = {"hookSpecificOutput": {"hookEventName": name, **specific}} if specific else {}
    return {**output, "systemMessage": reply["notice"]} if reply.get("notice") else output
