"""A tool call as history keeps it, whether a hook reports it or a transcript shows it."""

from jamwai_core.actions import outcomes
from jamwai_core.history.capture import Interaction, of_tool
from jamwai_core.history.interactions import InteractionKind

from . import OUR_DENIAL, OUR_QUESTION
from .wire import ToolCall

_WITHIN_A_PREFACE = 200  # characters that a host may put before a hook's reason


def is_denied(call: ToolCall) -> bool:
    """Return whether a hook or a policy stopped the call, so that there is nothing to keep."""
    error = (call["error"] or "")[:_WITHIN_A_PREFACE]
    is_ours = (OUR_DENIAL in error or OUR_QUESTION in error) and not error.startswith("Exit code")
    return is_ours or call.get("denied", False)


def shows_failure(call: ToolCall) -> bool | None:
    """Return whether the output of a piped command shows a failure, or None without any."""
    return outcomes.shows_failure(call["output"]) if "output" in call else None


def interaction_of(call: ToolCall, time: str | None = None) -> Interaction:
    """Return a call as it is stored. One that was rejected or has not ended is no error."""
    target = call["command"] or "\n".join(call["paths"]) or call["subject"]
    error = None if call.get("rejected") else call["error"]
    item = of_tool(call["ref"], call["name"], call["kind"], target, error, time)
    item.shows_failure = shows_failure(call)
    if call.get("rejected"):
        item.outcome = "rejected"
    elif call.get("unfinished") and error is None:
        item.outcome = "unknown"
    return item


def words_in(call: ToolCall, time: str | None = None) -> Interaction | None:
    """Return what the user said in the course of a call, which counts as a prompt."""
    said = call.get("said")
    return Interaction(InteractionKind.PROMPT, said, call["ref"], time) if said else None


def interactions_of(call: ToolCall, time: str | None = None) -> list[Interaction]:
    """Return all that an imported call leaves in the history, which is nothing if it was denied."""
    if is_denied(call):
        return []
    return [item for item in (interaction_of(call, time), words_in(call, time)) if item]
