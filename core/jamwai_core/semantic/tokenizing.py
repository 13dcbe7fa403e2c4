"""Loading a model's tokenizer in as little memory as it can take."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer


def load_tokenizer(path: Path) -> Tokenizer:
    """Return a tokenizer that works as `Tokenizer.from_file`'s does.

    That one scatters a large BPE vocabulary among what it frees after parsing, which keeps 16 MB
    more from the system. So the vocabulary is parsed here, and handed over whole.
    """
    from tokenizers import AddedToken, Tokenizer, models

    saved = json.loads(path.read_bytes())
    model = saved["model"]
    if model.get("type") != "BPE" or any(isinstance(own, str) for own in model["merges"][:1]):
        return Tokenizer.from_file(str(path))
    empty = {**saved, "added_tokens": [], "model": {**model, "vocab": {}, "merges": []}}
    tokenizer = Tokenizer.from_str(json.dumps(empty))
    given = {name: value for name, value in model.items() if name != "type" and value is not None}
    tokenizer.model = models.BPE(**{**given, "merges": list(map(tuple, model["merges"]))})
    added = [{key: own[key] for key in own.keys() - {"id"}} for own in saved["added_tokens"]]
    tokenizer.add_tokens([AddedToken(**own) for own in added])
    return tokenizer
