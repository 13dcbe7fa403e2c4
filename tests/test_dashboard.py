"""The dashboard, in real Chromium."""

import json
import shutil
import subprocess
import time

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from world import BIN, contents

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
]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def link(world):
    with subprocess.Popen(
        [BIN / "jamwai", "dashboard", "--port", "0", "--json"],
        stdout=subprocess.PIPE,
        cwd=world.shop,
    ) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()


@pytest.fixture
def page(link, monkeypatch):
    monkeypatch.delenv("TMPDIR")  # the scratch one is too long for Chromium's socket
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("google-chrome"), args=QUIET
        )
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
    assert problems == []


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
