"""Making guards of what a person, an agent or a file wrote. A bad one gets its right form."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace

from ..actions import globs, patterns
from ..errors import InvalidInput
from ..messages import Message, message
from . import expressions
from .guard import COMMIT, DONE, EXISTING, MOMENTS, NEW, Guard
from .kinds import KINDS
from .rule_kind import RuleKind

MAX_GUARDS, MAX_PATTERNS, MAX_PATTERN = 60, 20, 300
_FIELDS = [field.name for field in fields(Guard)]
_SINGULAR = {"pattern": "patterns", "file": "files", "branch": "branches"}
# Read as programs, these would make a guard that never applies.
_MEANT_AT = {"commit": COMMIT, "push": "git push", "stop": DONE, "end": DONE, "finish": DONE}
_AROUND_AT = re.compile(r"(?i)^(?:before|on)[ _-]|[ _-]of[ _-](?:the |a )?turn$|^turn[ _-]")
_BEFORE_A_BRANCH = re.compile(r"^(!?)(?:refs/heads/|(?:refs/)?(?:remotes/)?(?:origin|upstream)/)")
_NO_BRANCH = re.compile(r"[\s^$\\:~|]|^[^{]*,|\.\*$(?<!\d\.\*)")
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False, "": False}


def command_fault(pattern: str) -> Message | None:
    """Return why a pattern for a command that a guard names cannot be used."""
    if fault := patterns.fault(pattern):
        return message("patterns.no_command") if patterns.is_expression(pattern) else fault
    return None if patterns.parts(pattern) else message("patterns.no_program")


_FAULTS: dict[str, Callable[[str], Message | None]] = {
    "command": command_fault,
    "glob": globs.fault,
    "expression": expressions.fault,
}


def read_all(given: object) -> list[Guard]:
    """Read a list of guards, or a single one."""
    listed = given if isinstance(given, list | tuple) else [given]
    if len(listed) > MAX_GUARDS:
        raise InvalidInput("guards.too_many", count=len(listed), most=MAX_GUARDS)
    return list(dict.fromkeys(map(read, listed)))


def read(given: object) -> Guard:
    """Read and check one guard. A text counts as a list of one, and a key may be singular."""
    if isinstance(given, Guard):
        given = given.json()
    if not isinstance(given, Mapping):
        raise InvalidInput("guards.no_object", example=KINDS["forbid"].example)
    values = {_SINGULAR.get(key := str(name).lower(), key): value for name, value in given.items()}
    name = str(values.get("rule") or "").strip().lower().replace("-", "_")
    if (kind := KINDS.get(name) or KINDS.get(name.removesuffix("s"))) is None:
        rules, example = ", ".join(KINDS), KINDS["forbid"].example
        raise InvalidInput("guards.unknown_rule", rule=name[:40], rules=rules, example=example)
    try:
        guard = _build(kind, values)
    except InvalidInput as error:
        fault: Message | None = error.message
    else:
        fault = _fault(kind, guard) or kind.fault(guard)
    if fault:
        raise InvalidInput("guards.malformed", rule=kind.name, fault=fault, example=kind.example)
    return guard


def slip(guard: Guard) -> Message | None:
    """Return why a guard would never match. That bars a new one, but stored ones stay readable."""
    kind = KINDS[guard.rule]
    for pattern_type, texts, is_expression in (
        ("command", guard.at, patterns.is_expression),
        ("glob", guard.files, globs.is_expression),
    ):
        own = guard.patterns if kind.pattern_type == pattern_type else ()
        for text in filter(is_expression, (*own, *texts)):
            fault = message(f"patterns.no_{pattern_type}")
            return message("guards.bad_pattern", pattern=text, fault=fault)
    return None


def _whole_path(guard: Guard, root: str) -> Message | None:
    own = guard.patterns if KINDS[guard.rule].pattern_type == "glob" else ()
    for text in (*own, *guard.files):
        # A root of one part, such as `/app`, could as well be a folder at the project's top.
        if text.replace("\\", "/").startswith(f"{root}/") and root.count("/") > 1:
            fault = message("patterns.whole_path", glob=text[len(root) :])
            return message("guards.bad_pattern", pattern=text, fault=fault)
    return None


def check_new(guard: Guard, root: str) -> None:
    """Refuse a guard that is being set if it would never match. `root` is its project's."""
    if fault := slip(guard) or _whole_path(guard, root):
        example = KINDS[guard.rule].example
        raise InvalidInput("guards.malformed", rule=guard.rule, fault=fault, example=example)


