"""The commands and exchanges that the READMEs and the getting-started page show really work."""

import json
import re
import shlex

import pytest

from testing.agent import Agent, committed
from testing.world import ROOT

_INSTALLERS = ("scripts/", "uv ", "pipx ")  # these download gigabytes, so they are not run here


def blocks(page, language):
    found = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"))
    return [line.strip() for block in found for line in block.splitlines()]


def give_history(world):
    folder = world.home / ".claude/projects/shop"
    folder.mkdir(parents=True)
    said = {"role": "user", "content": "add a cart page"}
    row = {"type": "user", "sessionId": "a", "uuid": "1", "cwd": str(world.shop), "message": said}
    (folder / "a.jsonl").write_text(json.dumps(row) + "\n", "utf-8")


@pytest.mark.parametrize("page", ["README.md", "README.th.md", "docs/getting-started.md"])
def test_every_command_works(world, page):
    committed(world.shop, {"CLAUDE.md": "# Rules\n\n- Use pnpm, and never npm.\n"})
    give_history(world)
    world.cli("setup", "--host", "claude-code")
    printed = ""
    for line in (line for line in blocks(page, "sh") if not line.startswith(_INSTALLERS)):
        program, *arguments = shlex.split(line, comments=True)
        if arguments == ["dashboard"]:
            with world.dashboard() as link:
                printed += link
        else:
            done = world.run(program, *arguments)
            assert done.returncode == 0, (line, done.stdout, done.stderr)
            printed += done.stdout
    assert "http://" in printed
    if "getting-started" in page:
        assert "The call would be denied" in printed and world.api().stats()["interactions"]
        call = {"tool_name": "Bash", "tool_input": {"command": "git commit -m wip"}}
        assert [world.hook("PreToolUse", **call)[1]] == blocks(page, "text")


@pytest.mark.parametrize("page", ["README.md", "README.th.md"])
def test_the_first_exchange_is_real(days, world, page):
    committed(world.shop, {"src/cart.ts": "a\n"})
    prompt, *shown = blocks(page, "text")
    first, later = Agent(days, "one"), Agent(days, "two")
    first.prompt(prompt.removeprefix("> "))
    guard = {"rule": "require", "patterns": ["pnpm test"], "files": ["src/**"], "at": ["done"]}
    days.tool("update_memory", id=1, guards=[guard])
    first.stop()
    later.script("echo b >> src/cart.ts")
    later.stop()
    ours = [line for line in shown if line.startswith("Jamwai")]
    assert len(ours) == 3 and set(ours) <= {*first.notices, *later.notices}
