"""The service: one process for a data folder, which keeps the model, Chroma and Thai warm."""

import hmac
import json
import os
import re
import secrets
import shutil
import signal
import socket
import socketserver
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from jamwai_core import __version__
from jamwai_core.errors import JamwaiError
from jamwai_core.files import data_folder, remove, write_private
from jamwai_core.indexes import vectors
from jamwai_core.log import describe, log
from jamwai_core.search import learning
from jamwai_core.search.searcher import Searcher
from jamwai_core.settings import Settings, load_settings
from jamwai_core.storage.store import Store
from jamwai_operations import dispatch, spool
from jamwai_operations.wire import Request

from ..transport import client, launch
from ..transport.client import LOCK
from .control import Status
from .worker import Worker

_LONGEST_SOCKET_PATH = 100
_LONGEST_REQUEST = 8_000_000
_TICK = 2  # seconds between looks at the clock and the data folder
_SPARE_STORES = 3


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def _signature(path: Path, *, content: bool) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return (status.st_mtime_ns, status.st_size) if content else (status.st_ino,)


def _failure(error: JamwaiError) -> str:
    """Return the reply from which the client raises the same error again."""
    reply = {"error": type(error).__name__, "message": str(error), **error.message}
    return json.dumps(reply, default=str)


class _Server(socketserver.ThreadingTCPServer):
    """Serves each connection in a thread of its own, on a Unix socket or on loopback."""

    daemon_threads, request_queue_size = True, 128

    def __init__(
        self, family: int, address: str | tuple[str, int], serve: Callable[[socket.socket], None]
    ) -> None:
        self.address_family = family
        super().__init__(address, lambda connection, *_: serve(connection))  # type: ignore[arg-type]


