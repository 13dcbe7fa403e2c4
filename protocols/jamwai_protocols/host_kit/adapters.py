"""What the hosts' adapters share: envelopes, events and replies. On the hook's warm path."""

from __future__ import annotations

import os

from jamwai_core.errors import InvalidInput
from jamwai_core.files import switch

from .payloads import Payload, cut
from .typed import typed_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_operations.wire import Envelope, Event, Json, Loads, Reply, SessionName, ToolCall

_LONGEST_PROMPT = 10**8  # before the host's additions are taken out
_ANCESTORS = 4  # a shell or two may stand between a host and its hook


def envelope(title: str, event: Event, directory: str, session: SessionName) -> Envelope:
    """Address an event to its project and session. `title` names the host in an error."""
    if not directory:
        raise InvalidInput(f"{title}'s payload names no directory, so its project is unknown.")
    session["name"] = session["name"] or "unknown"
    return {"event": event, "directory": directory, "session": session}


def start_event(payload: Payload, loads: Loads) -> Event:
    """Return the start of a context. Unless it is resumed or compacted, it is a new one."""
    source = payload.text("source")
    source = source if source in ("resume", "compact") else "new"
    return {"kind": "start", "source": source, "loads": loads}


def typed_prompt(payload: Payload) -> str:
    """Return what the user typed of a payload's `prompt`."""
    return cut(typed_part(payload.text("prompt", _LONGEST_PROMPT)))


def prompt_event(text: str, ref: str, loads: Loads) -> Event | None:
    """Return the event for the user's words, or None if there are none."""
    return {"kind": "prompt", "text": text, "ref": ref, "loads": loads} if text else None


def before_event(call: ToolCall) -> Event | None:
    """Return the event for a call that is about to run, or None if no guard could apply."""
    return {"kind": "before_tool", "call": call} if call["kind"] in ("shell", "edit") else None


def after_event(calls: list[ToolCall], ours: str | tuple[str, ...], loads: Loads) -> Event:
    """Return the event for calls that have run, less those whose names begin with `ours`."""
    theirs = [call for call in calls if not call["name"].startswith(ours)]
    return {"kind": "tools", "calls": theirs, "loads": loads}


def with_session(arguments: Payload, session: SessionName) -> dict[str, object]:
    """Return the arguments for a tool of ours, with one more that tells it who is calling."""
    named = f"{session['host']} {session['name']} {session.get('agent', '')}"
    return {**arguments.fields, "jamwai_session": named}


def reply_event(payload: Payload, text: str, ref: str) -> Event:
    """Return the end of a turn. It is sent even if the agent said nothing."""
    continued = payload.is_set("stop_hook_active")
    return {"kind": "reply", "text": text, "ref": ref, "continued": continued}


def context_fields(reply: Reply) -> dict[str, object]:
    """Return the field that gives the model a reply's context, if it has any."""
    return {"additionalContext": reply["context"]} if reply.get("context") else {}


def permission_fields(reply: Reply) -> dict[str, object]:
    """Return the fields that carry a reply's decision, if it has one."""
    if not (decision := reply.get("decision")):
        return {}
    return {
        "permissionDecision": decision["verdict"],
        "permissionDecisionReason": decision["reason"],
    }


def refusal_fields(reply: Reply) -> dict[str, object]:
    """Return the fields that refuse the end of a turn, if the reply does."""
    decision = reply.get("decision")
    return {"decision": "block", "reason": decision["reason"]} if decision else {}


def hook_output(payload: Payload, reply: Reply, specific: dict[str, object]) -> Json:
    """Return a reply in the shape that Claude Code, Codex and Gemini CLI read."""
    output: dict[str, object] = {}
    if specific:
        name = payload.text("hook_event_name")
        output["hookSpecificOutput"] = {"hookEventName": name, **specific}
    if reply.get("notice"):
        output["systemMessage"] = reply["notice"]
    return output


def is_attended(program: str) -> bool:
    """Return whether a person is typing, for a host that does not say.

    Nobody is in CI, or if the host was started with `--prompt`, which only Linux shows a hook.
    """
    flags = {word.partition("=")[0] for word in _command_line(program)}
    return not (switch("CI") or flags & {"-p", "--prompt"})


def _command_line(program: str) -> list[str]:
    """Return the words with which the program above this hook was started, if they show."""
    process = os.getppid()
    for _ in range(_ANCESTORS):
        try:
            with open(f"/proc/{process}/cmdline", "rb") as file:
                words = os.fsdecode(file.read()).split("\0")
            with open(f"/proc/{process}/stat", "rb") as file:
                process = int(file.read().rpartition(b")")[2].split()[1])
        except OSError:
            break
        programs = [word for word in words if not word.startswith("-")][:2]  # `node` may be first
        if any(os.path.basename(word) in (program, f"{program}.js") for word in programs):
            return words
    return []
