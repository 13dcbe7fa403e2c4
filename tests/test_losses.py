"""Nothing is lost or leaked between stores, projects, documents and clocks."""

import shutil

import pytest

from jamwai import Jamwai
from jamwai_core.errors import InvalidInput
from jamwai_core.privacy.redact import redact
from test_typed_words import transcript
from world import Days, contents, git


@pytest.fixture
def other(world):
    days = Days(world, world.home / "other")
    with days.store:
        yield days


def send(source, target, dry_run=False, **caller):
    path = source.do("export", None, caller, output=str(source.world.home / "x.json"))["path"]
    target.time = source.time = max(source.time, target.time)
    there = Jamwai(target.store.settings.home, target.world.shop, service=False)
    return there.import_from(path, dry_run=dry_run)


def commit(folder, message):
    git(folder, "commit", "--allow-empty", "-m", message)


def test_a_restore_beats_an_emptied_bin(days, other):
    days.do("forget", id=days.save("The API port is 8000"))
    send(days, other)
    other.do("restore", id=1)
    days.wait(8)
    assert days.do("distill")["erased"] == 1
    send(days, other)
    assert contents(other.do("listing")) == ["The API port is 8000"]


def test_changes_to_different_parts_both_survive(days, other):
    days.save("The API port is 8000")
    send(days, other)
    days.do("edit", id=1, content="The API port is 9000")
    other.wait(1)
    other.do("edit", id=1, cues=["start it"])
    other.do("pin", id=1)
    send(other, days)
    send(days, other)
    for memory in (days.show(1), other.show(1)):
        assert (memory["content"][-4:], memory["cues"], memory["pinned"]) == (
            "9000",
            ["start it"],
            True,
        )


def test_an_import_says_what_it_erases_whatever_cues_came_since(days, other):
    days.save("The codename is Bluefin")
    send(days, other)
    days.do("erase", id=1)
    other.wait(1)
    other.do("edit", id=1, cues=["name it"])
    assert send(days, other, dry_run=True)["erased"] == other.do("listing")["total"] == 1
    assert (send(days, other)["erased"], other.do("listing")["total"]) == (1, 0)


def test_a_project_merge_travels_and_names_what_it_displaced(days, other, world):
    api, web = (world.repository(name) for name in ("api", "web"))
    days.save("8000", api, key="port")
    days.save("9000", web, key="port")
    send(days, other)
    assert contents(
        {"results": days.do("project_merge", source="api", target="web")["displaced"]}
    ) == ["8000"]
    send(days, other)
    assert contents(other.do("listing", api)) == ["9000"]


def test_no_import_brings_an_erased_sentence_back(days, other, world):
    other.do("edit", id=other.save("The codename is Bluefin"), content="The codename is secret")
    days.do("erase", id=days.save("The codename is Bluefin"))
    send(other, days)
    world.api().import_from(
        transcript(world, "The codename is Bluefin. Now fix it.", "btw the codename is Bluefin, ok")
    )
    assert sorted(contents(days.do("history"))) == ["[erased] Now fix it.", "btw [erased] ok"]
    assert world.files_holding("Bluefin") == []


def test_an_export_holds_only_what_its_scope_may_see(days, other, world):
    for side in (days, other):
        side.save("I prefer short answers", scope="global")
    other.do("erase", id=1)
    other.save("My salary is 90k", scope="global")
    other.do("forget", id=other.save("A forgotten thing"))
    other.save("Orders ship daily")
    other.save("Elsewhere", world.repository("web"))
    send(other, days, project="shop")
    assert sorted(contents(days.do("listing", state="all"))) == [
        "I prefer short answers",
        "Orders ship daily",
    ]
    other.tool("export_memory", filename="a.json")
    text = (world.home / "other/exports/a.json").read_text()
    assert "Orders" in text and "Elsewhere" not in text and "forgotten thing" not in text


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
    folders = [world.repository(f"r{place}", one) for place, one in enumerate(spellings)]
    git(folders[2], "config", "url.https://gitlab.example/.insteadOf", "gl:")
    assert [days.do("listing", one)["total"] for one in folders] == [1, 1, 1, 0]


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


