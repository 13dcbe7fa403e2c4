"""What the bridge forwards, as events. On the hook's warm path."""

from __future__ import annotations

from jamwai_core.errors import InvalidInput, JamwaiError
from jamwai_protocols.host_kit import adapters, payloads, tool_calls
from jamwai_protocols.host_kit.payloads import Payload
from jamwai_protocols.host_kit.typed import typed_part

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

HOST = "opencode"
PROJECT_VARIABLE = ""  # it starts its programs in the project
CAPABILITIES: HostCapabilities = {
    "context_limit": None,
    "counts_in": "utf-16",
    "can_ask": False,
    "context_before_tool": False,
    "follows_includes": False,
    "cannot_refuse": True,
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
_ENDINGS = tool_calls.Endings(
    rejected=("The user rejected permission", "The user dismissed this question"),
    denied=("The user has specified a rule which prevents",),
    stopped=("Tool execution aborted",),
    feedback="with the following feedback:",
)


def unquoted(text: str) -> str:
    """`opencode run "two words"` keeps the quotes."""
    inner = text[1:-1]
    wrapped = inner and text[0] == text[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if wrapped else text


def tool_call(session: str, call: Payload) -> ToolCall:
    """Return a call, given the bridge's tool, callID, args, error, exit, output and answers.

    A command whose `exit` is null was ended before it had a status, as by its time-out.
    """
    name, ref, arguments = call.text("tool"), call.text("callID"), call.part("args")
    error = None if call.shown("error") is None else call.text("error")
    if error is not None:
        error = (
            f"Exit code {call.shown('exit')}\n{error}" if call.is_set("exit") else error or "failed"
        )
    ref = ref and f"{session} {ref}"  # some providers number each session's calls from 0
    if name in _KINDS:
        patched = payloads.patched_paths(arguments.text("patchText", _LONGEST_PATCH))
        found = payloads.tool_call(
            _KINDS[name],
            name,
            ref=ref,
            command=arguments.command(),
            paths=[arguments.first("filePath", "path"), *patched],
            subject=arguments.first("pattern", "url"),
            error=error,
            folder=arguments.first("workdir"),
        )
    else:
        found = tool_calls.unlisted("other", name, arguments, ref, error)
    if name == "bash" and error is None and "exit" in call and call.shown("exit") is None:
        found["unfinished"] = True
    if "output" in call:
        found = tool_calls.with_output(found, call.text("output", 10**7))
    if name == "question":
        found["said"] = tool_calls.quoted_answers(call.text("answers"))
    return _ENDINGS.apply(found)


def _typed(payload: Payload) -> str:
    text = payload.text("text")
    return unquoted(text.strip()) if payload.is_set("headless") else text


def _start(payload: Payload) -> Event:
    return {"kind": "start", "source": payload.text("source"), "loads": LOADS}


def _prompt(payload: Payload) -> Event | None:
    if payload.is_set("child"):  # a child session's prompt is one agent's to another
        return None
    return adapters.prompt_event(typed_part(_typed(payload)), payload.text("id"), LOADS)


def _command(payload: Payload) -> Event | None:
    name = payload.text("name")
    if name:
        return {"kind": "command", "name": name, "text": _typed(payload)}
    request = f"/{payload.text('foreign', 100)} {payload.text('text')}"
    as_typed = Payload({**payload.fields, "text": request})
    return _prompt(as_typed) if payload.is_set("foreign") else None


def _after_tool(payload: Payload) -> Event:
    return adapters.after_event([tool_call(payload.text("sessionID"), payload)], OUR_TOOLS, LOADS)


def _before_tool(payload: Payload) -> Event | None:
    call = tool_call(payload.text("sessionID"), payload)
    return adapters.before_event(tool_calls.as_guarded(call, payload.part("args")))


def _reply(payload: Payload) -> Event | None:
    if payload.is_set("child"):
        return None
    return adapters.reply_event(payload, payload.text("text"), payload.text("id"))


def _summary(payload: Payload) -> Event | None:
    text = payload.text("text")
    if payload.is_set("child") or not text.strip():
        return None
    return {"kind": "summary", "text": text, "ref": payload.text("id")}


def _end(payload: Payload) -> Event | None:
    return None if payload.is_set("child") else {"kind": "end"}


def _failure(payload: Payload) -> None:
    hook, error = payload.text("hook"), payload.text("error")
    raise JamwaiError(f"The OpenCode plugin failed in {hook} ({error}).")


_READERS: dict[str, Callable[[Payload], Event | None]] = {
    "start": _start,
    "prompt": _prompt,
    "command": _command,
    "before_tool": _before_tool,
    "tool": _after_tool,
    "reply": _reply,
    "summary": _summary,
    "end": _end,
    "failure": _failure,
    "ping": lambda _: {"kind": "ping"},
}


def envelope_of(payload: Payload) -> Envelope | None:
    """Return the event that the bridge reports, or None if it is of no use."""
    name = payload.text("event", 40)
    if name not in _READERS:
        raise InvalidInput(
            f"The OpenCode plugin sent the unknown event {name!r}. Run `jamwai setup` again."
        )
    if (event := _READERS[name](payload)) is None:
        return None
    own = payload.text("sessionID", 200)
    session: SessionName = {
        "host": HOST,
        # A child session is a sub-agent of its root's, whose lifted guards hold for it too.
        "name": payload.text("root", 200) or own,
        "agent": own if payload.is_set("child") else "",
        "attended": not payload.is_set("headless"),
        "traits": CAPABILITIES,
    }
    return adapters.envelope("OpenCode", event, payload.text("directory"), session)


def output_of(payload: Payload, reply: Reply) -> Json:
    """Return the reply as it is, since the bridge is ours."""
    return {name: value for name, value in reply.items() if value}
