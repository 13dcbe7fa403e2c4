"""Workspaces and hand-offs on their way to another machine."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from jamwai_core.exchange import sync
from jamwai_protocols.host_kit import payloads
from testing.machines import import_from
from testing.world import ROOT, contents

RELEASED = "ca4f858"  # version 0.2


def clone(world, machine, name):
    return world.repository(f"{machine}/{name}", f"git@example.invalid:me/{name}")


@pytest.fixture
def folder(world):
    (path := world.home / "sync").mkdir()
    return path


@pytest.fixture
def web(days, world):
    """One of a workspace's two projects on the first machine."""
    path = clone(world, "desk", "web")
    days.do("workspace_add", path, name="Shop", folders=[".", str(clone(world, "desk", "api"))])
    return path


def meet(folder, *machines):
    for machine in (*machines, *machines):
        machine.time = max(own.time for own in machines)
        assert not any(peer["problem"] for peer in machine.do("sync", path=str(folder))["peers"])


def members(machine):
    rows = machine.do("workspace_list")["results"]
    return {row["name"]: [member["name"] for member in row["members"]] for row in rows}


def carried(folder):
    return "".join(path.read_text("utf-8") for path in folder.iterdir())


@pytest.mark.parametrize("way", ["sync", "export"])
def test_a_workspace_arrives_before_its_projects_are_cloned(days, other, world, web, folder, way):
    days.save("Times are UTC", web, scope="workspace", forbids=["date"])
    if way == "sync":
        meet(folder, days, other)
    else:
        import_from(other, days.do("export")["path"])
    assert members(other) == {"Shop": ["api", "web"]}
    api, blog = clone(world, "laptop", "api"), clone(world, "laptop", "blog")
    assert "Times are UTC" in other.start("above", api.parent)
    (memory,) = other.do("listing", api)["results"]
    assert (memory["workspace"], memory["forbids"]) == ("Shop", ["date"])
    assert other.do("listing", blog)["results"] == []
    assert other.do("workspace_remove", name="shop", folders=["web"])["removed"] == ["web"]


def test_changes_of_members_and_their_undoing_travel(days, other, world, web, folder):
    other.do("workspace_add", clone(world, "laptop", "blog"), name="shop")
    days.save("Times are UTC", web, scope="workspace")
    meet(folder, days, other)
    assert [*members(days).values()] == [*members(other).values()] == [["api", "blog", "web"]]
    days.do("workspace_remove", name="shop")
    meet(folder, days, other)
    assert members(other) == {}
    api = clone(world, "laptop", "api")
    assert [row["project"] for row in other.do("listing", api)["results"]] == ["api"]
    days.do("undo")
    meet(folder, days, other)
    assert [row["scope"] for row in other.do("listing", api)["results"]] == ["workspace"]
    other.do("erase", id=other.do("listing", api)["results"][0]["id"])
    meet(folder, other, days)
    assert "UTC" not in carried(folder) and days.do("listing", web)["results"] == []


def test_a_file_is_of_version_2_only_with_a_workspaces_rows(days, web, folder):
    def versions():
        meet(folder, days)
        paths = [*folder.iterdir(), folder.parent / days.do("export")["path"]]
        return {json.loads(path.read_bytes())["version"] for path in paths}

    days.save("Styles are inline", web)
    assert versions() == {1}
    days.save("Times are UTC", web, scope="workspace")
    assert versions() == {2}
    days.do("workspace_remove", name="shop")
    assert versions() == {1}


@pytest.fixture
def released(world, tmp_path):
    """Run a command of version 0.2, taken from the git history, on a store of its own."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASED], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    (tmp_path / "released.tar").write_bytes(archive.stdout)
    subprocess.run(["tar", "-xf", "released.tar"], cwd=tmp_path, check=True)
    layers = [path.parent for path in (*tmp_path.glob("*/jamwai*"), *tmp_path.glob("hosts/*/jam*"))]
    paths = {
        "PYTHONPATH": os.pathsep.join(map(str, layers)),
        "JAMWAI_HOME": str(world.home / "old"),
    }

    def run(place, *arguments):
        command = [sys.executable, "-m", "jamwai", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=place, env=os.environ | paths, capture_output=True)
        return json.loads(done.stdout)

    return run


@pytest.mark.linux
def test_version_0_2_on_the_same_folder_loses_nothing(days, world, web, folder, released):
    theirs = clone(world, "laptop", "web")
    days.save("Styles are inline", web)
    work(days, web)
    days.do("sync", path=str(folder), handoffs=True)
    assert released(theirs, "sync", folder)["added"] == 1
    days.save("Times are UTC", web, scope="workspace")
    days.do("sync")
    (note := world.home / "note.md").write_text("- Pages are static\n", "utf-8")
    released(theirs, "import", note)
    (peer,) = released(theirs, "sync")["peers"]
    assert "Upgrade this machine" in peer["problem"]
    kept = ["Pages are static", "Styles are inline"]
    assert sorted(contents(released(theirs, "list", "--all-projects"))) == kept
    days.do("sync")
    assert sorted(contents(days.do("listing", web))) == [*kept, "Times are UTC"]
    assert members(days) == {"Shop": ["api", "web"]}
    upgraded = {"folder": theirs, "JAMWAI_HOME": str(world.home / "old")}
    world.cli("sync", **upgraded)
    assert world.cli("list", **upgraded)["results"][0]["workspace"] == "Shop"


def work(machine, place, request="make coupons expire at midnight", session="one"):
    machine.say(request, session, place)
    edit = payloads.tool_call("edit", "Edit", paths=["src/coupon.py"])
    machine.event("tools", session, place, calls=[edit])
    machine.event("reply", session, place, text="Next come the okapi tests.")


@pytest.fixture
def handed(days, other, world, web, folder):
    """The other machine's clone of a project whose hand-off it has received."""
    work(days, web)
    days.do("sync", path=str(folder), handoffs=True)
    meet(folder, days, other)
    return clone(world, "laptop", "web")


