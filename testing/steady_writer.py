"""A writer that makes several changes of one kind, so that a kill meets a change and not a start.

It prints a line of JSON as each step begins, and another once the step is acknowledged.
"""

import json
import sys
from pathlib import Path

from jamwai import Jamwai
from jamwai_operations.catalogue import TOOL
from jamwai_protocols.transport.runner import Runner
from testing.world import git

RULES, LISTED, CHANGES = 20, 5, 10  # in a bootstrap, in a bulk save, and in one process
GUARDED = "guarded"  # the repository whose guards are approved


def listed(text):
    return [f"{text} as part {part}" for part in range(LISTED)]


def guards_of(text):
    program = f"tool{text.split()[2]}"
    return [{"rule": "forbid", "patterns": [f"{program} {verb}"]} for verb in ("run", "stop")]


def folder_of(home, text):
    return home / text.replace(" ", "-")


def _step(name, text, action):
    print(json.dumps([name, text, False]), flush=True)
    result = action()
    print(json.dumps([name, text, True]), flush=True)
    return result


def share(home, text):
    api = Jamwai(home / "data", home / "shop")
    saved = _step("save", text, lambda: api.remember(text))
    _step("share", text, lambda: api.share(saved["id"]))


def undo(home, text):
    (folder := folder_of(home, text)).mkdir()
    git(folder, "init", "-q")
    rules = (f"Rule {n} holds for every module here.\n\n" for n in range(RULES))
    (folder / "AGENTS.md").write_text("".join(rules), "utf-8")
    api = Jamwai(home / "data", folder)
    batch = _step("bootstrap", text, api.bootstrap)["batch"]
    _step("undo", text, lambda: api.undo(batch))


def approval(home, text):
    api = Jamwai(home / "data", home / GUARDED)
    proposed = [{**guard, "proposed": True} for guard in guards_of(text)]
    saved = _step("proposal", text, lambda: api.remember(text, guards=proposed))
    assert all(guard["proposed"] for guard in saved["guards"])
    _step("approval", text, lambda: api.review(approve=[saved["id"]]))


def bulk(home, text):
    runner = Runner(str(home / "data"), {"directory": str(home / "shop"), "actor": "agent"})
    arguments = {"memories": listed(text)}
    _step("bulk save", text, lambda: runner.run(TOOL, name="remember", arguments=arguments))


KINDS = {change.__name__: change for change in (share, undo, approval, bulk)}

if __name__ == "__main__":
    for given in sys.argv[3:]:
        KINDS[sys.argv[1]](Path(sys.argv[2]), given)
