"""The service's background work: loading the model, the spool, embedding, and the daily job."""

from __future__ import annotations

import gc
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from jamwai_core.actions import shell
from jamwai_core.errors import StoreBusy
from jamwai_core.exchange import sync
from jamwai_core.files import NO_WINDOW
from jamwai_core.log import describe, log
from jamwai_core.projects import projects, repository
from jamwai_core.search import learning
from jamwai_core.search.searcher import Searcher
from jamwai_core.semantic.model import prepare
from jamwai_core.settings import Settings
from jamwai_core.sharing import loading
from jamwai_core.storage import meta
from jamwai_core.storage.database import explained
from jamwai_core.storage.store import Store
from jamwai_core.text.analyser import Analyser
from jamwai_distill import phrases, retention, stale, statements
from jamwai_distill.utterance import Utterance
from jamwai_operations import catalogue, dispatch

if TYPE_CHECKING:
    from jamwai_core.semantic.engine import Engine

_MODEL_RETRY, _TROUBLE_RETRY, _DAILY_RETRY = 900, 5, 3600
_SYNC_RETRY = 300
_PAUSE, _LONGEST_WAIT = 1, 15  # seconds
_WATCHED = 12  # checkouts, the latest to be seen first
_SETTLING_IN = 60  # seconds before the daily job, or it would compete with the first prompts


def _warm_up(analyser: Analyser) -> None:
    """Load what the first prompt and the first call would otherwise wait for."""
    for operation in (catalogue.EVENT, catalogue.TOOL):
        operation.load()
    shell.commands_in("true")
    for sample in ("อย่าลืม memory", "remember x"):
        phrases.recognise(sample, analyser)
        statements.standing_rule(Utterance(sample))
        analyser.default_cues(sample)


def _keep_for_good() -> None:
    """Spare later collections, which hold up a request, from going through all that is loaded."""
    gc.collect()
    gc.freeze()


class Worker:
    """Does the service's background work in threads of its own."""

    def __init__(self, settings: Settings) -> None:
        """Open the worker's connections to the store. No thread runs until `start`."""
        self.settings = settings
        self.engine: Engine | None = None
        self.loading = True  # the rules and the Thai dictionary, and then any model
        self.model_problem: str | None = None
        self.wake = threading.Event()
        self._lock = threading.Lock()  # held during each step
        self._store = Store(settings)
        self._daily: subprocess.Popen[bytes] | None = None
        self._daily_at = time.monotonic() + _SETTLING_IN
        self._trouble: str | None = None
        self._learn_at, self._learning_waits = 0.0, False
        self.hook_at = 0.0  # when a hook last made a request
        self._watcher = Store(settings)  # for `tick`, which runs in another thread
        self._heads: dict[str, tuple[str | None, str | None]] = {}
        self._sync_at = 0.0

    @property
    def problem(self) -> str | None:
        """What keeps the model, the index or the background work from working, if anything."""
        return self.model_problem or (self.engine and self.engine.problem) or self._trouble

    def start(self) -> None:
        """Start loading the model, and working through whatever is queued."""
        for target in (self._load, self._loop):
            threading.Thread(target=target, daemon=True).start()

    def _load(self) -> None:
        try:
            _warm_up(self._store.analyser)
        except Exception as error:  # noqa: BLE001  (a thread's entry point: requests report it too)
            log(self.settings.home, "service", error)
        _keep_for_good()
        self.loading = not self.settings.keywords_only
        while self.engine is None and not self.settings.keywords_only:
            try:
                folder = prepare(self.settings)
                from jamwai_core.semantic.embedder import release_memory
                from jamwai_core.semantic.engine import Engine
                from jamwai_core.semantic.space import load_space

                engine = Engine(load_space(folder))
                with self._lock:
                    self.engine, self.model_problem = engine, None
                self._step()
                _keep_for_good()
                release_memory()
            except Exception as error:  # noqa: BLE001  (a thread's entry point: keywords still work)
                log(self.settings.home, "model", error)
                self.model_problem = describe(error)
            self.loading = False
            self.wake.set()
            if self.engine is None:
                time.sleep(_MODEL_RETRY)

    def _loop(self) -> None:
        while True:
            self.wake.clear()
            while self._step():
                time.sleep(0.001)  # lets `settle` and `close` have the lock
            self.wake.wait(
                _TROUBLE_RETRY if self._trouble or (self.engine and self.engine.problem) else None
            )
            time.sleep(0.05)  # the hook that woke us is still answering, and writes come in bursts

    def _step(self) -> bool:
        with self._lock:
            try:
                with explained(self.settings.database):
                    dispatch.apply_spool(Searcher(self._store, self.engine))
                    self._learn()
                    more = loading.go_on(self._store, _PAUSE)
                    more = more or bool(self.engine and self.engine.work(self._store))
                self._trouble = None
            except StoreBusy:
                self.wake.set()
                return False
            except Exception as error:  # noqa: BLE001  (a thread's entry point)
                if self._trouble != describe(error):
                    log(self.settings.home, "service", error)
                self._trouble = describe(error)
                return False
        return more

    def _learn(self) -> None:
        """Learn from new history, in at most a tenth of the time and if possible between hooks."""
        started = time.monotonic()
        is_busy = started < min(self.hook_at + _PAUSE, self._learn_at + _LONGEST_WAIT)
        self._learning_waits = is_busy or started < self._learn_at
        if not self._learning_waits:
            learning.catch_up(self._store)
            stale.check(self._store, only_moved=True)
            self._learn_at = started + 10 * (time.monotonic() - started)

    def settle(self) -> None:
        """Do one step of work now, and return once the index holds no vector of erased text."""
        with self._lock:
            if self.engine is None and meta.text(self._store, "index"):
                shutil.rmtree(self.settings.home / "index", ignore_errors=True)
        self._step()
        self.wake.set()

    def tick(self) -> None:
        """Run the daily job when it is due, in a child, so that no prompt waits for it."""
        if self._learning_waits or self._has_a_head_moved():
            self.wake.set()
        if self._daily and self._daily.poll() is not None:
            # After a failure, such as a read-only folder, there is no hurry.
            self._sync_at = time.monotonic() + (_SYNC_RETRY if self._daily.returncode else 0)
            self._daily = None
            self.settle()
            with self._lock:
                if self.engine and self.engine.ready:
                    self.engine.reconcile(self._store)
        if self._daily is None and time.monotonic() > self._daily_at:
            self._daily_at = time.monotonic() + _DAILY_RETRY
            self._start_job(retention.is_due)
        if self._daily is None and time.monotonic() > self._sync_at:
            self._start_job(sync.is_due, "--sync")

    def _has_a_head_moved(self) -> bool:
        heads = {
            tree: repository.head(place)
            for _, tree, _ in projects.checkouts(self._watcher)[:_WATCHED]
            if (place := repository.locate(tree))
        }
        before, self._heads = self._heads, heads
        return heads != before

    def _start_job(self, is_due: Callable[[Store], bool], *arguments: str) -> None:
        if is_due(self._watcher):
            command = [sys.executable, "-P", "-m", "jamwai_protocols.service.daily", *arguments]
            self._daily = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, creationflags=NO_WINDOW
            )

    def close(self) -> None:
        """Kill a running daily job, and close the index unless a step is still using it."""
        if self._daily:
            self._daily.kill()
            self._daily.wait()
        if self._lock.acquire(timeout=2) and self.engine and self.settings.home.exists():
            self.engine.close()
