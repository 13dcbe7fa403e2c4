"""The dashboard's main paths in a stock Firefox, which Playwright cannot drive."""

import os
import shutil

import pytest

from testing.world import contents, until

pytestmark = pytest.mark.long


@pytest.fixture
def firefox(world):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    from marionette_driver.marionette import Marionette  # slow, and only this test needs it

    options = {"headless": True, "gecko_log": os.devnull, "prefs": {"network.dns.disabled": True}}
    browser = Marionette(bin=program, **options)
    try:
        browser.start_session()
        browser.timeout.implicit = 20
        with world.dashboard() as link:
            browser.navigate(link.replace("localhost", "127.0.0.1"))
            yield browser
    finally:
        browser.cleanup()


def test_the_main_paths(world, days, firefox):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def shows(words):
        loaded_text = "return document.readyState == 'complete' ? document.body.innerText : ''"
        until(lambda: words in (firefox.execute_script(loaded_text) or ""))

    api = world.api()
    api.link(days.save("ห้ามดีพลอยวันศุกร์"), days.save("Releases are tagged by hand"), "relates_to")
    days.say("never push straight to main")

    find("nav [href='/memories']").click()
    find("details.card summary").click()
    find("details [name=content]").send_keys("Use pnpm")
    find("details button").click()
    shows("Saved.")
    find("[href^='/guards/form']").click()
    find("[name=patterns]").send_keys("npm install")
    shows("It would stop")
    find("main .primary").click()
    shows("Saved. It stops")
    assert until(lambda: api.guards()["results"])[0]["project"] == "shop"

    find("nav [href='/try']").click()
    find("option[value=command]").click()
    find("[name=q]").send_keys("cd web && npm install")
    shows("would be denied")

    find("nav [href='/review']").click()
    find("[data-card]:focus").send_keys("a")
    shows("Nothing waits for you")
    assert "never push straight to main" in contents(api.list())

    find("nav [href='/graph']").click()
    find(".neighbours .arrow")
    find("nav [href='/memories']").click()
    find("[name=q]").send_keys("วันศุ")
    until(lambda: len(firefox.find_elements("css selector", "#results .row")) == 1)
    find("[name=ids]").click()
    find("[value=forget]").click()
    shows("Moved 1 memory")
    assert api.show(1)["state"] == "binned"
    find("nav [href='/batches']").click()
    find("main button").click()
    shows("Undone")
    assert api.show(1)["state"] == "active"
