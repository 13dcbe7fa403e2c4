"""Guards stop a forbidden call, and reminders have the agent save. No command here is ever run."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from jamwai_core.errors import InvalidInput
from jamwai_operations.events.reminders import REMINDER
from testing.guards import before
from testing.world import Days

STOPPED = """
npm install
npm install zod --save-dev
npm --prefix web install
/usr/local/bin/npm install
CI=1 npm install
env -u X CI=1 npm install
sudo -u app npm install
timeout -s KILL 60 npm install
echo zod | xargs -n 1 npm install
cd web && npm install
false || npm install
(cd web; npm install)
echo "$(npm install)"
echo `npm install`
bash -lc 'cd web && npm install'
eval "npm install"
if true; then npm install; fi
for one in a b; do npm install $one; done
"npm" 'install'
npm install > log 2>&1 &
git push --force
git -C api push origin main --force
git push >log --force
cat a.txt prod.env
echo x > db/migrations/1.sql
echo x >> ./db/migrations/1.sql
cd db && rm migrations/1.sql
rm -rf db
mv db/migrations/1.sql /tmp/
cp new.sql db/migrations/
echo x | tee -a db/migrations/1.sql
sed -i.bak 's/a/b/' db/migrations/1.sql
git rm db/migrations/1.sql
rm -r db/{migrations,seeds}
sed -i s/a/b/ db/*/*.sql
git -C db rm migrations/1.sql
git checkout HEAD~1 db/migrations/1.sql
cp -t db/migrations a.sql
find db/migrations -name "*.sql" -delete
pushd src && ls && popd && rm db/migrations/1.sql
cd src; cd -; echo x > "$PWD/db/migrations/2.sql"
""".strip().split("\n")
PASSED = """
pnpm install
npm run install-hooks
npm test
npm uninstall zod
npm view install
echo npm install
echo "npm install"
echo 'a && npm install'
git commit -m "stop using npm install"
grep -rn "npm install" docs
ls # npm install
cat <<END⏎npm install⏎END
cat > notes.md <<'END'⏎$(npm install)⏎END
which npm
command -v npm install
bash -c 'echo npm install'
./npm-install.sh
NOTE="npm install" make
python -c "print('npm install')"
git push
git push --force-with-lease
git pull --force
git log --grep "git push --force"
cat environment.md
cat db/migrations/1.sql
sed 's/a/b/' db/migrations/1.sql
sed -i 's/a/b/' db/seed.sql
cp db/migrations/1.sql /tmp/copy.sql
sort < db/migrations/1.sql > sorted.txt
ls db/migrations 2>/dev/null
git add db/migrations/1.sql
rm -rf build
rm /tmp/db/migrations/1.sql
rm db/*.bak
find . -name "*.pyc" -delete
git checkout -b db/migrations main
git restore -S db/migrations/1.sql
cd "$(mktemp -d)" && echo x > db/migrations/1.sql
rsync -a src/ /tmp/x --exclude db/migrations
""".strip().split("\n")


@pytest.fixture
def guarded(days):
    days.save("Use pnpm", forbids=["npm install"])
    days.save("Keep history and secrets", forbids=["git push --force", "cat *.env"])
    days.save("Migrations are append-only", protects=["db/migrations/**"])
    return days


def test_spellings(guarded, world):
    (world.shop / "db/migrations").mkdir(parents=True)
    (world.shop / "db/migrations/1.sql").touch()
    assert [command for command in STOPPED if before(guarded, command) != "deny"] == []
    assert [command for command in PASSED if before(guarded, command.replace("⏎", "\n"))] == []
    assert sum(guard["denials"] for guard in guarded.do("guards")["results"]) == len(STOPPED)


def test_no_shell_structure_hides_a_command_or_makes_one_of_text(guarded):
    shapes = [
        "true && {}",
        "{} | cat",
        "( {} )",
        "{{ {}; }}",
        "echo $( {} )",
        "a=1; {}",
        "if true; then {}; fi",
        "while read x; do {}; done",
        "ls\n{}",
        "diff <( {} ) b",
    ]
    chance = random.Random(14)
    for _ in range(200):
        wrapper = chance.choice(["", "env A=1 ", "sudo ", "timeout 5 ", "B=2 "])
        real, text = f"{wrapper}npm install", f"{wrapper}echo 'npm install'"
        for shape in chance.choices(shapes, k=chance.randint(1, 5)):
            real, text = shape.format(real), shape.format(text)
        assert (before(guarded, real), before(guarded, text)) == ("deny", None), real


def test_the_advised_way_to_start_a_tool_is_not_stopped(days):
    days.save("Always use uv run pytest", forbids=["pytest"])
    assert [before(days, command) for command in ("pytest -x", "uv run pytest -x")] == [
        "deny",
        None,
    ]


def test_a_required_command_must_have_passed_since_the_last_edit(days):
    days.save("Lint before a commit", commands=["git commit"], requires=["make lint"])
    assert before(days, "make lint && git add . && git commit -m b") is None
    assert [before(days, f"git commit -m {name}") for name in "ab"] == ["deny", None]
    assert before(days, "make lint; git commit -m c", "two") == "deny"
    days.shell("make lint", error="Exit code 2", session="three")
    assert before(days, "git commit -m d", "three") == "deny"
    days.shell("make lint")
    assert before(days, "git commit -m e") is None
    days.call("Edit", paths=["a.py"])
    assert before(days, "git commit -m e") == "deny"
    with pytest.raises(InvalidInput, match="needs the commands"):
        days.save("Test first", requires=["make test"])


@pytest.mark.parametrize(
    ("calls", "verdict"),
    [
        (["cd web && make lint 2>&1 | tee lint.log"], None),
        (["sed -i s/a/b/ a.py; make lint > report.txt"], None),
        (["make lint || true"], "deny"),
        (["make lint; echo $?"], "deny"),
        (["make lint && sed -i s/a/b/ a.py"], "deny"),
        (["make lint", "make lint # fails"], "deny"),
        (["make lint", "sed -i s/a/b/ a.py && pytest # fails"], "deny"),
    ],
)
def test_only_a_pass_that_is_shown_and_still_holds_counts(days, calls, verdict):
    days.save("Lint before a commit", commands=["git commit"], requires=["make lint"])
    for call in calls:
        days.shell(call, error="Exit code 1" if "fails" in call else None)
    assert before(days, "git commit -m a") == verdict
    assert before(days, "sed -i s/a/b/ a.py && git commit -am b") == "deny"


def test_the_agent_cannot_restore_what_a_guard_replaced(days):
    days.save("Use pnpm", forbids=["npm install"], replaces=days.save("Use npm"))
    assert before(days, "jamwai restore 1", can_ask=True) == "ask"


@pytest.mark.parametrize("words", ["allow #1", "ok, allow #1 and go on", "อนุญาต #1 ครับ"])
def test_the_user_lifts_a_guard_for_a_session(guarded, words):
    assert guarded.do("explain", prompt=words)["intent"] == "allow"
    guarded.say("don't allow #1")
    assert before(guarded, "npm install") == "deny"
    assert "#1" in guarded.say(words)[1]
    assert before(guarded, "npm install") is before(guarded, "npm install", agent="sub") is None
    assert before(guarded, "git push --force") == before(guarded, "npm install", "two") == "deny"


def test_the_agent_cannot_end_a_guard(guarded):
    other = guarded.save("Something else")
    attempts = [
        ("forget", {"target_id": 1}),
        ("update_memory", {"id": 1, "forbids": []}),
        ("update_memory", {"id": 3, "protects": ["db/x"]}),
        ("update_memory", {"id": 1, "feedback": "wrong"}),
        ("update_memory", {"id": other, "replaces": 1}),
        ("remember", {"content": "Use npm", "replaces": 1}),
        (
            "link_memories",
            {"from_memory_id": other, "to_memory_id": 1, "relation_type": "supersedes"},
        ),
    ]
    for tool, arguments in attempts:
        with pytest.raises(InvalidInput, match="only the user"):
            guarded.tool(tool, **arguments)
    assert "yarn" in guarded.tool("update_memory", id=1, forbids=["npm install", "yarn"])
    for command in (
        "jamwai forget 1",
        "uv run jamwai edit '#1' --clear forbids",
        "jamwai project off",
        "jamwai remember x --replaces=1",
        "jamwai forget $ID",
    ):
        assert [before(guarded, command), before(guarded, command, can_ask=True)] == ["deny", "ask"]
    assert before(guarded, "jamwai show 1") is before(guarded, f"jamwai forget {other}") is None
    guarded.say("forget #1")
    assert before(guarded, "npm install") is None


def test_the_user_is_shown_what_a_guard_stops(days, world):
    days.tool("remember", session="one", content="Use pnpm", forbids=["npm install"])
    assert "will stop the commands `npm install`" in days.event("notices")[1]
    assert (
        "changes to `dist/**`"
        in world.run("jamwai", "remember", "Built", "--protect", "dist/**").stdout
    )
    assert world.cli("explain", "--file", "dist/a.js", "--edit")["decision"] == "deny"
    assert world.cli("explain", "--file", "dist/a.js")["decision"] is None
    for flag, pattern in (("--forbid", "*"), ("--forbid", ""), ("--protect", "**")):
        assert "every" in world.fails("remember", "No", flag, pattern)


def hook(world, session="one", **env):
    payload = {
        "hook_event_name": "PreToolUse",
        "session_id": session,
        "cwd": str(world.shop),
        "permission_mode": "bypassPermissions",
        "tool_name": "Bash",
        "tool_input": {"command": "npm install"},
    }
    done = world.run("jamwai-hook", "claude-code", stdin=json.dumps(payload).encode(), **env)
    output = json.loads(done.stdout or "{}")
    return output.get("hookSpecificOutput", {}).get("permissionDecision"), output.get(
        "systemMessage", ""
    )


def test_a_guard_holds_with_no_service_and_can_be_switched_off(world):
    world.api().remember("Use pnpm", forbids=["npm install"])
    verdict, notice = hook(world)
    assert verdict == "deny" and "allow #1" in notice
    world.serve()  # that hook started it, and the next must not compete with its loading
    assert hook(world, JAMWAI_GUARDS="off") == (None, "")
    world.api().project_off()
    assert hook(world) == (None, "")


@pytest.mark.parametrize("trouble", ["locked", "corrupt", "missing", "no parser"])
def test_our_own_failure_denies_nothing_and_warns(world, trouble):
    world.api().remember("Use pnpm", forbids=["npm install"])
    database, env = world.data / "memory.db", {"TMPDIR": str(world.home)}
    with closing(sqlite3.connect(database if trouble == "locked" else ":memory:")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        if trouble == "corrupt":
            database.write_bytes(b"not a database" * 500)
        elif trouble == "missing":
            database.unlink()
        elif trouble == "no parser":
            (world.home / "tree_sitter_bash.py").write_text("raise ImportError('gone')")
            env["PYTHONPATH"] = str(world.home)
        verdict, notice = hook(world, **env)
    assert verdict is None and "guards are off" in notice


def test_reminders_come_at_natural_points_and_never_twice_running(days):
    said = ["no, don't use mocks for that", "no, I said the other one", "go on", "go on"]
    assert [REMINDER in days.say(prompt)[0] for prompt in said] == [True, False, False, False]
    assert REMINDER in days.shell("git commit -m x")
    assert sum(REMINDER in days.say("go on")[0] for _ in range(12)) in (2, 3, 4)
    days.tool("remember", session="one", content="Mocks are out")
    assert REMINDER not in days.say("ไม่ใช่ อย่าทำแบบนั้น")[0]
    assert REMINDER in days.say("ไม่ใช่ เอาอีกแบบ", "thai")[0]
    for quiet in ({"attended": False}, {"reminders": False}):
        assert not any(REMINDER in days.say(prompt, str(quiet), **quiet)[0] for prompt in said * 3)


def test_a_phrase_asks_for_its_guard(days):
    assert "guards" in days.say("remember never to use npm here")[0]


@pytest.mark.parametrize(
    ("words", "tool"),
    [
        ("Remember this", "remember"),
        ("จำอันนี้ไว้", "remember"),
        ("forget that", "forget"),
        ("ลืมอันนั้นไป", "forget"),
    ],
)
def test_a_phrase_that_only_points_goes_to_the_agent(world, words, tool):
    days = Days(world)
    with days.store:
        days.save("Use pnpm")
        assert f"{tool} tool" in days.say(words)[0]
        assert [memory["state"] for memory in days.do("listing", state="all")["results"]] == [
            "active"
        ]
