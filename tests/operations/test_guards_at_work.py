"""Ordinary work is not stopped by a guard, and does not hide a break from one."""

import time

import pytest

from testing.agent import Agent, committed, sh

OLD = "db/1.sql"
FILES = {OLD: "create\n", "src/app.js": "run()\n", "src/old.js": "console.log(0)\na\nb\nc\n"}
PROTECT = {"rule": "protect", "patterns": ["db/**"], "only": "existing"}
NO_LOG = {"rule": "forbid_text", "patterns": [r"console\.log"]}
NOT_ON_MAIN = {"rule": "forbid", "patterns": ["git commit", "git push"], "branches": ["main"]}
PREFIXED = {"rule": "require_text", "patterns": ["^fix: "], "at": ["git commit"]}
NO_CREDIT = {"rule": "forbid_text", "patterns": ["Co-Authored-By"], "at": ["git commit"]}
ADD_LOG = "echo 'console.log(1)' >> src/app.js"


@pytest.fixture
def guarded(days, world):
    committed(world.shop, FILES)

    def agent_under(guard):
        days.save("Never use console.log, and keep the other rules", guards=[guard])
        agent = Agent(days)
        agent.prompt()
        return agent

    return agent_under


def edit(agent, name, old, new):
    path = agent.folder / name
    given = {"file_path": str(path), "old_string": old, "new_string": new}
    return agent.call("Edit", given, lambda: path.write_text(path.read_text().replace(old, new)))


@pytest.mark.parametrize(
    ("guard", "passing", "stopped"),
    [
        (
            NOT_ON_MAIN,
            [
                "git worktree add .trees/a -b a && cd .trees/a && git commit -m a",
                "cd $(mktemp -d) && git init && git commit -m a",
            ],
            [
                "git switch -c a && git checkout - && git commit -m a",
                "git checkout gone.txt && git checkout --ours a && git commit -m a",
                "git worktree add ../a -b a && git commit -m a",
                'git push -u origin "$(git branch --show-current)"',
                "b=1; git push origin $(git rev-parse --abbrev-ref HEAD)",
            ],
        ),
        (
            {"rule": "protect", "patterns": ["db/**"], "only": "new"},
            ["sed -i s/a/b/ db/*.sql", "rm -f db/2.sql", "mv db/2.sql src/", "rsync -n a db/2.sql"],
            ["touch db/2.sql", f"mv {OLD} db/2.sql"],
        ),
        (PROTECT, [f"git rm -n {OLD}"], ["cd db && find . -size 0 -delete"]),
        (
            {"rule": "require", "patterns": ["make test"]},
            ["if make test; then git commit -m a; fi", "git commit --dry-run"],
            ["if make test; then echo a; else git commit -m a; fi"],
        ),
        (
            PREFIXED,
            [
                "git commit -m \"Merge branch 'main' into a\"",
                r"printf '%s: %s\n\n' fix a > m; git commit -F m",
                "git commit --amend --no-edit --trailer 'Refs: 1'",
                "git commit -m 'fixup! an old subject'",
                "git commit -F credit.txt",
            ],
            ["echo a > m; echo 'fix: a' >> m; git commit -F m", "git commit -m a --trailer b:c"],
        ),
        (
            NO_CREDIT,
            ["echo a > credit.txt; git commit -F credit.txt", "cp src/app.js ~ && git commit -m a"],
            [
                "echo a > m; echo Co-Authored-By >> m; git commit -F m",
                'git commit -m "$(cat credit.txt)"',
                "git commit -F - < credit.txt",
                "cat credit.txt | git commit -F -",
                "git commit --amend --no-edit --trailer 'Co-Authored-By: a'",
            ],
        ),
    ],
)
def test_lines_as_agents_write_them(guarded, guard, passing, stopped):
    agent = guarded(guard)
    (agent.folder / "credit.txt").write_text("\nfix: a\n\nCo-Authored-By: a\n")
    assert [line for line in (*passing, *stopped) if agent.shell(line)] == stopped


def test_a_line_that_is_moved_or_indented_is_not_new(guarded, world):
    agent = guarded(NO_LOG)
    assert not edit(agent, "src/old.js", "console", "  console")
    assert not agent.write("src/old.js", "a\nb\nc\n\tconsole.log(0)\n") and not agent.stop()
    world.cli("share", "1")
    assert world.api().check()["results"] == []
    sh(world.shop, "echo 'console.log(0)' >> src/old.js")
    assert [row["line"] for row in world.api().check()["results"]] == [5]


