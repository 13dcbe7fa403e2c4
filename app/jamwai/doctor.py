"""`jamwai doctor`: each check says what it found and, if that is wrong, the remedy."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jamwai_core import log, times
from jamwai_core.errors import JamwaiError, StoreError
from jamwai_core.files import NO_WINDOW, data_folder
from jamwai_core.search.upkeep import refresh_terms
from jamwai_core.semantic import model
from jamwai_core.settings import Settings, load_settings, read_config
from jamwai_core.storage import snapshots
from jamwai_core.storage.database import damaged
from jamwai_protocols import local, operations, spool
from jamwai_protocols.installation import Host
from jamwai_protocols.service import control, launch

from .installer import HOSTS

_FIX = "Run `jamwai doctor --fix`."
_LOW_DISK = 50_000_000


@dataclass
class Check:
    name: str
    status: str  # ok, note or FAIL
    detail: str
    remedy: str | None = None


def examine(
    *, fix: bool = False, restore: str | None = None, progress: Callable[[str], None] | None = None
) -> dict[str, Any]:
    home, done = data_folder(), []
    try:
        settings = load_settings()
    except JamwaiError as error:
        checks = [
            Check("settings", "FAIL", str(error), "Correct it, then run `jamwai doctor` again.")
        ]
    else:
        if restore:
            control.stop(home)
            kept = snapshots.restore(settings.home, settings.database, restore)
            done.append(
                f"Restored {restore}."
                + f" The file that it replaced is kept as {kept}." * bool(kept)
            )
        if fix:
            done += _repair(settings, progress)
        checks = [*_settings(settings), *_store(settings), *_semantic(settings)]
    checks += [_host(host, home) for host in HOSTS.values()]
    errors = log.recent(home, times.iso(time.time() - 7 * times.DAY))
    seen = f"{len(errors)} in the last 7 days, in {log.log_path(home)}"
    checks.append(
        Check("errors", "note", seen)
        if errors
        else Check("errors", "ok", "none in the last 7 days")
    )
    ok = all(check.status != "FAIL" for check in checks)
    return {
        "ok": ok,
        "done": done,
        "checks": [asdict(check) for check in checks],
        "recent_errors": errors[-10:],
    }


def _repair(settings: Settings, progress: Callable[[str], None] | None) -> Iterator[str]:
    home = str(settings.home)
    control.stop(home)
    try:
        if settings.home.is_dir():
            settings.home.chmod(0o700)
        with local.opened(home) as store:
            spool.drain(store, operations.run)
            refresh_terms(store, force=True)
            store.set_meta("index", os.urandom(8).hex())
        yield "Rebuilt the keyword index."
        if not settings.keywords_only:
            model.prepare(settings, progress)
            control.start(home, wait=True)
            yield "Checked the model and rebuilt the Chroma index."
    except (JamwaiError, OSError) as error:
        yield f"Could not finish the repair: {error}"


def _settings(settings: Settings) -> Iterator[Check]:
    yield Check("settings", "ok", f"data in {settings.home}")
    if unknown := sorted(read_config(settings.home).keys() - Settings.model_fields.keys()):
        yield Check(
            "settings",
            "FAIL",
            f"config.toml has no setting {', '.join(unknown)}",
            "Correct or remove it.",
        )


def _store(settings: Settings) -> Iterator[Check]:
    home = settings.home
    try:
        with local.opened(home, timeout=3) as store:
            if (verdict := store.value("PRAGMA integrity_check(1)")) != "ok":
                raise damaged(settings.database, " ".join(verdict.split()))
            with store.write(keep=False):
                store.set_meta("probe", 1)
            active = store.value("SELECT count(*) FROM memories WHERE state = 'active'")
            indexed = store.value("SELECT count(*) FROM memory_terms")
            total = store.value("SELECT count(*) FROM interactions")
    except JamwaiError as error:
        found = [path.name for path in snapshots.existing(home)]
        remedy = (
            f"Run `jamwai doctor --restore {found[0]}`. Snapshots, newest first: {', '.join(found)}."
            if found
            else (
                "There is no snapshot. Move the file aside, and `jamwai import` your latest export."
            )
        )
        broken = isinstance(error, StoreError) and " is damaged " in str(error)
        yield Check(
            "store",
            "FAIL",
            str(error).removesuffix(" Run `jamwai doctor` to restore a snapshot."),
            remedy if broken else "Mend that, then run `jamwai doctor` again.",
        )
        return
    yield Check(
        "store", "ok", f"{active:,} memories and {total:,} interactions in {settings.database}"
    )
    if kept := [path.name for path in snapshots.existing(home)]:
        yield Check("snapshots", "ok", ", ".join(kept))
    if indexed != active:
        yield Check("keywords", "FAIL", f"{indexed:,} of {active:,} memories are indexed", _FIX)
    if os.name == "posix" and home.stat().st_mode & 0o077:
        yield Check("privacy", "note", f"other users can list {home}", _FIX)
    if (free := shutil.disk_usage(home).free) < _LOW_DISK:
        yield Check("disk", "FAIL", f"only {free / 1e6:.0f} MB is free", "Free some space.")
    if queued := len(spool.waiting(home)):
        yield Check(
            "spool",
            "note",
            f"{queued} writes are queued",
            "Any command applies them, such as `jamwai stats`.",
        )


def _semantic(settings: Settings) -> Iterator[Check]:
    home = str(settings.home)
    if settings.keywords_only:
        yield Check("model", "ok", "none: keywords only, as JAMWAI_MODEL says")
    elif manifest := model.read_manifest(model.model_folder(settings)):
        yield Check("model", "ok", f"{settings.model} ({manifest['backend']})")
    else:
        remedy = "Run `jamwai doctor --fix` when online, or set JAMWAI_MODEL=none."
        yield Check(
            "model",
            "FAIL",
            f"{settings.model} is missing or incomplete, so search is by keywords only",
            remedy,
        )
    with suppress(JamwaiError):  # the store's own check has said why
        state = control.status(home)
        claim = Path(home, launch.CLAIM)
        if state["running"]:
            yield Check(
                "service",
                "ok",
                f"pid {state['pid']}, "
                + ("loading the model" if state["loading"] else f"backend {state['backend']}"),
            )
        elif control.is_locked(home, patience=3):  # one that meets new settings is leaving
            yield Check(
                "service", "FAIL", "it runs but does not answer", "Run `jamwai service stop`."
            )
        elif claim.exists() and claim.stat().st_size:
            yield Check(
                "service", "FAIL", "its last start failed", "Run `jamwai service start` to see why."
            )
        else:
            yield Check("service", "ok", "not running; it starts when it is needed")
        if state["problem"]:
            yield Check("index", "FAIL", state["problem"], _FIX)
        elif not settings.keywords_only:
            yield Check(
                "index",
                "ok",
                f"{'on the Chroma server' if settings.chroma_url else 'embedded Chroma'}, {state['pending']:,} pending",
            )


def _host(host: Host, home: str) -> Check:
    again = f"Run `jamwai setup --host {host.NAME}`."
    try:
        if (probe := host.probe()) is None:
            return (
                Check(host.NAME, "note", "not set up", again)
                if host.is_present()
                else Check(host.NAME, "ok", "not installed")
            )
        # As the host would run it, which need not have our variables.
        env = {
            name: value
            for name, value in os.environ.items()
            if name not in ("JAMWAI_HOME", "JAMWAI_DISABLE")
        }
        started = time.monotonic()
        ran = subprocess.run(
            probe[0],
            input=json.dumps(probe[1]).encode(),
            capture_output=True,
            timeout=10,
            env=env,
            creationflags=NO_WINDOW,
        )
        answer = "".join(map(str, json.loads(ran.stdout or "{}").values()))
    except (JamwaiError, OSError, ValueError, subprocess.TimeoutExpired) as error:
        return Check(host.NAME, "FAIL", f"its hook cannot run: {error}", again)
    if not answer:
        return Check(
            host.NAME,
            "FAIL",
            "its hook ran, but did not reach the store",
            f"Mend the failures above. If there are none: {again}",
        )
    if not answer.endswith(home):
        return Check(host.NAME, "FAIL", f"its hook has another data folder ({answer})", again)
    return Check(
        host.NAME, "ok", f"its hook answered in {(time.monotonic() - started) * 1000:.0f} ms"
    )
