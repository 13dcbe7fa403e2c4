"""Merging an export into the store. In any order and however often, two stores end up the same.

Of each part of a memory, the later change wins (see `stamps`), and a wording that loses stays as
history. Equal text in one scope folds into one memory. A tombstone beats a memory unless someone
has written or restored that since.
"""

from collections.abc import Iterable
from dataclasses import replace

from .. import erasure, merging, meta, profile, projects
from ..history import sessions, sources
from ..history.capture import Interaction, capture
from ..memories import (
    former_uuids,
    gate,
    links,
    lookup,
    record,
    stamps,
    states,
    tombstones,
    versions,
)
from ..memories.erased_text import ErasedText
from ..memories.memory import Draft, Memory, State
from ..memories.record import Changes
from ..projects import GLOBAL
from ..redact import redact
from ..sharing import loading
from ..store import Store
from .portable import (
    PortableCount,
    PortableInteraction,
    PortableLink,
    PortableMemory,
    PortableProject,
    PortableTombstone,
    combined,
    portable,
)


def _age(memory: Memory | PortableMemory) -> tuple[str, str]:
    return memory.updated_at, memory.version


class Merge:
    """Give it the tables in the order in which an export lists them."""

    def __init__(self, store: Store, uuids: Iterable[str]) -> None:
        """`uuids` are those of all their memories, former ones too."""
        self.store = store
        self.added = self.updated = self.skipped = self.erased = 0
        self._erased = ErasedText(store)
        self._theirs = set(uuids)
        self._projects = {"global": GLOBAL}
        self._successors: dict[str, str] = {}
        self._off = {one for one in projects.all_ids(store) if not projects.is_enabled(store, one)}
        self._profiled = {*profile.projects_with_any(store), *tombstones.projects_with_any(store)}

    def projects(self, rows: Iterable[PortableProject]) -> None:
        store = self.store
        for row in rows:
            aliases = [
                redact(alias)
                for alias in (f"uuid:{row.uuid}", *row.aliases)
                if not alias.startswith("was:")
            ]
            known = projects.all_ids(store)
            is_placed = any(one.startswith(("remote:", "path:")) for one in aliases)
            if not is_placed and (alike := projects.alike(store, row.name, row.root_commit)):
                aliases.append(f"uuid:{projects.uuids(store)[alike]}")
            project = projects.for_aliases(store, row.name, aliases, row.uuid)
            if row.root_commit and not projects.root_commit(store, project):
                projects.set_root_commit(store, project, row.root_commit)
            self._projects[row.uuid] = project
            for uuid in (one.removeprefix("uuid:") for one in aliases if one.startswith("uuid:")):
                if (other := projects.by_uuid(store, uuid)) and other != project:  # merged there
                    merging.merge_projects(store, other, project)
                    self._projects.update(
                        {key: project for key, one in self._projects.items() if one == other}
                    )
            if project not in known and not row.enabled:
                projects.switch(store, project, enabled=False)

    def tombstones(self, rows: Iterable[PortableTombstone]) -> None:
        store = self.store
        new = set()
        for row in rows:
            project = self._projects[row.project]
            stone = tombstones.Tombstone(row.uuid, row.hash, row.salt, row.time, project)
            if tombstones.put(store, stone):
                new.add(row.uuid)
        self._erased = ErasedText(store)
        buried = [
            memory
            for page in (lookup.pages(store) if new else ())
            for memory in page
            if self._is_buried(memory, self._uuids(memory), stamps.asserted_at(memory))
        ]
        if buried:
            erasure.erase_memories(store, buried, mark=False)
            self.erased += len(buried)
        # What was reworded here since stays, but not its erased wording.
        for memory in filter(None, (former_uuids.find(store, uuid) for uuid in new)):
            wordings = (one["content"] for one in versions.of(store, memory.id))
            gone = [one for one in wordings if one != memory.content and self._erased.is_in(one)]
            erasure.erase_wordings(store, memory, gone)

    def _uuids(self, memory: Memory) -> list[str]:
        return [memory.uuid, *former_uuids.of(self.store, memory.id)]

    def _is_buried(self, said: Draft | Memory, uuids: list[str], changed_at: str) -> bool:
        erased = (tombstones.erased_at(self.store, said.text, said.project, one) for one in uuids)
        return any(time and time >= changed_at for time in erased)

    def memories(self, rows: Iterable[PortableMemory]) -> None:
        store = self.store
        for row in rows:
            self._memory(row)
        for uuid, successor in self._successors.items():
            old, new = former_uuids.find(store, uuid), former_uuids.find(store, successor)
            if old and new and old.id != new.id:
                record.set_successor(store, old.id, new.id)

    def _memory(self, row: PortableMemory) -> None:
        store, theirs = self.store, self._draft(row)
        if theirs.project in self._off or self._is_buried(
            theirs, row.uuids, stamps.asserted_at(row)
        ):
            self.skipped += 1
            return
        ours = self._ours(row)
        strangers = [] if ours else self._strangers(theirs)
        if ours is None and theirs.state is not State.SUPERSEDED:
            # A superseded row is history, and its text may be said again by another.
            ours = next((one for one in strangers if one.state is not State.SUPERSEDED), None)
        if ours is None:
            ours = self._take(None, theirs, row)
            self._follow_replacement(ours, strangers, row.superseded_by)
            loading.read_twins_again(store, ours)
            self.added += 1
        elif self._combine(ours, row):
            self.updated += 1
        else:
            self.skipped += 1
        time, version = stamps.of(row, "text")
        lost = (
            []
            if theirs.content == record.get(store, ours.id).content
            else [(version, time, theirs.content)]
        )
        for uuid, when, text in (
            *lost,
            *((one.uuid, one.time, one.content) for one in row.versions),
        ):
            if not self._erased.is_in(text):
                versions.keep(store, ours.id, uuid, when, gate.content(text))
        former_uuids.add(store, ours.id, row.uuids)
        self._fold(record.get(store, ours.id))

    def _draft(self, row: PortableMemory) -> Draft:
        saved_from = self._projects.get(row.saved_from or "", GLOBAL)
        draft = gate.checked(row.draft(self._projects[row.project], saved_from))
        return replace(draft, source=draft.source and self._erased.blank(draft.source))

    def _combine(self, ours: Memory, row: PortableMemory) -> bool:
        """Return whether their copy had anything later."""
        parts = [part for part, names in stamps.PARTS.items() if names[0] in row.model_fields_set]
        if _age(row) <= _age(ours) and all(
            stamps.of(row, one) <= stamps.of(ours, one) for one in parts
        ):
            return False
        uuids = projects.uuids(self.store)
        self._projects.update({uuid: project for project, uuid in uuids.items()})
        both = combined(portable(self.store, ours, uuids), row)
        self._take(ours, self._draft(both), both)
        return True

    def _ours(self, row: PortableMemory) -> Memory | None:
        """Return our copy. If their store has made one of several of ours, so do we."""
        copies = states.distinct(*(former_uuids.find(self.store, uuid) for uuid in row.uuids))
        return self._unite(copies) if copies else None

    def _unite(self, memories: list[Memory]) -> Memory:
        *losers, winner = sorted(memories, key=_age)
        for loser in losers:
            if loser.content != winner.content:
                versions.keep(self.store, winner.id, loser.version, loser.updated_at, loser.content)
            merging.merge_memories(self.store, loser, winner)
            former_uuids.add(self.store, winner.id, [loser.uuid])
        return record.get(self.store, winner.id)

    def _strangers(self, theirs: Draft) -> list[Memory]:
        """Return ours with the same text that their store has never seen.

        Those that it has seen, it keeps apart on purpose.
        """
        return [one for one in self._twins(theirs) if self._theirs.isdisjoint(self._uuids(one))]

    def _twins(self, said: Draft | Memory) -> list[Memory]:
        """A shared file's memory is none: it travels by git, and goes when its file does."""
        same = states.twins(self.store, said, said.project)
        return [one for one in same if not one.is_repositorys]

    def _follow_replacement(
        self, new: Memory, strangers: list[Memory], successor: str | None
    ) -> None:
        """Both stores saved one text, and one has since replaced it. So it is replaced in both."""
        for ours in strangers:
            active, old = (new, ours) if new.is_active else (ours, new)
            replaced_since = old.state is State.SUPERSEDED and old.state_at > active.updated_at
            if active.is_active and replaced_since:
                states.displace(self.store, active, old.superseded_by)
                if successor:
                    self._successors[active.uuid] = successor
                return

    def _take(self, ours: Memory | None, theirs: Draft, row: PortableMemory) -> Memory:
        """Store their version, as a new memory or over ours. Of two with a key, the later stays."""
        store = self.store
        self._successors.pop(row.uuid, None)
        if row.superseded_by:
            self._successors[row.uuid] = row.superseded_by
        rival = states.holder(store, theirs, theirs.project) if row.state is State.ACTIVE else None
        if rival and ours and rival.id == ours.id:
            rival = None
        beaten = [rival] if rival and _age(rival) <= _age(row) else []
        if rival and not beaten:
            theirs = replace(theirs, state=State.SUPERSEDED)
        if ours is None:
            memory = states.admit(store, theirs, beaten, row.past())
        else:
            for loser in beaten:
                states.displace(store, loser, ours.id)
            memory = record.update(store, ours, **_version(theirs, row))
        if rival and not beaten:
            states.displace(store, memory, rival.id)
        return record.get(store, memory.id)

    def _fold(self, memory: Memory) -> None:
        """An edit on one machine can give a memory the text of another."""
        twin = next(iter(self._twins(memory)), None)
        if twin and twin.is_active and memory.is_active:
            self._unite([memory, twin])

    def links(self, rows: Iterable[PortableLink]) -> None:
        store = self.store
        for row in rows:
            source, target = (
                former_uuids.find(store, row.source),
                former_uuids.find(store, row.target),
            )
            if source and target and source.id != target.id:
                links.take_if_later(store, source, target, links.Link(**row.model_dump()))

    def profile(self, rows: Iterable[PortableCount]) -> None:
        """Counts have no versions, so they only seed a project that has none.

        Later they could bring erased words back.
        """
        for row in rows:
            project = self._projects[row.project]
            if project not in self._profiled and project not in self._off:
                counted = profile.Counted(project, row.section, redact(row.item))
                profile.add(self.store, {counted: row.count})

    def interaction(self, row: PortableInteraction) -> int | None:
        """Return its id if it is new. One whose memory is erased here stays out."""
        store, project = self.store, self._projects[row.project]
        stated = [former_uuids.find(store, uuid) for uuid in (row.source_of or "").split()]
        if project in self._off or not all(stated):
            return None
        session = sessions.enter(
            store, row.host, row.session, project, attended=bool(row.attended), time=row.time
        )
        item = Interaction(
            row.kind,
            self._erased.blank(row.content),
            time=row.time,
            tool=row.tool,
            tool_kind=row.tool_kind,
            target=row.target and self._erased.blank(row.target),
            outcome=row.outcome,
            key=row.key,
        )
        added = capture(store, session, item)
        for memory in filter(None, stated):
            sources.cite(store, memory.id, added)
        counted = row.distilled and project not in self._profiled  # it came with the profile
        if added and counted and meta.number(store, "distilled_to") == added - 1:
            meta.put(store, "distilled_to", added)
        return added


def _version(theirs: Draft, row: PortableMemory) -> Changes:
    return {
        "content": theirs.content,
        "kind": theirs.kind,
        "category": theirs.category,
        "key": theirs.key,
        "cues": theirs.cues,
        "tags": theirs.tags,
        "lesson": theirs.lesson,
        "origin": theirs.origin,
        "source": theirs.source,
        "source_key": theirs.source_key,
        "state": theirs.state,
        "superseded_by": None,
        "confidence": theirs.confidence,
        "pinned": theirs.pinned,
        "project": theirs.project,
        "commands": theirs.commands,
        "files": theirs.files,
        "forbids": theirs.forbids,
        "protects": theirs.protects,
        "requires": theirs.requires,
        "source_files": theirs.source_files,
        "version": row.version,
        "stamps": row.stamps,
        "outdated": theirs.outdated,
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "state_at": row.state_at,
    }