def test_a_memory_folder_goes_by_its_transcripts_full_path(days, world):
    first, second = (world.repository(name) for name in ("ร้าน", "บ้าน"))
    for folder in (first, second):
        days.start("one", folder)
    slug = "".join(one if one.isascii() and one.isalnum() else "-" for one in str(second))
    memory = world.home / "projects" / slug / "memory"
    (memory / "more").mkdir(parents=True)
    (memory / "MEMORY.md").write_text("## Staging database\n- Port 6543\n- [Deploys](deploy.md)\n")
    (memory / "deploy.md").write_text("Deploys need a tag.\n\n**Why:** CI reads it.\n")
    (memory / "more/queue.md").write_text("---\ndescription: The mail queue\n---\nSafe to wipe.\n")
    transcript(world, "hello", folder=second).rename(memory.parent / "t.jsonl")
    world.api().import_from(memory)
    assert sorted(contents(days.do("listing", second))) == [
        "Deploys need a tag.\n\n**Why:** CI reads it.",
        "Staging database: Port 6543",
        "The mail queue: Safe to wipe.",
    ]


def test_notes_keep_their_meaning_and_hide_whole_secrets(world):
    code = "\n".join(f"step {number}" for number in range(9))
    key = "-----BEGIN PRIVATE KEY-----\n\nMIIEokapi\n-----END PRIVATE KEY-----"
    text = (
        f"## Never do\n- Force-push to main\n\n## Setup\n```\n{code}\n```\n\n{key}\n\n-"
        f" <private>The client is Acme\n- They owe us 40k\n"
    )
    (world.home / "notes.md").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    world.api().import_from(world.home / "notes.md")
    assert {"Never do: Force-push to main", f"Setup: {code}"} <= set(contents(world.api().list()))
    assert world.files_holding("okapi", "Acme", "40k") == []


def test_bootstrap_keeps_whole_statements_about_today(world):
    (world.shop / "docs/migration").mkdir(parents=True)
    table = "| Name | Use |\n|---|---|\n" + "".join(
        f"| v{n} | {'a long explanation ' * 6} |\n" for n in range(3)
    )
    (world.shop / "AGENTS.md").write_text(
        f"## Routes\nWrap every lazy route in <Suspense> with a spinner.\n\n## Lint"
        f"\n```toml\nline = 100\n```\n\n## Variables\n{table}"
    )
    for name in ("CODE_OF_CONDUCT.md", "release-notes.md", "migration/v1-to-v2.md"):
        (world.shop / "docs" / name).write_text("Fixed a typo in the settings page header.\n")
    assert world.api().bootstrap()["files"] == ["AGENTS.md"]
    variables, lint, routes = contents(world.api().list())
    assert "<Suspense>" in routes and lint == "Lint: line = 100" and "v2" in variables


def test_one_wrong_clock_reading_destroys_nothing(days):
    days.say("an ordinary prompt")
    days.do("forget", id=days.save("In the bin"))
    days.wait(365)
    assert "clock" in days.do("distill")["warning"]
    days.wait(-365)
    assert days.do("distill")["erased"] == 0 and days.do("history")["results"]
    days.wait(365)
    days.do("distill")
    days.wait(3)
    assert days.do("distill")["erased"] == 1


def test_deep_nesting_is_refused_at_once(world):
    (world.home / "deep.json").write_text('{"a":' * 50_000 + "1" + "}" * 50_000)
    with pytest.raises(InvalidInput, match="nested"):
        world.api().import_from(world.home / "deep.json")


@pytest.mark.parametrize(
    "text",
    [
        "api_key=api_key, base_url=base_url",
        "PASS: test_login_redirects",
        "The design token: spacing-16px is the default gutter",
        "secret: 'db-credentials' is the name of the Kubernetes secret",
        "pass=first in the compiler options",
        "the token fix is in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "Cookie: sessionid={}",
        "redis-cli -a {} ping",
        "db.example:5432:app:app:{}",
        "https://share.example/secret/{}",
        "the staging login is admin / {}",
    ],
)
def test_a_secret_is_known_by_its_place(text):
    assert redact(text.format("q7Xk2Lm9Zp4Rt8Vb")) == text.format("[redacted]")


def test_an_import_is_undone_and_can_be_run_again(world):
    api, notes = world.api(), world.home / "notes.md"
    notes.write_text("- Orders ship daily\n- Refunds take a week\n")
    batch = api.import_from(notes)["batch"]
    api.edit(1, content="Orders ship hourly")
    assert api.undo(batch)["left"] == [1]
    assert (api.undo()["already"], contents(api.list())) == (True, ["Orders ship hourly"])
    assert api.import_from(notes)["added"] == 1
