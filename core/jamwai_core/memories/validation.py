"""What a memory's fields must be, and the redaction that each passes on its way in."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..actions import globs, patterns
from ..errors import InvalidInput
from ..guards import reading, shorthand
from ..guards.guard import Guard
from ..guards.kinds import KINDS
from ..guards.reading import MAX_GUARDS, MAX_PATTERN, MAX_PATTERNS
from ..privacy.redact import redact
from ..text import days
from .memory import ACTION_LISTS, ActionList, Actions, Draft, Kind, Lesson, Memory, Updates

MAX_CHARACTERS, MAX_CUES, MAX_TAGS = 10_000, 12, 20
MAX_CUE, MAX_NAME, MAX_SOURCE = 500, 200, 1000
_REGEX_SYNTAX = re.compile(r"\\.|\[[^\]]*\]|\{[\d,]*\}|[(){}|*+?^$]")


def text(name: str, value: str, limit: int) -> str:
    """Return a text redacted and trimmed, or refuse it if it is too long."""
    if len(value) > limit:
        raise InvalidInput("memory_fields.too_long", name=name, length=len(value), limit=limit)
    return redact(value).strip()


def content(value: str, key: str | None = None) -> str:
    """Return a memory's text as it may be stored."""
    clean = text("memory", value, MAX_CHARACTERS)
    if not clean:
        raise InvalidInput("memory_fields.empty")
    if not key:
        return clean
    # A key can be the label that makes its value a secret, as `db_password` is.
    label = f"{redact(key)}: "
    labelled = redact(label + clean)
    return labelled.removeprefix(label) if labelled.startswith(label) else clean


def _texts(name: str, values: Sequence[str], most: int, limit: int) -> list[str]:
    if len(values) > most:
        raise InvalidInput("memory_fields.too_many", name=name, count=len(values), most=most)
    return list(dict.fromkeys(filter(None, (text(name, value, limit) for value in values))))


def cues(values: Sequence[str]) -> list[str]:
    """Return cues as they may be stored."""
    return _texts("cue", values, MAX_CUES, MAX_CUE)


def tags(values: Sequence[str]) -> list[str]:
    """Return tags as they may be stored."""
    return _texts("tag", values, MAX_TAGS, MAX_NAME)


def _patterns(name: ActionList, values: Sequence[str]) -> list[str]:
    if not all(value.strip() for value in values):
        raise InvalidInput("memory_fields.empty_pattern", name=name)
    clean = _texts(f"{name} pattern", values, MAX_PATTERNS, MAX_PATTERN)
    fault_of = {"files": globs.fault, "protects": globs.fault, "commands": patterns.fault}
    for pattern in clean:
        if fault := fault_of.get(name, reading.command_fault)(pattern):
            raise InvalidInput("memory_fields.bad_pattern", pattern=pattern, name=name, fault=fault)
    return clean


def _redacted(guard: Guard) -> Guard:
    """Redact a guard's texts. A regular expression would be ruined by that, so it is refused."""
    own = guard.patterns
    if KINDS[guard.rule].pattern_type != "expression":
        own = tuple(map(redact, own))
    elif any(redact(run) != run for pattern in own for run in _REGEX_SYNTAX.split(pattern)):
        raise InvalidInput("guards.holds_secret")
    files, at, branches = (
        tuple(map(redact, texts)) for texts in (guard.files, guard.at, guard.branches)
    )
    return replace(guard, patterns=own, files=files, at=at, branches=branches)


def _guards(guards: Sequence[Guard]) -> list[Guard]:
    if len(guards) > MAX_GUARDS:
        raise InvalidInput("guards.too_many", count=len(guards), most=MAX_GUARDS)
    for guard in guards:
        reading.read(guard)
    return list(dict.fromkeys(map(_redacted, guards)))


def actions(given: Actions, before: Draft | Memory) -> Updates:
    """Return the triggers and guards that result when a caller states some of them.

    `guards` replaces all guards. A short list replaces its own plain ones, unless it comes beside
    `guards`, to which it then adds.
    """
    lists = {name: _patterns(name, given[name]) for name in ACTION_LISTS if name in given}
    commands = lists.get("commands", before.commands)
    short = {name: lists[name] for name in shorthand.SHORT_LISTS if name in lists}
    if "guards" in given:
        guards = shorthand.joined(reading.read_all(given["guards"]), commands, short)
    else:
        guards = shorthand.with_lists(before.guards, before.commands, short, commands)
    changes: Updates = {}
    if "commands" in lists:
        changes["commands"] = commands
    if "files" in lists:
        changes["files"] = lists["files"]
    if guards != list(before.guards):
        if not commands and shorthand.patterns_in("requires", guards, commands):
            raise InvalidInput("guards.requires_needs_commands")
        changes["guards"] = _guards(guards)
    return changes


def with_actions(draft: Draft, given: Actions) -> Draft:
    """Return a draft with the triggers and guards that a caller states."""
    return replace(draft, **actions(given, draft))  # type: ignore[misc]


def _lesson(parts: Lesson) -> Lesson:
    return {
        "situation": text("situation", parts["situation"], MAX_CHARACTERS),
        "mistake": text("mistake", parts["mistake"], MAX_CHARACTERS),
        "correction": text("correction", parts["correction"], MAX_CHARACTERS),
    }


def checked(draft: Draft) -> Draft:
    """Return a draft with every field checked and redacted."""
    key = text("key", draft.key or "", MAX_NAME) or None
    return replace(
        draft,
        commands=_patterns("commands", draft.commands),
        files=_patterns("files", draft.files),
        guards=_guards(draft.guards),
        source_files=[glob for glob in map(redact, draft.source_files) if not globs.fault(glob)],
        content=content(draft.content, key),
        key=key,
        category=text("category", draft.category or "", MAX_NAME) or None,
        cues=cues(draft.cues),
        tags=tags(draft.tags),
        lesson=_lesson(draft.lesson) if draft.lesson else None,
        source=draft.source and redact(draft.source)[:MAX_SOURCE],
        until=days.checked(draft.until) if draft.until else None,
        confidence=min(1.0, max(0.0, draft.confidence)),
    )


def lesson(situation: str, mistake: str, correction: str) -> Draft:
    """Return the draft of a lesson."""
    situation, mistake, correction = situation.strip(), mistake.strip(), correction.strip()
    parts: Lesson = {"situation": situation, "mistake": mistake, "correction": correction}
    if empty := [name for name, value in parts.items() if not value]:
        raise InvalidInput("memory_fields.lesson_lacks", parts=" and ".join(empty))
    whole = f"{situation}\nMistake: {mistake}\nCorrection: {correction}"
    return Draft(whole, Kind.LESSON, lesson=parts)
