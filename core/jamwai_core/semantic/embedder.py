"""Text to unit vectors: the int8 ONNX conversion, or the sentence-transformers reference."""

import hashlib
import os
import threading
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ..errors import Unavailable
from .model import Prompts, read_manifest

Vectors = NDArray[np.float32]
MAX_TOKENS = 384
_FEW_TOKENS = 128  # the memory that a longer text takes is given back, or 50 MB would stay


class Embedder(Protocol):
    """Something that turns a text into a vector."""

    backend: str

    def embed(self, text: str, max_tokens: int) -> Vectors:
        """Return the unit vector of a text's first `max_tokens` tokens."""


def unit(vectors: NDArray[np.floating]) -> Vectors:
    """Return vectors scaled to length 1. A zero vector stays zero."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, np.float32)


def import_onnxruntime() -> ModuleType:
    """Import onnxruntime with its telemetry turned off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; without it, it reports home
    return import_module("onnxruntime")


def release_memory() -> None:
    """Hand freed memory back to the system. Under glibc, parsing the tokenizer leaves 190 MB."""
    import ctypes

    if os.name == "posix" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class OnnxEmbedder:
    """An embedder that runs the int8 ONNX conversion.

    It takes one text at a time. In a batch, int8 scaling would make a vector depend on the others.
    """

    backend = "onnx"

    def __init__(self, folder: Path) -> None:
        """Load a converted model. Its token table stays on disk."""
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._longest = (self._tokenizer.truncation or {}).get("max_length", MAX_TOKENS)
        release_memory()
        # Rows are read as needed: a mapped table would grow to 400 MB resident.
        table = np.load(folder / "tokens.npy", mmap_mode="r")
        self._offset, self._row_bytes = table.offset, table.shape[1] * 2
        self._table = (folder / "tokens.npy").open("rb", buffering=0)
        self._lock = threading.Lock()
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.log_severity_level = 4
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = runtime.InferenceSession(
            str(folder / "model.onnx"), options, ["CPUExecutionProvider"]
        )
        self._shrinking = runtime.RunOptions()
        self._shrinking.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        release_memory()

    def embed(self, text: str, max_tokens: int) -> Vectors:
        """Return the unit vector of a text's first `max_tokens` tokens."""
        with self._lock:
            self._tokenizer.enable_truncation(min(max_tokens, self._longest))
            rows = []
            for token in self._tokenizer.encode(text[: max_tokens * 12]).ids:
                self._table.seek(self._offset + token * self._row_bytes)
                rows.append(self._table.read(self._row_bytes))
        inputs = (
            np.frombuffer(b"".join(rows), np.float16).astype(np.float32).reshape(1, len(rows), -1)
        )
        is_long = len(rows) > _FEW_TOKENS
        outputs = self._session.run(None, {"inputs": inputs}, self._shrinking if is_long else None)
        if is_long:
            release_memory()
        return unit(outputs[0][0])


class TorchEmbedder:
    """An embedder that runs the original model. Conversions are checked against it."""

    backend = "torch"

    def __init__(self, name: str, *, offline: bool = True) -> None:
        """Load a model on the CPU. It is downloaded only if `offline` is False."""
        import torch
        from sentence_transformers import SentenceTransformer

        # float32, because a model's own bfloat16 is several times slower on a CPU.
        options = {"dtype": torch.float32, "attn_implementation": "eager"}
        self.model = SentenceTransformer(
            name, device="cpu", local_files_only=offline, model_kwargs=options
        )
        self.longest = min(MAX_TOKENS, self.model.max_seq_length or MAX_TOKENS)
        self._lock = threading.Lock()

    def embed(self, text: str, max_tokens: int) -> Vectors:
        """Return the unit vector of a text's first `max_tokens` tokens."""
        with self._lock:
            self.model.max_seq_length = min(max_tokens, self.longest)
            cut = text[: max_tokens * 12]  # `Space` has put any prompt before it
            return unit(self.model.encode(cut, prompt="", show_progress_bar=False))

    @property
    def prompts(self) -> Prompts:
        """Return the prefixes that `encode_query` and `encode_document` would use."""
        named = self.model.prompts
        default = named.get(self.model.default_prompt_name) or ""
        document = next(filter(None, map(named.get, ("document", "passage", "corpus"))), default)
        return {"query": named.get("query") or default, "document": document}

    def revision(self) -> str:
        """Return a short hash of the model's weights and prompts."""
        weights = hashlib.sha256(repr(self.prompts).encode())
        for parameter in self.model.parameters():
            weights.update(parameter.detach().contiguous().numpy().data)
        return weights.hexdigest()[:12]


def load_embedder(folder: Path) -> Embedder:
    """Load the model in a folder. One that fails to load is marked to be converted again."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise Unavailable("semantic.model_incomplete", folder=str(folder))
    try:
        return (
            OnnxEmbedder(folder)
            if manifest["backend"] == "onnx"
            else TorchEmbedder(manifest["model"])
        )
    except Exception as error:  # the runtimes raise types of their own that share no base
        (folder / "manifest.json").unlink(missing_ok=True)
        raise Unavailable(
            "semantic.model_unloadable", folder=str(folder), error=str(error)
        ) from error
