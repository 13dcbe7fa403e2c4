"""What set-up and uninstall do to files that are the user's, in every host."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest

from jamwai import hosts, installer
from jamwai_core.errors import InvalidInput
from jamwai_protocols import instructions
from testing.setting_up import APPROVAL, append, checked, files, put, set_up, uninstall
from testing.world import BIN, ROOT

THAI = "ตอบสั้น ๆ".encode("cp874")
JSON_FILES = {
    "claude-code": (".claude/settings.json", "enabledPlugins"),
    "codex": (".codex/hooks.json", "hooks"),
    "copilot": (".copilot/mcp-config.json", "mcpServers"),
}


def round_trip(world, host, name, content):
    """Return the file as set-up left it, having seen that uninstall gives every byte back."""
    path = put(world, name, content)
    before = files(world)
    set_up(host)
    during = path.read_bytes()
    assert not set_up(host).changes
    set_up(host, language="th")
    uninstall()
    assert files(world) == before
    return during


@pytest.mark.parametrize("host", JSON_FILES)
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\r\n",
        b"{}",
        b"{ \n}\n",
        b'{"TABLE":{}}',
        b'\xef\xbb\xbf{\r\n\t"TABLE": {\r\n\t\t"Stop": [ ]\r\n\t}\r\n}',
        '{"a": "\\u0E01 ก \\/ ✅ }", "n": 1.50, "a": [1e3]}'.encode(),
        b'{"a": "%b"}' % THAI,
        '\ufeff{"a": "ก"}\r\n'.encode("utf-16-le"),
        '\ufeff{"a": "ก"}'.encode("utf-16-be"),
    ],
)
def test_a_json_file_keeps_its_bytes(world, host, content):
    name, table = JSON_FILES[host]
    content = content.replace(b"TABLE", table.encode())
    during = round_trip(world, host, name, content)
    assert "jamwai" in str(json.loads(during.replace(THAI, b""))[table])
    remaining = iter(during)
    assert all(byte in remaining for byte in content.strip())


@pytest.mark.parametrize(
    "content",
    [
        "",
        'model = "x"',
        '\ufeff# ✅ mine\r\nmodel = "x"\r\n\r\n',
        'mcp_servers = { other = { command = "true" } }\n',
        'mcp_servers = {other={command="true"}} # mine\n[tui]\n',
        "mcp_servers = {}\n",
        'mcp_servers.other.command = "true"\nmodel = "x"\n',
        '[mcp_servers]\nother = { command = "true" }\n# the end',
        '[mcp_servers.a]\ncommand = "a"\n[tui]\n[mcp_servers.b]\ncommand = "b"\n',
        '[mcp_servers.other]\ncommand = "true"\n',
        "[[skills.config]]\npath = 'a'\n[tui]\n[[skills.config]]\npath = 'b'\n",
        "[mcp_servers.jamwai]\ncommand = 'jamwai' # by hand\nargs = [ 'mcp' ]\n\n[tui]\n",
    ],
)
def test_codexs_config_stays_valid_and_keeps_its_bytes(world, content):
    during = round_trip(world, "codex", ".codex/config.toml", content)
    config, before = (tomllib.loads(text.lstrip("\ufeff")) for text in (during.decode(), content))
    assert "--no-instructions" in config["mcp_servers"].pop("jamwai")["args"]
    before.setdefault("mcp_servers", {}).pop("jamwai", None)
    assert config == before


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("AGENTS.md", THAI),
        ("AGENTS.md", "\ufeffตอบสั้น ๆ\r\n".encode("utf-16-le")),
        ("AGENTS.md", b"\xef\xbb\xbfBe brief.\r\n"),
        ("AGENTS.md", b"<!-- jamwai -->\nA mark that I left open.\r"),
        ("AGENTS.md", b""),
        ("AGENTS.override.md", THAI),
        ("config.toml", b"# %b\n" % THAI),
    ],
)
def test_codexs_text_files_keep_their_bytes(world, name, content):
    during = round_trip(world, "codex", f".codex/{name}", content)
    assert during.startswith(content) and b"jamwai" in during.removeprefix(content)


def test_a_server_that_the_user_had_given_our_name_comes_back(world):
    content = '{"mcpServers": {"jamwai": {"command": "jamwai", "tools": ["recall"]}}}'
    during = round_trip(world, "copilot", ".copilot/mcp-config.json", content)
    assert json.loads(during)["mcpServers"]["jamwai"]["tools"] == ["recall"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".codex/config.toml", "mcp_servers = 3"),
        (".codex/config.toml", "[broken"),
        (".codex/config.toml", '[mcp_servers.jamwai]\nurl = "http://localhost:1"'),
        (".codex/hooks.json", '{"hooks": {"Stop": {}}}'),
        (".codex/hooks.json", '{"hooks": []}'),
        (".copilot/mcp-config.json", '{"mcpServers": null}'),
    ],
)
def test_a_file_that_cannot_take_our_entry_is_refused_and_does_not_stop_uninstall(
    world, name, content
):
    path = put(world, name, content)
    with pytest.raises(InvalidInput, match=path.name):
        set_up()
    set_up("gemini")
    uninstall()
    assert files(world) == {name: content.encode()}


@pytest.mark.parametrize(
    ("added", "kept"),
    [
        (APPROVAL, ""),
        ("enabled = false\n", ""),
        (
            f"\n# my colours\n[tui]\ntheme = 'x'\n{APPROVAL}",
            "\n# my colours\n[tui]\ntheme = 'x'\n\n",
        ),
        (f'[mcp_servers.b]\ncommand = "b"{APPROVAL}', '[mcp_servers.b]\ncommand = "b"\n'),
    ],
)
def test_uninstall_takes_codexs_whole_table_and_nothing_else(world, added, kept):
    config = put(world, ".codex/config.toml", before := '[mcp_servers.a]\ncommand = "a"\n')
    set_up("codex")
    append(config, added)
    uninstall()
    assert config.read_text("utf-8") == before + kept


def test_an_upgrade_keeps_what_was_added_to_codexs_table(world):
    set_up("codex")
    config = world.home / ".codex/config.toml"
    config.write_bytes(
        config.read_bytes().replace(b"/jamwai", b"/old").replace(b'E"]', b'E", "X"]')
    )
    append(config, f"enabled = false\n{APPROVAL}")
    set_up("codex")
    server = tomllib.loads(config.read_text("utf-8"))["mcp_servers"]["jamwai"]
    assert server["command"].startswith(str(BIN / "jamwai"))
    assert (server["enabled"], list(server["tools"]), server["env_vars"][-1]) == (
        False,
        ["forget"],
        "X",
    )


def test_what_the_user_adds_beside_our_entries_stays(world):
    agents = put(world, ".codex/AGENTS.md", "Be brief.")
    set_up("codex")
    append(agents, "Be kind.\n")
    hooks = json.loads((path := world.home / ".codex/hooks.json").read_bytes())
    hooks["hooks"]["Stop"][0]["hooks"].append(mine := {"type": "command", "command": "true"})
    path.write_text(json.dumps(hooks), "utf-8")
    assert not set_up("codex").changes
    uninstall()
    assert agents.read_bytes() == b"Be brief.\nBe kind.\n"
    assert json.loads(path.read_bytes()) == {"hooks": {"Stop": [{"hooks": [mine]}]}}


def test_instructions_that_the_user_edited_stay_in_every_host(world):
    set_up()
    edited = {
        name: data.replace(b"memory protocol", b"memory protocol, my way")
        for name, data in files(world).items()
        if instructions.text().encode() in data
    }
    for name, data in edited.items():
        put(world, name, data)
    set_up(language="th")
    assert sum("edited" in line for line in uninstall()["remains"]) == len(hosts.PACKAGES)
    assert files(world) == edited


def test_uninstall_works_when_the_records_are_lost(world):
    set_up("codex", "copilot", "gemini", "opencode", "claude-code")
    for record in list(world.home.glob(".*/**/installed.json")):
        record.unlink()
    uninstall()
    assert files(world) == {}


@pytest.mark.linux
@pytest.mark.parametrize("upgraded", [False, True])
def test_a_set_up_in_the_first_format_upgrades_and_uninstalls(world, upgraded):
    stored = json.loads((ROOT / "tests/stored/setup-format-1.json").read_bytes())
    marks = {"<HOME>": world.home, "<BIN>": BIN, "<INSTRUCTIONS>": stored["instructions"]}
    for name, text in stored["after"].items():
        for mark, value in marks.items():
            text = text.replace(mark, str(value))
        put(world, name, text)
    if upgraded:
        trusted = json.loads((path := world.home / ".codex/hooks.json").read_bytes())["hooks"]
        assert "Kept" not in str(set_up().notes)
        hooks = json.loads(path.read_bytes())["hooks"]
        assert {event: hooks[event][: len(own)] for event, own in trusted.items()} == trusted
        assert not set_up().changes
    uninstall()
    assert files(world) == {name: text.encode() for name, text in stored["before"].items()}


@pytest.mark.parametrize(
    ("host", "name", "event"),
    [
        ("claude-code", ".claude/jamwai/marketplace/plugin/hooks/hooks.json", "PostToolBatch"),
        ("opencode", ".config/opencode/plugins/jamwai.js", "tool.execute.after"),
        ("codex", ".codex/hooks.json", "apply_patch"),
        ("codex", ".codex/AGENTS.md", "<!-- jamwai -->"),
        ("codex", ".codex/config.toml", "mcp_servers"),
        ("gemini", ".gemini/extensions/jamwai/hooks/hooks.json", "AfterAgent"),
        ("copilot", ".copilot/hooks/jamwai.json", "agentStop"),
        ("copilot", ".copilot/mcp-config.json", "mcpServers"),
    ],
)
def test_doctor_names_a_file_that_is_not_as_setup_writes_it(world, host, name, event):
    set_up(host)
    path = put(world, name, files(world)[name].replace(event.encode(), b"other"))
    check = checked(host)
    assert (check["status"], path.is_relative_to(check["detail"].split(": ")[1])) == ("FAIL", True)


def test_doctor_notices_an_override_that_hides_codexs_instructions(world):
    set_up("codex")
    put(world, ".codex/AGENTS.override.md", "")  # Codex passes over an empty one
    assert not set_up("codex").changes
    path = put(world, ".codex/AGENTS.override.md", "Be brief.")
    assert str(path) in checked("codex")["detail"]


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", '// mine\n{"hooksConfig": {"enabled": false}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["jamwai"]}}'),
    ],
)
def test_doctor_fails_a_host_whose_hooks_are_turned_off(world, host, name, content):
    put(world, name, content)
    set_up(host)
    world.serve()
    check = checked(host)
    assert (check["status"], "trust" in str(check["remedy"])) == ("FAIL", False)


@pytest.mark.parametrize(
    ("host", "word"), [("codex", "a"), ("gemini", "O'Neil"), ("copilot", "O’Neil")]
)
def test_the_powershell_line_passes_thai_both_ways(world, monkeypatch, host, word):
    """The line runs where `pwsh` is at hand, with the ASCII pipe of Windows PowerShell 5.1."""
    hosts.declared()
    for name, module in list(sys.modules.items()):
        if name.startswith("jamwai_protocols") and hasattr(module, "Launcher"):
            monkeypatch.setattr(module, "os", SimpleNamespace(**{**vars(os), "name": "nt"}), False)
            launcher = module.Launcher
    echo = "import shutil, sys; shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)"
    monkeypatch.setattr(launcher, "hook", lambda *_: [sys.executable, "-c", echo, word])
    plan = installer.plan_setup([host], None)[0]
    [hooks] = (json.loads(data)["hooks"] for data in plan.changes.values() if b"catch" in data)
    hook = next(iter(hooks.values()))[0]
    [line] = (value for value in hook.get("hooks", [hook])[0].values() if "catch" in str(value))
    if shell := shutil.which("pwsh"):
        script = f"$OutputEncoding = [Text.Encoding]::ASCII; {line}"
        said = '{"prompt": "จำไว้"}'.encode()
        done = subprocess.run(
            [shell, "-NoProfile", "-Command", script], input=said, capture_output=True
        )
        assert done.stdout.strip() == said
    assert "|" not in line


def test_erasing_needs_a_yes_and_keeps_the_users_exports_and_copies(world):
    world.api().remember("The queue is sqs")
    kept = [
        world.api().export()["path"],
        world.api().export(world.data / "memory.db.json")["path"],
        str(shutil.copy(world.data / "memory.db", world.data / "memory.db.backup")),
    ]
    set_up("gemini")
    before = files(world)
    for typed in (b"", b"y\n"):
        assert "--yes" in world.fails("uninstall", "--erase", stdin=typed)
    assert (files(world), world.api().stats()["memories"]) == (before, 1)
    remains = "\n".join(world.cli("uninstall", "--erase", "--yes")["remains"])
    assert {str(path) for path in world.data.rglob("*") if path.is_file()} == set(kept)
    assert all(path in remains for path in kept)
