"""A memory that holds only until some day."""

import json
from datetime import date, datetime
from pathlib import Path

import pytest

from jamwai import Jamwai
from jamwai_core.errors import InvalidInput
from jamwai_distill import last_day
from jamwai_protocols.host_kit import payloads

WEDNESDAY = date(2027, 1, 13)
FREEZE = "No deploys during the freeze"


@pytest.fixture
def days(days):
    days.time = datetime(2027, 1, 13, 12).timestamp()
    return days


def is_stopped(days, command, session="one"):
    call = payloads.tool_call("shell", "Bash", command=command)
    caller = {"actor": "agent", "session": {"host": "test", "name": session}}
    return "decision" in days.do("event", None, caller, event={"kind": "before_tool", "call": call})


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("2027-03-31", "2027-03-31"),
        ("2027-03-31T10:00:00Z", "2027-03-31"),
        ("31/3/2027", "2027-03-31"),
        ("3/31/2027", "2027-03-31"),
        ("๑/๓/๒๕๗๐", "2027-03-01"),
        ("today", "2027-01-13"),
        ("Tomorrow", "2027-01-14"),
        ("until Friday", "2027-01-15"),
        ("Wednesday", "2027-01-20"),
        ("next Friday", "2027-01-22"),
        ("Friday, 22 January", "2027-01-22"),
        ("end of the week", "2027-01-17"),
        ("end of month", "2027-01-31"),
        ("the end of next month", "2027-02-28"),
        ("end of the quarter", "2027-03-31"),
        ("March 3rd", "2027-03-03"),
        ("5 Jan", "2028-01-05"),
        ("end of February", "2027-02-28"),
        ("the 5th", "2027-02-05"),
        ("two weeks", "2027-01-27"),
        ("ถึงสิ้นเดือน", "2027-01-31"),
        ("สิ้นเดือนมีนาคม", "2027-03-31"),
        ("สิ้นปี", "2027-12-31"),
        ("วันพฤหัสบดีหน้า", "2027-01-21"),
        ("วันอาทิตย์นี้", "2027-01-17"),
        ("อาทิตย์หน้า", "2027-01-24"),
        ("วันที่ 15 ก.พ. 2570", "2027-02-15"),
        ("อีก 3 วัน", "2027-01-16"),
        ("never", None),
    ],
)
def test_a_day_is_read_as_people_write_it(words, day):
    assert last_day.read(words, WEDNESDAY) == day


@pytest.mark.parametrize("words", ["soon", "2027-02-30", "3/4/2027", "2026-12-31", "Fridays", "7"])
def test_a_day_that_is_unclear_or_past_saves_nothing(days, words):
    with pytest.raises(InvalidInput, match=words):
        days.tool("remember", content=FREEZE, until=words)
    assert days.do("listing")["total"] == 0


@pytest.mark.parametrize(
    ("statement", "day"),
    [
        ("staging is down until Friday", "2027-01-15"),
        ("until Feb 2, use the old API key name", "2027-02-02"),
        ("Mali reviews all PRs for the next two weeks", "2027-01-27"),
        ("ห้าม deploy จนถึงวันศุกร์นะ", "2027-01-15"),
        ("ใช้ staging ตัวเก่าถึงสิ้นเดือน", "2027-01-31"),
        ("never merge until the tests pass", None),
        ("support is open Monday through Friday", None),
        ("every week we hold releases until Thursday", None),
        ("we used Jenkins until March", None),
        ("logs are kept for 30 days", None),
        ("retry until 3 days after the charge", None),
        ('the banner says "closed until Friday"', None),
        ("ทีมทำงานวันจันทร์ถึงวันศุกร์", None),
        ("เมื่อถึงสิ้นเดือนให้ปิดงบ", None),
    ],
)
def test_a_phrase_has_an_end_only_if_it_says_so(days, statement, day):
    days.say(f"จำไว้ว่า{statement}" if not statement.isascii() else f"remember that {statement}")
    assert days.show(1)["until"] == day


def test_the_user_and_the_agent_are_shown_the_day_that_was_understood(days):
    context, notice = days.say("remember that staging is down until Friday")
    assert "until Friday 2027-01-15" in notice and "until Friday 2027-01-15" in context
    assert "ถึงวันอาทิตย์ 2027-01-31" in days.say("จำไว้ว่าห้าม deploy ถึงสิ้นเดือน", "thai")[1]
    assert "until Thursday 2027-01-14" in days.tool("remember", content=FREEZE, until="tomorrow")
    assert f"{FREEZE} (until 2027-01-14)" in days.start("two")


def test_after_its_last_day_a_memory_and_its_guard_end_and_the_user_is_told_once(days):
    memory = days.save(FREEZE, forbids=["make deploy"], until="Friday", scope="global")
    days.start("one")
    days.wait(2)
    assert is_stopped(days, "make deploy")
    days.wait(1)
    assert not is_stopped(days, "make deploy")
    context, notice = days.say("hello")
    assert f"disregard: #{memory}" in context
    assert f"#{memory} has ended" in notice and f"guard of #{memory}" in notice
    assert days.show(memory)["state"] == "retired"
    assert FREEZE not in str(days.event("start", "two"))
    days.say(f"restore memory #{memory}")
    assert is_stopped(days, "make deploy") and days.show(memory)["until"] is None


