"""Where a converted model is kept, and getting it there."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NotRequired, TypedDict

from ..errors import Unavailable
from ..files import NO_WINDOW
from ..settings import Settings
from ..text.normal import digest

FORMAT = 1  # of a converted folder


class Prompts(TypedDict):
    """The prefix that a model expects before a query, and before a document."""

    query: str
    document: str


NO_PROMPTS = Prompts(query="", document="")


class Manifest(TypedDict):
    """The description of a converted model, which is written when its folder is complete."""

    model: str
    backend: str  # onnx, or torch if the conversion is unusable
    files: dict[str, int]  # the size of each
    agreement: NotRequired[float]
    reason: NotRequired[str]
    # Version 0.1 wrote none of these three.
    prompts: NotRequired[Prompts]
    revision: NotRequired[str]  # of the weights
    source: NotRequired[str]  # the state of a local model's files


def source_of(model: str) -> str:
    """Return a mark that changes with a local model's files. A hub is never asked."""
    files = sorted(Path(model).rglob("*")) if Path(model).is_absolute() else []
    kept = (file for file in files if file.suffix in (".safetensors", ".bin", ".json"))
    return digest(
        *(f"{file.name} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in kept)
    )


def model_folder(settings: Settings) -> Path:
    """Return the cache folder for the configured model's conversion. It may not exist."""
    name = re.sub(r"[^\w.-]", "-", settings.model)[-60:]
    return settings.cache_dir / "models" / f"{name}-{digest(settings.model)[:8]}-v{FORMAT}"


def read_manifest(folder: Path) -> Manifest | None:
    """Return a conversion's manifest, or None if any file is missing or cut short."""
    try:
        manifest: Manifest = json.loads((folder / "manifest.json").read_bytes())
        whole = all(
            (folder / name).stat().st_size == size for name, size in manifest["files"].items()
        )
    except (OSError, ValueError, KeyError):
        return None
    return manifest if whole else None


def _require(*modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise Unavailable("semantic.packages_missing", packages=" and ".join(missing))


def prepare(
    settings: Settings, progress: Callable[[str], None] | None = None, *, retry: bool = False
) -> Path:
    """Download and convert the model if need be. A child does it, so torch stays out of here.

    `retry` converts again a model that was left to torch.
    """
    folder = model_folder(settings)
    _require("chromadb", "onnxruntime")
    manifest = read_manifest(folder)
    source = source_of(settings.model)
    is_current = manifest and manifest.get("source", source) == source
    if manifest and is_current and not (retry and manifest["backend"] == "torch"):
        return folder
    _require("sentence_transformers")
    (folder / "manifest.json").unlink(missing_ok=True)
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "jamwai_core.semantic.convert", settings.model, str(folder)],
        stdin=subprocess.PIPE,  # the child exits when this closes, so it cannot outlive us
        stdout=subprocess.PIPE,
        stderr=None if progress else subprocess.DEVNULL,
        env={**os.environ, "PYTHONUTF8": "1"},
        encoding="utf-8",
        creationflags=NO_WINDOW,
    ) as child:
        last = "the converter was stopped"
        for line in child.stdout or ():
            last = line.strip()
            if progress:
                progress(last)
    if not read_manifest(folder):
        raise Unavailable("semantic.model_not_ready", model=settings.model, cause=last)
    return folder
