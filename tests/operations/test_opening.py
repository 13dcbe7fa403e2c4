"""The opening and triggers: a memory is there before the agent acts."""

import json
import shutil

import pytest

from jamwai_core.errors import InvalidInput
from jamwai_core.search import learning
from testing.world import Days, contents, git

TRIVIA = "The {} report is drawn from table number {} and is mailed out by the night shift"


def crowd(days, count=150, kind="fact"):
    for number in range(count):
        days.save(TRIVIA.format(f"r{number}", number), kind=kind, scope="project")


@pytest.fixture
def bare(world, monkeypatch):
    """With the opening off, whatever comes was brought by a trigger."""
    monkeypatch.setenv("JAMWAI_OPENING_CHARACTERS", "0")
    days = Days(world)
    with days.store:
        yield days


def test_all_that_fits_is_given_and_the_same_each_time(days):
    kinds = ("preference", "lesson", "decision", "fact")
    ids = [days.save(f"Something worth knowing as a {kind}", kind=kind) for kind in kinds]
    opening = days.start("one")
    assert all(f"#{memory_id} " in opening for memory_id in ids) and "left out" not in opening
    assert days.start("two") == opening == days.do("opening")["text"]
    assert days.say("something worth knowing", "one")[0] == ""


def test_newer_trivia_does_not_push_out_a_rule(days):
    rule = days.save("Never run a migration against production without a backup", kind="preference")
    crowd(days, kind="preference")
    shown, text = days.do("opening"), days.start("one")
    assert f"#{rule} " in text and 9300 < len(text) <= 9500
    assert len(shown["results"]) + len(shown["left_out"]) == 151
    assert f"{len(shown['left_out'])} more are left out" in text
    head = days.event("start", "one", agent="helper")[0]
    assert f"#{rule} " in head and 3800 < len(head) <= 4000


def test_the_order_is_learned_from_sessions(days):
    crowd(days)
    late = days.save(
        "The ledger rounds half to even, to 2 places of 100 satang, and has its own fixtures",
        files=["ledger/**"],
    )
    assert f"#{late} " not in days.do("opening")["text"]
    for session in "abc":
        days.say("fix the rounding in the ledger", session)
        days.call("Edit", session, paths=["ledger/round.py"])
        days.event("reply", session, text="Done.")
    learning.catch_up(days.store)
    assert f"#{late} " in days.start("next")


def test_the_hosts_cap_holds_with_thai_and_emoji(world):
    for number in range(90):
        world.api().remember(f"กฎข้อ {number} " + "🙂" * 60)
    world.serve()
    opening = world.hook("SessionStart", source="startup")[0]
    assert 9500 < len(opening.encode("utf-16-le")) // 2 <= 10_000


def test_documents_and_other_languages_tools_stay_out(days, world):
    (world.shop / "pyproject.toml").write_text("")
    (world.shop / "README.md").write_text("# Shop\n\nOrders are kept for seven years by law.\n")
    days.do("bootstrap")
    for text in ("Run cargo clippy before pushing", "Prefer uv to pip", "Answer briefly please"):
        days.save(text, kind="preference")
    shown = days.do("opening")
    assert sorted(contents(shown)) == ["Answer briefly please", "Prefer uv to pip"]
    assert [memory["reason"] for memory in shown["left_out"]] == [
        "about tools that this project does not use"
    ]


def test_a_trigger_fires_once_and_again_after_compaction(bare):
    memory = bare.save("Sign every commit", commands=["git commit"])
    assert bare.shell("git status; echo 'git commit'") == ""
    assert f"#{memory} " in bare.shell("cd api && git -C . commit -m x")
    assert "Sign" not in bare.shell("git commit -m y")
    bare.event("start", source="compact")
    assert f"#{memory} " in bare.shell("git commit -m z")
    assert (
        bare.do("injections", limit=1)["results"][0]["items"][0]["reason"]
        == "command trigger `git commit`"
    )


