"""Data written by each released format opens whole. The files in `stored/` are never made again."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from jamwai import StoreError
from jamwai_core.storage import schema
from testing.guards import before
from testing.machines import exported
from testing.world import ROOT, Days, contents, git

STORED = ROOT / "tests/stored"


def open_stored(world, name):
    world.data.mkdir()
    shutil.copy(STORED / f"{name}.db", world.data / "memory.db")


TABLES = ("projects", "tombstones", "memories", "links", "profile", "interactions")
CLONE = "https://example.com/team/shop"


def assert_holds(now, then, tables):
    """Every field of every row that a release wrote is in today's export."""
    for table in tables:
        kept = [{field: row[field] for field in then[table][0]} for row in now[table]]
        assert sorted(kept, key=str) == sorted(then[table], key=str), table


def assert_guards_hold(days):
    denied = ("npm install zod", "yarn add zod", "rm .env", "rm secrets/key", "git commit -m x")
    assert [before(days, command) for command in denied] == ["deny"] * len(denied)
    assert before(days, "pnpm add zod") != "deny"


@pytest.mark.parametrize("name", ["format-1", "format-1-full"])
@pytest.mark.parametrize("way", ["database", "export"])
def test_format_1_opens_whole(world, name, way):
    if way == "database":
        open_stored(world, name)
    else:
        world.api().import_from(STORED / f"{name}.json")
    then = json.loads((STORED / f"{name}.json").read_bytes())
    now = exported(world.api(), world.home / "now.json")
    assert_holds(now, then, TABLES)
    api = world.api(world.repository("clone", CLONE))
    assert contents(api.recall("indent")) == ["four spaces"]
    assert contents(api.history("push")) == ["never push straight to main"]
    if name == "format-1-full":
        assert {row["tool"]: row["tool_kind"] for row in now["interactions"] if row["tool"]} == {
            "Bash": "shell",
            "bash": "shell",
            "Read": "read",
            "Edit": "edit",
            "write": "edit",
            "Grep": "search",
            "webfetch": "web",
            "mcp__db__query": "mcp",
            "Agent": "other",
        }


@pytest.mark.parametrize("way", ["database", "export"])
def test_what_version_0_2_stored_opens_whole(world, way):
    git(world.shop, "remote", "add", "origin", CLONE)
    then = json.loads((STORED / "format-2.json").read_bytes())
    if way == "database":
        open_stored(world, "format-2")
    else:
        world.api().import_from(STORED / "format-2.json")
    assert_holds(exported(world.api(), world.home / "now.json"), then, TABLES)
    api = world.api()
    assert contents(api.recall("ดีพลอยขึ้นโปรดักชัน"))[0] == "ห้ามดีพลอยวันศุกร์"
    assert contents(api.history("rounding", kind="prompt")) == ["fix the checkout rounding"]
    (notes := world.home / "notes.md").write_text("- The codename is zyxwombat\n", "utf-8")
    assert api.import_from(notes)["added"] == 0
    days = Days(world)
    with days.store:
        assert_guards_hold(days)


def test_the_batches_and_denials_of_format_2_carry_on(world):
    git(world.shop, "remote", "add", "origin", CLONE)
    open_stored(world, "format-2")
    api = world.api()
    assert sum(guard["denials"] for guard in api.guards()["results"]) == 2
    batches = [(batch["name"], batch["undone"]) for batch in api.undo(list=True)["results"]]
    assert batches == [("import", False), ("import", True), ("bootstrap", False)]
    assert api.undo()["binned"] == 2 and "Carts live in redis" not in contents(api.list())


@pytest.fixture
def released_folder(days, world):
    """Syncs with the folder of two machines on version 0.2."""
    git(world.shop, "remote", "add", "origin", CLONE)
    folder = shutil.copytree(STORED / "sync-1", world.home / "sync")

    def sync():
        return days.do("sync", path=str(folder))

    return sync


