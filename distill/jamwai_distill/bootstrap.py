"""A project's own documents as memories. They are marked as the file's words, never the user's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import TypedDict

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import gate, lookup, record, states, tombstones
from jamwai_core.memories.memory import Draft, Memory, Origin, State, text_digest
from jamwai_core.store import Store

from . import markdown

# Agents' instruction files come first, so that a sentence which is also in the README belongs to
# the file that a host loads.
_DOCUMENTS = (
    "CLAUDE.md .claude/CLAUDE.md AGENTS.md GEMINI.md .claude/rules/**/*.md .cursorrules"
    " .cursor/rules/**/*.md* .github/copilot-instructions.md .github/instructions/**/*.md"
    " [Rr][Ee][Aa][Dd][Mm][Ee]* CONTRIBUTING* [Cc]ontributing.md .github/CONTRIBUTING.md"
    " ARCHITECTURE* [Aa]rchitecture.md docs/**/*.md docs/**/*.mdx"
).split()
_SUFFIXES = ("", ".md", ".mdx", ".mdc", ".markdown", ".txt")
_LARGEST = 1_000_000
_HELD, _GONE = "file:", "gone:"
_REWORDED = 0.7  # texts that are this alike are one statement


class Unread(TypedDict):
    file: str
    cause: str


class Bootstrapped(TypedDict):
    added: int
    skipped: int
    updated: int
    retired: int
    files: list[str]
    unread: list[Unread]


def _documents(root: Path) -> Iterator[Path]:
    seen = set()
    for pattern in _DOCUMENTS:
        for path in sorted(root.glob(pattern)):
            real = path.resolve()
            vendored = "node_modules" in path.relative_to(root).parts
            if (
                path.is_file()
                and path.suffix.lower() in _SUFFIXES
                and real.is_relative_to(root)  # a link must not lead out of the repository
                and real not in seen
                and not (vendored or path.stem.lower().startswith("changelog"))
            ):
                seen.add(real)
                yield path


def bootstrap(store: Store, root: Path, project: int) -> Bootstrapped:
    result = Bootstrapped(added=0, skipped=0, updated=0, retired=0, files=[], unread=[])
    drafts: dict[str, list[Draft]] = {}
    for path in _documents(root):
        name = path.relative_to(root).as_posix()
        try:
            if path.stat().st_size > _LARGEST:
                raise InvalidInput(f"{path} is over 1 MB.")
            found = markdown.statements(read_text(path))
            drafts[name] = [_draft(statement, name, project) for statement in found]
            result["files"].append(name)
        except InvalidInput as error:
            result["unread"].append({"file": name, "cause": str(error)})
    homes = {draft.source_key: name for name, own in reversed(drafts.items()) for draft in own}
    unread = {entry["file"] for entry in result["unread"]}
    gone = defaultdict(list)
    with store.write():
        for memory in lookup.from_files(store, project):
            if memory.source in unread:
                continue
            if memory.source_key not in homes:
                gone[memory.source or ""].append(memory)
            elif homes[memory.source_key] != memory.source:
                record.update(store, memory, source=homes[memory.source_key])
                result["updated"] += 1
    for name in dict.fromkeys([*drafts, *gone]):
        with store.write():
            _reconcile(store, drafts.get(name, []), gone[name], result)
        store.give_way()
    return result


def _draft(statement: markdown.Statement, name: str, project: int) -> Draft:
    content = f"{statement.heading}: {statement.text}" if statement.heading else statement.text
    draft = Draft(content[: gate.MAX_CHARACTERS], origin=Origin.FILE, source=name)
    draft = gate.checked(replace(draft, project=project, saved_from=project))
    # The key is of the file's text, so it outlasts a user's edit of the memory.
    return replace(draft, source_key=_HELD + text_digest(draft.content))


def _reconcile(store: Store, drafts: list[Draft], gone: list[Memory], result: Bootstrapped) -> None:
    """Bring in one file's statements. `gone` are its memories whose text is in no file now."""
    for draft in drafts:
        key = draft.source_key or ""
        known = lookup.saved_from_source(store, [key, key.replace(_HELD, _GONE)], draft.project)
        if known and known.source_key != key and known.state is State.RETIRED:  # its text is back
            states.activate(store, record.update(store, known, source_key=key, source=draft.source))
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
    def likeness(old: Memory) -> float:
        return SequenceMatcher(None, old.content.split(), draft.content.split()).quick_ratio()

    before = max(gone, key=likeness, default=None)
    if before is None or likeness(before) < _REWORDED:
        return None
    taken = states.twins(store, draft, draft.project) or tombstones.is_erased(store, draft)
    return None if taken else before
