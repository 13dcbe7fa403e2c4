"""What one machine did is not lost by meeting another, by sync or by import."""

import json
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from testing.machines import import_from
from testing.transcripts import transcript
from testing.work import calls_made
from testing.world import contents, git


@pytest.fixture
def folder(world):
    git(world.shop, "remote", "add", "origin", "https://example.com/team/shop")
    (world.home / "sync").mkdir()
    return world.home / "sync"


@pytest.fixture
def sync(days, other, folder):
    def both():
        for machine in (days, other) * 2:
            machine.do("sync", path=str(folder))

    return both


@pytest.fixture(params=["sync", "import"])
def meet(request, days, other, sync):
    def both():
        for source, target in ((days, other), (other, days)) * 2:
            import_from(target, source.do("export")["path"])

    return sync if request.param == "sync" else both


def notes(world, *lines):
    (path := world.home / "notes.md").write_text("".join(f"- {line}\n" for line in lines), "utf-8")
    return path


def held(machine, *fields, folder=None):
    rows = machine.do("listing", folder, state="all", limit=10_000)["results"]
    return sorted(tuple(row[name] for name in fields or ("content", "state")) for row in rows)


def is_in_folder(folder, word):
    return any(word.encode() in path.read_bytes() for path in folder.iterdir())


def test_a_bare_copy_takes_nothing_away(days, other, meet):
    days.save(
        "Use pnpm", forbids=["npm install"], pin=True, cues=["add"], kind="decision", key="js"
    )
    other.wait(1)
    other.save("Use pnpm")
    meet()
    for machine in (days, other):
        assert held(machine, "forbids", "pinned", "cues", "kind", "key") == [
            (["npm install"], True, ["add"], "decision", "js")
        ]


def test_what_each_machine_adds_to_a_list_is_kept_until_one_clears_it(days, other, meet):
    days.save("Use pnpm", forbids=["npm install"])
    other.wait(1)
    other.save("Use pnpm", forbids=["yarn add"])
    meet()
    assert held(days, "forbids") == held(other, "forbids") == [(["npm install", "yarn add"],)]
    days.do("edit", id=1, actions={"forbids": []})
    meet()
    assert held(days, "forbids") == held(other, "forbids") == [([],)]


def test_a_later_bootstrap_takes_nothing_away_and_brings_nothing_back(days, other, meet, world):
    (world.shop / "AGENTS.md").write_text(
        "- Every module has an owner in this repository.\n"
        "- The zyxwombat service always deploys from main.\n"
        "- Reviews always need two approvals from the team.\n"
    )
    days.do("bootstrap")
    days.do("edit", id=1, cues=["who owns it"], actions={"protects": ["TABLE_RULES"]})
    days.do("erase", id=2)
    days.do("forget", id=3)
    other.wait(1)
    other.do("bootstrap")
    meet()
    for machine in (days, other):
        assert held(machine, "state", "cues", "protects") == [
            ("active", ["who owns it"], ["TABLE_RULES"]),
            ("binned", [], []),
        ]


def test_an_edit_into_another_memorys_words_keeps_the_guards_of_both(days, other, meet):
    days.save("Use yarn", protects=["yarn.lock"])
    meet()
    days.save("Use pnpm", forbids=["npm install"], pin=True)
    other.wait(1)
    other.do("edit", id=1, content="Use pnpm")
    meet()
    for machine in (days, other):
        assert held(machine, "forbids", "protects", "pinned") == [
            (["npm install"], ["yarn.lock"], True)
        ]


def test_a_memory_that_takes_the_words_another_gave_up_stays_apart(days, other, meet):
    days.save("alpha runs first")
    days.save("omega runs last")
    meet()
    days.do("edit", id=2, content="something else")
    days.do("edit", id=1, content="omega runs last")
    meet()
    assert held(other) == [("omega runs last", "active"), ("something else", "active")]


