"""`check`, `audit` and `publish`: the same guards, beyond the session."""

import json
import os
import random
import subprocess
import sys
import time

import pytest
import yaml

from jamwai_core.errors import InvalidInput
from testing.agent import Agent, committed, sh
from testing.world import ROOT

OLD = "db/1.sql"
FILES = {OLD: "create\n", "src/app.js": "console.log(0)\n", "src/cli.js": "a\n", "docs/a.md": "a\n"}
RULES = {
    "migrations": {"rule": "protect", "patterns": ["db/**"], "only": "existing"},
    "logging": {"rule": "forbid_text", "patterns": [r"console\.log"], "files": ["src/**"]},
    "docs": {"rule": "require_change", "patterns": ["docs/**"], "files": ["src/cli.js"]},
    "messages": {"rule": "require_text", "patterns": ["^(feat|fix|chore)"], "at": ["git commit"]},
    "tests": {"rule": "require", "patterns": ["make test"], "at": ["git push"]},
}


def shared(name, *guards):
    front = yaml.safe_dump({"guards": list(guards)})
    return {f".jamwai/memories/{name}.md": f"---\n{front}---\nThe rule on {name}\n"}


@pytest.fixture
def shop(world):
    files = {name: text for rule in RULES.items() for name, text in shared(*rule).items()}
    return committed(world.shop, {**FILES, **files})


def places(world, kind="results", **options):
    return [(row["rule"], row["path"], row["line"]) for row in world.api().check(**options)[kind]]


def test_the_command_prints_places_and_writes_nothing(world, shop):
    assert world.run("jamwai", "check").returncode == 0
    sh(shop, f"echo x >> {OLD}; printf 'a\\nconsole.log(1)\\n' > 'src/a, ก.js'; touch src/cli.js")
    state = "find . -type f -printf '%p %T@\\n'; ls -R .."
    before = sh(shop, state)
    done = world.run("jamwai", "check", folder=shop / "src", GITHUB_ACTIONS="true")
    assert done.returncode == 1 and sh(shop, state) == before and not world.data.exists()
    lines = done.stdout.splitlines()
    assert lines[0].startswith("a, ก.js:2: The rule on logging")
    assert lines[1].startswith("::error file=src/a%2C ก.js,line=2,")
    assert lines[2].startswith(f"../{OLD}:1: The rule on migrations") and len(lines) == 4
    assert "Jamwai-Allow: logging.md" in done.stderr
    assert "กฎนี้หยุด" in world.run("jamwai", "check", LC_ALL="th_TH.UTF-8").stdout
    assert json.loads(world.run("jamwai", "check", "--json").stdout) == world.api().check()
    assert places(world, staged=True) == []


def test_a_message_and_a_branch(world, shop):
    (shop / ".jamwai/memories/main.md").write_text(
        "---\nguards:\n- {rule: forbid, patterns: [git commit], branches: [main]}\n---\nBranch\n"
    )
    (path := world.home / "message").write_text("feat: a\n# fix: a comment\n")
    assert places(world) == places(world, staged=True) == []
    assert places(world, message_file=path) == [("forbid", str(path), 1)]
    sh(shop, f"git switch -qc topic; echo x >> {OLD}; git add db")
    assert places(world, message_file=path) == []
    path.write_bytes("# feat: a comment\r\nadded it\r\n".encode("utf-16"))
    assert [row[0] for row in places(world, message_file=path, staged=True)] == [
        "require_text",
        "protect",
    ]
    path.write_text("fix: a typo\n\nJamwai-Allow: migrations.md\n")
    assert places(world, message_file=path, staged=True) == []
    assert len(places(world, "excused", message_file=path, staged=True)) == 1


def test_since_uses_the_guards_of_the_base(world, shop):
    sh(shop, "git switch -qc topic; echo 'console.log(1)' >> src/app.js; git commit -qam 'fix: a'")
    sh(shop, "git checkout main src; echo b >> src/cli.js; git commit -qam 'fix: b'")
    sh(shop, "echo b >> docs/a.md; git commit -qam 'fix: c'")
    sh(shop, f"git switch -q main; echo x >> {OLD}; git commit -qam theirs; git switch -q topic")
    assert places(world, since="main") == []
    sh(shop, "git merge -q main -m Merge")
    assert places(world, since="main") == []
    sh(shop, f"git rm -q .jamwai/memories/migrations.md; echo y >> {OLD}; git commit -qam oops")
    assert [row[0] for row in places(world, since="main")] == ["require_text", "protect"]
    [warning] = world.api().check(since="main")["warnings"]
    assert warning["path"].endswith("migrations.md") and "weakens" in warning["message"]


