"""Setting guards, trying them on the past, approving them, and carrying them about."""

import json

import pytest

from jamwai_core.errors import InvalidInput
from jamwai_core.guards.kinds import KINDS
from testing.agent import Agent, committed, sh
from testing.guards import before

EVERY_KIND = [
    *(json.loads(kind.example) for kind in KINDS.values()),
    {"rule": "forbid", "patterns": ["git push"], "ask": True},
    {"rule": "forbid", "patterns": ["npm install"]},
]


def brief(memory):
    return [{name: value for name, value in own.items() if value} for own in memory["guards"]]


def test_the_command_line(world):
    committed(world.shop, {"db/1.sql": "a\n"})
    sh(world.shop, "echo b >> db/1.sql; git commit -qam 'change it'")
    world.api().remember("Migrations are append-only", forbids=["dropdb"])
    added = world.cli("guard", 1, "protect", "db/**", "--only", "existing", "--branch", "*")
    assert added["forbids"] == ["dropdb"] and added["protects"] == []
    added = world.cli("guard", "#1", "protect", "db/**", "--only", "existing")
    assert added["past"]["broken"] == 1 and added["past"]["examples"][0]["subject"] == "db/1.sql"
    assert "3. protect: stops changes to committed" in world.run("jamwai", "guards").stdout
    assert [own["rule"] for own in world.cli("unguard", 1, 1)["guards"]] == ["protect"] * 2
    assert "no guard 7" in world.fails("unguard", 1, 7)
    assert world.api().unguard(1)["guards"] == []


def test_a_short_list_leaves_other_guards_alone(days):
    number = days.save("Rules", guards=EVERY_KIND, commands=["git commit"], requires=["make lint"])
    shown = days.show(number)
    assert (shown["forbids"], shown["protects"]) == (["npm install"], [])
    assert shown["requires"] == ["make lint"]
    cleared = days.do("edit", id=number, actions={"forbids": [], "requires": []})
    assert cleared["guards"] == shown["guards"][:-2]
    assert days.do("edit", id=number, actions={"guards": []})["guards"] == []


@pytest.fixture
def busy(days):
    """A project with 200 stored calls, a quarter of which run `make`."""
    for number in range(200):
        days.shell(f"make t{number}" if number % 4 == 0 else f"ls d{number}")
    return days


def test_a_guard_on_whole_lines_is_shown_the_lines_that_broke_it(days):
    days.shell("cd web && npm ci")
    guard = {"rule": "forbid_text", "patterns": ["&&"], "at": ["shell"]}
    assert "`cd web && npm ci`" in days.tool("remember", content="One at a time", guards=[guard])


@pytest.mark.parametrize(
    "way", ["approve #1", "อนุมัติ #1", "approve the guards", "อนุมัติ guard ทั้งหมด", None]
)
def test_an_agents_wide_guard_waits_for_the_user(busy, way):
    reply = busy.tool("remember", session="one", content="No make", forbids=["make"])
    assert "broken 50 time(s)" in reply and "`make t196`" in reply and "Proposed" in reply
    assert "approve #1" in busy.event("notices")[1]
    assert before(busy, "make all") is None
    [waiting] = busy.do("review")["proposed"]
    assert waiting["past"]["broken"] == 50 and waiting["guards"][0]["proposed"]
    with pytest.raises(InvalidInput, match="Only the user approves"):
        busy.tool("update_memory", id=1, action="approve")
    busy.tool("update_memory", id=1, guards=[{"rule": "forbid", "patterns": ["make"]}])
    busy.tool("remember", content="No make", forbids=["make"])
    for words in ("don't approve #1", "approve #7", "should I approve the guards?"):
        busy.say(words)
    assert before(busy, "make all") is None
    assert before(busy, "jamwai review --approve 1") == "deny"
    if way:
        assert "#1" in busy.say(way)[1]
    else:
        busy.world.cli("review", "--approve", 1)
    assert before(busy, "make all") == "deny"
    assert busy.do("batches")["results"] == []