def test_the_sync_folder_of_version_0_2_opens_whole(days, world, released_folder):
    assert [peer["problem"] for peer in released_folder()["peers"]] == [None, None]
    now = exported(world.api(), world.home / "now.json")
    for path in (STORED / "sync-1").iterdir():
        then = json.loads(path.read_bytes())
        assert_holds(now, then, ["links"])
        assert [row["hash"] for row in now["tombstones"]] == [then["tombstones"][0]["hash"]]
        ours = {row["uuid"]: row for row in now["memories"]}
        for row in then["memories"]:
            # Each machine has its own uses, its own days in the bin and its own uuid for a project.
            local = {"uses", "last_used_at", "promoted_at", "state_at", "project", "saved_from"}
            for field in row.keys() - local:
                assert ours[row["uuid"]][field] == row[field], field
    assert_guards_hold(days)


def test_rows_of_version_0_2_keep_their_guards_against_a_later_bare_copy(days, released_folder):
    days.save("Use pnpm, never npm")
    released_folder()
    memory = days.show(1)
    assert (memory["pinned"], memory["cues"]) == (True, ["add a package"])
    assert_guards_hold(days)


def test_the_shared_files_of_version_0_2_open_whole(days, world):
    shutil.copytree(STORED / "shared-1", world.shop / ".jamwai/memories")
    [waiting] = days.do("review")["proposed"]  # it has the agent run a command
    days.do("judge_candidates", approved=[waiting["id"]])
    fields = (
        "content",
        "kind",
        "cues",
        "tags",
        "commands",
        "files",
        "forbids",
        "protects",
        "requires",
    )
    then = json.loads((STORED / "format-2.json").read_bytes())["memories"][:4]
    now = days.do("listing")["results"]
    assert sorted([row[name] for name in fields] for row in now) == sorted(
        [row[name] for name in fields] for row in then
    )
    assert_guards_hold(days)


def test_the_upgrade_keeps_every_row_of_every_table(world):
    open_stored(world, "format-1-full")
    world.api().stats()
    with closing(sqlite3.connect(f"{world.data.as_uri()}/memory.db", uri=True)) as db:
        db.execute("ATTACH ? AS old", (f"{STORED.as_uri()}/format-1-full.db?immutable=1",))
        listed = "SELECT name FROM pragma_table_list WHERE schema = 'old' AND type != 'shadow'"
        for table in {row[0] for row in db.execute(listed)} - {"sqlite_schema"}:
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA old.table_info({table})"))
            then, now = (
                set(db.execute(f"SELECT {columns} FROM {side}.{table}")) for side in ("old", "main")
            )
            assert (bool(then), then - now) == (True, set()), table


def test_the_upgrade_drops_the_hash_that_an_erased_memory_left(world):
    open_stored(world, "format-1-full")
    with closing(sqlite3.connect(world.data / "memory.db")) as db, db:
        db.execute("INSERT INTO given SELECT min(id), '', 9, 'a plain hash', 0 FROM sessions")
    world.api().stats()
    assert [name for name, _ in world.files_holding("a plain hash") if "format" not in name] == []


def test_a_newer_database_is_refused_untouched(world):
    world.api().remember("x")
    with closing(sqlite3.connect(path := world.data / "memory.db")) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer version" in world.fails("remember", "y")
    assert path.read_bytes() == before


def test_a_migration_runs_once_after_a_snapshot_when_many_start_at_once(world, monkeypatch):
    world.api().remember("kept")
    monkeypatch.setattr(
        schema,
        "MIGRATIONS",
        [*schema.MIGRATIONS, "CREATE TABLE added(x); INSERT INTO added VALUES (1)"],
    )
    seen = []
    threads = [
        threading.Thread(target=lambda: seen.append(contents(world.api().list()))) for _ in range(8)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert seen == [["kept"]] * 8
    assert len(list(world.data.glob("snapshots/*format-*.db"))) == 1


def test_a_migration_that_fails_leaves_the_data_as_it_was(world, monkeypatch):
    world.api().remember("kept")
    with monkeypatch.context() as later:
        later.setattr(
            schema, "MIGRATIONS", [*schema.MIGRATIONS, "DELETE FROM memories; SELECT * FROM absent"]
        )
        with pytest.raises(StoreError):
            world.api().list()
    assert contents(world.api().list()) == ["kept"]
