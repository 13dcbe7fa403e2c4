"""Which folders are one project, and that projects see nothing of each other."""

import shutil

import pytest

from testing.transcripts import transcript
from testing.world import contents, git


def commit(folder, message="first"):
    git(folder, "commit", "--allow-empty", "-m", message)


def test_subfolders_worktrees_clones_and_a_first_remote_keep_the_memories(world):
    commit(world.shop)
    world.api().remember("Orders live in postgres")
    (world.shop / "src").mkdir()
    git(world.shop, "worktree", "add", str(world.home / "tree"))
    git(world.home, "clone", str(world.shop), "copy")
    for folder in (world.shop / "src", world.home / "tree", world.home / "copy"):
        assert contents(world.api(folder).list()) == ["Orders live in postgres"]
    git(
        world.shop, "remote", "add", "origin", "https://user:hunter2token@example.com/Team/shop.git"
    )
    world.api().remember("Carts live in redis")
    assert (
        len(world.api(world.repository("other", "git@example.com:team/shop")).list()["results"])
        == 2
    )
    assert world.files_holding("hunter2token") == []


def test_a_moved_repository_is_adopted_but_a_fork_is_not(world):
    commit(world.shop)
    world.api().remember("Orders live in postgres")
    moved = world.shop.rename(world.home / "moved")
    assert world.api(moved).remember("Orders live in postgres")["outcome"] == "reinforced"
    git(moved, "remote", "add", "origin", "https://example.com/team/shop")
    world.api(moved).remember("Carts live in redis")
    git(world.home, "clone", str(moved), "fork")
    git(world.home / "fork", "remote", "set-url", "origin", "https://example.com/rival/shop")
    assert contents(world.api(world.home / "fork").list()) == []


def test_a_repository_at_home_is_ignored(world):
    git(world.home, "init")
    for name in ("a", "b"):
        (world.home / name).mkdir()
    world.api(world.home / "a").remember("only in a")
    assert contents(world.api(world.home / "b").list()) == []


def test_a_marker_from_one_repository_reaches_no_output_in_another(days, world):
    blog = world.repository("blog")
    for session in "abc":
        days.say("the zanzibar importer is slow", session)
    days.say("never use zanzibar in tests")
    days.shell("zanzibar --check", "zanzibar: error")
    own = days.save("zanzibar holds the keys", pin=True)
    days.do(
        "link",
        source=days.save("importers are slow", scope="global"),
        target=own,
        relation="mentions",
    )
    days.do("distill")
    assert "zanzibar" in days.start("home")
    outputs = [
        days.start("s", blog),
        *days.say("importer keys are slow", "s", blog),
        *days.say("distill memory", "s", blog),
    ]
    outputs += [
        days.tool(name, blog)
        for name in (
            "get_profile",
            "memory_stats",
            "get_recent_interactions",
            "distill",
            "export_memory",
        )
    ]
    outputs += [
        days.tool("recall", blog, query="zanzibar importers", include_related=True),
        days.tool("search_history", blog, query="zanzibar"),
    ]
    outputs += [days.tool("remember", blog, content="it holds the keys")]
    assert "zanzibar" not in "".join(outputs)
    for name, arguments in (
        ("forget", {"target_id": own}),
        ("update_memory", {"id": own, "action": "pin"}),
        ("forget", {"target_id": 1, "type": "interaction"}),
    ):
        with pytest.raises(Exception, match="There is no"):
            days.tool(name, blog, **arguments)


def test_project_off_holds_before_the_first_session(days, world):
    days.save("Sign with marmoset", kind="preference", folder=world.home)
    world.api().project_off()
    assert (
        days.start("s"),
        days.say("remember that the queue is sqs"),
        days.shell("ls", "boom"),
    ) == ("", ("", ""), "")
    (notes := world.home / "notes.md").write_text("- The queue is sqs", "utf-8")
    assert world.api().import_from(notes)["added"] == 0
    assert (world.api().stats()["interactions"], world.api().stats()["memories"]) == (0, 1)
    world.api().project_on()
    assert "marmoset" in days.start("s")


def test_merge_brings_memories_and_history_together(days, world):
    blog = world.repository("blog")
    days.save("sqs", key="queue")
    days.save("kafka", blog, key="queue")
    days.say("tune the okapi consumer", folder=blog)
    world.api().project_merge("blog", "shop")
    for folder in (world.shop, blog):
        assert contents(world.api(folder).list()) == ["kafka"]
        assert contents(world.api(folder).history("okapi")) == ["tune the okapi consumer"]