@pytest.mark.parametrize("change", ["forget", "replace", "wrong"])
def test_a_change_of_state_does_not_outdo_an_erasure(days, other, meet, world, folder, change):
    days.save("The codename is zyxwombat")
    meet()
    days.do("erase", id=1)
    other.wait(1)
    if change == "forget":
        other.do("forget", id=1)
    elif change == "replace":
        other.save("There is no codename", replaces=1)
    else:
        other.do("edit", id=1, feedback="wrong")
    meet()
    assert "zyxwombat" not in str(held(days) + held(other))
    assert not is_in_folder(folder, "zyxwombat")


def test_two_plain_folders_with_one_name_stay_apart_until_merged(days, other, sync, world):
    ours, theirs = (world.home / name / "docs" for name in ("client", "personal"))
    for machine, place in ((days, ours), (other, theirs)):
        place.mkdir(parents=True)
        machine.save(f"Of the {place.parent.name} folder", place)
    sync()
    assert contents(days.do("listing", ours)) == ["Of the client folder"]
    assert contents(other.do("listing", theirs)) == ["Of the personal folder"]
    assert "jamwai project merge docs-2 docs" in world.run("jamwai", "sync").stdout
    days.do("project_merge", source="docs-2", target="docs")
    sync()
    assert len(held(other, folder=theirs)) == 2 and other.do("sync")["namesakes"] == []


@pytest.mark.parametrize("meets_first", [False, True])
def test_an_undo_leaves_what_was_typed_on_another_machine(days, other, meet, world, meets_first):
    other.time = time.time() - 100
    other.save("Deploy only on Tuesday mornings", pin=True)
    batch = import_from(days, notes(world, "Deploy only on Tuesday mornings"))["batch"]
    if meets_first:
        meet()
    days.do("undo", batch=batch)
    meet()
    for machine in (days, other):
        assert held(machine, "state", "pinned") == [("active", True)]


def test_undoing_the_import_of_an_export_leaves_the_edit_that_it_brought(days, other, sync):
    days.save("The port is 8000")
    sync()
    other.do("edit", id=1, content="The port is 9000")
    import_from(days, other.do("export")["path"])
    days.wait(1)
    days.do("undo")
    assert held(days) == [("The port is 8000", "active")]
    sync()
    assert held(other) == [("The port is 9000", "active")]


def test_an_import_that_is_undone_twice_bans_nothing(days, world):
    for _ in range(2):
        import_from(days, notes(world, "Orders ship daily"))
        days.do("undo")
    days.wait(8)
    assert days.do("distill")["erased"] == 1
    assert import_from(days, notes(world, "Orders ship daily"))["added"] == 1


@pytest.mark.parametrize("empties_bin", [False, True])
def test_a_rewording_outlasts_an_earlier_forget(days, other, meet, empties_bin):
    days.save("The port is 8000")
    meet()
    days.do("forget", id=1)
    other.wait(1)
    other.do("edit", id=1, content="The port is 9000")
    if empties_bin:
        days.wait(8)
        days.do("distill")
    meet()
    assert held(days) == held(other) == [("The port is 9000", "active")]


def test_a_pin_on_the_older_value_does_not_win_it_the_key(days, other, meet):
    days.save("vim", key="editor")
    other.wait(1)
    other.save("emacs", key="editor")
    days.wait(2)
    days.do("pin", id=1)
    meet()
    assert held(days) == held(other) == [("emacs", "active"), ("vim", "superseded")]


@pytest.mark.parametrize("way", ["json", "markdown", "tool"])
def test_a_projects_export_holds_no_forgotten_prompt(days, world, way):
    days.say("remember that the vendor Acme overcharges us")
    days.say("so the vendor Acme overcharges us, and we need another")
    days.say("tidy the changelog")
    days.do("distill")
    days.do("forget", id=1)
    if way == "tool":
        days.tool("export_memory", includeInteractions=True, filename="a.json")
        path = world.data / "exports/a.json"
    else:
        path = days.do("export", None, {"project": "shop"}, interactions=True, format=way)["path"]
    text = Path(path).read_text("utf-8").lower()
    assert "tidy the changelog" in text and "acme" not in text


