"""The dashboard, in real Chromium."""

import json
import re
import shutil
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from testing.rig.hosts import Host
from testing.world import contents

PAGES = [
    "/",
    "/memories",
    "/memories/1",
    "/hot-cache",
    "/injections",
    "/try?q=widget",
    "/review",
    "/sessions",
    "/sessions/1",
    "/graph",
    "/opening",
]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def running():
    with ExitStack() as servers:
        yield servers


@pytest.fixture
def link(world, running):
    return running.enter_context(world.dashboard())


@pytest.fixture
def refusals():
    """The failed requests that a test expects. The browser may report them after its end."""
    return []


@pytest.fixture
def page(link, monkeypatch, refusals):
    problems = []
    monkeypatch.delenv("TMPDIR")  # the scratch one is too long for Chromium's socket
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_page(base_url=link.partition("/?")[0])
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request",
            lambda request: (
                request.url.startswith("http://localhost:") or problems.append(request.url)
            ),
        )
        page.goto(link)
        yield page
        browser.close()
    assert [text for text in problems if not any(refusal in text for refusal in refusals)] == []


def test_search_in_thai_edit_approve_forget_and_the_graph(world, days, page):
    api = world.api()
    api.link(days.save("ห้ามดีพลอยวันศุกร์"), days.save("Releases are tagged by hand"), "relates_to")
    days.say("never push straight to main")
    days.say("we don't use lodash")

    with page.expect_navigation():
        page.get_by_role("link", name="Memories").first.click()
    page.keyboard.press("/")
    page.keyboard.insert_text("วันศุ")
    expect(page.locator("#results .row")).to_have_count(1)
    page.locator("#results a.memory").click()
    page.get_by_label("Text").fill("ห้ามดีพลอยวันหยุด")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".lead")).to_have_text("ห้ามดีพลอยวันหยุด")

    page.goto("/review")
    expect(page.locator("[data-candidate]").first).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("r")
    expect(page.locator("[data-candidate]")).to_be_focused()
    page.keyboard.press("e")
    page.keyboard.press("End")
    page.keyboard.type(" or release")
    page.keyboard.press("Escape")
    with page.expect_navigation():
        page.keyboard.press("a")
    assert contents(api.list())[0] == "never push straight to main or release"
    assert contents(api.list(state="rejected")) == ["we don't use lodash"]

    page.goto("/graph")
    page.locator("#graph").click(
        position=page.evaluate("document.getElementById('graph').graph.$id('2').renderedPosition()")
    )
    expect(page.locator("h1")).to_have_text("Memory #2")
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    assert api.show(2)["state"] == "binned"
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_role("status")).to_contain_text("Erased")
    assert world.files_holding("tagged by hand") == []


def test_add_move_replace_and_switch_language(world, days, page):
    days.save("in the blog", world.repository("blog"))
    days.save("in the shop")
    page.goto("/memories")
    page.get_by_text("Add a memory").click()
    page.get_by_label("Text").fill("The queue is sqs")
    page.get_by_role("button", name="Save").click()
    for project in ("shop", "blog"):
        page.get_by_label("Scope").select_option(project)
        with page.expect_navigation():
            page.get_by_role("button", name="Move").click()
    page.get_by_label("What is true now").fill("The queue is kafka")
    page.get_by_role("button", name="Replace").click()
    expect(page.locator("h1")).to_have_text("Memory #4")
    assert contents(world.api(project="blog").list()) == ["The queue is kafka", "in the blog"]
    page.get_by_label("Language").select_option("th")
    expect(page.locator("h1")).to_have_text("ความจำ #4")


def test_stored_html_is_text_on_every_page(days, page):
    attack = "widget <img src=x onerror=alert(1)><script>alert(1)</script>'\"></textarea>"
    days.time = time.time()
    days.say(attack)
    days.do(
        "link",
        source=days.save(attack, pin=True, tags=[attack], cues=[attack]),
        target=days.save("other"),
        relation="mentions",
    )
    days.say(f"never {attack}")
    for path in PAGES:
        assert page.goto(path).ok
        assert "<img src=x" in page.locator("main").text_content(), path
        assert page.locator("main img, main script").count() == 0


