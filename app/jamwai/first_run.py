"""The steps of `scripts/install` that need Jamwai: fetching the model, and trying it."""

import io
import os
import sys
import tempfile

from jamwai_core.errors import JamwaiError
from jamwai_core.semantic import model
from jamwai_core.settings import load_settings
from jamwai_protocols.service import control

from .api import Jamwai

_MEMORY, _PROMPT = (
    "Run the database migrations before every deploy",
    "ช่วยดีพลอยให้หน่อย ฐานข้อมูลมีตารางใหม่",
)


def backend() -> str:
    """Return what runs the chosen model: onnx, torch or none, and nothing if it is not ready."""
    settings = load_settings()
    manifest = model.read_manifest(model.model_folder(settings))
    return "none" if settings.keywords_only else manifest["backend"] if manifest else ""


def fetch_model() -> None:
    """Download and convert the chosen model, printing its progress."""
    settings = load_settings()
    if settings.keywords_only:
        print("    No model: search is by keywords.")
    else:
        print(
            f"    It is in {model.prepare(settings, lambda line: print(f'    {line}', flush=True))}"
        )


def demonstrate() -> None:
    """Save an English memory in a scratch store, and show a Thai prompt recalling it."""
    settings = load_settings()
    ready = not settings.keywords_only and model.read_manifest(model.model_folder(settings))
    for name in [name for name in os.environ if name.startswith("JAMWAI_")]:
        # None may point the scratch store at the real database or Chroma server.
        del os.environ[name]
    os.environ.update(
        JAMWAI_MODEL=settings.model if ready else "none", JAMWAI_CACHE_DIR=str(settings.cache_dir)
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        try:
            control.start(home, wait=True)
            memory = Jamwai(home, home)
            memory.remember(_MEMORY)
            found = memory.recall(_PROMPT)
        finally:
            control.stop(home)
    recalled = (
        found["results"][0]["content"]
        if found["results"]
        else "nothing; `jamwai doctor` may tell why"
    )
    print(f"    Saved:     {_MEMORY}\n    Prompt:    {_PROMPT}")
    print(
        f"    Recalled:  {recalled}"
        f" ({'by meaning and keywords' if found['semantic'] else 'by keywords only'})"
    )


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        {"model": fetch_model, "demonstration": demonstrate}[sys.argv[1]]()
    except JamwaiError as error:
        print(f"    {error} Until then, Jamwai works by keywords.")
