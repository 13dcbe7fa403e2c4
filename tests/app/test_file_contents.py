"""The text of files is read as it was saved, and never stored with the calls that write it."""

import json
import sqlite3

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from jamwai_core.decoding import read_text
from testing.world import contents, until

LETTERS = st.characters(exclude_categories=["Cc", "Cs", "Cn", "Co"], exclude_characters="\ufeff")


def test_valid_utf_8_comes_back_unchanged(tmp_path):
    @given(st.text(LETTERS | st.sampled_from(" \nabc"), min_size=1))
    @example("✅ done")
    @example("a → b")
    @example("Tree: ├── src └── tests")
    @example("Ask the on-call 👩‍💻 before you deploy")
    @example("English for a long while. " * 12_000 + "จำไว้")
    def check(text):
        (tmp_path / "note.md").write_bytes(text.encode())
        assert read_text(tmp_path / "note.md") == text

    check()


def test_symbols_outlast_sharing_importing_and_bootstrap(world):
    memory, line = world.api(), "Ask the on-call 👩‍💻 before you deploy"
    memory.share(memory.remember(line)["id"])
    (world.home / "notes.md").write_text("✅ done", "utf-8")
    memory.import_from(world.home / "notes.md")
    (world.shop / "README.md").write_text("# Layout\n\nRequests go api → web, in order.\n", "utf-8")
    memory.bootstrap()
    assert contents(memory.list()) == ["Layout: Requests go api → web, in order.", "✅ done", line]


WRITES = [
    "cat > notes.txt <<'EOF'\nThe client is Harrowgate\nEOF\nls",
    "cat <<-EOF>notes.txt\n\tThe client is Harrowgate\n\tEOF",
    "cat <<A <<B > notes.txt\nit's\nA\nHarrowgate\nB",
    "cat > notes.txt <<EOF\n  EOF\nEOFX\nHarrowgate",
    "printf '%s' \"$(cat <<'EOF'\nHarrowgate's \"name\"\nEOF\n)\" | tee notes.txt",
    "echo 'The client is Harrowgate' >> notes.txt",
    "tee notes.txt <<< 'The client is Harrowgate'",
    "@'\nThe client is Harrowgate\n'@ | Set-Content notes.txt",
]


@pytest.mark.parametrize("command", WRITES)
def test_history_keeps_a_command_without_the_text_that_it_writes(days, world, command):
    days.shell(command)
    assert "notes.txt" in days.do("history")["results"][0]["target"]
    assert world.files_holding("Harrowgate") == []


@pytest.mark.parametrize("command", ["echo $((1 << 4))\nls", "grep '<<EOF' a\nls", "echo hi | wc"])
def test_what_only_looks_like_a_here_document_stays(days, command):
    days.shell(command)
    assert days.do("history")["results"][0]["target"] == command


def test_the_spool_holds_nothing_that_the_database_would_not(world):
    world.api().remember("Use pnpm")
    token = "ghp_" + "a1B2" * 9
    refusal = (
        "The user doesn't want to proceed with this tool use. To tell you how to proceed,"
        f" the user said:\nuse the token {token} <private>client is Acme</private>"
    )
    call = {"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": WRITES[0]}}
    locker = sqlite3.connect(world.data / "memory.db", isolation_level=None)
    locker.execute("BEGIN IMMEDIATE")
    world.hook("PostToolBatch", tool_calls=[{**call, "tool_response": refusal}])
    [queued] = (world.data / "spool").iterdir()
    text = json.dumps(json.loads(queued.read_bytes()))
    locker.close()
    assert "notes.txt" in text and not any(word in text for word in (token, "Acme", "Harrowgate"))
    until(lambda: world.api().history("token")["results"])
