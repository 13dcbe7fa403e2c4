"""What the bridge forwards, as events. On the hook's warm path."""

from __future__ import annotations

from jamwai_core.errors import InvalidInput, JamwaiError
from jamwai_protocols import payloads
from jamwai_protocols.payloads import Payload
from jamwai_protocols.typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from jamwai_core.history.capture import ToolKind
    from jamwai_protocols.wire import Envelope, Event, Json, Reply, ToolCall, Traits

HOST = "opencode"
PROJECT_VARIABLE = ""  # it starts its programs in the project
TRAITS: Traits = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": False,
    "context_before_tool": False,
    "follows_includes": False,
}
OUR_TOOLS = "jamwai_"
LOADS = [["AGENTS.md", "CLAUDE.md"]]
_KINDS: dict[str, ToolKind] = {
    "bash": "shell",
    "read": "read",
    "edit": "edit",
    "write": "edit",
    "multiedit": "edit",
    "apply_patch": "edit",
    "grep": "search",
    "glob": "search",
    "list": "search",
    "webfetch": "web",
    "websearch": "web",
}
_LONGEST_PATCH = 10_000_000


def unquoted(text: str) -> str:
    """`opencode run "two words"` keeps the quotes."""
    inner = text[1:-1]
    wrapped = inner and text[0] == text[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if wrapped else text


def tool_call(session: str, call: Payload) -> ToolCall:
    """`call` has the bridge's names: tool, callID, args, and if it failed, error and exit."""
    name, ref, arguments = call.text("tool"), call.text("callID"), call.part("args")
    error = None if call.shown("error") is None else call.text("error")
    if error is not None:
        error = (
            f"Exit code {call.shown('exit')}\n{error}" if call.is_set("exit") else error or "failed"
        )
    patched = payloads.patched_paths(arguments.text("patchText", _LONGEST_PATCH))
    found = payloads.tool_call(
        _KINDS.get(name, "other"),
        name,
        ref=ref and f"{session} {ref}",  # some providers number each session's calls from 0
        command=arguments.command(),
        paths=[arguments.first("filePath", "path"), *patched],
        subject=arguments.first("pattern", "url"),
        error=error,
        folder=arguments.first("workdir"),
    )
    if error and error.startswith("The user rejected permission"):
        found["error"], _, said = error.partition("with the following feedback:")
        found["rejected"], found["said"] = True, said.strip()
    return found


def _typed(payload: Payload) -> str:
    text = payload.text("text")
    return unquoted(text.strip()) if payload.is_set("headless") else text


def _start(payload: Payload) -> Event:
    return {"kind": "start", "source": payload.text("source"), "loads": LOADS}


def _prompt(payload: Payload) -> Event | None:
    text = typed_part(_typed(payload))
    if payload.is_set("child") or not text.strip():  # a child session's is one agent's to another
        return None
    return {"kind": "prompt", "text": text, "ref": payload.text("id"), "loads": LOADS}


def _command(payload: Payload) -> Event | None:
    name = payload.text("name")
    if name:
        return {"kind": "command", "name": name, "text": _typed(payload)}
    request = f"/{payload.text('foreign', 100)} {payload.text('text')}"
    as_typed = Payload({**payload.fields, "text": request})
    return _prompt(as_typed) if payload.is_set("foreign") else None


def _after_tool(payload: Payload) -> Event:
    call = tool_call(payload.text("sessionID"), payload)
    calls = [] if call["name"].startswith(OUR_TOOLS) else [call]
    return {"kind": "tools", "calls": calls, "loads": LOADS}


def _before_tool(payload: Payload) -> Event | None:
    call = tool_call(payload.text("sessionID"), payload)
    return {"kind": "before_tool", "call": call} if call["kind"] in ("shell", "edit") else None


def _said(payload: Payload) -> Event | None:
    text = payload.text("text")
    if payload.is_set("child") or not text.strip():
        return None
    if payload.text("event") == "summary":
        return {"kind": "summary", "text": text, "ref": payload.text("id")}
    return {"kind": "reply", "text": text, "ref": payload.text("id")}


def _failure(payload: Payload) -> None:
    hook, error = payload.text("hook"), payload.text("error")
    raise JamwaiError(f"The OpenCode plugin failed in {hook} ({error}).")


_READERS: dict[str, Callable[[Payload], Event | None]] = {
    "start": _start,
    "prompt": _prompt,
    "command": _command,
    "before_tool": _before_tool,
    "tool": _after_tool,
    "reply": _said,
    "summary": _said,
    "failure": _failure,
    "ping": lambda _: {"kind": "ping"},
}


def envelope_of(payload: Payload) -> Envelope | None:
    name = payload.text("event", 40)
    if name not in _READERS:
        raise InvalidInput(
            f"The OpenCode plugin sent the unknown event {name!r}. Run `jamwai setup` again."
        )
    if (event := _READERS[name](payload)) is None:
        return None
    if not (directory := payload.text("directory")):
        raise InvalidInput("OpenCode's payload names no directory, so its project is unknown.")
    own = payload.text("sessionID", 200) or "unknown"
    return {
        "event": event,
        "directory": directory,
        "session": {
            "host": HOST,
            # A child session is a sub-agent of its root's, whose lifted guards hold for it too.
            "name": payload.text("root", 200) or own,
            "agent": own if payload.is_set("child") else "",
            "attended": not payload.is_set("headless"),
            "traits": TRAITS,
        },
    }


def output_of(payload: Payload, reply: Reply) -> Json:
    return {name: value for name, value in reply.items() if value}