def test_a_trailer_excuses_only_its_own_commit_and_rule(world, shop):
    trailer = "--trailer 'Jamwai-Allow: .jamwai/memories/logging.md'"
    sh(shop, "git switch -qc topic; echo 'console.log(1)' >> src/app.js")
    sh(shop, f"git commit -qam 'fix: a' {trailer}; echo b >> src/app.js; git commit -qam 'fix: b'")
    done = world.run("jamwai", "check", "--since", "main")
    assert done.returncode == 0 and "src/app.js:2: note: excused" in done.stdout
    sh(shop, "echo 'console.log(2)' >> src/app.js; git commit -qam 'fix: c'")
    sh(shop, f"echo x >> {OLD}; git commit -qam 'fix: d' {trailer}")
    assert places(world, since="main") == [("forbid_text", "src/app.js", 4), ("protect", OLD, 1)]


def test_a_merge_brings_no_break(world, shop):
    sh(shop, f"git switch -qc topic; echo x >> {OLD}; git commit -qam a; git switch -q main")
    sh(shop, "git merge -q --no-ff --no-commit topic")
    (path := world.home / "message").write_text("Merge topic\n")
    assert places(world) == places(world, staged=True, message_file=path) == []


def test_a_guard_that_asks_only_warns(world):
    committed(world.shop, shared("ci", {"rule": "protect", "patterns": ["ci/**"], "ask": True}))
    sh(world.shop, "mkdir ci; touch ci/a")
    done = world.run("jamwai", "check")
    assert done.returncode == 0 and "ci/a:1: warning: " in done.stdout


def test_what_cannot_be_checked_is_never_a_pass(world, shop):
    sh(shop, f"git switch -qc topic; echo x >> {OLD}; git commit -qam 'fix: a'")
    sh(shop, "git commit -q --allow-empty -m 'fix: b'")
    sh(world.home, f"git clone -q --depth 1 'file://{shop}' shallow")
    clone = world.home / "shallow"
    assert "git fetch" in world.fails("check", "--since", "origin/main", folder=clone, status=2)
    sh(clone, "git fetch -q --depth 1 origin main:refs/remotes/origin/main")
    assert "--unshallow" in world.fails("check", "--since", "origin/main", folder=clone, status=2)
    assert "no commit `nope`" in world.fails("check", "--since", "nope", status=2)
    assert "no git repository" in world.fails("check", folder=world.home / "tmp", status=2)
    assert "missing" in world.fails("check", "--message-file", "missing", status=2)
    (shop / ".jamwai/memories/bad.md").write_text("---\nguards:\n- rule: protct\n---\nText\n")
    assert "bad.md" in world.fails("check", status=2)


def test_check_imports_only_the_packages_that_its_hook_installs(world, shop):
    sh(shop, "echo 'console.log(1)' >> src/app.js")
    code = (
        "import sys; known = set(sys.modules); from jamwai.cli import main; main._run(['check']);"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - known})"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=shop, capture_output=True, text=True)
    loaded = set(done.stdout.splitlines()[-1].split()) - set(sys.stdlib_module_names)
    foreign = {name for name in loaded if not name.startswith(("jamwai", "_", "cython"))}
    assert "re2" in foreign and {name for name in foreign if "mypyc" not in name} <= {
        "bracex", "chardet", "re2", "yaml", "tree_sitter", "tree_sitter_bash",
    }  # fmt: skip


@pytest.mark.long
def test_the_real_pre_commit(world, shop):
    sh(world.home, f"git clone -q '{ROOT}' jamwai")
    hooks = [{"id": "jamwai-check"}, {"id": "jamwai-message"}]
    revision = sh(world.home / "jamwai", "git rev-parse HEAD").strip()
    source = {"repo": str(world.home / "jamwai"), "rev": revision, "hooks": hooks}
    committed(shop, {".pre-commit-config.yaml": yaml.safe_dump({"repos": [source]})})
    sh(
        shop,
        f"'{sys.executable}' -m pre_commit install --install-hooks -t pre-commit -t commit-msg",
    )
    attempts = {
        "echo 'console.log(1)' >> src/app.js; git commit -am 'fix: a'": "The rule on logging",
        "git checkout .; echo b >> src/app.js; git commit -am 'did it'": "The rule on messages",
    }
    for line, cause in attempts.items():
        assert cause in sh(shop, f"({line}) 2>&1 || true")
    sh(shop, "git commit -am 'fix: b'")
    assert sh(shop, "git log -3 --format=%s").split("\n")[:2] == ["fix: b", "chore: begin"]


