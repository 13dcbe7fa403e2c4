"""Where every importer's rows go in: each once, validated, and never if it was erased."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Literal, TypedDict

from jamwai_core.errors import InvalidInput
from jamwai_core.history import sessions
from jamwai_core.history.capture import capture, key_of, nth_key
from jamwai_core.history.interactions import InteractionKind
from jamwai_core.history.sessions import Session
from jamwai_core.lifecycle import project_identity
from jamwai_core.memories import record, stamps, states, tombstones, validation
from jamwai_core.memories.erased_text import ErasedText
from jamwai_core.memories.memory import Draft, Memory, Origin, State, text_digest
from jamwai_core.privacy.redact import redact
from jamwai_core.projects import projects
from jamwai_distill import phrases
from jamwai_distill.phrases import Intent
from jamwai_operations import NO_ID
from jamwai_operations.request_context import RequestContext
from jamwai_protocols.host_kit.transcript import Entry, FileRead, Found, Note, Unreadable

from .omissions import Omissions, Unit

BATCH = 200
_MOST_NOTES = 20
_LONGEST = 64_000  # characters of an entry: a batch of whole pastes would not fit in memory


class Imported(TypedDict):
    """Counts what an import did, and holds its notes for the user."""

    source: str
    added: int
    skipped: int
    updated: int
    erased: int
    batch: int | None
    unreadable: int
    memories: int
    interactions: int
    candidates: int
    notes: list[str]
    dry_run: bool


class Intake:
    """Stores the rows of one import, and counts what became of each."""

    def __init__(
        self, request: RequestContext, progress: Callable[[str], None] | None, *, dry_run: bool
    ) -> None:
        """Begin with every count at zero. The caller rolls back a dry run."""
        self.request, self.store = request, request.store
        self.result = Imported(
            source="",
            added=0,
            skipped=0,
            updated=0,
            erased=0,
            batch=None,
            unreadable=0,
            memories=0,
            interactions=0,
            candidates=0,
            notes=[],
            dry_run=dry_run,
        )
        self.omissions = Omissions()
        self.files_read: dict[Path, InvalidInput | None] = {}  # each with its error, if it had one
        self._progress = progress
        self._alike: Counter[str] = Counter()
        self._erased = ErasedText(self.store)
        self._projects: dict[str, int] = {}
        self._session: Session | None = None

    def count(self, table: Literal["memories", "interactions"], *, added: bool) -> None:
        """Count one row as added or as skipped."""
        if added:
            self.result["added"] += 1
            self.result[table] += 1
        else:
            self.result["skipped"] += 1

    def unreadable(
        self, cause: str = Unreadable.cause, file: Path | None = None, unit: Unit = "row"
    ) -> None:
        """Count a row or a file that could not be read, and keep the cause for the user."""
        self.result["skipped"] += 1
        self.result["unreadable"] += 1
        self.omissions.add(unit, cause, file)

    def note(self, text: str) -> None:
        """Tell the user something at the end, once."""
        notes = self.result["notes"]
        if text not in notes and len(notes) < _MOST_NOTES:
            notes.append(text)

    def _end_file(self, end: FileRead) -> None:
        self.files_read[end.file] = end.error
        if end.error:
            self.unreadable(str(end.error), unit="file")
        elif end.is_empty:
            self.omissions.add("file", "nothing in it to import", end.file)

    def report(self) -> None:
        """Pass the counts so far to the progress callback, if there is one."""
        if self._progress:
            self._progress(f"{self.result['added']:,} added, {self.result['skipped']:,} skipped")

    def project(self, directory: str | None) -> int:
        """Return the project of a folder or a name, creating it. Without one, the caller's."""
        if not directory:
            return self.request.project
        if directory not in self._projects:
            if os.path.isabs(directory):
                project = project_identity.of_history(self.store, directory)
            elif PureWindowsPath(directory).anchor:
                project = projects.for_foreign_path(self.store, directory)
            else:  # a name is no folder below this one
                project = projects.for_name(
                    self.store, PureWindowsPath(directory).name or directory
                )
            self._projects[directory] = project
        return self._projects[directory]

    def _is_off(self, project: int) -> bool:
        if projects.is_enabled(self.store, project):
            return False
        name = projects.name_of(self.store, project)
        self.note(f"Memory is off for the project {name}, so its rows were skipped.")
        return True

    def memory(self, draft: Draft) -> Memory | None:
        """Store a memory, and return it only if it is new.

        Of two values for a key, the later is active.
        """
        store = self.store
        try:
            draft = validation.checked(
                replace(draft, origin=Origin.IMPORT, saved_from=draft.project)
            )
        except InvalidInput as error:
            self.unreadable(str(error))
            return None
        if not tombstones.is_erased(store, draft):
            draft = replace(draft, content=self._erased.blank(draft.content))
        for twin in states.twins(store, draft, draft.project)[:1]:
            if stamps.is_undone(twin) and not self._is_off(twin.project):
                states.activate(store, twin)
                self.count("memories", added=True)
                return record.get(store, twin.id)
        holder = states.holder(store, draft, draft.project) if draft.state is State.ACTIVE else None
        known = tombstones.is_known(store, draft) and not self._comes_back(draft, holder)
        if self._is_off(draft.project) or known:
            self.count("memories", added=False)
            return None
        self.count("memories", added=True)
        if holder and holder.updated_at >= (draft.created_at or store.now()):
            memory = record.insert(store, replace(draft, state=State.SUPERSEDED))
            record.set_successor(store, memory.id, holder.id)
            return record.get(store, memory.id)
        return states.admit(store, draft, [holder] if holder else [])

    def _comes_back(self, draft: Draft, holder: Memory | None) -> bool:
        """Return whether a key has returned to a value that it had before."""
        if holder is None or holder.digest == text_digest(draft.content):
            return False
        earlier = states.twins(self.store, draft, draft.project)[:1]
        later = holder.updated_at < (draft.created_at or "")
        return later and any(twin.state is State.SUPERSEDED for twin in earlier)

    def take(self, rows: Iterable[Found]) -> None:
        """Store rows in short transactions, so that it can be interrupted, and sessions go on."""
        stream = map(_shortened, rows)
        while batch := list(islice(stream, BATCH)):
            places = [self._place(row) for row in batch]  # finding a project may run git
            with self.store.write():
                for row, project in zip(batch, places, strict=True):
                    if isinstance(row, Unreadable):
                        self.unreadable(row.cause, row.file)
                    elif isinstance(row, FileRead):
                        self._end_file(row)
                    elif isinstance(row, Note):
                        self.memory(replace(row.draft, project=project))
                    else:
                        added = not self._is_off(project) and self._capture(row, project)
                        self.count("interactions", added=added)
            self.report()
            if len(batch) == BATCH:
                self.store.give_way()

    def _place(self, row: Found) -> int:
        if isinstance(row, Unreadable | FileRead) or (isinstance(row, Note) and row.personal):
            return projects.GLOBAL
        return self.project(row.directory)

    def _capture(self, entry: Entry, project: int) -> bool:
        session, place = self._session, (entry.host, entry.session, project)
        if session is None or (session.host, session.name, session.project) != place:
            session = sessions.enter(
                self.store, *place, attended=entry.attended, time=entry.item.time
            )
            session.muted, self._session = False, session
        if entry.item.kind is InteractionKind.PROMPT:
            session.muted = self._is_unwanted(entry.item.content)
        item, blank = entry.item, self._erased.blank
        if item.ref == NO_ID:
            first = nth_key(session, item, 0)
            item.key = nth_key(session, item, self._alike[first])
            self._alike[first] += 1
        if self._erased.is_in(item.content):
            item.key = key_of(session.host, item)  # so that it is still known as the same
            item.content, item.target = blank(item.content), item.target and blank(item.target)
        return not session.muted and capture(self.store, session, entry.item) is not None

    def _is_unwanted(self, prompt: str) -> bool:
        """Return whether a turn must not be kept: it forgets, or states what was erased."""
        phrase = phrases.recognise(prompt, self.store.analyser)
        if phrase.intent is Intent.FORGET:
            return True
        said = (
            phrase.payload
            if phrase.intent is Intent.REMEMBER
            else prompt[: validation.MAX_CHARACTERS]
        )
        return bool(
            tombstones.salts(self.store) and tombstones.erased_at(self.store, redact(said), None)
        )


def _shortened(row: Found) -> Found:
    if isinstance(row, Entry):
        row.item.content = row.item.content[:_LONGEST]
    return row
