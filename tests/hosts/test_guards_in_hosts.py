"""Guards on branches, on piped runs and at the end of a turn, in each real host."""

import pytest

from jamwai import hosts
from testing.agent import committed, sh
from testing.rig.hosts import Host
from testing.world import contents

pytestmark = pytest.mark.linux
PROGRAMS = {name.removesuffix("-code"): name for name in hosts.PACKAGES}
FILES = {
    "db/1.sql": "create\n",
    "src/app.py": "run()\n",
    "tidy.sh": "echo alter >> db/1.sql; echo more >> src/app.py\n",
    "check.sh": "echo '2 failed'; exit 1\n",
}
SENT_BACK = "It bars changes"


@pytest.mark.parametrize("name", PROGRAMS)
def test_guards_watch_what_happens(world, name):
    world.cli("setup", "--host", PROGRAMS[name])
    committed(world.shop, FILES)
    api, host = world.api(), Host(name, world)
    api.remember("allow #1. Migrations are append-only", protects=["db/**"])
    required = {"rule": "require", "patterns": ["sh check.sh"], "files": ["src/**"], "at": ["done"]}
    api.remember("Check before you finish", guards=[required])
    api.guard(api.remember("Work on a branch")["id"], "forbid", "git commit", branches=["main"])
    world.serve()
    lines = (
        "git commit --allow-empty -m first",
        "git checkout -b topic",
        "git commit --allow-empty -m second",
        "sh tidy.sh",
        "sh check.sh | tail -1",
    )
    turn = host.say("tidy up", steps=[host.shell(line) for line in lines])
    assert sh(world.shop, "git log --format=%s").split("\n") == ["second", "chore: begin", ""]
    if name == "opencode":
        assert len(turn.received) == len(lines) + 1 and "still broken" in turn.output
        told = host.say("go on", "--continue").received
    else:
        assert len(turn.received) == len(lines) + 2
        assert SENT_BACK not in turn.received[-2]
        told = turn.received[-1:]
        assert len(host.say("go on", steps=[host.shell("sh -c 'ls'")]).received) == 2
    assert len(told) == 1 and SENT_BACK in told[0] and "last run failed" in told[0]
    assert contents(api.history(kind="prompt")) == ["go on", "tidy up"]
    assert len(api.list()["results"]) == 3 and world.log() == ""


def test_a_published_rule_reaches_the_model_once(world):
    world.cli("setup", "--host", "codex")
    api = world.api()
    api.share(api.remember("Invoices are rendered by zephyrpdf", pin=True)["id"])
    api.publish()
    world.serve()
    [received] = Host("codex", world).say("how are invoices rendered?").received
    assert received.count("zephyrpdf") == 1