def test_a_repository_put_in_anothers_place_does_not_take_its_memories_to_a_known_project(world):
    world.api(world.repository("known", "https://example.com/team/api")).remember("of the api")
    for remote in (None, "https://example.com/team/api"):
        folder = world.repository("work", remote)
        git(folder, "commit", "--allow-empty", "-m", f"first {remote}")
        world.api(folder).remember("of the api" if remote else "of the old one")
        if not remote:
            folder.rename(world.home / "away")
    assert contents(world.api(folder).list()) == ["of the api"]


@pytest.mark.parametrize(
    "remotes", [(None, None), ("git@x.example:a/b", None), (None, "git@x.example:a/b")]
)
def test_another_repository_at_the_same_path_is_another_project(days, world, remotes):
    for place, remote in enumerate(remotes):
        shutil.rmtree(world.home / "app", ignore_errors=True)
        commit(folder := world.repository("app", remote), f"root {place}")
        days.save(f"Memory {place}", folder)
    assert contents(days.do("listing", folder)) == ["Memory 1"]


def test_two_copies_of_a_template_are_two_projects_and_a_move_is_one(days, world):
    commit(world.shop, "template")
    first, second = (shutil.copytree(world.shop, world.home / name) for name in ("one", "two"))
    for copy in (first, second):
        commit(copy, copy.name)
    days.save("Of the first", first)
    moved = first.rename(world.home / "moved")
    assert contents(days.do("listing", second)) == []
    assert contents(days.do("listing", moved)) == ["Of the first"]


def test_remotes_are_compared_by_what_they_mean(days, world):
    days.save("Ours", world.repository("a", "git@gitlab.example:1001/app.git"))
    (world.home / ".ssh").mkdir()
    (world.home / ".ssh/config").write_text("Host work\n  HostName gitlab.example\n")
    spellings = [
        "https://gitlab.example/1001/app",
        "git@work:1001/app.git",
        "gl:1001/app",
        "git@gitlab.example:2002/app.git",
    ]
    folders = [world.repository(f"r{place}", remote) for place, remote in enumerate(spellings)]
    git(folders[2], "config", "url.https://gitlab.example/.insteadOf", "gl:")
    assert [days.do("listing", folder)["total"] for folder in folders] == [1, 1, 1, 0]


def test_off_holds_until_on(days, world):
    git(world.shop, "remote", "add", "origin", "git@x.example:a/old")
    early = world.repository("early")
    for folder in (world.shop, early):
        days.do("project_switch", folder, enabled=False)
    git(world.shop, "remote", "set-url", "origin", "git@x.example:a/new")
    commit(early, "first")
    days.start("one", early)
    inner = world.repository("shop/vendor/client")
    for folder in (world.shop, inner, early.rename(world.home / "late")):
        days.say("a private prompt", folder.name, folder)
    assert world.files_holding("private prompt") == []
    days.do("project_switch", inner, enabled=True)
    days.say("a public prompt", "again", inner)
    assert contents(days.do("history", inner)) == ["a public prompt"]


def test_a_changed_remote_offers_a_merge(days, world):
    git(world.shop, "remote", "add", "origin", "git@x.example:a/old")
    commit(world.shop, "first")
    days.save("Ours")
    git(world.shop, "remote", "set-url", "origin", "git@x.example:b/new")
    assert "project merge old" in world.run("jamwai", "doctor").stdout
    assert "project merge old" in days.event("start")[1]


def test_history_from_a_folder_that_is_gone_keeps_its_project(days, world):
    commit(world.shop, "first")
    gone = [world.home / name for name in ("seen", "shop-fix-tax", "shop.worktrees/feat")]
    for folder, branch in zip(gone, ("a", "fix-tax", "feat"), strict=True):
        git(world.shop, "worktree", "add", "-b", branch, folder)
    gone.append(world.repository("shop/vendor/client"))
    for folder in (gone[0], gone[3]):
        days.start("live", folder)
    for folder in gone:
        shutil.rmtree(folder)
    git(world.shop, "worktree", "prune")
    foreign = [r"D:\hobby\site", r"C:\clients\site", r"C:\clients\shop"]
    for place, folder in enumerate([*gone, *foreign]):
        world.api().import_from(
            transcript(world, f"prompt {place}", folder=folder, name=f"t{place}")
        )
    assert sorted(contents(days.do("history"))) == ["prompt 0", "prompt 1", "prompt 2"]
    assert len(days.do("project_list")["results"]) == 5
