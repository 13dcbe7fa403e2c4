"""The command line: its JSON, its errors, and what it loads."""

import subprocess
import sys

import pytest

from testing.world import contents

FIELDS = {
    "id",
    "kind",
    "content",
    "scope",
    "project",
    "state",
    "origin",
    "cues",
    "tags",
    "confidence",
    "promoted",
    "pinned",
}


def test_every_command_answers_in_json_and_in_words(world):
    world.serve()
    saved = world.cli(
        "remember", "ใช้ pnpm", "--cue", "install", "--tag", "js", "--key", "installer"
    )
    assert saved.keys() >= FIELDS | {"outcome", "similar"}
    world.cli("remember", "Lock files are committed")
    found = world.cli(
        "recall", "install", "--tag", "js", "--kind", "fact", "--limit", 1, "--related"
    )
    assert (contents(found), found["semantic"], found["results"][0]["score"] > 0) == (
        ["ใช้ pnpm"],
        False,
        True,
    )
    for command, expected in (
        ("list --all-projects", "pnpm"),
        ("show 1", "install"),
        ("edit 1 --tag tools", "pnpm"),
        ("pin 1", "pinned"),
        ("profile", "Pinned"),
        ("unpin 1", "pnpm"),
        ("promote 1", "promoted"),
        ("hot-cache --project shop", "pnpm"),
        ("demote 1", "pnpm"),
        ("link 1 2 refines", "refines"),
        ("unlink 1 2", "removed"),
        ("forget 2", "restore 2"),
        ("restore 2", "Lock"),
        ("explain install", "pnpm"),
        ("stats", "memories"),
        ("history", "No interactions"),
        ("distill --dry-run", "Dry run"),
        ("review", "No candidates"),
        ("project list", "shop"),
        ("bootstrap", "0 added"),
        ("export --format markdown", ".md"),
        ("import", "Found nothing"),
        ("service status", "Running"),
        ("schedule status", "No schedule"),
        ("setup --print", "mcpServers"),
    ):
        assert expected in world.run("jamwai", *command.split()).stdout, command
        assert isinstance(world.cli(*command.split()), dict)


def test_errors_are_one_line_with_a_remedy(world):
    assert "jamwai list" in world.fails("show", 404)
    assert "project list" in world.fails("list", "--project", "nowhere")
    assert "JAMWAI_HOT_CACHE_SIZE" in world.fails("stats", JAMWAI_HOT_CACHE_SIZE="lots")
    assert "No such file" in world.fails("import", "absent.md")
    assert "--help" in world.fails("show", "twelve", status=2)
    assert "--help" in world.fails("frobnicate", status=2)
    assert "ไม่มีความจำ #404" in world.fails("show", 404, LANG="th_TH.UTF-8")


def test_output_is_utf8_under_a_thai_windows_code_page(world):
    assert contents(
        {"results": [world.cli("remember", "ไทย 中文 ✓", PYTHONIOENCODING="cp874")]}
    ) == ["ไทย 中文 ✓"]


def _loaded(world, *arguments, stdin=b""):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", *arguments],
        input=stdin,
        capture_output=True,
        cwd=world.shop,
    )
    return {
        line.rpartition("|")[2].strip().partition(".")[0]
        for line in done.stderr.decode().splitlines()
        if "|" in line
    }


@pytest.mark.parametrize("command", ["--help", "list", "stats"])
def test_simple_commands_load_nothing_heavy(world, command):
    loaded = _loaded(world, "jamwai", command)
    assert "typer" in loaded
    assert not loaded & {
        "torch",
        "chromadb",
        "mcp",
        "onnxruntime",
        "numpy",
        "sentence_transformers",
    }


def test_the_warm_hook_loads_only_the_standard_library(world):
    world.serve()
    payload = b'{"hook_event_name": "SessionStart", "session_id": "s", "cwd": "/"}'
    extra = _loaded(world, "jamwai.hook", "claude-code", stdin=payload) - _loaded(world, "this")
    assert {name for name in extra if name not in sys.stdlib_module_names} == {
        "jamwai",
        "jamwai_core",
        "jamwai_protocols",
        "jamwai_operations",
        "jamwai_claude_code",
    }
