"""There is one service, and none is left behind."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from jamwai_core import files
from jamwai_protocols.transport import client, launch
from testing.world import contents, until


def services(world):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (
                b"service.server" in (process / "cmdline").read_bytes()
                and bytes(world.data) in (process / "environ").read_bytes()
            ):
                found.append(int(process.name))
    return found


@pytest.mark.linux
def test_twenty_cold_hooks_leave_one_service_and_lose_nothing(world):
    with ThreadPoolExecutor(20) as pool:
        list(
            pool.map(
                lambda number: world.prompt(f"prompt number {number}", f"s{number}"), range(20)
            )
        )
    pid = world.serve()["pid"]
    until(lambda: services(world) == [pid])
    assert world.api().stats()["interactions"] == 20


@pytest.mark.linux
@pytest.mark.anyio
async def test_it_stays_while_a_host_is_open_and_leaves_when_idle(world):
    async with world.mcp(JAMWAI_IDLE_MINUTES="0.1") as session:
        [pid] = until(lambda: services(world))
        until(lambda: (world.data / "service.json").exists())
        subprocess.run(["sleep", "9"], check=True)
        assert not (await session.call_tool("memory_stats", {})).is_error
        assert services(world) == [pid]
    until(lambda: not services(world))


@pytest.mark.linux
def test_it_leaves_with_its_data_folder(world):
    world.serve()
    shutil.rmtree(world.data)
    until(lambda: not services(world))
    assert not world.data.exists()


@pytest.mark.linux
@pytest.mark.parametrize("blow", ["SIGKILL", "SIGSTOP"])
def test_a_killed_or_hung_one_can_be_replaced(world, blow):
    pid = world.serve()["pid"]
    os.kill(pid, getattr(signal, blow))
    world.cli("service", "stop")
    assert world.api().remember("still works")["id"] == 1
    assert world.serve()["pid"] != pid


@pytest.mark.anyio
async def test_an_upgrade_or_new_settings_replace_it_under_a_live_session(world, monkeypatch):
    def ask(version):
        with monkeypatch.context() as patch:
            patch.setattr(client, "__version__", version)
            return world.api().list()

    first = world.serve()["pid"]
    async with world.mcp() as session:
        await session.call_tool("remember", {"content": "before"})
        assert (contents(ask("0.0.1")), world.serve()["pid"]) == (["before"], first)
        assert contents(ask("99.0")) == ["before"]
        second = world.serve()["pid"]
        (world.data / "config.toml").write_text("hot_cache_size = 0", "utf-8")
        assert not (await session.call_tool("remember", {"content": "after", "pin": True})).is_error
        assert len({first, second, world.serve()["pid"]}) == 3
    assert world.cli("hot-cache")["results"] == []


def test_a_failed_start_is_not_repeated_at_once(world):
    world.data.mkdir()
    (world.data / "memory.db").write_bytes(b"garbage" * 999)
    assert launch.start(str(world.data)).wait(60) == 1
    assert launch.start(str(world.data)) is None


@pytest.mark.linux
def test_without_unix_sockets_it_takes_loopback_and_a_token(world):
    windows = "import socket; del socket.AF_UNIX\n"
    windows += "from jamwai_protocols.service.server import main; main()"
    world.data.mkdir()
    with subprocess.Popen([sys.executable, "-c", windows]) as server:
        try:
            until(lambda: (world.data / "service.json").exists())
            assert world.cli("service", "status")["pid"] == server.pid
            with socket.create_connection(
                ("127.0.0.1", client.endpoint(str(world.data))["address"])
            ) as stranger:
                stranger.sendall(
                    json.dumps({**client.request("status", {}), "token": "a guess"}).encode()
                    + b"\n"
                )
                assert stranger.recv(99) == b""
        finally:
            server.kill()
    assert "creationflags" in files.detached("win32")
