"""Data written by each released format opens whole. The files in `stored/` are never made again."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from jamwai import StoreError
from jamwai_core.storage import schema
from test_exchange import exported
from world import contents

STORED = Path(__file__).with_name("stored")


def open_stored(world, name):
    world.data.mkdir()
    shutil.copy(STORED / f"{name}.db", world.data / "memory.db")


@pytest.mark.parametrize("name", ["format-1", "format-1-full"])
@pytest.mark.parametrize("way", ["database", "export"])
def test_format_1_opens_whole(world, name, way):
    if way == "database":
        open_stored(world, name)
    else:
        world.api().import_from(STORED / f"{name}.json")
    then = json.loads((STORED / f"{name}.json").read_bytes())
    now = exported(world.api(), world.home / "now.json")
    for table in ("projects", "tombstones", "memories", "links", "profile", "interactions"):
        kept = [{field: row[field] for field in then[table][0]} for row in now[table]]
        assert sorted(kept, key=str) == sorted(then[table], key=str)
    api = world.api(world.repository("clone", "https://example.com/team/shop"))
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


def test_what_the_first_release_spooled_still_arrives(world):
    shutil.copytree(STORED / "format-1-spool", world.data / "spool")
    api = world.api(all_projects=True)
    assert contents(api.list()) == ["the queue is sqs"]
    assert contents(api.history()) == ["Bash: make queued", "remember that the queue is sqs"]
    assert world.log() == ""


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
