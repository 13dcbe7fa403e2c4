"""`check` and `publish`. They work on a repository's files alone, and never open the store."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from jamwai_core import decoding, messages
from jamwai_core.actions import globs
from jamwai_core.actions.action import Checkout
from jamwai_core.checking import diffs, shared_rules
from jamwai_core.checking.breaks import Break, Judge
from jamwai_core.checking.diffs import ProposedChange
from jamwai_core.checking.shared_rules import SharedRule
from jamwai_core.errors import InvalidInput
from jamwai_core.guards import comparing
from jamwai_core.guards.commit_situation import CommitSituation
from jamwai_core.guards.guard import Guard
from jamwai_core.guards.kinds import KINDS
from jamwai_core.projects import repository
from jamwai_core.projects.repository import Place
from jamwai_core.sharing import published

DEFAULT_FILE = "AGENTS.md"
# Where a published block is looked for: at the top, in a dot folder, and in any Markdown file.
_PUBLISHED_IN = (":(glob)*", ":(glob).*/**", "*.md", "*.mdc", "*.txt")
_SECONDS = 600


class CheckResult(TypedDict):
    """One thing that `check` has to say, about a place in the repository."""

    content: str  # the rule's own words
    rule: str
    path: str
    line: int
    message: str
    file: str  # the shared file
    commit: str | None


class Checked(TypedDict):
    """What `check` found. Only `results` make it fail."""

    results: list[CheckResult]
    warnings: list[CheckResult]  # guards that only ask, changes to the guards, and unread files
    excused: list[CheckResult]
    guards: int  # how many were checked


class Published(TypedDict):
    """Where the shared memories were written."""

    path: str
    memories: int
    changed: bool


def _repository(directory: str) -> Place:
    place = repository.locate(directory)
    if place is None or not place.git:
        raise InvalidInput("checking.no_repository", folder=directory)
    return place


def check(
    directory: str,
    *,
    staged: bool = False,
    since: str | None = None,
    message_file: str | None = None,
    language: str = "en",
) -> Checked:
    """Hold a change against the repository's shared guards. It raises if it cannot check."""
    if since is not None and (staged or message_file):
        raise InvalidInput("checking.since_alone")
    place = _repository(directory)
    rules = present = shared_rules.on_disk(place.tree)
    _refuse_faulty(present)
    if since is not None:
        base, fork = diffs.fork_point(place, since)
        rules = shared_rules.at_commit(place, base)
    guards = [(rule, guard) for rule in rules for guard in rule.guards]
    guards = [(rule, guard) for rule, guard in guards if CommitSituation.can_judge(guard)]
    with_lines = any(CommitSituation.reads_lines(guard) for _, guard in guards)
    branch, message = repository.head(place)[0], None
    if message_file:
        message = diffs.message_in(place, decoding.read_text(Path(directory, message_file)))
    if since is not None:
        change = diffs.since(place, fork, with_lines=with_lines)
        # CI checks out no branch. The one that the change is for is then the one that counts.
        branch = branch or since.removeprefix("origin/")
    elif staged or not message_file:
        change = diffs.uncommitted(place, staged=staged, with_lines=with_lines)
        if change.files and any(KINDS[own.rule].looks_along_branch for _, own in guards):
            change.beside = diffs.earlier_on_branch(place, branch)
    else:
        change = ProposedChange([], is_merge=diffs.is_merging(place))
    is_commit = bool(message_file or (staged and change.files))
    judge = Judge(Checkout(str(place.tree)), change, branch, message, is_commit=is_commit)
    found = [broken for rule, guard in guards for broken in judge.breaks(rule, guard)]
    checked: Checked = {"results": [], "warnings": [], "excused": [], "guards": len(guards)}
    for broken in found:
        kept = "excused" if broken.is_excused else "warnings" if broken.guard.ask else "results"
        checked[kept].append(_result(broken, message_file, language))  # type: ignore[literal-required]
    checked["warnings"] += _unread(change, [guard for _, guard in guards], language)
    if since is not None:
        checked["warnings"] += _changed_guards(place, fork, rules, language)
    if staged or not message_file:
        checked["results"] += _outdated_blocks(place, present, language)
    return checked


def _refuse_faulty(rules: Sequence[SharedRule]) -> None:
    """Raise if any file has a problem. All of them are named, with the first one's cause."""
    if faulty := [rule for rule in rules if rule.problem]:
        first, names = faulty[0], [Path(rule.file).name for rule in faulty[1:]]
        others = messages.message("checking.also_unusable", files=names) if names else ""
        raise InvalidInput("checking.unusable", file=first.file, cause=first.problem, others=others)


