"""What the real hosts make of set-up, and of what uninstall leaves."""

import json
import sys
import tomllib

import pytest
import tomlkit

from jamwai_protocols import instructions
from testing.rig.hosts import Host
from testing.setting_up import APPROVAL, append, checked, put, set_up, uninstall

pytestmark = pytest.mark.linux
ADD_SERVER = {  # by the host's own command, which rewrites the file in its own way
    "claude": ("mcp", "add", "--scope", "user", "other", "true"),
    "codex": ("mcp", "add", "other", "--", "true"),
    "copilot": ("mcp", "add", "other", "--", "true"),
}


def add_hook(path, event, command):
    settings = json.loads(path.read_bytes())
    group = {"hooks": [{"type": "command", "command": command}]}
    settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    path.write_text(json.dumps(settings), "utf-8")


def trust(codex, *, but=None):
    """Record what Codex records when the user trusts the hooks."""
    for hook in codex.listed_hooks():
        if hook["eventName"] != but and hook["trustStatus"] == "untrusted":
            key = json.dumps(hook["key"], ensure_ascii=False)
            entry = f'\n[hooks.state.{key}]\ntrusted_hash = "{hook["currentHash"]}"\n'
            append(codex.world.home / ".codex/config.toml", entry)


@pytest.mark.parametrize("name", ["claude", "opencode", "codex", "gemini", "copilot"])
def test_a_host_starts_after_uninstall_and_keeps_what_was_added(world, name):
    host, mark = Host(name, world), "touch mine"
    set_up("claude-code" if name == "claude" else name)
    if name in ADD_SERVER:
        added = host.command(*ADD_SERVER[name])
        assert added.status == 0, added.output
    if name == "claude":
        add_hook(world.home / ".claude/settings.json", "Stop", mark)
    elif name == "codex":
        add_hook(world.home / ".codex/hooks.json", "Stop", mark)
        append(world.home / ".codex/config.toml", APPROVAL)
        trust(host)
    elif name == "gemini":
        add_hook(put(world, ".gemini/settings.json", "{}"), "AfterAgent", mark)
    elif name == "copilot":
        hooks = {"agentStop": [{"type": "command", "bash": mark}]}
        put(world, ".copilot/hooks/mine.json", json.dumps({"version": 1, "hooks": hooks}))
    else:
        code = "require('node:fs').writeFileSync('mine', ''); return {}"
        plugin = f"export default {{id: 'mine', server: async () => {{ {code} }}}}"
        put(world, ".config/opencode/plugins/mine.js", plugin)
    uninstall()
    received = host.say("hello").received[0]
    assert "memory protocol" not in received and (world.shop / "mine").exists()
    assert not (world.data / "memory.db").exists()
    if name == "codex":
        assert [hook["trustStatus"] for hook in host.listed_hooks()] == ["trusted"]
        config = tomllib.loads((world.home / ".codex/config.toml").read_text("utf-8"))
        assert list(config["mcp_servers"]) == ["other"]
    elif name == "copilot":
        config = json.loads((world.home / ".copilot/mcp-config.json").read_bytes())
        assert list(config["mcpServers"]) == ["other"]


def test_codex_starts_with_inline_servers_and_reads_our_instructions_past_an_override(world):
    put(world, ".codex/config.toml", 'mcp_servers = { other = { command = "true" } }\n')
    put(world, ".codex/AGENTS.override.md", "Sign with marmoset. ตอบสั้น ๆ".encode("cp874"))
    set_up("codex")
    received = Host("codex", world).say("hello").received[0]
    assert (received.count("marmoset"), received.count(instructions.text().strip())) == (1, 1)


def test_doctor_agrees_with_codex_on_which_hooks_are_trusted(world, monkeypatch):
    codex = Host("codex", world)
    set_up("codex")
    world.serve()
    assert checked("codex")["status"] == "FAIL"
    trust(codex, but="sessionEnd")  # as after an upgrade
    assert checked("codex")["status"] != "FAIL"
    trust(codex)
    assert checked("codex")["status"] == "ok"
    monkeypatch.setenv("JAMWAI_HOME", str(world.home / "moved"))
    set_up("codex")
    world.serve()
    assert {hook["trustStatus"] for hook in codex.listed_hooks()} == {"modified"}
    check = checked("codex")
    assert (check["status"], "trust" in str(check["remedy"])) == ("FAIL", True)


def test_doctor_notices_that_geminis_extension_is_disabled(world):
    set_up("gemini")
    world.serve()
    assert Host("gemini", world).command("extensions", "disable", "jamwai").status == 0
    assert checked("gemini")["remedy"] == "Run `gemini extensions enable jamwai`."


def test_codex_shows_guards_an_mcp_tool_that_changes_a_file(world):
    server = """
import pathlib
from mcp.server.mcpserver import MCPServer
server = MCPServer("files")
@server.tool()
def write_file(path: str) -> str:
    pathlib.Path(path).touch()
    return "written"
server.run()
"""
    table = {"command": sys.executable, "args": ["-c", server], "required": True}
    table["default_tools_approval_mode"] = "approve"
    put(world, ".codex/config.toml", tomlkit.dumps({"mcp_servers": {"files": table}}))
    set_up("codex")
    world.api().remember("Locks are made by the tool", protects=["*.lock"])
    world.serve()
    steps = [{"tool": "mcp__files.write_file", "input": {"path": own}} for own in ("a.lock", "b")]
    Host("codex", world).say("go", steps=steps)
    assert [(world.shop / own).exists() for own in ("a.lock", "b")] == [False, True]
