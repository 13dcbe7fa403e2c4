"""A command that failed, then a related one that worked, makes a candidate lesson."""

import re
from collections import deque
from dataclasses import replace

from jamwai_core.actions import programs
from jamwai_core.history import interactions, sources
from jamwai_core.history.interactions import StoredInteraction
from jamwai_core.memories import lookup, record, tombstones, validation
from jamwai_core.memories.memory import Origin, State
from jamwai_core.storage.store import Store
from jamwai_core.text.normal import digest, one_line

_MOST_SESSIONS = 200  # whose recent commands are kept at hand
ONLY_ASKING = frozenset(
    "--help -h help --version -V version --dry-run --list --collect-only --co --listTests".split()
)
_SHORT_WORD = 3
_WITHIN = 6  # shell commands
_LOOKING = re.compile(
    r"(?:ls|cat|cd|echo|grep|rg|find|head|tail|pwd|which|sed|awk|wc|test|diff"
    r"|git (?:status|diff|log|show))\b"
)
_SETTING = re.compile(r"^(?:cd \S+ ?(?:&&|;) ?|\w+=\S* )+")
_COMPLAINT = re.compile(
    r"(?i)error|err!|fatal|fail|not found|no such|denied|cannot|can't|unable|invalid|unknown"
    r"|missing|refused"
)
_TEST_FAILURE = re.compile(r"(?i)AssertionError|\b\d+ (?:tests? )?failed|^FAIL(?:ED)?\b", re.M)
_VARYING = re.compile(
    r"(?:[A-Za-z]:)?(?:[/\\][\w.@-]+){2,}|0x[0-9a-f]+|\b[0-9a-f]{8,}\b|\b\d[\d:.-]{3,}\b"
)
_FOLDERS = re.compile(
    r"(?<![\w:/.])(?:[A-Za-z]:|~)?[/\\](?:[^\s/\\:'\"]+(?: [^\s/\\:'\"-]+){0,2}[/\\]){2,}"
)
_WITH_VERBS = frozenset(
    "git npm pnpm yarn bun uv pip poetry cargo go docker make kubectl gh dotnet composer".split()
)


def signature(error: str) -> str:
    """Return the line of an error that names its cause, without what varies between runs."""
    lines = [
        line.strip()
        for line in error.splitlines()
        if line.strip() and not line.startswith("Exit code")
    ]
    named = [line for line in lines if _COMPLAINT.search(line)]
    line = (
        lines[-1]
        if any(line.startswith("Traceback") for line in lines)
        else next(iter(named or lines[-1:]), "")
    )
    return one_line(_VARYING.sub("…", line[:400]), 160)


def query(command: str, error: str) -> str:
    """Return what to look for a lesson by. A path's folders would outweigh the telling words."""
    return f"{one_line(_FOLDERS.sub('', command), 120)}\n{signature(_FOLDERS.sub('', error))}"


def _words(command: str) -> list[str]:
    """Return a command's words, without settings and wrappers such as `timeout 60`."""
    words = _SETTING.sub("", command).split()
    while words:
        started, by_runner = programs.started_by(words)
        if by_runner or not started:
            break
        words = started
    return words


def program(command: str) -> str | None:
    """Return a command's program, such as `pytest` or `git commit`, without arguments.

    The result is None for a command that only looks at things, such as `ls`.
    """
    words = _words(command)
    name = words[0].rpartition("/")[2] if words else ""
    if not re.fullmatch(r"[a-z][\w.-]{0,24}", name) or _LOOKING.match(
        " ".join([name, *words[1:2]])
    ):
        return None
    return (
        f"{name} {words[1]}"
        if name in _WITH_VERBS and words[1:] and re.fullmatch(r"[a-z][a-z:_-]{1,20}", words[1])
        else name
    )


def related(failed: str, worked: str) -> bool:
    """Return whether the second does the first one's job, in another way.

    Its tool, options and surroundings may differ, but it has to work on the same things.
    """
    before, after = set(failed.split()), set(worked.split())
    if before == after or (after - before) & ONLY_ASKING:
        return False
    wanted, done = _subjects(failed), _subjects(worked)
    kept = all(any(_is_respelt(subject, other) for other in done) for subject in wanted)
    same_tool = (program(failed) or "").split()[:1] == (program(worked) or "").split()[:1]
    return kept and (same_tool or bool(wanted) or before < after)


def _subjects(command: str) -> list[str]:
    """Return the verbs, scripts and packages that a command names after its program."""
    words = re.split(r" [|>]| 2>", " ".join(_words(command)))[0].split()[1:]
    return [word for word in words if not word.startswith("-") and word != "run"]


def _is_respelt(first: str, other: str) -> bool:
    """Return whether two words differ only by a version, a folder or a typing slip."""
    from rapidfuzz.distance import OSA  # a hook with no service needs the rest of this module

    first, other = (
        re.split(r"(?<=\w)[=@<>\[]", word.strip("\"'"))[0].rpartition("/")[2]
        for word in (first, other)
    )
    synonyms = {first, other} <= {"install", "add", "i", "ci"}
    is_slip = min(len(first), len(other)) > _SHORT_WORD and OSA.distance(first, other) == 1
    return first == other or synonyms or (is_slip and not re.search(r"\d", first))


class Miner:
    """A finder of lessons in a store's interactions, which it must be given in order."""

    def __init__(self, store: Store) -> None:
        """Start with no recent commands. A session's are read when it is first seen."""
        self.store = store
        self._recent: dict[int, deque[StoredInteraction]] = {}

    def read(self, row: StoredInteraction) -> None:
        """Take the next interaction, and propose a lesson if it mends a recent failure."""
        if row.tool_kind != "shell" or not row.target:
            return
        recent = self._recent_in(row)
        if row.outcome == "ok" and program(row.target):
            for earlier in reversed(recent):
                command = earlier.target or ""
                if command == row.target:
                    break  # the same command passes now, so what changed was the code
                if related(command, row.target):
                    if earlier.outcome == "failed" and program(command):
                        self._propose(earlier, row)
                    break
        recent.append(row)

    def _recent_in(self, row: StoredInteraction) -> deque[StoredInteraction]:
        if row.session not in self._recent:
            if len(self._recent) > _MOST_SESSIONS:
                self._recent.clear()
            earlier = interactions.commands_before(self.store, row, _WITHIN)
            self._recent[row.session] = deque(earlier, _WITHIN)
        return self._recent[row.session]

    def _propose(self, failed: StoredInteraction, worked: StoredInteraction) -> None:
        store, error = self.store, failed.content.partition("\n")[2]
        cue = signature(error)
        if not cue or _TEST_FAILURE.search(error):
            return
        before, after = one_line(failed.target or "", 200), one_line(worked.target or "", 200)
        key = f"lesson:{digest(cue, program(failed.target or '') or '')}"
        draft = replace(
            validation.lesson(
                f"`{before}` failed: {cue}", f"running `{before}`", f"`{after}` worked"
            ),
            cues=[cue],
            source=one_line(failed.content, 300),
            source_key=key,
            origin=Origin.DISTILLED,
            state=State.CANDIDATE,
            project=failed.project,
            saved_from=failed.project,
        )
        if lookup.by_source_key(store, key, draft.project) or tombstones.is_known(store, draft):
            return
        memory = record.insert(store, validation.checked(draft))
        for row in (failed, worked):
            sources.cite(store, memory.id, row.id)
