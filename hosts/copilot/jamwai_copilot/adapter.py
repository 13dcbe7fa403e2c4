"""Copilot CLI's hook payloads as events, and our replies as its output. On the hook's warm path."""

from __future__ import annotations

import json
import os
import time

from jamwai_core.errors import InvalidInput
from jamwai_protocols import payloads
from jamwai_protocols.payloads import NO_ID, cut, field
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
    patch = cut(arguments, 10**7) or field(arguments, "input", "patch", limit=10**7)
    return payloads.tool_call(
        kind,
        name,
        ref=NO_ID,
        command=payloads.command_of(arguments) if kind == "shell" else "",
        paths=[field(arguments, "path"), *payloads.patched_paths(patch)],
        subject=field(arguments, "pattern", "url"),
        error=error,
    )


def _tool_event(payload: Json) -> Event | None:
    output = field(payload.get("toolResult"), "textResultForLlm", limit=10**7)
    error = str(payload["error"]) if "error" in payload else None
    call = tool_call(cut(payload.get("toolName")), payload["toolArgs"], output, error)
    if "toolResult" in payload or "error" in payload:
        calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
        return {"kind": "tools", "calls": calls, "loads": LOADS}
    return {"kind": "before_tool", "call": call} if call["name"] in GUARDED_TOOLS else None


def _last_reply(payload: Json) -> str:
    """The payload lacks it, and the transcript is written a moment later."""
    for _ in range(_TRIES):
        for line in payloads.last_lines(cut(payload.get("transcriptPath"))):
            if line.startswith((b'{"type":"user.message"', b'{"type":"tool.')):
                break
            if line.startswith(b'{"type":"assistant.message"') and line.endswith(b"}"):
                message = json.loads(line)["data"]
                if not message.get("toolRequests"):
                    return field(message, "content")
        time.sleep(0.05)
    return ""


def _event(payload: Json) -> Event | None:
    """A payload seldom names its event, so its fields have to tell."""
    is_child = "agentId" in payload
    if "toolArgs" in payload:
        return _tool_event(payload)
    if "prompt" in payload and "transformedPrompt" not in payload:
        text = "" if is_child else cut(typed_part(cut(payload["prompt"], 10**7)))
        return {"kind": "prompt", "text": text, "ref": NO_ID, "loads": LOADS} if text else None
    if "stopReason" in payload:
        return None if is_child else {"kind": "reply", "text": _last_reply(payload), "ref": NO_ID}
    if "source" in payload or "agentName" in payload:
        source = "resume" if payload.get("source") == "resume" else "new"
        return {"kind": "start", "source": source, "loads": LOADS}
    if "trigger" in payload and not is_child:  # it is about to compact, and nothing follows that
        return {"kind": "start", "source": "compact", "deferred": True}
    return {"kind": "ping"} if payload.get("hookName") == "ping" else None


def _session_name(payload: Json) -> str:
    return cut(payload.get("parentAgentId") or payload.get("sessionId"), 200) or "unknown"


def envelope_of(payload: Json) -> Envelope | None:
    if (event := _event(payload)) is None:
        return None
    if not (directory := os.environ.get(PROJECT_VARIABLE) or cut(payload.get("cwd"))):
        raise InvalidInput("Copilot CLI's payload names no directory, so its project is unknown.")
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            "name": _session_name(payload),
            "agent": cut(payload.get("agentId"), 100),
            "attended": payloads.is_attended(),
            "traits": TRAITS,
        },
    }


def output_of(payload: Json, reply: Reply) -> Json:
    tool = cut(payload.get("toolName"))
    if payload.get("hookName") == "permissionRequest":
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
