"""The operations' messages in Thai, by the templates in `messages.toml`."""

import re
import tomllib
from pathlib import Path

_TABLES = tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))
MESSAGES: dict[str, str] = _TABLES["messages"]
_WORDS: dict[str, str] = _TABLES["words"]
_PATTERNS = {
    re.compile("(.+?)".join(map(re.escape, english.split("{}"))), re.S): thai
    for english, thai in MESSAGES.items()
}
_LONGEST = 1000


def in_thai(message: str) -> str:
    """What has no template stays as it is, as does the user's text inside one."""
    parts = message.split("; ") if message.startswith("`") else [message]  # reasons for staleness
    return "; ".join(map(_translated, parts))


def _translated(message: str) -> str:
    for pattern, thai in _PATTERNS.items() if len(message) < _LONGEST else ():
        if found := pattern.fullmatch(message):
            return thai.format(*(_WORDS.get(one) or _translated(one) for one in found.groups()))
    return message
