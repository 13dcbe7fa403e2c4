"""How texts become the vectors that are stored and compared.

A model puts all developers' talk close together. So vectors are measured from the middle of a bank
of everyday prompts, and a memory or a prompt that is close to that whole bank counts for less.
"""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..text.normal import digest
from .embedder import MAX_TOKENS, Embedder, Vectors, load_embedder, unit
from .model import NO_PROMPTS, Prompts, read_manifest

QUERY_TOKENS, INTERACTION_TOKENS = 64, 128  # time grows with length, and a prompt is waiting
_SHORT = 120  # characters
_CENTRING = 0.8
_OWN_WEIGHT, _OWN_WEIGHT_BESIDE_DEFAULTS = 0.5, 1.5  # of a memory's text, against 1 for its cues
_BEST_PART = 0.4  # the share of a score that comes from the single closest cue or passage
_PASSAGE, _MOST_PASSAGES = 200, 8  # characters
_MEMORY_COMMONNESS, _QUERY_COMMONNESS = 0.4, 0.3
_REVISION = "1"  # raise it when stored vectors change meaning, and every store embeds again


def _passages(text: str) -> list[str]:
    """Split a long text into passages, as one vector would blur its subjects together."""
    if len(text) <= 2 * _PASSAGE:
        return []
    passages = [""]
    for sentence in re.split(r"(?<=[.!?;]) |\n|(?<=[ก-๎]) (?=[ก-๎])", text):
        if len(passages[-1]) + len(sentence) / 2 > max(_PASSAGE, len(text) / _MOST_PASSAGES):
            passages.append("")
        passages[-1] = f"{passages[-1]} {sentence}".strip()
    return list(filter(None, passages))


class Space:
    """A model's vectors, centred on a bank of everyday prompts."""

    def __init__(self, embedder: Embedder, model: str, prompts: Prompts = NO_PROMPTS) -> None:
        """Embed the bank of everyday prompts, which runs the model once for each."""
        self.embedder, self._prompts = embedder, prompts
        listed = Path(__file__).with_name("everyday.txt").read_text(encoding="utf-8")
        lines = [line for line in listed.splitlines() if line and not line.startswith("#")]
        raw = np.array([embedder.embed(prompts["query"] + line, QUERY_TOKENS) for line in lines])
        self._centre = raw.mean(0) * _CENTRING
        self._bank = unit(raw - self._centre)
        self.name = f"{model}@{digest(_REVISION, listed)[:8]}"
        self._recent = lru_cache(maxsize=256)(self._embed)

    def _embed(self, text: str, max_tokens: int) -> Vectors:
        return unit(self.embedder.embed(text, max_tokens) - self._centre)

    def query(self, text: str) -> Vectors:
        """Return the vector of a query. Recent ones are cached."""
        return self._recent(self._prompts["query"] + text, QUERY_TOKENS)

    def document(self, text: str, max_tokens: int) -> Vectors:
        """Return the vector of a text that is to be stored."""
        # A short text is the same under every bound, so a prompt is not embedded again when stored.
        bound = QUERY_TOKENS if len(text) <= _SHORT else max_tokens
        return self._recent(self._prompts["document"] + text, bound)

    def memory_rows(self, text: str, cues: list[str], *, own_cues: bool) -> Vectors:
        """Return a memory's vectors: the index's, the text's, then cues' and passages'.

        A short memory without cues has a single row, which serves as both of the first two.
        """
        own = self.document(text, MAX_TOKENS)
        passages = [self.document(passage, INTERACTION_TOKENS) for passage in _passages(text)]
        if not cues:
            return np.vstack([own, own, *passages]) if passages else own[None]
        parts = np.array([self.query(cue) for cue in cues])
        whole = unit(
            unit(parts.mean(0)) + own * (_OWN_WEIGHT if own_cues else _OWN_WEIGHT_BESIDE_DEFAULTS)
        )
        return np.vstack([whole, own, *(parts if own_cues else ()), *passages])

    def pack(self, rows: Vectors) -> bytes:
        """Return vectors as the 16-bit floats that are stored."""
        return rows.astype("<f2").tobytes()

    def unpack(self, blobs: list[bytes]) -> tuple[Vectors, list[int]]:
        """Return all the rows of these blobs, and the row at which each blob begins."""
        width = len(self._centre)
        rows = np.frombuffer(b"".join(blobs), "<f2").astype(np.float32).reshape(-1, width)
        return rows, np.cumsum([0, *(len(blob) // (2 * width) for blob in blobs[:-1])]).tolist()

    def first_rows(self, blobs: list[bytes]) -> Vectors:
        """Return the vector of each blob that goes into the index."""
        return self.unpack([blob[: 2 * len(self._centre)] for blob in blobs])[0]

    def own_rows(self, blobs: list[bytes]) -> Vectors:
        """Return the vector of each blob's own text, without its cues."""
        size = 2 * len(self._centre)
        return self.unpack([blob[size : 2 * size] or blob for blob in blobs])[0]

    def closeness(self, query: Vectors, blobs: list[bytes]) -> list[float]:
        """Return the cosine between a query and each item's own text."""
        return list((self.own_rows(blobs) @ query).tolist())

    def relevance(self, query: Vectors, blobs: list[bytes]) -> list[float]:
        """Return how much each memory bears on a request, near 0 for an unrelated one."""
        rows, starts = self.unpack(blobs)
        cosines = rows @ query
        scores = (1 - _BEST_PART) * cosines[starts] + _BEST_PART * np.maximum.reduceat(
            cosines, starts
        )
        scores -= _MEMORY_COMMONNESS * np.sort(rows[starts] @ self._bank.T)[:, -10:].mean(1)
        return list((scores - _QUERY_COMMONNESS * np.sort(self._bank @ query)[-5:].mean()).tolist())


def load_space(folder: Path) -> Space:
    """Load the space of a converted model.

    Its name includes the weights' revision, so that vectors of two revisions never mix.
    """
    embedder, manifest = load_embedder(folder), read_manifest(folder)
    assert manifest  # or the embedder would not have loaded
    name = "+".join(filter(None, [manifest["model"], manifest.get("revision")]))
    return Space(embedder, name, manifest.get("prompts", NO_PROMPTS))
