"""Saving, changing, scopes, states and links."""

import pytest

from jamwai import InvalidInput, NotFound
from testing.world import contents


def test_the_same_text_reinforces_up_to_one(world):
    api = world.api()
    first = api.remember("Prices are stored in satang")
    again = [api.remember("prices are  stored in satang.") for _ in range(7)]
    assert (first["outcome"], first["confidence"]) == ("created", 0.5)
    assert {(saved["id"], saved["outcome"]) for saved in again} == {(first["id"], "reinforced")}
    assert [saved["confidence"] for saved in again] == [0.6, 0.7, 0.8, 0.9, 1.0, 1.0, 1.0]


def test_a_similar_text_is_named_but_never_merged(world):
    api = world.api()
    api.remember("The auth service listens on port 4001")
    second = api.remember("The billing service listens on port 4002")
    assert (second["outcome"], [memory["id"] for memory in second["similar"]]) == ("created", [1])
    assert len(api.list()["results"]) == 2


def test_a_new_value_for_a_key_supersedes_and_restore_undoes_it(world):
    api = world.api()
    old = api.remember("tabs", key="indent")["id"]
    new = api.remember("spaces", key="indent")
    assert new["outcome"] == "superseded"
    assert contents(api.recall("indent")) == ["spaces"]
    assert [version["content"] for version in api.show(old)["chain"]] == ["tabs", "spaces"]
    api.restore(old)
    assert contents(api.recall("indent")) == ["tabs"]
    assert api.show(new["id"])["state"] == "superseded"


def test_one_value_under_two_keys_is_two_memories(world):
    assert (
        len({world.api().remember("yes", key=key)["id"] for key in ("semicolons", "strict mode")})
        == 2
    )


def test_default_scopes(world):
    kinds = ("preference", "lesson", "fact")
    assert [world.api().remember(f"a {kind}", kind=kind)["scope"] for kind in kinds] == [
        "global",
        "project",
        "project",
    ]
    assert world.api(world.home).remember("said at home")["scope"] == "global"


def test_another_projects_value_for_a_global_key_stays_in_that_project(days, world):
    blog = world.repository("blog")
    days.save("pnpm", kind="preference", key="installer")
    own = days.do("remember", blog, content="yarn", kind="preference", key="installer")
    assert (own["scope"], own["outcome"]) == ("project", "created")
    assert contents(days.do("recall", blog, query="installer")) == ["yarn", "pnpm"]
    assert "pnpm" not in days.start("blog", blog)
    assert contents(days.do("recall", query="installer")) == ["pnpm"]


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        ("We use pnpm", "Use bun instead of pnpm", True),
        ("โปรเจกต์นี้ใช้ pnpm", "เปลี่ยนไปใช้ bun แทน pnpm", True),
        ("Errors are reported to Sentry", "We no longer use Sentry", True),
        ("ส่ง error เข้า Sentry", "เลิกใช้ Sentry แล้วนะ", True),
        ("จัดรูปแบบโค้ดด้วย black", "ไม่ใช้ black แล้ว", True),
        ("CI runs on Node 18", "We moved from Node 18 to Node 22", True),
        ("Use pnpm, never npm", "Use bun instead of npm", False),
        ("The API uses pnpm", "The docs site uses bun instead of pnpm", False),
        ("We use pnpm", "Bun is faster than pnpm", False),
    ],
)
def test_naming_the_old_value_supersedes_it(world, old, new, replaced):
    world.api().remember(old)
    world.api().remember(new)
    assert contents(world.api().list()) == ([new] if replaced else [new, old])


def test_an_old_value_that_two_memories_state_supersedes_neither(world):
    for text in ("CI caches the pnpm store", "Install with pnpm", "Use bun instead of pnpm"):
        world.api().remember(text)
    assert len(world.api().list()["results"]) == 3


def test_an_edit_keeps_the_earlier_wording_and_is_searched_by_the_new(world):
    api = world.api()
    api.edit(api.remember("Logs go to loki")["id"], content="Logs go to datadog", tags=["ops"])
    assert [version["content"] for version in api.show(1)["versions"]] == ["Logs go to loki"]
    assert (contents(api.recall("loki")), contents(api.recall("datadog", tag="ops"))) == (
        [],
        ["Logs go to datadog"],
    )


