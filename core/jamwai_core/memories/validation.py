"""What a memory's fields must be, and the redaction that each passes on its way in."""

from collections.abc import Sequence
from dataclasses import replace

from ..actions import globs, patterns
from ..errors import InvalidInput
from ..privacy.redact import redact
from .memory import ACTION_LISTS, ActionList, Actions, Draft, Kind, Lesson

MAX_CHARACTERS, MAX_CUES, MAX_TAGS = 10_000, 12, 20
MAX_CUE, MAX_NAME, MAX_SOURCE = 500, 200, 1000
MAX_PATTERNS, MAX_PATTERN = 20, 300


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
    if not key:
        return clean
    # A key can be the label that makes its value a secret, as `db_password` is.
    label = f"{redact(key)}: "
    labelled = redact(label + clean)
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


def _patterns(name: ActionList, values: Sequence[str]) -> list[str]:
    if not all(value.strip() for value in values):
        raise InvalidInput(f"An empty pattern in {name} would match everything. Name what it is.")
    clean = _texts(f"{name} pattern", values, MAX_PATTERNS, MAX_PATTERN)
    is_glob = name in ("files", "protects")
    for pattern in clean:
        fault = globs.fault(pattern) if is_glob else patterns.fault(pattern)
        if not (fault or is_glob or name == "commands" or patterns.parts(pattern)):
            fault = "it names no program"
        if fault:
            raise InvalidInput(f"The pattern `{pattern}` in {name} cannot be used: {fault}.")
    return clean


def actions(given: Actions) -> Actions:
    clean: Actions = {}
    for name in ACTION_LISTS:
        if name in given:
            clean[name] = _patterns(name, given[name])
    return clean


def check_requirement(commands: Sequence[str], requires: Sequence[str]) -> None:
    if requires and not commands:
        raise InvalidInput(
            "`requires` needs the commands that it comes before, such as `git commit`."
        )


def _lesson(parts: Lesson) -> Lesson:
    return {
        "situation": text("situation", parts["situation"], MAX_CHARACTERS),
        "mistake": text("mistake", parts["mistake"], MAX_CHARACTERS),
        "correction": text("correction", parts["correction"], MAX_CHARACTERS),
    }


def checked(draft: Draft) -> Draft:
    key = text("key", draft.key or "", MAX_NAME) or None
    lists: Actions = {}
    for name in ACTION_LISTS:
        lists[name] = _patterns(name, getattr(draft, name))
    return replace(
        draft,
        **lists,
        source_files=[one for one in map(redact, draft.source_files) if not globs.fault(one)],
        content=content(draft.content, key),
        key=key,
        category=text("category", draft.category or "", MAX_NAME) or None,
        cues=cues(draft.cues),
        tags=tags(draft.tags),
        lesson=_lesson(draft.lesson) if draft.lesson else None,
        source=draft.source and redact(draft.source)[:MAX_SOURCE],
        confidence=min(1.0, max(0.0, draft.confidence)),
    )


def lesson(situation: str, mistake: str, correction: str) -> Draft:
    situation, mistake, correction = situation.strip(), mistake.strip(), correction.strip()
    parts: Lesson = {"situation": situation, "mistake": mistake, "correction": correction}
    if empty := [name for name, value in parts.items() if not value]:
        raise InvalidInput(f"A lesson needs its {' and '.join(empty)}.")
    whole = f"{situation}\nMistake: {mistake}\nCorrection: {correction}"
    return Draft(whole, Kind.LESSON, lesson=parts)
