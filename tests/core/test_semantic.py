"""A real model, real Chroma, and what happens when they fail."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest
import respx

from jamwai import Jamwai, Unavailable
from jamwai_core.semantic import model
from jamwai_core.semantic.server_index import ServerIndex
from jamwai_core.settings import SMALL_MODEL
from testing.world import BIN, contents, until

CAT, QUESTION = "The office cat must be fed every morning", "ใครต้องให้อาหารแมวตอนเช้า"


def fill(world, count=90):
    """More than a search would read without the index."""
    (notes := world.home / "notes.txt").write_text(
        "\n".join([CAT, *(f"Report {n} has {n} columns" for n in range(count))]), "utf-8"
    )
    world.api().import_from(notes)


def finds_the_cat(api):
    found = api.recall(QUESTION)
    return found["semantic"] and contents(found)[:1] == [CAT]


def test_meaning_crosses_languages_and_a_query_sees_every_write(world, small_model):
    assert model.read_manifest(small_model)["agreement"] > 0.97
    assert world.serve()["backend"] == "onnx"
    world.api().remember(CAT)
    assert finds_the_cat(world.api())
    world.prompt("the printer on the second floor is out of paper")
    assert contents(world.api().history("เครื่องพิมพ์ชั้นสองกระดาษหมด")) == [
        "the printer on the second floor is out of paper"
    ]
    assert contents(world.api(world.repository("blog")).recall(QUESTION)) == []


@pytest.mark.linux
def test_the_default_model_runs_small_offline_and_without_torch(world, default_model):
    fill(world)
    pid = world.cli("service", "start", "--wait", ANTHROPIC_API_KEY="made-up-key")["pid"]
    for phrase, prompt, expected in (
        (
            "จำไว้ว่ารูปที่ผู้ใช้อัปโหลดต้องย่อขนาดก่อนเก็บลง S3",
            "add avatar picture upload to the profile page",
            "S3",
        ),
        ("remember that refunds must be approved by a manager", "ทำปุ่มคืนเงินให้ลูกค้าหน่อย", "manager"),
    ):
        world.prompt(phrase)
        assert expected in world.prompt(prompt, prompt)[0]
    process = Path(f"/proc/{pid}")
    assert "torch" not in (process / "maps").read_text("utf-8")
    assert b"made-up-key" not in (process / "environ").read_bytes()
    sockets = set()
    for handle in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            sockets.add(os.readlink(handle))
    tables = "".join((process / "net" / name).read_text("utf-8") for name in ("tcp", "udp"))
    assert not sockets & {f"socket:[{line.split()[9]}]" for line in tables.splitlines()}


@pytest.mark.linux
def test_the_index_heals_itself_and_drops_erased_vectors(world, small_model):
    fill(world)
    world.serve()
    index = world.data / "index"

    def spoil(change):
        for path in [path for path in index.rglob("*") if path.is_file()]:
            path.write_bytes(change(path.read_bytes()))

    for damage in (
        lambda: shutil.rmtree(index),
        lambda: spoil(lambda data: data[: len(data) // 3]),
        lambda: spoil(lambda data: os.urandom(len(data))),
    ):
        world.cli("service", "stop")
        damage()
        world.serve()
        assert finds_the_cat(world.api())
    before = set(index.iterdir())
    world.cli("forget", 2, "--erase")
    assert not before & set(index.iterdir())
    assert finds_the_cat(world.api())


def test_meaning_finds_what_shares_no_word(days, meaning):
    days.save("Invoices")
    days.save("Carts live in redis")
    assert contents(days.do("recall", query="bills"))[0] == "Invoices"
    assert "Invoices" in days.say("bills")[0]


def test_a_new_model_indexes_again(world, small_model, default_model):
    fill(world, 70)
    assert world.cli("service", "start", "--wait", JAMWAI_MODEL=SMALL_MODEL)["model"] == SMALL_MODEL
    world.cli("service", "stop")
    world.serve()
    assert finds_the_cat(world.api())


def test_without_the_model_everything_works_by_keyword_and_says_so(world, monkeypatch):
    monkeypatch.setenv("JAMWAI_MODEL", str(world.home / "half-a-model"))
    (world.home / "half-a-model").mkdir()
    (world.home / "half-a-model/config.json").write_text('{"model_type": "be', "utf-8")
    assert "is not ready" in world.serve()["problem"]
    world.api().remember(CAT)
    found = world.cli("recall", "cat")
    assert (contents(found), found["semantic"]) == ([CAT], False)
    assert ["keywords only" in world.prompt("feed the office cat")[1] for _ in range(2)] == [
        True,
        False,
    ]
    assert "doctor --fix" in world.run("jamwai", "doctor").stdout


def test_a_conversion_that_was_cut_short_does_not_count(world, small_model):
    (copy := world.home / "copy").mkdir()
    shutil.copy(small_model / "manifest.json", copy)
    for name in model.read_manifest(small_model)["files"]:
        (copy / name).write_bytes(b"half")
    assert model.read_manifest(copy) is None


@contextmanager
def chroma(folder, port):
    command = [BIN / "chroma", "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=folder.parent
    ) as server:
        try:
            yield
        finally:
            server.kill()


@pytest.mark.linux
def test_a_chroma_server_keeps_stores_apart_and_catches_up_after_an_outage(
    world, small_model, monkeypatch
):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("JAMWAI_CHROMA_URL", url := f"http://127.0.0.1:{port}")
    api, other = world.api(), Jamwai(world.home / "other", world.shop)
    with chroma(world.home / "chroma", port):
        other.remember("Another store's memory")
        api.remember("Deploys happen on Tuesdays")
        world.serve()
        until(lambda: api.recall("deploys")["semantic"] and other.recall("memory")["semantic"])
        listed = httpx.get(
            f"{url}/api/v2/tenants/default_tenant/databases/default_database/collections",
            trust_env=False,
        )
        assert len(listed.json()) == 4
    fill(world)
    found = api.recall("cat")
    assert (contents(found), found["semantic"]) == ([CAT], False)
    with chroma(world.home / "chroma", port):
        until(lambda: finds_the_cat(api) and not world.cli("service", "status")["pending"])
        assert finds_the_cat(api)
    assert not (world.data / "index").exists()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (httpx.ReadTimeout("slow"), "does not answer"),
        (httpx.Response(401), "answered 401"),
        (httpx.Response(503), "answered 503"),
        (httpx.Response(200, text="<html>"), "JSON"),
        (httpx.Response(200, json={}), "without ids"),
    ],
)
@respx.mock
def test_a_chroma_servers_failures_are_named(reply, cause):
    respx.get(path__regex="collections$").respond(json=[])
    respx.post(path__regex="collections$").respond(json={"id": "c"})
    query = respx.post(path__regex="query$").mock(side_effect=[reply])
    index = ServerIndex("http://127.0.0.1:9", "a-token", "store", "edition")
    with pytest.raises(Unavailable, match=cause):
        index.nearest("memory", np.ones(2, np.float32), 3)
    request = query.calls.last.request
    assert (request.headers["authorization"], json.loads(request.content)["n_results"]) == (
        "Bearer a-token",
        3,
    )


def test_loanwords_reach_the_model_and_a_lesson_needs_more_than_any_error(world, default_model):
    world.api().remember("we deploy with fly")
    world.api().remember(
        "docker-compose: command not found means that it is `docker compose` now", kind="lesson"
    )
    world.serve()
    assert "with fly" in world.prompt("ช่วยดีพลอยให้หน่อย")[0]

    def lesson(command, error):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": command}
        return world.hook("PostToolUseFailure", command, error=error, **call)[0]

    assert "docker compose" in lesson(
        "docker-compose up", "bash: docker-compose: command not found"
    )
    assert lesson("jq . a.json", "bash: jq: command not found") == ""
