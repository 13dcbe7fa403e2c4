"""The dashboard, in real Chromium."""

import re
import time
from itertools import combinations

import pytest
from playwright.sync_api import expect

from jamwai_core import messages
from jamwai_protocols.host_kit.payloads import tool_call
from testing.dashboard import PAGES, answer_questions, in_thai, press, press_key
from testing.guards import before
from testing.world import contents, git

MARKUP = "widget <img src=x onerror=alert(1)><script>alert(1)</script>'\"></textarea>"
PROPOSED = {"rule": "forbid", "patterns": ["git push --force"], "proposed": True}


@pytest.fixture(params=[("en", "light", 1280), ("th", "dark", 400)], ids=["en", "th"])
def say(request, page):
    """Set the page's language, theme and width. Returns what puts English into that language."""
    language, theme, width = request.param
    page.set_viewport_size({"width": width, "height": 720})
    page.request.get(f"/static/icon.svg?lang={language}&theme={theme}")
    return in_thai if language == "th" else str


def test_a_memory_is_added_found_edited_moved_replaced_and_erased(world, days, page):
    days.save("in the blog", world.repository("blog"))
    page.goto("/memories")
    page.get_by_text("Add a memory").click()
    page.get_by_label("Text").fill("ห้ามดีพลอยวันศุกร์")
    press(page, "Save")
    assert (days.show(2)["kind"], days.show(2)["project"]) == ("fact", "shop")
    press(page, "Memories", "link")
    page.keyboard.press("/")
    page.keyboard.insert_text("วันศุ")
    expect(page.locator("#results h2")).to_have_text("1 memory matches")
    with page.expect_navigation():
        page.get_by_label("Theme").select_option("dark")
    expect(page.get_by_role("searchbox")).to_have_value("วันศุ")

    page.locator("#results a.memory").click()
    page.get_by_label("Text").fill("The queue is sqs")
    press(page, "Pin")
    press(page, "Save")
    expect(page.locator(".lead")).to_have_text("The queue is sqs")
    page.get_by_label("Scope").select_option("blog")
    press(page, "Move")
    page.get_by_label("What is true now").fill("The queue is kafka")
    press(page, "Replace")
    assert contents(world.api(project="blog").list()) == ["The queue is kafka", "in the blog"]
    answer_questions(page, agree=True)
    press(page, "Erase")
    expect(page.get_by_role("status")).to_contain_text("Erased")
    assert world.files_holding("kafka") == []


def test_a_stale_page_overwrites_nothing_and_loses_no_text(days, page, refusals):
    page.goto(f"/memories/{days.save('Use pnpm')}")
    page.get_by_label("Text").fill("Use yarn")
    days.do("edit", id=1, content="Use bun")
    press(page, "Pin")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("changed after you opened it")
    expect(page.get_by_label("Text")).to_have_value("Use yarn")
    assert days.show(1)["content"] == "Use bun"
    refusals += ["Bad Request"]


def test_an_action_far_down_a_list_answers_keeps_the_place_and_is_undone(days, page, say):
    for number in range(30):
        days.save(f"Rule number {number}")
    page.goto("/opening")
    row = page.locator(".given .row").nth(24)
    memory = int(row.locator(".id").inner_text()[1:])
    row.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    press(page, say("Forget"), within=row)
    said = " ".join([say("Moved to the bin, for 7 days."), f"#{memory}"])
    expect(page.get_by_role("status")).to_contain_text(said)
    expect(page.get_by_role("status")).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 500
    press(page, say("Undo"))
    assert (days.show(memory)["state"], page.evaluate("scrollY")) == ("active", place)


def test_all_that_match_are_forgotten_only_after_a_question_with_their_count(
    world, days, page, say
):
    rules = (f"Rule {number} holds for every module here.\n\n" for number in range(30))
    (world.shop / "AGENTS.md").write_text("".join(rules))
    days.save("My own")
    page.goto("/batches?preview=1")
    assert days.do("listing")["total"] == 1
    press(page, say("Bootstrap"))
    page.goto("/memories?source=agents")
    page.get_by_label(say("All that match")).check()
    with page.expect_event("dialog") as asked:
        page.keyboard.press("Enter")
    assert "30" in asked.value.message and say("memories to the bin?") in asked.value.message
    asked.value.dismiss()
    assert days.do("listing")["total"] == 31
    answer_questions(page, agree=True)
    press(page, say("Forget"))
    expect(page.locator("[name=source]")).to_have_value("agents")
    assert contents(days.do("listing")) == ["My own"]
    page.goto("/batches")
    press(page, say("Undo"))
    assert days.do("listing")["total"] == 31


