"""`jamwai doctor`: each check says what it found and, if that is wrong, the remedy."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypedDict

from jamwai_core import log, times
from jamwai_core.config import read_config
from jamwai_core.errors import JamwaiError, StoreError
from jamwai_core.exchange import sync
from jamwai_core.files import NO_WINDOW, data_folder
from jamwai_core.history import reading
from jamwai_core.indexes import Indexed, keywords
from jamwai_core.lifecycle import maintenance, project_identity
from jamwai_core.memories import lookup
from jamwai_core.memories.memory import State
from jamwai_core.projects import projects
from jamwai_core.projects.repository import locate
from jamwai_core.search.searcher import Searcher
from jamwai_core.search.upkeep import refresh_terms
from jamwai_core.semantic import model
from jamwai_core.settings import Settings, load_settings
from jamwai_core.storage import meta, snapshots
from jamwai_operations import dispatch, spool
from jamwai_protocols.host_kit.installation import Setup
from jamwai_protocols.host_kit.launcher import Launcher
from jamwai_protocols.service import control
from jamwai_protocols.transport import launch
from jamwai_protocols.transport.client import is_locked

from . import hosts

_FIX = "Run `jamwai doctor --fix`."
_LOW_DISK = 50_000_000


Status = Literal["ok", "note", "FAIL"]


class Check(TypedDict):
    """Says what one check found, and the remedy if there is something to do."""

    name: str
    status: Status
    detail: str
    remedy: str | None


class Examined(TypedDict):
    """Holds all checks and repairs. `ok` is true unless a check failed."""

    ok: bool
    done: list[str]
    checks: list[Check]
    recent_errors: list[str]


def _check(name: str, status: Status, detail: str, remedy: str | None = None) -> Check:
    return {"name": name, "status": status, "detail": detail, "remedy": remedy}


def examine(
    *, fix: bool = False, restore: str | None = None, progress: Callable[[str], None] | None = None
) -> Examined:
    """Check the installation, after restoring a snapshot and repairing if that is asked for."""
    home, done = data_folder(), []
    try:
        settings = load_settings()
    except JamwaiError as error:
        checks = [
            _check("settings", "FAIL", str(error), "Correct it, then run `jamwai doctor` again.")
        ]
    else:
        if restore:
            control.stop(home)
            kept = snapshots.restore(settings.home, settings.database, restore)
            done.append(f"Restored {restore}.")
            if kept:
                done.append(f"The file that it replaced is kept as {kept}.")
        if fix:
            done += _repair(settings, progress)
        checks = [
            *_settings(settings),
            *_store(settings),
            *_semantic(settings),
            *_project(settings),
            *_sync(settings),
        ]
    checks += [_host(name, host.setup, home) for name, host in hosts.declared().items()]
    errors = log.recent(home, times.iso(time.time() - 7 * times.DAY))
    seen = f"{len(errors)} in the last 7 days, in {log.log_path(home)}"
    checks.append(
        _check("errors", "note", seen)
        if errors
        else _check("errors", "ok", "none in the last 7 days")
    )
    ok = all(check["status"] != "FAIL" for check in checks)
    return {"ok": ok, "done": done, "checks": checks, "recent_errors": errors[-10:]}


def _project(settings: Settings) -> Iterator[Check]:
    with (
        suppress(JamwaiError),
        dispatch.opened(settings.home, 1) as store,
    ):  # `_store` names the fault
        here = project_identity.resolve(store, Path.cwd(), create=False)
        place = locate(Path.cwd())
        before = place and place.remote and projects.by_alias(store, f"path:{place.root}")
        unmerged = [projects.name_of(store, before)] if before and here == projects.UNKNOWN else []
        for name in (*project_identity.left_behind(store, here), *unmerged):
            found = f"this folder's remote has changed, and its memories are under {name}"
            yield _check("project", "note", found, f"Run `jamwai project merge {name}`.")


def _sync(settings: Settings) -> Iterator[Check]:
    with suppress(JamwaiError), dispatch.opened(settings.home, 1) as store:
        if (folder := sync.folder_of(store)) is None:
            return
        if not os.access(folder, os.W_OK):
            yield _check("sync", "FAIL", f"{folder} is missing or read-only", "Mount or mend it.")
        elif not sync.peers(store):
            yield _check("sync", "ok", f"through {folder}; no other machine has been heard from")
        for peer in sync.peers(store):
            heard = f"last heard from {(peer['heard_at'] or 'never')[:16]}"
            found = (
                f"{peer['machine'] or 'a machine'} ({peer['name']}):"
                f" {heard}. {peer['problem'] or ''}"
            )
            yield _check("sync", "note" if peer["problem"] else "ok", found.strip())


def _repair(settings: Settings, progress: Callable[[str], None] | None) -> Iterator[str]:
    home = str(settings.home)
    control.stop(home)
    try:
        if settings.home.is_dir():
            settings.home.chmod(0o700)
        with dispatch.opened(home) as store:
            dispatch.apply_spool(Searcher(store))
            refresh_terms(store, force=True)
            meta.renew_index(store)
        yield "Rebuilt the keyword index."
        if not settings.keywords_only:
            model.prepare(settings, progress, retry=True)
            control.start(home, wait=True)
            yield "Checked the model and rebuilt the Chroma index."
    except (JamwaiError, OSError) as error:
        yield f"Could not finish the repair: {error}"


def _settings(settings: Settings) -> Iterator[Check]:
    yield _check("settings", "ok", f"data in {settings.home}")
    if unknown := sorted(read_config(settings.home).keys() - Settings.model_fields.keys()):
        yield _check(
            "settings",
            "FAIL",
            f"config.toml has no setting {', '.join(unknown)}",
            "Correct or remove it.",
        )


def _store(settings: Settings) -> Iterator[Check]:
    home = settings.home
    try:
        with dispatch.opened(home, timeout=3) as store:
            maintenance.check(store)
            active = lookup.count(store, None, State.ACTIVE)
            indexed = keywords.count(store, Indexed.MEMORY)
            total = sum(reading.counts(store, None).values())
    except JamwaiError as error:
        found = [path.name for path in snapshots.existing(home)]
        remedy = (
            f"Run `jamwai doctor --restore {found[0]}`."
            f" Snapshots, newest first: {', '.join(found)}."
            if found
            else (
                "There is no snapshot. Move the file aside, and `jamwai import` your latest export."
            )
        )
        broken = isinstance(error, StoreError) and " is damaged " in str(error)
        yield _check(
            "store",
            "FAIL",
            str(error).removesuffix(" Run `jamwai doctor` to restore a snapshot."),
            remedy if broken else "Mend that, then run `jamwai doctor` again.",
        )
        return
    yield _check(
        "store", "ok", f"{active:,} memories and {total:,} interactions in {settings.database}"
    )
    if kept := [path.name for path in snapshots.existing(home)]:
        yield _check("snapshots", "ok", ", ".join(kept))
    if indexed != active:
        yield _check("keywords", "FAIL", f"{indexed:,} of {active:,} memories are indexed", _FIX)
    if os.name == "posix" and home.stat().st_mode & 0o077:
        yield _check("privacy", "note", f"other users can list {home}", _FIX)
    if (free := shutil.disk_usage(home).free) < _LOW_DISK:
        yield _check("disk", "FAIL", f"only {free / 1e6:.0f} MB is free", "Free some space.")
    if queued := len(spool.waiting(home)):
        yield _check(
            "spool",
            "note",
            f"{queued} writes are queued",
            "Any command applies them, such as `jamwai stats`.",
        )


def _semantic(settings: Settings) -> Iterator[Check]:
    home = str(settings.home)
    if settings.keywords_only:
        yield _check("model", "ok", "none: keywords only, as your settings say")
    elif manifest := model.read_manifest(model.model_folder(settings)):
        found = f"{settings.model} ({manifest['backend']})"
        if reason := manifest.get("reason"):
            yield _check("model", "note", f"{found}, as converting it failed: {reason}", _FIX)
        else:
            yield _check("model", "ok", found)
    else:
        remedy = (
            "Run scripts/install or `jamwai doctor --fix` when online, or set JAMWAI_MODEL=none."
        )
        yield _check(
            "model",
            "FAIL",
            f"{settings.model} is missing or incomplete, so search is by keywords only",
            remedy,
        )
    with suppress(JamwaiError):  # the store's own check has said why
        state = control.status(home)
        claim = Path(home, launch.CLAIM)
        if state["running"]:
            yield _check(
                "service",
                "ok",
                f"pid {state['pid']}, "
                + ("loading the model" if state["loading"] else f"backend {state['backend']}"),
            )
        elif is_locked(home, patience=3):  # one that meets new settings is leaving
            yield _check(
                "service", "FAIL", "it runs but does not answer", "Run `jamwai service stop`."
            )
        elif claim.exists() and claim.stat().st_size:
            yield _check(
                "service", "FAIL", "its last start failed", "Run `jamwai service start` to see why."
            )
        else:
            yield _check("service", "ok", "not running; it starts when it is needed")
        if state["problem"]:
            yield _check("index", "FAIL", state["problem"], _FIX)
        elif not settings.keywords_only:
            where = "on the Chroma server" if settings.chroma_url else "embedded Chroma"
            yield _check("index", "ok", f"{where}, {state['pending']:,} pending")


def _host(name: str, host: Setup, home: str) -> Check:
    again = f"Run `jamwai setup --host {name}`."
    try:
        if not host.is_installed():
            return (
                _check(name, "note", "not set up", again)
                if host.is_present()
                else _check(name, "ok", "not installed")
            )
        launcher = Launcher(Path(home))
        if paths := ", ".join(map(str, host.outdated(launcher))):
            return _check(name, "FAIL", f"missing, or not as setup would write it: {paths}", again)
        probe = host.probe(host.folder(), launcher)
        # As the host would run it, which need not have our variables.
        env = {
            key: value
            for key, value in os.environ.items()
            if key not in ("JAMWAI_HOME", "JAMWAI_DISABLE")
        }
        started = time.monotonic()
        ran = subprocess.run(
            probe.command,
            input=json.dumps(probe.payload).encode(),
            capture_output=True,
            timeout=10,
            env=env,
            creationflags=NO_WINDOW,
        )
        answer = "".join(map(str, json.loads(ran.stdout or "{}").values()))
    except (JamwaiError, OSError, ValueError, subprocess.TimeoutExpired) as error:
        return _check(name, "FAIL", f"its hook cannot run: {error}", again)
    if not answer:
        return _check(
            name,
            "FAIL",
            "its hook ran, but did not reach the store",
            f"Mend the failures above. If there are none: {again}",
        )
    if probe.obstacle:
        return _check(name, "FAIL", "it does not run Jamwai's hooks yet", probe.obstacle)
    answered = f"its hook answered in {(time.monotonic() - started) * 1000:.0f} ms"
    return _check(name, "note" if probe.advice else "ok", answered, probe.advice or None)
