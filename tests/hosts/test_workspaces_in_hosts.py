"""A workspace's rule, and a session above its repositories, in real hosts."""

import time

import pytest

from jamwai_protocols.host_kit import payloads
from testing.rig.hosts import Host

pytestmark = pytest.mark.linux


@pytest.mark.parametrize(("name", "program"), [("claude", "claude-code"), ("codex", "codex")])
def test_a_rule_saved_in_one_repository_holds_in_the_workspace_only(world, name, program):
    world.cli("setup", "--host", program)
    web, api, blog = (world.repository(f"product/{own}") for own in ("web", "api", "blog"))
    world.api().workspace_add("shop", [web, api])
    world.api(api).remember("Routes are named after okapis")
    world.serve()
    host = Host(name, world)
    rule = {"content": "No empty files, for the quagga", "forbids": ["touch"]}
    wait = [host.shell("sleep 3")] if name == "codex" else []  # it does not wait for a server
    host.say("go", steps=[*wait, host.tool("remember", scope="workspace", **rule)], folder=web)

    inside = host.say("go", steps=[host.shell("touch made")], folder=api).received
    assert "quagga" in inside[0] and not (api / "made").exists()
    outside = host.say("go", steps=[host.shell("touch made")], folder=blog).received
    assert "quagga" not in "".join(outside) and (blog / "made").exists()

    steps = [host.shell("touch blog/free"), host.shell("echo x > api/routes"), *wait]
    steps += [host.shell("cd web && touch made"), host.tool("remember", content="Tapirs go last")]
    plain = ["--skip-git-repo-check"] if name == "codex" else []
    above = host.say("go", *plain, steps=steps, folder=web.parent).received
    assert "quagga" in above[0] and "okapis" not in above[1] and "okapis" in above[2]
    assert (blog / "free").exists() and not (web / "made").exists()
    assert world.api().show(3)["project"] == "api"
    assert world.log() == ""


@pytest.mark.parametrize("name", ["codex", "gemini", "copilot"])
def test_a_tool_saves_for_its_own_session_while_another_is_busy_in_the_folder(world, days, name):
    world.cli("setup", "--host", name)
    web, api = (world.repository(f"product/{own}") for own in ("web", "api"))
    days.time = time.time() + 600  # so this session stays the latest
    days.say("restyle the cart", "busy", web.parent)
    edit = payloads.tool_call("edit", "Edit", paths=["web/cart.css"])
    days.event("tools", "busy", web.parent, calls=[edit])
    world.serve()
    host, plain = Host(name, world), ["--skip-git-repo-check"] if name == "codex" else []
    steps = [host.shell("cd api && sleep 3"), host.tool("remember", content="Tapirs go last")]
    host.say("go", *plain, steps=steps, folder=api.parent)
    assert world.api().show(1)["project"] == "api"
    assert "project web" in days.tool("remember", web.parent, content="From no known session")