def test_review_goes_by_keyboard_through_every_sort_of_card(world, days, page, say):
    (world.shop / "pay.py").write_text("charge = 1\n")
    git(world.shop, "add", ".")
    git(world.shop, "commit", "-m", "first")
    stale = days.save("Payments are charged in pay.py")
    git(world.shop, "mv", "pay.py", "bill.py")
    git(world.shop, "commit", "-m", "move")
    refused, approved = (days.save(text, guards=[PROPOSED]) for text in ("No forcing", "Be kind"))
    days.shell("git push --force")
    for rule in ("never push straight to main", "we don't use lodash", "always sign your commits"):
        days.say(rule)
    everywhere = days.save("The API listens on port 8000", scope="global")
    days.save("The API listens on port 9000")

    page.goto("/review")
    cards, status = page.locator("[data-card]"), page.get_by_role("status")
    expect(cards.first).to_contain_text(say("It was broken once."))
    keys = "ra" if f"#{refused} " in cards.first.inner_text() else "ar"
    for key in keys:
        press_key(page, key)
    assert days.show(refused)["guards"] == []
    assert before(days, "git push --force") == "deny" and days.show(approved)["forbids"]

    page.keyboard.press("e")
    page.keyboard.press("End")
    page.keyboard.type(" and tags")
    for key in ("Escape", "j"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.down("r")
    for _ in range(3):
        page.keyboard.down("r")  # as when it is held
    page.keyboard.up("r")
    expect(status).to_contain_text("we don't use lodash")
    page.keyboard.press("k")
    press_key(page, "a")
    assert contents(days.do("listing", state="rejected")) == ["we don't use lodash"]
    assert "always sign your commits and tags" in contents(days.do("listing"))

    page.keyboard.press("j")
    press_key(page, "m")
    assert days.show(stale)["content"] == "Payments are charged in bill.py"
    expect(cards.last).to_be_focused()
    for key in "kj":
        page.keyboard.press(key)
    asked = answer_questions(page, agree=True)
    press_key(page, "1")
    assert (
        say(messages.text("dashboard.ask_replace_global")) in asked[0]
        and days.show(everywhere)["state"] == "superseded"
    )
    press_key(page, "u")
    assert days.show(everywhere)["state"] == "active"


def test_a_wrong_stop_shows_its_command_and_offers_three_ways_out(days, page, say):
    days.save("Use pnpm, never npm", forbids=["npm"])
    before(days, "npm view left-pad")
    page.goto("/injections")
    expect(page.locator(".subject")).to_have_text("npm view left-pad")
    press(page, say("Wrong…"), "link")
    assert before(days, "npm view left-pad") == "deny"
    for way, state in (("Lift the guard", "active"), ("Retire the memory", "retired")):
        press(page, say(way))
        assert (before(days, "npm install"), days.show(1)["state"]) == (None, state)
        press(page, say("Undo"))
        assert before(days, "npm install") == "deny"
    page.get_by_text(say("Narrow the guard")).click()
    expect(page.locator("#results")).to_contain_text(say("It would still stop this command."))
    page.locator("[name=patterns]").fill("npm install")
    expect(page.locator("#results")).to_contain_text(say("It would let this command through."))
    press(page, say("Save"))
    assert (before(days, "npm view a"), before(days, "npm install")) == (None, "deny")


def test_every_kind_of_guard_is_written_in_the_form_and_tried_at_once(days, page, refusals):
    days.shell("npm install left-pad")
    page.goto("/guards/form")
    page.get_by_label("The rule, in the words").fill("House rules")
    page.locator("[name=patterns]").fill("npm install")
    expect(page.locator("#results")).to_contain_text("npm install left-pad")
    press(page, "Save")
    written = [
        {"rule": "protect", "patterns": ["db/**", "!db/seed.sql"], "only": "existing"},
        {"rule": "forbid_text", "patterns": [r"console\.log\( "], "files": ["src/**"]},
        {"rule": "require_text", "patterns": ["^(feat|fix)"], "at": ["git commit"]},
        {"rule": "require", "patterns": ["make test"], "at": ["done"], "branches": ["main"]},
        {"rule": "require_change", "patterns": ["docs/**"], "files": ["src/**"]},
        {"rule": "confirm", "files": ["src/**"]},
    ]
    for guard in written:
        press(page, "Add a guard", "link")
        page.locator("[name=patterns]").fill("left over from another kind")
        for name, value in guard.items():
            field = page.locator(f"[name={name}]")
            field.select_option(value) if isinstance(value, str) else field.fill("\n".join(value))
        press(page, "Save")
    for guard, saved in zip(written, days.show(1)["guards"][1:], strict=True):
        assert guard.items() <= saved.items()

    press(page, "Edit", "link", page.locator(".guards .row").nth(2))
    page.locator("[name=patterns]").fill("(")
    expect(page.locator("#results")).to_contain_text("cannot be used yet")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be used yet")
    page.locator("[name=patterns]").fill("debugger")
    page.get_by_label("Ask me").check()
    press(page, "Save")
    edited = days.show(1)["guards"][2]
    assert (edited["patterns"], edited["files"], edited["ask"]) == (["debugger"], ["src/**"], True)
    refusals += ["Bad Request"]


def test_try_takes_a_long_thai_prompt_and_keeps_it_and_long_text_can_be_read(days, page, say):
    days.save("ห้ามดีพลอยวันศุกร์")
    prompt = "ช่วยดีพลอยวันศุกร์นี้ให้หน่อย " * 340
    days.say("a long story " * 100 + "with an ending")
    page.goto("/try")
    page.get_by_role("textbox").fill(prompt)
    expect(page.locator(".missed")).to_contain_text(say("already in the opening"))
    page.goto("/sessions/1")
    expect(page.get_by_text("with an ending")).to_be_hidden()
    page.get_by_text(say("Read all")).click()
    expect(page.get_by_text("with an ending")).to_be_visible()
    page.goto("/try")
    expect(page.get_by_role("textbox")).to_have_value(prompt)
    expect(page.locator(".missed")).to_contain_text("ห้ามดีพลอยวันศุกร์")


def test_previews_and_records_show_what_the_hook_gives(days, page, say):
    days.time = time.time() - 10  # as a hand-off says how old it is
    days.say("add paging to the orders")
    days.save("Deploys need a ticket", commands=["make deploy"], forbids=["npm install"])
    days.event(
        "tools", calls=[tool_call("shell", "Bash", command=own) for own in ("ls", "make deploy")]
    )
    page.goto("/sessions/1")
    expect(page.locator(".injection code").last).to_have_text("make deploy")
    page.get_by_text(say("Hand-off")).click()
    assert page.locator(".handoff pre").inner_text() == days.do("handoff")["text"]
    page.goto("/try")
    page.get_by_role("textbox").fill("where were we?")
    expect(page.locator("#results pre")).to_contain_text("The request: add paging to the orders")
    page.locator("[name=as]").select_option("command")
    page.get_by_role("textbox").fill("jamwai forget 1")
    for host, verdict in (("claude-code", "ask"), ("codex", "deny")):
        page.locator("[name=host]").select_option(host)
        expect(page.locator(".lead")).to_have_text(say(messages.text(f"dashboard.would_{verdict}")))


def test_a_page_whose_dashboard_has_ended_says_how_to_open_it_again(world, page, refusals):
    with world.dashboard() as link:
        page.goto(link.replace("/?", "/memories?"), wait_until="networkidle")
    page.get_by_role("searchbox").fill("blog")
    expect(page.locator("#results")).to_contain_text("jamwai dashboard")
    refusals += ["CONNECTION_REFUSED"]


def test_the_graph_shows_who_links_to_whom_with_nothing_covered(days, page, say):
    thai = "ทุกการดีพลอยต้องมีแผนย้อนกลับที่ทดสอบแล้วบนระบบสเตจจิงก่อนเสมอ"
    for text in (f"{thai} หนึ่ง", "Releases are tagged", f"{thai} กลาง", "Staging resets", thai):
        days.save(text, kind="lesson")
    links = [(1, 3, "refines"), (2, 3, "depends_on"), (3, 4, "mentions"), (3, 5, "elaborates")]
    for source, target, relation in links:
        days.do("link", source=source, target=target, relation=relation)
    page.goto("/graph")
    expect(page.locator(".centre")).to_contain_text("#3")
    expect(page.locator(".inward .arrow")).to_have_text([say("refines"), say("depends on")])
    expect(page.locator(".outward .arrow")).to_have_text([say("mentions"), say("elaborates")])
    parts = page.locator(".node, .arrow")
    assert parts.evaluate_all("parts => parts.every(own => own.scrollWidth <= own.clientWidth + 2)")
    for first, second in combinations([part.bounding_box() for part in parts.all()], 2):
        assert any(
            min(box[start] + box[size] for box in (first, second))
            - max(first[start], second[start])
            < 1
            for start, size in (("x", "width"), ("y", "height"))
        )
    page.locator(".outward a").first.click()
    expect(page.locator(".centre")).to_contain_text("Staging resets")


@pytest.fixture
def used(days):
    """A store in which every page has something to show, and all of it looks like markup."""
    command = "npm install '<img src=x onerror=alert(1)>' " + "a-very-long-word" * 9
    guards = [{"rule": "forbid", "patterns": ["npm install"]}, PROPOSED]
    guards.append({"rule": "forbid_text", "patterns": ["<img src=x `a`"]})
    days.say(MARKUP)
    days.save(MARKUP, pin=True, tags=[MARKUP], cues=[MARKUP], guards=guards)
    days.do("edit", id=days.save("ห้ามดีพลอยวันศุกร์" * 9), feedback="outdated")
    days.do("link", source=1, target=2, relation="mentions")
    days.start("one")
    days.shell(command)
    before(days, command)
    days.say(f"never {MARKUP}")
    days.event("reply", text=MARKUP)


FAINTEST = """() => {
  const paint = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (paint.fillStyle of colours) paint.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map((v) => (v / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (part) =>
    part ? [...behind(part.parentElement), getComputedStyle(part).backgroundColor] : [];
  const contrasts = [...document.querySelectorAll("body *")]
    .filter((part) => part.checkVisibility() && part.firstChild?.nodeValue?.trim())
    .map((part) => light(behind(part)) / light([getComputedStyle(part).color]));
  const least = Math.min(...contrasts.map((own) => Math.max(own, 1 / own)));
  return [least, light(behind(document.body))];
}"""


@pytest.mark.parametrize("language", ["en", "th"])
def test_every_page_fits_is_legible_speaks_the_language_and_shows_markup_as_text(
    used, page, language
):
    for path in PAGES:
        assert page.goto(f"{path}{'&' if '?' in path else '?'}lang={language}").ok
        main = page.locator("main")
        assert "<img src=x" in main.text_content() or path == "/batches", path
        assert main.locator("img, script").count() == 0
        for width in (1280, 400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            assert main.bounding_box()["y"] < 80
        for theme in ("light", "dark"):  # a theme changes only colours, so one width will do
            page.emulate_media(color_scheme=theme)
            contrast, background = page.evaluate(FAINTEST)
            assert contrast > 4 and (background < 0.5) == (theme == "dark"), (path, theme)
        ours = main.locator("h1, h2, button, th, dt, .chip, .empty, .why").all_text_contents()
        assert not [text for text in ours if re.search(r"[a-z]_[a-z]|{\w", text)], path
        if language == "th":
            assert not [text for text in ours if text.isascii() and text.strip()], path
    page.goto("/?theme=light")  # which overrides the system's
    assert page.evaluate(FAINTEST)[1] > 0.5
    page.locator("[popovertarget]").click()
    page.locator("nav [href='/guards']").click()
    expect(page.locator("h1")).to_have_text("Guards" if language == "en" else "การป้องกัน")