def test_paths_count_from_the_root_however_they_are_spelt(bare, world):
    bare.save("Migrations are append-only", files=["db/migrations/**"])
    git(world.shop, "commit", "--allow-empty", "-m", "first")
    git(world.shop, "worktree", "add", ".claude/worktrees/a")
    (world.home / "link").symlink_to(world.shop)
    spellings = [
        {"paths": ["db/migrations/1.sql"]},
        {"paths": [r"db\migrations\1.sql"]},
        {"paths": [f"{world.home}/link/src/../db/migrations/1.sql"]},
        {"paths": [f"{world.shop}/.claude/worktrees/a/db/migrations/1.sql"]},
        {"paths": ["migrations/1.sql"], "folder": str(world.shop / "db")},
    ]
    for number, spelling in enumerate(spellings):
        assert "append-only" in bare.call("Read", f"s{number}", **spelling), spelling
    assert "append-only" in bare.shell("cd db && cat migrations/1.sql", session="shell")
    for path in ("old/db/migrations/1.sql", f"{world.home}/other/db/migrations/1.sql"):
        assert bare.call("Read", "last", paths=[path]) == ""


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("Run `pnpm build` with the cache off", {"command": "pnpm run build"}),
        ("Never use npm here", {"command": "npm install zod"}),
        ("ก่อนคอมมิตให้ตรวจการสะกดคำ", {"command": "git commit -m x"}),
        ("Prices in src/money.py are in satang", {"file": "src/money.py"}),
    ],
)
def test_triggers_are_derived_from_the_text(days, text, call):
    memory = days.save(text)
    [found] = days.do("try_call", **call)["results"]
    assert found["id"] == memory and found["reason"].startswith("derived")
    assert found["commands"] == found["files"] == []
    assert not days.do("try_call", command="ls -la docs/")["results"]


def test_three_a_call_and_the_most_specific_first(days):
    for number in range(4):
        days.save(f"General point {number}", files=["*.py"])
    exact = days.save("About this very file", files=["src/pay.py"])
    tried = days.do("try_call", file="src/pay.py")
    assert [tried["results"][0]["id"], len(tried["results"]), len(tried["left_out"])] == [
        exact,
        3,
        2,
    ]


@pytest.mark.parametrize(
    "lists",
    [{"files": [glob]} for glob in ("**", "src/[a", "", "**/*")]
    + [{"commands": [pattern]} for pattern in ("*", "echo 'open", " ")],
)
def test_a_useless_trigger_is_refused(days, lists):
    with pytest.raises(InvalidInput, match="pattern"):
        days.save("Anything", **lists)
    assert days.do("listing")["total"] == 0


def test_odd_commands_match_nothing(bare):
    bare.save("Sign every commit", commands=["git commit"])
    document = "cat > f <<'END'\n" + "git commit -m x\n" * 60_000 + "END\n"
    for command in (document, "((( '", "$(" * 5000, "\0", "a | " * 20_000):
        assert bare.shell(command) == ""
    assert "Sign" in bare.shell(f"{document}git commit")


def test_triggers_travel_and_are_erased(world):
    saved = world.cli(
        "remember",
        "Mind it",
        "--command",
        "zebractl up",
        "--file",
        "okapi/**",
        "--forbid",
        "quaggactl",
    )
    path = world.cli("export", "--output", world.home / "all.json")["path"]
    other = {"JAMWAI_HOME": str(world.home / "other")}
    world.cli("import", path, **other)
    [copy] = world.cli("explain", "--file", "okapi/a", **other)["results"]
    assert [copy["commands"], copy["forbids"]] == [["zebractl up"], ["quaggactl"]]
    assert world.cli("edit", saved["id"], "--clear", "forbids")["forbids"] == []
    world.cli("forget", saved["id"], "--erase")
    assert world.files_holding("zebractl", "okapi", "quaggactl") == []


def test_a_rule_files_scope_is_its_trigger(days, world):
    rules = world.shop / ".cursor/rules"
    rules.mkdir(parents=True)
    (rules / "e2e.mdc").write_text(
        "---\nglobs: e2e/**, *.{spec,cy}.ts\n---\n"
        "Never mock the database connection in these tests.\n"
    )
    (world.shop / "api").mkdir()
    (world.shop / "api/AGENTS.md").write_text("Every handler must check the tenant first.\n")
    (world.shop / "CLAUDE.md").write_text("@RULES.md\n")
    (world.shop / "RULES.md").write_text("Amounts are always whole numbers of satang.\n")
    assert {"api/AGENTS.md", "RULES.md"} <= set(days.do("bootstrap")["files"])
    for file, word in (("e2e/a.js", "mock"), ("src/a.cy.ts", "mock"), ("api/x.py", "tenant")):
        assert word in json.dumps(contents(days.do("try_call", file=file)))
    assert not days.do("try_call", file="src/a.ts")["results"]
    assert "only for e2e/**" in days.say("mock the database connection in the tests under src/")[0]
    shutil.rmtree(rules)
    days.do("bootstrap")
    assert not days.do("try_call", file="e2e/a.js")["results"]
