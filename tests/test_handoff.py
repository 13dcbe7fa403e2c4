"""What the hand-off says of failures, scripted runs and sessions that have ended."""

import pytest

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
