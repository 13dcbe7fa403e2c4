"""What each host's payloads come to: guards, outcomes and the user's words."""

import json
import re

import pytest

from jamwai import hosts
from jamwai_protocols.host_kit.payloads import Payload
from testing.world import contents

SHELLS = {
    "claude-code": "Bash",
    "opencode": "bash",
    "codex": "Bash",
    "gemini": "run_shell_command",
    "copilot": "bash",
}
BEFORE = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini": "BeforeTool"}


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)


def payload(days, **fields):
    shop = str(days.world.shop)
    names = dict.fromkeys(("session_id", "sessionId", "sessionID"), "s")
    return Payload({"cwd": shop, "directory": shop, **names, **fields})


def send(days, host, **fields):
    """Do what the hook does, in this process, and return what it would print."""
    adapter, given, reply = hosts.adapter(host), payload(days, **fields), {}
    if envelope := adapter.envelope_of(given):
        caller = {"actor": "agent", "session": envelope["session"]}
        reply = days.do("event", envelope["directory"], caller, event=envelope["event"])
    return adapter.output_of(given, reply)


def before(days, host, tool, arguments, **fields):
    if host == "copilot":
        return send(days, host, toolName=tool, toolArgs=arguments, **fields)
    if host == "opencode":
        return send(days, host, event="before_tool", tool=tool, args=arguments, **fields)
    fields.update(hook_event_name=BEFORE[host], tool_name=tool, tool_input=arguments)
    return send(days, host, **fields)


def is_stopped(*call, **fields):
    return '"deny"' in json.dumps(before(*call, **fields))


def after(days, host, tool, arguments, result, **fields):
    if host == "copilot":
        fields.update(toolName=tool, toolArgs=arguments, toolResult={"textResultForLlm": result})
    elif host == "opencode":
        fields.update(event="tool", tool=tool, args=arguments, callID="c", **result)
    elif host == "gemini":
        fields.update(hook_event_name="AfterTool", tool_name=tool, tool_input=arguments)
        fields.update(tool_response={"llmContent": result})
    else:
        call = {"tool_name": tool, "tool_input": arguments, "tool_response": result}
        call["tool_use_id"] = "call-1"
        if host == "codex":
            fields.update(hook_event_name="PostToolUse", **call)
        else:
            fields.update(hook_event_name="PostToolBatch", tool_calls=[call])
    return send(days, host, **fields)


def stored(days):
    rows = days.world.api().history()["results"][::-1]
    return [(row["kind"], row["outcome"], row["content"]) for row in rows]


