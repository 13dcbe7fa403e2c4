"""A project's own documents as memories. They are marked as the file's words, never the user's."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from rapidfuzz.distance import Indel

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import lookup, record, stamps, states, tombstones, validation
from jamwai_core.memories.memory import Draft, Memory, Origin, State, text_digest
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


def bootstrap(store: Store, root: Path, project: int) -> BootstrapCounts:
    """Bring a project's memories into line with its documents.

    A statement that has left the documents is retired, unless its file could not be read.
    """
    result = BootstrapCounts(added=0, skipped=0, updated=0, retired=0, files=[], unread=[])
    drafts: dict[str, list[Draft]] = {}
    for path in documents.find(root):
        name = path.relative_to(root).as_posix()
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
    homes = {draft.source_key: draft for own in reversed(drafts.values()) for draft in own}
    unread = {entry["file"] for entry in result["unread"]}
    gone = defaultdict(list)
    with store.write():
        for memory in lookup.from_files(store, project):
            if memory.source in unread:
                continue
            if (home := homes.get(memory.source_key)) is None:
                gone[memory.source or ""].append(memory)
            elif (home.source, home.source_files) != (memory.source, memory.source_files):
                record.update(store, memory, source=home.source, source_files=home.source_files)
                result["updated"] += 1
    for name in dict.fromkeys([*drafts, *gone]):
        with store.write():
            _reconcile(store, drafts.get(name, []), gone[name], result)
        store.give_way()
    return result


def _draft(statement: markdown.Statement, name: str, project: int, scope: list[str]) -> Draft:
    content = f"{statement.heading}: {statement.text}" if statement.heading else statement.text
    draft = Draft(content[: validation.MAX_CHARACTERS], origin=Origin.FILE, source=name)
    draft = validation.checked(
        replace(draft, project=project, saved_from=project, source_files=scope)
    )
    # The key is of the file's text, so it outlasts a user's edit of the memory.
    return replace(draft, source_key=_HELD + text_digest(draft.content))


def _reconcile(
    store: Store, drafts: list[Draft], gone: list[Memory], result: BootstrapCounts
) -> None:
    """Bring in one file's statements. `gone` are its memories whose text is in no file now."""
    for draft in drafts:
        key = draft.source_key or ""
        known = lookup.saved_from_source(store, [key, key.replace(_HELD, _GONE)], draft.project)
        if known and known.source_key != key and known.state is State.RETIRED:  # its text is back
            states.activate(store, record.update(store, known, source_key=key, source=draft.source))
            result["added"] += 1
        elif known and known.state is State.BINNED and stamps.is_undone(known):
            states.activate(store, known)
            result["added"] += 1
        elif known:
            result["skipped"] += 1
        elif before := _earlier_wording(store, draft, gone):
            gone.remove(before)
            record.update(store, before, content=draft.content, source_key=key)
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


def _earlier_wording(store: Store, draft: Draft, gone: list[Memory]) -> Memory | None:
    """Return the memory of which a draft is a rewording, if there is one.

    Only the next few are compared: a rewritten document keeps its order, and may be long.
    """
    ours, best, before = draft.content.split(), _REWORDED, None
    for old in gone[:_COMPARED]:
        likeness = Indel.normalized_similarity(sorted(ours), sorted(old.content.split()))
        if likeness >= best and (before is None or likeness > best):
            best, before = likeness, old
    if before is None:
        return None
    taken = states.twins(store, draft, draft.project) or tombstones.is_erased(store, draft)
    return None if taken else before