def test_feedback_moves_confidence_and_rank(world):
    api = world.api()
    first, second = (api.remember(f"Deploy with {tool}")["id"] for tool in ("helm", "flux"))
    api.edit(first, feedback="confirmed")
    assert contents(api.recall("deploy"))[0] == "Deploy with helm"
    for _ in range(2):
        api.edit(first, feedback="outdated")
    assert contents(api.recall("deploy"))[0] == "Deploy with flux"
    assert api.edit(second, feedback="wrong")["state"] == "retired"
    assert contents(api.recall("deploy")) == ["Deploy with helm"]


def test_recall_follows_links_for_two_hops_within_scope(world):
    api = world.api()
    ids = [api.remember(word)["id"] for word in ("aardvark", "badger", "camel", "dingo")]
    foreign = world.api(world.repository("blog")).remember("emu")["id"]
    for source, target in ((ids[0], ids[1]), (ids[2], ids[1]), (ids[2], ids[3]), (ids[0], foreign)):
        api.link(source, target, "depends_on")
    assert contents(api.recall("aardvark", related=True)) == ["aardvark", "badger", "camel"]
    api.link(ids[3], ids[1], "supersedes")
    assert contents(api.recall("aardvark", related=True)) == ["aardvark"]
    assert api.unlink(foreign, ids[0])["removed"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": "x" * 10_001}, "10,000"),
        ({"text": "x", "cues": list("abcdefghijklm")}, "12"),
        ({"text": "x", "tags": [str(n) for n in range(21)]}, "20"),
        ({"text": "  "}, "empty"),
        ({"text": "x", "kind": "rumour"}, "preference, lesson, decision, fact"),
        ({"text": "x", "scope": "team"}, "global, workspace, project"),
        ({"text": "x", "replaces": 99}, "#99"),
    ],
)
def test_bad_input_is_refused_with_its_cause(world, arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        world.api().remember(**arguments)
    assert world.api().list(state="all")["results"] == []


def test_ids_are_never_reused(world):
    api = world.api()
    api.forget(api.remember("first")["id"], erase=True)
    assert api.remember("second")["id"] == 2
    with pytest.raises(NotFound):
        api.show(1)


def test_a_value_that_differs_only_in_case_is_a_new_value_for_its_key(world):
    values = ("YYYY-MM-DD", "yyyy-MM-dd", "Yyyy-MM-dd.")
    outcomes = [world.api().remember(value, key="format")["outcome"] for value in values]
    assert outcomes == ["created", "superseded", "reinforced"]


def test_an_agent_cannot_bring_back_what_the_user_rejected(days):
    days.say("never push straight to main")
    days.do("judge_candidates", rejected=[1])
    for name, arguments in (
        ("update_memory", {"id": 1, "action": "restore"}),
        ("forget", {"target_id": 1}),
    ):
        with pytest.raises(InvalidInput, match="rejected"):
            days.tool(name, **arguments)


@pytest.mark.parametrize(
    "change",
    [
        lambda days: days.tool("update_memory", id=2, content="The queue is kafka"),
        lambda days: days.tool("update_memory", id=1, action="approve", cues=["push"]),
        lambda days: days.do("judge_candidates", approved=[1]),
        lambda days: days.tool("forget", target_id="i1"),
        lambda days: days.say("forget #2"),
        lambda days: days.say("never push straight to main", "two"),
    ],
)
def test_a_change_is_synced_to_disk_before_it_is_acknowledged(days, change):
    days.say("never push straight to main")
    days.save("The queue is sqs")
    statements, level, levels = [], "NORMAL", set()
    days.store.db.set_trace_callback(statements.append)
    change(days)
    for statement in statements:
        if statement.startswith("PRAGMA synchronous"):
            level = statement.split()[-1]
        elif statement.startswith(("UPDATE memories", "UPDATE interactions")):
            levels.add(level)
    assert levels == {"FULL"}
