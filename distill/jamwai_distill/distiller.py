"""The distiller. It reads each interaction once, in short transactions, beside live sessions."""

import time
from collections import Counter
from typing import TypedDict

from jamwai_core.history import interactions
from jamwai_core.history.interactions import InteractionKind, StoredInteraction
from jamwai_core.memories import lookup, profile, withdrawn
from jamwai_core.memories.profile import Counted
from jamwai_core.storage import meta
from jamwai_core.storage.store import Store

from . import counts, lessons, phrases, rules, statements
from .utterance import Utterance

_BATCH = 400


class Distilled(TypedDict):
    """How many interactions a run read, and how many candidates it proposed."""

    read: int
    candidates: int
    finished: bool


def read_to(store: Store) -> int:
    """Return the id of the last interaction that has been distilled."""
    return meta.number(store, "distilled_to")


def distil(store: Store, *, seconds: float | None = None, dry_run: bool = False) -> Distilled:
    """Read new interactions into the profile, and propose rules and lessons from them.

    `seconds` bounds the work while a user waits. The next run goes on from there.
    """
    miner, started, mark, read = lessons.Miner(store), time.monotonic(), read_to(store), 0
    proposed: set[str] = set()
    while rows := interactions.after(store, mark, _BATCH):
        if seconds is not None and time.monotonic() - started > seconds:
            break
        tally, found = _read(store, rows)
        with store.write(keep=not dry_run):
            still = interactions.by_ids(store, [row.id for row in rows])
            if not dry_run and (read_to(store) != mark or len(still) != len(rows)):
                mark = read_to(store)  # another distiller got here first, or some were erased
                continue
            newest = lookup.last_id(store)
            profile.add(store, tally)
            for row in rows:
                miner.read(row)
                if rule := found.get(row.id):
                    rules.witness(store, rule, row.content, row.id, row.session, row.project)
            proposed.update(lookup.source_keys_after(store, newest))
            mark = rows[-1].id
            meta.put(store, "distilled_to", mark)
        read += len(rows)
    return {"read": read, "candidates": len(proposed), "finished": not rows}


def _read(store: Store, rows: list[StoredInteraction]) -> tuple[Counter[Counted], dict[int, str]]:
    """Return what the rows add to the profile, and the standing rule of each that has one."""
    tally: Counter[Counted] = Counter()
    found = {}
    hidden = withdrawn.stating_binned_among(store, [row.id for row in rows])
    for row in rows:
        counted: list[counts.Count] = []
        if row.kind == InteractionKind.PROMPT and row.id not in hidden and not row.binned_at:
            said = Utterance(row.content)
            counted = list(counts.of_prompt(said, store.analyser))
            if phrases.recognise(said, store.analyser).intent is not phrases.Intent.NONE:
                counted = [(section, item) for section, item in counted if section != "topics"]
            elif rule := statements.standing_rule(said):
                found[row.id] = rule
        elif row.kind in (InteractionKind.TOOL_CALL, InteractionKind.ERROR):
            counted = list(counts.of_tool(row))
        tally.update(Counted(row.project, section, item) for section, item in counted)
    return tally, found
