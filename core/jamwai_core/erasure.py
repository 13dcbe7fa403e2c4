"""Erasing: deleting rows, then making sure that no file holds their text."""

import re
import shutil
from contextlib import suppress

from filelock import FileLock, Timeout

from . import batches, maintenance, meta, profile, projects
from .errors import StoreBusy
from .history import interactions, sent_texts, sources
from .memories import lookup, record, stamps, states, tombstones, versions
from .memories.erased_text import BLANK
from .memories.memory import Memory, Origin, State
from .owners import OWNERS
from .projects import GLOBAL
from .store import Store

_MOST_WORDS = 12
REMAINS = (
    "Other active memories, paraphrases, the host's own transcripts, your exports, shared files and"
    " any damaged database that doctor has set aside are not touched."
)


def erase_memories(
    store: Store,
    memories: list[Memory],
    *,
    blank: bool = True,
    mark: bool = True,
    expired: bool = False,
) -> None:
    """Erase memories. Call `scrub` afterwards, outside any transaction.

    `blank` also takes their text out of other rows. `mark=False` is for those that have a
    tombstone already.
    """
    with store.write():
        erased = _with_copies(store, memories) if mark and blank else memories
        wordings: list[re.Pattern[str]] = []
        for memory in erased:
            texts = [memory.content, *(one["content"] for one in versions.of(store, memory.id))]
            if mark and not (expired and stamps.is_undone(memory)):
                tombstones.raise_for(store, memory, texts, expired=expired)
            said_in = sources.of(store, memory.id)
            for owner in OWNERS:
                owner.erase_memory(store, memory.id)
            erase_interactions(store, said_in)
            if blank:
                wordings += _take_out(store, memory, texts)
        sent_texts.blank(store, {memory.id for memory in erased}, wordings, BLANK)
        meta.put(store, "scrub_due", 1)


def erase_wordings(store: Store, memory: Memory, texts: list[str]) -> None:
    """Erase earlier wordings of a memory that stays."""
    if texts:
        sent_texts.blank(store, {memory.id}, _take_out(store, memory, texts), BLANK)
        meta.put(store, "scrub_due", 1)


def _take_out(store: Store, memory: Memory, texts: list[str]) -> list[re.Pattern[str]]:
    """Take a memory's wordings out of other rows. Returns the patterns that find them."""
    forms = tombstones.forms(memory.key, texts)
    for text in forms:
        versions.drop_text(store, text)
        batches.drop_text(store, text)
        for project in {memory.project or None, *_blank(store, text)}:
            profile.unlearn(store, text, project)
    return [_whole_words(text) for text in forms]


def _with_copies(store: Store, memories: list[Memory]) -> list[Memory]:
    """Add the candidates and earlier links of a chain that have the same text.

    While one copy is active, all of them stay, unless it is only a shared file's.
    """
    found = {memory.id: memory for memory in memories}
    for memory in memories:
        scopes = [GLOBAL, memory.project] if memory.project else projects.all_ids(store)
        twins = (one for scope in scopes for one in states.twins(store, memory, scope))
        copies = [one for one in twins if one.id not in found]
        if not any(one.is_active and not one.is_repositorys for one in copies):
            for one in copies:
                if {one.state, memory.state} != {State.BINNED}:  # that one has its own seven days
                    found[one.id] = one
    return list(found.values())


def erase_interactions(store: Store, ids: list[int]) -> None:
    """Erase interactions, with the unapproved candidates that quote them."""
    with store.write():
        stated = sources.stated_in(store, ids)
        for memory in stated:
            if memory.origin is Origin.DISTILLED:
                record.set_source(store, memory.id, None)
        for row in interactions.by_ids(store, ids):
            profile.unlearn(store, row.content, row.project)
        interactions.delete(store, ids)
        if unapproved := [one for one in stated if one.state in (State.CANDIDATE, State.REJECTED)]:
            erase_memories(store, unapproved, blank=False)
        meta.put(store, "scrub_due", 1)


def erase_project(store: Store, project: int) -> None:
    with store.write():
        for owner in OWNERS:
            owner.erase_project(store, project)
        erase_memories(store, lookup.of_project(store, project), blank=False)


def _words(text: str) -> list[str]:
    return text.rstrip(".!。 ").split()


def _whole_words(text: str) -> re.Pattern[str]:
    """Match a text wherever it stands as whole words, whatever its case and spacing."""
    spaced = r"\s+".join(map(re.escape, _words(text))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9]){spaced}(?![A-Za-z0-9])", re.I)


def _blank(store: Store, text: str) -> set[int]:
    """Blank a text in the history and in sources. Returns the projects whose history held it."""
    words, exact = _words(text), _whole_words(text)
    found: set[int] = set()
    if not words:
        return found
    longest = max(words, key=len)
    telling = sorted(set(words), key=len, reverse=True)[:_MOST_WORDS]
    for row in interactions.holding(store, telling):
        if exact.search(row.content):
            target = row.target and exact.sub(BLANK, row.target)
            interactions.rewrite(store, row, exact.sub(BLANK, row.content), target)
            found.add(row.project)
    for memory in lookup.with_source_holding(store, longest):
        record.set_source(store, memory.id, exact.sub(BLANK, memory.source or ""))
    return found


def is_scrub_due(store: Store) -> bool:
    return bool(meta.number(store, "scrub_due"))


def scrub(store: Store) -> None:
    """Rewrite every file that could still hold erased text.

    If this is cut short, the next distill finishes it.
    """
    if not is_scrub_due(store):
        return
    home = store.settings.home
    meta.renew_index(store)  # Chroma keeps deleted vectors
    maintenance.compact(store)
    maintenance.snapshot(store, "erase", keep=1)
    with suppress(Timeout), FileLock(home / "service.lock", timeout=0, mode=0o600):
        shutil.rmtree(home / "index", ignore_errors=True)
    if not maintenance.empty_log(store):
        raise StoreBusy(
            "It is erased, but a reader still holds the database's log."
            " Run `jamwai distill` to clear it."
        )
    meta.put(store, "scrub_due", 0)
