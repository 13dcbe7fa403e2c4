import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from jamwai_core.semantic.engine import Engine
from jamwai_core.semantic.model import prepare
from jamwai_core.semantic.space import Space
from jamwai_core.settings import DEFAULT_MODEL, SMALL_MODEL, load_settings
from jamwai_protocols.service import control
from testing.fake_embedder import FakeEmbedder
from testing.world import ROOT, Days, World

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

REAL_HOME = Path.home()
_HOST_VARIABLES = (
    "JAMWAI_",
    "CLAUDE",
    "CODEX",
    "GEMINI",
    "COPILOT",
    "XDG_",
    "OPENCODE",
    "MEMORY_",
    "RETENTION_",
    "ANTHROPIC_",
    "PYTHONDONTWRITE",
    "LC_",
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def world(tmp_path, monkeypatch):
    home = tmp_path / "บ้าน of mine"
    (home / "tmp").mkdir(parents=True)
    for name in [name for name in os.environ if name.startswith(_HOST_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv(
        "HF_HOME", os.environ.get("HF_HOME") or str(REAL_HOME / ".cache/huggingface")
    )
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TMPDIR", str(home / "tmp"))
    monkeypatch.setenv("JAMWAI_HOME", str(home / "data"))
    monkeypatch.setenv("JAMWAI_MODEL", "none")
    if os.name == "posix":  # so that no test can reach this machine's own schedulers
        _fake_schedulers(home / "bin")
        monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    yield World(home)
    for mark in {
        path.parent
        for name in ("service.lock", "service.starting")
        for path in tmp_path.rglob(name)
    }:
        control.stop(str(mark))


def _fake_schedulers(folder):
    folder.mkdir()
    scripts = {
        "crontab": (
            'if [ "$1" = -l ]; then cat "$HOME/crontab" 2>/dev/null; else cat > "$HOME/crontab"; fi'
        ),
        "systemctl": 'echo "$@" >> "$HOME/calls"; test -e "$HOME/has-systemd"',
        "launchctl": 'echo "$@" >> "$HOME/calls"',
        "schtasks": (
            'case $1 in /Create) iconv -f utf-16 -t utf-8 "$6" > "$HOME/task";;'
            ' /Delete) rm "$HOME/task";;'
            ' *) test -e "$HOME/task";; esac'
        ),
    }
    for name, body in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n", "utf-8")
        (folder / name).chmod(0o755)


@pytest.fixture
def days(world):
    clocked = Days(world)
    with clocked.store:
        yield clocked


@pytest.fixture
def other(world):
    """A second machine of the same user, with a store of its own."""
    days = Days(world, world.home / "other")
    with days.store:
        yield days


@pytest.fixture(scope="session")
def fake_space():
    return Space(FakeEmbedder(), "fake")


@pytest.fixture
def meaning(days, fake_space):
    """Has `days` search by meaning too, with real Chroma and a fake model."""
    days.engine = Engine(fake_space)
    days.settle()
    yield
    days.engine.close()


@pytest.fixture(params=["keywords", "meaning"])
def either_way(request):
    if request.param == "meaning":
        request.getfixturevalue("meaning")


def _use_model(monkeypatch, name):
    """It is downloaded and converted by the first test that needs it, and kept in `.cache/`."""
    monkeypatch.setenv("JAMWAI_MODEL", name)
    monkeypatch.setenv("JAMWAI_CACHE_DIR", str(ROOT / ".cache"))
    return prepare(load_settings())


@pytest.fixture
def small_model(world, monkeypatch):
    return _use_model(monkeypatch, SMALL_MODEL)


@pytest.fixture
def default_model(world, monkeypatch):
    return _use_model(monkeypatch, DEFAULT_MODEL)


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("needs Linux")
