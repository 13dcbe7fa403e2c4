"""What the bridge forwards, as neutral events. On the hook's warm path."""

from __future__ import annotations

from jamwai_core.errors import InvalidInput, JamwaiError
from jamwai_protocols.delivery import cut

TYPE_CHECKING = False
if TYPE_CHECKING:
    from jamwai_protocols.client import Json

HOST = "opencode"
OUR_TOOLS = "jamwai_"
_LOADS = [["AGENTS.md", "CLAUDE.md"]]
_TARGETS = ("command", "filePath", "path", "pattern", "url")


def unquoted(text: str) -> str:
    """`opencode run "two words"` keeps the quotes."""
    inner = text[1:-1]
    wrapped = len(text) > 2 and text[0] == text[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if wrapped else text


def tool_call(
    session: object, ref: object, name: object, given: object, error: object, status: object = None
) -> Json:
    """Only the command or the path is kept: the rest may be a whole file."""
    fields = given if isinstance(given, dict) else {}
    target = next(
        (cut(fields[key])[:8000] for key in _TARGETS if isinstance(fields.get(key), str)), ""
    )
    failure = (
        None
        if error is None
        else f"Exit code {status}\n{cut(error)}"
        if status
        else cut(error) or "failed"
    )
    return {
        "ref": cut(ref)
        and f"{cut(session)} {cut(ref)}",  # some providers number each session's calls from 0
        "tool": cut(name) or "tool",
        "target": target,
        "error": failure,
    }


def _details(name: str, payload: Json) -> Json | None:
    text, ref = cut(payload.get("text")), cut(payload.get("id"))
    if name in ("prompt", "command") and payload.get("headless"):
        text = unquoted(text.strip())
    if name == "start":
        return {"kind": "start", "source": cut(payload.get("source")), "loads": _LOADS}
    if name == "tool":
        call = tool_call(
            *map(payload.get, ("sessionID", "callID", "tool", "args", "error", "exit"))
        )
        return {"kind": "tools", "calls": [] if call["tool"].startswith(OUR_TOOLS) else [call]}
    if name == "command":
        return (
            {"kind": "command", "name": cut(payload["name"]), "text": text}
            if payload.get("name")
            else None
        )
    if name in (
        "prompt",
        "reply",
        "summary",
    ):  # in a child session, these are one agent talking to another
        return (
            None
            if payload.get("child") or not text.strip()
            else {"kind": name, "text": text, "ref": ref, "loads": _LOADS}
        )
    if name == "ping":
        return {"kind": "ping"}
    if name == "failure":
        raise JamwaiError(
            f"The OpenCode plugin failed in {cut(payload.get('hook'))} ({cut(payload.get('error'))})."
        )
    raise InvalidInput(
        f"The OpenCode plugin sent the unknown event {name[:40]!r}. Run `jamwai setup` again."
    )


def event_of(payload: Json) -> Json | None:
    details = _details(cut(payload.get("event")), payload)
    if details is None:
        return None
    if not cut(payload.get("directory")):
        raise InvalidInput("OpenCode's payload names no directory, so its project is unknown.")
    session = {
        "host": HOST,
        "name": cut(payload.get("sessionID"))[:200] or "unknown",
        "attended": not payload.get("headless"),
    }
    return {**details, "directory": payload["directory"], "session": session}


def output_of(payload: Json, reply: Json) -> Json:
    return {name: value for name, value in reply.items() if value}
