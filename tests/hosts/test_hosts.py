"""What the model receives from the real hosts. The home's name holds a space and Thai."""

import json

import pytest

from jamwai_protocols import instructions
from testing.rig.hosts import Host
from testing.world import ROOT, contents

pytestmark = pytest.mark.linux
BOTH = ["claude", "opencode"]
PROTOCOL = instructions.text().strip()


@pytest.fixture
def installed(world):
    world.cli("setup", "--host", "claude-code", "--host", "opencode")
    world.serve()
    return world


def without_opening(world):
    (world.data / "config.toml").write_text("opening_characters = 0\n")
    world.serve()
    return world.api()


@pytest.fixture(params=BOTH)
def host(request, installed):
    return Host(request.param, installed)


def test_a_memory_saved_by_the_agent_comes_back_for_a_thai_prompt(world, default_model):
    world.cli("setup", "--host", "claude-code")
    world.serve()
    claude = Host("claude", world)
    cues = ["install a package", "add a dependency", "ลงไลบรารีเพิ่ม", "ติดตั้งแพ็กเกจ"]
    saving = claude.say(
        "note our package manager",
        steps=[
            claude.tool("remember", content="Use pnpm, never npm", kind="preference", cues=cues)
        ],
    )
    assert "Saved #1" in saving.received[-1]
    (world.data / "config.toml").write_text("opening_characters = 0\n")
    assert "pnpm, never" not in world.hook("SessionStart", source="startup")[0]
    world.serve()
    assert (
        "Use pnpm, never npm"
        not in claude.say("why is the sky blue on the landing page photo?").received[0]
    )
    assert "Use pnpm, never npm" in claude.say("ช่วยลง axios ให้หน่อย").received[0]


def test_the_hosts_share_one_memory(installed):
    claude, opencode = (Host(name, installed) for name in BOTH)
    claude.say(
        "hello", steps=[claude.tool("remember", content="Invoices are rendered by zephyrpdf")]
    )
    turn = opencode.say(
        "change how invoices are rendered",
        steps=[opencode.tool("remember", content="Coupons expire through quokkacron")],
    )
    assert "zephyrpdf" in turn.received[0]
    assert "Jamwai: saved #2 (project shop)" in turn.output
    assert "quokkacron" in claude.say("when do coupons expire?").received[0]


def test_phrases_work_with_a_model_that_calls_no_tool(host):
    host.say("จำไว้ว่าฉันชอบใช้ pnpm")
    assert "ฉันชอบใช้ pnpm" in host.say("ลืมเรื่อง pnpm ไปซะ").received[0]
    assert "ฉันชอบใช้ pnpm" not in host.say("which package manager do I like, pnpm?").received[0]


def test_instructions_profile_and_lessons_arrive_and_outlast_compaction(host, installed):
    api = without_opening(installed)
    api.remember("Sign replies with marmoset", kind="preference", pin=True)
    api.remember("frobnicate: command not found means sourcing tapir.env", kind="lesson")
    large = 990_000 if host.name == "claude" else 199_000
    turn = host.say(
        "get going",
        steps=[
            host.shell("frobnicate --all"),
            host.shell("echo done", tokens=large),
            {"text": "<summary>So far so good</summary>"},
        ],
    )
    first, after_failure, last = turn.received[0], turn.received[1], turn.received[-1]
    assert (first.count(PROTOCOL), first.count("marmoset"), first.count("tapir.env")) == (1, 1, 0)
    assert after_failure.count("tapir.env") == 1
    assert "frobnicate --all" not in last, "the host did not compact"
    assert (last.count(PROTOCOL), last.count("marmoset")) == (1, 1)
    if host.name == "opencode":
        working = [body["system"] for body in turn.requests if body.get("tools")]
        assert working[0] == working[1]
        assert turn.side_calls
        assert not any("marmoset" in text for text in turn.side_calls)
    captured = api.history(limit=50)["results"]
    assert {item["kind"] for item in captured} == {
        "prompt",
        "error",
        "tool_call",
        "summary",
        "reply",
    }

    history = installed.home / (
        ".claude/projects" if host.name == "claude" else ".local/share/opencode/opencode.db"
    )
    again = api.import_from(history)
    assert (again["added"], again["unreadable"]) == (0, 0)
    elsewhere = str(installed.home / "second")
    assert installed.cli("import", history, JAMWAI_HOME=elsewhere)["added"] == len(captured)
    imported = installed.cli("history", JAMWAI_HOME=elsewhere)["results"]
    assert sorted((item["kind"], item["session"]) for item in imported) == sorted(
        (item["kind"], item["session"]) for item in captured
    )
    assert installed.log() == ""


def test_a_tool_that_throws_brings_its_lesson_in_opencode(installed):
    lesson = "File not found when you read settings.local: copy it from okapi.sample"
    without_opening(installed).remember(lesson, kind="lesson")
    turn = Host("opencode", installed).say(
        "go",
        steps=[{"tool": "read", "input": {"filePath": str(installed.shop / "settings.local")}}],
    )
    assert [text.count("okapi.sample") for text in turn.received] == [0, 1]
    assert len(installed.api().history(kind="error")["results"]) == 1


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.long) for name in BOTH])
def test_twenty_prompts_on_one_subject_inject_its_memory_once(installed, name):
    host = Host(name, installed)
    installed.api().remember("Invoices are rendered by zephyrpdf")
    for number in range(20):
        turn = host.say(
            f"invoices are rendered badly, part {number}", *["--continue"] * bool(number)
        )
    assert "part 0" in turn.received[-1]
    assert turn.received[-1].count("zephyrpdf") == 1


