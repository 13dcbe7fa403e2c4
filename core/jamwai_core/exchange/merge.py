"""Merging an export into the store. In any order and however often, two stores end up the same.

`combining` has the rule for two copies of a memory, and a wording that loses stays as history.
Equal text in one scope folds into one memory. A tombstone beats a memory unless someone has
written or restored that since.

The work is done in short transactions. If it is cut short, merging the same rows again finishes it.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from ..history import sessions, sources
from ..history.capture import Interaction, capture
from ..lifecycle import erasure, merging
from ..memories import (
    batches,
    former_uuids,
    links,
    lookup,
    profile,
    record,
    stamps,
    states,
    tombstones,
    validation,
    versions,
)
from ..memories.erased_text import ErasedText
from ..memories.memory import Draft, Memory, State, Updates
from ..privacy.redact import redact
from ..projects import projects, workspaces
from ..projects.projects import GLOBAL
from ..sharing import loading
from ..storage import clock, meta
from ..storage.store import Store
from .combining import age, combined, is_news
from .portable import (
    PortableCount,
    PortableInteraction,
    PortableLink,
    PortableMemory,
    PortableProject,
    PortableTombstone,
    PortableWorkspace,
    portable,
)

_BURIAL_DUE = "burial_due"  # tombstones have come, and what they cover may not be erased yet


def checked_uuids(
    known: Iterable[PortableProject | PortableWorkspace],
    memories: Iterable[PortableMemory],
    others: Iterable[PortableTombstone | PortableCount],
) -> set[str]:
    """Return the memories' uuids, having raised for any row that a merge would stop at."""
    places = dict.fromkeys(["global", *(project.uuid for project in known)], GLOBAL)
    uuids = set()
    for memory in memories:
        validation.checked(memory.draft(places[memory.project], GLOBAL))
        uuids.update(memory.uuids)
    for row in others:
        if row.project not in places:
            raise KeyError(row.project)
    return uuids