def test_no_prompt_travels_until_asked_and_setting_up_says_so(days, world, web, folder):
    work(days, web)
    assert "--handoffs" in world.run("jamwai", "sync", folder).stdout
    assert "coupon" not in carried(folder)
    assert "--no-handoffs" in world.run("jamwai", "sync", "--handoffs").stdout
    assert world.cli("sync")["handoffs"] and "coupons expire" in carried(folder)


def test_the_other_machine_takes_the_work_up(days, other, handed, folder, web, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "desk")
    work(days, web, "deploy with key sk-ant-api03-" + "aB3dE9" * 8, "two")
    assert sync.is_due(days.store)
    meet(folder, days, other)
    assert not sync.is_due(days.store) and not sync.is_due(other.store)
    assert "aB3dE9" not in carried(folder)
    assert "on another machine (desk)" in other.start("next", handed)
    told = other.say("where were we?", "next", handed)[0]
    assert all(words in told for words in ("(desk)", "deploy with", "src/coupon.py", "okapi"))
    assert other.do("handoff", handed)["machine"] == "desk"
    assert other.do("handoff")["text"] == ""
    work(other, handed, "rename the cart", "later")
    own = other.do("handoff", handed)
    assert own["machine"] is None and "rename the cart" in own["text"]


def test_a_parent_folders_work_is_found_above_the_same_workspace(days, other, handed, folder, web):
    work(days, web.parent, "split the checkout", "two")
    meet(folder, days, other)
    clone(days.world, "laptop", "api")
    assert "split the checkout" in other.do("handoff", handed.parent)["text"]


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("sync", {"handoffs": False}),
        ("sync", {"off": True}),
        ("project_switch", {"enabled": False}),
        ("project_erase", {}),
    ],
)
def test_it_is_taken_out_again(days, other, handed, folder, web, operation, arguments):
    (own,) = folder.glob("handoffs-*")
    shutil.copy(own, own.with_stem(f"{own.stem} (conflicted copy)"))
    days.do(operation, web, **arguments)
    assert "coupon" not in carried(folder)
    meet(folder, days, other)
    assert "coupon" not in carried(folder) and other.do("handoff", handed)["text"] == ""


def test_a_withdrawn_hand_off_stays_in_no_file_of_the_other_machine(days, other, handed, world):
    other.do("distill")
    assert list(other.store.settings.home.glob("snapshots/*.db"))
    assert "coupons" in other.do("handoff", handed)["text"]
    days.do("sync", handoffs=False)
    other.do("sync")
    world.data = other.store.settings.home
    assert world.files_holding("coupons") == []


@pytest.mark.parametrize("eraser", [0, 1])
def test_erased_text_leaves_it_on_both_machines(days, other, handed, folder, web, world, eraser):
    machine, place = [(days, web), (other, handed)][eraser]
    memory = machine.save("coupons expire at midnight", place)
    machine.do("forget", id=memory)
    assert "midnight" not in machine.do("handoff", place)["text"]
    machine.do("erase", id=memory)
    assert "midnight" not in machine.do("handoff", place)["text"]
    assert eraser or "midnight" not in carried(folder)
    meet(folder, machine, days, other)
    assert "midnight" not in carried(folder) + other.do("handoff", handed)["text"]
    assert "okapi" in other.do("handoff", handed)["text"]


def test_a_silent_machines_hand_off_is_cleared_for_it(other, handed, folder):
    other.do("erase", id=other.save("coupons expire at midnight", handed))
    other.wait(8)
    other.do("sync")
    assert "midnight" not in carried(folder) and "okapi" in carried(folder)


def test_a_project_that_is_erased_here_does_not_get_it_back(days, other, handed, folder):
    other.do("project_erase", handed)
    meet(folder, days, other)
    assert other.do("handoff", handed)["text"] == ""


def test_a_torn_file_is_named_and_a_missing_folder_is_too(days, other, handed, folder):
    (own,) = folder.glob("handoffs-*")
    own.write_bytes(own.read_bytes()[:40])
    assert other.do("sync")["unread_handoffs"] == [own.name]
    meet(folder, days, other)
    assert "coupons" in other.do("handoff", handed)["text"]
    folder.rename(folder.with_name("away"))
    assert days.do("sync", off=True)["handoffs_left_in"] == str(folder)
