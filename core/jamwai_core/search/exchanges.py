"""History as exchanges: each prompt with the part of its reply that matters."""

import posixpath
import re

from ..actions.action import Checkout, action_of
from ..history import reading, turns
from ..history.interactions import InteractionKind
from ..history.reading import InteractionJson
from ..history.turns import Limits
from ..indexes import keywords
from ..storage.store import Store

EXCERPT = 400  # characters of a reply
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+|(?<=[ก-๎]) +")


def add_replies(
    store: Store, items: list[InteractionJson], query: str = "", whole: int | None = None
) -> None:
    """Give each prompt the part of its reply that matches a query, or else its start.

    The prompt `whole` gets all of its reply.
    """
    prompts = [item for item in items if item["kind"] == InteractionKind.PROMPT]
    found = turns.of_prompts(store, [prompt["id"] for prompt in prompts])
    ids = [turn.reply for turn in found.values() if turn.reply]
    replies = {reply["id"]: reply for reply in reading.shown(store, None, ids)}
    terms = set(keywords.query_terms(store, query)) if query else set()
    for prompt in prompts:
        turn = found.get(prompt["id"])
        if not (turn and (reply := replies.get(turn.reply or 0))):
            prompt["reply"] = None
            continue
        text = reply["content"]
        prompt["reply"] = text if prompt["id"] == whole else _excerpt(store, text, terms)
        prompt["reply_outdated"] = reply["outdated"]


def _excerpt(store: Store, reply: str, terms: set[str]) -> str:
    """Return the stretch that begins at a matching sentence and holds most of the terms."""
    if len(reply) <= EXCERPT:
        return reply
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(reply))] if terms else []
    # A sentence that is longer than an excerpt is taken in halves of one.
    spans = [
        (piece, min(piece + EXCERPT // 2, end))
        for start, end in zip(starts, [*starts[1:], len(reply)], strict=False)
        for piece in range(start, end, EXCERPT // 2)
    ]
    held = {span: terms.intersection(store.analyser.terms(reply[slice(*span)])) for span in spans}
    matching = [span for span in spans if held[span]]

    def worth(first: tuple[int, int]) -> tuple[int, int]:
        inside = (own for own in matching if first[0] <= own[0] and own[1] <= first[0] + EXCERPT)
        return len({term for own in inside for term in held[own]}), len(held[first])

    start = max(matching, key=worth)[0] if matching else 0
    before, after = "…" if start else "", "…" if start + EXCERPT < len(reply) else ""
    return f"{before}{reply[start : start + EXCERPT].strip()}{after}"


def changing(
    store: Store, projects: list[int] | None, directory: str, path: str, limits: Limits
) -> dict[int, int]:
    """Return the calls that changed a file or a folder, newest first, each with its session.

    A relative path may leave out its leading folders.
    """
    here = Checkout(directory)
    typed = posixpath.normpath(path.strip().replace("\\", "/"))
    spellings = {f"/{spelt.strip('/')}/" for spelt in (typed, here.path(typed))}
    checkouts: dict[str | None, Checkout] = {None: here}
    found = {}
    for call, folder in turns.calls_naming(store, projects, posixpath.basename(typed), limits):
        if folder not in checkouts:
            checkouts[folder] = Checkout(folder or directory)
        target = call.target or ""
        action = action_of(checkouts[folder], call.tool_kind or "", target, target.split("\n"))
        if any(spelt in f"/{written}/" for written in action.written for spelt in spellings):
            found[call.id] = call.session
    return found
