"""A project's own documents as memories. They are marked as the file's words, never as the user's."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jamwai_core.decoding import read_text
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import gate, record, states, tombstones
from jamwai_core.memories.record import Memory
from jamwai_core.store import Store

from . import markdown

# Agents' instruction files first: a sentence that is also in the README then belongs to the file that a host loads.
_DOCUMENTS = (
    *("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/rules/**/*.md"),
    *(
        ".cursorrules",
        ".cursor/rules/**/*.md*",
        ".github/copilot-instructions.md",
        ".github/instructions/**/*.md",
    ),
    *(
        "[Rr][Ee][Aa][Dd][Mm][Ee]*",
        "CONTRIBUTING*",
        "[Cc]ontributing.md",
        ".github/CONTRIBUTING.md",
        "ARCHITECTURE*",
    ),
    *("[Aa]rchitecture.md", "docs/**/*.md", "docs/**/*.mdx"),
)
_SUFFIXES = ("", ".md", ".mdx", ".mdc", ".markdown", ".txt")
_LARGEST = 1_000_000
_HELD, _GONE = "file:", "gone:"


def _documents(root: Path) -> Iterator[Path]:
    seen = set()
    for pattern in _DOCUMENTS:
        for path in sorted(root.glob(pattern)):
            real = path.resolve()
            generated = "node_modules" in path.relative_to(
                root
            ).parts or path.stem.lower().startswith("changelog")
            # A link must not lead the reader out of the repository.
            if (
                path.is_file()
                and path.suffix.lower() in _SUFFIXES
                and real.is_relative_to(root)
                and real not in seen
                and not generated
            ):
                seen.add(real)
                yield path


def bootstrap(store: Store, root: Path, project: int) -> dict[str, Any]:
    result: dict[str, Any] = {
        "added": 0,
        "skipped": 0,
        "updated": 0,
        "retired": 0,
        "files": [],
        "unread": [],
    }
    drafts: dict[str, list[Memory]] = {}
    for path in _documents(root):
        name = path.relative_to(root).as_posix()
        try:
            if path.stat().st_size > _LARGEST:
                raise InvalidInput(f"{path} is over 1 MB.")
            drafts[name] = [
                _draft(found, name, project) for found in markdown.statements(read_text(path))
            ]
            result["files"].append(name)
        except InvalidInput as error:
            result["unread"].append({"file": name, "cause": str(error)})
    earlier = store.column(
        "SELECT DISTINCT source FROM memories WHERE project = ? AND origin = 'file'", project
    )
    unread = {entry["file"] for entry in result["unread"]}
    everywhere = {draft.source_key for own in drafts.values() for draft in own}
    for name in dict.fromkeys([*drafts, *(name for name in earlier if name not in unread)]):
        with store.write():
            _reconcile(store, project, name, drafts.get(name, []), everywhere, result)
        store.give_way()
    return result


def _draft(statement: markdown.Statement, name: str, project: int) -> Memory:
    content = (f"{statement.heading}: {statement.text}" if statement.heading else statement.text)[
        : gate.MAX_CHARACTERS
    ]
    draft = gate.checked(
        Memory(content, origin="file", source=name, project=project, saved_from=project)
    )
    draft.source_key = _HELD + record.text_digest(
        draft.content
    )  # of the file's text, which outlasts a user's edit
    return draft


def _reconcile(
    store: Store,
    project: int,
    name: str,
    drafts: list[Memory],
    everywhere: set[str | None],
    result: dict[str, Any],
) -> None:
    own = record.select(
        store,
        "m.state = 'active' AND m.project = ? AND m.origin = 'file' AND m.source = ?",
        project,
        name,
    )
    gone = [memory for memory in own if memory.source_key not in everywhere]
    for draft in drafts:
        key = draft.source_key or ""
        known = record.select(
            store,
            "m.source_key IN (?, ?) AND +m.saved_from = ?",
            key,
            key.replace(_HELD, _GONE),
            project,
        )
        if known and known[0].source_key != key and known[0].state == "retired":  # its text is back
            states.activate(store, record.update(store, known[0], source_key=key, source=name))
            result["added"] += 1
            continue
        if known:
            result["skipped"] += 1
            continue
        before = max(gone, key=lambda memory: _likeness(memory, draft), default=None)
        reworded = before is not None and _likeness(before, draft) >= 0.7
        reverted = (
            reworded
            and not states.twins(store, draft, project)
            and not tombstones.is_erased(store, draft)
        )
        if before and reverted:
            gone.remove(before)
            record.update(store, before, content=draft.content, source_key=key)
            result["updated"] += 1
        elif tombstones.is_known(store, draft):
            result["skipped"] += 1
        else:
            record.insert(store, draft)
            result["added"] += 1
    for memory in gone:
        record.update(
            store,
            memory,
            state="retired",
            source_key=(memory.source_key or "").replace(_HELD, _GONE),
        )
    result["retired"] += len(gone)


def _likeness(old: Memory, new: Memory) -> float:
    return SequenceMatcher(None, old.content.split(), new.content.split()).quick_ratio()
