"""Shared files as people type them, and how they follow changes to their memories."""

import shutil

import pytest

from jamwai_core.errors import ChangedMeanwhile, InvalidInput
from testing.world import until


def write(world, front, name="rule.md", text="Use pnpm"):
    path = world.shop / ".jamwai/memories" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{front}\n---\n{text}\n", "utf-8")
    return path


def files_in(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob(".jamwai/memories/*")}


@pytest.mark.parametrize(
    ("front", "field", "expected"),
    [
        ("Forbids: npm install", "forbids", ["npm install"]),
        ("forbid: npm install", "forbids", ["npm install"]),
        ("forbids: npm install, npm ci", "forbids", ["npm install", "npm ci"]),
        ("forbids: “npm install”", "forbids", ["npm install"]),
        ("forbids: [“npm install”, ‘npm ci’]", "forbids", ["npm install", "npm ci"]),
        ("forbids:\n- npm\u00a0install\n-", "forbids", ["npm install"]),
        ("protects: gen/**, dist/**", "protects", ["gen/**", "dist/**"]),
        ("protects: src/{a,b}/**", "protects", ["src/{a,b}/**"]),
        ("protects:\n- *.lock", "protects", ["*.lock"]),
        ("protects: [*.lock, src/{a,b}/*]", "protects", ["*.lock", "src/{a,b}/*"]),
        ("tags: [no, 3.10, 010, 12:30]", "tags", ["no", "3.10", "010", "12:30"]),
        ("cues: add a package, or two", "cues", ["add a package, or two"]),
    ],
)
def test_front_matter_is_read_as_it_was_typed(days, world, front, field, expected):
    write(world, front)
    assert [memory[field] for memory in days.do("listing")["results"]] == [expected]


def test_a_key_that_looks_like_a_slip_is_named(days, world):
    write(world, "forbits: npm install\nowner: платформа")
    notice = days.event("start")[1]
    assert "rule.md" in notice and "`forbits`" in notice and "`forbids`" in notice


def test_unknown_keys_outlast_a_rewrite_as_they_were_typed(days, world):
    path = write(world, "since: 3.10\nkind: fact\nreviewers: [ann, bo]  # both")
    days.do("edit", id=1, content="Use pnpm 9")
    assert "since: 3.10\nreviewers: [ann, bo]  # both\n---\nUse pnpm 9" in path.read_text("utf-8")


def test_own_pins_and_guards_hold_while_many_files_load(world):
    world.api().remember("Use pnpm", forbids=["npm install"], pin=True)
    world.serve()
    for number in range(999):
        write(world, f"cues: task {number}", f"{number}.md", f"Convention number {number}")
    write(world, "forbids: yarn add", "z.md", "No yarn")
    context, notice = world.hook("SessionStart", source="startup")
    assert "Use pnpm" in context and "guards are off" not in notice
    for command in ("npm install", "yarn add zod"):
        denied = world.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})[1]
        assert "stopped a call" in denied
    until(lambda: world.api(world.home, all_projects=True).stats()["memories"] == 1001)


@pytest.mark.parametrize("fate", ["deleted", "taken by another repository"])
def test_a_project_with_no_folder_here_cannot_be_shared_into_another(days, world, fate):
    api = world.repository("api", "git@example.invalid:team/api.git")
    memory = days.save("The API is versioned", api)
    shutil.rmtree(api)
    if fate != "deleted":
        world.repository("api", "git@example.invalid:team/other.git")
    with pytest.raises(InvalidInput, match="no folder on this machine"):
        days.do("share", caller={"project": "api"}, ids=[memory])
    assert not files_in(world.shop) and not files_in(api)


def test_an_edit_from_elsewhere_reaches_the_file(days, world):
    api = world.repository("api")
    memory = days.save("Use pnpm", api, forbids=["npm install"])
    days.do("share", api, ids=[memory])
    days.do("edit", caller={"all_projects": True}, id=memory, content="Use pnpm 9")
    assert [text.splitlines()[-1] for text in files_in(api).values()] == ["Use pnpm 9"]


@pytest.mark.parametrize("way", ["remember", "link", "edit", "key"])
def test_a_replacement_keeps_the_guard_and_reaches_the_file(days, world, way):
    old = days.save("Use pnpm, never npm", key="packages", forbids=["npm install"])
    days.do("share", ids=[old])
    new = days.save(
        "Take pnpm 9",
        replaces=old if way == "remember" else None,
        key="packages" if way == "key" else None,
    )
    if way == "link":
        days.do("link", source=new, target=old, relation="supersedes")
    elif way == "edit":
        days.do("edit", id=new, replaces=old)
    guards = days.do("guards")["results"]
    assert [(guard["id"], guard["forbids"]) for guard in guards] == [(new, ["npm install"])]
    [(name, text)] = files_in(world.shop).items()
    assert "take-pnpm-9" in name and "npm install" in text and "never npm" not in text


def test_a_file_that_does_not_follow_is_named(days, world):
    memory = days.save("Use pnpm")
    [path] = days.do("share", ids=[memory])["paths"]
    assert path in days.do("forget", id=memory)["warning"]
    assert path in days.do("erase", id=memory)["remains"]


def test_in_a_session_a_file_that_does_not_follow_is_named_in_the_users_language(days):
    [path] = days.do("share", ids=[days.save("Use pnpm")])["paths"]
    assert f"ทีมยังมี #1 ฉบับเดิมอยู่ใน {path}" in days.say("ลืม #1")[1]
    assert "โปรดบอกว่าให้ลืมเรื่องอะไร" in days.event("command", name="forget", text="")[1]


def test_approving_keeps_an_edit_that_was_made_meanwhile(days):
    days.say("always run the linter before you commit")
    [seen] = days.do("review")["results"]
    days.do("edit", id=seen["id"], content="Run make lint before a commit")
    shown = {"approved": [seen["id"]], "version": seen["version"]}
    with pytest.raises(ChangedMeanwhile):
        days.do("judge_candidates", content="Lint first", **shown)
    [approved] = days.do("judge_candidates", content=seen["content"], **shown)["approved"]
    assert (approved["content"], approved["state"]) == ("Run make lint before a commit", "active")
