"""The hosts' histories in all their forms, and what `import` says that it left out."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from jamwai import InvalidInput
from testing.world import contents


def written(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def imported(world, path):
    """Import a path, and return the whole history, oldest first."""
    result = world.api().import_from(path)
    assert result["unreadable"] == 0, result["notes"]
    rows = sorted(world.api().history(limit=50)["results"], key=lambda row: row["id"])
    return [(row["outcome"] or row["kind"], row["content"]) for row in rows]


def rollout(world, *rows, name="sessions/rollout-a.jsonl"):
    meta = {"type": "session_meta", "payload": {"id": name, "cwd": str(world.shop)}}
    return written(world.home / ".codex" / name, meta, *rows)


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def item(kind, **fields):
    return event("item_completed", turn_id="t", item={"type": kind, **fields})


def response(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def raw_call(ref, name, output, **arguments):
    return [
        response("function_call", call_id=ref, name=name, arguments=json.dumps(arguments)),
        response("function_call_output", call_id=ref, output=output),
    ]


def test_an_older_rollout(world):
    running = "Wall time: 1\nProcess running with session ID {}\nOutput:\n"
    exited = "Wall time: 1\nProcess exited with code {}\nOutput:\n{}"
    path = rollout(
        world,
        response("message", role="user", content=[{"text": "# AGENTS.md"}]),
        event("user_message", message="add paging"),
        event("agent_message", message="Looking", phase="commentary"),
        *raw_call("1", "exec_command", exited.format(0, exited.format(1, "")), cmd="cat log"),
        *raw_call("2", "exec_command", exited.format(2, "no rule"), cmd="make"),
        *raw_call("3", "exec_command", running.format(7), cmd="pytest"),
        *raw_call("4", "write_stdin", running.format(7), session_id=7),
        *raw_call("5", "write_stdin", exited.format(1, "1 failed"), session_id=7),
        response("custom_tool_call", call_id="6", name="apply_patch", input="*** Add File: /a"),
        response("custom_tool_call_output", call_id="6", output="apply_patch verification failed"),
        response("custom_tool_call", call_id="7", name="apply_patch", input="*** Add File: /b"),
        event("patch_apply_end", call_id="7", success=True, changes={"/b": {}}),
        response("custom_tool_call_output", call_id="7", output="Success."),
        *raw_call("8", "exec_command", running.format(8), cmd="npm start"),
        *raw_call("9", "exec_command", "exec command rejected by user", cmd="git push"),
        *raw_call("10", "exec_command", "Command blocked by PreToolUse hook: no", cmd="npm i"),
        event("agent_message", message="Paging is in", phase="final_answer"),
        event("token_count"),
    )
    assert imported(world, path) == [
        ("prompt", "add paging"),
        ("ok", "Bash: cat log"),
        ("failed", "Bash: make\nExit code 2\nno rule"),
        ("failed", "Bash: pytest\nExit code 1\n1 failed"),
        ("failed", "apply_patch: /a\napply_patch verification failed"),
        ("ok", "apply_patch: /b"),
        ("rejected", "Bash: git push"),
        ("unknown", "Bash: npm start"),
        ("reply", "Paging is in"),
    ]
    assert world.api().import_from(path)["added"] == 0


def test_what_a_rollout_holds_in_both_forms_counts_once(world):
    typed = (
        "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nlint it"
    )
    begun, answered = raw_call("1", "exec_command", "Process exited with code 0", cmd="make")
    path = rollout(
        world,
        event("user_message", message=typed),
        item("UserMessage", content=[{"text": typed}]),
        begun,
        item("CommandExecution", id="1", command=["bash", "-lc", "make"], exit_code=0.0),
        answered,
        item("AgentMessage", content=[{"text": "Done"}]),
        event("agent_message", message="Done"),
    )
    assert imported(world, path) == [("prompt", "lint it"), ("ok", "Bash: make"), ("reply", "Done")]


def test_archived_and_compressed_rollouts_are_found(world):
    def said(text):
        return item("UserMessage", content=[{"text": text}])

    rollout(world, said("archived"), name="archived_sessions/rollout-b.jsonl")
    plain = rollout(world, said("packed"))
    packed = plain.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.compress(plain.read_bytes()))
    plain.unlink()
    assert world.cli("import", "--yes")["added"] == 2
    assert world.api().import_from(packed)["skipped"] == 1
    packed.write_bytes(b"\x28\xb5\x2f\xfd torn")
    with pytest.raises(InvalidInput, match="compressed"):
        world.api().import_from(packed)


def message(ref, text, kind="user", **fields):
    return {"id": ref, "type": kind, "content": text, "timestamp": "2026-01-01T00:00:00Z", **fields}


HEADER = {"sessionId": "s", "projectHash": "h"}


@pytest.mark.parametrize("by_name", [False, True])
def test_an_older_chat_goes_to_the_project_of_its_hash(world, by_name):
    for folder, text in ((world.shop, "ours"), (world.home / "gone", "another project's")):
        hashed = hashlib.sha256(str(folder).encode()).hexdigest()
        chat = {**HEADER, "projectHash": hashed, "messages": [message("a", text)]}
        path = world.home / f".gemini/tmp/{hashed}/chats/session-1.json"
        written(path, json.dumps(chat, indent=2))
        assert imported(world, path if by_name else path.parent) == [("prompt", "ours")]


def test_a_torn_chat_is_refused_by_name_and_counted_in_a_folder(world):
    path = written(world.home / "chats/session-1.json", '{"projectHash": "h", "messages": [')
    with pytest.raises(InvalidInput, match="not a whole JSON object"):
        world.api().import_from(path)
    assert str(path) in world.api().import_from(path.parent)["notes"][0]


def test_a_chats_messages_may_be_restated_or_taken_back(world):
    first = message("a", "summarise @a.txt\n--- Content from referenced files ---\nokapi")
    path = written(
        world.home / "chats/session-1.jsonl",
        HEADER,
        {"$set": {"messages": [first, message("b", "taken back")]}},
        message("c", "so is this", "gemini"),
        {"$rewindTo": "b"},
        message("d", "Summary", "gemini"),
        message("e", "Agent execution blocked: Always lint first.", "warning"),
        message("f", "Always lint first."),
        message("g", "thanks"),
    )
    said = [text for _, text in imported(world, path)]
    assert said == ["summarise @a.txt", "Summary", "thanks"]


def session(world, *rows):
    start = ("session.start", {"sessionId": "s", "context": {"cwd": str(world.shop)}})
    rows = ({"type": kind, "data": data} for kind, data in (start, *rows))
    return written(world.home / "state/s/events.jsonl", *rows)


def copilot_call(name, arguments, **end):
    begun = {"toolCallId": "1", "toolName": name, "arguments": arguments}
    return [("tool.execution_start", begun), ("tool.execution_complete", {**begun, **end})]


def test_only_the_users_words_in_copilot_are_prompts(world):
    blocked = {"hookType": "agentStop", "output": {"decision": "block", "reason": "Always lint."}}
    path = session(
        world,
        ("user.message", {"content": '<skill-context name="ship">Always squash.</skill-context>'}),
        *copilot_call(
            "ask_user", {"question": "Queue?"}, result={"content": "User selected: NATS"}
        ),
        ("hook.end", blocked),
        ("user.message", {"content": "Always lint."}),
        ("user.message", {"content": "thanks"}),
    )
    prompts = [text for kind, text in imported(world, path) if kind == "prompt"]
    assert prompts == ["NATS (asked: “Queue?”)", "thanks"]


def claude_history(world, calls):
    rows = []
    for ref, (command, error, output) in enumerate(calls):
        use = {"type": "tool_use", "id": str(ref), "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": str(ref), "content": error or output}
        for kind, block in (("assistant", use), ("user", {**result, "is_error": bool(error)})):
            place = {"sessionId": "s", "cwd": str(world.shop)}
            rows.append({"type": kind, "message": {"content": [block]}, **place})
    return written(world.home / "a.jsonl", *rows)


def gemini_history(world, calls):
    made = [
        {
            "name": "run_shell_command",
            "args": {"command": command},
            "result": [{"functionResponse": {"response": {"error": error, "output": output}}}],
        }
        for command, error, output in calls
    ]
    chat = message("a", "", "gemini", toolCalls=made)
    return written(world.home / "chats/session-1.jsonl", HEADER, chat)


def copilot_history(world, calls):
    rows = []
    for command, error, output in calls:
        end = {"error": {"message": error}} if error else {"result": {"content": output}}
        rows += copilot_call("bash", json.dumps({"command": command}), **end)
    return session(world, *rows)


def opencode_history(world, calls):
    with closing(sqlite3.connect(path := world.home / "opencode.db")) as db, db:
        db.executescript(
            """CREATE TABLE session(id, directory, time_created);
            CREATE TABLE message(id, session_id, time_created, data);
            CREATE TABLE part(id, message_id, data);
            INSERT INTO message VALUES ('m', 's', 1700000000000, '{"role": "assistant"}');"""
        )
        db.execute("INSERT INTO session VALUES ('s', ?, 1)", [str(world.shop)])
        for ref, (command, error, output) in enumerate(calls):
            state = {"status": "completed", "input": {"command": command}, "error": error}
            state["metadata"] = {"exit": None if output else 0}
            part = {"type": "tool", "tool": "bash", "callID": str(ref), "state": state}
            db.execute("INSERT INTO part VALUES (?, 'm', ?)", [ref, json.dumps(part)])
    return path


@pytest.mark.parametrize(
    ("history", "denial", "rejection", "unfinished"),
    [
        (
            claude_history,
            "PreToolUse:Bash hook error: Jamwai stopped this call",
            "The user doesn't want to proceed with this tool use.",
            "Command running in background with ID: b1",
        ),
        (
            gemini_history,
            "Tool execution blocked: not here",
            "[Operation Cancelled] Reason: User denied execution.",
            "Command moved to background (PID: 1).",
        ),
        (
            copilot_history,
            "Denied by preToolUse hook: not here",
            "The user rejected this tool call.",
            "<command with shellId: 3 is still running after 30 seconds.>",
        ),
        (
            opencode_history,
            "Jamwai stopped this call",
            "The user rejected permission to use this specific tool call.",
            "timed out",
        ),
    ],
)
def test_a_call_that_never_ran_or_ended_is_no_failure(
    world, history, denial, rejection, unfinished
):
    calls = [
        ("npm install zod", denial, ""),
        ("yarn add zod", rejection, ""),
        ("pnpm install zod", None, ""),
        ("make lint", None, unfinished),
    ]
    outcomes = [outcome for outcome, _ in imported(world, history(world, calls))]
    assert outcomes == ["rejected", "ok", "unknown"]
    assert world.api().list(state="candidate")["results"] == []


@pytest.mark.parametrize(
    ("make", "odd"),
    [
        (rollout, event("mystery")),
        (session, {"type": "mystery"}),
        (lambda world: gemini_history(world, []), message("z", "", "mystery")),
        (lambda world: claude_history(world, []), {"type": "mystery"}),
    ],
)
def test_rows_and_files_that_are_left_out_are_counted_and_named(world, make, odd):
    path = make(world)
    written(path, path.read_text("utf-8").strip(), odd, '{"torn')
    stray = written(path.with_name("old.jsonl.gz"), "packed")
    result = world.api().import_from(path.parent)
    assert result["unreadable"] == 3
    assert f"Left out 1 row (unknown type 'mystery'): {path}" in result["notes"]
    assert f"Left out 1 row (torn, or not a JSON object): {path}" in result["notes"]
    assert any(note.endswith(f"history): {stray}") for note in result["notes"])


def test_a_file_that_yields_nothing_says_so(world):
    empty = rollout(world, event("token_count"))
    assert f"Nothing to import was found in {empty}." in world.api().import_from(empty)["notes"]
    rollout(world, event("user_message", message="hi"), name="sessions/rollout-b.jsonl")
    notes = world.api().import_from(empty.parent)["notes"]
    assert notes[-1] == f"Left out 1 file (nothing in it to import): {empty}"
    headings = written(world.home / "notes.md", "# Notes")
    assert "Nothing to import" in world.api().import_from(headings)["notes"][0]


def test_another_tools_tables_that_are_not_read_are_named(world):
    preferences = [{"category": "tools", "key": "installer", "value": v} for v in ("bun", None)]
    path = written(world.home / "th.json", {"preferences": preferences, "entities": [{}, {}]})
    no_value, unread = world.api().import_from(path)["notes"]
    assert "1 row (a preference with no" in no_value and "'entities' (2)" in unread
    with closing(sqlite3.connect(path := world.home / "th.db")) as db:
        db.executescript("CREATE TABLE lessons(a); CREATE TABLE users AS SELECT 1")
    assert "'users' (1)" in world.api().import_from(path)["notes"][0]
    assert contents(world.api().list()) == ["bun"]
