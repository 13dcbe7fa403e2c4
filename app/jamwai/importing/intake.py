"""Where every importer's rows go in: each once, through the write gate, and never what was erased."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import PureWindowsPath

from jamwai_core import interactions, projects, sessions
from jamwai_core.errors import InvalidInput
from jamwai_core.memories import gate, record, states, tombstones
from jamwai_core.memories.record import Memory
from jamwai_core.redact import redact
from jamwai_core.sessions import Session
from jamwai_distill import phrases
from jamwai_protocols.operations.call import Call
from jamwai_protocols.transcript import Entry

_BATCH = 200


class Intake:
    def __init__(self, call: Call, progress: Callable[[str], None] | None) -> None:
        self.call, self.store = call, call.store
        self.counts = dict.fromkeys(
            ("added", "skipped", "updated", "unreadable", "memories", "interactions"), 0
        )
        self.notes: list[str] = []
        self._progress = progress
        self._projects: dict[str, int] = {}
        self._session: Session | None = None

    def count(self, table: str, added: object) -> None:
        self.counts["added" if added else "skipped"] += 1
        self.counts[table] += bool(added)

    def unreadable(self) -> None:
        self.counts["skipped"] += 1
        self.counts["unreadable"] += 1

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < 20:
            self.notes.append(text)

    def report(self) -> None:
        if self._progress:
            self._progress(f"{self.counts['added']:,} added, {self.counts['skipped']:,} skipped")

    def project(self, directory: str | None) -> int:
        if not directory:
            return self.call.project
        if directory not in self._projects:
            # A name, or a path of another system, must not be read as a folder below this one.
            self._projects[directory] = (
                projects.resolve(self.store, directory)
                if os.path.isabs(directory)
                else projects.for_name(self.store, PureWindowsPath(directory).name or directory)
            )
        return self._projects[directory]

    def _is_off(self, project: int) -> bool:
        if off := not projects.is_enabled(self.store, project):
            self.note(
                f"Memory is off for the project {projects.name_of(self.store, project)}, so its rows were skipped."
            )
        return off

    def memory(self, draft: Memory) -> Memory | None:
        """Returns it only if it is new. Of two values for a key, the later is the active one."""
        store = self.store
        try:
            draft = gate.checked(replace(draft, origin="import", saved_from=draft.project))
        except InvalidInput as error:
            self.note(f"A memory was skipped. {error}")
            self.unreadable()
            return None
        holder = states.holder(store, draft, draft.project) if draft.state == "active" else None
        again = (
            holder
            and holder.digest != record.text_digest(draft.content)
            and holder.updated_at < draft.created_at
        )
        back = again and any(
            twin.state == "superseded" for twin in states.twins(store, draft, draft.project)[:1]
        )
        if self._is_off(draft.project) or (tombstones.is_known(store, draft) and not back):
            self.count("memories", False)
            return None
        if holder and holder.updated_at >= (draft.created_at or store.now()):
            draft.state, draft.superseded_by = "superseded", holder.id
        elif holder:
            draft.state = "candidate"  # until the key is free
        memory = record.insert(store, draft)
        if holder and memory.state == "candidate":
            states.supersede(store, holder, memory)
            record.update(store, memory, state="active", updated_at=memory.updated_at)
        self.count("memories", True)
        return record.get(store, memory.id)

    def history(self, entries: Iterable[Entry | None]) -> None:
        """In short transactions, so that it can be interrupted, and live sessions go on."""
        stream = (entry and self._shortened(entry) for entry in entries)
        while batch := list(islice(stream, _BATCH)):
            places = [self.project(entry.directory) if entry else 0 for entry in batch]
            with self.store.write():
                for entry, project in zip(batch, places, strict=True):
                    if entry is None:
                        self.unreadable()
                    else:
                        self.count(
                            "interactions",
                            not self._is_off(project) and self._capture(entry, project),
                        )
            self.report()
            if len(batch) == _BATCH:
                self.store.give_way()

    @staticmethod
    def _shortened(entry: Entry) -> Entry:
        entry.item.content = entry.item.content[
            :64_000
        ]  # a batch of whole pastes would not fit in memory
        return entry

    def _capture(self, entry: Entry, project: int) -> int | None:
        session = self._session
        if session is None or (session.host, session.name, session.project) != (
            entry.host,
            entry.session,
            project,
        ):
            session = self._session = sessions.enter(
                self.store, entry.host, entry.session, project, entry.attended, entry.item.time
            )
            session.muted = False
        if entry.item.kind == "prompt":
            session.muted = self._is_unwanted(entry.item.content)
        return None if session.muted else interactions.capture(self.store, session, entry.item)

    def _is_unwanted(self, prompt: str) -> bool:
        """As in a live session, a turn about forgetting is not kept. Nor is one that stated what was erased."""
        phrase = phrases.recognise(prompt, self.store.analyser)
        if phrase.intent == "forget":
            return True
        said = phrase.payload if phrase.intent == "remember" else prompt[: gate.MAX_CHARACTERS]
        return bool(
            tombstones.salts(self.store) and tombstones.erased_at(self.store, redact(said), None)
        )
