"""Handing each event to its handler."""

import json

from jamwai_core import messages
from jamwai_core.enforcement import tracking
from jamwai_core.history import held_prompts, sessions
from jamwai_core.history.capture import Interaction
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.lifecycle import project_identity
from jamwai_core.projects import projects, repository
from jamwai_core.storage import requests
from jamwai_core.text.normal import digest

from ..request_context import RequestContext
from ..wire import Event, Reply, Said
from . import announcements, calls, first_day, guarding, start, stop_hooks, turn_end
from .event_context import EventContext

_READS_FILES_AT = ("start", "prompt", "command", "before_tool", "hot_cache")
_ANNOUNCED_AT = ("start", "prompt", "command", "tools", "notices", "reply")


def handle(request: RequestContext, *, event: Event) -> Reply:
    """Return the reply to a host's event. Where memory is off, nothing is stored or given."""
    store = request.store
    if event["kind"] == "ping":
        return {"notice": f"Jamwai: using {store.settings.home}"}
    if store.settings.disable:
        return {}
    if event["kind"] in ("start", "reply"):
        project_identity.note_commits(store, request.project, request.place)
    if not projects.is_enabled(store, request.project):
        if event["kind"] != "command":
            return {"unguarded": True}
        refusal = "Jamwai is off for this project, and did nothing."
        return {"notice": messages.text("notice.off", "en"), "context": refusal}
    return _in_a_project(request, event)


def _in_a_project(request: RequestContext, event: Event) -> Reply:
    store = request.store
    if event["kind"] in _READS_FILES_AT:
        request.read_shared_files()
    unguarded = not request.is_on("guards")
    if event["kind"] == "before_tool" and unguarded:
        return {"unguarded": True}
    if request.session is None or (event["kind"] != "before_tool" and _is_repeat(request, event)):
        return {}
    context = EventContext(
        request,
        request.session,
        captures=request.is_on("capture"),
        guards=not unguarded,
        reminds=request.is_on("reminders"),
        hands_off=request.is_on("handoff") and request.is_on("capture"),
    )
    if event["kind"] in ("start", "prompt", "reply") and request.place:
        branch = repository.head(request.place)[0]
        sessions.note_place(store, request.session, str(request.place.tree), branch)
    if event["kind"] == "end" or (
        event["kind"] in ("start", "prompt") and context.session.ended_at
    ):
        held_prompts.take(store, context.session.id)
        sessions.note_end(store, context.session, ended=event["kind"] == "end")
    opening, last_turn = start.owed(context, event), context.session.turns
    reply = _route(context, event)
    first_day.after_event(request, event, reply)
    refusal = turn_end.owed(context, last_turn) if event["kind"] == "prompt" else ""
    if opening or refusal:
        reply["context"] = "\n".join(filter(None, [opening, refusal, reply.get("context")]))
    if unguarded:
        reply["unguarded"] = True
    # Where only the model can pass a line on, it waits for an event that reaches the model.
    unheard = (
        request.capabilities
        and request.capabilities.get("mute")
        and (event["kind"] == "reply" or event.get("deferred"))
    )
    if event["kind"] in _ANNOUNCED_AT and request.awaited and not unheard:
        lines = [reply.get("notice"), *announcements.due(context, event)]
        reply["notice"] = "\n".join(filter(None, lines))
    return reply


def _route(context: EventContext, event: Event) -> Reply:
    if event["kind"] == "start":
        return start.on_start(context, event)
    if event["kind"] == "hot_cache":
        return start.on_hot_cache(context, event)
    if event["kind"] == "before_tool":
        return guarding.before_tool(context, event)
    if event["kind"] == "tools":
        return calls.after_tools(context, event)
    if event["kind"] == "reply" or event["kind"] == "summary":
        return _on_said(context, event)
    if event["kind"] == "prompt" or event["kind"] == "command":
        from . import prompt  # the phrase rules take a while to load, and a cold hook is in a hurry

        if event["kind"] == "prompt":
            return prompt.on_prompt(context, event)
        return prompt.on_command(context, event)
    return {}


def _on_said(context: EventContext, event: Said) -> Reply:
    kind = InteractionKind(event["kind"])
    if kind is InteractionKind.REPLY and (
        held := stop_hooks.settle(context, continued=event.get("continued", False))
    ):
        from . import prompt

        session, turn = context.session, context.session.turns
        prompt.act_on(context, prompt.read(context.request, held.text), held.ref)
        tracking.renumber_turn(context.request.store, session.id, turn, session.turns)
    if not (context.session.muted and kind is InteractionKind.REPLY):
        context.capture(Interaction(kind, event["text"], event.get("ref") or context.request.id))
    return turn_end.check(context, event) if kind is InteractionKind.REPLY else {}


def _is_repeat(request: RequestContext, event: Event) -> bool:
    """Return whether another installed copy of the plugin has just sent this event."""
    if not (copy := event.get("copy")):
        return False
    same = digest(json.dumps([request.caller.get("session"), {**event, "copy": None}]))
    return requests.first_sender(request.store, same, digest(copy)) != digest(copy)