def _result(broken: Break, message_file: str | None, language: str) -> CheckResult:
    finding, rule = broken.finding, broken.rule
    said = messages.text(
        "checking.excused" if broken.is_excused else "checking.broken",
        language,
        content=rule.content,
        what=comparing.description(broken.guard),
        commit=messages.message("checking.in_commit", hash=broken.commit[:10])
        if broken.commit
        else "",
    )
    return {
        "content": rule.content,
        "rule": broken.guard.rule,
        "path": finding.path or message_file or rule.file,
        "line": finding.line or 1,
        "message": said,
        "file": rule.file,
        "commit": broken.commit,
    }


def _about_a_file(rule: str, path: str, content: str, said: str, line: int = 1) -> CheckResult:
    return CheckResult(
        content=content, rule=rule, path=path, line=line, message=said, file=path, commit=None
    )


def _unread(change: ProposedChange, guards: Sequence[Guard], language: str) -> list[CheckResult]:
    """Return one warning if a guard is about the text of binary files."""
    lists = [guard.files for guard in guards if CommitSituation.reads_lines(guard)]
    binary = (file.path for file in change.files if file.is_binary)
    paths = [path for path in binary if any(globs.covers(own, path) for own in lists)]
    said = messages.text("checking.binary", language, count=len(paths))
    return [_about_a_file("forbid_text", path, said, said) for path in paths[:1]]


def _changed_guards(
    place: Place, fork: str, at_base: Sequence[SharedRule], language: str
) -> Iterator[CheckResult]:
    """Yield each shared file whose guards the commits change, or that is broken at the base."""
    before, after = (
        {rule.file: rule for rule in shared_rules.at_commit(place, commit)}
        for commit in (fork, "HEAD")
    )
    for file in sorted({*before, *after}):
        old, new = (side.get(file, SharedRule(file)) for side in (before, after))
        ends_sooner = bool(old.guards and new.until and (not old.until or new.until < old.until))
        if ends_sooner or set(old.guards) != set(new.guards):
            is_weaker = ends_sooner or comparing.is_weakened(old.guards, new.guards)
            key = "checking.weakens" if is_weaker else "checking.adds"
            content = old.content or new.content
            yield _about_a_file(
                "guards", file, content, messages.text(key, language, content=content)
            )
    for rule in (rule for rule in at_base if rule.problem):
        said = messages.text("checking.base_unreadable", language, cause=rule.problem)
        yield _about_a_file("guards", rule.file, rule.content, said)


def _block(rules: Sequence[SharedRule]) -> str:
    return published.block(published.with_end(rule.content, rule.until) for rule in rules)


def _outdated_blocks(
    place: Place, rules: Sequence[SharedRule], language: str
) -> Iterator[CheckResult]:
    search = ("grep", "-lzF", "--untracked", published.BEGIN, "--", *_PUBLISHED_IN)
    listed = repository.git(place, *search, seconds=_SECONDS) or ""
    wanted = _block(rules)
    for name in dict.fromkeys(filter(None, [*listed.split("\0"), DEFAULT_FILE])):
        path = place.tree / name
        text = published.read(path) if path.is_file() and not path.is_symlink() else ""
        if published.block_in(text) not in (None, wanted):
            said = messages.text("checking.outdated", language, file=name)
            line = text[: text.index(published.BEGIN)].count("\n") + 1
            yield _about_a_file("publish", name, said, said, line)


def publish(directory: str, file: str | None = None) -> Published:
    """Write the shared memories into one block of a file. A link is followed, and stays a link."""
    place = _repository(directory)
    rules = shared_rules.on_disk(place.tree)
    _refuse_faulty([rule for rule in rules if not rule.content])  # only their texts are needed
    path = Path(directory, os.path.expanduser(file)) if file else place.tree / DEFAULT_FILE
    target = Path(os.path.realpath(path))
    before = target.read_bytes() if target.exists() else b""
    if not rules and published.BEGIN not in (published.read(target) if before else ""):
        raise InvalidInput("checking.nothing_shared")
    after = published.with_block(target, _block(rules))
    if after != before:
        _replace(target, after)
    return {"path": os.path.normpath(path), "memories": len(rules), "changed": after != before}


def _replace(path: Path, data: bytes) -> None:
    """Write a file whole or not at all, with the permissions that it had."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    partial.write_bytes(data)
    if path.exists():
        partial.chmod(path.stat().st_mode)
    partial.replace(path)