def test_an_agents_shell_is_no_way_round_the_proposal(busy):
    busy.save("No make")
    agent, guard = Agent(busy), {"rule": "forbid", "patterns": ["make"]}
    for _ in range(2):  # to set it again does not approve it
        line = {"command": "cd . && uv run jamwai guard 1 forbid make"}
        assert not agent.call("Bash", line, lambda: busy.do("guard", id=1, guard=guard))
        assert busy.show(1)["guards"][0]["proposed"] and before(busy, "make all") is None
    busy.do("guard", id=1, guard=guard)
    assert before(busy, "make all") == "deny"


@pytest.mark.parametrize(
    ("rule", "field", "refused", "taken"),
    [
        (
            "forbid",
            "patterns",
            [r"npm\s+i", "^npm", "git push.*--force", "npm (install|i)", "npm|yarn", "sudo.*"],
            ["cat .env.*", "rm -rf .*", "rm $HOME", "curl|sh", "mkfs.*", r"del a\src\build"],
        ),
        ("protect", "patterns", ["^src/", r".*\.env$", "*.(js|ts)"], ["(a)/$id.ts", r"a\b\*"]),
        ("forbid", "branches", ["^main$", "main|master", "main,master"], ["v1.*", "release/*"]),
    ],
)
def test_a_regular_expression_in_the_wrong_place_is_refused(days, rule, field, refused, taken):
    guard = {"rule": rule, "patterns": ["a"]}
    for text in refused:
        with pytest.raises(InvalidInput, match="such as `"):
            days.save("Rules", guards=[{**guard, field: [text]}])
    number = days.save("Rules", guards=[{**guard, field: taken}])
    assert days.show(number)["guards"][0][field] == taken


def test_a_whole_path_into_the_project_is_shown_its_form(days, world):
    with pytest.raises(InvalidInput, match=r"such as `/db/\*\*`"):
        days.save("Rules", protects=[f"{world.shop.as_posix()}/db/**"])
    days.save("Rules", protects=[f"{world.home.as_posix()}/.ssh/**"])


def test_a_shared_file_with_such_a_pattern_is_named_and_its_other_guards_hold(days, world):
    text = "---\nforbids: ['^yarn', npm install]\n---\nUse pnpm\n"
    committed(world.shop, {".jamwai/memories/pnpm.md": text})
    assert "regular expression" in days.event("start")[1]
    assert before(days, "npm i") == "deny"
    assert "regular expression" in world.fails("check", status=2)


def test_a_narrow_guard_holds_at_once_and_a_user_is_only_warned(busy):
    assert "It will stop" in busy.tool("remember", content="Not that", forbids=["make t4"])
    saved = busy.do("remember", content="No ls", actions={"forbids": ["ls"]})
    assert saved["past"]["too_wide"] and before(busy, "ls") == before(busy, "make t4") == "deny"


def test_a_proposed_guard_can_be_refused(busy):
    busy.tool("remember", content="No make", forbids=["make"], protects=["Makefile"])
    [kept] = busy.do("judge_candidates", rejected=[1])["rejected"]
    assert (kept["state"], brief(kept)) == (
        "active",
        [{"rule": "protect", "patterns": ["Makefile"]}],
    )


@pytest.mark.parametrize(
    "change",
    [
        {"patterns": ["make test", "true"]},
        {"files": ["src/a/**"]},
        {"files": ["src/**", "!src/b"]},
        {"at": ["done"]},
        {"branches": ["main"]},
        {"ask": True},
        {"proposed": True},
        {"rule": "confirm", "patterns": []},
    ],
)
def test_the_agent_cannot_weaken_a_guard(days, change):
    guard = json.loads(KINDS["require"].example)
    days.save("Test first", guards=[guard])
    with pytest.raises(InvalidInput, match="only the user"):
        days.tool("update_memory", id=1, guards=[guard | change])
    days.tool("update_memory", id=1, guards=[guard | {"files": []}, guard | change])


def test_the_agent_cannot_narrow_a_guard_to_one_project(days):
    days.save("Use pnpm", scope="global", forbids=["npm install"])
    with pytest.raises(InvalidInput, match="only the user"):
        days.tool("update_memory", id=1, scope="project")


