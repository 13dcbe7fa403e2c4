"""The model and the index together. Queries may come from any thread; `work` is called by one."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import StoreBusy, Unavailable
from ..log import log
from ..memories import record
from ..store import EACH, Store, each
from ..text.normal import digest
from .embedder import Vectors
from .index import KINDS, EmbeddedIndex, Index, discard_unsound
from .space import INTERACTION_TOKENS, QUERY_TOKENS, Space

INDEXED_INTERACTIONS = 50_000
_BATCH, _INDEX_BATCH = 8, 200
_EMBEDDED_FOR_A_QUERY = 4
_RETRY_SECONDS = 5
_LONGEST_QUERY = 1000


class Engine:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.problem: str | None = None
        self._index: Index | None = None
        self._edition = ""
        self._synced = 0  # every vector up to this id is in the index
        self._failed_at = float("-inf")
        self._queries = 0
        self._quiet = threading.Condition()

    @property
    def ready(self) -> bool:
        return self._index is not None and self.problem is None

    @contextmanager
    def priority(self) -> Iterator[None]:
        """Bulk embedding waits while anyone holds this."""
        with self._quiet:
            self._queries += 1
        try:
            yield
        finally:
            with self._quiet:
                self._queries -= 1
                self._quiet.notify_all()

    def query(self, store: Store, text: str) -> Vectors:
        return self.space.vector(
            store.analyser.with_english(text[:_LONGEST_QUERY].strip()), QUERY_TOKENS
        )

    def nearest(self, store: Store, kind: str, vector: Vectors, count: int) -> list[int] | None:
        """Items that may be close, of any project. None while the index is down."""
        index, synced = self._index, self._synced
        if index is None or self.problem:
            return None
        try:
            ids = index.nearest(kind, vector, count)
        except Unavailable as error:
            if index is self._index:
                self._fail(store, error)
            return None
        fresh = store.column(
            "SELECT item FROM vectors WHERE id > ? AND +kind = ? ORDER BY id DESC LIMIT 50",
            synced,
            kind,
        )
        found = "SELECT item FROM json_each(?) j CROSS JOIN vectors v ON v.id = j.value WHERE +kind = ? ORDER BY j.key"
        return fresh + store.column(found, each(ids), kind)

    def blobs(self, store: Store, kind: str, items: list[int]) -> dict[int, bytes]:
        sql = f"SELECT item, data FROM vectors WHERE kind = ? AND item IN {EACH} AND +model = ?"
        return store.pairs(sql, kind, each(items), self.space.name)

    def catch_up(self, store: Store, kind: str) -> None:
        """Let a query see the last few writes. A longer queue is bulk work, which keywords cover meanwhile."""
        items = store.column(
            "SELECT item FROM pending WHERE kind = ? LIMIT ?", kind, _EMBEDDED_FOR_A_QUERY + 1
        )
        if 0 < len(items) <= _EMBEDDED_FOR_A_QUERY:
            with suppress(StoreBusy):
                self._embed(store, kind, items, bulk=False)

    def backlog(self, store: Store) -> int:
        unsynced = store.value("SELECT count(*) FROM vectors WHERE id > ?", self._synced)
        return int(store.value("SELECT count(*) FROM pending") + unsynced)

    def work(self, store: Store) -> bool:
        """One step of background work. False when there is none, or none that can be done now."""
        try:
            self._open(store)
            if self._sync(store, at_least=_INDEX_BATCH):
                return True
            for kind in KINDS:
                newest = "SELECT item FROM pending WHERE kind = ? ORDER BY item DESC LIMIT ?"
                if items := store.column(newest, kind, _BATCH):
                    self._embed(store, kind, items, bulk=True)
                    return True
            return self._sync(store, at_least=1)
        except Unavailable as error:
            self._fail(store, error)
            return False

    def close(self) -> None:
        index, self._index = self._index, None
        if index:
            with suppress(Unavailable):
                index.close(broken=self.problem is not None)

    def _fail(self, store: Store, error: Unavailable) -> None:
        if self.problem != str(error):
            log(store.settings.home, "index", error)
        self.problem, self._failed_at = str(error), time.monotonic()

    def _open(self, store: Store) -> None:
        settings = store.settings
        edition = digest(self.space.name, store.meta("store"), store.meta("index", ""))[:12]
        folder = settings.home / "index" / edition
        if self.ready and edition == self._edition and (settings.chroma_url or folder.exists()):
            return
        if time.monotonic() - self._failed_at < _RETRY_SECONDS:
            return
        self.close()
        self._queue_other_models(store)
        if settings.chroma_url:
            from .server_index import ServerIndex

            index: Index = ServerIndex(
                settings.chroma_url, settings.chroma_token, store.meta("store"), edition
            )
        else:
            if discard_unsound(folder):
                log(settings.home, "index", "The Chroma folder was damaged and has been rebuilt.")
            index = EmbeddedIndex(folder)
        self._index, self._edition, self._synced = index, edition, 0
        self.reconcile(store)
        self.problem = None

    def _queue_other_models(self, store: Store) -> None:
        other = "FROM vectors WHERE model < ?1 OR model > ?1"
        if store.value(f"SELECT 1 {other} LIMIT 1", self.space.name):
            with store.write():
                store.run(
                    f"INSERT OR IGNORE INTO pending SELECT kind, item {other}", self.space.name
                )
                store.run(f"DELETE {other}", self.space.name)

    def reconcile(self, store: Store) -> None:
        """Make the index hold exactly the vectors that SQLite does."""
        if self._index is None:
            return
        top = store.value("SELECT ifnull(max(id), 0) FROM vectors")
        oldest = "SELECT item FROM vectors WHERE kind = 'interaction' ORDER BY item DESC LIMIT 1 OFFSET ?"
        if last := store.value(oldest, INDEXED_INTERACTIONS):
            store.run("DELETE FROM vectors WHERE kind = 'interaction' AND item <= ?", last)
        for kind in KINDS:
            held = self._index.ids(kind)
            wanted = set(
                store.column("SELECT id FROM vectors WHERE kind = ? AND id <= ?", kind, top)
            )
            stale, missing = sorted(held - wanted), sorted(wanted - held)
            for start in range(0, len(stale), _INDEX_BATCH):
                self._index.delete(kind, stale[start : start + _INDEX_BATCH])
            for start in range(0, len(missing), _INDEX_BATCH):
                self._add(store, missing[start : start + _INDEX_BATCH])
        self._synced = top

    def _sync(self, store: Store, at_least: int) -> bool:
        ids = store.column(
            "SELECT id FROM vectors WHERE id > ? ORDER BY id LIMIT ?", self._synced, _INDEX_BATCH
        )
        if not self.ready or len(ids) < at_least:
            return False
        self._add(store, ids)
        self._synced = ids[-1]
        return True

    def _add(self, store: Store, ids: list[int]) -> None:
        self._give_way()
        rows = store.rows(f"SELECT id, kind, data FROM vectors WHERE id IN {EACH}", each(ids))
        for kind in KINDS:
            if self._index and (own := [row for row in rows if row["kind"] == kind]):
                self._index.add(
                    kind,
                    [row["id"] for row in own],
                    self.space.first_rows([row["data"] for row in own]),
                )

    def _give_way(self) -> None:
        with self._quiet:
            self._quiet.wait_for(lambda: not self._queries, timeout=1)

    def _source(self, store: Store, kind: str, item: int) -> tuple[str, list[str], bool] | None:
        if kind == "memory":
            found = record.served_among(store, None, [item])
            return (
                (found[0].text, record.search_cues(store, found[0]), bool(found[0].cues))
                if found
                else None
            )
        text = store.value("SELECT content FROM interactions WHERE id = ?", item)
        return (text, [], False) if text else None

    def _embed(self, store: Store, kind: str, items: list[int], *, bulk: bool) -> None:
        done: list[tuple[int, object, bytes]] = []
        for item in items:
            if bulk:
                self._give_way()
            if source := self._source(store, kind, item):
                text, *cues = map(store.analyser.with_english, [source[0], *source[1]])
                rows = (
                    self.space.memory_rows(text, cues, source[2])
                    if kind == "memory"
                    else self.space.vector(text, INTERACTION_TOKENS)
                )
                done.append((item, source, self.space.pack(rows)))
            else:
                done.append((item, None, b""))
        with store.write():
            for item, embedded, data in done:
                if embedded != self._source(store, kind, item):
                    continue  # edited meanwhile, so it stays in the queue
                if (
                    store.run(
                        "DELETE FROM pending WHERE kind = ? AND item = ?", kind, item
                    ).rowcount
                    and data
                ):
                    row = (kind, item, self.space.name, data)
                    store.run(
                        "REPLACE INTO vectors(kind, item, model, data) VALUES (?, ?, ?, ?)", *row
                    )
            if kind == "interaction" and bulk:
                beyond = (
                    "SELECT item FROM pending WHERE kind = ?1 ORDER BY item DESC LIMIT 1 OFFSET ?2"
                )
                store.run(
                    f"DELETE FROM pending WHERE kind = ?1 AND item <= ({beyond})",
                    kind,
                    INDEXED_INTERACTIONS,
                )
