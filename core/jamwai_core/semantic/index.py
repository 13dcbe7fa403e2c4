"""The embedded Chroma index: ids and vectors, opened by one process, and always rebuildable."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from ..errors import Unavailable
from ..files import NO_WINDOW, private_folder
from ..indexes import Indexed
from .embedder import Vectors

_SAME = 0.01  # the distance of a vector from itself, at most
PAGE = 5000
SPACE = {"hnsw": {"space": "ip"}}


class Index(Protocol):
    """A nearest-neighbour index of vectors. Its methods raise `Unavailable` when it fails."""

    def ids(self, kind: str) -> set[int]:
        """Return the ids of all the vectors of a kind."""

    def add(self, kind: str, ids: list[int], vectors: Vectors) -> None:
        """Store vectors under their ids, replacing any that have the same ids."""

    def delete(self, kind: str, ids: list[int]) -> None:
        """Delete the vectors with these ids."""

    def nearest(self, kind: str, vector: Vectors, count: int) -> list[int]:
        """Return the ids of the `count` nearest vectors, nearest first."""

    def close(self, *, broken: bool = False) -> None:
        """Release the index. `broken` says that its contents cannot be trusted."""


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # a panic in Chroma's Rust is not an Exception
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        raise Unavailable("semantic.index_failed", cause=type(error).__name__) from error


class EmbeddedIndex:
    """An index in a local Chroma folder, which only one process may have open."""

    def __init__(self, folder: Path) -> None:
        """Open the index in a folder, creating it if need be."""
        import chromadb

        self.folder = folder
        private_folder(folder)
        with _guarded():
            self._client = chromadb.PersistentClient(
                str(folder), chromadb.Settings(anonymized_telemetry=False)
            )
            self.collections = {
                str(kind): self._client.get_or_create_collection(
                    str(kind), configuration=SPACE, embedding_function=None
                )
                for kind in Indexed
            }

    def ids(self, kind: str) -> set[int]:
        """Return the ids of all the vectors of a kind."""
        found: set[int] = set()
        with _guarded():
            while page := self.collections[kind].get(include=[], limit=PAGE, offset=len(found))[
                "ids"
            ]:
                found.update(map(int, page))
        return found

    def add(self, kind: str, ids: list[int], vectors: Vectors) -> None:
        """Store vectors under their ids, replacing any that have the same ids."""
        with _guarded():
            self.collections[kind].upsert(list(map(str, ids)), embeddings=vectors)

    def delete(self, kind: str, ids: list[int]) -> None:
        """Delete the vectors with these ids."""
        with _guarded():
            self.collections[kind].delete(list(map(str, ids)))

    def nearest(self, kind: str, vector: Vectors, count: int) -> list[int]:
        """Return the ids of the `count` nearest vectors, nearest first."""
        with _guarded():
            return list(
                map(
                    int,
                    self.collections[kind].query(vector[None], n_results=count, include=[])["ids"][
                        0
                    ],
                )
            )

    def close(self, *, broken: bool = False) -> None:
        """Close the index, and delete its folder if it is broken."""
        try:
            with _guarded():
                self._client.close()
        finally:
            if broken:
                shutil.rmtree(self.folder, ignore_errors=True)


def discard_unsound(folder: Path) -> bool:
    """Delete every other index, and this one if it is damaged. Return whether it was.

    A child process checks it, as a damaged one can crash Python.
    """
    if folder.parent.is_file():
        folder.parent.unlink()
    for other in folder.parent.glob("*"):
        if not other.is_dir():
            other.unlink()
        elif other != folder:
            shutil.rmtree(other, ignore_errors=True)
    if not folder.exists():
        return False
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    try:
        tried = subprocess.run(
            command, input=b"", capture_output=True, timeout=120, creationflags=NO_WINDOW
        )
        sound = tried.returncode == 0
    except subprocess.TimeoutExpired:
        sound = False
    if not sound:
        shutil.rmtree(folder, ignore_errors=True)
    return not sound


def _is_sound(folder: Path) -> bool:
    """Return whether the oldest and newest vectors find themselves, or their equals."""
    for collection in EmbeddedIndex(folder).collections.values():
        for offset in {0, max(0, collection.count() - 5)}:
            sample = collection.get(include=["embeddings"], limit=5, offset=offset)
            if sample["ids"]:
                found = collection.query(sample["embeddings"], n_results=1, include=["distances"])[
                    "distances"
                ]
                if not any(distances and distances[0] < _SAME for distances in found):
                    return False
    return True


if __name__ == "__main__":
    sys.exit(0 if _is_sound(Path(sys.argv[1])) else 1)
