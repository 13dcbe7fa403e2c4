"""A state machine: whatever is done, only active memories of the current scope are served."""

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
from testing.world import Days


def test_only_active_memories_in_scope_are_served(world):  # noqa: C901  (it counts the class's rules)
    folders = {"shop": world.shop, "blog": world.repository("blog")}
    places, serial = st.sampled_from(sorted(folders)), count()

    class Memories(RuleBasedStateMachine):
        ids = Bundle("ids")

        def __init__(self):
            super().__init__()
            self.days = Days(world, tempfile.mkdtemp(dir=world.home))
            self.binned = set()

        def teardown(self):
            self.days.store.db.close()

        def attempt(self, operation, place="shop", **arguments):
            with suppress(InvalidInput):  # such as restoring what is erased
                return self.days.do(operation, folders[place], **arguments)

        @rule(
            target=ids,
            place=places,
            kind=st.sampled_from(["fact", "preference", "lesson"]),
            key=st.sampled_from([None, "k"]),
            pin=st.booleans(),
        )
        def remember(self, place, kind, key, pin):
            return self.days.save(
                f"widget word{next(serial)}x", folders[place], kind=kind, key=key, pin=pin
            )

        @rule(target=ids, place=places, old=ids)
        def replace(self, place, old):
            if saved := self.attempt(
                "remember", place, content=f"widget word{next(serial)}x", replaces=old
            ):
                assert self.days.show(old)["state"] == "superseded"
            return saved["id"] if saved else old

        @rule(memory=ids, place=places, scope=st.sampled_from([None, "global", "project"]))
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

        @invariant()
        def served_is_active_and_in_scope(self):
            everything = self.days.do(
                "listing", caller={"all_projects": True}, state="all", limit=999
            )["results"]
            for name, folder in folders.items():
                allowed = [
                    memory
                    for memory in everything
                    if memory["state"] == "active" and memory["project"] in (None, name)
                ]
                recalled = self.days.tool(
                    "recall", folder, query="widget", limit=99, include_related=True
                )
                outputs = [
                    recalled,
                    self.days.tool("get_profile", folder),
                    self.days.start(f"s{next(serial)}", folder),
                ]
                outputs.append(
                    self.days.say("widget", f"s{next(serial)}", folder, capture=False)[0]
                )
                words = {memory["content"].split()[1] for memory in allowed}
                assert set(re.findall(r"word\d+x", "".join(outputs))) == words
                assert not self.binned & {memory["id"] for memory in allowed}
                keys = [memory["project"] for memory in allowed if memory["key"]]
                assert len(keys) == len(set(keys))

    run_state_machine_as_test(Memories, settings=settings(max_examples=25, stateful_step_count=20))
