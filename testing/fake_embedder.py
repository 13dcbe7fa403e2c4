"""A stand-in for the model, so that quick tests can rank by meaning too."""

import hashlib

import numpy as np

from jamwai_core.semantic.embedder import unit
from jamwai_core.text.analyser import Analyser

# Words that mean the same to it, and share nothing that keywords could find.
SAME_MEANING = {"bill": "invoic", "kitten": "cat", "แมว": "cat"}


class FakeEmbedder:
    """Each term is a direction of its own, and a text is the sum of its terms."""

    backend = "fake"

    def __init__(self):
        self._analyser = Analyser()

    def embed(self, text, max_tokens):
        terms = self._analyser.terms(text)[:max_tokens] or [text]
        return unit(sum(_direction(SAME_MEANING.get(term, term)) for term in terms))


def _direction(term):
    bits = np.frombuffer(hashlib.shake_128(term.encode(errors="replace")).digest(64), np.uint8)
    return np.unpackbits(bits) - 0.5
