"""Importing notes, memory folders and a repository's documents keeps their meaning."""

import pytest

from jamwai_core.errors import InvalidInput
from testing.transcripts import transcript
from testing.world import contents


def test_a_memory_folder_goes_by_its_transcripts_full_path(days, world):
    first, second = (world.repository(name) for name in ("ร้าน", "บ้าน"))
    for folder in (first, second):
        days.start("one", folder)
    slug = "".join(
        character if character.isascii() and character.isalnum() else "-"
        for character in str(second)
    )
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


def test_deep_nesting_is_refused_at_once(world):
    (world.home / "deep.json").write_text('{"a":' * 50_000 + "1" + "}" * 50_000)
    with pytest.raises(InvalidInput, match="nested"):
        world.api().import_from(world.home / "deep.json")


def test_an_import_is_undone_and_can_be_run_again(world):
    api, notes = world.api(), world.home / "notes.md"
    notes.write_text("- Orders ship daily\n- Refunds take a week\n")
    batch = api.import_from(notes)["batch"]
    api.edit(1, content="Orders ship hourly")
    assert api.undo(batch)["left"] == [1]
    assert (api.undo()["already"], contents(api.list())) == (True, ["Orders ship hourly"])
    assert api.import_from(notes)["added"] == 1
