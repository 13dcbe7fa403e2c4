"""Erasing: deleting rows, then making sure that no file holds their text."""

import re
import shutil
from contextlib import suppress
from uuid import uuid4

from filelock import FileLock, Timeout

from . import interactions
from .errors import StoreBusy
from .memories import record, states, tombstones
from .memories.record import Memory
from .search import keywords
from .storage import snapshots
from .store import EACH, Store, each
from .text.normal import fold

BLANK = "[erased]"
REMAINS = (
    "Other active memories, paraphrases, the host's own transcripts, your exports and any damaged database that"
    " doctor has set aside are not touched."
)


def erase_memories(
    store: Store, memories: list[Memory], *, blank: bool = True, mark: bool = True
) -> None:
    """Call `scrub` afterwards, outside any transaction. `mark=False` is for those that have a tombstone already."""
    with store.write():
        for memory in _with_copies(store, memories) if mark and blank else memories:
            texts = [
                memory.content,
                *(version["content"] for version in record.wordings(store, memory.id)),
            ]
            if mark:
                tombstones.raise_for(store, memory, texts)
            said = store.column("SELECT interaction FROM sources WHERE memory = ?", memory.id)
            successor = store.value("SELECT superseded_by FROM memories WHERE id = ?", memory.id)
            store.run(
                "UPDATE memories SET superseded_by = nullif(?, id) WHERE superseded_by = ?",
                successor,
                memory.id,
            )
            keywords.drop(store, "memory", [memory.id])
            store.run("DELETE FROM memories WHERE id = ?", memory.id)
            erase_interactions(store, said)
            for text in tombstones.forms(memory, texts) if blank else []:
                store.run("DELETE FROM versions WHERE digest = ?", record.text_digest(text))
                for project in {memory.project or None, *_blank(store, text)}:
                    _unlearn(store, text, project)
        store.set_meta("scrub_due", 1)


def _with_copies(store: Store, memories: list[Memory]) -> list[Memory]:
    """The same text may also be a candidate, or stand earlier in a chain. While one copy is active, all stay."""
    found = {memory.id: memory for memory in memories}
    for memory in memories:
        scopes = {0, memory.project} if memory.project else store.column("SELECT id FROM projects")
        copies = [
            one
            for scope in scopes
            for one in states.twins(store, memory, scope)
            if one.id not in found
        ]
        if all(one.state != "active" for one in copies):
            found.update(
                (one.id, one) for one in copies if one.state != "binned" or memory.state != "binned"
            )
    return list(found.values())


def erase_interactions(store: Store, ids: list[int]) -> None:
    """With the unapproved candidates that quote them."""
    with store.write():
        quoting = f"m.id IN (SELECT memory FROM sources WHERE interaction IN {EACH})"
        candidates = record.select(
            store, f"{quoting} AND m.state IN ('candidate', 'rejected')", each(ids)
        )
        store.run(
            f"UPDATE memories AS m SET source = NULL WHERE {quoting} AND origin = 'distilled'",
            each(ids),
        )
        for text, project in store.rows(
            f"SELECT content, project FROM interactions WHERE id IN {EACH}", each(ids)
        ):
            _unlearn(store, text, project)
        interactions.delete(store, ids)
        if candidates:
            erase_memories(store, candidates, blank=False)
        store.set_meta("scrub_due", 1)


def erase_project(store: Store, project: int) -> None:
    """Its row stays, so that `project off` and its tombstones still hold."""
    with store.write():
        interactions.delete(
            store, store.column("SELECT id FROM interactions WHERE project = ?", project)
        )
        for table in ("profile", "uses", "transitions", "notices", "sessions"):
            store.run(f"DELETE FROM {table} WHERE project = ?", project)
        erase_memories(store, record.select(store, "m.project = ?", project), blank=False)


def _blank(store: Store, text: str) -> set[int]:
    """Wherever else the exact text stands, as whole words, whatever its case and spacing. Returns those projects."""
    words = text.rstrip(".!。 ").split()
    projects: set[int] = set()
    if not words:
        return projects
    exact = re.compile(
        r"(?<![A-Za-z0-9])" + r"\s+".join(map(re.escape, words)) + r"(?![A-Za-z0-9])", re.I
    )
    rare = max(words, key=len)
    holds = "instr(lower({0}), lower(?1))"
    for row in store.rows(f"SELECT * FROM interactions WHERE {holds.format('content')}", rare):
        if exact.search(row["content"]):
            target = row["target"] and exact.sub(BLANK, row["target"])
            interactions.rewrite(store, row, exact.sub(BLANK, row["content"]), target)
            projects.add(row["project"])
    for memory_id, source in store.rows(
        f"SELECT id, source FROM memories WHERE {holds.format('source')}", rare
    ):
        store.run(
            "UPDATE memories SET source = ? WHERE id = ?", exact.sub(BLANK, source), memory_id
        )
    return projects


def _unlearn(store: Store, text: str, project: int | None) -> None:
    """The profile counts words, and may hold this text's. No project means all."""
    words = list(store.analyser.words(text.lower()))
    store.run(
        "DELETE FROM profile WHERE section IN ('topics', 'commands') AND (instr(?1, item) OR EXISTS"
        " (SELECT 1 FROM json_each(?2) WHERE instr(' ' || item || ' ', ' ' || value || ' ')))"
        " AND project = ifnull(?3, project)",
        *(
            fold(text),
            each(word for word in set(words) if word not in store.analyser.stop_words),
            project,
        ),
    )


def scrub(store: Store) -> None:
    """Rewrite every file that could still hold erased text. If this is cut short, the next distill finishes it."""
    if not store.meta("scrub_due"):
        return
    store.set_meta(
        "index", uuid4().hex[:16]
    )  # Chroma keeps deleted vectors, so its owner builds a new index
    compact(store)
    snapshots.take(store.db, store.settings.home, "erase", keep=1)
    with suppress(Timeout), FileLock(store.settings.home / "service.lock", timeout=0, mode=0o600):
        shutil.rmtree(store.settings.home / "index", ignore_errors=True)
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise StoreBusy(
            "It is erased, but a reader still holds the database's log. Run `jamwai distill` to clear it."
        )
    store.set_meta("scrub_due", 0)


def compact(store: Store) -> None:
    """A deleted word stays in the keyword index until that is optimised."""
    for table in ("memory_terms", "interaction_terms"):
        store.run(f"INSERT INTO {table}({table}) VALUES ('optimize')")
        store.give_way()
    store.run("VACUUM")