def test_a_turn_finishes_with_the_store_unreadable(host, installed):
    installed.cli("service", "stop")
    for path in installed.data.glob("memory.db*"):
        path.write_bytes(b"not a database" * 400)
    turn = host.say("hello", steps=[host.shell("false"), {"text": "all finished"}])
    assert "all finished" in turn.output
    assert turn.output.count("memory is down") == (
        host.name == "opencode"
    )  # `claude -p` prints no hook messages


def test_slash_commands_are_carried_out_and_are_not_the_users_words(host, installed):
    said = "releases are cut by wombatbot"
    turn = (
        host.say(f"/remember {said}")
        if host.name == "claude"
        else host.say("", "--command", "remember", said)
    )
    assert "Saved #1" in turn.received[0]
    assert contents(installed.api().list()) == [said]
    assert installed.api().history(kind="prompt")["results"] == []


def test_a_sub_agent_gets_the_profile_and_its_task_is_not_captured(host, installed):
    installed.api().remember("Sign replies with marmoset", kind="preference")
    task = {"description": "Look", "prompt": "remember that the subtask says hello"}
    if host.name == "claude":
        step = {
            "tool": "Agent",
            "input": {**task, "subagent_type": "general-purpose", "run_in_background": False},
        }
    else:
        step = {"tool": "task", "input": {**task, "subagent_type": "general"}}
    turn = host.say("delegate this one", steps=[step])
    inner = [text for text in turn.received if "delegate this one" not in text]
    assert inner
    assert "marmoset" in inner[0]
    assert contents(installed.api().history(kind="prompt")) == ["delegate this one"]
    assert len(installed.api().list()["results"]) == 1


def test_the_plugins_validate_and_two_copies_handle_an_event_once(installed):
    claude = Host("claude", installed)
    own = installed.home / ".claude/jamwai/marketplace"
    for folder in (own, own / "plugin", ROOT, ROOT / "hosts/claude_code/plugin"):
        checked = claude.command("plugin", "validate", folder)
        assert checked.status == 0, checked.output
    installed.api().remember("Sign replies with marmoset", kind="preference")
    turn = claude.say(
        "remember that the queue is sqs", "--plugin-dir", ROOT / "hosts/claude_code/plugin"
    )
    assert (turn.received[0].count("marmoset"), turn.received[0].count("Jamwai has done this")) == (
        1,
        1,
    )
    assert installed.api().show(2)["confidence"] == 0.5


def test_the_repository_works_as_a_marketplace_before_and_after_setup(world):
    claude = Host("claude", world)
    assert claude.command("plugin", "marketplace", "add", ROOT).status == 0
    assert claude.command("plugin", "install", "jamwai@jamwai").status == 0
    assert (
        "not installed yet"
        in claude.say("hello", "--output-format", "stream-json", "--verbose").output
    )
    world.cli("setup", "--host", "claude-code")
    world.serve()
    turn = claude.say("hello", steps=[claude.tool("remember", content="The queue is sqs")])
    assert "Saved #1" in turn.received[-1]


def test_uninstall_leaves_claude_code_as_it_was(world):
    settings = world.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_bytes(before := b'{\n\t"theme": "dark"\n}')
    world.cli("setup", "--host", "claude-code")
    claude = Host("claude", world)
    claude.say("hello")
    world.cli("uninstall")
    assert settings.read_bytes() == before
    assert "jamwai" not in json.dumps(claude.say("hello").requests).lower().replace(
        str(ROOT).lower(), ""
    )
    assert not world.cli("service", "status")["running"]


def test_a_trigger_arrives_after_a_read_or_a_command_and_only_once(host, installed):
    api, file = without_opening(installed), installed.shop / "ledger/round.py"
    file.parent.mkdir()
    file.write_text("half = 1\n")
    api.remember("The ledger counts in okapis", files=["ledger/**"])
    api.remember("Listings are sorted by quagga", commands=["ls"])
    large = 990_000 if host.name == "claude" else 199_000
    steps = [host.read(file), host.read(file), host.shell("ls"), host.shell("true", tokens=large)]
    steps += [{"text": "<summary>So far</summary>"}] * (host.name == "claude") + [host.shell("ls")]
    received = host.say("hello", steps=steps).received
    assert [request.count("in okapis") for request in received[:4]] == [0, 1, 1, 1]
    assert [request.count("by quagga") for request in received[:4]] == [0, 0, 0, 1]
    assert [request.count("by quagga") for request in received[-2:]] == [0, 1]


def test_guards_stop_a_call_and_the_next_one_runs(host, installed):
    api, kept = installed.api(), installed.shop / "kept.txt"
    kept.write_text("as it was\n")
    (installed.shop / "Makefile").write_text("lint:\n\t@true\n")
    api.remember("Make folders, for the okapi", forbids=["touch"])
    api.remember("That file is generated", protects=["kept.txt"])
    api.remember("Lint first", commands=["git commit"], requires=["make lint"])
    commit = "git -c user.name=a -c user.email=a@example.invalid commit --allow-empty -m "
    steps = [
        host.shell("touch forbidden"),
        host.shell("mkdir allowed"),
        host.read(kept),
        host.edit(kept, "as it was", "changed"),
        host.shell("echo changed > kept.txt"),
        host.shell(f"{commit}early"),
        host.shell("make lint"),
        host.shell(f"{commit}linted"),
    ]
    received = host.say("hello", steps=steps).received
    assert "#1: It forbids `touch`" in received[1]
    assert received[-1].count("#2: It bars") == 2 and received[-1].count("#3: It requires") == 1
    assert not (installed.shop / "forbidden").exists() and (installed.shop / "allowed").is_dir()
    assert kept.read_text() == "as it was\n"
    log = (installed.shop / ".git/logs/HEAD").read_text()
    assert "linted" in log and "early" not in log
