import shutil
import time

import httpx
import pytest
from playwright.sync_api import sync_playwright

from testing.dashboard import TOKEN, serving

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def address(world, days, monkeypatch):
    """A dashboard that was started in the shop. It goes by the real clock, so `days` does too."""
    monkeypatch.chdir(world.shop)
    days.time = time.time() - 600
    days.do("project_list", with_this_folder=True)
    with serving() as address:
        yield address
    assert world.log() == ""


@pytest.fixture
def client(address):
    """A browser that runs no script."""
    options = {"headers": {"Origin": address}, "follow_redirects": True, "trust_env": False}
    with httpx.Client(base_url=address, timeout=60, **options) as client:
        client.get(f"/static/icon.svg?token={TOKEN}")
        yield client


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome")
        with playwright.chromium.launch(executable_path=program, args=QUIET) as browser:
            yield browser


@pytest.fixture
def refusals():
    """The failed requests that a test expects. The browser may report them after its end."""
    return []


@pytest.fixture
def page(browser, address, refusals):
    problems = []
    with browser.new_context(base_url=address) as context:
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: "//localhost:" in sent.url or problems.append(sent.url))
        context.request.get(f"/static/icon.svg?token={TOKEN}")
        yield page
    assert [text for text in problems if not any(refusal in text for refusal in refusals)] == []
