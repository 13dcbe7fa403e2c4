"""What reaches the model, and when: the opening block, the hot cache, prompts and failures."""

import re
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jamwai_protocols.host_kit.payloads import tool_call
from testing.world import contents

# These hold whichever way memories are ranked.
EITHER_WAY = pytest.mark.usefixtures("either_way")


def ids(text):
    return [int(found) for found in re.findall(r"^#(\d+) ", text, re.M)]


@EITHER_WAY
def test_a_memory_is_given_once_in_a_context_and_again_after_compaction(days):
    days.save("Invoices are rendered by zephyrpdf")
    assert [ids(days.say(f"invoices are rendered badly {n}")[0]) for n in range(20)] == [[1]] + [
        []
    ] * 19
    assert ids(days.event("start", source="compact")[0]) == [1]
    assert ids(days.event("start", agent="helper")[0]) == [1]


@EITHER_WAY
def test_what_was_given_and_no_longer_holds_is_retracted_once(days):
    memory = days.save("Invoices are rendered by zephyrpdf")
    days.say("how are invoices rendered")
    days.do("forget", id=memory)
    first = days.say("carry on")[0]
    assert "disregard: #1" in first
    assert "zephyrpdf" not in first
    assert days.say("carry on")[0] == ""


def test_budgets_hold_with_whole_items(days):
    for number in range(30):
        days.save(
            f"deploy rule {number} " + "ยาวมาก " * 500,
            kind=("lesson", "preference", "fact")[number % 3],
        )
    for text, budget in (
        (days.start("a"), 9500),
        (days.say("deploy rule 3 4 5", "b")[0], 1500),
        (days.shell("deploy rule 3 6", "deploy rule failed", "c"), 1500),
    ):
        assert ids(text)
        assert len(text) <= budget
        assert text.endswith("\n</jamwai-memory>")


def test_among_300_an_old_reply_rule_opens_the_session_and_a_new_preference_comes_by_prompt(days):
    days.say("จำไว้ว่าตอบเป็นภาษาไทยเสมอ")
    for number in range(300):
        days.wait(0.1)
        for _ in range(2):
            days.save(
                f"Preference {number} is about the naming of things in module {number}",
                kind="preference",
            )
    days.save("I prefer tables over charts from 5 to 50 rows", kind="preference")
    opening = days.start("fresh")
    assert "ตอบเป็นภาษาไทยเสมอ" in opening
    assert "tables over charts" in days.say("show it in tables or charts", "fresh")[0]


def test_the_user_is_told_when_pins_outgrow_the_budget(days):
    saved = [days.do("remember", content=f"Rule {n} " + "x " * 200, pin=True) for n in range(25)]
    assert "warning" not in saved[0]
    assert "no longer fit" in saved[-1]["warning"]
    assert "do not fit" in days.event("start")[1]


@EITHER_WAY
def test_fifty_echoed_injections_change_nothing(days):
    texts = ["I prefer early returns", "Never deploy on Fridays"]
    for text in texts:
        days.save(text, kind="preference")
    before = days.do("listing"), days.do("recall", query="deploy early", use=False)
    for number in range(50):
        block = days.start(f"s{number}")
        days.event("reply", f"s{number}", text=f"{block}\nNoted: {texts[1]}")
        days.tool("remember", session=f"s{number}", content=texts[1], kind="preference")
    days.do("distill")
    assert (days.do("listing"), days.do("recall", query="deploy early", use=False)) == before
    assert days.do("review")["results"] == []
    assert not any("jamwai-memory" in text for text in contents(days.do("history")))


@EITHER_WAY
def test_sixty_days_in_two_projects(days, world):
    blog = world.repository("blog")
    migrate, seed = (
        days.save("Migrations run with alembic upgrade"),
        days.save("Fixtures load with seedling reset"),
    )
    theme = days.save("Themes compile with hugo extended", blog)
    others = [days.save(f"{word} gadget") for word in ("aardvark", "badger", "camel", "dingo")]

    def hot(folder=None):
        return {
            memory["id"]: memory["reason"] for memory in days.do("hot_cache", folder)["results"]
        }

    promoted = {}
    for day in range(60):
        days.wait(1)
        assert theme not in ids(days.start(f"shop{day}"))
        assert set(ids(days.start(f"blog{day}", blog))) <= {theme}
        if day < 10:
            for prompt in (
                "run alembic migrations",
                "run alembic migrations again",
                "load seedling fixtures",
            ):
                days.say(prompt, f"shop{day}")
        if day == 40:
            days.do("recall", query="alembic")
            assert hot() == {migrate: "recent", seed: "predicted"}
        days.say("compile the hugo themes", f"blog{day}", blog)
        promoted[day] = [days.show(memory_id)["promoted"] for memory_id in (migrate, theme)]
    assert [day for day, (shop, _) in promoted.items() if shop] == list(range(2, 23))
    assert [day for day, (_, other) in promoted.items() if other] == list(range(2, 60))
    assert (hot(), hot(blog)) == ({}, {theme: "recent"})
    assert not any(days.show(memory_id)["uses"] for memory_id in others)


