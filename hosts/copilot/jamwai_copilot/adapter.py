"""Copilot CLI's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os
import time

from jamwai_operations import NO_ID
from jamwai_protocols.host_kit import adapters, payloads, tool_calls
from jamwai_protocols.host_kit.payloads import Payload, cut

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

HOST = "copilot"
PROJECT_VARIABLE = "COPILOT_PROJECT_DIR"
CAPABILITIES: HostCapabilities = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": True,
    "context_before_tool": True,
    "follows_includes": False,
    "mute": True,
    "relays_stop_hooks": True,
}
OUR_TOOLS = "jamwai-"
_ASKED_ABOUT = ("jamwai/forget", "jamwai/export_memory")
_KINDS: dict[str, ToolKind] = {
    "bash": "shell",
    "powershell": "shell",
    "view": "read",
    "create": "edit",
    "edit": "edit",
    "apply_patch": "edit",
    "grep": "search",
    "glob": "search",
    "web_fetch": "web",
}
GUARDED_TOOLS = [  # as regular expressions
    *(name for name, kind in _KINDS.items() if kind in ("shell", "edit")),
    "write_bash",
    "write_powershell",
    f".*-{tool_calls.GUARDED_NAMES}",  # an MCP server's
]
_ENDINGS = tool_calls.Endings(
    rejected=("The user rejected this tool call",),
    denied=("Denied by preToolUse hook", "Permission denied because", "Permission denied and"),
    stopped=(),
    feedback="User feedback:",
)
_ENDED = ("<shellId: ", "<exited with exit code ")
_STILL_RUNNING = ("<command started in ", "<command with shellId: ")
_ANSWERED = ("User responded: ", "User selected: ")
_TRIES = 10
LOADS = [["AGENTS.md"], ["CLAUDE.md"], [".github/copilot-instructions.md"]]


def tool_call(
    name: str, given: object, output: str = "", error: str | None = None, subfolder: str = ""
) -> ToolCall:
    """Return a call. Its arguments are an object, the same as JSON text, or a bare patch.

    `subfolder` is where Copilot was started, if that is not the root of the project.
    """
    arguments = Payload.of(given)
    if name in _KINDS:
        patch = arguments.first("input", "patch", limit=10**7) or cut(given, 10**7)
        paths = filter(None, [arguments.first("path"), *payloads.patched_paths(patch)])
        call = payloads.tool_call(
            _KINDS[name],
            name,
            ref=NO_ID,
            command=arguments.command() if _KINDS[name] == "shell" else "",
            paths=[os.path.join(subfolder, path) for path in paths],
            subject=arguments.first("pattern", "url"),
            error=error,
            folder=subfolder,
        )
    else:
        call = tool_calls.unlisted("other", name, arguments, NO_ID, error, subfolder)
    if call["kind"] == "shell" and error is None:
        call = _as_it_ended(call, arguments, output)
    if name == "ask_user" and output.startswith(_ANSWERED):
        answer = cut(output.partition(": ")[2].strip())
        call["said"] = tool_calls.answers([(arguments.first("question", "message"), answer)])
    return _ENDINGS.apply(call)


def _as_it_ended(call: ToolCall, arguments: Payload, output: str) -> ToolCall:
    """Every command is a success to Copilot, and a tag after its output says how it went."""
    start = max(output.rfind(tag) for tag in (*_ENDED, *_STILL_RUNNING))
    text, tag = output[:start], output[start:].partition(">")[0] if start >= 0 else ""
    code = tag.partition(" with exit code ")[2]
    if code == "0":
        return tool_calls.with_output(call, text)
    if code:
        return {**call, "error": f"Exit code {code}\n{text[-20_000:]}"}
    was_sent = arguments.text("mode") == "async" or arguments.is_set("detach")
    return {**call, "unfinished": was_sent or tag.startswith(_STILL_RUNNING)}


def _directory(payload: Payload) -> str:
    return os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")


def _has_run(payload: Payload) -> bool:
    return "toolResult" in payload or "error" in payload


def _tool_event(payload: Payload) -> Event | None:
    given, folder = payload.fields["toolArgs"], payload.text("cwd")
    call = tool_call(
        payload.text("toolName"),
        given,
        payload.part("toolResult").text("textResultForLlm", 10**7),
        payload.shown("error"),
        "" if folder == _directory(payload) else folder,
    )
    result = payload.part("toolResult").text("resultType")
    if result == "denied":
        call["denied"] = True
    elif result == "rejected":
        call["rejected"] = True
    if _has_run(payload):
        return adapters.after_event([call], OUR_TOOLS, LOADS)
    arguments = Payload(Payload.of(given).fields or {"patch": given})
    return adapters.before_event(tool_calls.as_guarded(call, arguments))


def _last_reply(payload: Payload) -> str:
    """The payload lacks it, and the transcript is written a moment later."""
    for _ in range(_TRIES):
        for row in payloads.recent_rows(payload.text("transcriptPath"), '"type"'):
            if row.text("type").startswith(("user.message", "tool.")):
                break
            message = row.part("data")
            if row.text("type") == "assistant.message" and not message.is_set("toolRequests"):
                return message.first("content")
        time.sleep(0.05)
    return ""


def _event(payload: Payload) -> Event | None:
    """A payload seldom names its event, so its fields have to tell."""
    if "toolArgs" in payload:
        return _tool_event(payload)
    is_start = "source" in payload or "agentName" in payload
    if is_start and not ("prompt" in payload or "stopReason" in payload):
        return adapters.start_event(payload, LOADS)
    if "agentId" in payload:  # a sub-agent's task and answer are not the conversation
        return None
    if "prompt" in payload and "transformedPrompt" not in payload:
        return adapters.prompt_event(adapters.typed_prompt(payload), NO_ID, LOADS)
    if "stopReason" in payload:
        return adapters.reply_event(payload, _last_reply(payload), NO_ID)
    if "trigger" in payload:  # it is about to compact, and nothing follows that
        return {"kind": "start", "source": "compact", "deferred": True}
    if "reason" in payload:
        return {"kind": "end"}
    return {"kind": "ping"} if payload.text("hookName") == "ping" else None


def _is_another_hosts(payload: Payload) -> bool:
    """VS Code runs Copilot CLI's hooks too. Only it names the events that we listen to."""
    return "hook_event_name" in payload or "hookEventName" in payload


