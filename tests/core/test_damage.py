"""Crashes, a corrupt database, a full disk and a read-only folder lose nothing."""

import os
import subprocess

import pytest

from testing.crashes import Storm
from testing.world import BIN, contents


@pytest.mark.linux
def test_every_acknowledged_write_outlasts_random_kills(world):
    storm = Storm(world, seed=1)
    storm.rage(kills=20)
    assert storm.check() > 0


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: b"garbage" * 999, lambda data: data[:9000]],
    ids=["empty", "garbage", "cut"],
)
def test_a_corrupt_database_is_kept_and_a_snapshot_restored(world, damage):
    api, path = world.api(), world.data / "memory.db"
    api.remember("before the snapshot")
    api.distill()
    last = api.remember("after the snapshot")["id"]
    path.write_bytes(broken := damage(path.read_bytes()))
    assert "damaged" in world.fails("remember", "more")
    [snapshot] = world.data.glob("snapshots/*.db")
    assert f"--restore {snapshot.name}" in world.run("jamwai", "doctor", "--fix").stdout
    assert path.read_bytes() == broken
    world.cli("doctor", "--restore", snapshot.name)
    assert contents(api.list()) == ["before the snapshot"]
    assert api.remember("a new one")["id"] > last
    assert broken in [kept.read_bytes() for kept in world.data.glob("memory.db.damaged-*")]


@pytest.mark.linux
@pytest.mark.parametrize(
    ("spoil", "mend", "cause"),
    [
        ('cat /dev/zero > "$D/filler" 2>/dev/null', 'rm "$D/filler"', "disk may be full"),
        ('mount -o remount,ro "$D"', 'mount -o remount,rw "$D"', "writable"),
    ],
)
def test_a_full_or_read_only_disk_gives_a_clear_message(world, spoil, mend, cause):
    """On a small file system of the test's own, in a mount namespace that ends with it."""
    script = (
        f'mount -t tmpfs -o size=3m none "$D" || exit 77; $J remember first; {spoil};'
        f" $J remember second; {mend}; $J"
        " remember third; $J list"
    )
    world.data.mkdir()
    done = subprocess.run(
        ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid()), "sh", "-c", script],
        env={**os.environ, "D": str(world.data), "J": str(BIN / "jamwai")},
        capture_output=True,
        encoding="utf-8",
        cwd=world.shop,
    )
    if done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip("this machine allows no mount namespace")
    assert (cause in done.stderr, done.stderr.count("\n")) == (True, 1), done.stderr
    assert [word in done.stdout for word in ("first", "second", "third")] == [True, False, True]
