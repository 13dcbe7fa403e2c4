"""The way in: from `setup` to a first run, through the real hook."""

import pytest

from testing.transcripts import transcript
from testing.world import contents, until


@pytest.fixture
def set_up(world):
    folder = world.home / ".claude/projects/some"
    folder.mkdir(parents=True)
    (world.shop / "src").mkdir()
    for name, place in (("a", world.shop), ("b", world.shop / "src"), ("c", world.repository("x"))):
        path = transcript(world, f"topic {name}", folder=place, name=name)
        path.rename(folder / path.name)
    (world.shop / "AGENTS.md").write_text("- Never edit the generated client by hand.\n", "utf-8")
    assert "distill memory" in world.run("jamwai", "setup", "--host", "gemini").stdout
    world.serve()


def stored(world):
    prompts = contents(world.api(all_projects=True).history(kind="prompt"))
    return sorted(prompt for prompt in prompts if prompt.startswith("topic"))


@pytest.mark.usefixtures("set_up")
@pytest.mark.parametrize("answer", ["yes please", "ตกลง"])
def test_one_line_then_a_question_then_this_projects_history(world, days, answer):
    told = world.hook("SessionStart", source="startup")[1]
    assert "AGENTS.md, your earlier sessions (2)" in told and "\n" not in told
    assert world.hook("SessionStart", "two", source="startup")[1] == ""
    context, told = world.prompt("distill memory")
    assert "import" in told and "Ask the user" in context and stored(world) == []
    assert "Call the distill tool" in world.prompt(answer)[0]
    until(lambda: stored(world) == ["topic a", "topic b"])
    page = days.tool("distill")
    assert all(words in page for words in ("generated client", "topic a", "topic b"))


@pytest.mark.usefixtures("set_up")
def test_nothing_is_imported_until_the_user_agrees(world):
    world.prompt("distill memory")
    world.prompt("yes", "another session")
    for text in ("no, not now", "yes", "fix the import history page", "distill memory"):
        assert "mporting" not in world.prompt(text)[1]
    assert stored(world) == []
    assert "นำเข้า" in world.prompt("นำเข้าประวัติ")[1]
    until(lambda: "2" in world.prompt("hello")[1])
    assert stored(world) == ["topic a", "topic b"]


@pytest.mark.usefixtures("set_up")
def test_a_question_that_was_never_shown_cannot_be_answered(days):
    late = {"actor": "agent", "session": {"host": "test", "name": "one"}, "deadline": 0}
    days.do("event", None, late, event={"kind": "prompt", "text": "distill memory"})
    assert "mporting" not in days.say("yes")[1]
    assert "Ask the user" in days.say("distill memory")[0]


def test_a_project_with_nothing_to_learn_and_a_script_are_not_greeted(days, world):
    assert days.event("start")[1] == ""
    (world.shop / "CLAUDE.md").write_text("- Never edit the generated client by hand.\n", "utf-8")
    assert days.event("start", "script", attended=False)[1] == ""
    assert "CLAUDE.md" in days.event("start", "person")[1]
