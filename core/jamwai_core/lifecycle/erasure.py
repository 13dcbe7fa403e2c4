"""Erasing: deleting rows, then making sure that no file holds their text."""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from filelock import FileLock, Timeout

from ..enforcement import stops, tracking
from ..errors import StoreBusy
from ..history import interactions, received_handoffs, sent_texts, sources
from ..memories import batches, lookup, profile, record, stamps, states, tombstones, versions
from ..memories.erased_text import BLANK
from ..memories.memory import Memory, Origin, State
from ..memories.wordings import Wordings, words_of
from ..projects import projects, workspaces
from ..projects.projects import GLOBAL
from ..storage import meta
from ..storage.store import Store
from . import maintenance
from .table_registry import TABLE_RULES

_MOST_WORDS = 12
_FEW_TEXTS = 20  # for so few, a search by SQLite for each is quicker than reading all of history
REMAINS = (
    "Other active memories, paraphrases, the host's own transcripts, your exports, shared files and"
    " any damaged database that doctor has set aside are not touched."
)


def erase_memories(
    store: Store, memories: list[Memory], *, blank: bool = True, expired: bool = False
) -> None:
    """Erase memories and leave their tombstones. Call `scrub` afterwards, outside any transaction.

    `blank` also takes their text out of other rows.
    """
    with store.write():
        erased = _with_copies(store, memories, expired=expired) if blank else memories
        wordings = [(memory, _wordings(store, memory)) for memory in erased]
        said_in = _said_in(store, erased)
        for memory, texts in wordings:
            if not (expired and stamps.is_undone(memory)):
                tombstones.raise_for(store, memory, texts, expired=expired)
            _delete(store, memory)
        if said_in:
            erase_interactions(store, said_in)
        erase_wordings(store, wordings if blank else [(memory, []) for memory in erased])


def erase_buried(store: Store, buried: list[tuple[Memory, str]]) -> int:
    """Erase memories that another store erased, each at the time given, and return how many.

    Other writers get their turn meanwhile. If this is cut short, the memories that are left are
    still found by their tombstones.
    """
    memories = [memory for memory, _ in buried]
    with store.write():
        erase_wordings(store, [(memory, _wordings(store, memory)) for memory in memories])
        erase_interactions(store, _said_in(store, memories))
    erased = []

    def erase(found: tuple[Memory, str]) -> None:
        memory, time = found
        for current in lookup.by_ids(store, [memory.id]):
            if stamps.asserted_at(current) <= time:
                # It may be known elsewhere by a uuid that the other store never saw.
                if not tombstones.names_all(store, current):
                    tombstones.raise_at(store, current, time, [])
                _delete(store, current)
                erased.append(current.id)

    store.write_each(buried, erase)
    return len(erased)


def _wordings(store: Store, memory: Memory) -> list[str]:
    return [memory.content, *(earlier["content"] for earlier in versions.of(store, memory.id))]


def _said_in(store: Store, memories: list[Memory]) -> list[int]:
    return [interaction for memory in memories for interaction in sources.of(store, memory.id)]


def _delete(store: Store, memory: Memory) -> None:
    for rules in TABLE_RULES:
        rules.erase_memory(store, memory.id)
    meta.put(store, "scrub_due", 1)


def erase_wordings(store: Store, wordings: list[tuple[Memory, list[str]]]) -> None:
    """Take some wordings of memories out of all other rows, in one pass over each table."""
    scopes: dict[str, set[int | None]] = defaultdict(set)
    for memory, texts in wordings:
        for text in tombstones.forms(memory.key, texts):
            scopes[text].update([memory.project or None, *_members(store, memory)])
    gone = Wordings(scopes)
    if scopes:
        versions.drop_texts(store, list(scopes))
        batches.drop_texts(store, list(scopes))
        stops.blank(store, lambda subject: gone.replace(subject, BLANK))
        tracking.drop_paths(store, lambda path: bool(gone.found_in(path)))
        received_handoffs.rewrite(store, lambda text: gone.replace(text, BLANK))
        for text, project in _blank(store, gone):
            scopes[text].add(project)
        _unlearn(store, ((text, project) for text, own in scopes.items() for project in own))
    named = {memory.id for memory, _ in wordings}
    sent_texts.blank(store, named, lambda line: gone.replace(line, BLANK), BLANK)
    meta.count_change(store)
    meta.put(store, "scrub_due", 1)


