"""A workspace's rule, and a session above its repositories, in real hosts."""

import pytest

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
