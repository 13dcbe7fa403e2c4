"""Codex's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.files import switch
from jamwai_protocols.host_kit import adapters, payloads, tool_calls
from jamwai_protocols.host_kit.payloads import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_operations.wire import (
        Envelope,
        Event,
        HostCapabilities,
        Json,
        Reply,
        SessionName,
        ToolCall,
    )

HOST = "codex"
PROJECT_VARIABLE = ""  # it starts its programs in the project
CAPABILITIES: HostCapabilities = {
    "context_limit": 9900,
    "counts_in": "utf-8",
    "can_ask": False,  # its `ask` lets the call run
    "context_before_tool": True,
    "follows_includes": False,
}
OUR_TOOLS = "mcp__jamwai__"
LOADS = [["AGENTS.override.md", "AGENTS.md"]]
_WITH_CONTEXT = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse")

FAILED_PATCH = "apply_patch verification failed"
_ENDINGS = tool_calls.Endings(
    rejected=("rejected by user", "exec command rejected by user", "patch rejected by user"),
    denied=("Command blocked by PreToolUse hook", "Tool call blocked by PreToolUse hook"),
    stopped=("aborted by user",),
)
_LOOK_BACK = (1 << 18, 1 << 22, 1 << 26)  # bytes of a transcript, the nearest first


def tool_call(
    ref: str, name: str, arguments: Payload, error: str | None, folder: str = ""
) -> ToolCall:
    """Return a call that ran in `folder`. A patch is its `command`, with paths from there."""
    command = arguments.command()
    if name == "apply_patch":
        paths = [os.path.join(folder, path) for path in payloads.patched_paths(command)]
        error = error and error.partition("\n")[0]  # the rest quotes the file
        call = payloads.tool_call("edit", name, ref=ref, paths=paths, error=error, folder=folder)
    elif name == "Bash":
        call = payloads.tool_call(
            "shell", name, ref=ref, command=command, error=error, folder=folder
        )
    elif name.startswith("mcp__"):
        call = tool_calls.unlisted("mcp", name, arguments, ref, error, folder)
    else:
        call = payloads.tool_call("other", name, ref=ref, error=error, folder=folder)
    return _ENDINGS.apply(call)


def as_recorded(call: ToolCall, record: Payload) -> ToolCall:
    """Return a command with the outcome that the transcript's record of its end gives."""
    if record.text("status") == "declined":
        return {**call, "rejected": True}
    if (code := record.shown("exit_code")) is None:
        return {**call, "unfinished": True}
    if record.is_set("exit_code"):
        return {**call, "error": f"Exit code {code}\n{record.text('aggregated_output')}"}
    return tool_calls.with_output(call, record.text("aggregated_output", 10**7))


def answers(arguments: Payload, result: object) -> str:
    """Return what the user answered to a call of `request_user_input`."""
    given, pairs = Payload.of(result).part("answers"), []
    for asked in arguments.parts("questions"):
        chosen = given.part(asked.text("id")).fields.get("answers")
        if isinstance(chosen, list):
            pairs.append((asked.text("question"), ", ".join(map(str, chosen))))
    return tool_calls.answers(pairs)


def _call(payload: Payload) -> ToolCall:
    ref, name = payload.text("tool_use_id"), payload.text("tool_name")
    return tool_call(ref, name, payload.part("tool_input"), None, payload.text("cwd"))


def _finished(payload: Payload) -> ToolCall:
    """A payload has no sign of failure, but the transcript has the exit code already."""
    call = _call(payload)
    if call["name"] == "request_user_input":
        call["said"] = answers(payload.part("tool_input"), payload.fields.get("tool_response"))
    if call["name"] == "Bash":
        for row in payloads.recent_rows(payload.text("transcript_path"), call["ref"]):
            if (item := row.part("payload").part("item")).text("type") == "CommandExecution":
                return as_recorded(call, item)
        return tool_calls.with_output(call, payload.text("tool_response", 10**7))
    return call


