"""Noticing, mending and confirming memories whose files have moved."""

import os
import shutil

import pytest

from testing.world import git, until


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


@pytest.fixture
def project(world):
    (world.shop / "src").mkdir()
    (world.shop / "src/db.py").write_text("connect = 1\n")
    (world.shop / "Makefile").write_text("lint:\n\ttrue\nseed:\n\ttrue\n")
    (world.shop / "package.json").write_text('{"scripts": {"e2e": "cypress", "dev": "vite"}}')
    git(world.shop, "add", ".")
    git(world.shop, "commit", "-m", "first")
    return world.shop


def stale(days, folder=None):
    days.do("distill")
    return {
        memory["id"]: memory["stale"]
        for memory in days.do("listing", folder, stale=True)["results"]
    }


def test_a_memory_follows_a_rename_in_each_worktree_and_recovers(days, project, world):
    for text in (
        "Queries live in src/db.py.",
        "never create src/utils.py",
        "Run `make seed`, then make lint",
        "Use pnpm run e2e and pnpm dev",
    ):
        days.save(text)
    git(project, "worktree", "add", old := world.home / "old")
    days.start("there", old)
    assert stale(days) == {}
    git(project, "mv", "src/db.py", "src/storage.py")
    (project / "Makefile").write_text("lint:\n\ttrue\n")
    (project / "package.json").write_text('{"scripts": {"dev": "vite"}}')
    expected = {
        1: "`src/db.py` is now `src/storage.py`",
        3: "`make seed` is gone",
        4: "`pnpm run e2e` is gone",
    }
    assert stale(days) == expected
    git(project, "commit", "-am", "second")
    assert (stale(days), stale(days, old)) == (expected, {})
    opening = days.start("one")
    assert opening.index("#2 ") < opening.index("is now `src/storage.py`")
    assert "Mended: Queries live in src/storage.py." in days.tool("distill")
    git(project, "checkout", "HEAD~")
    assert stale(days) == {}


def test_a_mend_changes_only_the_names_that_moved(days, project):
    (project / "src/เอกสาร.md").write_text("text")
    git(project, "add", ".")
    git(project, "commit", "-m", "second")
    days.save("db.py has the queries; see src/db.py, and not tests/src/db.py")
    days.save("Never add raw SQL anywhere outside src/db.py")
    days.save("Leave the queries alone", protects=["src/db.py"])
    days.save("อ่านsrc/เอกสาร.mdก่อนเริ่ม")
    days.save("Do not re-create src/db.py")
    git(project, "mv", "src/db.py", "src/storage.py")
    git(project, "rm", "src/เอกสาร.md")
    assert stale(days).keys() == {1, 2, 3, 4}
    mended = "src/storage.py has the queries; see src/storage.py, and not tests/src/db.py"
    assert days.show(1)["mended"] == mended


def test_the_service_checks_when_head_moves(project, world):
    world.api().remember("Queries live in src/db.py")
    world.serve()
    git(project, "rm", "src/db.py")
    git(project, "commit", "-m", "second")
    until(lambda: world.api().list(stale=True)["results"])
    assert "is gone" in world.run("jamwai", "list", "--stale").stdout


def test_a_shallow_clone_marks_nothing_and_feedback_does(days, project):
    days.save("Queries live in src/db.py")
    git(project, "rm", "src/db.py")
    (project / ".git/shallow").write_text("")
    assert stale(days) == {}
    assert "outdated" in days.do("edit", id=1, feedback="outdated")["stale"]
    assert days.do("edit", id=1, content="Queries live in the ORM")["stale"] is None
