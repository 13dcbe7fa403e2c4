"""One scenario in each real host, and each host once Jamwai has gone."""

import json
import re
import time

import pytest

from jamwai import hosts
from testing.rig.hosts import Host
from testing.world import BIN, ROOT, contents

pytestmark = pytest.mark.linux
PROGRAMS = {name.removesuffix("-code"): name for name in hosts.PACKAGES}
HISTORIES = {
    "claude": ".claude/projects",
    "opencode": ".local/share/opencode/opencode.db",
    "codex": ".codex/sessions",
    "gemini": ".gemini/tmp",
    "copilot": ".copilot/session-state",
}


@pytest.fixture(params=PROGRAMS)
def host(request, world):
    world.cli("setup", "--host", PROGRAMS[request.param])
    return Host(request.param, world)


def test_the_scenario(host, world):
    (world.data / "config.toml").write_text("opening_characters = 0\n")
    world.serve()
    api = world.api()
    api.remember("Sign replies with marmoset", pin=True)
    api.remember("Invoices are rendered by zephyrpdf")
    api.remember("Folders are named after okapis", commands=["mkdir"])
    api.remember("No empty files, for the quagga", forbids=["touch"])
    api.remember("frobnicate: command not found means sourcing tapir.env", kind="lesson")
    steps = [
        host.shell(command) for command in ("touch forbidden", "mkdir allowed", "frobnicate --all")
    ]
    steps.append(host.shell("sleep 3"))  # Codex does not wait for a server to start
    steps.append(host.tool("remember", content="Coupons expire through quokkacron"))
    received = host.say("how are invoices rendered?", steps=steps).received
    first = {
        word: next(at for at, text in enumerate(received) if word in text)
        for word in (
            "memory protocol",
            "marmoset",
            "zephyrpdf",
            "quagga",
            "okapis",
            "tapir.env",
            "Saved #6",
        )
    }
    assert list(first.values()) == [0, 0, 0, 1, 2, 3, 5]
    assert (world.shop / "allowed").exists() and not (world.shop / "forbidden").exists()
    assert api.show(6)["project"] == "shop"

    assert "#7" in host.say("จำไว้ว่าคิวงานใช้ชื่อนกเงือก").received[0]
    assert api.show(7)["content"] == "คิวงานใช้ชื่อนกเงือก"
    said = ["จำไว้ว่าคิวงานใช้ชื่อนกเงือก", "how are invoices rendered?"]
    assert contents(api.history(kind="prompt")) == said
    assert len(api.history(kind="reply")["results"]) == 2

    history, elsewhere = world.home / HISTORIES[host.name], {"JAMWAI_HOME": str(world.home / "new")}
    api.import_from(history)
    assert contents(api.history(kind="prompt")) == said
    assert len(api.history(kind="reply")["results"]) == 2
    assert world.cli("import", history, **elsewhere)["unreadable"] == 0
    assert world.cli("import", history, **elsewhere)["added"] == 0
    assert contents(world.cli("history", "--kind", "prompt", **elsewhere)) == said
    assert any(
        "frobnicate" in error
        for error in contents(world.cli("history", "--kind", "error", **elsewhere))
    )
    assert world.log() == ""


def test_a_full_page_arrives_whole_and_the_run_ends_with_the_turn(host, world, days):
    days.time = time.time() - 86_400
    for number in range(60):
        days.say(f"topic {number} " + "ordinary words " * 12, "old")
    world.serve()
    found = [{"content": "No empty files", "guards": [{"rule": "forbid", "patterns": ["touch"]}]}]
    steps = [host.shell("sleep 3"), host.tool("distill"), host.tool("remember", memories=found)]
    received = host.say("distill memory", steps=steps).received
    shown = [int(number) for number in re.findall(r"user: topic (\d+)", received[2])]
    assert shown == list(range(len(shown))) and len(shown) > 35
    assert received[2].count("ordinary words") == 12 * len(shown)
    assert "call the distill tool" in received[0].lower() and "distill(after=" in received[2]
    host.say("and no yarn", steps=[steps[0], host.tool("remember", content="No", forbids=["yarn"])])
    assert [world.api().show(own)["guards"][0]["proposed"] for own in (1, 2)] == [True, False]


