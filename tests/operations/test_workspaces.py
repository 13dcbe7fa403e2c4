"""Workspaces, and sessions in a folder above several repositories."""

import pytest

from jamwai import InvalidInput
from jamwai_protocols.host_kit import payloads
from testing.world import contents, git


class Product:
    """A folder with the repositories web, api and blog, and a way to act in it as an agent."""

    def __init__(self, days):
        self.days, self.folder = days, days.world.home / "product"
        self.web, self.api, self.blog = (
            days.world.repository(f"product/{name}") for name in ("web", "api", "blog")
        )

    def group(self):
        self.days.do("workspace_add", self.folder, name="Shop", folders=["web", "api"])

    def touch(self, path, kind="read", session="one", **options):
        call = payloads.tool_call(kind, kind, paths=[path])
        return self.days.event("tools", session, self.folder, calls=[call], **options)[0]

    def is_stopped(self, folder, command=None, path=None):
        kind = "shell" if command else "edit"
        call = payloads.tool_call(kind, kind, command=command or "", paths=path and [path])
        caller = {"actor": "agent", "session": {"host": "test", "name": "one"}}
        event = {"kind": "before_tool", "call": call}
        return "decision" in self.days.do("event", folder, caller, event=event)

    def listed(self, folder):
        return sorted(contents(self.days.do("listing", folder)))


@pytest.fixture
def product(days):
    return Product(days)


@pytest.fixture
def shop(product):
    product.group()
    return product


def test_a_workspaces_rule_is_given_and_enforced_in_its_projects_only(days, shop, either_way):
    lists = {"forbids": ["npm install"], "commands": ["make"]}
    saved = days.show(days.save("Packages come by pnpm", shop.web, scope="workspace", **lists))
    assert (saved["scope"], saved["workspace"], saved["project"]) == ("workspace", "Shop", None)
    days.settle()
    assert "Facts (workspace Shop):\n#1 Packages" in days.start("a", shop.api)
    assert "pnpm" in days.say("how do packages come?", "b", shop.api)[0]
    make = payloads.tool_call("shell", "Bash", command="make")
    assert "pnpm" in days.event("tools", "c", shop.api, calls=[make])[0]
    assert shop.is_stopped(shop.api, "npm install")
    assert not shop.is_stopped(shop.blog, "npm install")
    assert days.start("d", shop.blog) == "" and shop.listed(shop.blog) == []
    with pytest.raises(InvalidInput, match="no memory"):
        days.tool("forget", shop.blog, target_id=1)


def test_a_narrower_scope_outranks_a_wider_one(days, shop):
    for scope, value in (("global", "yarn"), ("workspace", "pnpm"), ("project", "bun")):
        days.save(value, shop.web, key="manager", scope=scope)
    for folder, value in ((shop.web, "bun"), (shop.api, "pnpm"), (shop.blog, "yarn")):
        opening = days.start("one", folder)
        assert [name for name in ("yarn", "pnpm", "bun") if name in opening] == [value]


def test_saying_it_again_in_another_member_makes_no_copy(days, shop):
    first = days.save("Times are UTC", shop.web, scope="workspace")
    assert days.save("Times are UTC", shop.api) == first


@pytest.mark.parametrize(
    "prompt",
    [
        "remember for this workspace: queues use NATS",
        "Remember for the whole workspace that queues use NATS",
        "remember for all repos in this workspace: queues use NATS",
        "จำไว้สำหรับ workspace นี้ว่า queues use NATS",
        "จำไว้ทั้งเวิร์คสเปซว่า queues use NATS",
    ],
)
def test_a_phrase_names_the_workspace_or_where_there_is_none_the_project(days, shop, prompt):
    assert "workspace Shop" in days.say(prompt, folder=shop.web)[1]
    assert shop.listed(shop.api) == ["queues use NATS"]
    days.say(prompt, folder=shop.blog)
    assert days.show(2)["project"] == "blog"


