"""The distiller, retention and the schedule."""

import time

import pytest

from jamwai import InvalidInput
from testing.pages import read_all
from testing.world import contents

RULE = "no, we never commit to main here"


def candidates(days):
    return days.do("review")["results"]


def test_a_rule_is_a_candidate_that_reaches_no_model_until_approved(days):
    assert "standing rule" in days.say(RULE)[0]
    days.do("distill")
    [found] = candidates(days)
    assert (found["content"], found["source"]) == ("we never commit to main here", RULE)
    assert "never commit" not in days.start("two") + days.say("commit to main", "two")[
        0
    ] + days.tool("get_profile")
    assert "Unverified" in days.tool("distill")
    days.tool("update_memory", id=found["id"], action="approve")
    assert "never commit" in days.start("three")


def test_a_rule_typed_in_two_attended_sessions_is_activated_and_announced(days):
    days.say("บอกแล้วไงว่าให้ใช้ pnpm", ref="a")
    days.say("บอกแล้วไงว่าให้ใช้ pnpm", ref="b")
    days.say("บอกแล้วไงว่าให้ใช้ pnpm", "fork", ref="a")
    days.say("บอกแล้วไงว่าให้ใช้ pnpm", "script", attended=False)
    days.do("distill")
    assert contents(days.do("listing")) == []
    assert "ลืม #1" in days.say("บอกแล้วไงว่าให้ใช้ pnpm นะ", "two")[1]
    assert contents(days.do("listing")) == ["ให้ใช้ pnpm"]


@pytest.mark.parametrize("erase", [False, True])
def test_a_rejected_or_erased_candidate_never_returns(days, erase):
    days.say(RULE)
    if erase:
        days.do("erase", id=1)
    else:
        days.do("judge_candidates", rejected=[1])
    for session in "ab":
        days.say("we never commit to main here!", session)
    days.do("distill")
    assert candidates(days) == days.do("listing")["results"] == []


def test_the_reminder_comes_at_most_once_a_week(days):
    days.say(RULE)
    reminded = []
    for day in range(15):
        reminded += [day] * ("jamwai review" in days.event("start", f"s{day}")[1])
        days.wait(1)
    assert reminded == [0, 7, 14]


def test_a_failure_then_a_related_success_is_a_candidate_lesson(days):
    days.shell(
        "npm install left-pad", "Exit code 1\nnpm ERR! ERESOLVE unable to resolve dependency tree"
    )
    days.do("distill")
    days.shell("ls")
    days.shell("npm install left-pad --legacy-peer-deps")
    days.shell("pytest tests", "1 failed")
    days.shell("pytest tests")
    days.shell("git push origin", "fatal: no upstream")
    days.shell("git fetch origin")
    days.do("distill")
    [lesson] = candidates(days)
    assert "--legacy-peer-deps" in lesson["lesson"]["correction"]
    assert lesson["cues"] == ["npm ERR! ERESOLVE unable to resolve dependency tree"]
    days.do("judge_candidates", approved=[lesson["id"]])
    assert "--legacy-peer-deps" in days.shell(
        "npm install react", "npm ERR! ERESOLVE unable to resolve dependency tree", "two"
    )
    assert days.shell("cargo build", "linker cc is missing", "three") == ""


def test_the_profile_accumulates_and_outlasts_pruning(days):
    for number in range(3):
        days.say(f"ช่วยแก้ระบบคูปอง payment gateway รอบ {number}")
    days.shell("uv sync --frozen")
    days.do("distill")
    sections = days.do("profile")["sections"]
    assert {"คูปอง", "payment gateway"} <= sections["topics"].keys()
    assert not {"ช่วย", "แก้"} & sections["topics"].keys()
    assert (sections["languages"], sections["commands"], sections["projects"]) == (
        {"Thai": 3},
        {"uv sync": 1},
        {"shop": 3},
    )
    days.wait(31)
    assert days.do("distill")["pruned"] == 4
    assert days.do("profile")["sections"] == sections


