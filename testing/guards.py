"""A tool call put to the guards. The command is text, and is never run."""

from jamwai_protocols.host_kit import payloads


def before(days, command=None, session="one", can_ask=False, agent="", **call):
    """Return the verdict on a shell command or an edit, or None if no guard objects."""
    call = payloads.tool_call("shell" if command else "edit", "tool", command=command or "", **call)
    traits = {"can_ask": can_ask, "context_limit": None, "counts_in": "utf-8"}
    caller = {
        "actor": "agent",
        "session": {"host": "test", "name": session, "agent": agent, "traits": traits},
    }
    reply = days.do("event", None, caller, event={"kind": "before_tool", "call": call})
    return reply.get("decision", {}).get("verdict")
