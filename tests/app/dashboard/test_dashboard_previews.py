"""Try, Opening and the hand-off show what each host's hook gives, and change nothing."""

import pytest

from jamwai import hosts
from jamwai_core import messages
from jamwai_operations.context.choices import OmissionReason
from jamwai_protocols.host_kit.payloads import Payload, tool_call
from testing.dashboard import texts
from testing.rig.hosts import Host

SHELLS = {"opencode": "bash", "gemini": "run_shell_command", "copilot": "bash"}


def payload_of(host, event, text):
    """Return what a host sends its hook at a start, a prompt, or before or after a command."""
    tool, arguments = SHELLS.get(host, "Bash"), {"command": text}
    if host == "opencode":
        name = {"before": "before_tool", "after": "tool"}.get(event, event)
        return {"event": name, "source": "new", "text": text, "tool": tool, "args": arguments}
    if host == "copilot":
        call = {"toolName": tool, "toolArgs": arguments}
        result = {"toolResult": {"textResultForLlm": "fine"}}
        events = {"start": {"source": "new"}, "prompt": {"prompt": text}, "before": call}
        return events.get(event, call | result)
    names = {"prompt": "UserPromptSubmit", "before": "PreToolUse", "after": "PostToolUse"}
    if host == "gemini":
        names = {"prompt": "BeforeAgent", "before": "BeforeTool", "after": "AfterTool"}
    fields = {"prompt": text, "tool_name": tool, "tool_input": arguments, "tool_response": "fine"}
    if (host, event) == ("claude-code", "after"):
        return {"hook_event_name": "PostToolBatch", "tool_calls": [fields]}
    return {"hook_event_name": names.get(event, "SessionStart"), "source": "startup", **fields}


def hook(days, host, session, event, text=""):
    """Send a host's own payload through its adapter, and return the reply."""
    names = dict.fromkeys(("session_id", "sessionId", "sessionID"), session)
    folders = dict.fromkeys(("cwd", "directory"), str(days.world.shop))
    payload = Payload({**names, **folders, **payload_of(host, event, text)})
    envelope = hosts.adapter(host).envelope_of(payload)
    caller = {"actor": "agent", "session": envelope["session"]}
    return days.do("event", envelope["directory"], caller, event=envelope["event"])


def tried(client, host, text, way="prompt"):
    return client.post("/try", data={"q": text, "as": way, "host": host})


@pytest.fixture
def crowded(world, days, client, monkeypatch):
    """More than an opening holds, in Thai, which takes a host that counts bytes to its limit."""
    monkeypatch.delenv("CI", raising=False)
    days.time -= 3 * 86_400
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        rule = f"Always render invoices with the zephyr tool that {name} names.\n"
        (world.shop / name).write_text(rule)
    days.do("bootstrap")
    days.save("Sign every release with the marmoset key", pin=True)
    days.save("Use pnpm, never npm", forbids=["npm install"])
    for number in range(60):
        days.save(f"บริการหมายเลข {number} " + "ต้องผ่านการตรวจความปลอดภัยก่อนขึ้นระบบ " * 5)
    days.save("Folders are named after okapis. " + "So it has been. " * 30, commands=["mkdir"])
    days.say("lay out the billing module", "earlier")
    days.call("Edit", "earlier", paths=[str(world.shop / "billing.py")])
    days.event("reply", "earlier", text="The module is laid out.")
    days.event("notices", "earlier")
    days.time += 3 * 86_400


@pytest.mark.parametrize("host", hosts.PACKAGES)
def test_each_host_is_shown_exactly_what_its_hook_gives(days, client, crowded, host):
    shown = texts(client.get(f"/opening?host={host}"), "pre")
    assert shown == [hook(days, host, "opening", "start")["context"]]
    assert "marmoset" in shown[0] and "okapis" not in shown[0]

    given = {}
    for event, way, text in [
        ("prompt", "prompt", "where were we?"),
        ("prompt", "prompt", "sign the release with the marmoset key"),
        ("prompt", "prompt", "render invoices with the zephyr tool"),
        ("after", "command", "mkdir build"),
    ]:
        shown = texts(tried(client, host, text, way), "pre")
        hook(days, host, text, "start")
        given[text] = hook(days, host, text, event, text)["context"]
        assert "".join(shown) == given[text]
    handoff, held, documented, triggered = given.values()
    assert "lay out the billing module" in handoff
    assert "marmoset" not in held and "okapis" in triggered
    loaded = hosts.adapter(host).LOADS[0]
    assert "zephyr" in documented
    assert next(name for name in loaded if "override" not in name) not in documented

    guard = days.do("guards")["results"][0]["id"]
    for command in ("npm i left-pad", f"jamwai forget {guard}"):
        page = tried(client, host, command, "command")
        decision = hook(days, host, "calls", "before", command)["decision"]
        assert texts(page, "pre") == [decision["reason"]]
        assert ("You would be asked" in page.text) == (decision["verdict"] == "ask")
    assert (decision["verdict"] == "ask") == hosts.adapter(host).CAPABILITIES["can_ask"]


def test_every_reason_for_leaving_a_memory_out_has_words_in_the_dashboard():
    assert set(OmissionReason) <= messages.sections()["dashboard"].entries.keys()