def test_promotion_is_capped_and_pins_stay(days):
    saved = [days.save(f"item {number}") for number in range(25)]
    days.do("pin", id=saved[0])
    for memory in saved:
        days.do("promote", id=memory)
    assert days.do("stats")["promoted"] == 20
    assert len(days.do("hot_cache")["results"]) == 10
    days.wait(15)
    days.start("later")
    assert [memory["id"] for memory in days.do("hot_cache")["results"]] == [saved[0]]


@pytest.mark.parametrize(
    "pasted",
    [
        "\n".join(f"2025-01-01 10:00:{n} worker INFO cart job {n} done" for n in range(40)),
        "Traceback (most recent call last):\n"
        + '  File "/srv/cart.py", line 3, in job\n    worker(cart)\n' * 20,
        "```\n" + "the cart worker is a job\n" * 30 + "```",
    ],
    ids=["log", "traceback", "fence"],
)
@pytest.mark.parametrize("layout", ["{0}\n{1}", "{1}\n{0}"])
@EITHER_WAY
def test_what_is_pasted_neither_hides_a_request_nor_passes_for_one(days, pasted, layout):
    days.save("Invoices are rendered by zephyrpdf")
    days.save("The cart worker runs one job at a time")
    assert ids(days.say(layout.format("why are the invoices rendered badly?", pasted))[0]) == [1]


@EITHER_WAY
def test_recall_puts_the_best_answer_before_newer_ones_like_it(days):
    saved = [
        days.save(f"The {name} service listens on a port of its own")
        for name in ("auth", "cart", "mail")
    ]
    assert days.do("recall", query="auth service port")["results"][0]["id"] == saved[0]


def test_explain_changes_nothing(days):
    days.save("Invoices are rendered by zephyrpdf")
    before = list(days.store.db.iterdump())
    assert contents(days.do("explain", prompt="how are invoices rendered")) == [
        "Invoices are rendered by zephyrpdf"
    ]
    assert (
        days.do("explain", prompt="forget that invoices are rendered by zephyrpdf")["intent"]
        == "forget"
    )
    assert list(days.store.db.iterdump()) == before


def test_of_two_close_memories_the_projects_comes_first_then_the_newer(days):
    old, new = days.save("Format code with black"), days.save("Format code with ruff and care")
    shared = days.save("Format code", scope="global")
    assert ids(days.say("format code")[0]) == [new, old, shared]


@EITHER_WAY
def test_a_plain_prompt_can_replace_a_memory_and_history_marks_the_old_one(days):
    days.say("จำไว้ว่าโปรเจกต์นี้ใช้ pnpm")
    assert days.say("should we use bun instead of pnpm?", "two")[1] == ""
    assert "กู้ความจำ #1" in days.say("ต่อไปนี้เปลี่ยนไปใช้ bun แทน pnpm", "two")[1]
    assert re.search(r"outdated\] จำไว้ว่า", days.tool("search_history", query="pnpm"))
    days.say("กู้ความจำ #1", "two")
    assert contents(days.do("listing")) == ["โปรเจกต์นี้ใช้ pnpm"]


def test_the_hot_cache_hook_prints_only_changes_unless_forced(world):
    world.serve()
    api = world.api()
    api.pin(api.remember("Sign with marmoset")["id"])

    def printed(*flags):
        return ids(
            world.run("jamwai-hook", "hot-cache", *flags, stdin=b'{"session_id": "s"}').stdout
        )

    assert (printed(), printed()) == ([1], [])
    api.promote(api.remember("The queue is sqs")["id"])
    assert (printed(), printed("--force")) == ([2], [1, 2])


@pytest.mark.parametrize(
    ("old", "said", "replaced"),
    [
        ("the queue is RabbitMQ", "we switched from RabbitMQ to Kafka", True),
        ("we use mongodb", "we no longer use MongoDB", True),
        ("I prefer pnpm", "this project uses bun instead of pnpm", False),
        ("I prefer pnpm", "จำไว้ว่าโปรเจกต์นี้เปลี่ยนไปใช้ bun แทน pnpm", False),
        ("We use Tailwind for styling", "use a plain style attribute instead of tailwind", False),
    ],
)
@EITHER_WAY
def test_what_a_prompt_replaces(days, world, old, said, replaced):
    days.save(old, kind="preference")
    days.say(f"remember that {said}" if replaced else said)
    elsewhere = days.do("listing", world.repository("blog"))["results"]
    assert [(memory["id"], memory["kind"]) for memory in elsewhere] == [
        (2 if replaced else 1, "preference")
    ]


