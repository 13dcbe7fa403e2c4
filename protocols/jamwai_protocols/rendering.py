"""Stored text as a model is shown it: one line an item, inside a fence that no item can close."""

import re
from typing import Any

from jamwai_core.interactions import FENCE
from jamwai_core.text.normal import one_line

Json = dict[str, Any]
# The opening of a tag that could pass for our fence or for the host's own.
_TAG = re.compile(
    r"(?i)[<＜﹤](?=[\W_]*(?:j[\W_]{0,3}a[\W_]{0,3}m|system|function|human|assistant|[^\x00-\x7f]))"
)


def safe(text: str, limit: int | None = None) -> str:
    return _TAG.sub("‹", re.sub(r"([<＜﹤])[<＜﹤\s]{8,}", r"\1", one_line(text, limit)))


def memory_line(memory: Json, limit: int = 400) -> str:
    origin = (
        f"from {safe(memory['source'] or 'a file', 60)}"
        if memory["origin"] == "file"
        else memory["origin"]
    )
    labels = [
        memory["kind"],
        *["global"] * (memory["scope"] == "global"),
        origin,
        memory["created_at"][:10],
    ]
    text = f"{memory['key']}: {memory['content']}" if memory["key"] else memory["content"]
    return f"#{memory['id']} [{', '.join(labels)}] {safe(text, limit)}"


def interaction_line(item: Json, limit: int = 200) -> str:
    labels = [item["kind"], item["time"][:16].replace("T", " "), *["outdated"] * item["outdated"]]
    return f"i{item['id']} [{', '.join(labels)}] {safe(item['content'], limit)}"


def sections_line(sections: dict[str, dict[str, int]]) -> str:
    shown = (name for name in ("topics", "languages", "commands") if name in sections)
    return safe("; ".join(f"{name}: {', '.join(list(sections[name])[:6])}" for name in shown), 300)


def fenced(lines: list[str]) -> str:
    return "\n".join([f"<{FENCE}>", *lines, f"</{FENCE}>"])
