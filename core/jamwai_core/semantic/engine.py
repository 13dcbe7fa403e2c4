"""The model and the index together. Queries may come from any thread; `work` is called by one."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..errors import StoreBusy, Unavailable
from ..history import interactions
from ..indexes import Indexed, vectors
from ..log import log
from ..memories import record
from ..storage import meta
from ..storage.store import Store
from ..text.normal import digest
from .embedder import Vectors
from .index import EmbeddedIndex, Index, discard_unsound
from .space import INTERACTION_TOKENS, Space

INDEXED_INTERACTIONS = 50_000
_BATCH, _INDEX_BATCH = 8, 200
_EMBEDDED_FOR_A_QUERY = 4
_RETRY_SECONDS = 5
_LONGEST_QUERY = 1000


class _Source(NamedTuple):
    """What an item's vectors are made of."""

    text: str
    cues: list[str]
    own_cues: bool


def _source(store: Store, kind: Indexed, item: int) -> _Source | None:
    if kind is Indexed.MEMORY:
        for memory in record.served_among(store, None, [item]):
            return _Source(memory.text, record.search_cues(store, memory), bool(memory.cues))
    else:
        for row in interactions.by_ids(store, [item]):
            return _Source(row.content, [], own_cues=False)
    return None


class Engine:
    """Search by meaning: it embeds queued items, keeps the index in step, and queries it."""

    def __init__(self, space: Space) -> None:
        """Start without an index. The first call of `work` opens it."""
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
        """Return whether the index is open and has not failed."""
        return self._index is not None and self.problem is None

    @contextmanager
    def priority(self) -> Iterator[None]:
        """Make bulk embedding wait for this block, for up to a second at each item."""
        with self._quiet:
            self._queries += 1
        try:
            yield
        finally:
            with self._quiet:
                self._queries -= 1
                self._quiet.notify_all()

    def query(self, store: Store, text: str) -> Vectors:
        """Return the vector of a query, with its Thai loanwords put in English first."""
        return self.space.query(store.analyser.with_english(text[:_LONGEST_QUERY].strip()))

    def nearest(self, store: Store, kind: Indexed, vector: Vectors, count: int) -> list[int] | None:
        """Return the items of any project that may be near a vector.

        The result is None while the index is down. Items that are not indexed yet come first.
        """
        index, synced = self._index, self._synced
        if index is None or self.problem:
            return None
        try:
            ids = index.nearest(kind, vector, count)
        except Unavailable as error:
            if index is self._index:
                self._fail(store, error)
            return None
        fresh = vectors.newest_items_after(store, kind, synced, 50)
        return fresh + vectors.items_of(store, kind, ids)

    def blobs(self, store: Store, kind: Indexed, items: list[int]) -> dict[int, bytes]:
        """Return the packed vectors that this model has made for these items, by item."""
        return vectors.of_items(store, kind, items, self.space.name)

    def catch_up(self, store: Store, kind: Indexed) -> None:
        """Embed the queued items now if they are few, so that a query sees recent writes."""
        items = vectors.queued(store, kind, _EMBEDDED_FOR_A_QUERY + 1)
        if 0 < len(items) <= _EMBEDDED_FOR_A_QUERY:
            with suppress(StoreBusy):
                self._embed(store, kind, items, bulk=False)

    def backlog(self, store: Store) -> int:
        """Return how many items still have to be embedded or indexed."""
        return vectors.queue_length(store) + vectors.count_after(store, self._synced)

    def work(self, store: Store) -> bool:
        """Do one step of background work, and return False if none could be done now."""
        try:
            self._open(store)
            if self._sync(store, at_least=_INDEX_BATCH):
                return True
            for kind in Indexed:
                if items := vectors.queued(store, kind, _BATCH):
                    self._embed(store, kind, items, bulk=True)
                    return True
            return self._sync(store, at_least=1)
        except Unavailable as error:
            self._fail(store, error)
            return False

    def close(self) -> None:
        """Close the index. An embedded one that has failed is deleted, to be rebuilt."""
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
        identity = meta.text(store, "store")
        edition = digest(self.space.name, identity, meta.text(store, "index"))[:12]
        folder = settings.home / "index" / edition
        if self.ready and edition == self._edition and (settings.chroma_url or folder.exists()):
            return
        if time.monotonic() - self._failed_at < _RETRY_SECONDS:
            return
        self.close()
        vectors.queue_other_models(store, self.space.name)
        if settings.chroma_url:
            from .server_index import ServerIndex

            index: Index = ServerIndex(
                settings.chroma_url, settings.chroma_token, identity, edition
            )
        else:
            if discard_unsound(folder):
                log(settings.home, "index", "The Chroma folder was damaged and has been rebuilt.")
            index = EmbeddedIndex(folder)
        self._index, self._edition, self._synced = index, edition, 0
        self.reconcile(store)
        self.problem = None

    def reconcile(self, store: Store) -> None:
        """Make the index hold exactly the vectors that SQLite does."""
        if self._index is None:
            return
        top = vectors.last_id(store)
        vectors.keep_newest_interactions(store, INDEXED_INTERACTIONS)
        for kind in Indexed:
            held, wanted = self._index.ids(kind), vectors.ids_up_to(store, kind, top)
            stale, missing = sorted(held - wanted), sorted(wanted - held)
            for start in range(0, len(stale), _INDEX_BATCH):
                self._index.delete(kind, stale[start : start + _INDEX_BATCH])
            for start in range(0, len(missing), _INDEX_BATCH):
                self._add(store, missing[start : start + _INDEX_BATCH])
        self._synced = top

    def _sync(self, store: Store, at_least: int) -> bool:
        ids = vectors.ids_after(store, self._synced, _INDEX_BATCH)
        if not self.ready or len(ids) < at_least:
            return False
        self._add(store, ids)
        self._synced = ids[-1]
        return True

    def _add(self, store: Store, ids: list[int]) -> None:
        self._give_way()
        rows = vectors.by_id(store, ids)
        for kind in Indexed:
            if self._index and (own := [row for row in rows if row.kind == kind]):
                firsts = self.space.first_rows([row.data for row in own])
                self._index.add(kind, [row.id for row in own], firsts)

    def _give_way(self) -> None:
        with self._quiet:
            self._quiet.wait_for(lambda: not self._queries, timeout=1)

    def _packed(self, store: Store, kind: Indexed, source: _Source) -> bytes:
        text, *cues = map(store.analyser.with_english, [source.text, *source.cues])
        if kind is Indexed.MEMORY:
            return self.space.pack(self.space.memory_rows(text, cues, own_cues=source.own_cues))
        return self.space.pack(self.space.document(text, INTERACTION_TOKENS))

    def _embed(self, store: Store, kind: Indexed, items: list[int], *, bulk: bool) -> None:
        done = []
        for item in items:
            if bulk:
                self._give_way()
            source = _source(store, kind, item)
            done.append((item, source, self._packed(store, kind, source) if source else b""))
        with store.write():
            for item, embedded, data in done:
                if embedded == _source(store, kind, item):  # one edited meanwhile stays queued
                    vectors.fulfil(store, kind, item, self.space.name, data)
            if kind is Indexed.INTERACTION and bulk:
                vectors.shorten_queue(store, INDEXED_INTERACTIONS)