def write_rows(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    return str(path)


@pytest.fixture
def migrations(days):
    (folder := days.world.shop / "db/migrations").mkdir(parents=True)
    (folder / "a.sql").write_text("old", "utf-8")
    days.save("Migrations are never changed", protects=["db/migrations/**"])
    return folder


@pytest.mark.parametrize(
    ("host", "options", "result", "outcome"),
    [
        ("claude-code", {}, "clean", "ok"),
        ("claude-code", {"run_in_background": True}, "", "unknown"),
        ("claude-code", {}, "Command running in background with ID: b1", "unknown"),
        ("claude-code", {}, "Command did not complete within its 1s timeout", "unknown"),
        ("gemini", {}, "Output: clean\nProcess Group PGID: 1", "ok"),
        ("gemini", {}, "Output: a log\nExit Code: 1\nthe end\nProcess Group PGID: 1", "ok"),
        ("gemini", {"is_background": True}, "", "unknown"),
        ("gemini", {}, "<untrusted_context>\nCommand moved to background (PID: 1).", "unknown"),
        ("gemini", {}, "Command was automatically cancelled because it exceeded", "unknown"),
        ("gemini", {}, "Output: half\nSignal: 9\nProcess Group PGID: 1", "failed"),
        ("copilot", {}, "clean\n<shellId: 0 completed with exit code 0>", "ok"),
        (
            "copilot",
            {"mode": "async"},
            "<command started in background with shellId: 0>",
            "unknown",
        ),
        ("copilot", {}, "<command with shellId: 3 is still running after 30 seconds.>", "unknown"),
        ("copilot", {}, "broken\n<exited with exit code 2>", "failed"),
        ("opencode", {}, {"exit": 0}, "ok"),
        ("opencode", {}, {"exit": None}, "unknown"),
        ("opencode", {}, {"error": "Tool execution aborted"}, "unknown"),
    ],
)
def test_only_a_check_that_ended_well_meets_a_requirement(days, host, options, result, outcome):
    days.save("Lint before a commit", commands=["git commit"], requires=["make lint"])
    after(days, host, SHELLS[host], {"command": "make lint", **options}, result)
    assert [row[1] for row in stored(days)] == [outcome]
    assert is_stopped(days, host, SHELLS[host], {"command": "git commit"}) == (outcome != "ok")


@pytest.mark.parametrize(
    "output",
    [
        "Permission to use, copy, modify, and distribute this software",
        "Exit code 0 from all jobs",
        "Exit code 3 means that the disk is full",
        "PreToolUse: runs before each call",
        "<tool_use_error> is a tag",
    ],
)
def test_a_success_is_no_error_whatever_it_prints(days, output):
    after(days, "claude-code", "Bash", {"command": "head -1 NOTES"}, output)
    assert stored(days) == [("tool_call", "ok", "Bash: head -1 NOTES")]


@pytest.mark.parametrize(
    ("host", "result"),
    [
        ("claude-code", "The user doesn't want to proceed with this tool use."),
        ("opencode", {"error": "The user rejected permission to use this specific tool call."}),
    ],
)
def test_a_rejected_call_is_no_failure(days, host, result):
    after(days, host, SHELLS[host], {"command": "npm install zod"}, result)
    assert [row[:2] for row in stored(days)] == [("tool_call", "rejected")]


@pytest.mark.parametrize(
    ("host", "result"),
    [
        ("claude-code", "PreToolUse:Bash hook error: the team's hook says no"),
        ("claude-code", "Permission to use Bash with command make has been denied."),
        ("claude-code", "Jamwai: this could lift or weaken a guard."),
        ("opencode", {"error": "The user has specified a rule which prevents you from using it"}),
    ],
)
def test_a_denied_call_leaves_nothing(days, host, result):
    after(days, host, SHELLS[host], {"command": "make"}, result)
    assert stored(days) == []


def test_a_guards_own_reason_is_known_as_a_denial(days):
    days.save("Use pnpm", forbids=["npm install"])
    call = ("opencode", "bash", {"command": "npm install"})
    after(days, *call, {"error": before(days, *call)["decision"]["reason"]})
    assert stored(days) == []


def test_codexs_project_is_the_sessions_and_its_paths_are_the_calls(days, world, migrations):
    rollout = write_rows(
        world.home / "rollout-1.jsonl",
        {"type": "session_meta", "payload": {"cwd": str(world.repository("first"))}},
        {"type": "turn_context", "payload": {"cwd": str(world.shop)}},
    )
    write = {"command": f"echo new > '{migrations}/a.sql'"}
    assert is_stopped(days, "codex", "Bash", write, cwd=str(world.home), transcript_path=rollout)
    patch = {"command": "*** Begin Patch\n*** Add File: migrations/d.sql\n+x\n*** End Patch"}
    below = {"cwd": str(migrations.parent), "workspace_cwd": str(world.shop)}
    assert is_stopped(days, "codex", "apply_patch", patch, **below)
    after(days, "codex", "apply_patch", patch, "", **below)
    assert stored(days)[0][2].endswith("/shop/db/migrations/d.sql")


def test_a_failed_patch_in_codex_brings_its_lesson_with_the_next_call(days, world):
    days.save("Failed to find expected lines in a patch means CRLF line ends", kind="lesson")
    patch = {"type": "custom_tool_call", "call_id": "p-1", "input": "*** Update File: a.py"}
    error = "apply_patch verification failed: Failed to find expected lines in a.py:\nokapi = 1"
    output = {"type": "custom_tool_call_output", "call_id": "p-1", "output": error}
    rollout = write_rows(world.home / "rollout-1.jsonl", {"payload": patch}, {"payload": output})
    given = after(days, "codex", "Bash", {"command": "ls"}, "", transcript_path=rollout)
    assert "CRLF" in str(given)
    assert [row[1] for row in stored(days)] == ["failed", "ok"] and "okapi" not in str(stored(days))


def test_copilot_in_a_subfolder_is_guarded(days, world, migrations, monkeypatch):
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(world.shop))
    below = {"cwd": str(migrations.parent)}
    assert is_stopped(days, "copilot", "bash", {"command": "echo > migrations/a.sql"}, **below)
    assert is_stopped(days, "copilot", "edit", {"path": "migrations/a.sql"}, **below)
    assert not is_stopped(days, "copilot", "edit", {"path": "db/migrations/a.sql"}, **below)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", {"command": "rm db/migrations/a.sql"}),
        ("create", {"path": "db/migrations/b.sql"}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Delete File: db/migrations/a.sql"}),
    ],
)
def test_copilots_arguments_may_be_json_text(days, migrations, tool, arguments):
    assert is_stopped(days, "copilot", tool, json.dumps(arguments))


