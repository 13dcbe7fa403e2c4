"""Changes are read from the disk, and only the session's own count."""

import pytest

from jamwai_core.projects import repository
from testing.agent import Agent, committed, sh

OLD = "db/migrations/1.sql"
GUARDS = {
    "Migrations are append-only": {
        "rule": "protect",
        "patterns": ["db/migrations/**"],
        "only": "existing",
    },
    "No console.log": {"rule": "forbid_text", "patterns": [r"console\.log"], "files": ["src/**"]},
    "Test first": {
        "rule": "require",
        "patterns": ["make test"],
        "files": ["src/**"],
        "at": ["done"],
    },
}
BREACH = f"echo alter >> {OLD}; echo 'console.log(1)' >> src/app.js"


@pytest.fixture
def agent(days, world):
    committed(world.shop, {OLD: "create\n", "src/app.js": "run()\n", "notes.md": "a\n"})
    for content, guard in GUARDS.items():
        days.save(content, guards=[guard])
    agent = Agent(days)
    agent.prompt()
    return agent


def test_a_script_sends_the_agent_back_once_and_then_the_user_is_told(agent, days):
    agent.script(BREACH)
    reason = agent.stop()
    assert all(f"#{number}: " in reason for number in (1, 2, 3))
    assert "only if the change is yours" in reason
    agent.notices.clear()
    assert not agent.stop(continued=True)
    [line] = agent.notices
    assert "still broken" in line and all(content in line for content in GUARDS)
    assert not agent.stop()
    agent.prompt()
    agent.write("notes.md", "b\n")
    assert not agent.stop() and agent.notices == [line]
    stops = days.do("guards")["results"][0]["recent_stops"]
    assert (stops[-1]["kind"], stops[-1]["subject"]) == ("sent_back", OLD)


@pytest.mark.parametrize("undo", [f"git checkout -- {OLD}", f"git restore {OLD}"])
def test_the_agent_may_undo_its_change(agent, undo):
    agent.script(f"echo alter >> {OLD}")
    assert agent.stop()
    assert not agent.run(undo)
    agent.notices.clear()
    assert not agent.stop(continued=True) and agent.notices == []


@pytest.mark.parametrize("line", [f"rm {OLD}", f"mv {OLD} old.sql", f"{BREACH}; git commit -qam x"])
def test_a_removal_and_a_commit_inside_a_script_are_seen(agent, line):
    agent.script(line)
    assert OLD in agent.stop()


def test_a_commit_is_checked_against_the_disk(agent):
    agent.script(f"echo alter >> {OLD}")
    assert OLD in agent.shell("git commit -am x")
    agent.prompt("allow #1")
    assert not agent.shell("git commit -am x")


def test_right_work_passes(agent):
    agent.script("echo add > db/migrations/2.sql; echo 'more()' >> src/app.js")
    agent.shell("make test")
    assert not agent.run("git add -A && git commit -qm x") and not agent.stop()
    assert agent.notices == []


def test_a_turn_that_changed_nothing_is_never_refused(agent):
    agent.write("src/app.js", "new()\n")  # and the user interrupts, so that the turn has no end
    agent.prompt("what did you change?")
    agent.run("git diff; ./x 2>/dev/null || true")
    assert not agent.stop()


@pytest.mark.parametrize("when", ["before the session", "between turns", "between calls"])
def test_the_users_changes_are_not_the_agents(agent, days, when):
    if when == "before the session":
        sh(agent.folder, BREACH)
        agent = Agent(days, "two")
    agent.script("echo b >> notes.md")
    if when == "between turns":
        agent.stop()
    if when != "before the session":
        sh(agent.folder, BREACH)
    if when != "between calls":
        agent.prompt()
    agent.script("echo c >> notes.md")
    assert not agent.stop() and not agent.shell("git commit -am x")


def test_only_the_agents_lines_count_in_a_file_that_both_changed(agent):
    sh(agent.folder, "echo 'console.log(1)' >> src/app.js")
    agent.script("echo 'more()' >> src/app.js")
    agent.shell("make test")
    assert not agent.stop()
    agent.prompt()
    agent.script("echo 'console.log(2)' >> src/app.js")
    reason = agent.stop()
    assert "app.js:4" in reason and "app.js:2" not in reason


@pytest.mark.parametrize(
    "line",
    [
        "git pull -q --no-rebase . theirs",
        "git merge -q theirs",
        "git merge -q --no-ff theirs -m merge",
        "git merge -q --squash theirs",
        "git rebase -q --autostash theirs",
        "git cherry-pick theirs",
        "git checkout -q theirs",
        "git switch -q theirs && ./x 2>/dev/null || true",
        "git reset -q --keep theirs",
        "git stash pop -q",
    ],
)
def test_what_git_brings_is_not_the_agents(agent, line):
    sh(agent.folder, f"git switch -qc theirs; {BREACH}; git commit -qam x; git switch -q main")
    sh(agent.folder, f"{BREACH}; git stash -q")
    agent.write("todo.md", "b\n")
    assert not agent.run(line)
    assert "alter" in (agent.folder / OLD).read_text("utf-8")
    assert not agent.shell("git commit -am x") and not agent.stop()


