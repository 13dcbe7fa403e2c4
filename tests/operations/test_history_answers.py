"""History gives exchanges: by words, by date, by file, and with their neighbours."""

from datetime import date, datetime

import pytest

from jamwai import InvalidInput, NotFound
from testing.world import contents

FILLER = "I looked through the code and the logs first. " * 20
TURNS = {  # a Monday, two Tuesdays and a Thursday
    "2027-02-08": ("why is checkout slow?", f"{FILLER}The cause is the quokka index. {FILLER}"),
    "2027-03-02": ("ทำไมอีเมลส่งไม่ออก", "เพราะโควตาของผู้ให้บริการเต็ม"),
    "2027-03-09": ("rename the checkout button", "It now says Pay."),
    "2027-03-11": ("thanks", "You are welcome."),
}
SLOW, MAIL, BUTTON, THANKS = (prompt for prompt, _ in TURNS.values())


@pytest.fixture(autouse=True)
def past(days, world):
    for day, (prompt, reply) in TURNS.items():
        days.time = datetime.fromisoformat(f"{day}T12:00").timestamp()
        session = "first" if prompt == SLOW else "second"
        days.say(prompt, session)
        if prompt == SLOW:
            days.call("Edit", session, paths=[str(world.shop / "db/index.sql")])
            days.call("Read", session, paths=["web/pay.ts"])
        if prompt == BUTTON:
            days.shell("sed -i s/a/b/ web/pay.ts && cat db/index.sql", session=session)
        days.event("reply", session, text=reply)


@pytest.mark.usefixtures("either_way")
def test_a_hit_is_the_prompt_with_the_part_of_the_reply_that_matches(days):
    first = days.do("history", query="quokka", kind="prompt")["results"][0]
    assert first["content"] == SLOW and first["reply"].startswith("…The cause is the quokka")
    said = days.tool("search_history", query="quokka")
    assert all(
        part in said for part in (SLOW, "quokka index", "2027-02-08", "test", first["branch"])
    )
    assert MAIL in days.tool("search_history", query="โควตา")
    assert "quokka index" in days.say("search history for quokka", "third")[0]


@pytest.mark.parametrize(
    ("since", "until", "found"),
    [
        ("2027-03-02", "2027-03-09", [BUTTON, MAIL]),
        ("last month", "last month", [SLOW]),
        ("เดือนที่แล้ว", "เดือนที่แล้ว", [SLOW]),
        ("last Tuesday", None, [THANKS, BUTTON]),
        ("วันอังคารที่แล้ว", "วันอังคาร", [BUTTON]),
        ("1970-01-01", "9999-12-31T23:59:59", [THANKS, BUTTON, MAIL, SLOW]),
        ("this year", "2027-02", [SLOW]),
        (None, "February", [SLOW]),
        ("2027-03-09T13:00", "2570", [THANKS]),
    ],
)
def test_by_date(days, since, until, found):
    assert contents(days.do("history", kind="prompt", since=since, until=until)) == found


def test_a_date_narrows_a_query_or_stands_for_one(days):
    assert contents(days.do("history", query="checkout", since="March")) == [BUTTON]
    for query in ("what did we do last Tuesday", "วันอังคารที่แล้ว", "2027-03-09"):
        assert contents(days.do("history", query=query)) == [BUTTON]
    for bad in ({"since": "soon"}, {"until": "2027-02-30"}, {"since": "today", "until": "March 1"}):
        with pytest.raises(InvalidInput):
            days.do("history", **bad)


def test_by_a_file_that_was_changed_and_not_only_read(days, world):
    for file in ("db/index.sql", "index.sql", "db", str(world.shop / "db/index.sql")):
        assert contents(days.do("history", file=file)) == [SLOW]
    assert contents(days.do("history", file="web/pay.ts")) == [BUTTON]
    assert contents(days.do("history", query="checkout", file="pay.ts")) == [BUTTON]
    assert days.do("history", file="dex.sql")["results"] == []
    assert SLOW in days.tool("search_history", file="index.sql")


def test_an_exchange_opens_with_its_neighbours_but_not_in_another_project(days, world):
    button, slow = (days.do("history", file=file)["results"][0]["id"] for file in ("web", "db"))
    assert contents(days.do("history", around=button)) == [MAIL, BUTTON, THANKS]
    assert days.tool("search_history", around=f"i{slow}").count("I looked") == 40
    with pytest.raises(NotFound):
        days.tool("search_history", world.repository("blog"), around=slow)


def test_a_forgotten_reply_stays_hidden(days):
    reply = days.do("history", query="quokka")["results"][0]["id"]
    days.tool("forget", target_id=f"i{reply}")
    assert "quokka" not in days.tool("search_history", query="checkout slow")


def test_the_command_line(world):
    shown = world.run("jamwai", "history", "--file", "pay.ts", "--since", "2027-03-01").stdout
    assert BUTTON in shown and "It now says Pay." in shown
    assert world.cli("history", "--around", "i1")["results"][0]["reply"].count("I looked") == 40
    assert "is not a time" in world.fails("history", "--until", "soon")


def test_the_python_api_takes_dates(days, world):
    found = world.api().history(since=date(2001, 1, 1), until=date(2099, 1, 1))["results"]
    assert found and world.api().history(until=date(2001, 1, 1))["results"] == []
