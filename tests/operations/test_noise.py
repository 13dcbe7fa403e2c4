"""What is not said twice, what comes a step early, and how it reads."""

import re

import pytest

from jamwai_core.search import learning
from jamwai_protocols.host_kit import payloads
from testing.world import Days

PORT, NEW_PORT = "The billing service listens on port 4100", "Billing now answers on port 5200"


@pytest.fixture
def bare(world, monkeypatch):
    """With the opening off, whatever comes was brought by a prompt or a call."""
    monkeypatch.setenv("JAMWAI_OPENING_CHARACTERS", "0")
    days = Days(world)
    with days.store:
        yield days


def given(text):
    return [int(number) for number in re.findall(r"(?m)^#(\d+) ", text)]


def test_what_the_agent_has_just_saved_or_replaced_is_not_told_to_it(days):
    old, gone = days.save(PORT), days.save("Releases go out on Tuesday")
    days.start("one")
    days.start("two")
    days.tool("remember", session="one", content=NEW_PORT, replaces=old, commands=["curl"])
    days.tool("forget", session="one", target_id=gone)
    days.tool("update_memory", session="one", id=3, content=f"{NEW_PORT}, by HTTP")
    assert days.say("which port does billing answer on?")[0] == days.shell("curl localhost") == ""
    elsewhere = days.say("which port does billing answer on?", "two")[0]
    assert f"disregard: #{old}, #{gone}" in elsewhere and NEW_PORT in elsewhere
    assert NEW_PORT in days.event("start", source="compact")[0]


def test_what_recall_has_shown_whole_is_not_given_again(bare):
    bare.save(PORT)
    long = bare.save(f"{PORT} in staging. " * 40)
    bare.tool("recall", session="one", query="billing service port")
    assert given(bare.say("which port does the billing service listen on?")[0]) == [long]


@pytest.mark.parametrize("way", ["profile", "save", "/list", "/recall", "stop"])
def test_what_any_answer_has_shown_whole_is_not_given_again(bare, way):
    rule = "Install the billing packages with pnpm"
    memory = bare.save(rule, kind="preference", commands=["pnpm"], forbids=["yarn"])
    if way == "profile":
        answer = bare.tool("get_profile", session="one")
    elif way == "save":
        answer = bare.tool("remember", session="one", content=f"{rule} or bun")
    elif way == "stop":
        call = payloads.tool_call("shell", "Bash", command="yarn")
        caller = {"actor": "agent", "session": {"host": "test", "name": "one"}}
        reply = bare.do("event", None, caller, event={"kind": "before_tool", "call": call})
        answer = reply["decision"]["reason"]
    else:
        answer = bare.event("command", name=way[1:], text="billing" * (way == "/recall"))[0]
    assert memory in given(answer)
    assert given(bare.shell("pnpm add zod")) == []
    assert memory in given(bare.shell("pnpm add zod", session="two"))


@pytest.mark.parametrize("phrase", ["forget #1", "ลืม #1"])
def test_what_a_phrase_has_ended_is_said_once(days, phrase):
    days.save(PORT)
    days.start("one")
    answers = days.say(phrase)[0] + days.say("go on")[0]
    assert "has forgotten #1" in answers and answers.count("#1") == 1


def test_a_save_names_only_memories_on_its_own_subject(days, either_way):
    cues = ["commit my changes", "get this ready to merge"]
    days.tool("remember", content="Commit messages are written in the imperative mood", cues=cues)
    days.tool("remember", content=PORT)
    days.settle()
    unrelated = "Run the slow integration suite against a fresh database before any commit"
    assert "Close to" not in days.tool("remember", content=unrelated, cues=cues)
    assert given(days.tool("remember", content="The billing service has port 5200")) == [2]


def test_words_that_many_memories_share_do_not_make_one_subject(days):
    short = days.save("Every test must pass, even in the slow suite")
    for tool in ("jest", "cargo", "mocha", "pytest", "vitest", "maven", "gradle", "bazel"):
        days.save(f"Pass --quiet to {tool} when a test prints too much")
    reply = days.tool("remember", content="A test of the payment form must pass a made-up card")
    assert short not in given(reply)
    assert given(days.tool("remember", content="Pass --silent to mocha when a test prints"))