def test_a_package_managers_workspace_is_no_scope(days, shop):
    days.say("remember that the lockfile is in the workspace root", folder=shop.web)
    assert days.show(1)["project"] == "web"


def test_an_agent_may_widen_a_guard_to_the_workspace_but_not_narrow_it(days, shop):
    days.save("No force", shop.web, forbids=["git push --force"])
    days.tool("update_memory", shop.web, id=1, scope="workspace")
    assert shop.is_stopped(shop.api, "git push --force")
    with pytest.raises(InvalidInput, match="#1"):
        days.tool("update_memory", shop.web, id=1, scope="project")
    assert shop.is_stopped(shop.api, "jamwai workspace remove shop .")
    assert days.do("edit", shop.api, id=1, scope="project")["project"] == "api"


def test_bad_input_names_its_cause_and_changes_nothing(days, shop, world):
    def add(name, *folders):
        return days.do("workspace_add", shop.folder, name=name, folders=folders)

    for attempt, cause in (
        (lambda: add("other", "blog", "web"), "web is already in workspace Shop"),
        (lambda: add("other", "blog", "nowhere"), "nowhere is neither"),
        (lambda: add("other", str(world.home)), "is no project"),
        (lambda: add("../web", "blog"), "needs a name"),
        (lambda: add(" ", "blog"), "needs a name"),
        (lambda: days.do("workspace_remove", name="other"), "no workspace 'other'"),
        (lambda: days.do("workspace_remove", name="shop", folders=["blog"]), "blog is not in"),
        (lambda: days.save("x", shop.blog, scope="workspace"), "in no workspace"),
        (lambda: days.do("project_switch", enabled=False, name="workspace:shop"), "project"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            attempt()
    (row,) = days.do("workspace_list")["results"]
    assert [member["name"] for member in row["members"]] == ["api", "web"]
    assert "Shop" not in [project["name"] for project in days.do("project_list")["results"]]


def test_a_member_that_leaves_loses_the_rules_until_that_is_undone(days, shop):
    days.save("Times are UTC", shop.api, scope="workspace")
    days.save("Routes are plural", shop.api)
    days.start("one", shop.api)
    done = days.do("workspace_remove", shop.api, name="shop", folders=["."])
    assert (done["removed"], done["kept"]) == (["api"], 1)
    assert (shop.listed(shop.api), shop.listed(shop.web)) == (
        ["Routes are plural"],
        ["Times are UTC"],
    )
    assert "disregard: #1" in days.say("go on with the routes", folder=shop.api)[0]
    days.do("undo")
    assert shop.listed(shop.api) == ["Routes are plural", "Times are UTC"]


def test_removing_a_workspace_hands_its_memories_down_until_that_is_undone(days, shop):
    rule = days.save("No force", shop.web, scope="workspace", forbids=["git push --force"])
    days.save("pnpm", shop.web, scope="workspace", key="manager", forbids=["npm install"])
    days.save("bun", shop.api, key="manager", scope="project")
    days.do("forget", id=days.save("Old news", shop.web, scope="workspace"))
    before = [days.do("listing", folder, state="all")["total"] for folder in (shop.web, shop.api)]
    done = days.do("workspace_remove", name="shop")
    assert (done["results"], len(done["moved"]), len(done["copies"])) == ([], 2, 1)
    assert shop.listed(shop.web) == ["No force", "pnpm"]
    assert shop.listed(shop.api) == ["No force", "bun"]
    assert days.show(rule)["project"] == days.show(4)["project"] == "web"
    assert shop.is_stopped(shop.api, "git push --force") and shop.is_stopped(
        shop.api, "npm install"
    )
    assert shop.listed(shop.blog) == []
    assert days.do("undo")["left"] == []
    assert shop.listed(shop.api) == ["No force", "bun", "pnpm"]
    assert days.show(rule)["workspace"] == "Shop" and days.show(3)["guards"] == []
    assert days.do("listing", shop.web, state="all")["total"] == before[0]
    days.wait(8)
    days.do("distill")
    assert shop.listed(shop.api) == ["No force", "bun", "pnpm"]


def test_a_workspace_without_members_stays_listed_while_it_has_memories(days, shop):
    days.save("Times are UTC", shop.api, scope="workspace")
    left = days.do("workspace_remove", shop.folder, name="shop", folders=["."])["results"]
    assert [(row["members"], row["memories"]) for row in left] == [([], 1)]
    assert contents(days.do("listing", caller={"project": "workspace:shop"})) == ["Times are UTC"]
    days.do("workspace_remove", name="shop")
    assert days.show(1)["project"] == "api"


def test_a_merged_project_brings_its_workspace_until_they_are_parted(days, shop):
    days.save("Times are UTC", shop.api, scope="workspace")
    days.save("Posts are short", shop.blog)
    days.do("project_merge", source="web", target="blog")
    assert "Times are UTC" in shop.listed(shop.blog)
    days.do("undo")
    assert (shop.listed(shop.blog), shop.listed(shop.web)) == (
        ["Posts are short"],
        ["Times are UTC"],
    )


def test_worktrees_are_members_and_inner_repositories_are_not(days, shop, world):
    days.save("No npm", shop.web, scope="workspace", forbids=["npm install"])
    for folder in (shop.web, shop.blog):
        git(folder, "commit", "--allow-empty", "-m", folder.name)
    git(shop.web, "worktree", "add", str(world.home / "feature"))
    git(shop.web, "-c", "protocol.file.allow=always", "submodule", "add", "../blog", "theme")
    git(shop.web / "theme", "remote", "set-url", "origin", "git@example.invalid:me/theme")
    inner = [shop.web / "theme", world.repository("product/web/vendor/lib")]
    assert shop.is_stopped(world.home / "feature", "npm install")
    for folder in inner:
        days.save(f"{folder.name} is frozen", folder, protects=["frozen.txt"])
        assert not shop.is_stopped(folder, "npm install")
        assert shop.is_stopped(shop.web, path=str(folder / "frozen.txt"))
        read = payloads.tool_call("read", "Read", paths=[str(folder / "main.py")])
        assert "is frozen" not in days.event("tools", "one", shop.web, calls=[read])[0]
        days.do("workspace_add", folder, name="shop")
        assert shop.is_stopped(folder, "npm install")
    assert days.show(days.save("Pages are static", shop.web))["project"] == "web"


def test_a_parent_folder_gets_each_repositorys_memories_at_its_first_touch(days, shop):
    days.save("Times are UTC", shop.web, scope="workspace")
    days.save("Routes are plural", shop.api)
    days.save("Styles are inline", shop.web)
    opening = days.start("one", shop.folder)
    assert "UTC" in opening and "Routes" not in opening and "Styles" not in opening
    assert "Routes" not in days.tool("recall", shop.folder, "one", query="routes")
    first = shop.touch("api/main.py")
    assert "Facts (only in api):\n#2 Routes are plural" in first
    assert "UTC" not in first and "Styles" not in first
    assert shop.touch("api/other.py") == ""
    assert "disregard" not in days.say("and now the tests", folder=shop.folder)[0]
    for session in ("one", None):
        assert "Only in api: #2" in days.tool("recall", shop.folder, session, query="routes")
    assert "Styles" in shop.touch("web/a.css", agent="helper")
    assert "Styles" in shop.touch("web/a.css")
    assert "(only in api)" in days.event("start", "one", shop.folder, source="compact")[0]
    assert "Routes" not in days.start("two", shop.folder)


def test_from_a_parent_folder_each_repository_has_its_own_guards_and_triggers(days, shop):
    days.save("No npm", shop.web, scope="workspace", forbids=["npm install"])
    days.save("No pip", shop.api, forbids=["pip install"], protects=["*.sql"])
    assert shop.is_stopped(shop.folder, "cd api && pip install x")
    shop.touch("api/main.py")
    for command, is_stopped in (
        ("npm install", True),
        ("cd api && npm install", True),
        ("cd blog && npm install", False),
        ("cd web && pip install x", False),
        ("pip install x", False),
    ):
        assert shop.is_stopped(shop.folder, command) == is_stopped, command
    assert shop.is_stopped(shop.folder, path="api/a.sql")
    assert not shop.is_stopped(shop.folder, path="web/a.sql")
    days.save("Python is typed", shop.api, files=["*.py"])
    assert "typed" not in shop.touch("web/build.py")
    assert "typed" in shop.touch("api/main.py")


def test_what_a_call_in_another_repository_brought_stands_until_it_is_forgotten(days, product):
    days.save("Builds need okapis", product.api, commands=["make"])
    make = payloads.tool_call("shell", "Bash", command="cd ../api && make")
    assert "(only in api):\n#1" in days.event("tools", "one", product.web, calls=[make])[0]
    assert days.say("now the styles", folder=product.web)[0] == ""
    assert "#1" not in days.tool("recall", product.web, "one", query="okapis")
    days.do("forget", id=1)
    assert "disregard: #1" in days.say("and the routes", folder=product.web)[0]


def test_a_repository_that_is_off_gives_a_parent_folder_nothing(days, product):
    days.save("Routes are plural", product.api)
    assert "Routes" in product.touch("api/main.py")
    days.do("project_switch", product.api, enabled=False)
    assert "Routes" not in days.tool("recall", product.folder, "one", query="routes")
    assert product.touch("api/main.py", session="two") == ""


def test_what_is_saved_in_a_parent_folder_goes_to_the_repository_worked_in(days, product):
    days.say("fix the routes", folder=product.folder)
    product.touch("api/main.py", "edit")
    product.touch("web/client.ts")
    assert "project api" in days.tool(
        "remember", product.folder, "one", content="Routes are plural"
    )
    days.say("now the styles", folder=product.folder)
    product.touch("web/a.css")
    assert "project web" in days.say("remember that styles are inline", folder=product.folder)[1]
    days.tool("remember", product.folder, content="Posts stay", protects=["blog/posts/**"])
    days.tool("update_memory", product.folder, "one", id=1, protects=["api/routes.py"])
    days.tool("update_memory", product.folder, id=3, cues=["editing a post"])
    assert product.is_stopped(product.blog, path="posts/a.md")
    assert product.is_stopped(product.folder, path="api/routes.py")
    assert not product.is_stopped(product.api, path="tests/routes.py")
    with pytest.raises(InvalidInput, match="root of each repository"):
        days.save("Both stay", product.folder, protects=["web/a", "api/b"])
    assert days.do("workspace_list")["results"] == []


def test_with_nothing_touched_it_goes_to_a_workspace_that_is_made_if_need_be(days, product):
    days.say("remember that I prefer short answers", folder=product.folder)
    assert days.do("workspace_list")["results"] == []
    notice = days.say("remember that queues use NATS", folder=product.folder)[1]
    assert "they are now workspace product" in notice
    days.save("Times are UTC", product.folder)
    with pytest.raises(InvalidInput, match="no project"):
        days.do("edit", product.folder, id=2, scope="project")
    for folder in (product.api, product.blog, product.folder):
        assert {"queues use NATS", "Times are UTC"} < set(product.listed(folder))
    assert "Times are UTC" not in product.listed(days.world.shop)


def test_above_several_workspaces_nothing_is_guessed(days, shop):
    days.do("workspace_add", shop.blog, name="Writing")
    days.save("Times are UTC", shop.web, scope="workspace")
    assert days.start("one", shop.folder) == ""
    with pytest.raises(InvalidInput, match="Shop, Writing"):
        days.save("Queues use NATS", shop.folder)
    assert "UTC" in shop.touch("api/main.py")
    days.tool("remember", shop.folder, "one", content="Queues use NATS", scope="workspace")
    assert days.show(2)["workspace"] == "Shop"


def test_a_rule_mined_in_a_parent_folder_is_approved_into_the_repository(days, product):
    product.touch("api/main.py", "edit")
    days.say("we never use raw SQL in this repo", folder=product.folder)
    days.do("distill")
    (approved,) = days.do("judge_candidates", product.folder, approved=[1])["approved"]
    assert approved["project"] == "api"


def test_a_plain_folder_keeps_what_it_had_before_it_held_repositories(days, world):
    (folder := world.home / "notes").mkdir()
    days.save("blue", folder, key="colour")
    world.repository("notes/first")
    assert days.show(days.save("Notes are dated", folder))["project"] == "notes"
    world.repository("notes/second")
    days.save("red", folder, key="colour")
    assert contents(days.do("listing", folder)) == ["red", "Notes are dated"]
    assert days.do("edit", folder, id=2, scope="workspace")["workspace"] == "notes"


def test_the_commands_say_what_they_did(world, product):
    def run(*arguments):
        return world.run("jamwai", *arguments, folder=product.web).stdout

    assert "Added to workspace shop: web, api." in run("workspace", "add", "shop", ".", "../api")
    world.api(product.web).remember("Times are UTC", scope="workspace")
    assert "workspace shop" in run("list")
    assert run("workspace", "list").startswith("* shop (memories: 1)\n    api  ")
    removed = run("workspace", "remove", "shop")
    assert "apply as before: #1. Copies made: 1." in removed and "jamwai undo 1" in removed
    assert "Back in their workspace: api, web." in run("undo")


def test_a_parent_folder_says_what_has_to_be_done_in_a_repository(days, shop):
    rule = days.do("remember", shop.web, content="Times are UTC", scope="workspace")
    with pytest.raises(InvalidInput, match="in each repository"):
        days.do("share", shop.folder, ids=[rule["id"]])
    assert not (shop.folder / ".jamwai").exists()
    days.do("edit", shop.web, id=rule["id"], cues=["time zones"])
    ending = days.do("tool", shop.folder, {"actor": "agent"}, name="distill", arguments={})
    assert "repositories in this folder were not read" in ending["text"]


def test_an_audit_counts_the_stops_of_its_own_project_only(days, shop):
    guards = {"forbids": ["npm install"]}
    days.do("remember", shop.web, content="Use pnpm", scope="workspace", actions=guards)
    assert shop.is_stopped(shop.web, "npm install")
    audits = (days.do("audit", folder)["results"][0] for folder in (shop.web, shop.api))
    assert [(row["applied"], row["stopped"]) for row in audits] == [(1, 1), (0, 0)]


def test_a_workspace_is_not_taken_for_a_project(world, shop):
    with pytest.raises(InvalidInput, match="Shop is a workspace"):
        world.api(shop.web).project_off("workspace:Shop")
    with pytest.raises(InvalidInput, match="Shop is a workspace"):
        world.api(shop.web).project_off("SHOP")


def test_review_in_a_parent_folder_shows_the_guards_that_a_run_there_proposed(days, shop):
    def tool(name, **arguments):
        agent = {"actor": "agent", "session": {"host": "test", "name": "one"}}
        return days.do("tool", shop.folder, agent, name=name, arguments=arguments)

    git(shop.api, "commit", "-q", "--allow-empty", "-m", "Begin")
    days.event("prompt", "one", shop.folder, text="tidy the migrations")
    tool("distill")
    tool("remember", content="Migrations are append only", protects=["api/migrations/**"])
    [waiting] = days.do("review", shop.folder)["proposed"]
    assert (waiting["project"], waiting["past"]["commits"]) == ("api", 1)
    assert days.do("review", shop.web)["proposed"] == []