def test_try_says_why_a_memory_is_not_given(days, client):
    days.save("Sign every release with the marmoset key")
    asked = {"q": "sign the release with the marmoset key"}
    [missed] = texts(client.post("/try", data=asked), "section", "card missed")
    assert "already in the opening" in missed and "too low" not in missed
    assert "marmoset" in texts(client.post("/try", data={**asked, "bare": "on"}), "pre")[0]


def test_a_trial_leaves_the_store_and_the_files_as_they_were(world, days, client):
    shared = days.save("The API listens on port 8000")
    days.do("share", ids=[shared])

    def everything():
        files = {path: path.read_bytes() for path in world.shop.glob(".jamwai/*/*")}
        return files, list(days.store.db.iterdump()), list(world.data.glob("exports/*"))

    client.get("/opening")
    before = everything()
    replacing = tried(
        client, "claude-code", "remember that the API listens on port 9000 instead of 8000"
    )
    assert f"It replaces #{shared}" in texts(replacing, "pre")[0]
    for prompt in (f"forget #{shared}", "never push to main", "export memory", "distill memory"):
        assert tried(client, "claude-code", prompt).is_success
    assert everything() == before


def test_every_memory_that_an_opening_leaves_out_can_be_reached(client, crowded):
    page, reached, number = client.get("/opening?host=codex"), [], 1
    while sections := texts(client.get(f"/opening?host=codex&page={number}"), "section")[1:]:
        reached += [word for word in sections[0].split() if word.startswith("#")]
        number += 1
    given = [word for word in texts(page, "div", "given")[0].split() if word.startswith("#")]
    assert f"Left out: {len(reached)}" in page.text and number > 2
    assert len({*reached, *given}) == len(reached) + len(given) >= 63


def test_a_sessions_hand_off_is_the_one_that_the_command_prints(world, days, client):
    days.say("lay out the billing module", "first")
    days.call("Edit", "first", paths=[str(world.shop / "billing.py")])
    days.say("why did you choose that name?", "second")
    days.event("reply", "second", text="It is what the team calls it.")
    [shown] = texts(client.get("/sessions/2"), "details", "card handoff")
    assert "billing.py" in shown
    assert shown == "Hand-off" + world.api().handoff()["text"]
    assert "that name" not in texts(client.get("/sessions/1"), "details", "card handoff")[0]


def test_the_call_that_triggered_a_memory_is_named(days, client):
    days.save("Deploys need a ticket", commands=["make deploy"])
    days.save("Folders are named after okapis", commands=["mkdir"])
    commands = ("ls", "make deploy", "pwd", "mkdir out")
    days.event("tools", calls=[tool_call("shell", "Bash", command=own) for own in commands])
    page = client.get("/injections")
    assert texts(page, "blockquote") == ["Bash: make deploy"]
    deploys, folders = texts(page, "li", "row")
    assert "Bash: mkdir out" in folders and "Bash:" not in deploys


def test_a_project_without_a_folder_or_with_memory_off_is_previewed_truly(world, days, client):
    blog = world.repository("blog")
    days.save("Posts are written in Markdown", blog)
    blog.rename(world.home / "elsewhere")
    client.post("/choices", data={"project": "blog"})
    assert "Markdown" in texts(client.get("/opening"), "pre")[0]
    days.do("project_switch", enabled=False, name="blog")
    for path in ("/hot-cache", "/opening", "/try?q=posts"):
        assert "Memory is off" in client.get(path).text


def test_try_in_the_home_folder_answers_as_the_hook_does(world, days, client, monkeypatch):
    days.save("Invoices are rendered by zephyrpdf", scope="project")
    days.save("Invoices are sent on Mondays", scope="global")
    monkeypatch.chdir(world.home)
    prompt = "how are invoices rendered and sent?"
    shown = texts(client.post("/try", data={"q": prompt, "bare": "on"}), "pre")
    world.serve()
    assert shown == [world.prompt(prompt, folder=world.home)[0]] and "zephyr" not in shown[0]


def test_a_real_sessions_opening_trigger_denial_and_hand_off_are_shown_as_sent(world, client):
    world.cli("setup", "--host", "claude-code")
    (world.data / "config.toml").write_text("opening_characters = 0\n")
    api, claude = world.api(), Host("claude", world)
    api.remember("Sign with marmoset", pin=True)
    api.remember("Folders are named after okapis", commands=["mkdir"])
    api.remember("No empty files", forbids=["touch"])
    world.serve()
    first = claude.say("lay it all out", steps=[claude.shell("mkdir a"), claude.shell("touch b")])
    second = claude.say("where were we?")
    for memory in (1, 2, 3):
        api.edit(memory, content=f"Reworded, number {memory}")
    for session, turn, words in (
        (1, first, ["marmoset", "okapis", "No empty files"]),
        (2, second, ["marmoset", "The request: lay it all out"]),
    ):
        page = client.get(f"/sessions/{session}")
        assert "Reworded, number" not in page.text
        for text, word in zip(texts(page, "details", "sent"), words, strict=True):
            assert word in text and text.removeprefix("The exact block") in turn.received[-1]
    assert texts(client.get("/stops/1"), "pre", "subject") == ["touch b"]
    api.forget(1, erase=True)
    injections = client.get("/injections").text
    assert "marmoset" not in injections and "okapis" in injections
