"""The shipped embedder behind a cache on disk, so that the large sets are embedded only once."""

import sqlite3
from pathlib import Path

import numpy as np

from jamwai_core.semantic.embedder import Vectors, load_embedder
from jamwai_core.text.normal import digest

CACHE = Path(__file__).parent.parent / ".cache"


class CachedEmbedder:
    def __init__(self, folder: Path) -> None:
        self.real = load_embedder(folder)
        self.backend = self.real.backend
        CACHE.mkdir(exist_ok=True)
        self.db = sqlite3.connect(CACHE / f"{folder.name}.db", timeout=60, isolation_level=None)
        self.db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            " CREATE TABLE IF NOT EXISTS v(key PRIMARY KEY, data)"
        )

    def embed(self, text: str, max_tokens: int) -> Vectors:
        key = digest(text, str(max_tokens))
        if row := self.db.execute("SELECT data FROM v WHERE key = ?", (key,)).fetchone():
            return np.frombuffer(row[0], np.float32)
        vector = self.real.embed(text, max_tokens)
        self.db.execute("INSERT OR IGNORE INTO v VALUES (?, ?)", (key, vector.tobytes()))
        return vector