EDITS = [
    f"echo x >> {OLD}",
    f"rm -f {OLD}",
    "echo x > db/2.sql",
    "echo 'console.log(1)' >> src/app.js",
    "echo 'console.log(1)' > tool.js",
    "echo 'run()' >> src/app.js",
    "echo b >> src/cli.js",
    "echo b >> docs/a.md",
    "echo 'console.log(2)' > 'src/ใหม่ b.js'",
]


@pytest.mark.parametrize("seed", range(12))
def test_check_audit_and_the_hook_agree(days, world, shop, seed):
    chance, agent = random.Random(seed), Agent(days)
    days.time, message = time.time(), chance.choice(["fix: it", "did it"])
    before = {row["content"]: row["broken"] for row in days.do("audit")["results"]}
    agent.script("; ".join(chance.sample(EDITS, chance.randint(1, 4))))
    reason = agent.shell(f"git add -A && git commit -m '{message}'")
    (path := world.home / "message").write_text(message)
    sh(shop, "git add -A")
    staged = world.api().check(staged=True, message_file=path)["results"]
    sh(shop, f"git commit -qm '{message}'")
    audited = (row for row in days.do("audit")["results"] if row["broken"] > before[row["content"]])
    assert (
        {content for content in before if content in reason}
        == {row["content"] for row in staged}
        == {row["content"] for row in world.api().check(since="HEAD~")["results"]}
        == {row["content"] for row in audited}
    )


def test_an_audit(days, world):
    committed(world.shop, FILES)
    days.time, agent = time.time() - 20, Agent(days)
    agent.prompt("ช่วยแก้บั๊กนี้หน่อย")
    for line in ("make test", "make test | tail", "make test &", "make lint"):
        agent.write("src/app.js", line)
        agent.shell(line, "2 failed" if "tail" in line else "ok")
        agent.shell("git push")
    agent.run(f"echo x >> {OLD} && git commit -qam 'did it'")
    for name, guard in RULES.items():
        days.save(f"The rule on {name}", guards=[guard])
    assert agent.shell(f"rm {OLD}")
    rows = days.do("audit")["results"]
    figures = [[row[name] for name in ("applied", "broken", "stopped", "unknown")] for row in rows]
    assert (rows[0]["rule"], figures[0]) == ("require", [4, 2, 0, 1])
    by_rule = dict(zip((row["rule"] for row in rows), figures, strict=True))
    assert by_rule["protect"][1:] == [1, 1, 0] and by_rule["require_text"] == [2, 1, 0, 0]
    assert rows[0]["examples"][0]["subject"] == "git push"
    assert "ผิดกฎ 2 จาก 4 ครั้ง" in world.run("jamwai", "audit").stdout
    assert "broken 2 of 4 times" in days.event("command", name="audit", text="7 days")[0]
    assert "above 0" in world.fails("audit", "--days", "0")


