"""setup, uninstall and doctor, in a scratch HOME."""

import json
import sqlite3
from contextlib import closing

import pytest

from jamwai_claude_code import plugin
from testing.world import ROOT

BOTH = ("--host", "claude-code", "--host", "opencode")


def files(world):
    return {
        path: path.read_bytes()
        for path in world.home.rglob("*")
        if path.is_file() and world.data not in path.parents
    }


def test_twice_changes_nothing_and_uninstall_gives_everything_back(world):
    env = {
        "CLAUDE_CONFIG_DIR": str(world.home / "elsewhere"),
        "XDG_CONFIG_HOME": str(world.home / "xdg"),
    }
    (world.home / "elsewhere").mkdir()
    (world.home / "elsewhere/settings.json").write_bytes(
        b'\xef\xbb\xbf{"hooks": {"Stop": []},\r\n "enabledPlugins": {"other@x": true}}'
    )
    before = files(world)
    assert world.cli("setup", *BOTH, "--dry-run", **env)["changes"]
    assert files(world) == before
    assert "distill memory" in world.run("jamwai", "setup", *BOTH, **env).stdout
    assert {
        path.relative_to(world.home).parts[0] for path in files(world).keys() - before.keys()
    } == {
        "elsewhere",
        "xdg",
    }
    assert world.cli("setup", *BOTH, **env)["changes"] == []
    world.api().remember("kept")
    world.serve()
    assert str(world.data) in " ".join(world.cli("uninstall", **env)["remains"])
    assert files(world) == before
    assert not world.cli("service", "status")["running"]
    assert world.api().stats()["memories"] == 1
    (world.data / "unrelated.txt").touch()
    world.cli("uninstall", "--erase", "--yes")
    assert [path.name for path in world.data.iterdir()] == ["unrelated.txt"]


def test_later_edits_of_the_users_survive(world):
    world.cli("setup", *BOTH)
    rules, settings = (
        world.home / ".claude/rules/jamwai-memory-protocol.md",
        world.home / ".claude/settings.json",
    )
    rules.write_text("my own words", "utf-8")
    settings.write_text(json.dumps({**json.loads(settings.read_bytes()), "theme": "dark"}), "utf-8")
    world.cli("setup", *BOTH, "--language", "th")
    assert "ความจำ" in (world.home / ".config/opencode/jamwai/memory-protocol.md").read_text(
        "utf-8"
    )
    world.cli("uninstall")
    assert (rules.read_text("utf-8"), json.loads(settings.read_bytes())) == (
        "my own words",
        {"theme": "dark"},
    )


@pytest.mark.parametrize("text", ["{broken", "[]", '{"enabledPlugins": 3}'])
def test_configuration_that_cannot_be_parsed_is_refused(world, text):
    (world.home / ".claude").mkdir()
    (world.home / ".claude/settings.json").write_text(text, "utf-8")
    before = files(world)
    assert "settings.json" in world.fails("setup", *BOTH)
    assert files(world) == before


def test_setup_records_settings_and_the_inherited_database_path(world):
    with closing(sqlite3.connect(foreign := world.home / "th.db")) as db:
        db.execute("CREATE TABLE preferences(id)")
    assert "jamwai import" in " ".join(
        world.cli("setup", *BOTH, MEMORY_DB_PATH=str(foreign))["notes"]
    )
    world.cli(
        "setup", *BOTH, MEMORY_DB_PATH=str(world.home / "mine.db"), JAMWAI_RETENTION_DAYS="never"
    )
    assert 'retention_days = "never"' in (world.data / "config.toml").read_text("utf-8")
    assert world.cli("stats")["database"] == str(world.home / "mine.db")


def test_doctor_runs_the_hooks_and_names_remedies(world):
    world.cli("setup", *BOTH)
    world.serve()
    assert [
        check["name"]
        for check in world.cli("doctor")["checks"]
        if "hook answered" in check["detail"]
    ] == [
        "claude-code",
        "opencode",
    ]
    bridge = world.home / ".config/opencode/plugins/jamwai.js"
    bridge.write_text(bridge.read_text("utf-8").replace("jamwai-hook", "gone"), "utf-8")
    with closing(sqlite3.connect(world.data / "memory.db")) as db, db:
        world.api().remember("findable again")
        db.execute("DELETE FROM memory_terms")
    done = world.run("jamwai", "doctor")
    assert done.returncode == 1
    assert "jamwai setup --host opencode" in done.stdout
    assert "doctor --fix" in done.stdout
    world.run("jamwai", "doctor", "--fix")
    assert world.api().recall("findable")["results"]


def test_the_repositorys_plugin_is_the_generated_one():
    """To refresh it: python -m jamwai_claude_code.plugin ."""
    assert {
        name: (ROOT / name).read_text("utf-8") for name in plugin.repository_files()
    } == plugin.repository_files()


def test_setup_keeps_no_copy_of_the_users_keys(world):
    (settings := world.home / ".claude/settings.json").parent.mkdir()
    before = b'{"env": {"KEY": "walrus \\u0e01"},\n  "enabledPlugins": {"jamwai@jamwai": false}}'
    settings.write_bytes(before)
    world.cli("setup", "--host", "claude-code")
    assert [path for path, data in files(world).items() if b"walrus" in data] == [settings]
    world.cli("uninstall")
    assert settings.read_bytes() == before


def test_doctor_names_a_misspelt_setting_and_waits_for_a_service_that_is_leaving(world):
    world.serve()
    (world.data / "config.toml").write_text("retention_day = 90", "utf-8")
    checks = json.loads(world.run("jamwai", "doctor", "--json").stdout)["checks"]
    assert [check["detail"] for check in checks if check["status"] == "FAIL"] == [
        "config.toml has no setting retention_day"
    ]


@pytest.mark.parametrize("key", ['"hot_cache_size"', "JAMWAI_HOT_CACHE_SIZE", "hot_cache_size"])
def test_setup_replaces_a_setting_however_its_key_is_written(world, key):
    world.data.mkdir()
    (config := world.data / "config.toml").write_text(f"# mine\n{key} = 3\n", "utf-8")
    world.cli("setup", "--host", "opencode", JAMWAI_HOT_CACHE_SIZE="7")
    assert config.read_text("utf-8").startswith(f'# mine\n{key} = "7"\n')
