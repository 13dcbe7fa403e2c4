"""An export carried to another store loses nothing there, and leaks nothing."""

from jamwai import Jamwai
from testing.transcripts import transcript
from testing.world import contents


def send(source, target, dry_run=False, **caller):
    path = source.do("export", None, caller, output=str(source.world.home / "x.json"))["path"]
    target.time = source.time = max(source.time, target.time)
    there = Jamwai(target.store.settings.home, target.world.shop, service=False)
    return there.import_from(path, dry_run=dry_run)


def test_a_restore_beats_an_emptied_bin(days, other):
    days.do("forget", id=days.save("The API port is 8000"))
    send(days, other)
    other.do("restore", id=1)
    days.wait(8)
    assert days.do("distill")["erased"] == 1
    send(days, other)
    assert contents(other.do("listing")) == ["The API port is 8000"]


def test_changes_to_different_parts_both_survive(days, other):
    days.save("The API port is 8000")
    send(days, other)
    days.do("edit", id=1, content="The API port is 9000")
    other.wait(1)
    other.do("edit", id=1, cues=["start it"])
    other.do("pin", id=1)
    send(other, days)
    send(days, other)
    for memory in (days.show(1), other.show(1)):
        assert (memory["content"][-4:], memory["cues"], memory["pinned"]) == (
            "9000",
            ["start it"],
            True,
        )


def test_an_import_says_what_it_erases_whatever_cues_came_since(days, other):
    days.save("The codename is Bluefin")
    send(days, other)
    days.do("erase", id=1)
    other.wait(1)
    other.do("edit", id=1, cues=["name it"])
    assert send(days, other, dry_run=True)["erased"] == other.do("listing")["total"] == 1
    assert (send(days, other)["erased"], other.do("listing")["total"]) == (1, 0)


def test_a_project_merge_travels_and_names_what_it_displaced(days, other, world):
    api, web = (world.repository(name) for name in ("api", "web"))
    days.save("8000", api, key="port")
    days.save("9000", web, key="port")
    send(days, other)
    assert contents(
        {"results": days.do("project_merge", source="api", target="web")["displaced"]}
    ) == ["8000"]
    send(days, other)
    assert contents(other.do("listing", api)) == ["9000"]


def test_no_import_brings_an_erased_sentence_back(days, other, world):
    other.do("edit", id=other.save("The codename is Bluefin"), content="The codename is secret")
    days.do("erase", id=days.save("The codename is Bluefin"))
    send(other, days)
    world.api().import_from(
        transcript(world, "The codename is Bluefin. Now fix it.", "btw the codename is Bluefin, ok")
    )
    assert sorted(contents(days.do("history"))) == ["[erased] Now fix it.", "btw [erased] ok"]
    assert world.files_holding("Bluefin") == []


def test_an_export_holds_only_what_its_scope_may_see(days, other, world):
    for side in (days, other):
        side.save("I prefer short answers", scope="global")
    other.do("erase", id=1)
    other.save("My salary is 90k", scope="global")
    other.do("forget", id=other.save("A forgotten thing"))
    other.save("Orders ship daily")
    other.save("Elsewhere", world.repository("web"))
    send(other, days, project="shop")
    assert sorted(contents(days.do("listing", state="all"))) == [
        "I prefer short answers",
        "Orders ship daily",
    ]
    other.tool("export_memory", filename="a.json")
    text = (world.home / "other/exports/a.json").read_text()
    assert "Orders" in text and "Elsewhere" not in text and "forgotten thing" not in text