def test_a_new_day_brings_an_expired_memory_back(days):
    edited, restated = days.save(FREEZE, until="today"), days.save("Mali is away", until="today")
    days.wait(1)
    days.do("edit", id=edited, until="Friday")
    days.save("Mali is away", until="Friday")
    for memory in map(days.show, (edited, restated)):
        assert (memory["state"], memory["until"]) == ("active", "2027-01-15")
    assert days.do("edit", id=edited, until="never")["until"] is None


def test_the_agent_cannot_end_a_guard_sooner(days):
    memory = days.save(FREEZE, forbids=["make deploy"], until="end of month")
    for tool, arguments in (("update_memory", {"id": memory}), ("remember", {"content": FREEZE})):
        with pytest.raises(InvalidInput, match="only the user"):
            days.tool(tool, until="today", **arguments)
    days.tool("update_memory", id=memory, until="never")
    assert days.show(memory)["until"] is None


def test_a_passing_change_replaces_nothing_unless_it_is_told_to(days):
    old = days.save("We use pnpm")
    days.say("remember that we use bun instead of pnpm until Friday")
    assert days.show(old)["state"] == "active"
    days.tool("update_memory", id=old + 1, replaces=old)
    days.wait(3)
    assert f"restore memory #{old}" in days.say("hello")[1]


def test_an_export_keeps_the_day_and_says_that_old_readers_would_lose_it(days, other):
    def exported():
        return Path(days.do("export")["path"])

    days.save("We use pnpm")
    assert json.loads(exported().read_bytes())["version"] == 1
    days.save(FREEZE, until="2031-05-01")
    assert json.loads(exported().read_bytes())["version"] == 2
    Jamwai(other.store.settings.home, days.world.shop, service=False).import_from(exported())
    assert {row["until"] for row in other.do("listing")["results"]} == {None, "2031-05-01"}


def test_a_later_day_from_another_machine_beats_an_expiry(days, other, world):
    def sync():
        for machine in (days, other, days):
            machine.do("sync", path=str(world.home / "synced"))

    (world.home / "synced").mkdir()
    other.time = days.time
    days.save(FREEZE, until="tomorrow", scope="global")
    sync()
    days.wait(1)
    days.do("edit", id=1, until="end of month")
    other.wait(3)
    assert other.show(1)["state"] == "retired"
    days.wait(2)
    sync()
    for machine in (days, other):
        assert (machine.show(1)["state"], machine.show(1)["until"]) == ("active", "2027-01-31")


def test_a_shared_file_has_the_day_and_stays_ended_when_it_is_read_again(days, world):
    path = Path(days.do("share", ids=[days.save(FREEZE, until="Friday")])["paths"][0])
    assert "until: 2027-01-15\n" in path.read_text("utf-8")
    theirs = path.with_name("theirs.md")
    text = "---\nUntil: 2027/1/14\nforbids: make seed\n---\nNo seeding\n"
    theirs.write_text(text, "utf-8")
    path.with_name("old.md").write_text("---\nuntil: 2026-12-01\n---\nLong over\n", "utf-8")
    path.with_name("bad.md").write_text("---\nuntil: Friday\n---\nUnclear\n", "utf-8")
    opening, notice = days.event("start")
    assert "No seeding" in opening and "Long over" not in opening + notice
    assert "bad.md" in notice and is_stopped(days, "make seed")
    days.wait(2)
    assert "has ended" in days.say("hello")[1]
    theirs.write_text(text + "\n", "utf-8")
    assert days.say("hello again")[1] == "" and not is_stopped(days, "make seed")


def test_the_command_line_sets_shows_and_clears_it(world):
    saved = world.run("jamwai", "remember", FREEZE, "--until", "2099-12-31")
    assert "until Thursday 2099-12-31" in saved.stdout
    assert world.api().edit(1, until=date(2098, 1, 1))["until"] == "2098-01-01"
    assert "2098-01-01" in world.run("jamwai", "list").stdout
    assert world.cli("edit", "1", "--clear", "until")["until"] is None


@pytest.mark.parametrize(("day", "broken"), [("2099-01-01", 1), ("2020-01-01", 0)])
def test_check_and_publish_know_a_shared_files_last_day(world, day, broken):
    folder = world.shop / ".jamwai/memories"
    folder.mkdir(parents=True)
    (folder / "a.md").write_text(f"---\nuntil: {day}\nprotects: db/**\n---\n{FREEZE}\n", "utf-8")
    (world.shop / "db").mkdir()
    (world.shop / "db/new.sql").write_text("SELECT 1;\n", "utf-8")
    assert f"{FREEZE} (until {day})" in Path(world.api().publish()["path"]).read_text("utf-8")
    assert len(world.api().check()["results"]) == broken