@pytest.mark.parametrize("prompt", ["ship it", "Looks good, commit and push", "คอมมิตให้หน่อย"])
def test_a_prompt_that_asks_for_a_command_brings_its_memories(bare, prompt):
    memory = bare.save("Sign off with your full name", commands=["git commit"])
    assert given(bare.say("why does the last commit look so large?", "other")[0]) == []
    assert given(bare.say(prompt)[0]) == [memory]
    assert given(bare.shell("git commit -m x")) == []


def test_a_prompt_brings_the_memories_of_what_it_names(bare):
    command = bare.save("Warn the night shift first", commands=["make deploy"])
    file = bare.save("It has to stay sorted", files=["config/routes.yml"])
    assert given(bare.say("ok, deploy it")[0]) == [command]
    assert given(bare.say("tidy up @routes.yml")[0]) == [file]
    assert given(bare.say("why is `rm -r /**/x && make deploy` slow?", "two")[0]) == [command]


def test_a_command_brings_the_memories_of_the_one_that_usually_follows(bare):
    commit = bare.save("Sign off with your full name", commands=["git commit"])
    upload = bare.save("Use the staging bucket", commands=["shipit upload"])
    bare.save("It needs the VPN", commands=["shipit audit"])
    assert given(bare.shell("git add -A")) == [commit]
    assert given(bare.shell("make bundle")) == []
    for session in "abc":
        for command in ("make bundle", "ls dist", "shipit upload dist"):
            bare.shell(command, session=session)
        bare.event("reply", session, text="Done")
    bare.shell("shipit audit", session="c")
    learning.catch_up(bare.store)
    assert given(bare.shell("make bundle", session="new")) == [upload]


def test_what_recent_sessions_touch_outranks_what_older_ones_did(days):
    earlier, lately, never = (
        days.save(f"Mind the {name} tables", files=[f"{name}/**"]) for name in ("aa", "bb", "cc")
    )
    for session, folder in enumerate(["aa"] * 4 + ["bb"] * 4):
        days.call("Read", str(session), paths=[f"{folder}/tables.py"])
        days.event("reply", str(session), text="Done")
    assert [row["id"] for row in days.do("opening")["results"]] == [lately, earlier, never]


def fill_the_opening(days):
    for number in range(120):
        days.save(f"Rule {number}: {'keep it tidy, ' * 6}", kind="preference", scope="project")


@pytest.mark.parametrize(("pattern", "most"), [("*.py", 2), ("src/**", 2), ("src/pay/**", 4)])
def test_after_a_long_opening_a_broad_pattern_brings_only_its_best_few(days, pattern, most):
    fill_the_opening(days)
    path = "src/pay/a.py"
    broad = [days.save(f"Note {number} {'on code ' * 20}", files=[pattern]) for number in range(8)]
    exact = [days.save(f"Tip {number} {'on it ' * 25}", files=[path]) for number in range(5)]
    assert not {*broad, *exact} & {*given(days.start("one"))}
    brought = {memory for _ in range(6) for memory in given(days.call("Read", paths=[path]))}
    assert brought >= {*exact} and len(brought & {*broad}) == most


def test_after_a_long_opening_a_file_brings_only_two_of_its_decisions(days):
    fill_the_opening(days)
    texts = (f"Choice {number} {'on it ' * 25}" for number in range(5))
    made = {days.save(text, kind="decision", files=["pay.py"]) for text in texts}
    assert not made & {*given(days.start("one"))}
    for session, count in (("one", 2), ("unopened", 5)):
        reads = (days.call("Read", paths=["pay.py"], session=session) for _ in range(3))
        assert len(made & {memory for read in reads for memory in given(read)}) == count


def test_after_a_long_opening_an_incidental_trigger_brings_nothing(days):
    fill_the_opening(days)
    more = " and so on" * 12
    folder = days.save(f"The shop's pages are under web/{more}")
    file = days.save(f"Prices in web/money.ts are in satang{more}")
    schema = days.save(f"Dump the schema{more}", commands=["git commit", "dbctl"], files=["db/**"])
    hooks = days.save(f"The hooks are slow{more}", commands=["git commit"])
    for session in ("one", "two"):
        assert not {folder, file, schema, hooks} & {*given(days.start(session))}
    assert given(days.call("Read", paths=["web/money.ts"])) == [file]
    assert given(days.shell("git commit -m x")) == [hooks]
    assert given(days.call("Read", paths=["db/a.sql"])) == [schema]
    assert given(days.shell("dbctl up", session="two")) == [schema]
    assert {*given(days.shell("git commit web/a.ts", session="unopened"))} >= {schema, hooks}