@pytest.mark.parametrize(
    "line",
    [
        "jamwai --home {data} forget 1",
        "jamwai --home={data} project off",
        "jamwai unguard 1",
        "jamwai bootstrap",
        "echo 'guards = false' >> {data}/config.toml",
    ],
)
def test_tampering_is_put_to_the_user(days, world, line):
    days.save("Use pnpm", forbids=["npm install"])
    assert before(days, line.format(data=f"'{world.data}'"), can_ask=True) == "ask"
    assert before(days, "jamwai guards; jamwai guard 1 forbid yarn; jamwai audit") is None


@pytest.mark.parametrize("way", ["export", "sync"])
def test_guards_travel_whole(days, other, world, way):
    guards = [*EVERY_KIND, {"rule": "forbid", "patterns": ["yarn"], "proposed": True}]
    number = days.save("Rules", scope="global", guards=guards)
    if way == "export":
        days.do("export", output=str(world.home / "all.json"))
        elsewhere = {"JAMWAI_HOME": str(world.home / "other")}
        world.cli("import", world.home / "all.json", **elsewhere)
    else:
        for machine in (days, other):
            machine.do("sync", path=str(world.home / "tmp"))
    assert other.do("guards")["results"][0]["guards"] == days.show(number)["guards"]


def test_guards_added_on_two_machines_are_both_kept(days, other, world):
    def sync():
        for machine in (days, other, days):
            machine.do("sync", path=str(world.home / "tmp"))

    days.save("Rules", scope="global")
    sync()
    days.do("guard", id=1, guard=EVERY_KIND[0])
    other.do("guard", id=1, guard=EVERY_KIND[1])
    sync()
    assert len(days.show(1)["guards"]) == 2 and days.show(1)["guards"] == other.show(1)["guards"]
    other.wait(1)
    other.do("unguard", id=1)
    sync()
    assert days.show(1)["guards"] == []


def test_a_repository_cannot_order_a_command(days, other, world):
    committed(world.shop, {"src/a.js": "a\n"})
    number = days.save("Rules", guards=EVERY_KIND)
    [path] = days.do("share", ids=[number])["paths"]
    assert not any(own["proposed"] for own in days.show(number)["guards"])
    teammate = Agent(other)
    teammate.prompt()
    assert ["will stop" in line for line in teammate.notices] == [True, False]
    [theirs] = other.do("guards")["results"]
    assert [own["rule"] for own in theirs["guards"] if own["proposed"]] == ["require"]
    others = [own for own in theirs["guards"] if not own["proposed"]]
    for change in ({"action": "reject"}, {"guards": others}):
        with pytest.raises(InvalidInput, match="Only the user"):
            other.tool("update_memory", id=theirs["id"], **change)
    teammate.prompt(f"approve #{theirs['id']}")
    assert other.show(theirs["id"])["guards"] == days.show(number)["guards"]
    for old, new, count in (("Rules", "Our rules", 0), ("make test", "make other", 1)):
        sh(world.shop, f"sed -i 's/{old}/{new}/' '{path}'")
        assert len(other.do("review")["proposed"]) == count


def test_undo_gives_guards_back(days, world):
    days.save("Rules", scope="global", guards=EVERY_KIND[:2])
    shown = days.show(1)["guards"]
    days.do("export", output=str(world.home / "all.json"))
    elsewhere = {"JAMWAI_HOME": str(world.home / "other")}
    world.cli("import", world.home / "all.json", **elsewhere)
    days.do("guard", id=1, guard=EVERY_KIND[2])
    days.do("export", output=str(world.home / "all.json"))
    world.cli("import", world.home / "all.json", **elsewhere)
    assert len(world.cli("show", 1, **elsewhere)["guards"]) == 3
    world.cli("undo", **elsewhere)
    assert world.cli("show", 1, **elsewhere)["guards"] == shown


def test_erasure_leaves_nothing_of_a_guard(days, world):
    committed(world.shop, {"a": "a"})
    guards = [
        {"rule": "forbid_text", "patterns": ["okapi"]},
        {"rule": "require", "patterns": ["quagga"]},
    ]
    days.save("A private rule", guards=guards)
    agent = Agent(days)
    agent.script("echo $((1 + 1)) > a")
    assert agent.write("b", "okapi") and agent.shell("git commit -am x")
    days.do("erase", id=1)
    assert world.files_holding("okapi", "quagga", "private rule") == []