def _members(store: Store, memory: Memory) -> list[int]:
    """Return the projects of a workspace's memory."""
    return workspaces.members(store, memory.project) if memory.of_workspace else []


def _unlearn(store: Store, texts: Iterable[tuple[str, int | None]]) -> None:
    by_project = defaultdict(list)
    for text, project in texts:
        by_project[project].append(text)
    for project, own in by_project.items():
        profile.unlearn(store, own, project)


def _with_copies(store: Store, memories: list[Memory], *, expired: bool) -> list[Memory]:
    """Add the candidates and earlier links of a chain that have the same text.

    While one copy is active, all of them stay, unless it is only a shared file's.
    """
    found = {memory.id: memory for memory in memories}
    for memory in memories:
        own = workspaces.of(store, memory.project), memory.project, *_members(store, memory)
        scopes = {GLOBAL, *own} if memory.project else projects.all_ids(store)
        twins = (twin for scope in scopes for twin in states.twins(store, memory, scope))
        copies = [twin for twin in twins if twin.id not in found]
        if not any(copy.is_active and not copy.is_repositorys for copy in copies):
            for copy in copies:
                if not (expired and copy.state is State.BINNED):  # that has its own seven days
                    found[copy.id] = copy
    return list(found.values())


def erase_interactions(store: Store, ids: list[int]) -> None:
    """Erase interactions, with the unapproved candidates that quote them."""
    with store.write():
        stated = sources.stated_in(store, ids)
        for memory in stated:
            if memory.origin is Origin.DISTILLED:
                record.set_source(store, memory.id, None)
        _unlearn(store, ((row.content, row.project) for row in interactions.by_ids(store, ids)))
        interactions.delete(store, ids)
        if unapproved := [
            memory for memory in stated if memory.state in (State.CANDIDATE, State.REJECTED)
        ]:
            erase_memories(store, unapproved, blank=False)
        meta.put(store, "scrub_due", 1)


def erase_project(store: Store, project: int) -> None:
    """Erase a project's memories and history. Call `scrub` afterwards."""
    with store.write():
        for rules in TABLE_RULES:
            rules.erase_project(store, project)
        erase_memories(store, lookup.of_project(store, project), blank=False)


def _blank(store: Store, gone: Wordings) -> set[tuple[str, int]]:
    """Blank texts in the history and in sources. Returns each with the projects that held it."""
    found: set[tuple[str, int]] = set()
    for row in _likely_to_hold(store, gone.texts):
        if held := gone.found_in(row.content):
            target = row.target and gone.replace(row.target, BLANK)
            interactions.rewrite(store, row, gone.replace(row.content, BLANK), target)
            found.update((text, row.project) for text in held)
    for memory, source in lookup.sources(store):
        if (left := gone.replace(source, BLANK)) != source:
            record.set_source(store, memory, left)
    return found


def _likely_to_hold(store: Store, texts: list[str]) -> Iterable[interactions.StoredInteraction]:
    if len(texts) > _FEW_TEXTS:
        return interactions.every(store)
    telling = (sorted(set(words_of(text)), key=len)[-_MOST_WORDS:] for text in texts)
    return {row for words in telling for row in interactions.holding(store, words)}


def is_scrub_due(store: Store) -> bool:
    """Return whether a file may still hold erased text."""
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
        raise StoreBusy("memory_fields.log_held")
    meta.put(store, "scrub_due", 0)
