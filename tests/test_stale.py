"""Mending and confirming memories whose files have moved."""

import os
import shutil

import pytest

from world import git


@pytest.fixture
def repository(world):
    for name in ("old.py", "src/pay/charge.py", "config/local.yml"):
        (world.shop / name).parent.mkdir(parents=True, exist_ok=True)
        (world.shop / name).write_text(f"the text of {name}\n")
    git(world.shop, "add", ".")
    git(world.shop, "commit", "-m", "first")
    return world.shop


def move(days, old, new):
    (days.world.shop / new).parent.mkdir(parents=True, exist_ok=True)
    git(days.world.shop, "mv", old, new)
    git(days.world.shop, "commit", "-m", "move")
    days.do("distill")


@pytest.mark.parametrize(
    "rule",
    [
        "Use new.py, not old.py",
        "Import from new.py instead of `old.py`",
        "Never import old.py",
        "ใช้ new.py แทน old.py",
        "ห้ามใช้ old.py",
    ],
)
def test_a_name_that_a_rule_warns_against_is_not_replaced(days, repository, rule):
    memory = days.save(rule)
    move(days, "old.py", "lib/new.py")
    assert days.show(memory)["mended"] is None


def test_a_ban_on_editing_a_file_follows_the_file(days, repository):
    memory = days.save("Never edit old.py by hand")
    move(days, "old.py", "lib/new.py")
    assert days.show(memory)["mended"] == "Never edit lib/new.py by hand"


def test_confirming_clears_the_mark_until_something_else_goes(days, repository):
    memory = days.save("The first version is in old.py, and charges in src/pay/charge.py")
    move(days, "old.py", "lib/new.py")
    assert days.do("edit", id=memory, feedback="confirmed")["stale"] is None
    days.do("distill")
    assert days.show(memory)["stale"] is None
    move(days, "src/pay/charge.py", "src/charge.py")
    assert days.show(memory)["stale"] == "`src/pay/charge.py` is now `src/charge.py`"


@pytest.mark.parametrize("by_agent", [False, True])
@pytest.mark.parametrize("text", ["Leave src/pay/charge.py alone", "Leave the payments alone"])
def test_triggers_and_guards_follow_a_mend(days, repository, by_agent, text):
    memory = days.save(text, files=["src/pay/**"], protects=["src/pay/charge.py"])
    move(days, "src/pay", "src/billing")
    mended = days.show(memory)["mended"]
    if by_agent:
        days.tool("update_memory", id=memory, content=mended)
    else:
        days.do("edit", id=memory, content=mended)
    shown = days.show(memory)
    assert (shown["files"], shown["protects"]) == (["src/billing/**"], ["src/billing/charge.py"])
    assert shown["stale"] is None


def test_a_file_that_git_now_ignores_is_not_gone(days, repository, world):
    memory = days.save("Put your own port in config/local.yml")
    git(repository, "rm", "--cached", "config/local.yml")
    (repository / ".gitignore").write_text("config/local.yml\n")
    git(repository, "add", ".gitignore")
    git(repository, "commit", "-m", "untrack")
    git(repository, "worktree", "add", other := world.home / "other")
    days.start("there", other)
    days.do("distill")
    assert days.do("show", other, id=memory)["stale"] is None


@pytest.mark.linux
def test_git_is_asked_about_a_repository_whose_references_are_a_table(days, repository, world):
    """Older git cannot make one. So a wrapper serves the real references from another folder."""
    shutil.move(repository / ".git", real := world.home / "real.git")
    for name in ("objects", "refs", "reftable"):
        (repository / ".git" / name).mkdir(parents=True)
    (repository / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    wrapper, program = world.home / "bin/git", shutil.which("git")
    wrapper.write_text(f'#!/bin/sh\nGIT_DIR="{real}" exec {program} "$@"\n')
    os.chmod(wrapper, 0o755)
    git(repository, "switch", "-c", "paging")
    memory = days.save("The first version is in old.py")
    days.say("add paging to the orders list")
    move(days, "old.py", "lib/new.py")
    assert days.show(memory)["stale"] == "`old.py` is now `lib/new.py`"
    assert "on paging" in days.do("handoff")["text"]


def test_an_empty_git_folder_makes_no_repository(days, world):
    for name in ("work/.git", "work/a", "work/b"):
        (world.home / name).mkdir(parents=True)
    days.save("The port is 8000", world.home / "work/a")
    assert days.do("listing", world.home / "work/b")["results"] == []
