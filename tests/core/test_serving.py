"""A state machine: whatever is done, only active memories of the current scopes are served."""

import re
import tempfile
from contextlib import suppress
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from jamwai import InvalidInput
from jamwai_core.memories.links import Relation
from jamwai_protocols.host_kit import payloads
from testing.world import Days


def test_only_active_memories_in_scope_are_served(world):  # noqa: C901  (it counts the class's rules)
    folders = {name: world.repository(f"src/{name}") for name in ("shop", "blog", "docs")}
    parent, teams = world.home / "src", st.sampled_from(["red", "blue"])
    places, serial = st.sampled_from(sorted(folders)), count()

    class Memories(RuleBasedStateMachine):
        ids = Bundle("ids")

        def __init__(self):
            super().__init__()
            self.days = Days(world, tempfile.mkdtemp(dir=world.home))
            self.binned = set()
            self.attempt("workspace_add", name="red", folders=["../shop", "../blog"])

        def teardown(self):
            self.days.store.db.close()

        def workspaces(self):
            rows = self.days.do("workspace_list")["results"]
            return {member["name"]: row["name"] for row in rows for member in row["members"]}

        def attempt(self, operation, place="shop", **arguments):
            with suppress(InvalidInput):  # such as restoring what is erased
                return self.days.do(operation, folders[place], **arguments)

        @rule(
            target=ids,
            place=places,
            kind=st.sampled_from(["fact", "preference", "lesson"]),
            key=st.sampled_from([None, "k"]),
            pin=st.booleans(),
            grouped=st.booleans(),
        )
        def remember(self, place, kind, key, pin, grouped):
            scope = "workspace" if grouped and place in self.workspaces() else None
            return self.days.save(
                f"widget word{next(serial)}x",
                folders[place],
                kind=kind,
                key=key,
                pin=pin,
                scope=scope,
            )

        @rule(target=ids, place=places, old=ids)
        def replace(self, place, old):
            if saved := self.attempt(
                "remember", place, content=f"widget word{next(serial)}x", replaces=old
            ):
                assert self.days.show(old)["state"] == "superseded"
            return saved["id"] if saved else old

        @rule(
            memory=ids,
            place=places,
            scope=st.sampled_from([None, "global", "workspace", "project"]),
        )
        def edit(self, memory, place, scope):
            self.attempt(
                "edit", place, id=memory, content=f"widget word{next(serial)}x", scope=scope
            )

        @rule(source=ids, other=ids, relation=st.sampled_from(Relation))
        def link(self, source, other, relation):
            self.attempt("link", source=source, target=other, relation=relation)

        @rule(memory=ids, erase=st.booleans())
        def forget(self, memory, erase):
            self.attempt("erase" if erase else "forget", id=memory)
            self.binned.add(memory)

        @rule(memory=ids)
        def restore(self, memory):
            if restored := self.attempt("restore", id=memory):
                assert restored["state"] == "active"
                self.binned.discard(memory)

        @rule(memory=ids)
        def promote(self, memory):
            self.attempt("promote", id=memory)

        @rule(place=places, team=teams)
        def join(self, place, team):
            self.attempt("workspace_add", place, name=team)

        @rule(team=teams, leaving=st.sampled_from([[], ["."]]), place=places, undo=st.booleans())
        def remove(self, team, leaving, place, undo):
            before = {name: self.words(self.seen_in(name)) for name in folders}
            keyed = self.words(memory for memory in self.active() if memory["key"])
            if not (done := self.attempt("workspace_remove", place, name=team, folders=leaving)):
                return
            if undo:
                self.days.do("undo", batch=done["batch"])
            if undo or not leaving:  # only a value that the project had overridden may go
                for name, words in before.items():
                    assert words - keyed <= self.words(self.seen_in(name))

        def active(self):
            return self.days.do("listing", caller={"all_projects": True}, limit=999)["results"]

        def seen_in(self, *names, team=None):
            teams = {team, *map(self.workspaces().get, names)} - {None}
            return [
                memory
                for memory in self.active()
                if memory["scope"] == "global"
                or memory["project"] in names
                or memory["workspace"] in teams
            ]

        def words(self, memories):
            return {memory["content"].split()[1] for memory in memories}

        def shown(self, folder, session):
            """Return the words that every read path shows a session, in all."""
            days = self.days
            outputs = [
                days.say("widget", session, folder, capture=False)[0],
                days.tool(
                    "recall", folder, session, query="widget", limit=99, include_related=True
                ),
                days.tool("get_profile", folder, session),
                days.start(session, folder),
                days.event("hot_cache", session, folder, force=True)[0],
                days.event("command", session, folder, name="list", text="", capture=False)[0],
            ]
            return set(re.findall(r"word\d+x", "".join(outputs)))

        @invariant()
        def served_is_active_and_in_scope(self):
            for name, folder in folders.items():
                allowed = self.seen_in(name)
                assert self.shown(folder, f"s{next(serial)}") == self.words(allowed)
                assert not self.binned & {memory["id"] for memory in allowed}
                keys = [(own["scope"], own["key"]) for own in allowed if own["key"]]
                assert len(keys) == len(set(keys))

        @rule(place=places)
        def a_parent_folder_sees_only_what_it_has_touched(self, place):
            session, teams = f"s{next(serial)}", set(self.workspaces().values())
            team = teams.pop() if len(teams) == 1 else None
            assert self.shown(parent, session) == self.words(self.seen_in(team=team))
            read = payloads.tool_call("read", "Read", paths=[f"{place}/main.py"])
            self.days.event("tools", session, parent, calls=[read])
            assert self.shown(parent, session) == self.words(self.seen_in(place, team=team))

    run_state_machine_as_test(Memories, settings=settings(max_examples=15, stateful_step_count=20))
