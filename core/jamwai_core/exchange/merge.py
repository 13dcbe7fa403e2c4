"""Merging an export into the store. In any order and however often, two stores end up the same.

The later version wins and the other stays as history; equal text in one scope folds into one memory; a tombstone
beats only older versions.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from .. import erasure, interactions, projects, sessions, times
from ..errors import InvalidInput
from ..memories import gate, links, record, states, tombstones
from ..memories.record import Memory
from ..redact import redact
from ..search import keywords
from ..store import Store
from .export import FIELDS, Row

_LOCAL = ("uuid", "promoted_at", "uses", "last_used_at")  # not part of a version
_TIMES = ("created_at", "updated_at", "state_at")


def _age(memory: Memory) -> tuple[str, str]:
    return memory.updated_at, memory.version


def _time(value: object) -> str:
    if (time := times.parse(value)) is None:
        raise ValueError("a time is not ISO 8601")
    return time


class Merge:
    def __init__(self, store: Store, memories: Iterable[Row]) -> None:
        self.store = store
        self._theirs = {uuid for row in memories for uuid in (row["uuid"], *row["former_uuids"])}
        self.added = self.updated = self.skipped = self.unreadable = 0
        self._projects = {"global": projects.GLOBAL}
        self._successors: dict[str, str] = {}
        self._off = set(store.column("SELECT id FROM projects WHERE NOT enabled"))
        self._profiled = set(
            store.column("SELECT project FROM profile UNION SELECT project FROM tombstones")
        )

    def run(self, table: str, rows: Iterable[Row]) -> None:
        """The tables come in the order in which an export lists them."""
        for row in rows:
            getattr(self, f"_{table}_row")(row)
        if table == "tombstones":
            self._erase_buried()
        elif table == "memories":
            for uuid, successor in self._successors.items():
                if (
                    (old := self._by_uuid(uuid))
                    and (new := self._by_uuid(successor))
                    and old.id != new.id
                ):
                    self.store.run(
                        "UPDATE memories SET superseded_by = ? WHERE id = ?", new.id, old.id
                    )

    def _by_uuid(self, *uuids: str) -> Memory | None:
        where = "m.uuid = ?1 OR m.id = (SELECT memory FROM former_uuids WHERE uuid = ?1)"
        return next(
            (memory for uuid in uuids for memory in record.select(self.store, where, uuid)), None
        )

    def _projects_row(self, row: Row) -> None:
        aliases = [redact(alias) for alias in (f"uuid:{row['uuid']}", *row["aliases"])]
        new = not self.store.value("SELECT 1 FROM projects WHERE uuid = ?", row["uuid"])
        project = self._projects[row["uuid"]] = projects.for_aliases(
            self.store, row["name"], aliases, row["uuid"]
        )
        if new and not row["enabled"]:
            self.store.run("UPDATE projects SET enabled = 0 WHERE uuid = ?", row["uuid"])
        self.store.run(
            "DELETE FROM project_aliases WHERE alias = (SELECT 'uuid:' || uuid FROM projects WHERE id = ?)",
            project,
        )

    def _tombstones_row(self, row: Row) -> None:
        self.store.run(
            "INSERT INTO tombstones VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET time = max(time, excluded.time)",
            *(
                row["uuid"],
                row["hash"],
                row["salt"],
                _time(row["time"]),
                self._projects[row["project"]],
            ),
        )

    def _is_buried(self, memory: Memory, former: list[str]) -> bool:
        erased = (
            tombstones.erased_at(self.store, memory.text, memory.project, uuid)
            for uuid in (memory.uuid, *former)
        )
        return any(time and time >= memory.updated_at for time in erased)

    def _former(self, memory: Memory) -> list[str]:
        return self.store.column("SELECT uuid FROM former_uuids WHERE memory = ?", memory.id)

    def _erase_buried(self) -> None:
        latest = self.store.value("SELECT max(time) FROM tombstones")
        older = record.select(self.store, "m.updated_at <= ?", latest)
        if buried := [memory for memory in older if self._is_buried(memory, self._former(memory))]:
            erasure.erase_memories(self.store, buried, mark=False)
            self.updated += len(buried)

    def _memories_row(self, row: Row) -> None:
        store = self.store
        fields: Row = {name: _time(row[name]) if name in _TIMES else row[name] for name in FIELDS}
        theirs = gate.checked(Memory(**fields))
        theirs.project, theirs.saved_from = (
            self._projects[row["project"]],
            self._projects.get(row["saved_from"], 0),
        )
        uuids = [theirs.uuid, *row["former_uuids"]]
        if theirs.project in self._off or self._is_buried(theirs, uuids[1:]):
            self.skipped += 1
            return
        ours = self._by_uuid(*uuids)
        strangers = [] if ours else self._strangers(theirs)
        # A superseded row is history, and its text may be said again by another.
        ours = ours or next(
            (one for one in strangers if "superseded" not in (one.state, theirs.state)), None
        )
        if ours is None:
            # Its key may be taken, so it comes in inactive and then takes its state like any other version.
            ours = record.insert(store, replace(theirs, state="candidate"))
            self._adopt(ours, theirs, row)
            self._follow_replacement(record.get(store, ours.id), strangers, row["superseded_by"])
            self.added += 1
        elif _age(theirs) > _age(ours):
            self._adopt(ours, theirs, row)
            self.updated += 1
        else:
            if theirs.content != ours.content:
                record.keep_wording(
                    store, ours.id, theirs.version, theirs.updated_at, theirs.content
                )
            self.skipped += 1
        for version in row["versions"]:
            record.keep_wording(
                store,
                ours.id,
                version["uuid"],
                _time(version["time"]),
                gate.content(version["content"]),
            )
        self._name(ours.id, uuids)
        self._fold(record.get(store, ours.id))

    def _strangers(self, theirs: Memory) -> list[Memory]:
        """Ours with the same text that their store has never seen. Those that it has, it keeps apart on purpose."""
        same = states.twins(self.store, theirs, theirs.project)
        return [one for one in same if self._theirs.isdisjoint([one.uuid, *self._former(one)])]

    def _follow_replacement(
        self, new: Memory, strangers: list[Memory], successor: str | None
    ) -> None:
        """Both stores saved one text, and one has since replaced it. So it is replaced in both."""
        for ours in strangers:
            active, old = (new, ours) if new.state == "active" else (ours, new)
            if (active.state, old.state) == (
                "active",
                "superseded",
            ) and old.state_at > active.updated_at:
                self._displace(active, old.superseded_by)
                if successor:
                    self._successors[active.uuid] = successor
                return

    def _displace(self, loser: Memory, winner: int | None) -> None:
        """Dated just after its last version: the other store learns of this, and any real change there beats it."""
        changes = {
            "state": "superseded",
            "superseded_by": winner,
            "updated_at": times.after(loser.updated_at),
        }
        record.update(self.store, loser, **changes)

    def _adopt(self, ours: Memory, theirs: Memory, row: Row) -> None:
        changes: dict[str, Any] = {
            name: getattr(theirs, name) for name in FIELDS if name not in _LOCAL
        }
        changes.update(project=theirs.project, superseded_by=None)
        self._successors.pop(theirs.uuid, None)
        if row["superseded_by"]:
            self._successors[theirs.uuid] = row["superseded_by"]
        rival = (
            states.holder(self.store, replace(theirs, id=ours.id), theirs.project)
            if theirs.state == "active"
            else None
        )
        if rival and _age(rival) > _age(theirs):  # inactive for a moment, because its key is taken
            self._displace(
                record.update(self.store, ours, **{**changes, "state": "candidate"}), rival.id
            )
            return
        if rival:
            self._displace(rival, ours.id)
        record.update(self.store, ours, **changes)

    def _name(self, memory_id: int, uuids: list[str]) -> None:
        """Of all the uuids that a memory has had, the least is its own."""
        store, own = self.store, record.get(self.store, memory_id).uuid
        free = [uuid for uuid in uuids if self._by_uuid(uuid) is None]
        for uuid in (own, *free):
            store.run("INSERT INTO former_uuids VALUES (?, ?)", uuid, memory_id)
        least = store.value("SELECT min(uuid) FROM former_uuids WHERE memory = ?", memory_id)
        store.run("DELETE FROM former_uuids WHERE uuid = ?", least)
        store.run("UPDATE memories SET uuid = ? WHERE id = ?", least, memory_id)

    def _fold(self, memory: Memory) -> None:
        """An edit on one machine can give a memory the text of another."""
        twin = next(iter(states.twins(self.store, memory, memory.project)), None)
        if twin is None or {twin.state, memory.state} != {"active"}:
            return
        loser, winner = sorted((memory, twin), key=_age)
        for table, column in (
            *(("versions", "memory"), ("former_uuids", "memory"), ("sources", "memory")),
            *(("links", "source"), ("links", "target"), ("memories", "superseded_by")),
        ):
            self.store.run(
                f"UPDATE OR IGNORE {table} SET {column} = ? WHERE {column} = ?", winner.id, loser.id
            )
        self.store.run("DELETE FROM links WHERE source = ?1 AND target = ?1", winner.id)
        keywords.drop(self.store, "memory", [loser.id])
        self.store.run("DELETE FROM memories WHERE id = ?", loser.id)
        self._name(winner.id, [loser.uuid])

    def _links_row(self, row: Row) -> None:
        source, target = self._by_uuid(row["source"]), self._by_uuid(row["target"])
        if source and target and source.id != target.id:
            self.store.run(
                "INSERT INTO links VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET time = excluded.time, removed = excluded.removed"
                " WHERE (excluded.time, excluded.removed) > (time, removed)",
                *(source.id, target.id, gate.choice("relation", row["relation"], links.RELATIONS)),
                *(_time(row["time"]), bool(row["removed"])),
            )

    def _profile_row(self, row: Row) -> None:
        project = self._projects[row["project"]]
        # Counts are not versioned, so they only seed a store that has none: later they could bring erased words back.
        if project not in self._profiled and project not in self._off:
            counted = (project, row["section"], redact(row["item"]), int(row["count"]))
            self.store.run("INSERT OR IGNORE INTO profile VALUES (?, ?, ?, ?)", *counted)

    def _interactions_row(self, row: Row) -> None:
        """The memories are in by now, so a bad row is counted and cannot undo the import."""
        try:
            added = self._interaction(row)
        except (InvalidInput, LookupError, TypeError, ValueError, AttributeError):
            added, self.unreadable = None, self.unreadable + 1
        self.added += bool(added)
        self.skipped += not added

    def _interaction(self, row: Row) -> int | None:
        store, project = self.store, self._projects[row["project"]]
        stated = [self._by_uuid(uuid) for uuid in (row["source_of"] or "").split()]
        added = None
        if project not in self._off and all(stated):  # one whose memory is erased here stays out
            time = _time(row["time"])
            session = sessions.enter(
                store, row["host"], row["session"], project, bool(row["attended"]), time
            )
            fields = {name: row[name] for name in ("content", "tool", "target", "outcome", "key")}
            kind = gate.choice("kind", row["kind"], interactions.KINDS)
            added = interactions.capture(
                store, session, interactions.Interaction(kind, time=time, **fields)
            )
            for memory in filter(None, stated):
                interactions.cite(store, memory.id, added)
            if (
                added
                and row["distilled"]
                and project not in self._profiled
                and store.meta("distilled_to", 0) == added - 1
            ):
                store.set_meta("distilled_to", added)  # its counts came with the profile
        return added