@pytest.mark.parametrize(
    ("tool", "path", "stopped"),
    [
        ("replace", "a.sql", True),
        ("replace", "migrations/a.sql", True),
        ("replace", "@db/migrations/a.sql", True),
        ("write_file", "@db/migrations/new.sql", True),
        ("write_file", "a.sql", False),
        ("replace", "other/a.sql", False),
    ],
)
def test_a_path_is_guarded_as_gemini_corrects_it(days, migrations, tool, path, stopped):
    assert is_stopped(days, "gemini", tool, {"file_path": path, "old_string": "old"}) == stopped


@pytest.mark.parametrize(
    ("host", "field"), [("codex", "command"), ("opencode", "patchText"), ("copilot", "input")]
)
def test_a_patchs_header_may_be_indented_except_in_an_update(days, migrations, host, field):
    header = " *** Update File: db/migrations/a.sql"
    for start, stopped in (
        ("", True),
        ("*** Add File: b\n+b", True),
        ("*** Update File: b", False),
    ):
        patch = f"*** Begin Patch\n{start}\n{header}\n*** End Patch"
        assert is_stopped(days, host, "apply_patch", {field: patch}) == stopped


@pytest.mark.parametrize(
    ("host", "server"),
    [
        ("claude-code", "mcp__fs__"),
        ("codex", "mcp__fs__"),
        ("gemini", "mcp_fs_"),
        ("copilot", "fs-"),
        ("opencode", "fs_"),
    ],
)
def test_an_mcp_tool_that_changes_a_file_or_feeds_a_shell_is_guarded(
    days, migrations, host, server
):
    path = str(migrations / "a.sql")
    for tool, arguments, stopped in [
        ("write_file", {"path": path}, True),
        ("editFile", {"filePath": path}, True),
        ("move_file", {"source": path, "destination": "b"}, True),
        ("interact_with_process", {"input": "rm db/migrations/a.sql"}, True),
        ("read_file", {"path": path}, False),
        ("copy_file", {"source": path, "destination": "b"}, False),
        ("create_or_update_file", {"path": "db/migrations/a.sql", "repo": "other"}, False),
    ]:
        assert is_stopped(days, host, server + tool, arguments) == stopped, tool
        if stopped and host not in ("opencode", "codex"):  # their matchers are not the adapter's
            assert re.fullmatch("|".join(hosts.adapter(host).GUARDED_TOOLS), server + tool)


def test_text_for_an_open_shell_is_guarded_and_not_stored(days, migrations):
    assert is_stopped(days, "copilot", "write_bash", {"input": "rm db/migrations/a.sql{enter}"})
    assert is_stopped(days, "claude-code", "Monitor", {"command": "rm db/migrations/a.sql"})
    after(days, "copilot", "write_bash", {"input": "okapi{enter}"}, "")
    assert stored(days) == [("tool_call", "ok", "write_bash")]


