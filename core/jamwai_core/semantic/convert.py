"""The child process that downloads a model and converts it to int8 ONNX. It prints its steps."""

import json
import logging
import os
import shutil
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
from filelock import FileLock

from ..files import private_folder, write_private
from .embedder import MAX_TOKENS, OnnxEmbedder, TorchEmbedder, import_onnxruntime
from .model import Manifest, read_manifest, source_of

AGREEMENT = 0.97  # the least cosine with the reference, on every probe
PROBES = [
    "Run the linter before every commit.",
    "ช่วยแก้บั๊กตอนล็อกอินให้หน่อย",
    "ไฟล์ config อยู่ที่ packages/shared และห้ามแก้เอง",
    "ok",
    # Longer than a sliding attention window, which a trace could have left out.
    " ".join(
        f"Step {n} of the nightly import failed with a timeout, so we retried it later."
        for n in range(12)
    ),
]


def convert(name: str, folder: Path) -> None:
    """Download a model and write it to a folder as int8 ONNX.

    If the conversion disagrees with the reference, the manifest says to run it with torch.
    """
    print(f"Fetching {name}", flush=True)
    reference = _reference(name)
    work = folder.with_name(folder.name + ".partial")
    for stale in (work, folder):
        shutil.rmtree(stale, ignore_errors=True)
    private_folder(work)
    expected = [reference.embed(probe, MAX_TOKENS) for probe in PROBES]
    manifest: Manifest = {
        "model": name,
        "backend": "onnx",
        "files": {},
        "prompts": reference.prompts,
        "revision": reference.revision(),
        "source": source_of(name),
    }
    try:
        print("Converting it to int8 ONNX (about a minute)", flush=True)
        _export(reference, work)
        converted = OnnxEmbedder(work)
        cosines = [
            float(converted.embed(p, MAX_TOKENS) @ vector)
            for p, vector in zip(PROBES, expected, strict=True)
        ]
        del converted  # Windows cannot rename a folder with an open file
        manifest["agreement"] = round(min(cosines), 4)
        if not min(cosines) >= AGREEMENT:
            raise ValueError(f"its cosine with the reference is only {min(cosines):.3f}")
    except (OSError, MemoryError):  # may be temporary, so do not fall back to torch
        shutil.rmtree(work, ignore_errors=True)
        raise
    except Exception as error:  # noqa: BLE001  (any architecture may come here, and the reference still works)
        manifest.update({"backend": "torch", "reason": _first_line(error)})
        print(
            f"The conversion is unusable ({manifest['reason']}); torch will run the model",
            flush=True,
        )
        for file in work.iterdir():
            file.unlink()
    manifest["files"] = {file.name: file.stat().st_size for file in work.iterdir()}
    write_private(work / "manifest.json", json.dumps(manifest))
    work.rename(folder)
    print("The model is ready", flush=True)


def _reference(name: str) -> TorchEmbedder:
    """Load a model from the local cache if it is whole there, or else from the hub."""
    try:
        return TorchEmbedder(name)
    except Exception as error:
        if Path(name).is_absolute():
            raise
        if "safetensor" in repr(error).lower() and not isinstance(
            error, OSError
        ):  # cached, but cut short
            from huggingface_hub import hf_hub_download

            hf_hub_download(name, "model.safetensors", force_download=True)
    return TorchEmbedder(name, offline=False)


def _export(reference: TorchEmbedder, folder: Path) -> None:
    import torch

    import_onnxruntime()
    from onnxruntime.quantization import QuantType, quantize_dynamic

    first, *rest = reference.model
    table = first.auto_model.get_input_embeddings().weight.detach()

    class ExportedModel(torch.nn.Module):  # type: ignore[misc]
        """The model less its token table, with which conversion takes four times the memory."""

        def __init__(self) -> None:
            super().__init__()
            self.encoder, self.rest = first.auto_model, torch.nn.Sequential(*rest)

        def forward(self, inputs: torch.Tensor) -> torch.Tensor:
            mask = torch.ones_like(inputs[:, :, 0], dtype=torch.long)
            tokens = self.encoder(inputs_embeds=inputs, attention_mask=mask)[0]
            return self.rest({"token_embeddings": tokens, "attention_mask": mask})[
                "sentence_embedding"
            ]

    np.save(folder / "tokens.npy", table.half().numpy())
    tokenizer = reference.model.tokenizer.backend_tokenizer
    tokenizer.enable_truncation(reference.longest)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    full = folder / "float.onnx"
    example = table[torch.tensor([tokenizer.encode(PROBES[-1]).ids])]
    with torch.no_grad():
        torch.onnx.export(
            ExportedModel().eval(),
            (example,),
            str(full),
            input_names=["inputs"],
            dynamic_axes={"inputs": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
    # reduce_range keeps processors without VNNI from saturating, and costs no measurable accuracy.
    options = {"per_channel": True, "reduce_range": True, "weight_type": QuantType.QInt8}
    quantize_dynamic(full, folder / "model.onnx", op_types_to_quantize=["MatMul"], **options)
    full.unlink()


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")


def exit_with_parent() -> None:
    """Exit this process when the parent closes its stdin.

    A copy of stdin is watched: on Windows, loading a DLL would wait behind a read of the original.
    """
    watched = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(watched, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def main() -> None:
    """Convert the model named on the command line, unless another process has done so."""
    name, folder = sys.argv[1], Path(sys.argv[2])
    exit_with_parent()
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        private_folder(folder.parent)
        with FileLock(f"{folder}.lock", mode=0o600):
            if not read_manifest(folder):
                convert(name, folder)
    except Exception as error:  # noqa: BLE001  (entry point: the parent reports this line)
        print(_first_line(error), flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main()
