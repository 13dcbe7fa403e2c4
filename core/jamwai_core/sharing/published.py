"""The marked block in which `publish` writes the shared memories, for agents without Jamwai."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import InvalidInput

BEGIN = "<!-- jamwai:begin"
_HEAD = f"{BEGIN} (written by `jamwai publish` from .jamwai/memories; edit those files) -->"
_END = "<!-- jamwai:end -->"
_TITLE = "## Project memory"
_BLOCK = re.compile(rf"(?ms)(?:^|(?<=\A\ufeff)){BEGIN}[^\n]*\n.*?^{_END}")
_MARKS = re.compile(rf"(?m)(?:^|(?<=\A\ufeff))(?:{BEGIN}|{_END})")


def item(content: str) -> str:
    """Return a memory's text as an item of the block. Nothing in it can pass for a mark."""
    lines = content.replace("<!--", "&lt;!--").strip().splitlines()
    return "- " + "\n".join(f"  {line}".rstrip() for line in lines).lstrip()


def with_end(content: str, until: str | None) -> str:
    """Return a memory's text with its last day. It stays after that day, so no block goes stale."""
    return f"{content} (until {until})" if until else content


def block(contents: Iterable[str]) -> str:
    """Return the block for some memories' texts, in their order."""
    items = list(dict.fromkeys(map(item, contents)))
    return "\n".join([_HEAD, *([_TITLE, "", *items, ""] if items else []), _END])


def block_in(text: str) -> str | None:
    """Return a text's block, with plain line ends, or None if it has none."""
    found = _BLOCK.search(text)
    return found[0].replace("\r\n", "\n") if found else None


def items_in(text: str) -> set[str]:
    """Return the items of a text's block."""
    found = block_in(text) if BEGIN in text else None
    return {own.rstrip() for own in re.findall(r"(?m)^- .*\n(?:(?:  .*)?\n)*", found or "")}


def without_block(text: str) -> str:
    """Return a text with its block taken out."""
    return _BLOCK.sub("", text) if BEGIN in text else text


def _codec(data: bytes) -> tuple[str, str]:
    """Return a codec and an error handler by which these bytes come back exactly as they are."""
    name: str = json.detect_encoding(data)
    if name in ("utf-16", "utf-32"):
        name += "-le" if data.startswith(b"\xff\xfe") else "-be"
    return ("utf-8", "surrogateescape") if name.startswith("utf-8") else (name, "surrogatepass")


def read(path: Path) -> str:
    """Return a file's text with its own line ends. Bytes that are no text stay as they are."""
    data = path.read_bytes()
    try:
        return data.decode(*_codec(data))
    except UnicodeError as error:
        raise InvalidInput("files.not_text", path=str(path)) from error


def with_block(path: Path, new: str) -> bytes:
    """Return a file's bytes with the block in its place, or at the end."""
    data, text = (path.read_bytes(), read(path)) if path.exists() else (b"", "")
    found, marks = _BLOCK.search(text), _MARKS.findall(text)
    if marks != ([BEGIN, _END] if found else []):
        raise InvalidInput("checking.broken_marks", path=str(path))
    if re.search("[\udc80-\udcff]", text) and not new.isascii():
        raise InvalidInput("checking.not_unicode", path=str(path))
    end = "\r\n" if "\r\n" in (found[0] if found else text) else "\n"
    new = new.replace("\n", end)
    if found:
        text = text[: found.start()] + new + text[found.end() :]
    else:
        gap = "" if not text.lstrip("\ufeff") else end if text.endswith("\n") else end * 2
        text += gap + new + end
    return text.encode(*_codec(data))