def test_to_state_a_rule_is_not_to_break_it(guarded, world):
    guarded(NO_LOG)
    world.cli("share", "1")
    world.api().publish()
    assert world.api().check()["results"] == []
    sh(world.shop, "echo 'console.log(1)' >> AGENTS.md")
    assert [row["path"] for row in world.api().check()["results"]] == ["AGENTS.md"]


@pytest.mark.parametrize("beside", ["git stash list", "git reset -q", f"git restore {OLD}"])
def test_a_git_command_that_brings_nothing_hides_no_change(guarded, beside):
    agent = guarded(NO_LOG)
    (agent.folder / "tidy.sh").write_text(ADD_LOG)
    assert not agent.run(f"{beside}; sh tidy.sh")
    assert "src/app.js:2" in agent.stop()


def test_a_rename_hides_no_line(guarded):
    agent = guarded(NO_LOG)
    agent.script(ADD_LOG)
    assert not agent.run("git mv src/app.js src/new.js")
    assert "src/new.js:2" in agent.stop()


def test_a_line_may_put_a_file_right_and_commit_it(guarded):
    agent = guarded(NO_LOG)
    agent.script(ADD_LOG)
    assert agent.shell("echo a >> src/app.js && git commit -am a")
    assert not agent.run("sed -i /console/d src/app.js && git commit --allow-empty -am a")
    assert not agent.stop()


def test_a_change_may_be_undone_by_an_edit_or_with_its_folder(guarded):
    agent = guarded(PROTECT)
    agent.script(f"echo alter >> {OLD}")
    assert edit(agent, OLD, "alter", "drop")
    assert not edit(agent, OLD, "alter\n", "") and not agent.stop()
    agent.script(f"echo alter >> {OLD}")
    sh(agent.folder, "sleep 0.02; echo mine > db/2.sql; git add db/2.sql")
    assert agent.shell("git restore db/")
    sh(agent.folder, "git rm -qf db/2.sql")
    assert not agent.run("git restore db/") and not agent.stop()


def test_a_guard_added_in_mid_turn_does_not_blame_earlier_work(guarded, days):
    agent = guarded({"rule": "require", "patterns": ["make test"], "files": ["src/**"]})
    sh(agent.folder, f"echo mine >> {OLD}")
    agent.script("true")
    days.save("Migrations are append-only", guards=[PROTECT])
    agent.script(f"touch {OLD}")
    assert not agent.stop()


def test_files_that_are_left_out_are_in_no_short_list(guarded, world):
    """A release that knows only the short lists would pass over the `!`, and stop more."""
    agent = guarded({"rule": "protect", "patterns": ["src/**", "!src/app.js"]})
    world.cli("share", "1")
    assert "protects" not in sh(world.shop, "cat .jamwai/memories/*")
    assert agent.shell("touch src/old.js") and not agent.shell("touch src/app.js")


def test_a_turn_whose_prompt_was_queued_is_checked_too(guarded):
    """Such a prompt comes so soon that it may be a stop hook's reason, and it is held."""
    agent = guarded(PROTECT)
    agent.traits["relays_stop_hooks"] = True
    assert not agent.stop()
    agent.prompt("and then tidy up")
    agent.script(f"echo alter >> {OLD}")
    assert OLD in agent.stop()
    agent.notices.clear()
    assert not agent.stop(continued=True) and "still broken" in agent.notices[0]


@pytest.mark.parametrize(
    "at", [["commit", "stop"], ["before git commit", "Done"], ["on commit", "end of the turn"]]
)
def test_a_moment_may_be_named_as_people_say_it(guarded, at):
    agent = guarded({"rule": "require", "patterns": ["make test"], "at": at})
    agent.write("src/app.js", "a\n")
    assert agent.shell("git commit -am a")
    agent.write("src/app.js", "b\n")
    assert agent.stop()


def test_git_says_which_branch_a_name_leads_to(guarded):
    agent = guarded(NOT_ON_MAIN)
    sh(agent.folder, "git branch src; git switch -qc a")
    assert agent.shell("git checkout - && git commit -m a")
    sh(agent.folder, "git switch -q main")
    assert not agent.shell("git switch - && git commit -m a")
    assert not agent.shell("git checkout src && git commit -m a")
    assert agent.shell("git checkout db && git commit -m a")


