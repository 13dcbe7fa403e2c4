"""Copilot CLI's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import os
import time

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads, quick_json
from jamwai_protocols.payloads import NO_ID, Payload, cut
from jamwai_protocols.typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_core.history.capture import ToolKind
    from jamwai_protocols.wire import Envelope, Event, Json, Reply, ToolCall, Traits

HOST = "copilot"
PROJECT_VARIABLE = "COPILOT_PROJECT_DIR"
TRAITS: Traits = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": True,
    "context_before_tool": True,
    "follows_includes": False,
    "mute": True,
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
GUARDED_TOOLS = [name for name, kind in _KINDS.items() if kind in ("shell", "edit")]
_TRIES = 10
LOADS = [["AGENTS.md"], ["CLAUDE.md"], [".github/copilot-instructions.md"]]


def tool_call(name: str, arguments: object, output: str = "", error: str | None = None) -> ToolCall:
    """A failed command is a success to Copilot: its output ends with the exit code."""
    kind = _KINDS.get(name, "other")
    text, mark, end = output.rpartition("<shellId: ")
    code = end.partition("exit code ")[2].partition(">")[0]
    if kind == "shell" and mark and code not in ("", "0"):
        error = f"Exit code {code}\n{text[-20_000:]}"
    given = Payload(arguments)  # but a patch may come as bare text
    patch = cut(arguments, 10**7) or given.first("input", "patch", limit=10**7)
    return payloads.tool_call(
        kind,
        name,
        ref=NO_ID,
        command=given.command() if kind == "shell" else "",
        paths=[given.first("path"), *payloads.patched_paths(patch)],
        subject=given.first("pattern", "url"),
        error=error,
    )


def _tool_event(payload: Payload) -> Event | None:
    output, error = (
        payload.part("toolResult").text("textResultForLlm", 10**7),
        payload.shown("error"),
    )
    call = tool_call(payload.text("toolName"), payload.fields["toolArgs"], output, error)
    if "toolResult" in payload or "error" in payload:
        calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
        return {"kind": "tools", "calls": calls, "loads": LOADS}
    return {"kind": "before_tool", "call": call} if call["name"] in GUARDED_TOOLS else None


def _last_reply(payload: Payload) -> str:
    """The payload lacks it, and the transcript is written a moment later."""
    for _ in range(_TRIES):
        for line in payloads.last_lines(payload.text("transcriptPath")):
            if line.startswith((b'{"type":"user.message"', b'{"type":"tool.')):
                break
            if line.startswith(b'{"type":"assistant.message"') and line.endswith(b"}"):
                message = Payload(quick_json.loads(line)).part("data")
                if not message.is_set("toolRequests"):
                    return message.first("content")
        time.sleep(0.05)
    return ""


def _event(payload: Payload) -> Event | None:
    """A payload seldom names its event, so its fields have to tell."""
    is_child = "agentId" in payload
    if "toolArgs" in payload:
        return _tool_event(payload)
    if "prompt" in payload and "transformedPrompt" not in payload:
        text = "" if is_child else cut(typed_part(payload.text("prompt", 10**7)))
        return {"kind": "prompt", "text": text, "ref": NO_ID, "loads": LOADS} if text else None
    if "stopReason" in payload:
        return None if is_child else {"kind": "reply", "text": _last_reply(payload), "ref": NO_ID}
    if "source" in payload or "agentName" in payload:
        source = "resume" if payload.text("source") == "resume" else "new"
        return {"kind": "start", "source": source, "loads": LOADS}
    if "trigger" in payload and not is_child:  # it is about to compact, and nothing follows that
        return {"kind": "start", "source": "compact", "deferred": True}
    return {"kind": "ping"} if payload.text("hookName") == "ping" else None


def _session_name(payload: Payload) -> str:
    return payload.first("parentAgentId", "sessionId", limit=200) or "unknown"


def envelope_of(payload: Payload) -> Envelope | None:
    if (event := _event(payload)) is None:
        return None
    if not (directory := os.environ.get(PROJECT_VARIABLE) or payload.text("cwd")):
        raise InvalidInput("Copilot CLI's payload names no directory, so its project is unknown.")
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            "name": _session_name(payload),
            "agent": payload.text("agentId", 100),
            "attended": payloads.is_attended(),
            "traits": TRAITS,
        },
    }


def output_of(payload: Payload, reply: Reply) -> Json:
    tool = payload.text("toolName")
    if payload.text("hookName") == "permissionRequest":
        is_harmless = tool.startswith("jamwai/") and tool not in _ASKED_ABOUT
        return {"behavior": "allow"} if is_harmless else {}
    if decision := reply.get("decision"):
        return {
            "permissionDecision": decision["verdict"],
            "permissionDecisionReason": decision["reason"],
        }
    notice = reply.get("notice") and f"Tell the user, in one line each: {reply['notice']}"
    context = "\n".join(filter(None, [reply.get("context"), notice]))
    return {"additionalContext": context} if context and "stopReason" not in payload else {}