def _failed_patches(payload: Payload) -> list[ToolCall]:
    """A patch that fails fires no event, so the turn's next call reports it."""
    path, errors, calls = payload.text("transcript_path"), {}, []
    for row in payloads.recent_rows(path, FAILED_PATCH):
        output = row.part("payload")
        turn = output.part("internal_chat_message_metadata_passthrough").text("turn_id")
        if turn == payload.text("turn_id") and output.text("output").startswith(FAILED_PATCH):
            errors[output.text("call_id")] = output.text("output")
    for ref, error in reversed(errors.items()):
        for row in payloads.recent_rows(path, ref):
            if patch := row.part("payload").text("input", payloads.LONGEST_COMMAND):
                arguments, folder = Payload({"command": patch}), _directory(payload)
                calls.append(tool_call(ref, "apply_patch", arguments, error, folder))
    return calls


def _event(name: str, payload: Payload) -> Event | None:
    ref = payload.text("turn_id")
    if name in ("SessionStart", "SubagentStart"):
        return adapters.start_event(payload, LOADS)
    if name == "UserPromptSubmit" and not payload.is_set("agent_id"):  # else a sub-agent's task
        return adapters.prompt_event(adapters.typed_prompt(payload), ref, LOADS)
    if name == "PreToolUse":
        call = tool_calls.as_guarded(_call(payload), payload.part("tool_input"))
        return adapters.before_event(call)
    if name == "PostToolUse":
        calls = [*_failed_patches(payload), _finished(payload)]
        return adapters.after_event(calls, OUR_TOOLS, LOADS)
    if name == "Stop":
        return adapters.reply_event(payload, payload.text("last_assistant_message"), ref)
    if name == "SessionEnd":
        return {"kind": "end"}
    return {"kind": "ping"} if name == "Ping" else None


def _directory(payload: Payload) -> str:
    """Return the session's folder. The `cwd` of a tool's payload is only that of the call."""
    if "tool_name" not in payload:
        return payload.text("cwd")
    path = payload.text("transcript_path")
    for kind in ("turn_context", "session_meta"):  # a session can be resumed in another folder
        for size in _LOOK_BACK:
            for row in payloads.recent_rows(path, f'"{kind}"', size):
                if row.text("type") == kind and (folder := row.part("payload").text("cwd")):
                    return folder
    return payload.first("workspace_cwd", "cwd")


def _is_attended(payload: Payload) -> bool:
    try:
        with open(payload.text("transcript_path"), "rb") as file:
            return b'"codex_exec"' not in file.read(2000)
    except (OSError, ValueError):
        return not switch("CI")


def envelope_of(payload: Payload) -> Envelope | None:
    """Return the event that a payload reports, or None if it is of no use."""
    if (event := _event(payload.text("hook_event_name", 40), payload)) is None:
        return None
    session: SessionName = {
        "host": HOST,
        "name": payload.text("session_id", 200),
        "agent": payload.text("agent_id", 100),
        "attended": _is_attended(payload),
        "traits": CAPABILITIES,
    }
    return adapters.envelope("Codex", event, _directory(payload), session)


def session_in(metadata: Payload) -> SessionName | None:
    """Return the session that Codex names in a call to an MCP server. A sub-agent is a thread."""
    if "x-codex-turn-metadata" not in metadata or not (name := metadata.text("sessionId", 200)):
        return None
    thread = metadata.text("threadId", 100)
    return {"host": HOST, "name": name, "agent": "" if thread == name else thread}


def output_of(payload: Payload, reply: Reply) -> Json:
    """Return what the hook prints. One key that Codex does not know would void all of it."""
    if payload.text("hook_event_name") == "Stop":
        return adapters.hook_output(payload, reply, {}) | adapters.refusal_fields(reply)
    specific = adapters.permission_fields(reply)
    if payload.text("hook_event_name") in _WITH_CONTEXT:
        specific |= adapters.context_fields(reply)
    return adapters.hook_output(payload, reply, specific)
