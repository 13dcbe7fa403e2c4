"""A lesson's three parts as sentences that a person would write."""

import re

from ..text.normal import language

_PARTS = re.compile(r"(?s)(.+?)\nMistake: (.+?)\nCorrection: (.+)")
_CLAUSE = re.compile(
    r"(?i)(?:when(?:ever)?|while|if|after|before|during|in|on|for|with)\b"
    r"|เมื่อ|ตอน|เวลา|ถ้า|หาก|หลัง|ก่อน|ขณะ|ระหว่าง"
)
_DOING = re.compile(r"(?!(?:[Ss]t(?:r|ag)|[Ss]pr|\w*[Tt]h|[Pp])ing\b)[A-Za-z][a-z]+ing \S")


def readable(content: str) -> str:
    """Return a lesson's text with what to do first, and then the mistake. Other texts stay as is.

    The order matters when a long line is cut.
    """
    if not (found := _PARTS.fullmatch(content)):
        return content
    situation, mistake, correction = (part.strip() for part in found.groups())
    situation = situation.rstrip(".:,")
    if language(content) == "th":
        lead = situation if _CLAUSE.match(situation) else f"ในกรณี {situation}"
        return f"{lead} วิธีที่ถูกคือ {correction} ครั้งก่อนพลาดตรงที่ {mistake}"
    if _DOING.match(situation) and not _CLAUSE.match(situation):
        situation = f"When {situation[0].lower()}{situation[1:]}"
    joint = "," if _CLAUSE.match(situation) and correction[:1].islower() else ":"
    return f"{situation}{joint} {_ended(correction)} What went wrong before: {_ended(mistake)}"


def _ended(words: str) -> str:
    """Add a full stop, except after a folder, where it would be taken for part of the path."""
    return words if words.endswith((".", "!", "?", "/")) else f"{words}."
