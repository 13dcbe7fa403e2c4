"""The MCP server, through a real client over stdio."""

import json
import subprocess

import pytest

from testing.world import BIN, INITIALIZE

pytestmark = pytest.mark.anyio


async def call(client, tool, failing=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert bool(result.is_error) == failing, result.content[0].text
    return result.content[0].text


async def test_thirteen_small_tools_and_the_instructions(world):
    async with world.mcp() as client:
        listed = await client.list_tools()
        assert len(listed.tools) == 13
        assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) <= 8000
        assert 0 < len(client.instructions) < 4096


async def test_th_memorys_calls_all_work(world, days):
    days.say("the webhook retries twice")
    async with world.mcp() as client:
        assert "#1 (preference, global" in await call(
            client, "remember", category="coding_pref", key="installer", value="pnpm"
        )
        assert "0.6" in await call(
            client, "remember", category="coding_pref", key="installer", value="pnpm"
        )
        assert "replaces #1" in await call(
            client, "remember", category="coding_pref", key="installer", value="bun"
        )
        await call(
            client,
            "save_lesson",
            situation="webhook tests",
            mistake="real network",
            correction="use respx",
        )
        recalled = await call(client, "recall", topic="webhook", limit=50)
        assert recalled.index("#3") < recalled.index("i1")
        assert "keywords only" in recalled
        assert "installer: bun" in await call(client, "get_profile")
        assert "retries twice" in await call(client, "search_history", query="ebhoo", limit=10)
        assert "i1" in await call(client, "get_recent_interactions", limit=100, kind="prompt")
        assert "global: 2" in await call(client, "memory_stats")
        assert "bun" not in await call(
            client, "export_memory", includeInteractions=True, filename="all.json"
        )
        assert (world.data / "exports/all.json").exists()
        assert "is a lesson" in await call(client, "forget", True, target_id=3, type="preference")
        await call(client, "forget", target_id=3)
        await call(client, "forget", target_id=1, type="interaction")
        assert "webhook" not in await call(client, "recall", query="webhook")
        assert "active" in await call(
            client, "update_memory", id="#3", action="restore", cues="mock a call"
        )
        assert "#3 depends_on #2" in await call(
            client, "link_memories", from_memory_id=3, to_memory_id=2, relation_type="depends_on"
        )
        assert "bun" in await call(client, "recall", query="mock", include_related=True)


async def test_failures_set_the_error_flag_and_name_the_cause(world):
    async with world.mcp() as client:
        for name in ("../up.json", "a/b.json", "con.json", ".json", "plain.txt"):
            assert "file name" in await call(client, "export_memory", True, filename=name)
        assert "content" in await call(client, "remember", True)
        assert "mistake" in await call(client, "save_lesson", True, situation="x", correction="y")
        assert "limit" in await call(client, "recall", True, query="x", limit="many")
        assert "#7" in await call(client, "update_memory", True, id=7, action="pin")
        world.api().project_off()
        assert "off" in await call(client, "get_profile", True)


@pytest.mark.parametrize("requests", [1, 20])
def test_a_host_that_leaves_before_the_answer_is_no_error(world, requests):
    request = {"jsonrpc": "2.0", **INITIALIZE}
    lines = "".join(f"{json.dumps({**request, 'id': number})}\n" for number in range(requests))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BIN / "jamwai", "mcp"], **pipes) as server:
        server.stdout.close()
        server.stdin.write(lines.encode())
    assert (server.returncode, world.log()) == (0, "")