def test_only_its_own_pages_with_the_token_get_in(world, link):
    base, _, token = link.partition("/?token=")
    world.api().remember("kept")
    with httpx.Client(base_url=base, trust_env=False) as client:
        assert {
            client.get(path).status_code
            for path in (*PAGES, "/static/style.css", "/absent", "/?token=wrong")
        } == {403}
        assert "default-src 'none'" in client.get(link).headers["content-security-policy"]
        assert client.get("/memories").status_code == 200
        for headers in (
            {"Host": "evil.example"},
            {"Origin": "http://evil.example"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert client.get("/memories", headers=headers).status_code == 403
        for headers in ({}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
            assert (
                client.post(
                    f"/memories/1?token={token}", data={"action": "forget"}, headers=headers
                ).status_code
                == 403
            )
    assert world.api().show(1)["state"] == "active"
    assert "in use" in world.fails("dashboard", "--port", base.rpartition(":")[2])


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def test_a_first_memory_goes_into_this_project_and_a_stale_page_overwrites_nothing(
    world, page, refusals
):
    page.goto("/memories")
    page.get_by_text("Add a memory").click()
    page.get_by_label("Text").fill("Use pnpm")
    page.get_by_label("Scope").select_option("shop")
    press(page, "Save")
    page.get_by_label("Forbids").fill("npm install")
    press(page, "Save")
    expect(page.get_by_role("status")).to_have_text("Saved.")
    assert [(guard["project"], guard["forbids"]) for guard in world.api().guards()["results"]] == [
        ("shop", ["npm install"])
    ]
    press(page, "Outdated")
    expect(page.locator("header .chip.warn")).to_have_text("stale")
    world.api().edit(1, content="Use bun")
    page.get_by_label("Text").fill("Use yarn")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("changed after you opened it")
    assert contents(world.api().list()) == ["Use bun"]
    page.goto("/memories/99?lang=th")
    expect(page.get_by_role("alert")).to_contain_text("ไม่พบรายการนี้")
    refusals += ["Bad Request", "Not Found"]


def test_a_bootstrap_is_previewed_cleared_out_and_undone(world, page):
    (world.shop / "AGENTS.md").write_text(
        "".join(f"Rule {n} holds for every module here.\n\n" for n in range(30))
    )
    world.api().remember("My own")
    page.goto("/batches?preview=1")
    assert world.api().list()["total"] == 1
    press(page, "Bootstrap")
    page.goto("/memories?source=agents")
    page.get_by_label("All that match").check()
    press(page, "Forget")
    expect(page.get_by_label("Source")).to_have_value("agents")
    expect(page.locator("#results")).not_to_contain_text("No memories yet")
    assert contents(world.api().list()) == ["My own"]
    page.goto("/batches")
    press(page, "Undo")
    world.api().edit(2, content="Mine now")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("1 had been changed since")
    assert contents(world.api().list()) == ["Mine now", "My own"]
    assert world.cli("undo")["already"] and world.cli("bootstrap")["added"] == 29


def test_an_action_on_a_mixed_selection_takes_those_that_it_fits(world, days, page):
    ids = [days.save(f"Rule number {number}") for number in range(3)]
    days.do("forget", id=ids[0])
    page.goto("/memories?state=all")
    page.get_by_label("All that match").check()
    press(page, "Pin")
    expect(page.get_by_role("status")).to_have_text("Done, for 2 memories.")
    assert [days.show(memory_id)["pinned"] for memory_id in ids] == [False, True, True]


def test_review_keeps_edits_and_focus_and_warns_before_replacing_everywhere(world, days, page):
    for rule in ("never push straight to main", "we don't use lodash", "always sign your commits"):
        days.say(rule)
    days.save("The API listens on port 8000", scope="global")
    days.save("The API listens on port 9000")
    page.goto("/review")
    cards = page.locator("[data-candidate]")
    cards.first.get_by_label("Text").fill("always sign your tags")
    cards.nth(1).focus()
    with page.expect_navigation():
        page.keyboard.press("r")
    expect(cards.first.get_by_label("Text")).to_have_value("always sign your tags")
    expect(cards.nth(1)).to_be_focused()
    with page.expect_navigation():
        cards.first.get_by_role("button", name="Approve").dblclick()
    expect(cards).to_have_count(1)
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_role("button", name="Keep only this").first.click()
    assert "every project" in asked[0] and world.api().show(4)["state"] == "active"


def test_pages_say_what_the_agent_got_and_would_get(world, page):
    api = world.api()
    (world.shop / "CLAUDE.md").write_text("Invoices are rendered by zephyrpdf here.\n")
    api.bootstrap()
    for number in range(8):
        api.remember(f"Fact number {number}")
    world.serve()
    opening = world.hook("SessionStart", source="startup")[0]
    assert "Fact number 0" in opening
    api.edit(2, content="Reworded later")
    for path in ("/injections", "/sessions/1"):
        page.goto(path)
        assert page.locator(".sent pre").text_content() == opening
        expect(page.locator("a.memory").first).not_to_contain_text("Reworded later")
    for path in ("/hot-cache", "/opening"):
        page.goto(path)
        expect(page.locator("a.memory")).to_have_count(8)
    for host, count in (("claude-code", 0), ("gemini", 1)):
        page.goto(f"/try?q=invoices+are+rendered&host={host}")
        expect(page.locator("#results section").first.locator("a.memory")).to_have_count(count)

    api.project_off()
    for path in ("/hot-cache", "/opening", "/try?q=invoices"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("Memory is off")


def test_try_in_the_home_folder_answers_as_the_hook_does(world, running, page):
    world.api().remember("Invoices are rendered by zephyrpdf", scope="project")
    world.api().remember("Invoices are sent on Mondays", scope="global")
    world.serve()
    given = world.prompt("how are invoices rendered and sent?", folder=world.home)[0]
    page.goto(running.enter_context(world.dashboard(folder=world.home)))
    page.get_by_role("link", name="Try").click()
    page.get_by_role("searchbox").fill("how are invoices rendered and sent?")
    expect(page.locator("#results pre")).to_be_attached()
    assert page.locator("#results pre").text_content() == given and "zephyr" not in given


def test_a_real_sessions_opening_trigger_denial_and_hand_off_are_shown_as_sent(world, page):
    world.cli("setup", "--host", "claude-code")
    (world.data / "config.toml").write_text("opening_characters = 0\n")
    api, claude = world.api(), Host("claude", world)
    api.remember("Sign with marmoset", pin=True)
    api.remember("Folders are named after okapis", commands=["mkdir"])
    api.remember("No empty files", forbids=["touch"])
    world.serve()
    first = claude.say("lay it all out", steps=[claude.shell("mkdir a"), claude.shell("touch b")])
    second = claude.say("where were we?")
    for memory in (1, 2, 3):
        api.edit(memory, content=f"Reworded, number {memory}")
    for session, turn, words in (
        (1, first, ["marmoset", "okapis", "No empty files"]),
        (2, second, ["marmoset", "The request: lay it all out"]),
    ):
        page.goto(f"/sessions/{session}")
        shown = page.locator(".sent pre").all_text_contents()
        for text, word in zip(shown, words, strict=True):
            assert word in text and text in turn.received[-1]
    page.goto("/guards")
    expect(page.locator("main")).to_contain_text("Denials: 1")
    expect(page.locator(".sent pre")).to_contain_text("#3 forbids `touch`")
    page.goto("/try?q=touch+c&as=command")
    expect(page.locator("main")).to_contain_text("would be denied")
    api.forget(1, erase=True)
    page.goto("/injections")
    expect(page.locator("main")).not_to_contain_text("marmoset")
    expect(page.locator("main")).to_contain_text("okapis")


def test_a_large_graph_is_shown_in_readable_parts(world, days, page):
    ids = [days.save(f"Memory about thing{number}") for number in range(300)]
    for first, second in pairwise(ids):
        days.do("link", source=first, target=second, relation="relates_to")
    view = "document.getElementById('graph').graph"
    page.goto("/graph")
    expect(page.locator("main")).to_contain_text("of 299 links")
    assert page.evaluate(f"{view}.zoom()") * 13 >= 10  # the labels' size in pixels
    page.goto("/graph?q=%23100")
    assert page.evaluate(f"{view}.nodes().length") == 5
    page.evaluate(f"void {view}.zoom(0.5)")
    page.goto("/memories/100")
    page.go_back()
    assert page.evaluate(f"{view}.zoom()") == 0.5


def test_a_merged_project_and_a_restart_leave_a_way_on(world, days, link, running, page, refusals):
    days.save("in the blog", world.repository("blog"))
    page.goto("/memories/1")
    with page.expect_navigation():
        page.get_by_label("Project").select_option("blog")
    world.api().project_merge("blog")
    press(page, "Pin")
    expect(page.get_by_label("Project")).to_have_value("shop")
    page.goto("/memories", wait_until="networkidle")  # the restart must cut no request short
    running.close()
    running.enter_context(world.dashboard(httpx.URL(link).port))
    page.get_by_role("searchbox").fill("blog")
    expect(page.locator("#results")).to_contain_text("jamwai dashboard")
    assert "รัน" in page.goto("/?lang=th").text()
    refusals += ["Forbidden", "CONNECTION_REFUSED"]


def test_activity_is_counted_by_local_days(world, days, monkeypatch, request):
    days.time = time.time()
    days.say("a prompt")
    now = datetime.now(UTC)
    hours = 13 if now.hour >= 12 else -13  # so that it is another day there
    monkeypatch.setenv("TZ", f"UTC{-hours:+}")
    chart = json.loads(
        request.getfixturevalue("page").locator("canvas").get_attribute("data-chart")
    )
    counts = dict(zip(chart["days"], chart["series"][0][2], strict=True))
    assert counts[str((now + timedelta(hours=hours)).date())] == 1


def test_errors_and_chips_are_thai_in_the_thai_interface(world, days, page, refusals):
    days.time = time.time()
    days.say("a prompt")
    days.do("distill")
    days.do("edit", id=days.save("ห้ามดีพลอยวันศุกร์"), feedback="outdated")
    days.save("another")
    page.get_by_label("Language").select_option("th")
    expect(page.locator("h1")).to_have_text("ภาพรวม")
    for path in ("/", "/memories/1", "/review"):
        page.goto(path)
        chips = page.locator("main .chip").all_text_contents()
        assert "อาจล้าสมัย" in chips or path == "/"
        assert not {"prompts", "stale", "fact"} & set(" ".join(chips).split())
    expect(page.locator("main")).to_contain_text("ถูกทำเครื่องหมายว่าล้าสมัย")
    page.goto("/memories/1")
    page.locator("[name=other] option").evaluate("option => (option.value = 1)")
    press(page, "เชื่อม")
    expect(page.get_by_role("alert")).to_contain_text("เชื่อมกับตัวเองไม่ได้")
    assert not re.search("[a-z]", page.locator("main").inner_text())
    refusals += ["Bad Request"]
