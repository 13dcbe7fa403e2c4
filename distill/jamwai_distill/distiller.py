"""The distiller: reads each interaction once, in short transactions, so it is safe beside live conversations."""

import sqlite3
import time
from collections import Counter
from dataclasses import dataclass

from jamwai_core.store import EACH, Store, each

from . import counts, lessons, phrases, rules, statements
from .utterance import Utterance

_BATCH = 400


@dataclass
class Distilled:
    read: int = 0
    candidates: int = 0
    finished: bool = True


def distil(store: Store, *, seconds: float | None = None, dry_run: bool = False) -> Distilled:
    """`seconds` bounds the work, for a caller that a user is waiting on. The next run goes on from there."""
    result, miner, started = Distilled(), lessons.Miner(store), time.monotonic()
    mark = store.meta("distilled_to", 0)
    proposed: set[str] = set()
    while rows := store.rows(
        "SELECT * FROM interactions WHERE id > ? ORDER BY id LIMIT ?", mark, _BATCH
    ):
        if seconds is not None and time.monotonic() - started > seconds:
            result.finished = False
            break
        tally, found = _read(store, rows)
        with store.write(keep=not dry_run):
            still = store.value(
                f"SELECT count(*) FROM interactions WHERE id IN {EACH}",
                each(row["id"] for row in rows),
            )
            if not dry_run and (store.meta("distilled_to", 0) != mark or still != len(rows)):
                mark = store.meta(
                    "distilled_to", 0
                )  # another distiller got here first, or some were erased
                continue
            newest = store.value("SELECT ifnull(max(id), 0) FROM memories")
            store.db.executemany(
                "INSERT INTO profile VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
                ((*place, count) for place, count in tally.items()),
            )
            for row in rows:
                miner.read(row)
                if rule := found.get(row["id"]):
                    rules.witness(
                        store, rule, row["content"], row["id"], row["session"], row["project"]
                    )
            proposed.update(store.column("SELECT source_key FROM memories WHERE id > ?", newest))
            mark = rows[-1]["id"]
            store.set_meta("distilled_to", mark)
        result.read += len(rows)
    result.candidates = len(proposed)
    return result


def _read(
    store: Store, rows: list[sqlite3.Row]
) -> tuple[Counter[tuple[int, str, str]], dict[int, str]]:
    tally: Counter[tuple[int, str, str]] = Counter()
    found = {}
    binned = f"SELECT interaction FROM sources JOIN memories ON id = memory WHERE state = 'binned' AND interaction IN {EACH}"
    hidden = set(store.column(binned, each(row["id"] for row in rows)))
    for row in rows:
        counted: list[counts.Count] = []
        if row["kind"] == "prompt" and row["id"] not in hidden and not row["binned_at"]:
            said = Utterance(row["content"])
            command = phrases.recognise(said, store.analyser).intent != "none"
            counted = [
                one
                for one in counts.of_prompt(said, store.analyser)
                if not (command and one[0] == "topics")
            ]
            if not command and (rule := statements.standing_rule(said)):
                found[row["id"]] = rule
        elif row["kind"] in ("tool_call", "error"):
            counted = list(counts.of_tool(row))
        tally.update((row["project"], section, item) for section, item in counted)
    return tally, found
