"""Handing each event to its handler."""

import json

from jamwai_core.history import held_prompts, sessions
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import record
from jamwai_core.projects import projects, repository
from jamwai_core.storage import requests
from jamwai_core.text.normal import digest

from .. import messages
from ..call import Call
from ..wire import Event, Reply, Said
from . import announcements, calls, guarding, start, stop_hooks
from .turn import Turn

_READS_FILES_AT = ("start", "prompt", "command", "before_tool", "hot_cache")
_ANNOUNCED_AT = ("start", "prompt", "command", "tools", "notices", "reply")


def handle(call: Call, *, event: Event) -> Reply:
    store = call.store
    if event["kind"] == "ping":
        return {"notice": f"Jamwai: using {store.settings.home}"}
    if store.settings.disable:
        return {}
    if event["kind"] in ("start", "reply"):
        project_identity.note_commits(store, call.project, call.place)
    if not projects.is_enabled(store, call.project):
        if event["kind"] != "command":
            return {"unguarded": True}
        refusal = "Jamwai is off for this project, and did nothing."
        return {"notice": messages.text("off", "en"), "context": refusal}
    return _in_a_project(call, event)


def _in_a_project(call: Call, event: Event) -> Reply:
    store = call.store
    if event["kind"] in _READS_FILES_AT:
        call.read_shared_files()
    enforces = call.is_on("guards")
    unguarded = not (enforces and record.any_guard(store, call.project))
    if event["kind"] == "before_tool" and unguarded:
        return {"unguarded": True}
    if call.session is None or (event["kind"] != "before_tool" and _is_repeat(call, event)):
        return {}
    turn = Turn(
        call,
        call.session,
        captures=call.is_on("capture"),
        guards=not unguarded,
        reminds=call.is_on("reminders"),
        hands_off=call.is_on("handoff") and call.is_on("capture"),
    )
    if event["kind"] in ("start", "prompt", "reply") and call.place:
        branch = repository.head(call.place)[0]
        sessions.note_place(store, call.session, str(call.place.tree), branch)
    if event["kind"] == "end" or (event["kind"] in ("start", "prompt") and turn.session.ended_at):
        held_prompts.take(store, turn.session.id)
        sessions.note_end(store, turn.session, ended=event["kind"] == "end")
    opening = start.owed(turn, event)
    reply = _route(turn, event)
    if opening:
        reply["context"] = "\n".join(filter(None, [opening, reply.get("context")]))
    if unguarded:
        reply["unguarded"] = True
    # Where only the model can pass a line on, it waits for an event that reaches the model.
    unheard = (
        call.traits
        and call.traits.get("mute")
        and (event["kind"] == "reply" or event.get("deferred"))
    )
    if event["kind"] in _ANNOUNCED_AT and call.awaited and not unheard:
        lines = [reply.get("notice"), *announcements.due(turn, event)]
        reply["notice"] = "\n".join(filter(None, lines))
    return reply


def _route(turn: Turn, event: Event) -> Reply:
    if event["kind"] == "start":
        return start.on_start(turn, event)
    if event["kind"] == "hot_cache":
        return start.on_hot_cache(turn, event)
    if event["kind"] == "before_tool":
        return guarding.before_tool(turn, event)
    if event["kind"] == "tools":
        return calls.after_tools(turn, event)
    if event["kind"] == "reply" or event["kind"] == "summary":
        return _on_said(turn, event)
    if event["kind"] == "prompt" or event["kind"] == "command":
        from . import prompt  # the phrase rules take a while to load, and a cold hook is in a hurry

        if event["kind"] == "prompt":
            return prompt.on_prompt(turn, event)
        return prompt.on_command(turn, event)
    return {}


def _on_said(turn: Turn, event: Said) -> Reply:
    kind = InteractionKind(event["kind"])
    if kind is InteractionKind.REPLY and (
        held := stop_hooks.settle(turn, continued=event.get("continued", False))
    ):
        from . import prompt

        prompt.act_on(turn, prompt.read(turn.call, held.text), held.ref)
    if not (turn.session.muted and kind is InteractionKind.REPLY):
        turn.capture(Interaction(kind, event["text"], event.get("ref") or turn.call.id))
    return {}


def _is_repeat(call: Call, event: Event) -> bool:
    """Return whether another installed copy of the plugin has just sent this event."""
    if not (copy := event.get("copy")):
        return False
    same = digest(json.dumps([call.caller.get("session"), {**event, "copy": None}]))
    return requests.first_sender(call.store, same, digest(copy)) != digest(copy)
