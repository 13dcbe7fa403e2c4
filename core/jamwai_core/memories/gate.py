"""What a memory's fields must be, and the redaction that each passes on its way in."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InvalidInput
from ..redact import redact
from .record import KINDS, ORIGINS, STATES, Memory

MAX_CHARACTERS, MAX_CUES, MAX_TAGS = 10_000, 12, 20
MAX_CUE, MAX_NAME = 500, 200


def choice(name: str, value: str, allowed: Sequence[str]) -> str:
    if value not in allowed:
        raise InvalidInput(
            f"Unknown {name} {redact(str(value))[:40]!r}. Use one of: {', '.join(allowed)}."
        )
    return value


def text(name: str, value: str, limit: int) -> str:
    if len(value) > limit:
        raise InvalidInput(
            f"The {name} has {len(value):,} characters and the limit is {limit:,}. Shorten it."
        )
    return redact(value).strip()


def content(value: str, key: str | None = None) -> str:
    clean = text("memory", value, MAX_CHARACTERS)
    if not clean:
        raise InvalidInput("The memory is empty. Give the text to remember.")
    # A key can be the label that makes its value a secret, as `db_password` is.
    label = f"{redact(key)}: " if key else ""
    labelled = redact(label + clean) if key else clean
    return labelled.removeprefix(label) if labelled.startswith(label) else clean


def _texts(name: str, values: Sequence[str], most: int, limit: int) -> list[str]:
    if len(values) > most:
        raise InvalidInput(
            f"There are {len(values)} {name}s and the limit is {most}. Keep the best ones."
        )
    return list(dict.fromkeys(filter(None, (text(name, value, limit) for value in values))))


def cues(values: Sequence[str]) -> list[str]:
    return _texts("cue", values, MAX_CUES, MAX_CUE)


def tags(values: Sequence[str]) -> list[str]:
    return _texts("tag", values, MAX_TAGS, MAX_NAME)


def checked(draft: Memory) -> Memory:
    key = text("key", draft.key or "", MAX_NAME) or None
    return replace(
        draft,
        content=content(draft.content, key),
        kind=choice("kind", draft.kind, KINDS),
        state=choice("state", draft.state, STATES),
        origin=choice("origin", draft.origin, ORIGINS),
        key=key,
        category=text("category", draft.category or "", MAX_NAME) or None,
        cues=cues(draft.cues),
        tags=tags(draft.tags),
        lesson=draft.lesson
        and {part: text(part, value, MAX_CHARACTERS) for part, value in draft.lesson.items()},
        source=draft.source and redact(draft.source)[:1000],
        confidence=min(1.0, max(0.0, draft.confidence)),
    )


def lesson(situation: str, mistake: str, correction: str) -> Memory:
    parts = {
        "situation": situation.strip(),
        "mistake": mistake.strip(),
        "correction": correction.strip(),
    }
    if empty := [name for name, value in parts.items() if not value]:
        raise InvalidInput(f"A lesson needs its {' and '.join(empty)}.")
    return Memory(
        f"{parts['situation']}\nMistake: {parts['mistake']}\nCorrection: {parts['correction']}",
        "lesson",
        lesson=parts,
    )