def _build(kind: RuleKind, values: Mapping[str, object]) -> Guard:
    for name in values.keys() - _FIELDS:  # it could narrow the guard, so it cannot be passed over
        raise InvalidInput("guards.unknown_field", field=name[:40])
    guard = Guard(
        kind.name,
        patterns=_texts("patterns", values.get("patterns")),
        files=_texts("files", values.get("files")),
        at=_texts("at", values.get("at")),
        branches=_texts("branches", values.get("branches")),
        only=str(values.get("only") or "").strip().lower() or None,
        ask=_truth("ask", values.get("ask")),
        proposed=_truth("proposed", values.get("proposed")),
    )
    if kind.pattern_type != "expression":  # where a space at either end means something
        guard = replace(guard, patterns=tuple(map(str.strip, guard.patterns)))
    at = tuple(dict.fromkeys(map(_meant_at, guard.at)))
    branches = tuple(dict.fromkeys(_BEFORE_A_BRANCH.sub(r"\1", own) for own in guard.branches))
    return replace(guard, at=at or kind.default_at, branches=branches)


def _meant_at(text: str) -> str:
    """Return the moment or command that words such as "before commit" stand for."""
    word = _AROUND_AT.sub("", text).lower()
    return word if word in MOMENTS else _MEANT_AT.get(word, text.removeprefix("before "))


def _texts(name: str, value: object) -> tuple[str, ...]:
    listed = () if value is None else [value] if isinstance(value, str) else value
    if not isinstance(listed, list | tuple) or not all(isinstance(own, str) for own in listed):
        raise InvalidInput("guards.no_texts", field=name)
    if not all(map(str.strip, listed)):
        raise InvalidInput("guards.empty_pattern", field=name)
    if len(listed) > MAX_PATTERNS or any(len(text) > MAX_PATTERN for text in listed):
        raise InvalidInput("guards.too_long", field=name, most=MAX_PATTERNS, longest=MAX_PATTERN)
    return tuple(dict.fromkeys(listed if name == "patterns" else map(str.strip, listed)))


def _truth(name: str, value: object) -> bool:
    if (truth := _TRUTHS.get(str(value or "").strip().lower())) is None:
        raise InvalidInput("guards.no_truth", field=name)
    return truth


def _fault(kind: RuleKind, guard: Guard) -> Message | None:
    takes = {*kind.takes, *(() if kind.pattern_type == "none" else ("patterns",))}
    for name in ("patterns", "files", "at", "only"):
        if getattr(guard, name) and name not in takes:
            return message("guards.takes_no", field=name)
    if "patterns" in takes and not (
        guard.patterns if kind.pattern_type != "glob" else globs.positive(guard.patterns)
    ):
        return message("guards.needs_patterns")
    if guard.only not in (None, EXISTING, NEW):
        return message("guards.bad_only")
    for moment in set(guard.at).intersection(MOMENTS).difference(kind.moments):
        return message("guards.bad_moment", moment=moment)
    commands = [at for at in guard.at if at not in MOMENTS]
    return (
        _first_fault(guard.patterns, _FAULTS.get(kind.pattern_type, globs.fault))
        or _first_fault([own for own in guard.files if own not in ("*", "**", "**/*")], globs.fault)
        or _first_fault(commands, command_fault)
        or _first_fault([own for own in guard.branches if own.strip("!*")], _branch_fault)
    )


def _branch_fault(pattern: str) -> Message | None:
    return message("patterns.no_branch") if _NO_BRANCH.search(pattern) else globs.fault(pattern)


def _first_fault(texts: Sequence[str], fault_of: Callable[[str], Message | None]) -> Message | None:
    for text in texts:
        if fault := fault_of(text):
            return message("guards.bad_pattern", pattern=text, fault=fault)
    return None