class Merge:
    """One export on its way into the store. Give it the tables in the order of the file."""

    def __init__(self, store: Store, uuids: Iterable[str], *, is_live: bool = False) -> None:
        """`uuids` are those of all their memories, former ones too.

        A file that `is_live` is another machine's state now, and no backup from some time ago.
        """
        self._is_live = is_live
        self.store = store
        self.added = self.updated = self.skipped = self.erased = 0
        self._erased = ErasedText(store)
        self._theirs = set(uuids)
        self._projects = {"global": GLOBAL}
        self._successors: dict[str, str] = {}
        self._waiting: list[PortableMemory] = []
        self._off = {own for own in projects.all_ids(store) if not projects.is_enabled(store, own)}
        self._profiled = {*profile.projects_with_any(store), *tombstones.projects_with_any(store)}

    def workspaces(self, rows: Iterable[PortableWorkspace]) -> None:
        """Find or add the workspaces that their rows belong to."""
        with self.store.write():
            self._projects.update(
                {row.uuid: workspaces.enter(self.store, row.name) for row in rows}
            )

    def projects(self, rows: Iterable[PortableProject]) -> None:
        """Find or add their projects, and follow the merges and partings that they have made."""
        store, listed = self.store, list(rows)
        with store.write():
            for row in listed:
                merging.follow_parting(store, row.uuid, row.name, _aliases(row))
            for row in listed:
                self._project(row)

    def _project(self, row: PortableProject) -> None:
        store, aliases = self.store, _aliases(row)
        known = projects.all_ids(store)
        is_placed = any(alias.startswith(("remote:", "path:")) for alias in aliases)
        if not is_placed and (alike := projects.alike(store, row.name, row.root_commit)):
            aliases.append(f"uuid:{projects.uuids(store)[alike]}")
        project = projects.for_aliases(store, row.name, aliases, row.uuid)
        if row.root_commit and not projects.root_commit(store, project):
            projects.set_root_commit(store, project, row.root_commit)
        self._projects[row.uuid] = project
        for uuid in (alias.removeprefix("uuid:") for alias in aliases if alias.startswith("uuid:")):
            other = projects.by_uuid(store, uuid)
            if other and other != project and not merging.stays_apart(store, other, aliases):
                merging.merge_projects(store, other, project)  # as they have
                self._projects.update(
                    {key: project for key, own in self._projects.items() if own == other}
                )
        if row.workspace_at and projects.is_project(store, project):
            workspace = workspaces.enter(store, row.workspace) if row.workspace else workspaces.NONE
            theirs = workspaces.Membership(workspace, row.workspace_at)
            workspaces.take_if_later(store, project, theirs)
        if project not in known and not row.enabled:
            projects.switch(store, project, enabled=False)

    def tombstones(self, rows: Iterable[PortableTombstone]) -> None:
        """Take their tombstones, and erase what those cover here."""
        store = self.store
        store.write_each(rows, self._tombstone)
        self._erased = ErasedText(store)
        if not meta.number(store, _BURIAL_DUE):
            return
        buried = []
        for page in lookup.pages(store):
            for memory in page:
                time = tombstones.covering(store, memory, self._uuids(memory))
                if time >= stamps.asserted_at(memory):
                    buried.append((memory, time))
        if buried:
            self.erased += erasure.erase_buried(store, buried)
        self._erase_wordings()
        meta.put(store, _BURIAL_DUE, 0)

    def _tombstone(self, row: PortableTombstone) -> None:
        stone = tombstones.Tombstone(
            row.uuid, row.hash, row.salt, row.time, self._projects[row.project], row.hint
        )
        if tombstones.put(self.store, stone):
            meta.put(self.store, _BURIAL_DUE, 1)

    def _erase_wordings(self) -> None:
        """What was reworded here since an erasure stays, but not its erased wording."""
        store = self.store
        gone = [
            (memory, [text])
            for number, time, text in versions.every(store)
            for memory in lookup.by_ids(store, [number])
            if text != memory.content and self._is_erased_wording(memory, time, text)
        ]
        if gone:
            with store.write():
                erasure.erase_wordings(store, gone)

    def _is_erased_wording(self, memory: Memory, time: str, text: str) -> bool:
        """Return whether a wording holds erased text, and was not written again on purpose."""
        forms = tombstones.forms(memory.key, [text])
        erased = max(tombstones.erased_at(self.store, form, None) or "" for form in forms)
        return erased >= time if erased else self._erased.is_in(text)

    def _uuids(self, memory: Memory) -> list[str]:
        return [memory.uuid, *former_uuids.of(self.store, memory.id)]

    def memories(self, rows: Iterable[PortableMemory]) -> None:
        """Merge their memories into ours."""
        store = self.store
        store.write_each(rows, self._memory_unless_blocked)
        with store.write():
            for memory in [self._memory(row, self._draft(row)) for row in self._waiting]:
                self._fold(memory)
        store.write_each(self._successors.items(), self._name_successor)

    def _name_successor(self, uuids: tuple[str, str]) -> None:
        old, new = (former_uuids.find(self.store, uuid) for uuid in uuids)
        if old and new and old.id != new.id and not old.is_active:
            record.set_successor(self.store, old.id, new.id)

    def _memory_unless_blocked(self, row: PortableMemory) -> None:
        """A row waits if its key or text is held by a memory that a later row may move away."""
        theirs = self._draft(row)
        rivals = states.rivals(self.store, theirs, theirs.project)
        others = (set(self._uuids(rival)) for rival in rivals if row.state is State.ACTIVE)
        if any(uuids.isdisjoint(row.uuids) and uuids & self._theirs for uuids in others):
            self._waiting.append(row)
        else:
            self._fold(self._memory(row, theirs))

    def _memory(self, row: PortableMemory, theirs: Draft) -> int | None:
        """Merge one row, and return the id of our copy if it is taken."""
        store = self.store
        copies = states.distinct(*(former_uuids.find(store, uuid) for uuid in row.uuids))
        asserted = max([stamps.asserted_at(row), *map(stamps.asserted_at, copies)])
        if theirs.project in self._off or tombstones.covering(store, theirs, row.uuids) >= asserted:
            self.skipped += 1
            return None
        # If their store has made one of several of ours, so do we.
        ours = self._unite(copies) if copies else None
        strangers = [] if ours else self._strangers(theirs)
        if ours is None and theirs.state is not State.SUPERSEDED:
            # A superseded row is history, and its text may be said again by another.
            ours = next((twin for twin in strangers if twin.state is not State.SUPERSEDED), None)
        if ours is None:
            ours = self._take(None, theirs, row)
            self._follow_replacement(ours, strangers, row.superseded_by)
            loading.read_twins_again(store, ours)
            self.added += 1
        elif self._combine(ours, row):
            self.updated += 1
        else:
            self.skipped += 1
        ours = record.get(store, ours.id)
        self._keep_wording(ours, row, theirs.content)
        for wording in row.versions:
            if not self._is_erased_wording(ours, wording.time, wording.content):
                text = validation.content(wording.content)
                versions.keep(store, ours.id, wording.uuid, wording.time, text)
        if not set(row.uuids) <= set(self._uuids(ours)):
            former_uuids.add(store, ours.id, row.uuids)
            batches.disown(store, ours.id)
            meta.count_change(store)
        return ours.id

    def _keep_wording(self, ours: Memory, loser: Memory | PortableMemory, text: str) -> None:
        time, version = stamps.of_wording(loser)
        if text != ours.content and not self._is_erased_wording(ours, time, text):
            versions.keep(self.store, ours.id, version, time, text)

    def _draft(self, row: PortableMemory) -> Draft:
        saved_from = self._projects.get(row.saved_from or "", GLOBAL)
        draft = validation.checked(row.draft(self._projects[row.project], saved_from))
        return replace(draft, source=draft.source and self._erased.blank(draft.source))

    def _portable(self, memory: Memory) -> PortableMemory:
        uuids = projects.uuids(self.store)
        self._projects.update({uuid: project for project, uuid in uuids.items()})
        return portable(self.store, memory, uuids)

    def _combine(self, ours: Memory, row: PortableMemory) -> bool:
        """Take what another copy has that ours has not, and return whether there was anything."""
        if age(row) == age(ours) and row.stamps == ours.stamps:
            return False
        own = self._portable(ours)
        both = combined(own, row)
        if not is_news(both, own):
            return False
        batches.disown(self.store, ours.id)
        self._take(ours, self._draft(both), both)
        return True

    def _unite(self, memories: list[Memory]) -> Memory:
        """Make one memory of several of ours, with the parts of all."""
        store = self.store
        *losers, winner = sorted(memories, key=age)
        for loser in losers:
            row = self._portable(record.get(store, loser.id))
            merging.merge_memories(store, loser, winner)
            # It is compared as a stranger, before the winner is known by its uuids.
            former_uuids.drop(store, row.uuids)
            self._combine(record.get(store, winner.id), row)
            former_uuids.add(store, winner.id, row.uuids)
            batches.disown(store, winner.id)
            meta.count_change(store)
            winner = record.get(store, winner.id)
            self._keep_wording(winner, row, row.content)
        return winner

    def _strangers(self, theirs: Draft) -> list[Memory]:
        """Return ours with the same text that their store has never seen.

        Those that it has seen, it keeps apart on purpose.
        """
        return [twin for twin in self._twins(theirs) if self._theirs.isdisjoint(self._uuids(twin))]

    def _twins(self, said: Draft | Memory) -> list[Memory]:
        """A shared file's memory is none: it travels by git, and goes when its file does."""
        same = states.twins(self.store, said, said.project)
        return [twin for twin in same if not twin.is_repositorys]

    def _follow_replacement(
        self, new: Memory, strangers: list[Memory], successor: str | None
    ) -> None:
        """Both stores saved one text, and one has since replaced it. So it is replaced in both."""
        for ours in strangers:
            active, old = (new, ours) if new.is_active else (ours, new)
            is_later = stamps.of(old, "state")[0] > stamps.asserted_at(active)
            replaced_since = old.state is State.SUPERSEDED and is_later
            if active.is_active and replaced_since:
                states.displace(self.store, active, old.superseded_by)
                if successor:
                    self._successors[active.uuid] = successor
                return

    def _take(self, ours: Memory | None, theirs: Draft, row: PortableMemory) -> Memory:
        """Store their version, as a new memory or over ours. Of two with a key, the later stays."""
        store = self.store
        is_forgotten = row.state is State.BINNED and not (ours and ours.state is State.BINNED)
        is_awaited = ours or (self._is_live and not stamps.is_undone(row))
        if is_forgotten and is_awaited and row.state_at < store.ago(1):
            # The days in the bin count from now, as their clock may be slow.
            row = row.model_copy(update={"state_at": clock.steady(store)})
        elif ours and ours.state is row.state is State.BINNED:
            row = row.model_copy(update={"state_at": max(ours.state_at, row.state_at)})
        for uuid in (*row.uuids, *(self._uuids(ours) if ours else ())):
            self._successors.pop(uuid, None)
        if row.superseded_by:
            self._successors[row.uuid] = row.superseded_by
        rival = states.holder(store, theirs, theirs.project) if row.state is State.ACTIVE else None
        if rival and ours and rival.id == ours.id:
            rival = None
        beaten = [rival] if rival and states.claim(rival) <= states.claim(row) else []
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

    def _fold(self, number: int | None) -> None:
        """An edit on one machine can give a memory the text of another."""
        for memory in lookup.by_ids(self.store, [number or 0]):
            twin = next(iter(self._twins(memory)), None)
            if twin and twin.is_active and memory.is_active:
                self._unite([memory, twin])

    def links(self, rows: Iterable[PortableLink]) -> None:
        """Take the links that they made or removed later than we did."""
        self.store.write_each(rows, self._link)

    def _link(self, row: PortableLink) -> None:
        source, target = (former_uuids.find(self.store, end) for end in (row.source, row.target))
        if source and target and source.id != target.id:
            links.take_if_later(self.store, source, target, links.Link(**row.model_dump()))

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
            branch=row.branch,
            shows_failure=row.shows_failure,
        )
        added = capture(store, session, item)
        for memory in filter(None, stated):
            sources.cite(store, memory.id, added)
        counted = row.distilled and project not in self._profiled  # it came with the profile
        if added and counted and meta.number(store, "distilled_to") == added - 1:
            meta.put(store, "distilled_to", added)
        return added


def _aliases(row: PortableProject) -> list[str]:
    own = (f"uuid:{row.uuid}", *row.aliases)
    return [redact(alias) for alias in own if not alias.startswith("was:")]


def _version(theirs: Draft, row: PortableMemory) -> Updates:
    """Return every field that merges, with the value that their version has."""
    parts = {name for names in stamps.PARTS.values() for name in names} | {"guards"}
    values = {name: value for name, value in vars(theirs).items() if name in parts}
    return {
        **cast(Updates, values),
        "superseded_by": None,
        "version": row.version,
        "stamps": row.stamps,
        "created_at": row.created_at,
        "updated_at": row.updated_at,
        "state_at": row.state_at,
    }
