"""Every recipe in the manual stops what it says, and lets through what it says."""

import re
import shlex
from functools import partial

import pytest
from typer.testing import CliRunner

from jamwai.cli import guards
from testing.agent import Agent, committed, sh
from testing.world import ROOT

ROWS = [
    [cell.replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
    for line in (ROOT / "docs/recipes.md").read_text("utf-8").splitlines()
    if line.startswith("| ") and "`" in line
]
FILES = dict.fromkeys(["db/migrations/1.sql", "README.md", "CHANGELOG.md", "src/app.ts"], "a\n")


def is_stopped(agent, cell):
    """Only the `echo` before a later call is run. Everything else is text for the guards."""
    *earlier, last = re.findall(r"`([^`]+)`", cell)
    for line in earlier:
        effect = partial(sh, agent.folder, line) if line.startswith("echo ") else None
        assert not agent.call("Bash", {"command": line}, effect)
    return bool(agent.shell(last))


@pytest.mark.parametrize(("rule", "guard", "stopped", "passed"), ROWS, ids=[row[0] for row in ROWS])
def test_a_recipe(days, world, monkeypatch, rule, guard, stopped, passed):
    monkeypatch.chdir(committed(world.shop, FILES))
    arguments = ["guard", str(days.save(rule)), *shlex.split(guard.strip(" `"))]
    assert CliRunner().invoke(guards.app, arguments).exit_code == 0
    assert is_stopped(Agent(days, "one"), stopped)
    assert not is_stopped(Agent(days, "two"), passed)
