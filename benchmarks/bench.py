"""What the benchmarks share: a scratch user, a store in this process, and how figures print."""

import gzip
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from jamwai_core.semantic.engine import Engine
from jamwai_core.semantic.model import prepare
from jamwai_core.semantic.space import Space, load_space
from jamwai_core.settings import load_settings
from jamwai_protocols.service import control
from testing.world import Days, World
from vector_cache import CACHE, CachedEmbedder

Row = dict[str, Any]
_INHERITED = ("JAMWAI_", "CLAUDE", "XDG_", "MEMORY_", "PYTHONDONTWRITE")


def rows(path: Path) -> list[Row]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def show(name: str, figure: object) -> None:
    print(f"  {name:<66}{figure}", flush=True)


def share(outcomes: Iterable[object]) -> str:
    counted = [bool(outcome) for outcome in outcomes]
    return f"{sum(counted) / max(1, len(counted)):.3f} ({sum(counted)}/{len(counted)})"


@contextmanager
def scratch(**settings: object) -> Iterator[World]:
    """Only the choice of model is taken from the real environment."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_INHERITED)}
    kept.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    settings = {"model": os.environ.get("JAMWAI_MODEL", ""), "cache_dir": CACHE, **settings}
    with tempfile.TemporaryDirectory() as home:
        own = {
            f"JAMWAI_{name.upper()}": str(value)
            for name, value in {**settings, "home": f"{home}/data"}.items()
        }
        with patch.dict(os.environ, {**kept, **own, "HOME": home}, clear=True):
            try:
                yield World(Path(home))
            finally:
                control.stop(own["JAMWAI_HOME"])


@cache
def space(model: str) -> Space:
    with patch("jamwai_core.semantic.space.load_embedder", CachedEmbedder):
        return load_space(prepare(load_settings().model_copy(update={"model": model})))


class Warm(Days):
    """The service's work in this process, with the model's vectors cached between runs."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        settings = self.store.settings
        self.engine = None if settings.keywords_only else Engine(space(settings.model))
        self.settle()


@contextmanager
def warm(**settings: object) -> Iterator[Warm]:
    with scratch(hot_cache_size=0, opening_characters=0, reminders=False, **settings) as world:
        opened = Warm(world)
        with opened.store:
            yield opened
            if opened.engine:
                opened.engine.close()


def transcript_row(
    folder: Path, session: str, number: int, role: str, content: object, **more: object
) -> str:
    """A line as Claude Code writes it."""
    message = {"role": role, "content": content}
    row = {
        "type": role,
        "sessionId": session,
        "uuid": f"{session}-{number}",
        "cwd": str(folder),
        "message": message,
    }
    return json.dumps({**row, **more}, ensure_ascii=False) + "\n"
