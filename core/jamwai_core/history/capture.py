"""How an interaction gets in: redacted, cut to size, and only once."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Literal

from ..actions.heredocs import without_contents
from ..privacy.redact import redact
from ..storage.store import Store
from ..text.normal import digest, fold, one_line
from . import interactions, sessions
from .interactions import InteractionKind, StoredInteraction
from .sessions import Session

ToolKind = Literal["shell", "read", "edit", "search", "web", "mcp", "other"]
FENCE = "jamwai-memory"
_OURS = re.compile(f"<{FENCE}>.*?(?:</{FENCE}>|\\Z)", re.S)
_LONGEST_TEXT, _LONGEST_CALL, LONGEST_TARGET, _LONGEST_TOOL = 4000, 500, 300, 100
_READ_AHEAD = 8000  # a secret that straddles the cut must still be seen whole
# For data from before a host's adapter said the kind: older exports, spool files and other tools'.
_KINDS_BY_NAME: dict[ToolKind, tuple[str, ...]] = {
    "shell": ("bash", "powershell", "shell"),
    "read": ("read",),
    "edit": ("edit", "write", "multiedit", "notebookedit", "apply_patch", "patch"),
    "search": ("grep", "glob", "list"),
    "web": ("webfetch", "websearch"),
}


@dataclass
class Interaction:
    """A prompt, a reply or a call, before it is redacted and stored."""

    kind: InteractionKind
    content: str
    ref: str = ""  # the host's id for the turn or the call
    time: str | None = None
    tool: str | None = None
    tool_kind: ToolKind | None = None
    target: str | None = None  # the command, or the paths, one a line
    outcome: str | None = None  # ok, failed, rejected (by the user) or unknown (it had not ended)
    key: str | None = None
    branch: str | None = None  # on which a call began
    shows_failure: bool | None = None  # in the output of a command whose status a pipe hid


def kind_by_name(tool: str) -> ToolKind:
    """Guess a tool's kind from its name."""
    if tool.startswith("mcp__"):
        return "mcp"
    return next((kind for kind, names in _KINDS_BY_NAME.items() if tool.lower() in names), "other")


def clean(text: str, limit: int) -> str:
    """Return the text without what we injected into it, redacted, and then cut."""
    return redact(_OURS.sub("", text[: limit * 16])[: limit + _READ_AHEAD]).strip()[:limit]


def of_tool(
    ref: str, tool: str, kind: ToolKind, target: str, error: str | None, time: str | None = None
) -> Interaction:
    """Return the interaction for a tool call. Of its output, only an error is kept."""
    target = clean(without_contents(target) if kind == "shell" else target, LONGEST_TARGET)
    line = f"{tool}: {one_line(target, 160 if error else None)}" if target else tool
    item = Interaction(InteractionKind.TOOL_CALL, line, ref, time, tool, kind, target or None, "ok")
    if error is not None:
        error, room = clean(error, 60_000), _LONGEST_CALL - len(line) - 4
        if len(error) > room:  # some programs name the trouble first, others last
            error = f"{error[: room // 2]}\n…\n{error[-(room // 2) :]}"
        item.kind, item.content, item.outcome = InteractionKind.ERROR, f"{line}\n{error}", "failed"
    return item


def _key(host: str, item: Interaction, content: str) -> str:
    """Return a key that is the same from a host's hook, its history file or a fork of that."""
    if item.key or item.tool:
        return item.key or digest(host, item.ref)
    # A turn's id is shared by whatever happens while it runs, so the text counts too.
    if item.kind is InteractionKind.SUMMARY:  # its spacing and ending differ in the two places
        text = re.sub(r"\W", "", content)[:1000]
    else:
        text = fold(re.sub(r'["\\]', "", content))
    return digest(host, item.ref, item.kind, text)


def _content(item: Interaction) -> str:
    is_call = item.kind in (InteractionKind.TOOL_CALL, InteractionKind.ERROR)
    return clean(item.content, _LONGEST_CALL if is_call else _LONGEST_TEXT)


def nth_key(session: Session, item: Interaction, number: int) -> str:
    """Return a key for a host with no ids, made of how often the like came before."""
    said = f"{item.tool} {item.target}" if item.tool else f"{item.kind} {fold(_content(item))}"
    return digest(session.host, session.name, said, str(number))


def next_key(store: Store, session: Session, item: Interaction) -> str:
    """Return the first key for this interaction that is not yet taken."""
    keys = (nth_key(session, item, number) for number in count())
    return next(key for key in keys if not interactions.is_known(store, key))


def key_of(host: str, item: Interaction) -> str:
    """Return the key under which an interaction would be stored."""
    return _key(host, item, _content(item))


def capture(store: Store, session: Session, item: Interaction) -> int | None:
    """Store an interaction and return its id, or None if it is empty or has been seen before."""
    content = _content(item)
    key = _key(session.host, item, content)
    if not content or interactions.is_known(store, key):
        return None
    row = StoredInteraction(
        id=0,
        session=session.id,
        project=session.project,
        kind=item.kind,
        time=item.time or store.now(),
        content=content,
        tool=item.tool and clean(item.tool, _LONGEST_TOOL),
        tool_kind=item.tool_kind or (kind_by_name(item.tool) if item.tool else None),
        target=item.target and clean(item.target, LONGEST_TARGET),
        outcome=item.outcome,
        binned_at=None,
    )
    sessions.touch(store, session, row.time)
    branch = item.branch and redact(item.branch)
    return interactions.insert(store, key, row, branch=branch, shows_failure=item.shows_failure)