def test_an_audit_takes_a_branch_as_a_whole(days, world):
    committed(world.shop, FILES)
    days.time = time.time()
    days.save("Docs follow", guards=[RULES["docs"]])
    steps = "echo b >> src/cli.js; git commit -qam a; echo b >> docs/a.md; git commit -qam b"
    sh(world.shop, f"git switch -qc a; {steps}; git switch -q main; git merge -q --no-ff a -m m")
    assert days.do("audit")["results"][0]["broken"] == 0
    sh(world.shop, steps)
    assert days.do("audit")["results"][0]["broken"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_publish_leaves_the_rest_of_the_file_alone(world, shop, encoding, end):
    world.api().remember("My own okapi")
    (real := shop / "docs/rules.md").write_bytes(start := f"# Café{end}Text".encode(encoding))
    real.chmod(0o664)
    (shop / "AGENTS.md").symlink_to("docs/rules.md")
    assert world.api().publish()["path"] == str(shop / "AGENTS.md")
    text = real.read_bytes().decode(encoding)
    assert real.read_bytes().startswith(start) and f"- The rule on docs{end}- The rule on l" in text
    assert "okapi" not in text and text.count("\n") == text.count(end)
    assert (shop / "AGENTS.md").is_symlink()
    assert os.name == "nt" or real.stat().st_mode & 0o777 == 0o664
    real.write_bytes(whole := f"{text}After{end}".encode(encoding))
    assert not world.api().publish()["changed"]
    (shop / ".jamwai/memories/tests.md").rename(aside := world.home / "tests.md")
    assert encoding == "utf-16" or places(world) == [("publish", "docs/rules.md", 4)]
    world.api().publish()
    assert "on tests" not in real.read_bytes().decode(encoding) and places(world) == []
    aside.rename(shop / ".jamwai/memories/tests.md")
    world.api().publish()
    assert real.read_bytes() == whole


def test_publish_refuses_what_would_lose_text(world, shop):
    (shop / ".jamwai/memories/odd.md").write_text("A rule\n<!-- jamwai:end -->\nmore\n")
    path = world.cli("publish", "RULES.md")["path"]
    assert not world.api().publish(path)["changed"] and places(world) == []
    sh(shop, "sed -i '/^<!-- jamwai:end/d' RULES.md; echo Mine >> RULES.md")
    with pytest.raises(InvalidInput, match="Nothing was changed"):
        world.api().publish(path)


def test_a_published_rule_is_not_given_or_learnt_again(days, world, shop):
    days.do("share", ids=[days.save("Invoices are rendered\nby zephyrpdf")])
    world.api().publish()
    assert "zephyrpdf" in days.event("start", "one", loads=[["GEMINI.md"]])[0]
    given = days.event("start", "two", loads=[["AGENTS.md"]])[0]
    given += days.say("how are invoices rendered?", "two", loads=[["AGENTS.md"]])[0]
    assert "zephyrpdf" not in given and "The rule on" not in given
    days.do("bootstrap")
    assert not any(row["source"] == "AGENTS.md" for row in days.do("listing")["results"])


def test_a_guard_that_could_never_match_fails_check_but_not_publish(world, shop):
    for name in ("a", "b"):
        (shop / f".jamwai/memories/{name}.md").write_text("---\nprotects: ^x.*$\n---\nKeep x\n")
    said = world.fails("check", status=2)
    assert "a.md has to be mended" in said and "regular expression" in said and "b.md" in said
    assert "regular expression. Write" not in world.run("jamwai", "check", LC_ALL="th_TH").stderr
    world.api().publish()
    assert "- Keep x" in (shop / "AGENTS.md").read_text()


def test_an_audit_honours_a_trailer_and_says_what_git_does_not_record(days, world, shop):
    committed(
        shop, shared("main", {"rule": "forbid", "patterns": "git commit", "branches": "main"})
    )
    days.time = time.time()
    for trailer in ("migrations.md", "logging.md"):
        sh(shop, f"echo x >> {OLD}; git commit -qam 'fix: a' --trailer 'Jamwai-Allow: {trailer}'")
    [row] = (row for row in days.do("audit")["results"] if row["rule"] == "protect")
    assert row["broken"] == 1
    assert "never applied; commits were not judged" in world.run("jamwai", "audit").stdout


def test_a_message_is_read_as_git_will_keep_it(world):
    ticket = {"rule": "require_text", "patterns": ["^#[0-9]+ "], "at": ["git commit"]}
    shop, path = committed(world.shop, shared("tickets", ticket)), world.home / "message"
    path.write_text("#12 Fix it\n")
    arguments = "jamwai", "check", "--message-file", str(path)
    assert world.run(*arguments, GIT_EDITOR=":").returncode == 0  # as with `git commit -m`
    assert world.run(*arguments, GIT_EDITOR="vi").returncode == 1
    sh(shop, "git config core.commentChar ';'")
    path.write_text("; A comment\n#12 Fix it\n")
    assert world.run(*arguments, GIT_EDITOR="vi").returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_untracked_files_are_read_as_git_would_stage_them(world, shop):
    (shop / "src" / os.fsdecode(b"\xa1.js")).write_text("console.log(1)\n")
    (shop / "src/link.js").symlink_to("app.js")
    untracked = places(world)
    sh(shop, "git add -A")
    assert len(untracked) == 1 and untracked == places(world, staged=True)
