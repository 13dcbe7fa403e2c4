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


@pytest.mark.parametrize("way", ["database", "export"])
def test_format_1_opens_whole(world, way):
    if way == "database":
        world.data.mkdir()
        shutil.copy(STORED / "format-1.db", world.data / "memory.db")
    else:
        world.api().import_from(STORED / "format-1.json")
    then, now = (
        json.loads((STORED / "format-1.json").read_bytes()),
        exported(world.api(), world.home / "now.json"),
    )
    for table in ("projects", "tombstones", "memories", "links", "profile", "interactions"):
        assert [
            {name: row[name] for name in old}
            for old, row in zip(then[table], now[table], strict=True)
        ] == then[table]
    api = world.api(world.repository("clone", "https://example.com/team/shop"))
    assert contents(api.recall("indent")) == ["four spaces"]
    assert contents(api.history("push")) == ["never push straight to main"]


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
