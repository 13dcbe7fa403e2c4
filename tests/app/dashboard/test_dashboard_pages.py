"""The dashboard's pages and forms over HTTP, as a browser without scripts uses them."""

import re
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import pytest

from jamwai_protocols.host_kit.payloads import tool_call
from testing.dashboard import PAGES, texts
from testing.guards import before
from testing.world import contents, git, until


def listed(page):
    """Return the ids of the memories in a page's rows."""
    return [int(re.search(r"#(\d+)", row)[1]) for row in texts(page, "li", "row")]


def status(page):
    return " ".join(texts(page, "div", role="status")[0].split())


def undo(client, page):
    """Send the form that a page offers for taking the last action back."""
    path, form = re.search(r'(?s)id="done".*?action="(.+?)"(.*?)</form>', page.text).groups()
    return client.post(path, data=dict(re.findall(r'"hidden" name="(\w+)" value="([^"]*)"', form)))


def agree(client, path, **fields):
    """Send a form, and say yes to the question that it brings. Returns both."""
    question = texts(client.post(path, data=fields), "form", "card")[0].strip().split("\n")[0]
    return question, client.post(path, data={**fields, "agreed": question})


def test_only_its_own_pages_with_the_token_get_in(world):
    world.api().remember("kept")
    with world.dashboard() as link:
        base, _, token = link.partition("/?token=")
        with httpx.Client(base_url=base, trust_env=False) as client:
            paths = (*PAGES, "/static/style.css", "/absent", "/?token=wrong")
            assert {client.get(path).status_code for path in paths} == {403}
            assert "รัน" in client.get("/?lang=th").text
            assert "default-src 'none'" in client.get(link).headers["content-security-policy"]
            assert client.get("/memories").status_code == 200
            for headers in (
                {"Host": "evil.example"},
                {"Origin": "http://evil.example"},
                {"Sec-Fetch-Site": "same-site"},
            ):
                assert client.get("/memories", headers=headers).status_code == 403
            for headers in ({}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
                path, form = f"/memories/1?token={token}", {"action": "forget"}
                assert client.post(path, data=form, headers=headers).status_code == 403
        assert world.api().show(1)["state"] == "active"
        assert "in use" in world.fails("dashboard", "--port", base.rpartition(":")[2])


def test_a_form_leads_back_only_to_the_dashboards_own_pages(address, days, client):
    memory = days.save("Use pnpm")
    for back in ("//example.invalid//a", "/\\example.invalid", "https://example.invalid"):
        form = {"action": "unpin", "back": back}
        sent = client.post(f"/memories/{memory}", data=form, follow_redirects=False)
        assert sent.headers["location"] == "/"


def test_an_empty_store_shows_the_next_step_and_every_page_opens(world, days, client):
    def next_step():
        return texts(client.get("/"), "li", **{"aria-current": "step"})

    for path in PAGES:
        assert client.get(path).status_code == (404 if path.endswith("1") else 200), path
    assert "jamwai setup" in next_step()[0]
    days.say("hello there")
    assert "distill memory" in next_step()[0]
    days.save("Use pnpm", guards=[{"rule": "forbid", "patterns": ["npm"], "proposed": True}])
    assert "Approve the guards" in next_step()[0]
    days.start("two")
    assert next_step() == []


def test_the_overview_says_what_was_stopped_what_it_cost_and_what_waits(days, client):
    days.save("Use pnpm", forbids=["npm install"])
    days.save("No forcing", guards=[{"rule": "forbid", "patterns": ["git push"], "proposed": True}])
    days.start("one")
    days.say("we don't use lodash")
    for command in ("npm install a", "npm install b"):
        before(days, command)
    sent = sum(row["characters"] for row in days.do("injections", limit=9)["results"])
    page = client.get("/")
    assert texts(page, "b", "figure") == ["2", f"≈ {round(sent / 4)}", "2"]
    for words in ("npm install b", "1 proposed guard<", "1 candidate<"):
        assert words in page.text


def test_activity_is_counted_by_local_days(world, days, monkeypatch):
    days.time = time.time()
    days.say("a prompt")
    now = datetime.now(UTC)
    hours = 13 if now.hour >= 12 else -13  # so that it is another day there
    monkeypatch.setenv("TZ", f"UTC{-hours:+}")
    with world.dashboard() as link:
        page = httpx.get(link, trust_env=False)
    assert f"{(now + timedelta(hours=hours)).date()}: 1" in texts(page, "title")


def test_a_search_has_a_count_and_other_filters_only_narrow_it(days, client):
    close = days.save("We deploy from the main branch")
    holding = [
        days.save(f"Deploying service {number} needs ticket {number}") for number in range(30)
    ]
    days.do("forget", id=holding[0])
    active = client.get("/memories?q=deploying")
    assert "30 memories match" in active.text
    found = listed(active) + listed(client.get("/memories?q=deploying&page=2"))
    assert sorted(found) == [close, *holding[1:]]
    assert "31 memories match" in client.get("/memories?q=deploying&state=all").text
    for state in ("active", "all"):
        assert listed(client.get(f"/memories?q=branch+main&state={state}&origin=user")) == [close]
    assert listed(client.get("/memories?q=deploying&state=binned")) == holding[:1]


def test_the_model_finds_by_meaning_and_finds_conflicts(world, days, small_model, client):
    invoices = days.save("Customers are billed on the first day of each month")
    days.save("Our production database is PostgreSQL")
    days.save("The cat sleeps on the keyboard")
    days.save("For the production database we have chosen and now run MySQL")
    search = "/memories?q=when+do+clients+get+their+invoice"
    assert listed(client.get(search)) == []
    assert "conflict?" not in client.get("/review").text
    world.serve()
    until(lambda: not world.cli("service", "status")["pending"])
    for state in ("active", "all"):
        page = client.get(f"{search}&state={state}")
        assert listed(page)[0] == invoices and "close: meaning" in page.text
    assert listed(client.get("/review?thorough=1")) == [4, 2]


def test_a_lesson_that_is_distilled_from_a_session_waits_in_review(days, client):
    days.say("run the tests")
    days.shell("npm test", error="Exit code 1\nsh: npm: command not found")
    days.shell("pnpm test")
    days.event("reply", text="They pass.")
    days.wait(1)
    days.do("distill")
    [text] = texts(client.get("/review"), "textarea")
    assert "pnpm test" in text
    assert "Approved." in status(client.post("/memories/1", data={"action": "approve"}))
    assert contents(days.do("listing")) == [text]


@pytest.mark.parametrize(
    "form",
    [
        *({"action": own} for own in ("pin", "promote", "forget", "wrong", "outdated", "share")),
        {"action": "edit", "content": "Use bun", "cues": "", "tags": "a, b", "kind": "decision"},
        {"action": "replace", "content": "Use bun"},
        {"action": "move", "project": ""},
        {"action": "link", "other": "2", "relation": "refines"},
    ],
    ids=lambda form: form["action"],
)
def test_an_action_says_what_it_did_and_is_undone(days, client, form):
    def state():
        changing = ("version", "updated_at", "state_at", "versions", "chain")
        return {name: value for name, value in days.show(1).items() if name not in changing}

    days.save("Use pnpm", forbids=["npm install"], cues=["add a package"])
    days.save("Builds run in CI")
    earlier, page = state(), client.post("/memories/1", data=form)
    assert state() != earlier
    assert ("guards have ended" in status(page)) == (form["action"] in ("forget", "wrong"))
    assert status(undo(client, page))
    assert state() == earlier
    assert days.do("batches")["results"] == []


@pytest.mark.parametrize("action", ["edit", "replace"])
def test_undoing_a_change_of_a_shared_memory_takes_its_file_back_too(world, days, client, action):
    def shared_text():
        [file] = world.shop.glob(".jamwai/memories/*")
        return file.read_text("utf-8")

    days.do("share", ids=[days.save("Use pnpm")])
    page = client.post("/memories/1", data={"action": action, "content": "Use bun"})
    assert "Use bun" in shared_text()
    undo(client, page)
    assert "Use pnpm" in shared_text() and contents(days.do("listing")) == ["Use pnpm"]


def test_sharing_a_global_memory_asks_and_can_be_ended(world, days, client):
    days.save("Answer briefly", scope="global")
    question, page = agree(client, "/memories/1", action="share")
    assert "may be personal" in question and "shop" in question and "--yes" not in question
    assert "Shared 1 memory in shop" in status(page)
    assert ">Unshare<" in client.get("/memories/1").text
    client.post("/unshare", data={"ids": "1"})
    assert list(world.shop.glob(".jamwai/memories/*")) == []
    agree(client, "/memories/1", action="share")
    page = agree(client, "/bulk", action="erase", ids="1")[1]
    assert "Erased 1 memory. The team still has" in status(page)


def test_a_yes_holds_only_for_the_count_that_was_asked_about(days, client):
    ids = [days.save(f"Rule number {number}") for number in range(3)]
    form = {"action": "forget", "all": "on", "list": "/memories"}
    page = client.post("/bulk", data={**form, "agreed": "Move 2 memories to the bin?"})
    assert "Move 3 memories to the bin?" in page.text
    assert days.do("listing")["total"] == 3
    days.do("forget", id=ids[0])
    page = agree(client, "/bulk", action="pin", all="on", list="/memories?state=all")[1]
    assert status(page) == "Pinned 2 memories. It did not apply to 1."
    page = client.post("/bulk", data={"action": "restore", "ids": ids[:1]})
    assert status(page) == "Restored 1 memory."


def test_undo_names_what_it_left_and_leaves_no_empty_project(world, days, other, client):
    other.save("Posts are in Markdown", world.repository("blog"))
    other.save("Answer briefly", scope="global")
    world.cli("import", other.do("export")["path"])
    assert 'value="blog"' in client.get("/").text
    [edited] = days.do("listing")["results"]
    days.do("edit", id=edited["id"], content="Answer at length")
    page = client.post("/batches/1/undo")
    assert f"left alone: #{edited['id']}. #{edited['id']} Answer at length" in status(page)
    assert 'value="blog"' not in page.text
    assert [row["name"] for row in world.api().project_list()["results"]] == ["shop"]


def test_a_moved_file_shows_as_stale_with_no_service(world, days, client):
    (world.shop / "pay.py").write_text("charge = 1\n")
    git(world.shop, "add", ".")
    git(world.shop, "commit", "-m", "first")
    memory = days.save("Payments are charged in pay.py", protects=["pay.py"])
    assert listed(client.get("/memories?stale=on")) == []
    git(world.shop, "mv", "pay.py", "bill.py")
    git(world.shop, "commit", "-m", "move")
    assert listed(client.get("/memories?stale=on")) == [memory]
    [mended] = texts(client.get("/review"), "textarea")
    client.post(f"/memories/{memory}", data={"action": "mend", "content": mended})
    shown = days.show(memory)
    assert (shown["content"], shown["protects"]) == ("Payments are charged in bill.py", ["bill.py"])


def test_every_link_and_every_match_can_be_reached_in_the_graph(days, client):
    ids = [days.save(f"Memory about {'okapi' if n < 21 else 'thing'}{n}") for n in range(61)]
    for first, second in pairwise(ids):
        days.do("link", source=first, target=second, relation="depends_on")
    pages = [client.get(f"/graph?page={number}") for number in (1, 2, 3)]
    rows = [row for page in pages for row in texts(page, "tr")[1:]]
    assert sorted(tuple(map(int, re.findall(r"#(\d+)", row))) for row in rows) == [*pairwise(ids)]
    assert ['rel="next"' in page.text for page in pages] == [True, True, False]
    found = client.get("/graph?q=okapi")
    assert "21 memories match" in found.text and sorted(listed(found)) == ids[:21]
    assert "Memory about thing30" in texts(client.get("/memories/30"), "div", "row")[1]


def test_a_workspace_is_a_scope_like_the_others(world, days, client):
    api = world.repository("api")
    days.do("workspace_add", name="acme", folders=[str(world.shop), str(api)])
    days.save("Only in the shop")
    uuid = re.search(r'value="([^"]+)">all of acme', client.get("/memories").text)[1]
    page = client.post("/memories", data={"content": "Dates are in UTC", "project": uuid})
    assert "workspace acme" in texts(page, "header")[0]
    page = client.post("/memories/2", data={"action": "replace", "content": "Dates are local"})
    assert f'value="{uuid}" selected' in page.text
    assert listed(client.get("/memories?scope=workspace")) == [3]
    client.post("/memories/1", data={"action": "move", "project": uuid})
    assert contents(days.do("listing", api)) == ["Dates are local", "Only in the shop"]


def test_the_audit_puts_the_most_broken_rule_first_with_its_days_and_examples(days, client):
    days.time -= 2 * 86_400
    for command in ("npm install a", "npm install b", "git push --force"):
        days.shell(command)
    first_day = datetime.fromtimestamp(days.time, UTC).date()
    days.wait(2)
    days.shell("npm install c")
    for pattern in ("git push --force", "npm install", "yarn"):
        days.save(f"Do without {pattern}", forbids=[pattern], kind="lesson")
    before(days, "npm install d")
    page = client.get("/audit?days=7")
    most, less, never = texts(page, "section", "card audited")
    assert all(words in most for words in ("broken 3 times", "1 stop", "npm install b"))
    assert f"{first_day}: 2" in most and f"{first_day + timedelta(2)}: 1" in most
    assert "broken once" in less and "never came up" in never


def test_history_is_found_by_a_reply_and_opened_with_its_neighbours(days, client):
    for prompt, reply in (("why is it slow?", "The okapi index is missing."), ("add it", "Added.")):
        days.say(prompt)
        days.event("reply", text=reply)
    found = client.get("/history?q=okapi")
    [exchange] = texts(found, "section")
    assert "why is it slow?" in exchange and "index is missing" in exchange
    opened = client.get(re.search(r"/history\?around=\d+", found.text)[0])
    assert "Added." in texts(opened, "section")[1]
    assert "Nothing matches" in client.get("/history?until=2020-01-01").text


def test_a_new_guard_in_the_words_of_a_memory_joins_its_guards(days, client):
    days.save("Use pnpm", forbids=["npm install"])
    form = {"content": "Use pnpm", "project": "shop", "rule": "forbid", "patterns": "yarn"}
    client.post("/guards/save", data=form)
    assert before(days, "npm install") == before(days, "yarn") == "deny"


def test_a_proposed_guard_is_tried_on_its_own_projects_past(world, days, client):
    blog, call = world.repository("blog"), tool_call("shell", "Bash", command="hugo deploy")
    days.event("tools", folder=blog, calls=[call])
    days.save("CI deploys", blog, guards=[{"rule": "forbid", "patterns": "hugo", "proposed": True}])
    for path in ("/review", "/guards"):
        assert "It was broken once." in client.get(path).text


def test_a_last_day_is_set_shown_cleared_and_put_back(days, client):
    day = str(datetime.now(UTC).date() + timedelta(9))
    client.post("/memories", data={"content": "Deploys are frozen", "until": day})
    for path in ("/memories", "/memories/1", "/opening"):
        assert f"until {day}" in texts(client.get(path), "span", "chip lesson")
    form = {"action": "edit", "content": "Deploys are frozen"}
    assert client.post("/memories/1", data={**form, "until": "2020-01-01"}).status_code == 400
    page = client.post("/memories/1", data={**form, "until": ""})
    assert days.show(1)["until"] is None
    undo(client, page)
    assert days.show(1)["until"] == day


def test_a_merged_project_stays_chosen(world, days, client):
    days.save("in the blog", world.repository("blog"))
    client.post("/choices", data={"project": "blog"})
    world.api().project_merge("blog")
    assert 'value="shop" selected' in client.post("/memories/1", data={"action": "pin"}).text


def test_bad_input_gets_its_cause_in_the_pages_language(days, client):
    days.save("ห้ามดีพลอยวันศุกร์")
    client.post("/choices", data={"lang": "th"})
    link = {"action": "link", "other": "1", "relation": "refines"}
    for page, code, words in [
        (client.post("/memories/1", data=link), 400, "เชื่อมกับตัวเองไม่ได้"),
        (client.post("/memories/1", data={**link, "other": "x"}), 400, "ต้องเป็นตัวเลข"),
        (client.post("/guards/lift", data={"memory": "1", "guard": "gone"}), 400, "ถูกแก้"),
        (client.post("/memories/1", data={"action": "reject"}), 400, "มีสถานะ “ใช้งานอยู่”"),
        (client.post("/unshare", data={"ids": "1"}), 400, "ไม่ได้แชร์"),
        (client.get("/memories/99"), 404, "ไม่พบรายการนี้"),
        (client.get("/stops/99"), 404, "ไม่พบรายการนี้"),
    ]:
        [alert] = texts(page, "p", role="alert")
        assert page.status_code == code and words in alert and " the " not in alert


def test_an_action_passes_its_warnings_on(days, client):
    paths = days.do("share", ids=[days.save("Use pnpm"), days.save("Use ruff")])["paths"]
    client.post("/choices", data={"lang": "th"})
    alone = status(client.post("/memories/1", data={"action": "forget"}))
    assert f"ทีมยังมี #1 ฉบับเดิมอยู่ใน {paths[0]}" in alone
    assert paths[1] in status(client.post("/bulk", data={"action": "forget", "ids": "2"}))