@EITHER_WAY
def test_forgotten_and_reworded_text_does_not_come_back_through_history_or_topics(days):
    for session in "abc":
        days.say("the dingo merger closes soon", session)
    days.say("so the cache lives in redis, right")
    days.do("distill")
    assert (
        "dingo" in days.tool("get_profile") and "dingo" in days.do("handoff", session="a")["text"]
    )
    days.do("forget", id=days.save("the dingo merger closes soon", key="deal"))
    days.do("edit", id=days.save("the cache lives in redis"), content="the cache lives in valkey")
    assert (
        "dingo"
        not in days.start("after")
        + days.tool("get_profile")
        + days.do("handoff", session="a")["text"]
    )
    assert [item["outdated"] for item in days.do("history")["results"]] == [True]


def test_every_save_is_shown_however_many(days):
    for number in range(30):
        days.tool("remember", session="one", content=f"fact number {number}")
    assert sum(days.event("notices")[1].count("Jamwai: saved") for _ in range(2)) == 30


@pytest.mark.parametrize(
    ("when", "days_ago"),
    [
        ("yesterday", 1),
        ("10 days ago", 10),
        ("three weeks ago", 21),
        ("สิบวันก่อน", 10),
        ("twenty-one days ago", 21),
        ("ยี่สิบเอ็ดวันก่อน", 21),
        ("eleven days ago", 10),
        ("สิบเอ็ดวันก่อน", 10),
        ("last Tuesday", 3),
        ("in December", 21),
    ],
)
@EITHER_WAY
def test_history_puts_first_the_time_that_a_query_names(days, when, days_ago):
    days.wait(-21)  # the clock starts on Friday 15 January
    for ago, gap in ((21, 11), (10, 7), (3, 2), (1, 1), (0, 0)):
        days.say("mend the flaky webhook", f"{ago}")
        days.wait(gap)
    assert days.do("history", query=f"the flaky webhook {when}")["results"][0]["session"] == str(
        days_ago
    )


@pytest.mark.parametrize("source", ["resume", "continue"])
@EITHER_WAY
def test_a_resumed_context_is_not_given_again_what_it_holds(days, source):
    days.save("Sign replies with marmoset", kind="preference")
    first = days.start("one")
    days.save("Invoices are rendered by zephyrpdf")
    assert ids(days.say("invoices are rendered badly")[0]) == [2]
    assert days.event("start", source=source)[0] == first
    days.save("Indent with tabs", kind="preference")
    assert sorted(ids(days.event("start", source=source)[0])) == (
        [3] if source == "resume" else [1, 3]
    )


def test_a_resumed_context_gets_a_rewording_of_the_same_length_only_once(days):
    days.save("Sign replies with marmoset", kind="preference")
    days.start("one")
    days.do("edit", id=1, content="Sign replies with capybara")
    told = days.event("start", source="resume")[0] + days.say("carry on")[0]
    assert (told.count("capybara"), "Reworded" in told) == (1, True)


@EITHER_WAY
def test_explain_and_the_hook_agree_in_a_new_context(days):
    words = st.sampled_from("invoices render cart redis deploy staging lint ภาษี คูปอง".split())
    sentences = st.lists(words, min_size=1, max_size=5).map(" ".join)
    sessions = count()

    @settings(max_examples=40)
    @given(sentences, st.booleans(), sentences)
    def check(memory, pin, prompt):
        days.save(memory, pin=pin)
        days.settle()
        explained = days.do("explain", prompt=prompt)
        told = days.say(prompt, f"s{next(sessions)}")[0]
        assert told == explained["context"]
        relevant = told.partition("apply if relevant:")[2].partition("Often needed:")[0]
        assert ids(relevant) == [memory["id"] for memory in explained["results"]]

    check()


@EITHER_WAY
def test_explain_gives_the_hooks_memories_for_a_phrase_and_then_a_task(days):
    days.save("Invoices are rendered by zephyrpdf")
    prompt = "Remember that the queue is sqs. Now fix how the invoices are rendered, please"
    assert [memory["id"] for memory in days.do("explain", prompt=prompt)["results"]] == [1]
    assert ids(days.say(prompt)[0]) == [2, 1]


def test_a_decision_is_found_by_why_and_by_what_it_turned_down(days):
    days.say("remember that we decided on Postgres over MongoDB, because orders need transactions")
    days.say("จำไว้ว่าตกลงว่าใช้ Celery แทน Temporal เพราะทีมคุ้นเคยกว่า")
    assert [memory["kind"] for memory in days.do("listing")["results"]] == ["decision"] * 2
    assert "#1 " in days.say("why do we use Postgres?", "a")[0]
    assert (
        "#2 "
        in days.say("let's put the new nightly report jobs and the mail queue on Temporal", "b")[0]
    )
    assert "save it now" in days.say("We decided to drop the old admin page", "c")[0]
    assert days.do("listing")["total"] == 2


def test_an_injection_names_the_call_of_a_step_that_triggered_it(days):
    days.save("Deploys need a ticket", commands=["make deploy"])
    commands = ("ls", "make deploy", "pwd")
    days.event("tools", calls=[tool_call("shell", "Bash", command=own) for own in commands])
    [injection] = days.do("injections", limit=5)["results"]
    assert injection["cause"]["target"] == "make deploy"
