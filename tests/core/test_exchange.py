"""Exports give everything back, and exchanging them makes two machines agree."""

import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jamwai import InvalidInput, Jamwai
from testing.machines import exported
from testing.world import Days, contents


def fill(days):
    """Something of everything. `tests/stored/` was made with this."""
    days.say("จำไว้ว่าฉันชอบใช้ pnpm")
    days.say("never push straight to main")
    days.shell("make lint", "no rule")
    old = days.save("tabs", key="indent", cues=["format this"], tags=["style"], pin=True)
    new = days.save("spaces", key="indent")
    days.do("edit", id=new, content="four spaces", feedback="confirmed")
    days.do("link", source=new, target=1, relation="relates_to")
    days.do("promote", id=new)
    days.tool("save_lesson", situation="tests", mistake="network", correction="mock it")
    days.do("forget", id=days.save("in the bin"))
    days.do("erase", id=days.save("erased for good"))
    days.do("distill")
    return old


def test_an_export_imports_whole_into_an_empty_store(world, days):
    fill(days)
    original = exported(world.api(), world.home / "a.json")
    assert (
        (world.home / "a.json").read_text("utf-8").startswith('{"format": "jamwai", "version": 1')
    )
    assert all(original.values())
    other = Jamwai(world.home / "other", world.shop, service=False)
    other.import_from(world.home / "a.json")
    assert exported(other, world.home / "b.json") == original
    assert world.api().import_from(world.home / "b.json")["added"] == 0
    assert exported(world.api(), world.home / "c.json") == original
    assert "indent: four spaces" in Path(other.export(format="markdown")["path"]).read_text("utf-8")


def send(source, target, path):
    source.do("export", output=str(path))
    Jamwai(target.store.settings.home, source.world.shop, service=False).import_from(path)


def test_a_tombstone_beats_only_older_versions_and_the_loser_is_history(world, days):
    other, path = Days(world, world.home / "other"), world.home / "x.json"
    for text in ("erased everywhere", "erased then edited", "edited twice"):
        days.save(text)
    send(days, other, path)
    for memory in (1, 2):
        days.do("erase", id=memory)
    days.do("edit", id=3, content="the earlier edit")
    other.wait(1)
    other.do("edit", id=2, content="edited later")
    other.do("edit", id=3, content="the later edit")
    send(other, days, path)
    send(days, other, path)
    for machine in (days, other):
        assert sorted(contents(machine.do("listing", state="all"))) == [
            "edited later",
            "the later edit",
        ]
        assert [version["content"] for version in machine.show(3)["versions"]] == [
            "edited twice",
            "the earlier edit",
        ]
    other.store.db.close()


def test_a_merge_respects_what_each_store_did_to_equal_texts(world, days):
    other, path = Days(world, world.home / "other"), world.home / "x.json"
    days.save("Use npm")
    days.do("erase", id=days.save("no", key="semicolons"))
    first = days.save("zebra")
    days.save("zebra", replaces=days.save("yak", replaces=first))
    days.do("forget", id=first)
    other.save("no", key="tabs")
    other.wait(1)
    other.save("Use pnpm", replaces=other.save("Use npm"))
    send(days, other, path)
    send(other, days, path)
    for machine in (days, other):
        assert sorted(contents(machine.do("listing"))) == ["Use pnpm", "no", "zebra"]
    other.store.db.close()


def test_stores_converge_when_the_winner_of_a_key_is_forgotten_while_exports_cross(world, days):
    other, path = Days(world, world.home / "other"), world.home / "x.json"
    days.save("vim", key="editor")
    other.wait(1)
    emacs = other.save("emacs", key="editor")
    stale = other.do("export")["path"]
    other.do("forget", id=emacs)
    send(days, other, path)
    world.api().import_from(stale)
    send(days, other, path)
    send(other, days, path)
    assert contents(days.do("listing")) == contents(other.do("listing"))
    other.store.db.close()


def test_two_machines_converge_whatever_each_did(world):
    actions = st.sampled_from(
        ["save", "save", "key", "edit", "forget", "erase", "restore", "replace", "send", "cross"]
    )

    @settings(max_examples=100)
    @given(
        st.lists(
            st.tuples(st.booleans(), actions, st.integers(1, 4), st.sampled_from("abc")),
            max_size=14,
        )
    )
    def check(steps):
        pair, path = (
            [Days(world, tempfile.mkdtemp(dir=world.home)) for _ in range(2)],
            world.home / "x.json",
        )
        earlier = [Path(side.do("export")["path"]) for side in pair]
        for side, action, memory, word in steps:
            ours = pair[side]
            ours.time = max(side.time for side in pair)
            operation, arguments = {
                "save": ("remember", {"content": f"text {word}"}),
                "key": ("remember", {"content": f"value {word}", "key": "k"}),
                "edit": ("edit", {"id": memory, "content": f"text {word}"}),
                "erase": ("erase", {"id": memory}),
                "replace": ("remember", {"content": f"text {word}", "replaces": memory}),
            }.get(action, (action, {"id": memory}))
            with suppress(InvalidInput):
                if action == "cross":  # each imports what the other exported at the last crossing
                    for importer, file in zip(pair, earlier[::-1], strict=True):
                        Jamwai(importer.store.settings.home, world.shop, service=False).import_from(
                            file
                        )
                    for importer, file in zip(pair, earlier, strict=True):
                        importer.do("export", output=str(file))
                else:
                    send(ours, pair[not side], path) if action == "send" else ours.do(
                        operation, **arguments
                    )
        for _ in range(2):
            send(pair[0], pair[1], path)
            send(pair[1], pair[0], path)
        held = [
            sorted(
                (memory["uuid"], memory["content"], memory["state"])
                for memory in side.do("listing", state="all")["results"]
            )
            for side in pair
        ]
        assert held[0] == held[1]
        active = [content for _, content, state in held[0] if state == "active"]
        assert len(active) == len(set(active))
        for side in pair:
            side.store.db.close()

    check()