@pytest.mark.parametrize("branch", ["origin/main", "refs/heads/main", "{main,master}"])
def test_a_branch_may_be_named_as_git_shows_it(guarded, branch):
    agent = guarded({**NOT_ON_MAIN, "branches": [branch]})
    assert agent.shell("git push") and not agent.shell("git push origin a")


@pytest.mark.parametrize(
    ("rule", "barred", "other", "is_advised"),
    [
        ("Use `docker compose`, not docker-compose", "docker-compose", "docker compose up", True),
        ("python3, never python", "python", "python3 a.py", True),
        ("ห้ามใช้ python ตรง ๆ: ใช้ python3", "python", "python3 a.py", True),
        ("No bare pip. Run `python -m pip`", "pip install", "python3 -m pip install a", True),
        ("Never use pip3 or pip", "pip install", "pip3 install a", False),
        ("ห้ามใช้ pip3 หรือ pip", "pip install", "pip3 install a", False),
        ("Use docker run, not docker-compose", "docker-compose", "docker compose up", False),
        ("Use uv, not pip", "pip install", "python -m pip install a", False),
    ],
)
def test_a_rule_about_a_programs_name_spares_the_name_it_advises(
    days, rule, barred, other, is_advised
):
    days.save(rule, forbids=[barred])
    agent = Agent(days)
    assert agent.shell(barred) and bool(agent.shell(other)) != is_advised


def test_a_check_that_is_only_a_condition_has_not_passed(guarded):
    agent = guarded({"rule": "require", "patterns": ["make test"]})
    agent.shell("if make test; then echo good; else echo bad; fi")
    assert "unknown" in agent.shell("git commit -m a")


def test_a_line_that_was_left_is_not_raised_with_each_edit_of_its_file(guarded):
    agent = guarded(NO_LOG)
    agent.script(ADD_LOG)
    assert agent.stop() and not agent.stop(continued=True)
    agent.prompt()
    agent.script("echo a >> src/app.js")
    assert not agent.stop()
    agent.script("echo 'console.log(2)' >> src/app.js")
    assert agent.stop()


def test_a_refusal_does_not_have_the_user_lift_a_guard_that_only_asks(guarded, days):
    agent = guarded({"rule": "forbid", "patterns": ["git commit"], "ask": True})
    days.save("Prefix each message", guards=[PREFIXED])
    assert agent.shell("git commit -m a").endswith("“allow #2”.")


IN_SOURCE = {**NO_LOG, "files": ["src/**"]}
BLOCK = "a\nconsole.log(5)\nb\n"


def checked(world, **options):
    return [(row["path"], row["line"]) for row in world.api().check(**options)["results"]]


@pytest.mark.parametrize(
    ("line", "is_new"),
    [
        ("head -1 src/old.js >> src/app.js; sed -i 1d src/old.js", False),
        ("head -1 src/old.js >> src/app.js; rm src/old.js", False),
        ("head -1 src/old.js >> src/app.js", True),
        ("head -1 src/old.js | tee -a src/app.js src/b.js; rm src/old.js", True),
        ("cat seed.js >> src/app.js; rm seed.js", True),
    ],
)
def test_a_line_that_moves_among_the_guarded_files_is_not_new(guarded, world, days, line, is_new):
    agent = guarded(IN_SOURCE)
    world.cli("share", "1")
    committed(world.shop, {"seed.js": "console.log(9)\n"})
    days.time = time.time()
    before = days.do("audit")["results"][0]["broken"]
    agent.script(line)
    assert bool(agent.shell("git commit -am a")) == bool(agent.stop()) == is_new
    assert bool(checked(world)) == is_new
    sh(world.shop, "git add -A; git commit -qm a")
    assert days.do("audit")["results"][0]["broken"] - before == is_new


def test_an_edit_may_move_a_line_in_either_order(guarded, world):
    committed(world.shop, {"src/block.js": BLOCK})
    agent = guarded(IN_SOURCE)
    assert agent.write("src/b.js", "console.log(0)\n")
    assert not edit(agent, "src/old.js", "console.log(0)\n", "")
    assert not agent.write("src/b.js", "console.log(0)\n")
    assert agent.write("src/c.js", "console.log(0)\n")
    assert agent.write("src/c.js", BLOCK.replace("a\n", "z\n"))
    assert not agent.write("src/c.js", BLOCK)
    assert "src/c.js:2" in agent.shell("git commit -am a")
    assert not agent.write("src/block.js", "") and not agent.stop()