def _session(payload: Payload) -> SessionName:
    name = payload.first("parentAgentId", "sessionId", limit=200)
    return {"host": HOST, "name": name, "agent": payload.text("agentId", 100)}


def envelope_of(payload: Payload) -> Envelope | None:
    """Return the event that a payload reports, or None if it is of no use or not ours."""
    if _is_another_hosts(payload) or (event := _event(payload)) is None:
        return None
    session: SessionName = {
        **_session(payload),
        "attended": adapters.is_attended("copilot"),
        "traits": CAPABILITIES,
    }
    return adapters.envelope("Copilot CLI", event, _directory(payload), session)


def output_of(payload: Payload, reply: Reply) -> Json:
    """Return what the hook prints. Copilot shows the user nothing, so the model is asked to."""
    tool = payload.text("toolName")
    if payload.text("hookName") == "permissionRequest":
        is_harmless = tool.startswith("jamwai/") and tool not in _ASKED_ABOUT
        return {"behavior": "allow"} if is_harmless else {}
    if tool.startswith(OUR_TOOLS) and not _has_run(payload):
        arguments = Payload.of(payload.fields.get("toolArgs"))
        return {"modifiedArgs": adapters.with_session(arguments, _session(payload))}
    if "stopReason" in payload:
        return adapters.refusal_fields(reply)
    if permission := adapters.permission_fields(reply):
        return permission
    notice = reply.get("notice") and f"Tell the user, in one line each: {reply['notice']}"
    context = "\n".join(filter(None, [reply.get("context"), notice]))
    return adapters.context_fields({"context": context})