class Service:
    """Answers requests for one data folder until it is idle, stopped or out of date."""

    def __init__(self, settings: Settings) -> None:
        """Prepare the worker and a token that callers must present. Nothing listens yet."""
        self.settings = settings
        self.worker = Worker(settings)
        self.token = secrets.token_hex(16)
        self.stopping = threading.Event()
        self._stores: list[Store] = []
        self._open: set[socket.socket] = set()
        self._last_request = time.monotonic()
        self._signatures_at_start = self._file_signatures()

    def _file_signatures(self) -> list[tuple[int, ...]]:
        """Return signatures of the database, lock and configuration files.

        The service exits when one changes.
        """
        home = self.settings.home
        files = [_signature(path, content=False) for path in (self.settings.database, home / LOCK)]
        return files + [
            _signature(home / name, content=True) for name in ("config.toml", "glossary.txt")
        ]

    def run(self) -> None:
        """Listen, publish the address in the data folder, and block until it is time to exit."""
        home = self.settings.home
        with ExitStack() as cleanup:
            cleanup.callback(self.worker.close)
            server, address = self._listen(cleanup)
            write_private(
                home / client.ENDPOINT,
                json.dumps({"address": address, "token": self.token, "pid": os.getpid()}),
            )
            cleanup.callback(self._withdraw)
            remove(home / launch.CLAIM)
            threading.Thread(target=server.serve_forever, args=(_TICK,), daemon=True).start()
            self.worker.start()
            self._watch()

    def _withdraw(self) -> None:
        with suppress(client.NoAnswer, OSError):
            if client.endpoint(str(self.settings.home))["pid"] == os.getpid():
                remove(self.settings.home / client.ENDPOINT)

    def _listen(self, cleanup: ExitStack) -> tuple[_Server, str | int]:
        if not hasattr(socket, "AF_UNIX"):
            server = cleanup.enter_context(_Server(socket.AF_INET, ("127.0.0.1", 0), self._serve))
            return server, server.socket.getsockname()[1]
        path = str(self.settings.home / "service.sock")
        if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
            short = len(os.fsencode(tempfile.gettempdir())) < _LONGEST_SOCKET_PATH - 30
            folder = tempfile.mkdtemp(prefix="jamwai-", dir=None if short else "/tmp")
            cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            path = os.path.join(folder, "service.sock")
        remove(path)  # we hold the lock, so it is stale
        server = cleanup.enter_context(_Server(socket.AF_UNIX, path, self._serve))
        # A new data folder in this one's place has a socket of its own.
        ours = _signature(Path(path), content=False)
        cleanup.callback(
            lambda: remove(path) if _signature(Path(path), content=False) == ours else None
        )
        return server, path

    def _watch(self) -> None:
        written = None
        while not self.stopping.wait(_TICK):
            idle = (
                not self._open
                and time.monotonic() - self._last_request > self.settings.idle_minutes * 60
            )
            if (
                idle
                or self._file_signatures() != self._signatures_at_start
                or not (self.settings.home / client.ENDPOINT).exists()
            ):
                return
            # Other processes write too, when we were too slow for them.
            watched = (Path(f"{self.settings.database}-wal"), self.settings.home / "spool")
            signatures = [_signature(path, content=True) for path in watched]
            if signatures != written:
                written = signatures
                self.worker.wake.set()
            try:
                self.worker.tick()
            except JamwaiError as error:
                log(self.settings.home, "service", error)

    def _serve(self, connection: socket.socket) -> None:
        self._open.add(connection)
        try:
            with connection.makefile("rb") as stream:
                connection.settimeout(10)
                message = json.loads(stream.readline(_LONGEST_REQUEST))
                if not hmac.compare_digest(str(message["token"]).encode(), self.token.encode()):
                    return
                # A host keeps this connection for as long as it is open.
                if message["operation"] == "hold":
                    connection.settimeout(None)
                    stream.read()
                elif (
                    _numbers(message["version"]) > _numbers(__version__)
                    or self._file_signatures() != self._signatures_at_start
                ):
                    self._withdraw()
                    self.stopping.set()
                elif not self.stopping.is_set():
                    connection.sendall(self._reply(message).encode() + b"\n")
                    self.worker.wake.set()
        except (OSError, ValueError, LookupError, TypeError):
            pass  # the caller has gone, or never spoke our protocol
        finally:
            self._last_request = time.monotonic()
            self._open.discard(connection)

    def _reply(self, message: Request) -> str:
        try:
            return json.dumps({"result": self._result(message)})
        except JamwaiError as error:
            return _failure(error)
        except Exception as error:  # noqa: BLE001  (a request's entry point)
            log(self.settings.home, "service", error)
            return _failure(JamwaiError("service.failed", cause=describe(error)))

    def _result(self, message: Request) -> object:
        if message["operation"] == "stop":
            self._withdraw()
            self.stopping.set()
            return {}
        if message["operation"] == "settle":
            self.worker.settle()
            return {}
        self.worker.hook_at = time.monotonic() if "deadline" in message else 0
        with self._store() as store:
            # A hook would rather hear in time that the database is busy, and spool.
            store.wait_for_writers(dispatch.HOOK_PATIENCE if "deadline" in message else 15)
            if message["operation"] == "status":
                return self._status(store)
            searcher = Searcher(store, self.worker.engine)
            with searcher.engine.priority() if searcher.engine else nullcontext():
                return dispatch.run(searcher, message, self.worker.problem)

    @contextmanager
    def _store(self) -> Iterator[Store]:
        try:
            store = self._stores.pop()
        except IndexError:
            store = Store(self.settings)
        try:
            yield store
        finally:
            if len(self._stores) < _SPARE_STORES:
                self._stores.append(store)
            else:
                store.close()

    def _status(self, store: Store) -> Status:
        worker = self.worker
        queued = 0 if self.settings.keywords_only else vectors.queue_length(store)
        return {
            "running": True,
            "pid": os.getpid(),
            "version": __version__,
            "model": self.settings.model,
            "backend": worker.engine.space.embedder.backend if worker.engine else "none",
            "loading": worker.loading,
            "pending": (worker.engine.backlog(store) if worker.engine else queued)
            + len(learning.due(store))
            + len(spool.waiting(self.settings.home)),
            "problem": worker.problem,
        }


def _take_lock(home: str) -> FileLock | None:
    """Take the service's lock, waiting for a service that is exiting but not one that answers."""
    lock = FileLock(os.path.join(home, LOCK), timeout=0.2, mode=0o600)
    for _ in range(40):
        if not os.path.isdir(home):
            return None
        with suppress(Timeout):
            lock.acquire()
            return lock
        with suppress(client.NoAnswer):
            client.send(home, client.request("status", {}), 0.3)
            remove(os.path.join(home, launch.CLAIM))
            return None
    return None


def main() -> None:
    """Run the service, unless another already serves the data folder. This never returns."""
    os.umask(0o077)
    sys.setswitchinterval(0.0005)  # or each query of a request waits 5 ms for background work
    home, status = data_folder(), 0
    try:
        if lock := _take_lock(home):  # noqa: F841  (held until the process ends)
            service = Service(load_settings(home))
            signal.signal(signal.SIGTERM, lambda *_: service.stopping.set())
            service.run()
    except Exception as error:  # noqa: BLE001  (entry point)
        status = 1
        if os.path.isdir(home):
            log(home, "service", error)
            launch.note_failure(home)
    finally:
        os._exit(status)  # threads may be inside the model or Chroma


if __name__ == "__main__":
    main()
