"""When the hand-off comes, and what it says of work, failures and sessions that have ended."""

import pytest

from testing.world import git

FAILURE = "Exit code 1\nFAILED tests/test_tax.py::test_rounding"


def handoff_after(days, failed, *passed):
    days.say("fix the tax rounding")
    days.shell(failed, FAILURE)
    for command in passed:
        days.shell(command)
    return days.do("handoff")["text"]


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("timeout 60 pytest tests/test_tax.py", "timeout 60 ruff check"),
        ("env CI=1 pytest tests/test_tax.py", "env CI=1 ruff check"),
        ("pytest tests/test_tax.py", "pytest --version"),
        ("pytest tests/test_tax.py", "pytest --collect-only"),
        ("pytest tests/test_tax.py", "pytest -k shipping"),
        ("pytest tests/test_tax.py", "pytest || true"),
        ("uv run pytest", "uv run ruff check"),
        ("ruff check && pytest", "ruff check"),
        ("pnpm run test:unit", "pnpm run test:e2e"),
    ],
)
def test_a_failure_outlasts_what_is_no_run_of_the_same_job(days, failed, passed):
    assert "test_rounding" in handoff_after(days, failed, passed)


@pytest.mark.parametrize(
    ("failed", "passed"),
    [
        ("timeout 60 pytest tests/test_tax.py", "pytest tests/test_tax.py"),
        ("cd api && env CI=1 pytest tests/test_tax.py", "python -m pytest -q"),
        ("uv run pytest tests/test_tax.py::test_rounding", "nice uv run pytest tests/"),
        ("pnpm run test", "pnpm test"),
    ],
)
def test_a_failure_is_cleared_by_the_same_job_however_it_is_started(days, failed, passed):
    assert "test_rounding" not in handoff_after(days, failed, passed)


def test_a_persons_work_goes_before_any_number_of_scripted_runs(days):
    days.say("add paging to the orders list", "person")
    days.call("Edit", "person", paths=["orders.py"])
    for run in range(25):
        days.say("Write a commit message for the staged diff", f"script {run}", attended=False)
    text = days.say("where were we?", "later")[0]
    assert "add paging" in text and "commit message" not in text


def test_scripted_runs_are_handed_off_where_there_is_nothing_else(days):
    days.say("add paging to the orders list", "script", attended=False)
    assert "add paging" in days.do("handoff")["text"]


def test_a_session_that_has_ended_is_not_called_running_until_it_is_resumed(world):
    world.prompt("add paging to the orders list")
    world.hook("Stop", last_assistant_message="Done.")
    assert "may still be running" in world.api().handoff()["text"]
    world.hook("SessionEnd", reason="other")
    assert "may still be running" not in world.api().handoff()["text"]
    world.hook("SessionStart", source="resume")
    assert "may still be running" in world.api().handoff()["text"]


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
    "words",
    ["where did we leave off?", "เมื่อวานทำถึงไหนแล้ว", "เมื่อกี้ทำถึงไหนแล้ว", "continue", "ทำต่อจากเมื่อวาน"],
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
    assert all(words in text for words in ("UTC+7", "add coupons", "src/coupon.py", "test_expiry"))
    work(days, "later")
    days.say("continue", "next")
    days.call("Edit", "next", paths=["src/expiry.py"])
    text = days.do("handoff")["text"]
    assert all(words in text for words in ("src/expiry.py", "src/coupon.py", "test_expiry"))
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


def test_a_session_that_only_asked_for_the_hand_off_hides_no_scripted_run(days):
    days.say("make coupons expire", "script", attended=False)
    for session in ("first", "second"):
        assert "make coupons expire" in days.say("where were we?", session)[0]