def test_what_a_killed_sync_left_is_deleted(days, folder):
    days.save("The codename is zyxwombat")
    days.do("sync", path=str(folder))
    (own,) = folder.iterdir()
    shutil.copy(own, f"{own}.abcd1234.partial")
    (foreign := folder / "jamwai-0123456789abcdef.json.abcd1234.partial").write_text("{")
    days.do("erase", id=1)
    days.do("sync")
    assert sorted(folder.iterdir()) == sorted([own, foreign])
    assert not is_in_folder(folder, "zyxwombat")


def test_erased_text_leaves_the_file_of_a_machine_that_never_syncs_again(days, other, sync, folder):
    other.save("The codename is zyxwombat")
    other.do("edit", id=other.save("The client is Harrowgate"), content="There is a client")
    other.save("Orders ship daily")
    sync()
    for memory in (1, 2):
        days.do("erase", id=memory)
    days.wait(8)
    days.do("sync")
    assert not is_in_folder(folder, "zyxwombat") and not is_in_folder(folder, "Harrowgate")
    assert [b"Orders ship" in path.read_bytes() for path in folder.iterdir()] == [True, True]
    sync()
    assert held(other) == [("Orders ship daily", "active")]


def test_a_forgotten_candidate_does_not_travel(days, sync, folder):
    days.say("never push the okapi straight to main")
    days.do("distill")
    assert days.show(1)["state"] == "candidate"
    days.do("forget", id=1)
    sync()
    assert not is_in_folder(folder, "okapi")


@pytest.mark.parametrize("age", [0, 60])
def test_a_clock_that_is_set_back_takes_no_days_from_the_bin(days, other, meet, age):
    days.save("Orders ship daily")
    meet()
    for machine in (days, other):
        machine.wait(age)
        machine.do("distill")
    days.wait(-30)
    days.do("forget", id=1)
    days.wait(30)
    meet()
    assert [machine.do("distill")["erased"] for machine in (days, other)] == [0, 0]
    days.wait(8)
    assert days.do("distill")["erased"] == 1


def test_a_machine_whose_clock_is_always_slow_keeps_its_days_in_the_bin(days, other, sync):
    days.wait(-30)
    days.do("forget", id=days.save("Orders ship daily"))
    sync()
    assert other.do("distill")["erased"] == 0


def test_a_link_made_again_on_a_slow_clock_stays(days, other, meet):
    days.do("link", source=days.save("first"), target=days.save("second"), relation="mentions")
    days.wait(1)
    days.do("unlink", source=1, target=2)
    meet()
    other.do("link", source=1, target=2, relation="mentions")
    meet()
    assert days.show(1)["links"] and other.show(1)["links"]


def many(world, count):
    return notes(world, *(f"Ledger {number}x is kept by desk {number}y" for number in range(count)))


def test_a_large_merge_lets_other_writers_in(days, other, folder, world):
    import_from(days, many(world, 1500))
    days.do("sync", path=str(folder))
    merging = threading.Thread(target=other.do, args=["sync"], kwargs={"path": str(folder)})
    seen = set()
    with closing(sqlite3.connect(other.store.settings.database, timeout=60)) as writer:
        merging.start()
        while merging.is_alive():
            writer.execute("BEGIN IMMEDIATE")
            seen.add(writer.execute("SELECT count(*) FROM memories").fetchone()[0])
            writer.rollback()
            time.sleep(0.01)
    assert seen - {0, 1500} and other.do("listing")["total"] == 1500


