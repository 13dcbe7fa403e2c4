"""The hook: what it captures, and that nothing makes it fail or hold up a turn."""

import json
import os
import signal
import subprocess
import time

import pytest

from jamwai import hook as hook_entry
from jamwai_protocols.host_kit import payloads
from testing.world import BIN, contents


def survives(world, stdin, host="claude-code", **env):
    """The hook's own watchdog ends it within three seconds, and logs it if it had to."""
    done = world.run("jamwai-hook", host, stdin=stdin, **env)
    assert done.returncode == 0
    assert "gave up" not in world.log()
    return json.loads(done.stdout or "{}")


def prompt(world, text, **fields):
    return json.dumps(
        {
            "hook_event_name": "UserPromptSubmit",
            "session_id": "s",
            "cwd": str(world.shop),
            "prompt": text,
            **fields,
        }
    ).encode()


def test_what_is_captured_and_what_is_not(world):
    world.serve()
    for text in (
        "<task-notification>done</task-notification>",
        "/jamwai:recall the diff",
        "/usr/bin/env is missing",
    ):
        world.prompt(text)
    read = {
        "tool_name": "Read",
        "tool_input": {"file_path": "a.py"},
        "tool_use_id": "1",
        "tool_response": "the whole file",
    }
    failed = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "2"}
    ours = {
        "tool_name": "mcp__plugin_jamwai_jamwai__recall",
        "tool_input": {"query": "q"},
        "tool_use_id": "3",
    }
    world.hook("PostToolUseFailure", **failed, error="Exit code 2\n" + "noise\n" * 900 + "no rule")
    world.hook("PostToolBatch", tool_calls=[read, failed, ours])
    world.hook("PostCompact", compact_summary="<analysis>hm</analysis><summary>So far</summary>")
    assert world.hook("Stop", last_assistant_message="ก" * 9000) == ("", "")
    reply, summary, call, error, said = contents(world.api().history())
    assert (len(reply), summary, call, said) == (
        4000,
        "So far",
        "Read: a.py",
        "/usr/bin/env is missing",
    )
    assert (len(error) <= 500, error[:10], error[-7:]) == (True, "Bash: make", "no rule")


def test_the_project_is_that_of_the_launch_directory(world):
    world.serve()
    world.prompt(
        "remember that the queue is sqs",
        folder=world.repository("blog"),
        env={"CLAUDE_PROJECT_DIR": str(world.shop)},
    )
    assert world.api().show(1)["project"] == "shop"


@pytest.mark.parametrize(("tool", "decision"), [("recall", "allow"), ("forget", None)])
def test_our_tools_are_allowed_and_told_the_session(world, tool, decision):
    payload = prompt(
        world,
        "",
        hook_event_name="PreToolUse",
        tool_name=f"mcp__plugin_jamwai_jamwai__{tool}",
        tool_input={"a": 1},
    )
    output = survives(world, payload)["hookSpecificOutput"]
    assert (output.get("permissionDecision"), output["updatedInput"]) == (
        decision,
        {"a": 1, "jamwai_session": "claude-code s "},
    )
    assert survives(world, payload.replace(b"mcp__plugin_jamwai_jamwai__", b"mcp__other__")) == {}


@pytest.mark.parametrize("host", ["claude-code", "opencode", "nonsense"])
@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"{",
        b"[1]",
        b"\xff\xfe\x00",
        b'{"hook_event_name": "Novel", "event": "novel"}',
        b"[" * 100_000,
    ],
    ids=range(6),
)
def test_bad_input_ends_quietly_with_a_line_for_doctor(world, host, stdin):
    assert survives(world, stdin, host) == {}
    assert world.log().count("\n") == 1


def test_odd_prompts_are_still_captured(world):
    world.serve()
    survives(world, prompt(world, "bad BYTES here").replace(b"BYTES", b"\xff\xfe"))
    survives(world, prompt(world, "lone \ud83d surrogate"))
    survives(world, prompt(world, "ใหญ่ " * 800_000))
    survives(world, prompt(world, "nowhere", cwd=str(world.home / "deleted")))
    assert world.api(all_projects=True).stats()["interactions"] == 4
    survives(world, prompt(world, "no directory", cwd=None))
    assert "no directory" in world.cli("doctor")["recent_errors"][-1]


@pytest.mark.parametrize("host", ["claude-code", "hot-cache"])
def test_stdin_that_never_closes(world, host):
    with subprocess.Popen(
        [BIN / "jamwai-hook", host], stdin=subprocess.PIPE, cwd=world.shop
    ) as hook:
        assert hook.wait(30) == 0
    assert "gave up" not in world.log()


def test_bad_settings_warn_once_in_the_prompts_language_and_lose_nothing(world):
    world.data.mkdir()
    (world.data / "config.toml").write_text("model = ", "utf-8")
    first, second = (
        survives(world, prompt(world, text)) for text in ("จำไว้ว่าคิวคือ sqs", "and again")
    )
    assert ("ระบบความจำ" in first["systemMessage"], second) == (True, {})
    assert "config.toml" in world.run("jamwai", "doctor").stdout
    (world.data / "config.toml").unlink()
    assert contents(world.api().list()) == ["คิวคือ sqs"]


@pytest.mark.parametrize("served", [False, True])
def test_a_locked_database_queues_the_write(world, days, served):
    if served:
        world.serve()
    with days.store.write():
        assert (
            "queued"
            in survives(world, prompt(world, "remember that the queue is sqs"))["systemMessage"]
        )
    assert [
        (memory["content"], memory["confidence"]) for memory in world.api().list()["results"]
    ] == [("the queue is sqs", 0.5)]


_SLOW_IMPORT = """
import sys, time
class Slow:
    def find_spec(self, name, *_):
        if name == "jamwai_core.privacy.redact" and "jamwai-hook" in sys.argv[0]:
            time.sleep(2.8)
sys.meta_path.insert(0, Slow())
"""


def test_a_prompt_is_queued_even_if_loading_takes_all_the_hooks_time(world):
    (world.home / "sitecustomize.py").write_text(_SLOW_IMPORT, "utf-8")
    world.prompt("remember that the queue is sqs", env={"PYTHONPATH": str(world.home)})
    assert "ran out of time" in world.log()
    assert contents(world.api().list()) == ["the queue is sqs"]


@pytest.mark.linux
def test_a_hung_service_is_passed_over_and_its_late_write_does_not_double(world):
    pid = world.serve()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        survives(world, prompt(world, "remember that the queue is sqs"))
    finally:
        os.kill(pid, signal.SIGCONT)
    assert "did not answer" in world.log()
    assert [memory["confidence"] for memory in world.api().list()["results"]] == [0.5]
    assert world.api().stats()["interactions"] == 1


def test_two_sessions_may_use_the_same_call_id(world):
    for session in "ab":
        call = {"event": "tool", "tool": "bash", "callID": "call_0", "args": {"command": "make"}}
        payload = {**call, "sessionID": session, "directory": str(world.shop)}
        world.run("jamwai-hook", "opencode", stdin=json.dumps(payload).encode())
    assert world.api().stats()["interactions"] == 2


def test_a_call_that_is_about_to_run_is_never_spooled_or_decided_by_a_failure(world):
    world.data.mkdir()
    (world.data / "memory.db").write_bytes(b"garbage" * 999)
    event = {"kind": "before_tool", "call": payloads.tool_call("shell", "Bash", command="make")}
    envelope = {"event": event, "directory": str(world.shop), "session": {"host": "a", "name": "s"}}
    assert "decision" not in hook_entry.deliver(str(world.data), envelope, time.time())
    assert not (world.data / "spool").exists()