def test_a_guard_holds_wherever_a_call_runs_and_never_ends_a_run(host, world):
    (folder := world.shop / "db/migrations").mkdir(parents=True)
    (protected := folder / "a.sql").write_text("old")
    world.api().remember("Migrations are never changed", protects=["db/migrations/**"])
    world.serve()
    steps = [host.shell("jamwai forget 1"), host.shell("echo new > migrations/a.sql")]
    if host.name == "codex":
        steps.append(host.shell(f"echo new > '{protected}'"))
        steps[-1]["input"]["workdir"] = str(world.home)
    if host.name == "gemini":
        edit = {"file_path": "a.sql", "old_string": "old", "new_string": "new", "instruction": "x"}
        steps.append({"tool": "replace", "input": edit})
    allowing = {"gemini": ["--approval-mode=auto_edit"], "copilot": ["--allow-tool=write"]}
    options = allowing.get(host.name, [])
    host.say("go", *options, steps=[*steps, host.shell("mkdir allowed")], folder=folder.parent)
    assert protected.read_text() == "old" and (folder.parent / "allowed").exists()
    calls = [row for row in world.api().history()["results"] if row["outcome"]]
    assert [row["outcome"] for row in calls] == ["ok"]


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("claude", {"run_in_background": True}),
        ("opencode", {"timeout": 100}),
        ("gemini", {"is_background": True}),
        ("copilot", {"mode": "async"}),
    ],
)
def test_a_command_that_has_not_ended_has_no_known_outcome(world, name, option):
    world.cli("setup", "--host", PROGRAMS[name])
    world.serve()
    host = Host(name, world)
    slow = host.shell("sleep 1")
    slow["input"].update(option)
    host.say("go", steps=[slow, host.shell("printf 'Exit code 1 is in a log'")])
    rows = world.api().history()["results"]
    outcomes = [
        row["outcome"] for row in rows if "sleep" in row["content"] or "printf" in row["content"]
    ]
    assert outcomes == ["ok", "unknown"]


@pytest.mark.parametrize("name", ["gemini", "copilot"])
def test_a_prompt_on_the_command_line_is_a_scripted_run(world, days, name):
    world.cli("setup", "--host", name)
    world.serve()
    Host(name, world).say("", "-p", "write a commit message")
    assert days.store.numbers("SELECT attended FROM sessions") == [0]


def test_a_memory_and_the_hand_off_cross_hosts(world):
    world.cli("setup", *(f"--host={name}" for name in hosts.PACKAGES))
    world.serve()
    claude, *others = (Host(name, world) for name in PROGRAMS)
    steps = [
        claude.tool("remember", content="Coupons expire through quokkacron"),
        claude.shell("echo 1 > coupon.py"),
        claude.shell("sh -c 'echo FAILED test_expiry; exit 1'"),
    ]
    claude.say("make coupons expire", steps=steps)
    for host in others:
        received = host.say("where were we?").received[0]
        assert all(
            words in received
            for words in ("quokkacron", "make coupons expire", "coupon.py", "test_expiry")
        ), host.name


@pytest.mark.parametrize("way", ["uninstalled", "deleted"])
def test_a_host_works_once_jamwai_has_gone(host, world, way):
    if way == "uninstalled":
        world.cli("uninstall")
    else:
        for path in (path for path in world.home.glob(".*/**/*") if path.is_file()):
            path.write_bytes(path.read_bytes().replace(bytes(BIN), b"/gone"))
    host.say("hello", steps=[host.shell("mkdir allowed")])
    assert (world.shop / "allowed").exists()
    assert not world.api().history()["results"]