def test_erasing_by_sync_grows_in_step_with_the_count(days, other, sync, world):
    def work(count):
        """SQLite's own steps, which a busy machine does not change."""
        import_from(days, many(world, count).rename(world.home / f"{count}.md"))
        for number in range(count // 2):
            other.say(f"look at report {count} {number}")
        sync()
        days.do("project_erase")
        days.do("sync")
        steps = []
        other.store.db.set_progress_handler(lambda: steps.append(1), 1000)
        erased = other.do("sync")["erased"]
        other.store.db.set_progress_handler(None, 0)
        return len(steps) / erased

    assert work(50) * 2 > work(450)


def test_an_erasure_adds_little_work_to_an_import_of_history(days, world):
    def work(name):
        prompts = [" ".join(f"{name}{row}w{word}" for word in range(50)) for row in range(100)]
        path, results = transcript(world, *prompts, name=name), []
        calls = calls_made(lambda: results.append(import_from(days, path)))
        assert results[0]["interactions"] == len(prompts)
        return calls

    work("a")  # the first import also loads modules
    before = work("b")
    days.do("erase", id=days.save("The codename is zyxwombat"))
    assert work("c") < before * 1.6


@pytest.fixture
def two_projects(days, world):
    api, web = (
        world.repository(name, f"https://example.com/team/{name}") for name in ("api", "web")
    )
    for place, port in ((api, "8000"), (web, "9000")):
        days.save(port, place, key="port")
        days.say(f"tune the {place.name} okapi", place.name, place)
        days.say(f"the session visits {place.name}", "both", place)
    days.save("The api speaks JSON", api)
    return api, web


def test_undo_parts_merged_projects(days, two_projects):
    web = two_projects[1]
    (web / "AGENTS.md").write_text("Every module has an owner in this repository.\n")
    days.do("bootstrap", web)
    days.do("distill")

    def seen():
        return [
            (
                held(days, folder=place),
                sorted(contents(days.do("history", place))),
                contents(days.do("history", place, query="okapi")),
            )
            for place in two_projects
        ]

    before = seen()
    days.do("project_merge", source="api", target="web")
    days.do("edit", id=3, cues=["call it"])
    days.do("undo")
    assert seen() == before
    assert (days.show(3)["project"], days.show(3)["cues"]) == ("api", ["call it"])
    assert days.do("undo", batch=1)["binned"] == 1


@pytest.mark.parametrize("order", [[1, 2], [2, 1]])
def test_a_chain_of_merges_is_undone_in_any_order(days, two_projects, world, order):
    days.save("Orders ship daily")
    places = (*two_projects, world.shop)
    before = [held(days, folder=place) for place in places]
    days.do("project_merge", source="api", target="web")
    days.do("project_merge", source="web", target="shop")
    for batch in order:
        days.do("undo", batch=batch)
    assert [held(days, folder=place) for place in places] == before


@pytest.mark.parametrize("heard", [False, True])
def test_the_undo_of_a_project_merge_travels(days, other, meet, two_projects, heard):
    meet()
    before = [held(other, folder=place) for place in two_projects]
    days.do("project_merge", source="api", target="web")
    (batch,) = days.do("batches")["results"]
    if heard:
        meet()
    days.do("undo", batch=batch["id"])
    meet()
    for machine in (days, other):
        assert [held(machine, folder=place) for place in two_projects] == before
    days.do("project_merge", source="api", target="web")
    meet()
    assert len(held(other, folder=two_projects[1])) == 3


@pytest.mark.parametrize("order", [[1, 2], [2, 1]])
@pytest.mark.parametrize("together", [False, True])
def test_each_restored_memory_returns_to_the_state_that_it_had(days, order, together):
    for port in ("6379", "6380"):
        days.save(port, key="redis")
    for action in ("forget", "restore"):
        if together:
            days.do("bulk", action=action, ids=order)
        for memory in [] if together else order:
            days.do(action, id=memory)
    assert held(days) == [("6379", "superseded"), ("6380", "active")]


def test_a_file_with_a_bad_row_at_its_end_changes_nothing(days, other, world):
    import_from(days, many(world, 300))
    path = Path(days.do("export")["path"])
    document = json.loads(path.read_bytes())
    document["memories"][-1]["project"] = "unknown"
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(Exception, match="not laid out"):
        import_from(other, path)
    assert held(other) == []