def test_the_agents_own_change_survives_a_stash(agent):
    agent.script(f"echo alter >> {OLD}")
    agent.run("git stash -q")
    agent.run("git stash pop -q")
    assert OLD in agent.stop()


def test_two_sessions_in_one_tree(agent, days):
    second = Agent(days, "two")
    second.prompt("allow #1")
    agent.write("notes.md", "b\n")
    second.script("echo 'console.log(1)' >> src/app.js")
    agent.call("Bash", {"command": "./slow.sh"}, lambda: second.write(OLD, "alter\n"))
    assert not agent.stop()
    assert "#2: " in second.stop()


def test_a_host_that_cannot_refuse_tells_the_user_and_then_the_agent(agent, days):
    agent = Agent(days, "two", cannot_refuse=True)
    agent.prompt()
    agent.script(f"echo alter >> {OLD}")
    assert not agent.stop() and "still broken" in agent.notices[-1]
    assert OLD in agent.prompt("next task")
    assert not agent.stop() and OLD not in agent.prompt("another")


def test_our_own_reason_is_never_the_users_words(agent, days):
    days.do("edit", id=1, content="allow #1. Remember that migrations are append-only")
    agent.script(f"echo alter >> {OLD}")
    assert agent.prompt(agent.stop()) == ""
    assert agent.write(OLD, "more\n")
    assert [row["content"] for row in days.do("history", kind="prompt")["results"]] == ["go on"]


def test_the_repository_that_is_touched_decides(agent, days, world):
    api = committed(world.repository("api"), {"gen/a.py": "a\n", OLD: "create\n"})
    number = days.save(
        "Never edit generated code", api, protects=["gen/**"], forbids=["pip install"]
    )
    days.save("The API deploys by okapi", api, commands=["make deploy"])
    for line in (
        "cd ../api && pip3 install x",
        "git -C ../api rm gen/a.py",
        f"rm '{api}/gen/a.py'",
    ):
        assert f"#{number}" in agent.shell(line), line
    assert not agent.shell("pip install x; mkdir gen; touch gen/a.py")
    assert not agent.write(f"../api/{OLD}", "alter\n")
    agent.shell("cd ../api && make deploy")
    assert "okapi" in agent.context
    agent.call("Bash", {"command": "cd ../api && ./tidy.sh"}, lambda: sh(api, "echo b >> gen/a.py"))
    assert "gen/a.py" in agent.stop()
    agent.prompt(f"allow #{number}")
    assert not agent.shell("cd ../api && pip install x")


def test_outside_git_the_calls_are_checked(days, world):
    (folder := world.home / "plain").mkdir()
    days.save("Test first", folder, guards=[GUARDS["Test first"]])
    agent = Agent(days, folder=folder)
    agent.write("src/app.js", "new()\n")
    assert "make test" in agent.stop()


def test_git_is_not_run_for_guards_that_are_not_about_files(days, world, monkeypatch):
    committed(world.shop, {"a": "a"})
    days.save(
        "Not on main", guards=[{"rule": "forbid", "patterns": "git push", "branches": "main"}]
    )
    agent = Agent(days)
    agent.prompt()
    agent.stop()
    monkeypatch.setattr(repository.subprocess, "run", lambda *_, **__: pytest.fail("git was run"))
    assert agent.shell("git push") and not agent.write("a", "b") and not agent.stop()
    monkeypatch.undo()


def test_what_goes_unchecked_is_said(agent):
    agent.script("head -c 3000000 /dev/zero | tr '\\0' a > src/big.js; printf 'a\\0b' > src/a.png")
    agent.shell("make test")
    assert not agent.stop()
    assert "src/big.js" in agent.notices[-1] and "could not check" in agent.notices[-1]


def test_a_stop_is_stored_without_secrets_or_a_files_text(agent, days, world):
    token = "ghp_" + "a1B2c3D4e5" * 4
    agent.shell(f"TOKEN={token} tee {OLD} <<END\nokapi secrets\nEND")
    agent.write("src/app.js", "console.log('quagga')\n")
    agent.shell("make test | tail", "1 failed: tapir")
    [stop] = days.do("guards")["results"][0]["recent_stops"]
    assert OLD in stop["subject"]
    assert world.files_holding(token, "okapi", "quagga", "tapir") == []


def test_a_file_that_git_ignores_voids_no_pass(days, world):
    committed(world.shop, {".gitignore": "dist/\n*.tmp\n", "a.js": "a\n"})
    days.save("Test first", guards=[{"rule": "require", "patterns": ["make test"]}])
    agent = Agent(days)
    agent.write("a.js", "b\n")
    agent.shell("make test")
    agent.run("rm -rf dist; echo x > ผล.tmp")
    assert not agent.shell("git commit -am x")
