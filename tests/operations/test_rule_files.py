"""Rules and reference from a project's documents, and the guards that follow a rule."""

import pytest

from testing.guards import before
from testing.pages import read_all
from testing.world import contents

RULE = "Never install packages with npm in this repository, since it breaks the lock file."
TEXT = "Run `make deploy` to deploy the invoice service from `src/invoice.py` to staging."


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("name", "is_given"),
    [
        ("README.md", False),
        ("docs/guide/deploy.md", False),
        ("CONTRIBUTING.md", False),
        ("AGENTS.md", True),
        ("docs/AGENTS.md", True),
    ],
)
def test_reference_is_found_but_never_volunteered(days, world, name, is_given):
    (world.shop / name).parent.mkdir(parents=True, exist_ok=True)
    (world.shop / name).write_text(TEXT, "utf-8")
    days.do("bootstrap")
    days.settle()
    for _ in range(6):  # which would put any other memory in the hot cache
        assert contents(days.do("recall", query="deploy the invoice service")) == [TEXT]
    given = [
        days.start("a"),
        days.say("deploy the invoice service to staging", "b")[0],
        days.shell("make deploy", session="c"),
        days.call("Edit", "d", paths=["src/invoice.py"]),
    ]
    assert any("staging" in text for text in given) == is_given
    days.do("pin", id=1)
    assert "staging" in days.start("e")


@pytest.fixture
def rewrite(days, world):
    """Give a rule a guard, and return a way to change its file."""

    def write(text):
        (world.shop / "AGENTS.md").write_text(text, "utf-8")

    write(f"# Tools\n\n- {RULE}\n")
    days.do("bootstrap")
    days.do("edit", id=1, actions={"forbids": ["npm"]})
    days.event("start")
    return write


@pytest.mark.parametrize(
    "text", ["- Be brief in every reply.\n\n# Tools\n\n- {}\n", "# Package managers\n\n- {}\n"]
)
def test_a_guard_stays_while_its_rule_stands(days, rewrite, text):
    rewrite(text.format(RULE))
    done = days.do("bootstrap")
    assert done["guards_ended"] == done["guards_proposed"] == []
    assert before(days, "npm i") == "deny"


def test_a_guard_is_proposed_again_when_its_rule_is_reworded(days, rewrite):
    rewrite(f"# Tools\n\n- {RULE.replace('breaks', 'corrupts')}\n")
    assert days.do("bootstrap")["guards_proposed"] == [1]
    assert before(days, "npm i") is None
    assert "approve #1" in days.say("hello")[1]
    days.say("approve #1")
    assert before(days, "npm i") == "deny"


def test_a_guard_ends_with_its_rule_and_does_not_come_back_by_itself(days, rewrite):
    rewrite("- Be brief in every reply.\n")
    assert "guard of #1 has ended" in days.say("distill memory")[1]
    assert before(days, "npm i") is None
    rewrite(f"# Tools\n\n- {RULE}\n")
    assert days.do("bootstrap")["guards_proposed"] == [1]
    assert before(days, "npm i") is None


def test_an_agent_cannot_end_a_guard_by_editing_the_file_and_distilling(days, rewrite):
    rewrite("- Be brief in every reply.\n")
    read_all(days)
    assert before(days, "npm i") == "deny"


def test_a_list_that_was_pasted_with_no_break_spaces_is_still_a_list(days, world):
    rules = ["Never push to main directly.", "Always run the linter first."]
    text = "".join(f"-\xa0{rule}\n" for rule in rules)
    (world.shop / "AGENTS.md").write_text(text, "utf-8")
    assert [row["content"] for row in days.do("bootstrap", dry_run=True)["results"]] == rules


def test_the_rules_of_a_linked_file_are_known_by_the_real_one(days, world):
    (world.shop / "AGENTS.md").write_text("- Never push to main directly.\n", "utf-8")
    (world.shop / "CLAUDE.md").symlink_to("AGENTS.md")
    assert "CLAUDE.md" not in days.event("start")[1]
    assert days.do("bootstrap")["files"] == ["AGENTS.md"]