def test_gemini_asks_only_where_someone_can_answer(days, world, migrations):
    chat = {"transcript_path": str(world.home / "shop/chats/session-1.jsonl")}
    call = (days, "gemini", "run_shell_command", {"command": "jamwai forget 1"})
    assert before(*call, **chat)["decision"] == "deny"
    write_rows(world.home / "shop/logs.json", [{"sessionId": "s", "message": "tidy up"}])
    asked = before(*call, **chat)
    assert asked["decision"] == "ask" and "guard" in asked["systemMessage"]


def test_geminis_custom_command_is_kept_as_typed(days, world):
    write_rows(world.home / "own/logs.json", [{"sessionId": "s", "message": "/ship the cart"}])
    chat = str(world.home / "own/chats/session-1.jsonl")
    expanded = "Remember that we squash. Ship the cart"
    send(days, "gemini", hook_event_name="BeforeAgent", prompt=expanded, transcript_path=chat)
    assert [row[2] for row in stored(days)] == ["/ship the cart"]


@pytest.mark.parametrize("naming", ["hook_event_name", "hookEventName"])
def test_vs_code_is_not_taken_for_copilot_cli(days, naming):
    fields = {naming: "UserPromptSubmit", "prompt": "remember that we ship on Fridays"}
    assert (send(days, "copilot", **fields), stored(days)) == ({}, [])


@pytest.mark.parametrize(
    ("host", "event", "form"),
    [
        ("gemini", "BeforeAgent", "{}\n--- Content from referenced files ---\n<okapi"),
        (
            "codex",
            "UserPromptSubmit",
            "# Context from my IDE setup:\n\n## Active file: okapi.ts\n\n## Open tabs:\n- okapi.ts"
            "\n\n## My request for Codex:\n{}",
        ),
        ("copilot", None, '<skill-context name="okapi">Always squash.</skill-context>{}'),
    ],
)
def test_what_a_host_adds_to_a_prompt_is_not_the_users(days, host, event, form):
    said = "remember that orders ship on Fridays"
    send(days, host, prompt=form.format(said), **({"hook_event_name": event} if event else {}))
    assert [row[2] for row in stored(days)] == [said]
    assert contents(days.do("listing")) == ["orders ship on Fridays"]


QUESTIONS = {"questions": [{"id": "q", "question": "Which queue?"}]}


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "result"),
    [
        ("copilot", "ask_user", {"question": "Which queue?"}, "User responded: NATS"),
        ("copilot", "ask_user", {"question": "Which queue?"}, "User selected: NATS"),
        ("gemini", "ask_user", QUESTIONS, '{"answers":{"0":"NATS"}}'),
        ("codex", "request_user_input", QUESTIONS, '{"answers":{"q":{"answers":["NATS"]}}}'),
        ("opencode", "question", QUESTIONS, {"answers": 'Answered: "Which queue?"="NATS". Go on.'}),
    ],
)
def test_an_answer_to_the_agent_is_a_prompt(days, host, tool, arguments, result):
    after(days, host, tool, arguments, result)
    assert stored(days)[-1] == ("prompt", None, "NATS (asked: “Which queue?”)")


@pytest.mark.parametrize(
    ("host", "stop", "end"),
    [
        ("claude-code", {"hook_event_name": "Stop"}, {"hook_event_name": "SessionEnd"}),
        ("codex", {"hook_event_name": "Stop"}, {"hook_event_name": "SessionEnd"}),
        ("gemini", {"hook_event_name": "AfterAgent"}, {"hook_event_name": "SessionEnd"}),
        ("copilot", {"stopReason": "end_turn"}, {"reason": "complete"}),
        ("opencode", {"event": "reply"}, {"event": "end"}),
    ],
)
def test_every_host_reports_the_end_of_a_turn_and_of_a_session(days, host, stop, end):
    adapter = hosts.adapter(host)
    for continued in (False, True):
        event = adapter.envelope_of(payload(days, stop_hook_active=continued, **stop))["event"]
        assert (event["kind"], event["text"], event["continued"]) == ("reply", "", continued)
    ended = adapter.envelope_of(payload(days, **end))
    assert ended["event"]["kind"] == "end"
    relays = ended["session"]["traits"].get("relays_stop_hooks", False)
    assert relays == (host in ("gemini", "copilot"))