def test_what_an_earlier_turn_committed_is_settled(guarded):
    agent = guarded(IN_SOURCE)
    agent.script(f"sed -i 1d src/old.js; {ADD_LOG}; git commit -qam a")
    assert agent.stop()
    agent.prompt()
    agent.script("echo a >> src/app.js")
    assert not agent.shell("git commit -am a")
    assert agent.write("src/b.js", "console.log(0)\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp874"])
def test_a_file_is_read_as_it_was_saved(guarded, world, encoding):
    agent = guarded({"rule": "forbid_text", "patterns": ["^แก้ทีหลัง$"], "files": ["src/**"]})
    world.cli("share", "1")
    old = "แก้ทีหลัง\r\nสวัสดีครับ วันนี้อากาศดี\r\n"
    (path := world.shop / "src/a.txt").write_bytes(old.encode(encoding))
    committed(world.shop, {})

    def save(text):
        agent.call(
            "Bash", {"command": "./tidy.sh"}, lambda: path.write_bytes(text.encode(encoding))
        )

    assert not agent.call("Write", {"file_path": str(path), "content": old})
    save(f"{old}ลาก่อน\r\n")
    assert not agent.stop() and checked(world) == []
    save(old * 2)
    assert "src/a.txt:3" in agent.stop() and checked(world) == [("src/a.txt", 3)]
    sh(world.shop, "git add -A")
    assert checked(world, staged=True) == [("src/a.txt", 3)]
    sh(world.shop, "git commit -qm a; cp src/a.txt src/b.txt")
    assert checked(world, since="HEAD~") == [("src/a.txt", 3)]
    assert checked(world) == [("src/b.txt", 1), ("src/b.txt", 3)]


def test_check_says_that_a_binary_file_was_not_read(guarded, world):
    guarded(IN_SOURCE)
    world.cli("share", "1")
    sh(world.shop, r"printf '\211PNG\0\0\0\1' | tee a.png src/a.png > src/b.png; git add src/a.png")
    [warning] = world.api().check()["warnings"]
    assert warning["path"] == "src/a.png" and warning["message"].endswith(": 2)")


TESTED = {"rule": "require", "patterns": ["make test"]}
DOCUMENTED = {"rule": "require_change", "patterns": ["db/**"], "files": ["src/**"]}


@pytest.mark.parametrize("adding", ["git add src '*.sql'", "git diff --name-only | xargs git add"])
def test_two_files_that_are_committed_together_keep_the_rule_for_that_turn(guarded, adding):
    agent = guarded({**DOCUMENTED, "at": ["git commit", "done"]})
    agent.script(f"echo a | tee -a src/app.js {OLD}; git add src")
    assert not agent.run(f"{adding} && git commit -qm a") and not agent.stop()
    agent.prompt()
    agent.script("echo b >> src/app.js")
    assert agent.stop()


@pytest.mark.parametrize(
    "lines",
    [
        ["git merge -q --no-ff --no-commit other && sh -c :", "git commit -qm a"],
        ["git switch -q other && echo a >> src/app.js && git commit -qa --amend --no-edit"],
    ],
)
def test_another_branchs_work_is_not_the_agents_for_being_committed_again(guarded, lines):
    agent = guarded(PROTECT)
    sh(agent.folder, f"git switch -qc other; echo a >> {OLD}; git commit -qam a; git switch -q -")
    assert not any(map(agent.run, lines)) and not agent.stop()


def test_gits_own_files_and_ignored_ones_void_no_pass(guarded, world):
    committed(world.shop, {".gitignore": "dist/\n"})
    agent = guarded(TESTED)
    agent.write("src/app.js", "a\n")
    agent.shell("make test")
    agent.run("echo a > .git/MESSAGE")
    assert not agent.shell("rm -rf dist .git/index.lock /nowhere/a && git commit -aF .git/MESSAGE")
    assert agent.shell("rm -rf db && git commit -am a")


def test_a_run_with_the_changes_stashed_is_no_pass(guarded):
    agent = guarded(TESTED)
    agent.write("src/app.js", "a\n")
    agent.shell("git stash && make test && git stash pop")
    assert agent.shell("git commit -am a")