def test_retention_dry_run_and_snapshots(days, world):
    days.say(RULE)
    kept, binned = days.save("kept for ever"), days.save("soon gone")
    days.do("forget", id=binned)
    days.wait(6)
    assert days.do("distill", dry_run=True)["erased"] == 0
    days.wait(100)
    before = list(days.store.db.iterdump())
    plan = days.do("distill", dry_run=True)
    assert list(days.store.db.iterdump()) == before
    assert days.do("distill") == {**plan, "dry_run": False}
    assert (plan["pruned"], plan["erased"], days.show(kept)["state"]) == (1, 1, "active")
    for _ in range(5):
        days.do("distill")
    assert len(list(world.data.glob("snapshots/*.db"))) == 3


@pytest.mark.parametrize("name", ["JAMWAI_RETENTION_DAYS", "RETENTION_DAYS"])
@pytest.mark.parametrize("value", ["0", "-3", "nan", "soon"])
def test_a_nonsense_retention_is_an_error(world, name, value):
    assert name in world.fails("distill", **{name: value})


def test_only_a_users_own_distill_reads_the_inherited_retention(world, days):
    days.time = time.time() - 60 * 86_400
    days.say("an old prompt")
    assert world.cli("distill", "--scheduled", "--dry-run", RETENTION_DAYS="never")["pruned"] == 1
    assert world.cli("distill", RETENTION_DAYS="never")["pruned"] == 0
    (world.data / "config.toml").write_text('retention_days = "never"', "utf-8")
    assert world.cli("distill", RETENTION_DAYS="1")["pruned"] == 0
    with pytest.raises(InvalidInput, match="positive"):
        world.api().distill(retention_days=-1)


def test_conflicts_are_reported_until_judged(days):
    first, second = (
        days.save("The API targets Python 3.9"),
        days.save("The API targets Python 3.12"),
    )
    assert [
        (pair["newer"]["id"], pair["older"]["id"]) for pair in days.do("review")["conflicts"]
    ] == [(second, first)]
    days.do("link", source=second, target=first, relation="relates_to")
    assert days.do("review")["conflicts"] == []


def test_memories_without_cues_are_handed_over_once(days):
    for number in range(15):
        days.save(f"subject{number}x")
    assert "".join(read_all(days)).count("subject") == 15
    assert "subject" not in days.tool("distill")


def test_conflicts_alone_are_fenced_like_any_stored_text(days):
    for version in ("3.9", "3.12"):
        days.save(f"The API targets Python {version}", cues=["which python"])
    assert "3.12" in days.tool("distill").split("jamwai-memory>")[1]


def test_a_candidate_that_is_marked_wrong_leaves_the_review(days):
    days.say(RULE)
    days.tool("update_memory", id=1, feedback="wrong")
    assert (candidates(days), days.show(1)["state"]) == ([], "rejected")


def test_one_wrong_clock_reading_destroys_nothing(days):
    days.say("an ordinary prompt")
    days.do("forget", id=days.save("In the bin"))
    days.wait(365)
    assert "clock" in days.do("distill")["warning"]
    days.wait(-365)
    assert days.do("distill")["erased"] == 0 and days.do("history")["results"]
    days.wait(365)
    days.do("distill")
    days.wait(3)
    assert days.do("distill")["erased"] == 1


@pytest.mark.parametrize("mark", ["-", "1."])
def test_each_short_rule_of_a_rule_file_is_a_memory(days, world, mark):
    rules = ["Never commit on main.", "Use uv, never pip.", "Keep it small.", "ห้ามแก้ migration เดิม"]
    listed = "".join(f"{mark} {rule}\n" for rule in rules)
    steps = "1. Clone the repository\n2. Run the installer\n3. Open the page\n"
    (world.shop / "CLAUDE.md").write_text(f"# Shop\n\n{listed}\n## Set-up\n\n{steps}", "utf-8")
    days.do("bootstrap")
    *saved, together = (row["content"] for row in days.do("listing")["results"][::-1])
    assert (
        saved == [f"Shop: {rule}" for rule in rules] and "Clone" in together and "Open" in together
    )