def test_a_rule_that_mentions_a_tool_that_nobody_runs_keeps_its_rank(days):
    lesson = days.save("Fix the cause of a failure before going on", kind="lesson")
    rule = days.save("Fix the cause of a failure, even in jest", kind="preference")
    for session in "abc":
        days.say("hello", session)
        days.event("reply", session, text="I will fix the cause of this failure")
    learning.catch_up(days.store)
    assert [row["id"] for row in days.do("opening")["results"]] == [rule, lesson]


def test_a_title_says_whose_memory_it_is_unless_an_opening_has(days):
    days.save("Releases go out on Tuesday")
    assert "The user's long-term memory" in days.start("one")
    days.save(PORT, commands=["curl"])
    assert "\nFor this step:\n" in days.shell("curl x")
    assert "The user's memory, for this step:" in days.shell("curl x", session="unopened")


def test_a_known_conflict_is_given_whole_newer_first_and_marked(bare):
    older, newer = bare.save(PORT, commands=["curl"]), bare.save("Payments are reached over 5200")
    bare.do("link", source=older, target=newer, relation="contradicts")
    for text in (
        bare.say("which port does the billing service use?")[0],
        bare.shell("curl x", session="b"),
    ):
        assert given(text) == [newer, older]
        assert f"conflicts with the older #{older}" in text
        assert f"conflicts with the newer #{newer}" in text
    assert f"#{newer} conflicts with the older" in bare.tool("recall", query="billing service")
    for answer in (
        bare.event("command", "c", name="recall", text="billing service")[0],
        bare.event("command", "d", name="list", text="")[0],
    ):
        assert {*given(answer)} == {older, newer} and "conflicts with the older" in answer
    bare.do("forget", id=newer)
    assert "conflict" not in bare.shell("curl x", session="e")


def test_an_opening_keeps_a_conflict_together_and_a_pin_known(days):
    pinned = days.save("Indent with tabs", pin=True)
    days.save("Releases go out on Tuesday")
    newer = days.save("Use four spaces", kind="decision")
    days.do("link", source=newer, target=pinned, relation="contradicts")
    opening = days.start("one")
    assert given(opening)[:2] == [newer, pinned] and "(pinned)" in opening
    assert "left out" not in opening


@pytest.mark.parametrize(
    ("parts", "sentence"),
    [
        (
            ("Adding a package", "ran npm install", "use pnpm add"),
            "When adding a package, use pnpm add. What went wrong before: ran npm install.",
        ),
        (
            ("Staging database.", "Dropped it.", "Take a dump first."),
            "Staging database: Take a dump first. What went wrong before: Dropped it.",
        ),
        (
            ("ตอนลงแพ็กเกจ", "ใช้ npm", "ใช้ pnpm"),
            "ตอนลงแพ็กเกจ วิธีที่ถูกคือ ใช้ pnpm ครั้งก่อนพลาดตรงที่ ใช้ npm",
        ),
    ],
)
def test_a_lesson_is_given_as_sentences(days, parts, sentence):
    days.tool(
        "save_lesson", **dict(zip(("situation", "mistake", "correction"), parts, strict=True))
    )
    opening, notice = days.event("start")
    assert f"#1 {sentence}\n" in opening and sentence[:50] in notice


def test_a_prompt_is_embedded_only_if_a_memory_could_be_added(days, meaning, monkeypatch):
    memory, asked, query = days.save(PORT), [], days.engine.query
    days.settle()
    monkeypatch.setattr(days.engine, "query", lambda *own: asked.append(own[1]) or query(*own))
    days.start("one")
    days.say("which port does the billing service listen on?")
    assert asked == [] and days.show(memory)["uses"] == 1
    days.save("Releases go out on Tuesday")
    asked.clear()
    assert "Tuesday" in days.say("when do releases go out?")[0] and asked
