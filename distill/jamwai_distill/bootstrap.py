"""A project's own documents as memories. They are marked as the file's words, never the user's."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from rapidfuzz.distance import Indel

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.guards.comparing import in_force
from jamwai_core.memories import lookup, record, stamps, states, tombstones, validation
from jamwai_core.memories.memory import Draft, Memory, Origin, State, text_digest
from jamwai_core.memories.reference import is_prose
from jamwai_core.storage.store import Store

from . import documents, markdown

_HELD, _GONE = "file:", "gone:"
_COMPARED = 60
_REWORDED = 0.7  # texts that are this alike are one statement


class Unread(TypedDict):
    """A document that could not be read, and why."""

    file: str
    cause: str


class BootstrapCounts(TypedDict):
    """What a bootstrap did, and which documents it read."""

    added: int
    skipped: int
    updated: int
    retired: int
    files: list[str]
    unread: list[Unread]
    guards_ended: list[int]  # the memories whose rules have left their files
    guards_proposed: list[int]  # those whose rules were reworded, or have come back


def bootstrap(
    store: Store, root: Path, project: int, *, rules_only: bool = False, keeps_guards: bool = False
) -> BootstrapCounts:
    """Bring a project's memories into line with its documents.

    A statement that has left the documents is retired, unless its file could not be read.
    `keeps_guards` leaves a file alone if reading it would end or suspend a guard in force.
    """
    result = BootstrapCounts(
        added=0,
        skipped=0,
        updated=0,
        retired=0,
        files=[],
        unread=[],
        guards_ended=[],
        guards_proposed=[],
    )
    drafts = _read(root, project, result, rules_only=rules_only)
    homes = {draft.source_key: draft for own in reversed(drafts.values()) for draft in own}
    unread = {entry["file"] for entry in result["unread"]}
    gone = defaultdict(list)
    with store.write():
        for memory in lookup.from_files(store, project):
            if memory.source in unread or (rules_only and is_prose(memory.source or "")):
                continue
            if (home := homes.get(memory.source_key)) is None:
                gone[memory.source or ""].append(memory)
            elif (home.source, home.source_files) != (memory.source, memory.source_files):
                record.update(store, memory, source=home.source, source_files=home.source_files)
                result["updated"] += 1
        for memories in gone.values():
            _follow_headings(store, memories, list(homes.values()), result)
    for name in dict.fromkeys([*drafts, *gone]):
        if keeps_guards and any(in_force(memory.guards) for memory in gone[name]):
            continue
        with store.write():
            _reconcile(store, drafts.get(name, []), gone[name], result)
        store.give_way()
    return result


def _read(
    root: Path, project: int, result: BootstrapCounts, *, rules_only: bool
) -> dict[str, list[Draft]]:
    """Return the statements of each document, and note which were read and which could not be."""
    drafts: dict[str, list[Draft]] = {}
    for path in documents.find(root, rules_only=rules_only):
        name = path.relative_to(root).as_posix()
        if rules_only and is_prose(name):
            continue
        try:
            if path.stat().st_size > documents.LARGEST:
                raise InvalidInput("files.document_too_large", path=str(path))
            text = read_text(path)
            scope = documents.scope(name, text)
            drafts[name] = [
                _draft(statement, name, project, scope)
                for statement in markdown.statements(text, rules=documents.holds_rules(name))
            ]
            result["files"].append(name)
        except InvalidInput as error:
            result["unread"].append({"file": name, "cause": str(error)})
    return drafts


def _draft(statement: markdown.Statement, name: str, project: int, scope: list[str]) -> Draft:
    content = f"{statement.heading}: {statement.text}" if statement.heading else statement.text
    draft = Draft(content[: validation.MAX_CHARACTERS], origin=Origin.FILE, source=name)
    draft = validation.checked(
        replace(draft, project=project, saved_from=project, source_files=scope)
    )
    # The key is of the file's text, so it outlasts a user's edit of the memory.
    return replace(draft, source_key=_HELD + text_digest(draft.content))


def _follow_headings(
    store: Store, gone: list[Memory], drafts: list[Draft], result: BootstrapCounts
) -> None:
    """Keep each guarded rule that stands word for word under another heading, or under none."""
    for memory in [own for own in gone if own.guards]:
        ours = {memory.content, memory.content.partition(": ")[2]} - {""}
        for draft in drafts:
            if ours.isdisjoint((draft.content, draft.content.partition(": ")[2])):
                continue
            if not lookup.saved_from_source(store, [draft.source_key or ""], draft.project):
                gone.remove(memory)
                record.update(
                    store,
                    memory,
                    content=draft.content,
                    source=draft.source,
                    source_key=draft.source_key,
                    source_files=draft.source_files,
                )
                result["updated"] += 1
                break


def _propose_again(store: Store, memory: Memory, result: BootstrapCounts) -> Memory:
    """Suspend a memory's guards until the user has seen that they still fit its words."""
    if not in_force(memory.guards):
        return memory
    result["guards_proposed"].append(memory.id)
    proposed = dict.fromkeys(replace(guard, proposed=True) for guard in memory.guards)
    return record.update(store, memory, guards=[*proposed])


def _reconcile(
    store: Store, drafts: list[Draft], gone: list[Memory], result: BootstrapCounts
) -> None:
    """Bring in one file's statements. `gone` are its memories whose text is in no file now."""
    for draft in drafts:
        key = draft.source_key or ""
        known = lookup.saved_from_source(store, [key, key.replace(_HELD, _GONE)], draft.project)
        if known and known.source_key != key and known.state is State.RETIRED:  # its text is back
            back = record.update(store, known, source_key=key, source=draft.source)
            states.activate(store, _propose_again(store, back, result))
            result["added"] += 1
        elif known and known.state is State.BINNED and stamps.is_undone(known):
            states.activate(store, known)
            result["added"] += 1
        elif known:
            result["skipped"] += 1
        elif before := _earlier_wording(store, draft, gone):
            gone.remove(before)
            reworded = record.update(store, before, content=draft.content, source_key=key)
            _propose_again(store, reworded, result)
            result["updated"] += 1
        elif tombstones.is_known(store, draft):
            result["skipped"] += 1
        else:
            record.insert(store, draft)
            result["added"] += 1
    for memory in gone:
        key = (memory.source_key or "").replace(_HELD, _GONE)
        record.update(store, memory, state=State.RETIRED, source_key=key)
    result["retired"] += len(gone)
    result["guards_ended"] += [memory.id for memory in gone if in_force(memory.guards)]


def _earlier_wording(store: Store, draft: Draft, gone: list[Memory]) -> Memory | None:
    """Return the memory of which a draft is a rewording, if there is one.

    Only the next few are compared: a rewritten document keeps its order, and may be long.
    """
    ours, best, before = draft.content.split(), _REWORDED, None
    for old in (*gone[:_COMPARED], *(own for own in gone[_COMPARED:] if own.guards)):
        likeness = Indel.normalized_similarity(sorted(ours), sorted(old.content.split()))
        if likeness >= best and (before is None or likeness > best):
            best, before = likeness, old
    if before is None:
        return None
    taken = states.twins(store, draft, draft.project) or tombstones.is_erased(store, draft)
    return None if taken else before
