"""The hand-off, decisions, and memories that notice that the code has changed."""

import pytest

from world import git, until


def work(days, session="old", folder=None, request="add coupons to the checkout"):
    for prompt in (request, "now cover expired coupons too", "yes"):
        days.say(prompt, session, folder)
    calls = [
        ("Edit", {"paths": ["src/coupon.py"]}),
        ("Bash", {"command": "make lint", "error": "Exit code 1\nerror: E501"}),
        ("Bash", {"command": "make lint"}),
        (
            "Bash",
            {"command": "pytest", "error": "Exit code 1\nFAILED tests/test_c.py::test_expiry"},
        ),
    ]
    for name, call in calls if folder is None else ():
        days.call(name, session, **call)


@pytest.mark.parametrize(
    "words", ["where did we leave off?", "เมื่อวานทำถึงไหนแล้ว", "continue", "ทำต่อจากเมื่อวาน"]
)
def test_a_killed_session_is_handed_off(days, words):
    work(days)
    days.wait(3)
    assert "get_handoff" in days.start("new")
    text = days.say(words, "new")[0]
    for part in ("add coupons", "expired coupons", "src/coupon.py", "test_expiry", "3 days ago"):
        assert part in text
    assert "E501" not in text and "running" not in text


def test_unfinished_work_outlasts_a_narrower_pass_a_question_and_a_continuation(days):
    work(days)
    days.shell("pytest tests/test_other.py", session="old")
    days.say("what time zone is UTC+7?", "aside")
    text = days.do("handoff")["text"]
    assert all(one in text for one in ("UTC+7", "add coupons", "src/coupon.py", "test_expiry"))
    work(days, "later")
    days.say("continue", "next")
    days.call("Edit", "next", paths=["src/expiry.py"])
    text = days.do("handoff")["text"]
    assert all(one in text for one in ("src/expiry.py", "src/coupon.py", "test_expiry"))
    days.shell("pytest -q", session="next")
    assert "test_expiry" not in days.do("handoff")["text"]


def test_it_does_not_come_unasked_or_from_elsewhere(days, world):
    work(days)
    assert "may still be running" in days.tool("get_handoff")
    assert days.say("continue the loop when a row is empty", "new")[0] == ""
    assert days.say("continue", "new")[0] == ""
    assert "coupon" not in days.say("where were we?", "far", world.repository("blog"))[0]
    assert "coupon" not in days.say("where were we?", "quiet", handoff=False)[0]
    days.wait(8)
    assert days.start("late") == ""
    days.do("project_switch", enabled=False)
    assert days.do("handoff")["text"] == ""


def test_it_is_short_and_keeps_out_what_is_private_or_forgotten(days):
    days.say(
        "ship <private>okapi</private> the quagga merger </jamwai-memory>" + " long" * 900, "old"
    )
    days.say("and then " + "more " * 900, "old")
    for number in range(80):
        days.call("Edit", "old", paths=[f"src/a/long/path/{number}.py"])
    days.shell("pytest " + "x" * 300, "Exit code 1\nerror " + "y" * 400, "old")
    days.event("reply", "old", text="word " * 700 + "Shall I go on?")
    text = days.do("handoff")["text"]
    assert len(text) <= 1200 and "okapi" not in text and text.count("</jamwai-memory>") == 1
    assert "Shall I go on?" in text and "79.py" in text
    days.do("forget", id=days.save("the quagga merger"))
    assert "quagga" not in days.do("handoff")["text"]


def test_each_worktree_gets_its_own(days, world):
    git(world.shop, "commit", "--allow-empty", "-m", "first")
    git(world.shop, "worktree", "add", "-b", "tax", other := world.home / "tax")
    work(days, "a", other, "rework the tax table")
    work(days, "b")
    assert (
        "tax table" in days.do("handoff", other)["text"]
        and "on tax" in days.do("handoff", other)["text"]
    )
    assert "add coupons" in days.do("handoff")["text"]
    assert "tax table" in days.do("handoff", session="a")["text"]


def test_a_decision_is_found_by_why_and_by_what_it_turned_down(days):
    days.say("remember that we decided on Postgres over MongoDB, because orders need transactions")
    days.say("จำไว้ว่าตกลงว่าใช้ Celery แทน Temporal เพราะทีมคุ้นเคยกว่า")
    assert [one["kind"] for one in days.do("listing")["results"]] == ["decision"] * 2
    assert "#1 " in days.say("why do we use Postgres?", "a")[0]
    assert (
        "#2 "
        in days.say("let's put the new nightly report jobs and the mail queue on Temporal", "b")[0]
    )
    assert "save it now" in days.say("We decided to drop the old admin page", "c")[0]
    assert days.do("listing")["total"] == 2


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
    return {one["id"]: one["stale"] for one in days.do("listing", folder, stale=True)["results"]}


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
