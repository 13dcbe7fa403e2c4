"""Bootstrap and the importers, each on a small file."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from jamwai import InvalidInput
from testing.world import contents

README = """\
# Shop
[![build](https://example.com/b.svg)](https://example.com)

## Contents
- [Testing](#testing)

## Testing
Run the suite with:

```sh
make test
```

- Integration tests need a running Postgres container on port 5433.
- Snapshots are updated by hand, never by the continuous integration.

## License
This is released under the MIT licence, as it always was.
"""


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; {script}")
    return path


def test_bootstrap_reads_updates_and_retires(world):
    api, readme = world.api(), world.shop / "README.md"
    readme.write_text(README, "utf-8")
    assert api.bootstrap()["added"] == 3
    assert contents(api.list())[-1] == "Testing: Run the suite with:\nmake test"
    assert {
        (memory["origin"], memory["source"], memory["kind"]) for memory in api.list()["results"]
    } == {("file", "README.md", "fact")}
    api.forget(1, erase=True)
    readme.write_text(
        README.replace("5433", "6000").replace("- Snapshots", "<!-- x -->\n## Licence\n"), "utf-8"
    )
    again = api.bootstrap()
    assert [again[name] for name in ("added", "updated", "retired")] == [0, 1, 1]
    assert contents(api.list()) == [
        "Testing: Integration tests need a running Postgres container on port 6000."
    ]
    readme.write_text(README, "utf-8")
    api.bootstrap()
    assert len(api.list()["results"]) == 2


def test_a_file_that_the_host_loads_is_not_injected_again(world):
    (world.shop / "CLAUDE.md").write_text("Invoices are rendered by zephyrpdf.", "utf-8")
    (world.shop / "AGENTS.md").write_text("Invoices are rendered in landscape.", "utf-8")
    world.api().bootstrap()
    world.serve()
    assert world.hook("SessionStart", source="startup")[0] == ""
    given = world.prompt("how are invoices rendered")[0]
    assert "from AGENTS.md" in given
    assert "zephyrpdf" not in given


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp874"])
def test_notes_read_the_same_however_they_were_saved(world, encoding):
    text = "# Notes\r\n\r\n- ห้ามดีพลอยวันศุกร์\r\n\r\n\r\n* Use __init__ files\r\n\r\n"
    text += "plain line one\r\nplain line two\r\n"
    (path := world.home / "notes.txt").write_bytes(text.encode(encoding))
    assert world.api().import_from(path, dry_run=True)["added"] == 4
    assert [world.api().import_from(path)["added"] for _ in range(2)] == [4, 0]
    assert contents(world.api().list()) == [
        "plain line two",
        "plain line one",
        "Use __init__ files",
        "ห้ามดีพลอยวันศุกร์",
    ]


def test_claude_code_transcripts_and_memory(world, days):
    def row(kind, content, **more):
        base = {
            "sessionId": "abc",
            "cwd": str(world.shop),
            "timestamp": "2024-03-01T10:00:00Z",
            "uuid": str(content),
        }
        return json.dumps({"type": kind, "message": {"content": content}, **base, **more})

    folder = world.home / ".claude/projects/-shop"
    (folder / "memory").mkdir(parents=True)
    rows = [
        row("user", "never push straight to main"),
        row(
            "assistant",
            [{"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make lint"}}],
        ),
        row(
            "user",
            [{"type": "tool_result", "tool_use_id": "t1", "is_error": True, "content": "no rule"}],
        ),
        row("assistant", [{"type": "text", "text": "Understood"}]),
        row("user", "<task-notification>done</task-notification>"),
        row("user", "a body", isMeta=True),
        row("user", "forget that the okapi is blue"),
        *('{"type": "mystery"}', '{"type": "queue-operation"}', "", '{"type": "user", "mess'),
    ]
    for name in ("abc.jsonl", "fork.jsonl"):
        (folder / name).write_text("\n".join(rows).replace('"abc"', f'"{name[:-6]}"'), "utf-8")
    (folder / "memory/MEMORY.md").write_text("- [Role](role.md) — who", "utf-8")
    (folder / "memory/role.md").write_text(
        "---\nname: role\nmetadata:\n  type: user\n---\nWorks on payments", "utf-8"
    )
    assert world.cli("import")["found"][0]["source"] == "Claude Code"
    done = world.api(world.home).import_from(folder.parent)
    assert [done[name] for name in ("memories", "interactions", "unreadable", "candidates")] == [
        1,
        3,
        4,
        1,
    ]
    assert "30 days" in done["notes"][0]
    [found] = world.api().history("push")["results"]
    assert (found["session"], found["time"], found["project"]) == (
        "abc",
        "2024-03-01T10:00:00.000Z",
        "shop",
    )
    assert world.api().distill()["pruned"] == 0
    profile = world.api().profile()
    assert days.do("distill", retention_days=0.001)["pruned"] == 3
    assert world.api().import_from(folder)["added"] == 0
    assert world.api().profile() == profile


def test_opencode_history(world):
    path = database(
        world.home / "opencode.db",
        f"""CREATE TABLE credential(secret); INSERT INTO credential VALUES ('walruskey');
        CREATE TABLE session(id, parent_id, directory, time_created);
        CREATE TABLE message(id, session_id, time_created, data);
        CREATE TABLE part(id, message_id, session_id, data);
        INSERT INTO session VALUES ('s', NULL, '{world.shop}', 1),
            ('child', 's', '{world.shop}', 2);
        INSERT INTO message VALUES ('m1', 's', 1700000000000, '{{"role": "user"}}'),
            ('m2', 's', 1700000001000, 'torn'),
            ('m3', 'child', 1700000002000, '{{"role": "user"}}');
        INSERT INTO part VALUES ('p1', 'm1', 's', '{{"type": "text", "text": "แก้บั๊กตะกร้า"}}'),
            ('p2', 'm1', 's', '{{"type": "text", "text": "ours", "synthetic": true}}'),
            ('p3', 'm3', 'child', '{{"type": "text", "text": "a task"}}');""",
    )
    before = path.read_bytes()
    assert world.api().import_from(path)["unreadable"] == 1
    assert contents(world.api().history()) == ["แก้บั๊กตะกร้า"]
    assert (
        world.files_holding("walruskey"),
        path.read_bytes(),
        len(list(world.home.glob("opencode.db*"))),
    ) == (
        [],
        before,
        1,
    )


TH_TABLES = {
    "preferences": [
        {
            "id": 1,
            "category": "coding_pref",
            "key": "installer",
            "value": "bun",
            "confidence": 0.8,
            "updated_at": "2025-01-02T00:00:00.000Z",
        }
    ],
    "lessons": [
        {
            "id": 1,
            "situation": "tests",
            "mistake": "network",
            "correction": "mock it",
            "created_at": "2025-01-02T00:00:00.000Z",
        }
    ],
    "interactions": [
        {
            "id": 1,
            "ts": "2025-01-02T00:00:00.000Z",
            "session_id": "s",
            "kind": "prompt",
            "content": "hello okapi",
            "meta": None,
        }
    ],
    "memories": [
        {
            "id": 1,
            "type": "PREFERENCE",
            "content": "[coding_pref] installer = npm",
            "status": "active",
        },
        {"id": 2, "type": "FACT", "content": "The queue is sqs", "status": "active"},
        {"id": 3, "type": "FACT", "content": "A deleted one", "status": "deleted"},
    ],
}


@pytest.mark.parametrize("form", ["database", "export"])
@pytest.mark.parametrize("later", [False, True])
def test_th_memory(world, form, later):
    tables = {name: rows for name, rows in TH_TABLES.items() if later or name != "memories"}
    path = world.home / ("th.db" if form == "database" else "th.json")
    if form == "export":
        path.write_text(
            json.dumps(
                {
                    "version": "1.1.0",
                    **tables,
                    "interactions": {"included": True, "rows": tables["interactions"]},
                }
            ),
            "utf-16",
        )
    else:
        with closing(sqlite3.connect(path)) as db, db:
            for name, rows in tables.items():
                db.execute(f"CREATE TABLE {name}({', '.join(rows[0])})")
                db.executemany(f"INSERT INTO {name} VALUES (:{', :'.join(rows[0])})", rows)
    api = world.api()
    assert [api.import_from(path)["added"] for _ in range(2)] == [3 + later, 0]
    assert {name: api.show(1)[name] for name in ("key", "content", "confidence", "scope")} == {
        "key": "installer",
        "content": "bun",
        "confidence": 0.8,
        "scope": "global",
    }
    assert api.show(2)["lesson"]["correction"] == "mock it"
    assert contents(api.history("okapi")) == ["hello okapi"]


def test_hot_memory(world):
    path = database(
        world.home / "hot.db",
        """CREATE TABLE memories(id, content, source, is_hot, is_pinned, project_id, created_at);
        CREATE TABLE memory_tags(memory_id, tag); CREATE TABLE audit_log(details);
        CREATE TABLE memory_relationships(from_memory_id, to_memory_id, relation_type);
        INSERT INTO memories VALUES
            (1, 'Carts are in redis', 'manual', 1, 1, 'github/team/carts', '2025-01-02 03:04:05'),
            (2, 'Carts are in memcached', 'manual', 0, 0, 'github/team/carts', NULL),
            (3, 'Be brief', 'manual', 0, 0, NULL, NULL),
            (4, 'A blog fact', 'manual', 0, 0, 'local/blog', NULL);
        INSERT INTO memory_tags VALUES (1, 'cache');
        INSERT INTO audit_log VALUES ('forgotten walrus');
        INSERT INTO memory_relationships VALUES (1, 2, 'supersedes'), (1, 3, 'relates_to');""",
    )
    assert [world.api().import_from(path)["added"] for _ in range(2)] == [4, 0]
    api = world.api(world.repository("carts", "git@github.com:team/carts.git"))
    assert contents(api.list()) == ["Be brief", "Carts are in redis"]
    first = api.show(1)
    assert (first["tags"], first["pinned"], first["promoted"], len(first["links"])) == (
        ["cache"],
        True,
        True,
        2,
    )
    assert "A blog fact" in contents(world.api(world.repository("blog")).list())
    assert world.files_holding("walrus") == []


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "a.json",
            b'{"preferences": [{"category": "c", "key": "k", "value": "v"}], "lessons": [{',
            "not whole JSON",
        ),
        (
            "a.json",
            b'{"preferences": [{"category": "c", "key": "k", "value": "v"}, {"key": "k"}]}',
            "'value' is missing",
        ),
        (
            "a.json",
            '{"preferences": [{"category": "c", "key": "k", "value": "ตอบสั้น"}]}'.encode("cp874"),
            "Save it as UTF-8",
        ),
        ("a.json", b'{"name": "package"}', "not an export"),
        ("a.json", b'{"format": "jamwai", "version": 99}', "newer version"),
        ("a.db", b"\x01\x02garbage", "not an SQLite"),
        ("a.db", b"SQLite format 3\0" + b"\xff" * 900, "Cannot read the database"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r" * 9, "not a text file"),
        ("a.txt", b"\n", "empty"),
    ],
)
def test_a_file_that_cannot_be_read_changes_nothing(world, name, data, cause):
    (world.home / name).write_bytes(data)
    with pytest.raises(InvalidInput, match=cause):
        world.api().import_from(world.home / name)
    assert world.api().list(state="all")["results"] == []


def test_rows_of_other_projects_never_land_in_this_one(world):
    blog, root = world.repository("my.blog"), world.home / "projects"
    for slug, text in (
        (re.sub("[^A-Za-z0-9]", "-", str(blog)), "of the blog"),
        ("-gone-wiki", "of the wiki"),
    ):
        (root / slug / "memory").mkdir(parents=True)
        (root / slug / "memory/db.md").write_text(f"---\ntype: project\n---\n{text}", "utf-8")
    row = {
        "type": "user",
        "sessionId": "s",
        "cwd": "C:\\Users\\me\\payroll",
        "message": {"content": "of the payroll"},
    }
    (root / "a.jsonl").write_text(json.dumps(row), "utf-8")
    assert world.api().import_from(root)["added"] == 3
    assert contents(world.api().list()) + contents(world.api().history()) == []
    assert contents(world.api(blog).list()) == ["of the blog"]
    assert contents(world.api(project="payroll").history()) == ["of the payroll"]


@pytest.mark.parametrize("odd", [{"cwd": 12}, {"promptId": 7}, "\0" * 300])
def test_one_odd_row_is_skipped_and_the_rest_is_read(world, odd):
    row = {
        "type": "user",
        "sessionId": "s",
        "cwd": str(world.shop),
        "message": {"content": "a sound row"},
    }
    lines = [odd if isinstance(odd, str) else json.dumps({**row, **odd}), json.dumps(row)]
    (path := world.home / "a.jsonl").write_text("\n".join(lines), "utf-8")
    result = world.api().import_from(path)
    assert (result["added"], result["unreadable"]) == (1, 1)


def test_wrapped_prose_is_one_note(world):
    text = "{braces} stay on the line\n\n"
    text += "The office VPN drops after eight hours, so long jobs\nmust run inside tmux.\n"
    (path := world.home / "notes.md").write_text(text, "utf-8")
    assert world.api().import_from(path)["added"] == 2


def test_a_value_that_comes_back_in_a_later_export_is_the_active_one(world):
    for year, value in enumerate(("npm", "pnpm", "npm", "npm"), 2021):
        row = {
            "category": "tools",
            "key": "installer",
            "value": value,
            "updated_at": f"{year}-01-01T00:00:00Z",
        }
        (path := world.home / "th.json").write_text(json.dumps({"preferences": [row]}), "utf-8")
        world.api().import_from(path)
        assert contents(world.api().list()) == [value]


def test_text_that_moves_to_another_file_takes_its_source_along(world, days):
    (world.shop / "CLAUDE.md").write_text(text := "Invoices are rendered by zephyrpdf.", "utf-8")
    days.do("bootstrap")
    (world.shop / "CLAUDE.md").write_text("Carts are kept in redis for a day.", "utf-8")
    (world.shop / "AGENTS.md").write_text(text, "utf-8")
    days.do("bootstrap")
    assert "from AGENTS.md" in days.say("how are invoices rendered", loads=[["CLAUDE.md"]])[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Перед каждым коммитом запускайте линтер и все тесты", "cp1251"),
        ("Le café du déploiement est fermé à Noël, déjà prévu", "cp1252"),
        ("ใช้ pnpm เท่านั้น", "cp874"),
        ("ใช้ pnpm เท่านั้น", "utf-16-be"),
        ("ใช้ pnpm เท่านั้น", "utf-32"),
    ],
)
def test_notes_in_other_scripts_and_encodings(world, text, encoding):
    (path := world.home / "notes.txt").write_bytes(text.encode(encoding))
    world.api().import_from(path)
    assert contents(world.api().list()) == [text]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_transcript_reads_the_same_however_it_was_saved(world, encoding):
    row = {"type": "user", "sessionId": "s", "cwd": str(world.shop), "message": {"content": "แก้บั๊ก"}}
    (path := world.home / "a.jsonl").write_text(
        json.dumps(row, ensure_ascii=False) + "\n", encoding
    )
    world.api().import_from(path)
    assert contents(world.api().history()) == ["แก้บั๊ก"]
