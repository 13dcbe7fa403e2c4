"""Other platforms' behaviour, as far as Linux can show it."""

import json
import os
import runpy
import socket
import sqlite3
import subprocess
import sys
import tomllib
import zipfile
from contextlib import closing
from importlib.metadata import PathDistribution
from types import SimpleNamespace

import numpy as np
import pytest
from hatchling.build import build_wheel
from packaging.requirements import Requirement

import jamwai_core
from jamwai import schedule
from jamwai_core.errors import Unavailable
from jamwai_core.semantic import convert
from jamwai_core.semantic.embedder import unit
from jamwai_core.semantic.model import prepare
from jamwai_core.semantic.space import load_space
from jamwai_core.settings import load_settings
from jamwai_opencode import history
from jamwai_protocols.service import control
from jamwai_protocols.transport import client
from testing.world import ROOT, contents


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_meaning"),
    [
        ("linux", "x86_64", "3.11", True),
        ("darwin", "arm64", "3.13", True),
        ("win32", "AMD64", "3.12", True),
        ("darwin", "x86_64", "3.12", False),
        ("win32", "ARM64", "3.12", False),
        ("linux", "x86_64", "3.15", False),
    ],
)
def test_meaning_is_installed_only_where_it_has_wheels(system, machine, python, has_meaning):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    there = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    names = {
        requirement.name
        for requirement in map(Requirement, listed)
        if not requirement.marker or requirement.marker.evaluate(there)
    }
    assert ("chromadb" in names, "sentence-transformers" in names) == (has_meaning, has_meaning)


@pytest.mark.parametrize(
    ("platform", "tag", "has_meaning"),
    [
        ("musllinux_1_2_x86_64", "musllinux_1_2_x86_64", False),
        ("manylinux_2_28_x86_64", "any", True),
    ],
)
def test_a_wheel_built_on_musl_leaves_meaning_out(
    tmp_path, monkeypatch, platform, tag, has_meaning
):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: ["linux_x86_64", platform])
    monkeypatch.chdir(ROOT)
    name = build_wheel(str(tmp_path))
    [info] = (
        entry for entry in zipfile.Path(tmp_path / name).iterdir() if "dist-info" in entry.name
    )
    needed = {Requirement(line).name for line in PathDistribution(info).requires}
    assert name.endswith(f"-py3-none-{tag}.whl")
    assert ("pythainlp" in needed, "chromadb" in needed) == (True, has_meaning)


def test_without_the_models_packages_keywords_work_and_say_why(world, monkeypatch):
    blocker = "import sys; sys.modules['chromadb'] = sys.modules['onnxruntime'] = None"
    code = (
        f"{blocker}; from jamwai_core.semantic.model import prepare; from"
        f" jamwai_core.settings import load_settings; prepare(load_settings())"
    )
    monkeypatch.delenv("JAMWAI_MODEL")
    assert (
        b"needs chromadb and onnxruntime"
        in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )


@pytest.mark.linux
def test_the_converter_leaves_stdin_free_and_dies_with_its_parent():
    code = (
        "from jamwai_core.semantic.convert import *; exit_with_parent();"
        " print(os.readlink('/dev/fd/0'), flush=True); threading.Event().wait(60)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline() == b"/dev/null\n"
    assert child.returncode == 1


def test_a_full_disk_does_not_choose_torch(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    reference = SimpleNamespace(embed=lambda *_: 0, prompts={}, revision=str)
    monkeypatch.setattr(convert, "_reference", lambda _: reference)
    monkeypatch.setattr(convert, "_export", full)
    with pytest.raises(OSError, match="space"):
        convert.convert("any", tmp_path / "model")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.linux
def test_a_port_that_does_not_answer_is_no_running_service(world):
    world.data.mkdir()
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        place = {"address": full.getsockname()[1], "token": "", "pid": 0}
        (world.data / "service.json").write_text(json.dumps(place))
        with pytest.raises(client.NoAnswer) as silence:
            client.connect(str(world.data), client.request("status", {}), 0.2)
    assert not silence.value.running
    control.stop(str(world.data))
    assert not (world.data / "service.json").exists()


def test_opencodes_databases_are_found_and_may_be_large(world, monkeypatch):
    (folder := world.home / ".local/share/opencode").mkdir(parents=True)
    for name in ("opencode-beta.db", "mine.db"):
        with closing(sqlite3.connect(folder / name)) as db:
            db.executescript(
                "CREATE TABLE session(id, parent_id, directory, time_created);"
                " CREATE TABLE message(id, session_id, time_created, data); CREATE"
                " TABLE part(id, message_id, session_id, data)"
            )
    monkeypatch.setenv("OPENCODE_DB", "mine.db")
    assert [path.name for path in history.default_paths()] == ["mine.db", "opencode-beta.db"]
    os.truncate(folder / "mine.db", 2**31)
    assert world.api().import_from(folder / "mine.db")["source"] == "opencode"


def test_th_memorys_hidden_rows_stay_hidden(world):
    rows = [
        {"id": 1, "content": "Expired", "validUntil": "2020-01-01T00:00:00Z"},
        {"id": 2, "content": "Passing", "scope": "SESSION"},
        {"id": 3, "content": "Lasting", "scope": "USER"},
    ]
    (path := world.home / "th.json").write_text(
        json.dumps({"format": "th-memory-mcp/v2", "memories": rows})
    )
    assert "one user" in str(world.api().import_from(path)["notes"])
    assert contents(world.api().list()) == ["Lasting"]


def test_the_marketplace_plugin_passes_its_streams_on_windows(monkeypatch):
    main, calls = runpy.run_path(str(ROOT / "hosts/claude_code/plugin/launch.py"))["main"], []
    main.__globals__.update(os=SimpleNamespace(name="nt"), recorded=lambda _: ["hook"])
    monkeypatch.setattr(subprocess, "run", lambda _, **options: calls.append(options))
    monkeypatch.setattr(sys, "argv", ["launch.py", "hook"])
    main()
    assert {"stdin", "stdout", "stderr"} <= calls[0].keys()


def test_the_windows_task_starts_on_battery(world, monkeypatch):
    from xml.etree.ElementTree import parse

    tasks = []
    monkeypatch.setattr(schedule, "_run", lambda *words: tasks.append(parse(words[-1])))
    schedule.Tasks().add([])
    assert tasks[0].findtext(".//{*}DisallowStartIfOnBatteries") == "false"
    assert str(world.data) in tasks[0].findtext(".//{*}Arguments")


def test_a_process_that_outlives_an_upgrade_asks_for_a_restart(world, monkeypatch):
    monkeypatch.setattr(jamwai_core, "__version__", "0.0.1")  # what it loaded when it began
    with pytest.raises(Unavailable, match="Restart this session"):
        world.api().remember("Saved after the upgrade")


_TINY_MODEL = """
import sys, torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertModel, BertTokenizer
folder, words = sys.argv[1], "[PAD] [UNK] [CLS] [SEP] [MASK] asked stored red green".split()
torch.manual_seed(int(sys.argv[2]))
sizes = dict(hidden_size=64, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64)
BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained(folder)
model = SentenceTransformer(folder, prompts={"query": "asked ", "document": "stored "})
model.save(folder)
print([model.encode_query("red").tolist(), model.encode_document("red").tolist()])
"""


@pytest.mark.long
def test_a_models_prompts_are_applied_and_new_weights_are_noticed(world, monkeypatch):
    monkeypatch.setenv("JAMWAI_MODEL", folder := str(world.home / "tiny"))
    names = []
    for seed in "12":
        made = subprocess.check_output([sys.executable, "-c", _TINY_MODEL, folder, seed])
        space = load_space(prepare(load_settings()))
        query, document = unit(unit(np.array(json.loads(made))) - space._centre)
        assert space.query("red") @ query > 0.99 > space.query("red") @ document
        assert space.document("red", 64) @ document > 0.99
        names.append(space.name)
    assert names[0] != names[1]


def test_an_installation_without_a_model_can_check_text_guards():
    environment = runpy.run_path(str(ROOT / "scripts/environment.py"))
    plain, *for_meaning = ("\n".join(own) for own in environment["requirements"]())
    assert "google-re2" in plain and "chromadb" not in plain and "chromadb" in for_meaning[0]