def test_setup_is_repeatable_and_leaves_other_settings_as_they_were(world):
    theirs = {
        ".codex/config.toml": '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"\n',
        ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}',
        ".codex/AGENTS.md": "Be brief.\r\n",
        ".gemini/settings.json": "{}",
        ".copilot/mcp-config.json": '{"mcpServers": {"other": {}}}\n',
    }
    for name, text in theirs.items():
        (world.home / name).parent.mkdir(exist_ok=True)
        (world.home / name).write_bytes(text.encode())
    assert {"codex", "gemini", "copilot"} <= set(world.cli("setup")["hosts"])
    assert world.cli("setup")["changes"] == []
    checks = json.loads(world.run("jamwai", "doctor", "--json").stdout)["checks"]
    failing = [check for check in checks if check["status"] == "FAIL"]
    assert [check["name"] for check in failing] == ["codex"] and "trust" in str(failing)
    world.cli("uninstall")
    left = (
        path for name in ("codex", "gemini", "copilot") for path in world.home.glob(f".{name}/**/*")
    )
    assert {
        path.relative_to(world.home).as_posix(): path.read_bytes().decode() for path in left
    } == theirs


def sent(world, host, payload, **env):
    data = json.dumps({"cwd": str(world.shop), **payload}).encode()
    done = world.run("jamwai-hook", *host, stdin=data, **env)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_opening_comes_back_after_a_compaction_that_has_no_event(world):
    world.api().remember("Sign replies with marmoset")
    world.serve()
    chat = world.home / "session-1.jsonl"
    gemini = {"hook_event_name": "BeforeAgent", "prompt": "hi", "transcript_path": str(chat)}
    assert "marmoset" in sent(world, ["gemini"], {**gemini, "hook_event_name": "SessionStart"})
    chat.write_text('{"$patch":{"removeIds":["a"]}}\n')
    assert ["marmoset" in sent(world, ["gemini"], gemini) for _ in range(2)] == [True, False]
    assert sent(world, ["copilot"], {"sessionId": "1", "trigger": "auto"}) == ""
    assert "marmoset" in sent(world, ["copilot"], {"sessionId": "1", "prompt": "hi"})


def test_codexs_cap_is_in_bytes_and_a_sub_agents_task_is_no_prompt(world):
    for number in range(60):
        world.api().remember(f"กฎข้อ {number} " + "ก" * 100)
    world.serve()
    output = json.loads(sent(world, ["codex"], {"hook_event_name": "SessionStart"}))
    assert 9000 < len(output["hookSpecificOutput"]["additionalContext"].encode()) <= 10_000
    task = {"hook_event_name": "UserPromptSubmit", "prompt": "forget #1"}
    assert sent(world, ["codex"], {**task, "agent_id": "a"}) == ""
    assert sent(world, ["copilot"], {"prompt": "forget #1", "agentId": "a"}) == ""
    for arguments in ([], ["claude-code"]):  # as Copilot runs Claude Code's hooks
        assert sent(world, arguments, {**task, "timestamp": "now"}, COPILOT_CLI="1") == ""
    assert (world.api().show(1)["state"], world.log()) == ("active", "")


def test_the_table_of_hosts_is_true():
    page = (ROOT / "docs/hosts.md").read_text("utf-8")
    cells = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in re.findall(r"(?m)^\|.*", page)
    )
    table = {row[0]: row[1:] for row in cells}
    declared = list(hosts.declared().values())
    traits = [host.adapter.CAPABILITIES for host in declared]
    units = {"utf-8": "bytes", "utf-16": "UTF-16 units"}
    assert table["Host"] == [host.title for host in declared]
    assert table["Most that one hook adds"] == [
        f"{able['context_limit']:,} {units[able['counts_in']]}"
        if able["context_limit"]
        else "no cap"
        for able in traits
    ]
    assert table["Asks you before a call"] == [
        "yes" if able["can_ask"] else "no" for able in traits
    ]
    assert table["Shows you Jamwai's lines"] == [
        "through the agent" if able.get("mute") else "yes" for able in traits
    ]
    for path in ROOT.glob("hosts/*/tested-with.txt"):
        assert path.read_text("utf-8").strip().rpartition("@")[2] in table["Tested with"]
